//! Stubs for x86-64. Each pushes a frame record, which is where the stack walker starts; `r15` is the thread.

#[path = "x86_64/polish/mod.rs"]
mod polish;

use std::arch::naked_asm;
use std::io;
use std::mem::offset_of;
use std::ops::Range;

use cortado_runtime::arch::ArgumentRegisters;
use cortado_runtime::thread::offsets;

pub use self::polish::polish;
use super::SavedRegisters;
use crate::support;

/// Compiles a function for AVX2 as well, and chooses between the two when it is called.
macro_rules! with_widest_vectors {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
        $function
    };
}
pub(crate) use with_widest_vectors;

pub fn has_sha256_instructions() -> bool {
    std::arch::is_x86_feature_detected!("sha")
}

pub fn prepare_to_publish() -> io::Result<()> {
    Ok(())
}

/// Instruction caches follow stores here, so new code needs nothing before another thread runs it.
pub fn publish_code(_: Range<usize>) {}

/// With a routine and its operands in the thread's scratch words, this calls `routine(thread, a, b, c, frame record)`
/// and leaves the result in the first word. It takes and changes no register, so the code around a slow path is
/// allocated as if that were not there.
macro_rules! routine_stub {
    ($(#[$doc:meta])* $name:ident, $($on_return:literal,)* ; $($operands:tt)*) => {
        $(#[$doc])*
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
                "push \\r",
                ".endr",
                "sub rsp, 16 * 16 + 8",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movaps [rsp + 16 * \\n], xmm\\n",
                ".endr",
                "mov [r15 + {exit}], rbp",
                "mov rdi, r15",
                "mov rsi, [r15 + {scratch} + 8]",
                "mov rdx, [r15 + {scratch} + 16]",
                "mov rcx, [r15 + {scratch} + 24]",
                "mov r8, rbp",
                "call [r15 + {scratch}]",
                "mov [r15 + {scratch}], rax",
                $($on_return,)*
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movaps xmm\\n, [rsp + 16 * \\n]",
                ".endr",
                "add rsp, 16 * 16 + 8",
                ".irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
                "pop \\r",
                ".endr",
                "pop rbp",
                "ret",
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
    call_routine_or_unwind, "cmp qword ptr [r15 + {pending}], 0", "je 2f", "leave", "jmp {unwind}", "2:", ;
    pending = const offsets::PENDING, unwind = sym unwind,
}

/// Throws the pending exception from the call that leads here.
#[unsafe(naked)]
pub unsafe extern "C" fn unwind() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, {size}",
        "mov [rsp + 8 * 3], rbx",
        ".irp n, 12, 13, 14",
        "mov [rsp + 8 * \\n], r\\n",
        ".endr",
        "mov rdi, rbp",
        "mov rsi, rsp",
        // Gives the frame record to return through in `rax`, and where to in `rdx`.
        "call {find_landing}",
        "mov rbx, [rsp + 8 * 3]",
        ".irp n, 12, 13, 14",
        "mov r\\n, [rsp + 8 * \\n]",
        ".endr",
        "mov rbp, [rax]",
        "lea rsp, [rax + 16]",
        "jmp rdx",
        size = const size_of::<SavedRegisters>(),
        find_landing = sym support::find_landing,
    )
}

/// The compiled entry of every method that has no code: passes the arguments on to the interpreter.
#[unsafe(naked)]
pub unsafe extern "C" fn interpreter_adapter() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, {size}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq [rsp + {float} + 8 * \\n], xmm\\n",
        ".endr",
        "mov [r15 + {exit}], rbp",
        "mov rdi, r15",
        "mov rsi, rsp",
        "lea rdx, [rbp + 16]",
        "call {interpret}",
        "leave",
        "cmp qword ptr [r15 + {pending}], 0",
        "jne {unwind}",
        "ret",
        size = const size_of::<ArgumentRegisters>().next_multiple_of(16),
        float = const offset_of!(ArgumentRegisters, float),
        exit = const offsets::EXIT_FRAME,
        pending = const offsets::PENDING,
        interpret = sym support::interpret,
        unwind = sym unwind,
    )
}
