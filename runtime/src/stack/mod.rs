//! A thread's stack, and the one walker that serves the collector, stack traces and the unwinder.
//!
//! The stack is a chain of *activations*: runs of interpreted frames, runs of compiled frames, and single native
//! methods. Each starts at an [`Anchor`] on the native stack, which keeps the [`Exit`] of the activation below it. An
//! exception unwinds no further than an anchor; from there it goes on as the thread's pending exception.

mod locks;
mod walk;

use std::fmt;
use std::sync::atomic::{Ordering, compiler_fence};

use cortado_regcode::InsnIndex;
pub use locks::HeldMonitor;
pub use walk::JavaFrame;

use crate::interp::{Cell, Register};
use crate::{MethodRef, Thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    Interpreter,
    Baseline,
    Optimized,
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Interpreter => "interpreter",
            Self::Baseline => "baseline",
            Self::Optimized => "optimized",
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Activation {
    Interpreted,
    Compiled,
    Native(MethodRef),
}

/// Where an activation called out of Java code.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Exit {
    /// The innermost interpreted frame's registers, or the [`FrameRecord`] of the stub that compiled code called.
    pub frame: usize,
    /// The innermost interpreted frame's position.
    pub pc: *const Cell,
    /// Where the interpreter's stack is free.
    pub free: *mut Register,
}

impl Exit {
    pub fn outside_java(free: *mut Register) -> Self {
        Self { frame: 0, pc: std::ptr::null(), free }
    }
}

pub(crate) struct Anchor {
    activation: Activation,
    outer: *const Anchor,
    outer_exit: Exit,
}

/// What a native frame pointer points to, on both x86-64 and aarch64. The caller's own frame starts right above it.
#[repr(C)]
pub struct FrameRecord {
    pub caller: *mut FrameRecord,
    pub return_address: usize,
}

/// The state of a compiled frame while it waits in one of its calls.
pub struct CompiledSite {
    pub tier: Tier,
    /// The Java frames that it stands for, innermost first.
    pub positions: Box<[(MethodRef, InsnIndex)]>,
    /// The offsets from the stack pointer of the words that hold references.
    pub roots: Box<[u32]>,
}

impl Thread {
    #[inline(always)]
    pub(crate) fn activate<T>(&self, activation: Activation, body: impl FnOnce() -> T) -> T {
        let anchor = Anchor { activation, outer: self.anchor.get(), outer_exit: self.exit.get() };
        self.exit.set(Exit::outside_java(anchor.outer_exit.free));
        // The sampler's signal handler may read the anchor for as long as it is in the chain.
        compiler_fence(Ordering::SeqCst);
        self.anchor.set(&anchor);
        let result = body();
        self.anchor.set(anchor.outer);
        compiler_fence(Ordering::SeqCst);
        self.exit.set(anchor.outer_exit);
        result
    }

    /// The kind of the innermost activation, and the address on the native stack below which its frames lie.
    pub(crate) fn innermost_activation(&self) -> Option<(Activation, usize)> {
        let anchor = self.anchor.get();
        // SAFETY: an anchor stays on the native stack for as long as it is in the chain.
        unsafe { anchor.as_ref() }.map(|found| (found.activation, anchor as usize))
    }
}
