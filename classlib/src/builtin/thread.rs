//! `Thread`, and parking. There are no continuations, so the library gives each virtual thread an OS thread.

use std::ffi::CString;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cortado_runtime::thread::Signals;
use cortado_runtime::{Exception, Local, Result, Thread, Value, vm};

use super::natives;
use crate::fields::NamedFields;
use crate::threads;

pub(super) fn timeout(thread: &Thread, millis: i64) -> Result<Duration> {
    let negative = |_| thread.throw(Exception::IllegalArgument, "timeout value is negative");
    u64::try_from(millis).map(Duration::from_millis).map_err(negative)
}

/// The longest name that Linux keeps for a thread.
const NATIVE_NAME_LENGTH: usize = 15;

natives! {
    "java/lang/Thread" {
        /// Linux gives an ordinary process no say in its threads' priorities.
        fn registerNatives | setPriority0 | clearInterruptEvent(_) -> Result<()> {
            Ok(())
        }

        fn currentThread | currentCarrierThread(thread) -> Result<Option<Local>> {
            Ok(thread.object())
        }

        fn yield | yield0(thread) -> Result<()> {
            thread.blocking(std::thread::yield_now);
            Ok(())
        }

        fn sleep(thread, millis: i64) -> Result<()> {
            thread.sleep(timeout(thread, millis)?)
        }

        fn sleep0 | sleepNanos0(thread, nanos: i64) -> Result<()> {
            thread.sleep(Duration::from_nanos(nanos.max(0) as u64))
        }

        /// The address of the counter from which the library numbers every thread but the first.
        fn getNextThreadIdOffset(thread) -> Result<i64> {
            static NEXT_ID: AtomicI64 = AtomicI64::new(0);
            let first = thread.non_null(thread.object())?.field("tid").get(thread).long();
            NEXT_ID.fetch_max(first + 1, Ordering::Relaxed);
            Ok(NEXT_ID.as_ptr().expose_provenance() as i64)
        }

        fn scopedValueCache(thread) -> Result<Value> {
            Ok(threads::scoped_value_cache(thread)?.get(thread))
        }

        fn setScopedValueCache(thread, cache: Value) -> Result<()> {
            threads::scoped_value_cache(thread).map(|place| place.set(cache))
        }

        /// The library searches the stack for bindings that the VM has dropped, and Cortado drops none.
        fn findScopedValueBindings(_) -> Result<Value> {
            Ok(Value::NULL)
        }

        fn ensureMaterializedForStackWalk(_) -> Result<()> {
            Ok(())
        }

        fn start0(thread, this: Local) -> Result<()> {
            threads::start(thread, this)
        }

        fn holdsLock(thread, object: Local) -> Result<bool> {
            Ok(thread.holds_lock(object))
        }

        fn interrupt0(thread, this: Local) -> Result<()> {
            threads::signal(thread, this, Signals::wake);
            Ok(())
        }

        fn getThreads(thread) -> Result<Local> {
            thread.new_reference_array(vm().known().thread_interrupted.class, &threads::all(thread))
        }

        fn stop0(thread, this: Local, exception: Local) -> Result<()> {
            Err(match thread.object() == Some(this) {
                true => thread.throw_object(exception),
                false => thread.throw(Exception::UnsupportedOperation, "Cortado cannot stop another thread"),
            })
        }

        fn suspend0(thread) -> Result<()> {
            Err(thread.throw(Exception::UnsupportedOperation, "Cortado cannot suspend a thread"))
        }

        /// No thread is ever suspended.
        fn resume0(_) -> Result<()> {
            Ok(())
        }

        fn setNativeName(thread, this: Local, name: String) -> Result<()> {
            let name = CString::new(&name[..name.floor_char_boundary(NATIVE_NAME_LENGTH)]);
            if let Some(name) = name.ok().filter(|_| thread.object() == Some(this)) {
                // SAFETY: the name is a C string.
                unsafe { libc::pthread_setname_np(libc::pthread_self(), name.as_ptr()) };
            }
            Ok(())
        }
    }

    "jdk/internal/vm/ContinuationSupport" {
        fn isSupported0(_) -> Result<bool> {
            Ok(false)
        }
    }

    "jdk/internal/misc/Unsafe" {
        fn park(thread, _: Local, absolute: bool, time: i64) -> Result<()> {
            let amount = time.max(0) as u64;
            thread.park(match absolute {
                true => Some((UNIX_EPOCH + Duration::from_millis(amount)).duration_since(SystemTime::now()).unwrap_or_default()),
                false => (time != 0).then(|| Duration::from_nanos(amount)),
            });
            Ok(())
        }

        fn unpark(thread, _: Local, target: Option<Local>) -> Result<()> {
            target.inspect(|&target| threads::signal(thread, target, Signals::unpark));
            Ok(())
        }
    }
}
