//! An interpreted frame as the stack walker sees it.

use cortado_regcode::{InsnIndex, Kind, Reg, TypedReg};

use super::cell::{Fp, HEADER_SIZE, Pc};
use super::{Cell, ThreadedCode, calls};
use crate::MethodRef;
use crate::class::MethodCode;
use crate::object::ObjRef;
use crate::stack::Exit;

/// One slot of a frame. A 32-bit value is in its low half, and a reference is an address.
pub type Register = u64;

pub const MAX_FRAME_BYTES: usize = (u16::MAX as usize + 1) * size_of::<Register>();

#[derive(Clone, Copy)]
pub struct Frame {
    pub(super) pc: Pc,
    pub(super) fp: Fp,
}

impl Frame {
    /// The frame at a recorded position, or `None` if that is where its activation was entered from.
    ///
    /// # Safety
    /// The two must be those of a frame that stays in place while the result is in use.
    pub unsafe fn at(pc: *const Cell, fp: *mut Register) -> Option<Self> {
        (Pc(pc) != calls::outermost_return()).then_some(Self { pc: Pc(pc), fp: Fp(fp) })
    }

    pub fn method(self) -> MethodRef {
        // SAFETY: the frame is in place.
        unsafe { self.fp.method() }
    }

    pub(super) fn code<'a>(self) -> (&'a MethodCode, &'a ThreadedCode) {
        let code = self.method().get().code().expect("a method with a frame has code");
        (code, ThreadedCode::of(code))
    }

    pub fn position(self) -> InsnIndex {
        self.code().1.position_of(self.pc)
    }

    /// What to record on calling out from this frame.
    pub(super) fn exit(self) -> Exit {
        Exit { frame: self.fp.0 as usize, pc: self.pc.0, free: self.fp.above(self.code().1.frame_size).0 }
    }

    /// What to record once this frame is gone, while its caller still waits for a result.
    #[inline]
    pub fn exit_of_caller(self) -> Exit {
        // SAFETY: the frame is in place.
        let (pc, fp) = unsafe { self.fp.caller() };
        Exit { frame: fp.0 as usize, pc: pc.0, free: self.fp.below(HEADER_SIZE).0 }
    }

    /// The object in a register, if that is live as a reference.
    pub fn root_in(self, reg: Reg) -> Option<ObjRef> {
        let (wanted, mut is_live) = (self.fp.above(reg.0).0, false);
        self.for_each_root(|word| is_live |= word == wanted);
        // SAFETY: the frame's map says that the word holds a reference.
        is_live.then(|| unsafe { ObjRef::from_bits(*wanted) }).flatten()
    }

    /// Visits the registers that hold live references. A frame that waits in a call has given its arguments away.
    pub fn for_each_root(self, mut visit: impl FnMut(*mut Register)) {
        let ((code, threaded), at) = (self.code(), self.position());
        let visit = |live: TypedReg| {
            if live.kind == Kind::Ref {
                visit(self.fp.above(live.reg.0).0);
            }
        };
        if matches!(code.register[at], cortado_regcode::Insn::Invoke(_)) && self.pc == threaded.last_of(at) {
            code.liveness().iter_across(at).for_each(visit);
        } else {
            code.liveness().before(&code.register, at).into_iter().for_each(visit);
        }
    }
}
