//! The `JavaVM` interface, through which C code finds its `JNIEnv` and attaches threads of its own.

#![allow(non_snake_case)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::LazyLock;

use cortado_runtime::thread::Attachment;
use cortado_runtime::{Local, Result, Thread};
use jni_sys::{JNI_EDETACHED, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMAttachArgs};

use super::entry::FromC;
use super::table;
use crate::dialect::dialect;
use crate::threads;

const VERSIONS: &[i32] = {
    use jni_sys::*;
    &[
        JNI_VERSION_1_1,
        JNI_VERSION_1_2,
        JNI_VERSION_1_4,
        JNI_VERSION_1_6,
        JNI_VERSION_1_8,
        JNI_VERSION_9,
        JNI_VERSION_10,
        JNI_VERSION_19,
        JNI_VERSION_20,
        JNI_VERSION_21,
        JNI_VERSION_24,
    ]
};

static FUNCTIONS: LazyLock<[usize; 8]> = LazyLock::new(|| {
    let functions: [*const (); 5] =
        [DestroyJavaVM as _, attach::<false> as _, DetachCurrentThread as _, GetEnv as _, attach::<true> as _];
    std::array::from_fn(|index| index.checked_sub(3).map_or(0, |index| functions[index] as usize))
});

/// What a `JavaVM *` points to.
static JAVA_VM: LazyLock<&[usize; 8]> = LazyLock::new(|| &FUNCTIONS);

thread_local! {
    /// Set in threads that C code has attached.
    static ATTACHMENT: RefCell<Option<Attachment>> = const { RefCell::new(None) };
}

pub(super) extern "C" fn GetVersion() -> i32 {
    dialect().jni_version
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    VERSIONS.contains(&version) && version <= GetVersion()
}

pub(super) extern "C" fn GetJavaVM(_: usize, vm: &mut usize) -> i32 {
    *vm = std::ptr::from_ref(&*JAVA_VM) as usize;
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(first: Option<&mut usize>, capacity: i32, count: Option<&mut i32>) -> i32 {
    if let Some(count) = count {
        *count = 1;
    }
    first.filter(|_| capacity > 0).map_or(JNI_OK, |first| GetJavaVM(0, first))
}

/// Only whoever created the VM may destroy it, and that is the launcher.
extern "C" fn DestroyJavaVM() -> i32 {
    JNI_ERR
}

extern "C" fn GetEnv(_: usize, env: &mut *mut c_void, version: i32) -> i32 {
    let status = match Thread::try_with_current(|_| ()) {
        None => JNI_EDETACHED,
        Some(()) if JVM_IsSupportedJNIVersion(version) => JNI_OK,
        Some(()) => JNI_EVERSION,
    };
    *env = if status == JNI_OK { table::env() } else { std::ptr::null_mut() };
    status
}

/// `AttachCurrentThread` and `AttachCurrentThreadAsDaemon`.
extern "C" fn attach<const DAEMON: bool>(vm: usize, env: &mut *mut c_void, args: Option<&JavaVMAttachArgs>) -> i32 {
    if Thread::try_with_current(|_| ()).is_none() {
        let attachment = Attachment::of_foreign_thread();
        if attachment.scope(|| make_object(&attachment, args, DAEMON)).is_err() {
            threads::forget(&attachment);
            return JNI_ERR;
        }
        attachment.leave_vm();
        ATTACHMENT.set(Some(attachment));
    }
    GetEnv(vm, env, GetVersion())
}

fn make_object(thread: &Thread, args: Option<&JavaVMAttachArgs>, daemon: bool) -> Result<()> {
    let Some(args) = args else { return threads::adopt_foreign(thread, None, None, daemon) };
    // SAFETY: the caller of `attach` passes null or a C string, and null or a global reference.
    let (name, group) =
        unsafe { (Option::<String>::from_c(thread, args.name)?, Local::from_cell(args.group as usize)) };
    threads::adopt_foreign(thread, name.as_deref(), group, daemon)
}

extern "C" fn DetachCurrentThread() -> i32 {
    if Thread::try_with_current(|thread| thread.java_frames().next().is_some()) == Some(true) {
        return JNI_ERR;
    }
    if let Some(attachment) = ATTACHMENT.take() {
        attachment.enter_vm();
        threads::finish(&attachment, attachment.check());
    }
    JNI_OK
}
