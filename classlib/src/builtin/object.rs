//! `Object` and `String`.

use cortado_runtime::{ClassRef, Exception, Local, vm};

use super::natives;
use super::thread::timeout;

natives! {
    "java/lang/Object" {
        fn getClass(_, this: Local) -> Result<ClassRef> {
            Ok(this.class())
        }

        fn hashCode(thread, this: Local) -> Result<i32> {
            Ok(thread.identity_hash(this))
        }

        fn clone(thread, this: Local) -> Result<Local> {
            match this.is_instance_of(vm().known().cloneable) {
                true => thread.clone_object(this),
                false => Err(thread.throw(Exception::CloneNotSupported, this.class())),
            }
        }

        fn notify(thread, this: Local) -> Result<()> {
            thread.notify(this, false)
        }

        fn notifyAll(thread, this: Local) -> Result<()> {
            thread.notify(this, true)
        }

        fn wait | wait0(thread, this: Local, millis: i64) -> Result<()> {
            thread.wait(this, Some(timeout(thread, millis)?).filter(|time| !time.is_zero()))
        }
    }

    "java/lang/String" {
        fn intern(thread, this: Local) -> Result<Local> {
            Ok(thread.intern(this))
        }
    }
}
