//! `Thread`, and parking.

use std::ffi::CString;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cortado_runtime::thread::Signals;
use cortado_runtime::{Exception, Local, Result, Thread, vm};

use super::natives;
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

        fn currentThread(thread) -> Result<Option<Local>> {
            Ok(thread.object())
        }

        fn yield(thread) -> Result<()> {
            thread.blocking(std::thread::yield_now);
            Ok(())
        }

        fn sleep(thread, millis: i64) -> Result<()> {
            thread.sleep(timeout(thread, millis)?)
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
