//! The report on a fault in native code, in `Unsafe`, or in the VM itself.
//!
//! The process is lost by then, so the handler does what a handler should not, and a second fault ends it at once.

use std::backtrace::Backtrace;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::zeroed;

use cortado_runtime::arch::Interruption;
use cortado_runtime::memory::NULL_ZONE;
use cortado_runtime::{Thread, vm};

use crate::builtin::backtrace::Site;
use crate::library;

const FAULTS: [(c_int, &str); 4] =
    [(libc::SIGSEGV, "SIGSEGV"), (libc::SIGBUS, "SIGBUS"), (libc::SIGILL, "SIGILL"), (libc::SIGFPE, "SIGFPE")];
const MAX_FRAMES: usize = 32;
/// The fault may have left a lock held that the report needs.
const SECONDS_TO_REPORT: u32 = 5;

pub(crate) fn report_crashes() {
    std::panic::set_hook(Box::new(|panic| report(format_args!("{panic}"), None)));
    // SAFETY: zeros are a valid `sigaction`, and the handler takes what `SA_SIGINFO` passes.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = report_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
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

/// Compiled code leaves some of its null checks to a fault.
fn null_check_exit(signal: c_int, details: &libc::siginfo_t, context: &libc::ucontext_t) -> Option<usize> {
    // SAFETY: this signal comes with an address.
    let is_through_null = signal == libc::SIGSEGV && NULL_ZONE.contains(&unsafe { details.si_addr() }.addr());
    is_through_null.then(|| vm().compiler?.null_check_exit(Interruption::of(context).address))?
}

extern "C" fn report_signal(signal: c_int, details: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    if let Some(exit) = null_check_exit(signal, details, context) {
        return Interruption::redirect(context, exit);
    }
    let name = FAULTS.iter().find(|fault| fault.0 == signal).map_or("a signal", |fault| fault.1);
    // SAFETY: all of these signals come with an address.
    let address = unsafe { details.si_addr() };
    report(format_args!("crashed with {name} at address {address:p}"), Some(Interruption::of(context).address));
}

fn report(cause: std::fmt::Arguments, instruction: Option<usize>) -> ! {
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(SECONDS_TO_REPORT) };
    eprintln!("Error: Cortado {cause} in thread \"{}\"", std::thread::current().name().unwrap_or("?"));
    eprintln!("Version: {} on JDK {}", env!("CARGO_PKG_VERSION"), library().jdk.version());
    instruction.inspect(|&address| eprintln!("Instruction: {}", locate(address).trim_end()));
    Thread::try_with_current(|thread| {
        eprintln!("Last known Java frames:");
        thread.java_frames().take(MAX_FRAMES).for_each(|frame| eprintln!("\tat {} [{}]", Site::of(frame), frame.tier));
    });
    // A signal's own stack is too small for reading symbols.
    if instruction.is_none() {
        eprintln!("Native frames:\n{}", Backtrace::force_capture());
    }
    std::process::abort();
}
