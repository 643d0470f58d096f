//! Loading native libraries, and finding symbols in them.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use cortado_runtime::{Exception, Local, Result, Thread, fatal};
use libloading::os::unix::{Library, RTLD_LAZY};

use super::entry::in_vm;
use crate::jdk::Jdk;

/// `libjava`, which holds the code that loads every other library.
static SYSTEM: OnceLock<Library> = OnceLock::new();

pub(crate) fn load_system_libraries(jdk: &Jdk) {
    let path = jdk.home().join("lib/libjava.so");
    SYSTEM.get_or_init(|| {
        open(path.as_os_str()).unwrap_or_else(|why| fatal(format_args!("cannot load the JDK's native code: {why}")))
    });
}

pub(super) fn system_symbol(name: &str) -> Option<usize> {
    // SAFETY: the symbol is taken only as an address.
    unsafe { SYSTEM.get()?.get::<*mut c_void>(name) }.ok().map(|symbol| symbol.into_raw() as usize)
}

/// A `String` from a word of the command line or the environment, which is in the locale's encoding.
pub(crate) fn platform_string(thread: &Thread, word: &[u8]) -> Result<Local> {
    let decoder = (!word.is_ascii()).then(|| system_symbol("JNU_NewStringPlatform").zip(CString::new(word).ok()));
    let Some((decoder, word)) = decoder.flatten() else { return thread.new_string(&String::from_utf8_lossy(word)) };
    // SAFETY: this is the function's signature, and it returns a local reference or throws.
    unsafe {
        let decode = std::mem::transmute::<usize, extern "C" fn(*mut c_void, *const c_char) -> usize>(decoder);
        let string = thread.in_native(|| decode(super::table::env(), word.as_ptr()));
        thread.check().and_then(|()| thread.non_null(Local::from_cell(string)))
    }
}

fn open(path: &OsStr) -> Result<Library, String> {
    // SAFETY: whoever loads a native library vouches for its initialisers.
    unsafe { Library::open(Some(path), RTLD_LAZY) }
        .map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, throw: u8) -> *mut c_void {
    // SAFETY: the caller passes a C string.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    open(path).map(Library::into_raw).unwrap_or_else(|why| {
        if throw != 0 {
            let _ = in_vm(|thread| thread.throw(Exception::UnsatisfiedLink, format_args!("{}: {why}", path.display())));
        }
        std::ptr::null_mut()
    })
}

/// `libjimage` inflates the entries of a compressed image with it.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    open(crate::library().jdk.home().join("lib/libzip.so").as_os_str()).map_or(std::ptr::null_mut(), Library::into_raw)
}

/// Whether the JDK's libraries are part of the executable.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(handle: *mut c_void) {
    // SAFETY: the handle came from `JVM_LoadLibrary`.
    drop(unsafe { Library::from_raw(handle) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes what `dlsym` takes, which may be a pseudo-handle.
    unsafe { libc::dlsym(handle, name) }
}
