//! The compiler's SSA form and its passes. The VM is reached only through [`Vm`], so this crate builds and tests alone.

#![forbid(unsafe_code)]

pub mod analysis;
mod graph;
mod op;
pub mod passes;
mod print;
mod simplify;
#[cfg(test)]
mod testing;
mod validate;
mod vm;

pub use cortado_regcode::{BinaryOp, Condition, InsnIndex, Kind, Reg, Storage, UnaryOp};
pub use graph::*;
pub use op::*;
pub use simplify::Simplifier;
pub use validate::validate;
pub use vm::*;
