//! The report on a fault in native code, in `Unsafe`, or in the VM itself.
//!
//! The process is lost by then, so the report does what a signal handler should not: it allocates, takes locks, and
//! walks stacks that may be broken. It ends in `abort` all the same. Only the first thread to fail reports. A fault in
//! one part of the report goes on with the next part, and an alarm ends a report that is stuck.

use std::backtrace::Backtrace;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt::Arguments;
use std::mem::zeroed;
use std::process::abort;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use cortado_runtime::arch::Interruption;
use cortado_runtime::memory::NULL_ZONE;
use cortado_runtime::{Thread, vm};

use crate::builtin::backtrace::Site;
use crate::library;

const FAULTS: [(c_int, &str); 4] =
    [(libc::SIGSEGV, "SIGSEGV"), (libc::SIGBUS, "SIGBUS"), (libc::SIGILL, "SIGILL"), (libc::SIGFPE, "SIGFPE")];
/// A fault is handled on the thread's alternate stack, which is too small for reading symbols. This signal takes the
/// report back to the thread's own stack. If that is full, the kernel turns the signal into a further fault.
const RESUME: c_int = libc::SIGUSR2;
const MAX_JAVA_FRAMES: usize = 32;
const MAX_NATIVE_LINES: usize = 64;
const SECONDS_TO_REPORT: u32 = 15;

/// The system's ID of the thread that reports, or 0.
static REPORTER: AtomicI32 = AtomicI32::new(0);
/// Where the fault was, if it came with a signal.
static INSTRUCTION: AtomicUsize = AtomicUsize::new(NO_INSTRUCTION);
const NO_INSTRUCTION: usize = usize::MAX;

pub(crate) fn report_crashes() {
    std::panic::set_hook(Box::new(|panic| {
        begin(format_args!("{panic}"));
        finish();
    }));
    for (signal, _) in FAULTS {
        handle(signal, on_fault, libc::SA_ONSTACK | libc::SA_NODEFER);
    }
}

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);

/// [`RESUME`] waits until the handler has returned.
fn handle(signal: c_int, handler: Handler, flags: c_int) {
    // SAFETY: zeros are a valid `sigaction`, and the handler takes what `SA_SIGINFO` passes.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | flags;
        libc::sigaddset(&mut action.sa_mask, RESUME);
        libc::sigaction(signal, &action, null_mut());
    }
}

/// Compiled code leaves some of its null checks to a fault.
fn null_check_exit(signal: c_int, details: &libc::siginfo_t, context: &libc::ucontext_t) -> Option<usize> {
    // SAFETY: this signal comes with an address.
    let is_through_null = signal == libc::SIGSEGV && NULL_ZONE.contains(&unsafe { details.si_addr() }.addr());
    is_through_null.then(|| vm().compiler?.null_check_exit(Interruption::of(context).address))?
}

extern "C" fn on_fault(signal: c_int, details: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    if let Some(exit) = null_check_exit(signal, details, context) {
        return Interruption::redirect(context, exit);
    }
    let name = FAULTS.iter().find(|fault| fault.0 == signal).map_or("a signal", |fault| fault.1);
    // SAFETY: all of these signals come with an address.
    let address = unsafe { details.si_addr() };
    begin(format_args!("crashed with {name} at address {address:p}"));
    INSTRUCTION.store(Interruption::of(context).address, SeqCst);
    handle(RESUME, on_resume, 0);
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(RESUME) };
}

extern "C" fn on_resume(_: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    finish();
}

extern "C" fn on_alarm(_: c_int, _: &libc::siginfo_t, _: &mut libc::ucontext_t) {
    abort();
}

extern "C" fn await_abort() {
    loop {
        // SAFETY: `pause` has no preconditions.
        unsafe { libc::pause() };
    }
}

/// Prints the report's first line. Returns only for the process's first failure.
fn begin(cause: Arguments) {
    // SAFETY: `gettid` has no preconditions.
    let current = unsafe { libc::gettid() };
    match REPORTER.compare_exchange(0, current, SeqCst, SeqCst) {
        Ok(_) => {}
        Err(reporter) if reporter == current => finish(),
        Err(_) => await_abort(),
    }
    // The program may have taken the alarm's signal over, or have been started with it blocked.
    handle(libc::SIGALRM, on_alarm, 0);
    // SAFETY: zeros are a valid `sigset_t`, and the other calls have no preconditions.
    unsafe {
        let mut alarm = zeroed();
        libc::sigaddset(&mut alarm, libc::SIGALRM);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &alarm, null_mut());
        libc::alarm(SECONDS_TO_REPORT);
        // The other threads run on, and must not end the process as if all were well.
        libc::atexit(await_abort);
    }
    eprintln!("Error: Cortado {cause} in thread \"{}\"", std::thread::current().name().unwrap_or("?"));
}

/// Prints the parts that have not been tried yet.
fn finish() -> ! {
    const PARTS: [fn(); 4] = [print_version, print_instruction, print_java_frames, print_native_frames];
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    while let Some(print) = PARTS.get(NEXT.fetch_add(1, SeqCst)) {
        print();
    }
    abort();
}

fn print_version() {
    eprintln!("Version: {} on JDK {}", env!("CARGO_PKG_VERSION"), library().jdk.version());
}

fn print_instruction() {
    let address = INSTRUCTION.load(SeqCst);
    if let Some(unit) = vm().compiler.and_then(|compiler| compiler.unit_at(address)) {
        eprintln!("Instruction: {address:#x} in {unit}");
    } else if address != NO_INSTRUCTION {
        eprintln!("Instruction: {}", locate(address).trim_end());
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

fn print_java_frames() {
    Thread::try_with_current(|thread| {
        eprintln!("Last known Java frames:");
        for frame in thread.java_frames().take(MAX_JAVA_FRAMES) {
            eprintln!("\tat {} [{}]", Site::of(frame), frame.tier);
        }
    });
}

/// They end at compiled code or at a trampoline, for which the unwinder has no tables.
fn print_native_frames() {
    let trace = Backtrace::force_capture().to_string();
    // A frame is a line with its function, which a line with its source may follow.
    let after_own = trace.rsplit(module_path!()).next().unwrap_or_default().lines().skip(1);
    let lines = after_own.skip_while(|line| line.trim_start().starts_with("at "));
    eprintln!("Native frames:");
    lines.take(MAX_NATIVE_LINES).for_each(|line| eprintln!("{line}"));
}
