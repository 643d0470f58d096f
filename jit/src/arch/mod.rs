//! All that the compiler knows of the machine beyond Cranelift: the stubs between compiled code and Rust, the
//! polishing of finished code, and what new code needs before it can run.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod machine;

pub use machine::*;

/// No machine has more general registers than this, or more floating-point ones.
pub const REGISTERS_IN_CLASS: usize = 32;

/// The general registers and then the floating-point ones, each by its number in instructions. Only the callee-saved
/// ones are filled in.
pub type SavedRegisters = [u64; 2 * REGISTERS_IN_CLASS];
