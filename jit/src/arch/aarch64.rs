//! Stubs for aarch64. Each pushes a frame record, which is where the stack walker starts; `x21` is the thread.

use std::arch::naked_asm;
use std::ffi::{c_char, c_int};
use std::io;
use std::mem::offset_of;
use std::ops::Range;

use cortado_runtime::arch::ArgumentRegisters;
use cortado_runtime::thread::offsets;

use super::REGISTERS_IN_CLASS;
use crate::machine_code::MachineCode;
use crate::support;

/// Every processor has NEON, and nothing wider is used.
macro_rules! with_widest_vectors {
    ($function:item) => {
        $function
    };
}
pub(crate) use with_widest_vectors;

pub fn has_sha256_instructions() -> bool {
    std::arch::is_aarch64_feature_detected!("sha2")
}

/// Cranelift's code runs as it is.
pub fn polish(code: MachineCode) -> MachineCode {
    code
}

fn membarrier(command: c_int) -> io::Result<()> {
    // SAFETY: the call changes no memory.
    match unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::other(format!("the membarrier system call failed: {}", io::Error::last_os_error()))),
    }
}

/// Must come before [`publish_code`].
pub fn prepare_to_publish() -> io::Result<()> {
    membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE)
}

/// Makes code that has just been written safe for any thread to run, with all that was stored before.
///
/// Instruction caches do not follow stores, and another processor may hold old instructions from these addresses until
/// it synchronises its context. The kernel has each one do that and a full barrier, so callers of the code need neither.
pub fn publish_code(code: Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut c_char, end: *mut c_char);
    }
    // SAFETY: the range is mapped, and maintaining the caches changes no contents.
    unsafe { __clear_cache(code.start as _, code.end as _) };
    membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE).expect("the process has registered for it");
}

/// With a routine and its operands in the thread's scratch words, this calls `routine(thread, a, b, c, frame record)`
/// and leaves the result in the first word. It takes and changes no register that Cranelift allocates, so the code
/// around a slow path is allocated as if that were not there. A C function keeps only the low halves of `v8` to `v15`.
macro_rules! routine_stub {
    ($(#[$doc:meta])* $name:ident, $($on_return:literal,)* ; $($operands:tt)*) => {
        $(#[$doc])*
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            naked_asm!(
                ".macro each_register instruction",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "\\instruction x\\n, [sp, #32 * 16 + 8 * \\n]",
                "\\instruction q\\n, [sp, #16 * \\n]",
                ".endr",
                ".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
                "\\instruction q\\n, [sp, #16 * \\n]",
                ".endr",
                ".endm",
                "stp x29, x30, [sp, #-16]!",
                "mov x29, sp",
                "sub sp, sp, #32 * 16 + 16 * 8",
                "each_register str",
                "str x29, [x21, #{exit}]",
                "mov x0, x21",
                "ldr x1, [x21, #{scratch} + 8]",
                "ldr x2, [x21, #{scratch} + 16]",
                "ldr x3, [x21, #{scratch} + 24]",
                "mov x4, x29",
                "ldr x16, [x21, #{scratch}]",
                "blr x16",
                "str x0, [x21, #{scratch}]",
                "each_register ldr",
                "mov sp, x29",
                "ldp x29, x30, [sp], #16",
                $($on_return,)*
                "ret",
                ".purgem each_register",
                exit = const offsets::EXIT_FRAME,
                scratch = const offsets::SCRATCH,
                $($operands)*
            )
        }
    };
}

routine_stub! {
    /// Returns even if the routine has thrown.
    call_routine, ;
}

routine_stub! {
    /// Unwinds the calling frame if the routine has thrown.
    call_routine_or_unwind, "ldr x16, [x21, #{pending}]", "cbz x16, 2f", "b {unwind}", "2:", ;
    pending = const offsets::PENDING, unwind = sym unwind,
}

/// Throws the pending exception from the call that leads here.
#[unsafe(naked)]
pub unsafe extern "C" fn unwind() {
    naked_asm!(
        ".macro each_callee_saved instruction",
        ".irp n, 19, 20, 22, 23, 24, 25, 26, 27, 28",
        "\\instruction x\\n, [sp, #8 * \\n]",
        ".endr",
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15",
        "\\instruction d\\n, [sp, #8 * ({float} + \\n)]",
        ".endr",
        ".endm",
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        "sub sp, sp, #{size}",
        "each_callee_saved str",
        "mov x0, x29",
        "mov x1, sp",
        // Gives the frame record to return through in `x0`, and where to in `x1`.
        "bl {find_landing}",
        "each_callee_saved ldr",
        "ldr x29, [x0]",
        "add sp, x0, #16",
        "ret x1",
        ".purgem each_callee_saved",
        size = const size_of::<super::SavedRegisters>(),
        float = const REGISTERS_IN_CLASS,
        find_landing = sym support::find_landing,
    )
}

/// The compiled entry of every method that has no code: passes the arguments on to the interpreter.
#[unsafe(naked)]
pub unsafe extern "C" fn interpreter_adapter() {
    naked_asm!(
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        "sub sp, sp, #{size}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "str x\\n, [sp, #8 * \\n]",
        "str d\\n, [sp, #{float} + 8 * \\n]",
        ".endr",
        "str x29, [x21, #{exit}]",
        "mov x0, x21",
        "mov x1, sp",
        "add x2, x29, #16",
        "bl {interpret}",
        // Both fields of a `Returned` come back in general registers.
        "fmov d0, x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        "ldr x16, [x21, #{pending}]",
        "cbz x16, 2f",
        "b {unwind}",
        "2:",
        "ret",
        size = const size_of::<ArgumentRegisters>().next_multiple_of(16),
        float = const offset_of!(ArgumentRegisters, float),
        exit = const offsets::EXIT_FRAME,
        pending = const offsets::PENDING,
        interpret = sym support::interpret,
        unwind = sym unwind,
    )
}
