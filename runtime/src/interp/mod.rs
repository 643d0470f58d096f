//! The interpreter: register code, encoded as [`Cell`]s whose handlers chain by sibling calls.
//!
//! A handler does only the common case of its instruction. For anything else (an unresolved entry, an exception, a
//! full allocation buffer) it jumps to the one slow path, which carries the whole instruction out from its register
//! code and quickens the cell if it may. Calls between interpreted methods use no native stack.

mod calls;
mod cell;
mod encode;
mod frame;
mod fusion;
mod handlers;
mod slow;

pub(crate) use calls::{compiled_entry, first_call_entry};
pub(crate) use cell::Cell;
use cell::{Fp, Pc};
use cortado_regcode::{InsnIndex, Reg};
pub(crate) use encode::ThreadedCode;
pub use frame::Register;
pub(crate) use frame::{Frame, MAX_FRAME_BYTES};

use crate::stack::Activation;
use crate::{MethodRef, Result, Thread};

/// Calls a method in whichever tier it is in, and returns its raw result.
///
/// # Safety
/// `args` must give the method's arguments, with references valid until the next safepoint.
pub unsafe fn call(thread: &Thread, method: MethodRef, args: impl Iterator<Item = u64>) -> Result<u64> {
    let fp = Fp(thread.exit.get().free).above(calls::OUTERMOST_FRAME_SIZE);
    if thread.java_stack_exhausted(fp.0) || thread.native_stack_exhausted() {
        return Err(thread.overflow_stack());
    }
    // SAFETY: the caller's promise; the frame lies in the free part of the stack.
    unsafe {
        if method.native_body().is_some() {
            return thread.call_native(method, args);
        } else if method.is_compiled() {
            return thread.call_compiled(method, args);
        }
        fp.set_header(method, calls::outermost_return());
        (0..).zip(args).for_each(|(reg, bits)| fp.set(reg, bits));
        run(thread, Pc(method.interpreter_entry()), fp)
    }
}

/// A frame that compiled code hands back to the interpreter.
pub struct ResumedFrame {
    pub method: MethodRef,
    /// The innermost frame goes on *at* this instruction. Each other frame waits in the call here, and goes on after it.
    pub at: InsnIndex,
    /// Every live register.
    pub registers: Vec<(Reg, u64)>,
}

/// Finishes a nest of calls, given outermost first, and returns the outermost one's raw result. If an exception is
/// pending, the innermost frame's instruction throws it instead of running.
///
/// # Safety
/// The frames must be states that the methods can be in, with references valid until the next safepoint.
pub unsafe fn resume(thread: &Thread, frames: &[ResumedFrame]) -> Result<u64> {
    let mut fp = Fp(thread.exit.get().free).above(calls::OUTERMOST_FRAME_SIZE);
    let (mut return_to, mut current) = (calls::outermost_return(), None);
    for frame in frames {
        let threaded = ThreadedCode::of(frame.method.get().code().expect("the method has been running"));
        // SAFETY: the caller's promise; the stack has room for two frames of any size past its limit, and a compiled
        // unit's frames add up to less.
        unsafe {
            fp.set_header(frame.method, return_to);
            frame.registers.iter().for_each(|&(reg, bits)| fp.set(reg.0, bits));
        }
        current = Some((threaded.start_of(frame.at), fp));
        return_to = threaded.last_of(frame.at);
        fp = fp.above(threaded.frame_size);
    }
    let (pc, fp) = current.expect("there is a frame");
    // SAFETY: the frames are complete.
    unsafe { run(thread, pc, fp) }
}

unsafe fn run(thread: &Thread, pc: Pc, fp: Fp) -> Result<u64> {
    // SAFETY: callers pass a position and its frame.
    let bits = thread.activate(Activation::Interpreted, || unsafe {
        let next = if thread.check().is_ok() { cell::Next(pc, fp) } else { slow::unwind(pc, fp, thread) };
        next.go(thread)
    });
    thread.check().map(|()| bits)
}
