//! The interpreter's instructions, and the two pointers that its handlers pass along.
//!
//! Every handler relies on the same facts, which the encoder and the verifier establish: `pc` points at a cell that was
//! encoded for that handler, `fp` at a frame of the cell's method, and each register that the cell reads holds a value
//! of the kind that it expects.

use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use super::Register;
use crate::object::ObjRef;
use crate::{MethodRef, Thread};

pub type Handler = unsafe extern "C" fn(Pc, Fp, &Thread) -> u64;

/// Defines handlers. A body must end in a call of another handler, with nothing left to drop and no local whose
/// address has escaped, so that the call compiles to a jump.
macro_rules! handlers {
    ($(
        $(#[$doc:meta])*
        $vis:vis fn $name:ident $(<$(const $param:ident: $ty:ty),*>)? ($pc:ident, $fp:ident, $thread:ident) $body:block
    )*) => {$(
        $(#[$doc])*
        $vis unsafe extern "C" fn $name $(<$(const $param: $ty),*>)? ($pc: Pc, $fp: Fp, $thread: &Thread) -> u64 {
            // SAFETY: the facts in the comment at the top of `cell.rs`.
            unsafe { $body }
        }
    )*};
}
pub(super) use handlers;

#[repr(C, align(16))]
pub struct Cell {
    handler: AtomicPtr<()>,
    pub(super) a: u16,
    pub(super) b: u16,
    /// A third register, an immediate, a branch's distance in bytes, or what quickening stored.
    c: AtomicU32,
}

/// The last cell of a call. A frame's return address points here, so it also says how to return.
#[repr(C, align(16))]
pub struct CallTail {
    pub result: u16,
    /// The distance from the caller's registers to the callee's.
    pub frame_size: u16,
    /// A second operand that quickening stored.
    pub extra: AtomicU32,
    /// Up to four registers, or else the address of the list of them.
    pub args: u64,
}

impl Cell {
    pub(super) const fn new(handler: Handler, a: u16, b: u16, c: u32) -> Self {
        Self { handler: AtomicPtr::new(handler as *mut ()), a, b, c: AtomicU32::new(c) }
    }

    /// A cell that only carries data for the one before it.
    pub(super) fn data(bits: u64) -> Self {
        Self { handler: AtomicPtr::new(bits as *mut ()), a: 0, b: 0, c: AtomicU32::new(0) }
    }

    pub(super) const fn tail(tail: CallTail) -> Self {
        // SAFETY: both are 16 bytes of plain integers, and a tail is only ever read as one.
        unsafe { std::mem::transmute(tail) }
    }

    #[inline(always)]
    pub(super) fn c(&self) -> u32 {
        self.c.load(Ordering::Relaxed)
    }

    pub(super) fn set_c(&self, c: u32) {
        self.c.store(c, Ordering::Relaxed);
    }

    #[inline(always)]
    pub(super) fn bits(&self) -> u64 {
        self.handler.load(Ordering::Relaxed) as u64
    }

    pub(super) fn has_handler(&self, handler: Handler) -> bool {
        self.bits() == handler as usize as u64
    }

    /// Racing threads store the same values. Release pairs with the Acquire in [`Pc::go`], so whoever finds the new
    /// handler finds its operands.
    pub(super) fn quicken(&self, handler: Handler, c: u32) {
        self.set_c(c);
        self.handler.store(handler as *mut (), Ordering::Release);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pc(pub *const Cell);

impl Pc {
    #[inline(always)]
    pub unsafe fn cell<'a>(self) -> &'a Cell {
        // SAFETY: cells live as long as their method.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub unsafe fn tail<'a>(self) -> &'a CallTail {
        // SAFETY: callers point at a call's last cell.
        unsafe { &*self.0.cast() }
    }

    #[inline(always)]
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    #[inline(always)]
    pub fn plus(self, bytes: u32) -> Self {
        Self(self.0.wrapping_byte_offset(bytes as i32 as isize))
    }

    /// Runs the instruction here, and all that follow.
    #[inline(always)]
    pub unsafe fn go(self, fp: Fp, thread: &Thread) -> u64 {
        // SAFETY: an instruction's first cell holds a handler.
        unsafe {
            std::mem::transmute::<*mut (), Handler>(self.cell().handler.load(Ordering::Acquire))(self, fp, thread)
        }
    }
}

/// Points at register 0 of a frame. The method and the return address lie just below.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Fp(pub *mut Register);

pub const HEADER_SIZE: u16 = 2;

impl Fp {
    #[inline(always)]
    pub fn above(self, registers: u16) -> Self {
        Self(self.0.wrapping_add(registers.into()))
    }

    #[inline(always)]
    pub fn below(self, registers: u16) -> Self {
        Self(self.0.wrapping_sub(registers.into()))
    }

    #[inline(always)]
    pub unsafe fn get(self, reg: u16) -> u64 {
        // SAFETY: the register is in the frame.
        unsafe { *self.above(reg).0 }
    }

    #[inline(always)]
    pub unsafe fn set(self, reg: u16, bits: u64) {
        // SAFETY: the register is in the frame.
        unsafe { *self.above(reg).0 = bits }
    }

    #[inline(always)]
    pub unsafe fn object(self, reg: u16) -> Option<ObjRef> {
        // SAFETY: the register holds a reference.
        unsafe { ObjRef::from_bits(self.get(reg)) }
    }

    #[inline(always)]
    pub unsafe fn set_header(self, method: MethodRef, return_to: Pc) {
        // SAFETY: every frame leaves room for its callee's header.
        unsafe {
            self.below(2).set(0, method.address().into());
            self.below(1).set(0, return_to.0 as u64);
        }
    }

    #[inline(always)]
    pub unsafe fn method(self) -> MethodRef {
        // SAFETY: `set_header` stored it.
        unsafe { MethodRef::from_address(self.below(2).get(0) as u32).unwrap_unchecked() }
    }

    /// The tail of the call that made this frame, and the caller's frame.
    #[inline(always)]
    pub unsafe fn caller(self) -> (Pc, Fp) {
        // SAFETY: `set_header` stored it.
        unsafe {
            let tail = Pc(self.below(1).get(0) as *const Cell);
            (tail, self.below(tail.tail().frame_size))
        }
    }
}

/// Where to go on. Two words come back in registers, which keeps the handler's last call a jump.
#[repr(C)]
pub struct Next(pub Pc, pub Fp);

impl Next {
    #[inline(always)]
    pub unsafe fn go(self, thread: &Thread) -> u64 {
        // SAFETY: whoever made this paired a position with its frame.
        unsafe { self.0.go(self.1, thread) }
    }

    /// After the call that made the frame `fp`, which has returned `bits`.
    #[inline(always)]
    pub unsafe fn returning(fp: Fp, bits: u64) -> Self {
        // SAFETY: a call always has a register for its result.
        unsafe {
            let (tail, caller) = fp.caller();
            caller.set(tail.tail().result, bits);
            Self(tail.next(), caller)
        }
    }
}
