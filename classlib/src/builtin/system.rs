//! `System`, `Runtime` and `Shutdown`.

use cortado_runtime::clock::{current_millis, nano_time};
use cortado_runtime::{Local, vm};

use super::natives;
use crate::library;

pub(crate) fn processors() -> i32 {
    vm().processors().try_into().unwrap_or(i32::MAX)
}

natives! {
    "java/lang/System" {
        fn registerNatives(_) -> Result<()> {
            Ok(())
        }

        fn currentTimeMillis(_) -> Result<i64> {
            Ok(current_millis())
        }

        fn nanoTime(_) -> Result<i64> {
            Ok(nano_time())
        }

        fn arraycopy(thread, source: Local, from: i32, target: Local, to: i32, count: i32) -> Result<()> {
            thread.copy_array(source, from, target, to, count)
        }

        fn identityHashCode(thread, object: Option<Local>) -> Result<i32> {
            Ok(object.map_or(0, |object| thread.identity_hash(object)))
        }
    }

    "java/lang/Runtime" {
        fn availableProcessors(_) -> Result<i32> {
            Ok(processors())
        }

        fn freeMemory(_) -> Result<i64> {
            Ok(vm().heap.capacity().saturating_sub(vm().heap.used()) as i64)
        }

        fn totalMemory(_) -> Result<i64> {
            Ok(vm().heap.capacity() as i64)
        }

        fn maxMemory(_) -> Result<i64> {
            Ok(vm().heap.max_size() as i64)
        }

        fn gc(thread) -> Result<()> {
            if !library().settings.tuning.ignores_explicit_gc {
                thread.collect_garbage();
            }
            Ok(())
        }
    }

    "java/lang/Shutdown" {
        fn beforeHalt(_) -> Result<()> {
            crate::launch::advise_if_unlaunched();
            Ok(())
        }

        fn halt0(thread, status: i32) -> Result<()> {
            crate::launch::exit(thread, status)
        }
    }
}
