//! The Arm procedure call standard (AAPCS64). Compiled code keeps the current thread in `x21`.

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use super::{ArgumentRegisters, Interruption, Returned};
use crate::Thread;

pub const INTEGER_ARGUMENTS: usize = 8;
pub const FLOAT_ARGUMENTS: usize = 8;
pub const IS_WEAKLY_ORDERED: bool = true;

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// Starts to bring an address, which need not be mapped, into the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults.
    unsafe { asm!("prfm pldl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags)) };
}

#[inline(always)]
pub fn count_ones(word: u64) -> usize {
    word.count_ones() as usize
}

impl Interruption {
    pub fn of(context: &libc::ucontext_t) -> Self {
        let registers = &context.uc_mcontext;
        Self {
            address: registers.pc as usize,
            stack_pointer: registers.sp as usize,
            frame_pointer: registers.regs[29] as usize,
            link_register: Some(registers.regs[30] as usize),
        }
    }

    /// Has the thread go on at another instruction when the handler returns.
    pub fn redirect(context: &mut libc::ucontext_t, address: usize) {
        context.uc_mcontext.pc = address as u64;
    }

    /// The return address, while a prologue or an epilogue leaves the frame pointer at the caller's frame.
    ///
    /// # Safety
    /// The thread must have been in compiled code.
    pub unsafe fn loose_return_address(self) -> Option<usize> {
        const PUSH_FRAME_RECORD: u32 = 0xa9bf_7bfd;
        const MOV_FP_SP: u32 = 0x9100_03fd;
        const RET: u32 = 0xd65f_03c0;
        // SAFETY: compiled code can be read.
        let instruction = unsafe { (self.address as *const u32).read() };
        self.link_register.filter(|_| matches!(instruction, PUSH_FRAME_RECORD | MOV_FP_SP | RET))
    }
}

/// Calls `function` with the given registers and `stack_len` words of stack arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn trampoline(
    function: usize,
    registers: &ArgumentRegisters,
    stack: *const u64,
    stack_len: usize,
    thread: &Thread,
) -> Returned {
    naked_asm!(
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        "str x21, [sp, #-16]!",
        "mov x21, x4",
        "mov x16, x0",
        "cbz x3, 3f",
        // The stack must stay 16-byte aligned.
        "sub x9, sp, x3, lsl #3",
        "and sp, x9, #-16",
        "2:",
        "sub x3, x3, #1",
        "ldr x9, [x2, x3, lsl #3]",
        "str x9, [sp, x3, lsl #3]",
        "cbnz x3, 2b",
        "3:",
        "ldp d0, d1, [x1, #{float}]",
        "ldp d2, d3, [x1, #{float} + 16]",
        "ldp d4, d5, [x1, #{float} + 32]",
        "ldp d6, d7, [x1, #{float} + 48]",
        "ldp x6, x7, [x1, #48]",
        "ldp x4, x5, [x1, #32]",
        "ldp x2, x3, [x1, #16]",
        "ldp x0, x1, [x1]",
        "blr x16",
        // Both fields of a `Returned` go back in general registers.
        "fmov x1, d0",
        "ldr x21, [x29, #-16]",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        "ret",
        float = const offset_of!(ArgumentRegisters, float),
    )
}
