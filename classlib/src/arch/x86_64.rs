//! Linux on x86-64. Variable argument lists follow the System V psABI, section 3.5.7.

/// Six integer registers of 8 bytes come first in the save area, and then eight vector registers of 16.
const INTEGER_END: u32 = 48;
const FLOAT_END: u32 = 176;

/// What C's `va_list` points to.
#[repr(C)]
pub(crate) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved: *const u8,
}

impl VaList {
    /// The bits of the next argument. A `float` has been promoted to a `double`.
    ///
    /// # Safety
    /// The caller must have passed a further argument of this class.
    pub unsafe fn next(&mut self, floating: bool) -> u64 {
        let (offset, end, step) = match floating {
            true => (&mut self.float_offset, FLOAT_END, 16),
            false => (&mut self.integer_offset, INTEGER_END, 8),
        };
        // SAFETY: the argument is in the next saved register, or once those are used up, next on the stack.
        unsafe {
            if *offset < end {
                *offset += step;
                return self.saved.add((*offset - step) as usize).cast::<u64>().read();
            }
            self.stack = self.stack.add(1);
            self.stack.sub(1).read()
        }
    }
}

/// Defines a variadic C function, which stable Rust cannot, as a shim that calls `$target` with the `$named` integer
/// arguments and a `va_list` of the rest.
macro_rules! variadic {
    ($(#[$meta:meta])* fn $name:ident($named:literal, ...) => $target:path) => {
        $(#[$meta])*
        #[unsafe(naked)]
        #[allow(non_snake_case)]
        pub(crate) unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                "sub rsp, 208",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                "mov dword ptr [rsp + 176], 8 * {named}",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rbp + 16]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                ".if {named} == 2",
                "lea rdx, [rsp + 176]",
                ".elseif {named} == 3",
                "lea rcx, [rsp + 176]",
                ".elseif {named} == 4",
                "lea r8, [rsp + 176]",
                ".else",
                ".error \"a shim takes two to four named arguments\"",
                ".endif",
                "call {target}",
                "leave",
                "ret",
                named = const $named,
                target = sym $target,
            )
        }
    };
}
pub(crate) use variadic;

/// Imports functions that give a `Returned`, in a form that C may call as returning any type. Its two fields come back
/// in `rax` and `xmm0`, so they are in that form already.
macro_rules! use_with_any_result {
    ($module:ident::{$($name:ident),*}) => {
        use $module::{$($name),*};
    };
}
pub(crate) use use_with_any_result;
