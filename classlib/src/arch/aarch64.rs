//! Linux on aarch64. Variable argument lists follow AAPCS64's appendix on them.
//!
//! Both fields of a `Returned` come back in general registers, so each shim here copies the second to `d0`.

/// A copy of C's `va_list`, which is passed by its address. Offsets count up to 0, at the end of their save area.
#[repr(C)]
pub(crate) struct VaList {
    stack: *const u64,
    integer_end: *const u8,
    float_end: *const u8,
    integer_offset: i32,
    float_offset: i32,
}

impl VaList {
    /// The bits of the next argument. A `float` has been promoted to a `double`.
    ///
    /// # Safety
    /// The caller must have passed a further argument of this class.
    pub unsafe fn next(&mut self, floating: bool) -> u64 {
        let (offset, end, step) = match floating {
            true => (&mut self.float_offset, self.float_end, 16),
            false => (&mut self.integer_offset, self.integer_end, 8),
        };
        // SAFETY: the argument is in the next saved register, or once those are used up, next on the stack.
        unsafe {
            if *offset < 0 {
                *offset += step;
                return end.offset((*offset - step) as isize).cast::<u64>().read();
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
                "stp x29, x30, [sp, #-16]!",
                "mov x29, sp",
                // The list, then the vector registers, and then the general ones up to the frame record.
                "sub sp, sp, #32 + 8 * 16 + 8 * 8",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "str q\\n, [sp, #32 + 16 * \\n]",
                "str x\\n, [sp, #32 + 8 * 16 + 8 * \\n]",
                ".endr",
                "add x9, x29, #16",
                "stp x9, x29, [sp]",
                "sub x9, x29, #8 * 8",
                "str x9, [sp, #16]",
                "mov w9, #8 * ({named} - 8)",
                "mov w10, #-8 * 16",
                "stp w9, w10, [sp, #24]",
                "mov x{named}, sp",
                "bl {target}",
                "fmov d0, x1",
                "mov sp, x29",
                "ldp x29, x30, [sp], #16",
                "ret",
                named = const $named,
                target = sym $target,
            )
        }
    };
}
pub(crate) use variadic;

/// Imports functions that give a `Returned`, in a form that C may call as returning any type. All their arguments must
/// be in registers.
macro_rules! use_with_any_result {
    ($module:ident::{$($name:ident),*}) => {$(
        #[unsafe(naked)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "stp x29, x30, [sp, #-16]!",
                "mov x29, sp",
                "bl {target}",
                "fmov d0, x1",
                "ldp x29, x30, [sp], #16",
                "ret",
                target = sym $module::$name,
            )
        }
    )*};
}
pub(crate) use use_with_any_result;
