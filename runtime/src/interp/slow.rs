//! The slow path: the whole meaning of each instruction that can resolve, allocate, wait or throw; and unwinding.

use cortado_regcode::{Call, Callee, Insn, Kind, PoolIndex, Reg, Storage};

use super::cell::{Fp, Handler, Next, Pc, handlers};
use super::encode::for_storage;
use super::fusion::{ALONE, Part};
use super::{Frame, calls, handlers as run};
use crate::arch::Outgoing;
use crate::class::TypeTest;
use crate::link::{FieldUse, LinkedCall};
use crate::object::{ObjRef, raw};
use crate::profile::Profile;
use crate::{ClassRef, Fault, Local, MethodRef, Result, Thread, vm};

handlers! {
    #[inline(never)]
    pub fn slow(pc, fp, thread) {
        execute(pc, fp, thread).go(thread)
    }

    /// Stops if asked to, before the instruction at `pc`.
    #[inline(never)]
    pub fn poll(pc, fp, thread) {
        stop_at(pc, fp, thread);
        pc.go(fp, thread)
    }

    #[inline(never)]
    pub fn loop_due(pc, fp, thread) {
        try_osr(pc, fp, thread).go(thread)
    }
}

#[inline(never)]
extern "C" fn stop_at(pc: Pc, fp: Fp, thread: &Thread) {
    thread.exit.set(Frame { pc, fp }.exit());
    thread.poll();
}

#[inline(never)]
unsafe extern "C" fn try_osr(pc: Pc, fp: Fp, thread: &Thread) -> Next {
    let frame = Frame { pc, fp };
    thread.exit.set(frame.exit());
    // Compiled code checks the stack before it has run anything, and by then this frame's handlers would be gone.
    let ready = vm().compiler.and_then(|compiler| compiler.iterations_due(thread, frame.method(), frame.position()));
    let Some(entry) = ready.filter(|_| !thread.native_stack_exhausted()) else { return Next(pc.next(), fp) };
    let mut args = Outgoing::default();
    args.push(Kind::Long, fp.0 as u64);
    let result = frame.code().0.register.result;
    // SAFETY: the compiler made the code for this loop, to read the frame before any safepoint.
    unsafe { calls::replace_frame(fp, thread, || thread.enter_compiled(entry, &args, result)) }
}

#[inline(never)]
unsafe extern "C" fn execute(pc: Pc, fp: Fp, thread: &Thread) -> Next {
    let frame = Frame { pc, fp };
    thread.exit.set(frame.exit());
    let step = Step { thread, method: frame.method(), pc, fp };
    // SAFETY: the instruction threw in this frame.
    thread
        .scope(|| step.run(&frame.code().0.register[frame.position()]))
        .unwrap_or_else(|_| unsafe { unwind(pc, fp, thread) })
}

/// Finds the handler for the pending exception, which the instruction at `pc` threw. If the activation has none, the
/// way on is out of it, with the exception still pending.
pub unsafe fn unwind(mut pc: Pc, mut fp: Fp, thread: &Thread) -> Next {
    // SAFETY: the caller passes the innermost frame, and each frame names the next.
    while let Some(frame) = unsafe { Frame::at(pc.0, fp.0) } {
        let ((code, threaded), at) = (frame.code(), frame.position());
        if vm().compiler.is_some() {
            code.profile().note(at, Profile::THREW);
        }
        thread.exit.set(frame.exit());
        for handler in code.register.handlers_at(at) {
            if handler.catches.is_none_or(|class| thread.pending_is_caught_by(frame.method().class, class)) {
                // SAFETY: the register is the frame's.
                unsafe { fp.set(handler.exception.0, ObjRef::to_bits(thread.pending.take())) };
                return Next(threaded.start_of(handler.target), fp);
            }
        }
        // SAFETY: as above.
        (pc, fp) = unsafe { fp.caller() };
    }
    Next(pc.next(), fp)
}

/// One instruction in the slow path. Registers are read afresh after anything that may collect.
struct Step<'a> {
    thread: &'a Thread,
    method: MethodRef,
    pc: Pc,
    fp: Fp,
}

impl Step<'_> {
    fn get(&self, reg: Reg) -> u64 {
        // SAFETY: the instruction names only registers of its frame.
        unsafe { self.fp.get(reg.0) }
    }

    fn set(&self, reg: Reg, bits: u64) {
        // SAFETY: as in `get`.
        unsafe { self.fp.set(reg.0, bits) }
    }

    fn set_object(&self, reg: Reg, object: Local) {
        self.set(reg, object.get().address() as u64);
    }

    fn nullable(&self, reg: Reg) -> Option<ObjRef> {
        // SAFETY: callers pass registers that the instruction reads as references.
        unsafe { self.fp.object(reg.0) }
    }

    fn object(&self, reg: Reg) -> Result<ObjRef> {
        self.thread.non_null(self.nullable(reg))
    }

    fn quicken(&self, handler: Handler, operand: u32) {
        // SAFETY: `pc` is the instruction's own cell.
        unsafe { self.pc.cell() }.quicken(handler, operand);
    }

    fn run(&self, insn: &Insn) -> Result<Next> {
        let (thread, class) = (self.thread, self.method.class);
        match *insn {
            Insn::Invoke(ref call) => return self.invoke(call),
            Insn::Binary { .. } => return Err(thread.raise(Fault::division_by_zero())),
            Insn::Throw { exception } => return Err(thread.throw_raw(self.object(exception)?)),
            Insn::ArrayLength { array, .. } => return self.object(array).map(|_| Next(self.pc, self.fp)),
            Insn::ArrayLoad { storage, array, index, .. } => return Err(self.fail_access(storage, array, index, None)?),
            Insn::ArrayStore { storage, array, index, value } => {
                return Err(self.fail_access(storage, array, index, Some(value))?);
            }

            Insn::LoadConstant { dst, constant, .. } => {
                self.set(dst, thread.load_constant(class, constant)?.to_bits());
                class
                    .constant_cell(constant)
                    .inspect(|&cell| self.quicken(for_storage!(get_static, Storage::Ref, false), cell));
            }
            Insn::LoadOwnClass { dst } => {
                self.set_object(dst, class.mirror(thread)?);
                self.quicken(for_storage!(get_static, Storage::Ref, false), class.hub().mirror_cell);
            }
            Insn::GetField { dst, object, field, .. } => self.access_field(field, Some(object), dst, false)?,
            Insn::PutField { object, value, field, .. } => self.access_field(field, Some(object), value, true)?,
            Insn::GetStatic { dst, field, .. } => self.access_field(field, None, dst, false)?,
            Insn::PutStatic { value, field, .. } => self.access_field(field, None, value, true)?,

            Insn::New { dst, class } => {
                let class = thread.link_new(self.method, class)?;
                if class.is_initialized_for(self.method) && !class.hub().has_finalizer {
                    self.quicken(run::new_instance, class.hub().address());
                }
                self.set_object(dst, thread.new_instance(class)?);
            }
            Insn::NewArray { dst, length, element } => {
                let class = thread.resolve_array_class(class, element)?;
                self.quicken(run::new_array, class.hub().address());
                self.set_object(dst, thread.new_array(class, self.get(length) as i32)?);
            }
            Insn::NewMultiArray { dst, class: index, ref lengths } => {
                let lengths: Vec<i32> = lengths.iter().map(|&length| self.get(length) as i32).collect();
                self.set_object(dst, thread.new_multi_array(thread.resolve_class(class, index)?, &lengths)?);
            }
            Insn::CheckCast { object, class } => {
                if let Some((from, to)) =
                    self.tested_classes(object, class, [run::check_cast::<false>, run::check_cast::<true>])?
                    && !from.is_subtype_of(to)
                {
                    return Err(thread.raise(Fault::class_cast(from, to)));
                }
            }
            Insn::InstanceOf { dst, object, class } => {
                let classes =
                    self.tested_classes(object, class, [run::instance_of::<false>, run::instance_of::<true>])?;
                self.set(dst, classes.is_some_and(|(from, to)| from.is_subtype_of(to)).into());
            }
            Insn::MonitorEnter { object } => thread.monitor_enter(thread.root(self.object(object)?)),
            Insn::MonitorExit { object } => thread.monitor_exit(thread.root(self.object(object)?))?,
            _ => unreachable!("{insn} has no slow path"),
        }
        Ok(Next(self.pc.next(), self.fp))
    }

    fn fail_access(&self, storage: Storage, array: Reg, index: Reg, value: Option<Reg>) -> Result<crate::Thrown> {
        let (array, index) = (self.object(array)?, self.get(index) as i32);
        Ok(self.thread.raise(match array.element(storage, index).and(value) {
            None => Fault::out_of_bounds(index, array.length()),
            Some(value) => Fault::array_store(self.object(value)?.class()),
        }))
    }

    fn access_field(&self, index: PoolIndex, object: Option<Reg>, value: Reg, writes: bool) -> Result<()> {
        let field = self.thread.link_field(self.method, index, FieldUse { is_static: object.is_none(), writes })?;
        let (storage, volatile) = (field.storage, field.is_volatile());
        macro_rules! handler {
            ($name:ident $(, $then:tt)?) => {
                match volatile {
                    true => for_storage!($name, storage, true $(, $then)?),
                    false => for_storage!($name, storage, false $(, $then)?),
                }
            };
        }
        if object.is_some() || field.class.is_initialized_for(self.method) {
            let handler = match (object, writes) {
                (Some(_), false) => handler!(get_field, ALONE),
                (Some(_), true) => handler!(put_field),
                (None, false) => handler!(get_static),
                (None, true) => handler!(put_static),
            };
            self.quicken(handler, field.offset());
            if object.is_some() && !writes && !volatile {
                Frame { pc: self.pc, fp: self.fp }.code().1.fuse(self.pc, Part::Field(storage));
            }
        }
        let address =
            object.map_or(Ok(0), |object| self.object(object).map(ObjRef::address))? + field.offset() as usize;
        // SAFETY: the verifier has shown that the object has the field, and that the value fits it.
        unsafe {
            if writes {
                raw::store(address, storage, volatile, self.get(value))
            } else {
                self.set(value, raw::load(address, storage, volatile))
            }
        }
        Ok(())
    }

    /// The object's class and the one that it is tested against. A `null` is tested without resolving anything.
    fn tested_classes(
        &self,
        object: Reg,
        class: PoolIndex,
        handlers: [Handler; 2],
    ) -> Result<Option<(ClassRef, ClassRef)>> {
        let Some(from) = self.nullable(object).map(ObjRef::class) else { return Ok(None) };
        let to = self.thread.resolve_class(self.method.class, class)?;
        let by_word = TypeTest::of(to) == TypeTest::Word(TypeTest::display_offset(to));
        self.quicken(handlers[usize::from(by_word)], to.address());
        Ok(Some((from, to)))
    }

    fn invoke(&self, call: &Call) -> Result<Next> {
        let thread = self.thread;
        thread.poll();
        if thread.java_stack_exhausted(self.fp.0) {
            return Err(thread.overflow_stack());
        }
        // SAFETY: `pc` is a call, and a linker's cell names the register of its carrier.
        unsafe {
            let linked = match call.callee {
                Callee::Linker(linker) => LinkedCall::of_linker(linker, self.object(Reg(self.pc.cell().a))?),
                callee => thread.link_call(self.method, callee).inspect(|linked| {
                    if linked.is_settled_for(self.method) {
                        calls::quicken(self.pc, linked);
                    }
                })?,
            };
            let callee = linked.select(|| self.nullable(call.args[0].reg)).map_err(|fault| thread.raise(fault))?;
            Ok(calls::push_any_frame(self.pc, self.fp, callee, linked.appendix))
        }
    }
}
