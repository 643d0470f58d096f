//! The System V convention for x86-64. Compiled code keeps the current thread in `r15`.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use super::{ArgumentRegisters, Interruption, Returned};
use crate::Thread;

pub const INTEGER_ARGUMENTS: usize = 6;
pub const FLOAT_ARGUMENTS: usize = 8;
pub const IS_WEAKLY_ORDERED: bool = false;

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// Starts to bring an address, which need not be mapped, into the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

/// `count_ones` as one instruction, which the target's baseline does not promise.
#[inline(always)]
pub fn count_ones(word: u64) -> usize {
    if !is_x86_feature_detected!("popcnt") {
        return word.count_ones() as usize;
    }
    let count;
    // SAFETY: the processor has the instruction.
    unsafe { asm!("popcnt {}, {}", lateout(reg) count, in(reg) word, options(pure, nomem, nostack)) };
    count
}

impl Interruption {
    pub fn of(context: &libc::ucontext_t) -> Self {
        let [address, stack_pointer, frame_pointer] =
            [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|name| context.uc_mcontext.gregs[name as usize] as usize);
        Self { address, stack_pointer, frame_pointer, link_register: None }
    }

    /// Has the thread go on at another instruction when the handler returns.
    pub fn redirect(context: &mut libc::ucontext_t, address: usize) {
        context.uc_mcontext.gregs[libc::REG_RIP as usize] = address as i64;
    }

    /// The return address, while a prologue or an epilogue leaves the frame pointer at the caller's frame.
    ///
    /// # Safety
    /// The thread must have been in compiled code, and its stack must be as it was.
    pub unsafe fn loose_return_address(self) -> Option<usize> {
        const PUSH_RBP: u8 = 0x55;
        const RET: u8 = 0xc3;
        const MOV_RBP_RSP: [u8; 3] = [0x48, 0x89, 0xe5];
        // SAFETY: compiled code can be read, also just past its end.
        let words_above = match unsafe { (self.address as *const [u8; 3]).read() } {
            [PUSH_RBP | RET, ..] => 0,
            MOV_RBP_RSP => 1,
            _ => return None,
        };
        // SAFETY: the call pushed this word.
        Some(unsafe { (self.stack_pointer as *const usize).add(words_above).read() })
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
        "push rbp",
        "mov rbp, rsp",
        "push r15",
        "mov r15, r8",
        "mov r11, rdi",
        "mov r10, rsi",
        // The stack must be 16-byte aligned after the arguments.
        "test cl, 1",
        "jnz 2f",
        "push rax",
        "jrcxz 3f",
        "2:",
        "push qword ptr [rdx + 8 * rcx - 8]",
        "dec rcx",
        "jnz 2b",
        "3:",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, [r10 + {float} + 8 * \\n]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        "call r11",
        "mov r15, [rbp - 8]",
        "leave",
        "ret",
        float = const offset_of!(ArgumentRegisters, float),
    )
}
