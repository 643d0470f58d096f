//! Services that the JDK's libraries take from their VM without entering it: formatted output, locks and clocks.

use std::ffi::{c_char, c_int};

use libc::FILE;
use parking_lot::ReentrantMutex;

use crate::arch::{VaList, variadic};
use crate::builtin::system;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, args: *mut VaList) -> c_int;
    fn vfprintf(stream: *mut FILE, format: *const c_char, args: *mut VaList) -> c_int;
}

variadic!(#[unsafe(no_mangle)] fn jio_snprintf(3, ...) => jio_vsnprintf);
variadic!(#[unsafe(no_mangle)] fn jio_fprintf(2, ...) => jio_vfprintf);

/// As `vsnprintf`, except that output which does not fit gives -1.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    args: *mut VaList,
) -> c_int {
    // SAFETY: the caller passes what `vsnprintf` takes.
    let length = unsafe { vsnprintf(buffer, size, format, args) };
    if (length as usize) < size { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(stream: *mut FILE, format: *const c_char, args: *mut VaList) -> c_int {
    // SAFETY: the caller passes what `vfprintf` takes.
    unsafe { vfprintf(stream, format, args) }
}

type RawMonitor = ReentrantMutex<()>;

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMonitor> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_: Box<RawMonitor>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMonitor) -> c_int {
    std::mem::forget(monitor.lock());
    jni_sys::JNI_OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMonitor) {
    // SAFETY: the caller has entered the monitor, which forgot a guard.
    unsafe { monitor.force_unlock() }
}

/// A path needs no translation on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    cortado_runtime::clock::nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> c_int {
    system::processors()
}
