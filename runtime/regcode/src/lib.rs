//! Register code, the one form of a method that every tier runs or compiles.
//!
//! Bytecode is read once, at a method's first call. The interpreter, the collector's maps, the SSA builder and
//! deoptimisation all speak of positions and registers in the result. This crate knows no VM: constant-pool entries
//! stay symbolic.

#![forbid(unsafe_code)]

mod arith;
mod effects;
mod insn;
mod liveness;
mod print;
mod synthetic;
mod translate;

pub use arith::{BinaryOp, Condition, Specialize, UnaryOp};
pub use cortado_classfile::{Kind, PoolIndex, Storage};
pub use insn::*;
pub use liveness::Liveness;
pub use translate::{Options, TranslateError};
