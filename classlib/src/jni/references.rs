//! Local, global and weak references, and the pending exception.

#![allow(non_snake_case)]

use std::cell::RefCell;

use cortado_runtime::memory::{STRONG_ROOTS, WEAK_ROOTS};
use cortado_runtime::{ClassRef, Global, Local, Thread, Value, Weak, fatal};
use jni_sys::jobjectRefType;

use super::entry::{Success, entries, in_vm};

/// A frame that `PushLocalFrame` has begun, by handle marks.
struct PushedFrame {
    start: usize,
    outer_start: usize,
}

thread_local! {
    /// A native method may return without popping its frames. Those start above the thread's present frame.
    static PUSHED: RefCell<Vec<PushedFrame>> = const { RefCell::new(Vec::new()) };
}

fn with_pushed_frames<T>(thread: &Thread, body: impl FnOnce(&mut Vec<PushedFrame>) -> T) -> T {
    PUSHED.with_borrow_mut(|frames| {
        frames.truncate(frames.partition_point(|frame| frame.start <= thread.local_frame.get()));
        body(frames)
    })
}

fn push_frame(thread: &Thread) {
    let start = thread.handle_mark();
    with_pushed_frames(thread, |frames| {
        frames.push(PushedFrame { start, outer_start: thread.local_frame.replace(start) })
    });
}

/// Local references need no reserving, so only an absurd request fails.
pub(super) extern "C" fn EnsureLocalCapacity(_: usize, capacity: i32) -> i32 {
    if (0..=1 << 16).contains(&capacity) { jni_sys::JNI_OK } else { jni_sys::JNI_ERR }
}

pub(super) extern "C" fn PushLocalFrame(env: usize, capacity: i32) -> i32 {
    let status = EnsureLocalCapacity(env, capacity);
    if status == jni_sys::JNI_OK {
        Thread::with_current(push_frame);
    }
    status
}

pub(super) unsafe extern "C" fn PopLocalFrame(_: usize, result: usize) -> usize {
    in_vm(|thread| {
        let frame = with_pushed_frames(thread, |frames| frames.pop_if(|frame| frame.start == thread.local_frame.get()));
        let Some(frame) = frame else { return result };
        thread.local_frame.set(frame.outer_start);
        // SAFETY: the caller passes a reference.
        thread.release_handles(frame.start, unsafe { Local::from_cell(result) }).map_or(0, Local::cell)
    })
}

pub(super) unsafe extern "C" fn DeleteLocalRef(_: usize, reference: usize) {
    in_vm(|thread| {
        // SAFETY: the caller passes a reference.
        if let Some(handle) = unsafe { Local::from_cell(reference) } {
            thread.delete_local(handle);
        }
    });
}

pub(super) extern "C" fn GetObjectRefType(_: usize, reference: usize) -> jobjectRefType {
    match reference {
        0 => jobjectRefType::JNIInvalidRefType,
        _ if STRONG_ROOTS.contains(&reference) => jobjectRefType::JNIGlobalRefType,
        _ if WEAK_ROOTS.contains(&reference) => jobjectRefType::JNIWeakGlobalRefType,
        _ => jobjectRefType::JNILocalRefType,
    }
}

pub(super) extern "C" fn ExceptionCheck(_: usize) -> bool {
    in_vm(|thread| thread.check().is_err())
}

pub(super) extern "C" fn ExceptionOccurred(_: usize) -> usize {
    in_vm(|thread| {
        let Err(thrown) = thread.check() else { return 0 };
        let exception = thread.catch(thrown);
        let _ = thread.throw_object(exception);
        exception.cell()
    })
}

pub(super) extern "C" fn ExceptionClear(_: usize) {
    in_vm(|thread| thread.scope(|| _ = thread.check().map_err(|thrown| thread.catch(thrown))));
}

pub(super) extern "C" fn ExceptionDescribe(env: usize) {
    in_vm(|thread| {
        thread.scope(|| {
            let Err(thrown) = thread.check() else { return };
            let exception = thread.catch(thrown);
            eprint!("Exception in thread \"{}\" ", thread.name());
            let _ = thread.call_method("printStackTrace", "()V", &[exception.into()]);
        });
    });
    ExceptionClear(env);
}

pub(super) extern "C" fn Throw(_: usize, exception: usize) -> i32 {
    // SAFETY: the caller passes a reference.
    let thrown = in_vm(|thread| unsafe { Local::from_cell(exception) }.map(|exception| thread.throw_object(exception)));
    thrown.map_or(jni_sys::JNI_ERR, |_| jni_sys::JNI_OK)
}

entries! {
    unexported

    /// Throwing is how this succeeds, and then the result is 0, which is `JNI_OK`.
    fn ThrowNew(thread, class: ClassRef, message: Option<String>) -> Result<i32> {
        let exception = match message {
            Some(text) => thread.construct(class, "(Ljava/lang/String;)V", &[Value::from(thread.new_string(&text)?)]),
            None => thread.construct(class, "()V", &[]),
        };
        Err(thread.throw_object(exception?))
    }

    fn FatalError(_, message: String) -> Result<()> {
        fatal(format_args!("a native method gave up: {message}"))
    }

    fn NewLocalRef(_, object: Option<Local>) -> Result<Option<Local>> {
        Ok(object)
    }

    fn NewGlobalRef(_, object: Option<Local>) -> Result<usize> {
        Ok(object.map_or(0, |object| Global::new(object).into_address() as usize))
    }

    fn NewWeakGlobalRef(_, object: Option<Local>) -> Result<usize> {
        Ok(object.map_or(0, |object| Weak::new(object).into_address() as usize))
    }

    /// Also `DeleteWeakGlobalRef`.
    fn DeleteGlobalRef(_, reference: usize) -> Result<()> {
        // SAFETY: the caller gives back a reference that one of the two functions above made.
        unsafe {
            if STRONG_ROOTS.contains(&reference) {
                drop(Global::from_address(reference as u32));
            } else if WEAK_ROOTS.contains(&reference) {
                drop(Weak::from_address(reference as u32));
            }
        }
        Ok(())
    }

    fn IsSameObject(_, left: Option<Local>, right: Option<Local>) -> Result<bool> {
        Ok(left == right)
    }

    fn MonitorEnter(thread, object: Local) -> Result<Success> {
        thread.monitor_enter(object);
        Ok(Success)
    }

    fn MonitorExit(thread, object: Local) -> Result<Success> {
        thread.monitor_exit(object).map(|()| Success)
    }
}
