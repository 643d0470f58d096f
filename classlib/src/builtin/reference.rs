//! `java.lang.ref`.

use cortado_runtime::{Local, Result, Thread, Value, vm};

use super::natives;
use crate::library;

pub(crate) fn register_finalizer(thread: &Thread, object: Local) -> Result<()> {
    if library().settings.tuning.omits_finalization {
        return Ok(());
    }
    thread.call_static("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", &[object.into()]).map(drop)
}

natives! {
    "java/lang/ref/Reference" {
        fn getAndClearReferencePendingList(thread) -> Result<Option<Local>> {
            Ok(thread.take_pending_references())
        }

        fn hasReferencePendingList(_) -> Result<bool> {
            Ok(vm().heap.has_pending_references())
        }

        fn waitForReferencePendingList(thread) -> Result<()> {
            thread.wait_for_pending_references();
            Ok(())
        }
    }

    "java/lang/ref/Reference java/lang/ref/PhantomReference" {
        fn refersTo0(thread, this: Local, object: Value) -> Result<bool> {
            Ok(vm().known().referent.of(this).get(thread) == object)
        }

        fn clear0(_, this: Local) -> Result<()> {
            vm().known().referent.of(this).set(Value::NULL);
            Ok(())
        }
    }

    "java/lang/ref/Finalizer" {
        fn isFinalizationEnabled(_) -> Result<bool> {
            Ok(!library().settings.tuning.omits_finalization)
        }

        /// Only the Flight Recorder would want to know.
        fn reportComplete(_) -> Result<()> {
            Ok(())
        }
    }
}
