//! What the protocols between threads are built from.
//!
//! `runtime/models` compiles the files that import this module against a model checker's versions of these, so they
//! must take nothing that synchronises from anywhere else.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};
pub use std::thread::{sleep, yield_now};

pub use parking_lot::{Condvar, Mutex, MutexGuard};

/// How often to spin where `wanted` times would suit a real machine.
pub const fn spins(wanted: u32) -> u32 {
    wanted
}
