//! The report on a fault in native code, in `Unsafe`, or in the VM itself.
//!
//! The process is lost by then, so the handler does what a handler should not, and a second fault ends it at once.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::zeroed;

use cortado_runtime::Thread;

use crate::arch;
use crate::builtin::backtrace::Site;

const FAULTS: [(c_int, &str); 4] =
    [(libc::SIGSEGV, "SIGSEGV"), (libc::SIGBUS, "SIGBUS"), (libc::SIGILL, "SIGILL"), (libc::SIGFPE, "SIGFPE")];
const MAX_FRAMES: usize = 32;
/// The fault may have left a lock held that the report needs.
const SECONDS_TO_REPORT: u32 = 5;

pub(crate) fn report_crashes() {
    // SAFETY: zeros are a valid `sigaction`, and the handler takes what `SA_SIGINFO` passes.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = report as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        FAULTS.iter().for_each(|&(signal, _)| _ = libc::sigaction(signal, &action, std::ptr::null_mut()));
    }
}

/// The library that holds `code` and the offset into it, with the function's name if that is exported.
fn locate(code: usize) -> String {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` fills it with C strings or null.
    unsafe {
        let mut found: libc::Dl_info = zeroed();
        if libc::dladdr(code as *const c_void, &mut found) == 0 {
            return format!("{code:#x}, outside any library");
        }
        let text =
            |name: *const c_char| name.as_ref().map(|name| CStr::from_ptr(name).to_string_lossy()).unwrap_or_default();
        format!("{}+{:#x} {}", text(found.dli_fname), code - found.dli_fbase as usize, text(found.dli_sname))
    }
}

extern "C" fn report(signal: c_int, details: &libc::siginfo_t, context: &libc::ucontext_t) {
    let name = FAULTS.iter().find(|fault| fault.0 == signal).map_or("a signal", |fault| fault.1);
    // SAFETY: all of these signals come with an address, and `alarm` has no preconditions.
    let address = unsafe {
        libc::alarm(SECONDS_TO_REPORT);
        details.si_addr()
    };
    let thread = std::thread::current();
    eprintln!(
        "Error: Cortado crashed with {name} at address {address:p} in thread \"{}\"",
        thread.name().unwrap_or("?")
    );
    eprintln!("Instruction: {}", locate(arch::program_counter(context)).trim_end());
    Thread::try_with_current(|thread| {
        eprintln!("Last known Java frames:");
        thread.java_frames().take(MAX_FRAMES).for_each(|frame| eprintln!("\tat {}", Site::of(frame)));
    });
    std::process::abort();
}
