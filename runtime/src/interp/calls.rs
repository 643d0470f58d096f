//! Calls, and the cells at which a method is entered.
//!
//! A call is two cells. The first has the number of arguments in `b` and its target in `c`; the second is a
//! [`CallTail`]. The caller copies the arguments into a new frame and jumps to the callee's entry. If the callee is
//! not interpreted, that entry takes the arguments out again, drops the frame and returns on the callee's behalf.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortado_regcode::{Linker, Storage, TypedReg};

use super::cell::{CallTail, Cell, Fp, HEADER_SIZE, Handler, Next, Pc, handlers};
use super::handlers::{named, or_slow};
use super::slow::{self, slow};
use super::{Frame, ThreadedCode};
use crate::class::{ItableSlot, VtableSlot};
use crate::link::{Dispatch, LinkedCall};
use crate::object::{ObjRef, raw};
use crate::profile::Counter;
use crate::{ClassRef, MethodRef, Result, Thread, vm};

pub const INLINE_ARGS: usize = 4;
/// Stands for every count above `INLINE_ARGS`.
const MANY: usize = INLINE_ARGS + 1;

/// How a call's handler finds its target.
mod mode {
    pub const STATIC: u8 = 0;
    pub const SPECIAL: u8 = 1;
    pub const VIRTUAL: u8 = 2;
    pub const INTERFACE: u8 = 3;
    /// As `SPECIAL`, on a receiver that must implement the interface in `extra`.
    pub const CHECKED: u8 = 4;
    /// As `STATIC`, with the reference in the cell at `extra` as a further argument.
    pub const ADAPTER: u8 = 5;
    pub const ADAPTER_WITH_RECEIVER: u8 = 6;
}

/// The caller of an activation's first frame is a frame of one register, which receives the result.
pub const OUTERMOST_FRAME_SIZE: u16 = 1 + HEADER_SIZE;

static OUTERMOST: [Cell; 2] = [
    Cell::tail(CallTail { result: 0, frame_size: OUTERMOST_FRAME_SIZE, extra: AtomicU32::new(0), args: 0 }),
    Cell::new(leave, 0, 0, 0),
];
static FIRST_CALL: Cell = Cell::new(enter_first, 0, 0, 0);
static NATIVE: Cell = Cell::new(enter_native, 0, 0, 0);
static COMPILED: Cell = Cell::new(enter_compiled, 0, 0, 0);

#[inline]
pub fn outermost_return() -> Pc {
    Pc(OUTERMOST.as_ptr())
}

#[inline]
pub fn first_call_entry() -> *mut Cell {
    (&raw const FIRST_CALL).cast_mut()
}

#[inline]
pub fn compiled_entry() -> *mut Cell {
    (&raw const COMPILED).cast_mut()
}

/// The register of argument `index`.
#[inline(always)]
unsafe fn argument<const ARGS: usize>(tail: &CallTail, index: usize) -> u16 {
    // SAFETY: the encoder stored the registers in the form that their number calls for.
    unsafe {
        match ARGS {
            MANY => (*(tail.args as *const TypedReg).add(index)).reg.0,
            _ => *(&raw const tail.args).cast::<u16>().add(index),
        }
    }
}

/// Makes the frame for a call of `callee` by the instruction at `pc`.
#[inline(always)]
unsafe fn push_frame<const ARGS: usize>(pc: Pc, fp: Fp, callee: MethodRef, appendix: Option<u32>) -> Next {
    // SAFETY: `pc` is a call, and the stack has room for a frame of any size past its limit.
    unsafe {
        let tail = pc.next().tail();
        let frame = fp.above(tail.frame_size);
        let count = if ARGS == MANY { pc.cell().b } else { ARGS as u16 };
        for index in 0..count {
            frame.set(index, fp.get(argument::<ARGS>(tail, index.into())));
        }
        if let Some(cell) = appendix {
            frame.set(count, raw::load(cell as usize, Storage::Ref, false));
        }
        frame.set_header(callee, pc.next());
        Next(Pc(callee.interpreter_entry()), frame)
    }
}

/// Evaluates `$body` with `$count` as a constant called `$name`.
macro_rules! with_argument_count {
    ($count:expr, $name:ident => $body:expr) => {
        with_argument_count!($count, $name => $body, 0 1 2 3 4)
    };
    ($count:expr, $name:ident => $body:expr, $($exact:literal)*) => {
        match $count {
            $($exact => { const $name: usize = $exact; $body })*
            _ => { const $name: usize = MANY; $body }
        }
    };
}

/// [`push_frame`] for the slow path.
pub unsafe fn push_any_frame(pc: Pc, fp: Fp, callee: MethodRef, appendix: Option<u32>) -> Next {
    // SAFETY: the caller's promise that `pc` is a call.
    unsafe { with_argument_count!(pc.cell().b, ARGS => push_frame::<ARGS>(pc, fp, callee, appendix)) }
}

fn handler_for<const MODE: u8>(args: u16) -> Handler {
    with_argument_count!(args, ARGS => invoke::<MODE, ARGS>)
}

pub fn linker_handler(args: u16) -> Handler {
    with_argument_count!(args, ARGS => invoke_linker::<ARGS>)
}

/// Gives the call at `pc` its own handler, if there is one for it.
pub unsafe fn quicken(pc: Pc, call: &LinkedCall) {
    // SAFETY: the caller's promise that `pc` is a call.
    let (cell, tail) = unsafe { (pc.cell(), pc.next().tail()) };
    let (handler, target, extra): (fn(u16) -> Handler, _, _) =
        match (call.dispatch, call.receiver_interface, call.appendix) {
            (Dispatch::Direct { method }, _, Some(appendix)) if call.has_receiver => {
                (handler_for::<{ mode::ADAPTER_WITH_RECEIVER }>, method.address(), appendix)
            }
            (Dispatch::Direct { method }, _, Some(appendix)) => {
                (handler_for::<{ mode::ADAPTER }>, method.address(), appendix)
            }
            (Dispatch::Direct { method }, Some(interface), _) => {
                (handler_for::<{ mode::CHECKED }>, method.address(), interface.address())
            }
            (Dispatch::Direct { method }, ..) if call.has_receiver => {
                (handler_for::<{ mode::SPECIAL }>, method.address(), 0)
            }
            (Dispatch::Direct { method }, ..) => (handler_for::<{ mode::STATIC }>, method.address(), 0),
            (Dispatch::Virtual { slot, .. }, interface, _) => match interface {
                None => (handler_for::<{ mode::VIRTUAL }>, slot.0, 0),
                Some(_) => return,
            },
            (Dispatch::Interface { interface, slot, .. }, ..) => {
                (handler_for::<{ mode::INTERFACE }>, interface.address(), slot.0)
            }
        };
    tail.extra.store(extra, Relaxed);
    cell.quicken(handler(cell.b), target);
}

/// The target of a linker, or `None` if finding it has to throw.
#[inline(never)]
unsafe extern "C" fn linker_target(linker: u16, carrier: ObjRef, first: u64) -> Option<MethodRef> {
    // SAFETY: the JDK passes linkers what they take; `first` is read as a reference only if it is a receiver.
    unsafe { LinkedCall::of_linker(Linker::ALL[usize::from(linker)], carrier).select(|| ObjRef::from_bits(first)).ok() }
}

handlers! {
    fn invoke<const MODE: u8, const ARGS: usize>(pc, fp, thread) {
        if thread.is_past_java_limit(fp.0) {
            return slow(pc, fp, thread);
        }
        let (target, tail) = (pc.cell().c(), pc.next().tail());
        let extra = || tail.extra.load(Relaxed);
        let class = |address| ClassRef::from_address(address).unwrap_unchecked();
        let direct = || MethodRef::from_address(target).unwrap_unchecked();
        let callee = if matches!(MODE, mode::STATIC | mode::ADAPTER) {
            direct()
        } else {
            let receiver = or_slow!(fp.object(argument::<ARGS>(tail, 0)), pc, fp, thread);
            match MODE {
                mode::VIRTUAL => receiver.hub().virtual_method(VtableSlot(target)),
                mode::INTERFACE => or_slow!(receiver.hub().interface_method(class(target), ItableSlot(extra())), pc, fp, thread),
                mode::CHECKED if receiver.hub().supertype_row(class(extra())).is_none() => return slow(pc, fp, thread),
                _ => direct(),
            }
        };
        let appendix = if matches!(MODE, mode::ADAPTER | mode::ADAPTER_WITH_RECEIVER) { Some(extra()) } else { None };
        push_frame::<ARGS>(pc, fp, callee, appendix).go(thread)
    }

    /// `a` is the register of the method handle or `MemberName`. A callee ignores an argument beyond its own.
    fn invoke_linker<const ARGS: usize>(pc, fp, thread) {
        if thread.is_past_java_limit(fp.0) {
            return slow(pc, fp, thread);
        }
        let carrier = or_slow!(fp.object(pc.cell().a), pc, fp, thread);
        let callee = or_slow!(linker_target(pc.cell().c() as u16, carrier, fp.get(0)), pc, fp, thread);
        push_frame::<ARGS>(pc, fp, callee, None).go(thread)
    }

    fn leave(_pc, fp, _thread) {
        fp.get(0)
    }

    pub fn count_invocation(pc, fp, thread) {
        if named::<Counter>(pc.cell().c()).tick() { invocations_due(pc, fp, thread).go(thread) } else { pc.next().go(fp, thread) }
    }

    fn enter_first(_pc, fp, thread) {
        prepare(fp, thread).go(thread)
    }

    fn enter_native(_pc, fp, thread) {
        call_native(fp, thread).go(thread)
    }

    fn enter_compiled(_pc, fp, thread) {
        call_compiled(fp, thread).go(thread)
    }
}

/// Drops the frame at `fp`, and has `finish` do the rest of its method's work. `finish` must take what it needs from
/// the frame before any safepoint.
#[inline(always)]
pub unsafe fn replace_frame(fp: Fp, thread: &Thread, finish: impl FnOnce() -> Result<u64>) -> Next {
    // SAFETY: the caller passes the innermost frame. Its header is read before anything can overwrite it.
    unsafe {
        let (tail, caller) = fp.caller();
        thread.exit.set(Frame { pc: tail, fp }.exit_of_caller());
        match finish() {
            Ok(bits) => {
                caller.set(tail.tail().result, bits);
                Next(tail.next(), caller)
            }
            Err(_) => slow::unwind(tail, caller, thread),
        }
    }
}

#[inline(always)]
unsafe fn arguments(fp: Fp) -> impl Iterator<Item = u64> {
    // SAFETY: the stack has room for any frame, and consumers use no more than the method's parameters.
    (0..).map(move |reg| unsafe { fp.get(reg) })
}

#[inline(never)]
unsafe extern "C" fn call_native(fp: Fp, thread: &Thread) -> Next {
    // SAFETY: the frame holds the method's arguments.
    unsafe { replace_frame(fp, thread, || thread.call_native(fp.method(), arguments(fp))) }
}

#[inline(never)]
unsafe extern "C" fn call_compiled(fp: Fp, thread: &Thread) -> Next {
    // SAFETY: the frame holds the method's arguments.
    unsafe { replace_frame(fp, thread, || thread.call_compiled(fp.method(), arguments(fp))) }
}

#[inline(never)]
unsafe extern "C" fn prepare(fp: Fp, thread: &Thread) -> Next {
    // SAFETY: the frame has its header.
    let method = unsafe { fp.method() };
    let entry = match method.get().translate() {
        Ok(Some(code)) => ThreadedCode::of(code).entry(),
        Ok(None) => Pc(&NATIVE),
        // SAFETY: this is the innermost frame.
        Err(fault) => return unsafe { replace_frame(fp, thread, || Err(thread.raise(fault))) },
    };
    method.finish_first_call(entry.0);
    Next(entry, fp)
}

#[inline(never)]
unsafe extern "C" fn invocations_due(pc: Pc, fp: Fp, thread: &Thread) -> Next {
    let frame = Frame { pc, fp };
    thread.exit.set(frame.exit());
    // Compiled code may use a parameter that is dead here and so was not updated; but it is dead there too.
    vm().compiler.inspect(|compiler| compiler.invocations_due(thread, frame.method()));
    Next(if frame.method().is_compiled() { Pc(&COMPILED) } else { pc.next() }, fp)
}
