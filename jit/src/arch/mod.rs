//! All that the compiler knows of the machine beyond Cranelift: the stubs between compiled code and Rust.

mod x86_64;

pub use x86_64::*;
