//! Stack limits. One comparison with a limit serves both to catch overflow and to poll for a safepoint: to stop a
//! thread, another sets its limits so that every comparison fails.

use std::cell::Cell;
use std::sync::atomic::Ordering;

use crate::{Exception, Thread, Thrown, arch, interp, vm};

/// Room beyond the limit of either stack in which to construct a `StackOverflowError`.
const OVERFLOW_ROOM: usize = 96 << 10;
/// Native stack below that, for code that does not check: natives, the VM, and the frame that notices the overflow.
const NATIVE_RESERVE: usize = 512 << 10;
/// Calls between tiers put Rust frames on the native stack, so it gets a multiple of the size asked for.
const NATIVE_FACTOR: usize = 2;

pub fn native_stack_size(stack_size: usize) -> usize {
    NATIVE_FACTOR * stack_size + OVERFLOW_ROOM + NATIVE_RESERVE
}

/// The stack size that suits an OS thread with `room` bytes of native stack left.
pub fn stack_size_within(room: usize) -> usize {
    room.saturating_sub(OVERFLOW_ROOM + NATIVE_RESERVE).max(room / 4) / NATIVE_FACTOR
}

/// The interpreter checks where a frame starts, not where it ends, so the largest frame must fit past the limit.
pub fn java_stack_size(stack_size: usize) -> usize {
    stack_size + OVERFLOW_ROOM + 2 * interp::MAX_FRAME_BYTES
}

pub struct Bounds {
    native: usize,
    java: usize,
    overflowing: Cell<bool>,
}

impl Bounds {
    pub fn new(java_stack: usize, stack_size: usize) -> Self {
        let native = arch::stack_pointer().saturating_sub(NATIVE_FACTOR * stack_size);
        Self { native, java: java_stack + stack_size, overflowing: Cell::new(false) }
    }

    #[inline]
    pub(super) fn current(&self) -> (usize, usize) {
        let room = if self.overflowing.get() { OVERFLOW_ROOM } else { 0 };
        (self.native - room, self.java + room)
    }
}

impl Thread {
    /// Throws `StackOverflowError` if Rust code may not recurse any further.
    pub fn check_native_stack(&self) -> crate::Result<()> {
        if self.native_stack_exhausted() { Err(self.overflow_stack()) } else { Ok(()) }
    }

    /// The interpreter's fast check.
    #[inline(always)]
    pub(crate) fn is_past_java_limit(&self, frame: *const interp::Register) -> bool {
        frame as usize > self.java_limit.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn java_stack_exhausted(&self, frame: *const interp::Register) -> bool {
        frame as usize > self.bounds.current().1
    }

    #[inline]
    pub fn native_stack_exhausted(&self) -> bool {
        arch::stack_pointer() < self.bounds.current().0
    }

    /// Throws `StackOverflowError`.
    #[cold]
    pub fn overflow_stack(&self) -> Thrown {
        if self.bounds.overflowing.replace(true) {
            return self.throw_raw(vm().known().stack_overflow.slot().get().expect("it is made at start-up"));
        }
        self.restore_limits();
        let thrown = self.raise(Exception::StackOverflow);
        self.bounds.overflowing.set(false);
        self.restore_limits();
        thrown
    }
}
