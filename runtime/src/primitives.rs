//! What the protocols between threads are built from.
//!
//! `runtime/models` compiles the files that import this module against a model checker's versions of these, so they
//! must take nothing that synchronises from anywhere else.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};
pub use std::thread::{sleep, yield_now};

use parking_lot::lock_api::RawMutex;
pub use parking_lot::{Condvar, Mutex, MutexGuard};

/// How often to spin where `wanted` times would suit a real machine.
pub const fn spins(wanted: u32) -> u32 {
    wanted
}

/// A lock without a guard, since Java's do not nest as Rust's scopes do.
pub struct BareLock(parking_lot::RawMutex);

impl BareLock {
    pub fn new() -> Self {
        Self(RawMutex::INIT)
    }

    pub fn lock(&self) {
        self.0.lock();
    }

    #[inline]
    pub fn try_lock(&self) -> bool {
        self.0.try_lock().is_some()
    }

    pub fn is_locked(&self) -> bool {
        self.0.is_locked()
    }

    /// # Safety
    /// The lock must be held, by this thread or on its behalf.
    #[inline]
    pub unsafe fn unlock(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.0.unlock(Default::default()) };
    }
}
