//! What each bytecode instruction becomes.

use cortado_classfile::bytecode::{Comparison, Dispatch, Instruction, Op, Operator, Switch};
use cortado_classfile::{Constant, descriptor};
use smallvec::{SmallVec, smallvec};

use super::frame::{Source, Value};
use super::{Result, TranslateError, Translator};
use crate::Kind::{Double, Float, Int, Long, Ref};
use crate::synthetic::Operation;
use crate::{
    BinaryOp, Call, Callee, Condition, Element, Insn, Kind, Operand, PoolIndex, Storage, SwitchTable, UnaryOp,
};

impl<'a> Translator<'a> {
    /// Gives the offset at which the block goes on, if it does.
    #[inline(always)]
    pub(super) fn translate_instruction(&mut self, instruction: &Instruction<'_>) -> Result<Option<u16>> {
        let Instruction { op, next, .. } = *instruction;
        let frame = &mut self.frame;
        match op {
            Op::Nop => {}
            Op::Const(kind, value) => self.push_number(kind, value),
            Op::Ldc(constant) | Op::Ldc2(constant) => self.load_constant(constant)?,
            Op::Load(kind, slot) => {
                let local = frame.local(slot)?;
                frame.push(kind.storage(), Source::Reg(local));
            }
            Op::Store(kind, slot) => match frame.stack() {
                &[ref rest @ .., Value { source: Source::ReturnAddress(address), .. }] => {
                    frame.truncate(rest.len());
                    self.blocks.context = self.blocks.subroutines.store(self.blocks.context, slot, address);
                }
                _ => frame.store(kind, slot)?,
            },
            Op::Increment(slot, step) => {
                let local = frame.local(slot)?;
                frame.evict(local)?;
                frame.emit(Insn::Binary { op: BinaryOp::IAdd, dst: local, lhs: local, rhs: Operand::Imm(step.into()) });
            }
            Op::Pop(slots) => frame.truncate(frame.below_slots(frame.stack().len(), slots.into())?),
            Op::Dup { slots, under } => frame.duplicate(slots.into(), under.into())?,
            Op::Swap => frame.swap()?,

            Op::Arithmetic(kind, operator) => self.binary(arithmetic(kind, operator))?,
            Op::Negate(kind) => {
                self.unary(by_kind(kind, [UnaryOp::INeg, UnaryOp::LNeg, UnaryOp::FNeg, UnaryOp::DNeg]))?
            }
            Op::Convert(from, to) => self.unary(conversion(from, to))?,
            Op::Compare(kind, unordered) => return self.compare(kind, unordered, next).map(Some),

            Op::IfZero(kind, comparison, target) => {
                self.push_number(kind, 0);
                self.branch(kind, condition(comparison), target)?;
            }
            Op::If(kind, comparison, target) => self.branch(kind, condition(comparison), target)?,
            Op::Goto(target) => self.jump(target)?,
            Op::Jsr(target) => {
                frame.push(Storage::Ref, Source::ReturnAddress(next));
                self.jump(target)?;
            }
            Op::Ret(slot) => {
                let (context, address) = self.blocks.subroutines.take(self.blocks.context, slot)?;
                self.blocks.context = context;
                self.jump(address)?;
            }
            Op::Switch(switch) => self.switch(switch)?,
            Op::Return(kind) => self.leave(kind)?,
            Op::Throw => {
                let [exception] = frame.pop([Ref])?;
                frame.emit(Insn::Throw { exception });
            }

            Op::GetStatic(field) => {
                let storage = self.field_storage(field)?;
                self.frame.produce(storage, |dst| Insn::GetStatic { storage, dst, field })?;
            }
            Op::PutStatic(field) => {
                let storage = self.field_storage(field)?;
                let [value] = self.frame.pop([storage.kind()])?;
                self.frame.emit(Insn::PutStatic { storage, value, field });
            }
            Op::GetField(field) => {
                let storage = self.field_storage(field)?;
                let [object] = self.frame.pop([Ref])?;
                self.frame.produce(storage, |dst| Insn::GetField { storage, dst, object, field })?;
            }
            Op::PutField(field) => {
                let storage = self.field_storage(field)?;
                let [object, value] = self.frame.pop([Ref, storage.kind()])?;
                self.frame.emit(Insn::PutField { storage, object, value, field });
            }
            Op::Invoke(dispatch, method) => self.invoke(dispatch, method)?,

            Op::ArrayLength => {
                let [array] = frame.pop([Ref])?;
                frame.produce(Storage::Int, |dst| Insn::ArrayLength { dst, array })?;
            }
            Op::ArrayLoad(storage) => {
                let [array, index] = frame.pop([Ref, Int])?;
                frame.produce(storage, |dst| Insn::ArrayLoad { storage, dst, array, index })?;
            }
            Op::ArrayStore(storage) => {
                let [array, index, value] = frame.pop([Ref, Int, storage.kind()])?;
                frame.emit(Insn::ArrayStore { storage, array, index, value });
            }

            Op::New(class) => frame.produce(Storage::Ref, |dst| Insn::New { dst, class })?,
            Op::NewPrimitiveArray(storage) => self.new_array(Element::Primitive(storage))?,
            Op::NewReferenceArray(class) => self.new_array(Element::Class(class))?,
            Op::NewMultiArray(class, dimensions) => {
                let lengths = frame.pop_list(&vec![Int; dimensions.into()])?.iter().map(|length| length.reg).collect();
                frame.produce(Storage::Ref, |dst| Insn::NewMultiArray { dst, class, lengths })?;
            }
            Op::CheckCast(class) => {
                let object = frame.register(frame.below(1)?, Ref)?;
                frame.emit(Insn::CheckCast { object, class });
            }
            Op::InstanceOf(class) => {
                let [object] = frame.pop([Ref])?;
                frame.produce(Storage::Boolean, |dst| Insn::InstanceOf { dst, object, class })?;
            }
            Op::MonitorEnter | Op::MonitorExit => {
                let [object] = frame.pop([Ref])?;
                frame.emit(if op == Op::MonitorEnter {
                    Insn::MonitorEnter { object }
                } else {
                    Insn::MonitorExit { object }
                });
            }
        }
        Ok(op.falls_through().then_some(next))
    }

    /// Keeps the decoder from being inlined a second and a third time.
    #[inline(never)]
    fn peek(&self, offset: u16) -> Result<Instruction<'a>> {
        Ok(Instruction::decode(self.bytecode, offset)?)
    }

    fn push_number(&mut self, kind: Kind, value: i16) {
        let bits = match kind {
            Int | Ref => u64::from(i32::from(value) as u32),
            Long => i64::from(value) as u64,
            Float => f32::from(value).to_bits().into(),
            Double => f64::from(value).to_bits(),
        };
        self.frame.push(kind.storage(), Source::Const(bits));
    }

    fn load_constant(&mut self, constant: PoolIndex) -> Result<()> {
        let (storage, bits) = match self.pool.get(constant) {
            Some(Constant::Integer(value)) => (Storage::Int, u64::from(value as u32)),
            Some(Constant::Long(value)) => (Storage::Long, value as u64),
            Some(Constant::Float(value)) => (Storage::Float, value.to_bits().into()),
            Some(Constant::Double(value)) => (Storage::Double, value.to_bits()),
            other => {
                let kind = other.and_then(Constant::loaded_kind).ok_or(TranslateError::Constant(constant))?;
                return self.frame.produce(kind.storage(), |dst| Insn::LoadConstant { kind, dst, constant });
            }
        };
        self.frame.push(storage, Source::Const(bits));
        Ok(())
    }

    fn field_storage(&self, field: PoolIndex) -> Result<Storage> {
        let storage = self.pool.member(field).and_then(|field| Storage::from_descriptor(field.descriptor));
        storage.ok_or(TranslateError::Constant(field))
    }

    fn new_array(&mut self, element: Element) -> Result<()> {
        let [length] = self.frame.pop([Int])?;
        self.frame.produce(Storage::Ref, |dst| Insn::NewArray { dst, length, element })
    }

    fn unary(&mut self, op: UnaryOp) -> Result<()> {
        let storage = match op {
            UnaryOp::I2B => Storage::Byte,
            UnaryOp::I2C => Storage::Char,
            UnaryOp::I2S => Storage::Short,
            _ => op.result().storage(),
        };
        let [src] = self.frame.pop(op.operands())?;
        self.frame.produce(storage, |dst| Insn::Unary { op, dst, src })
    }

    fn binary(&mut self, op: BinaryOp) -> Result<()> {
        if op.commutes() {
            self.frame.prefer_immediate_right();
        }
        let (lhs, rhs) = self.frame.pop_pair(op.operands(), |value| value != 0 || !op.divides_integers())?;
        self.frame.produce(op.result().storage(), |dst| Insn::Binary { op, dst, lhs, rhs })
    }

    /// Translates `lcmp` or one of its kin, together with the branch at `next` if there is one. Gives the offset after.
    fn compare(&mut self, kind: Kind, unordered: i8, next: u16) -> Result<u16> {
        let following = self.peek(next)?;
        if let Op::IfZero(Int, comparison, target) = following.op
            && !self.blocks.is_leader(next)
        {
            let ordered = condition(comparison);
            let taken_on_nan = kind != Long && ordered.eval(Int, unordered as u64, 0);
            self.frame.offset = next;
            self.branch(kind, if taken_on_nan { ordered.negated(Int).negated(kind) } else { ordered }, target)?;
            return Ok(following.next);
        }
        self.binary(match (kind, unordered) {
            (Float, -1) => BinaryOp::FCmpL,
            (Float, _) => BinaryOp::FCmpG,
            (Double, -1) => BinaryOp::DCmpL,
            (Double, _) => BinaryOp::DCmpG,
            _ => BinaryOp::LCmp,
        })?;
        Ok(next)
    }

    fn branch(&mut self, kind: Kind, condition: Condition, target: u16) -> Result<()> {
        let condition = if self.frame.prefer_immediate_right() { condition.swapped() } else { condition };
        self.frame.spill(2)?;
        let (lhs, rhs) = self.frame.pop_pair([kind; 2], |_| true)?;
        let target = self.blocks.reach(target, &self.frame)?;
        self.frame.emit(Insn::Branch { kind, condition, lhs, rhs, target });
        Ok(())
    }

    /// Ends the block with a jump. One to a return is that return: it needs no spill, and `return a < b` no narrowing.
    pub(super) fn jump(&mut self, target: u16) -> Result<()> {
        if let Op::Return(kind) = self.peek(target)?.op {
            return self.leave(kind);
        }
        self.frame.spill(0)?;
        let target = self.blocks.reach(target, &self.frame)?;
        self.frame.emit(Insn::Jump { target });
        Ok(())
    }

    fn switch(&mut self, switch: Switch<'_>) -> Result<()> {
        if !switch.is_sorted() {
            return Err(TranslateError::UnsortedSwitch);
        }
        self.frame.spill(1)?;
        let [key] = self.frame.pop([Int])?;
        let mut reach = |target| self.blocks.reach(target, &self.frame);
        let cases = switch.cases().map(|(key, target)| Ok((key, reach(target)?))).collect::<Result<_>>()?;
        let table = Box::new(SwitchTable { cases, default: reach(switch.default)? });
        self.frame.emit(Insn::Switch { key, table });
        Ok(())
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result<()> {
        if kind != self.result.map(Storage::kind) {
            return Err(TranslateError::Stack);
        }
        let mut value = None;
        if let Some(storage) = self.result {
            self.narrow(storage)?;
            let [reg] = self.frame.pop([storage.kind()])?;
            value = Some(reg.holding(storage.kind()));
        }
        if let Some(object) = self.lock {
            self.unlocks.push(self.frame.insns.len());
            self.frame.emit(Insn::MonitorExit { object });
        }
        self.frame.emit(Insn::Return { value });
        Ok(())
    }

    /// Truncates the top operand to a method's result type, as `ireturn` does, unless it is known to fit.
    fn narrow(&mut self, to: Storage) -> Result<()> {
        let value = self.frame.stack()[self.frame.below(1)?];
        let range = |storage| match storage {
            Storage::Boolean => (0, 1),
            Storage::Byte => (i8::MIN.into(), i8::MAX.into()),
            Storage::Char => (0, u16::MAX.into()),
            Storage::Short => (i16::MIN.into(), i16::MAX.into()),
            _ => (i32::MIN, i32::MAX),
        };
        let (least, most) = value.immediate().map_or(range(value.storage), |constant| (constant, constant));
        match to {
            _ if range(to).0 <= least && most <= range(to).1 => Ok(()),
            Storage::Boolean => {
                self.push_number(Int, 1);
                self.binary(BinaryOp::IAnd)
            }
            _ => self.unary(conversion(Int, to)),
        }
    }

    fn invoke(&mut self, dispatch: Dispatch, index: PoolIndex) -> Result<()> {
        let (callee, signature) = match (dispatch, self.pool.get(index)) {
            (Dispatch::Dynamic, Some(Constant::InvokeDynamic(call))) => {
                let site = self.blocks.dynamic_sites.partition_point(|&offset| offset < self.frame.offset) as u16;
                (Callee::Dynamic { constant: index, site }, call.descriptor)
            }
            (Dispatch::Static, Some(Constant::Method(method))) => {
                match Operation::of_method(method.class_name, method.name, method.descriptor, self.options) {
                    Some(Operation::Unary(op)) => return self.unary(op),
                    Some(Operation::Binary(op)) => return self.binary(op),
                    None => (Callee::Static(index), method.descriptor),
                }
            }
            (Dispatch::Static, Some(Constant::InterfaceMethod(method))) => (Callee::Static(index), method.descriptor),
            (Dispatch::Special, Some(Constant::Method(method) | Constant::InterfaceMethod(method))) => {
                (Callee::Special(index), method.descriptor)
            }
            (Dispatch::Virtual, Some(Constant::Method(method))) => (Callee::Virtual(index), method.descriptor),
            (Dispatch::Interface(_), Some(Constant::InterfaceMethod(method))) => {
                (Callee::Interface(index), method.descriptor)
            }
            _ => return Err(TranslateError::Constant(index)),
        };
        let mut kinds: SmallVec<[Kind; 16]> = smallvec![Ref; dispatch.has_receiver().into()];
        let mut parameters = descriptor::parameters(signature);
        kinds.extend(parameters.by_ref().filter_map(Kind::from_descriptor));
        let args = self.frame.pop_list(&kinds)?;
        let call = |result| Insn::Invoke(Box::new(Call { callee, args, result }));
        match Storage::from_descriptor(parameters.result()) {
            Some(storage) => self.frame.produce(storage, |dst| call(Some(dst.holding(storage.kind()))))?,
            None => self.frame.emit(call(None)),
        }
        Ok(())
    }
}

fn by_kind<T>(kind: Kind, [int, long, float, double]: [T; 4]) -> T {
    match kind {
        Int | Ref => int,
        Long => long,
        Float => float,
        Double => double,
    }
}

fn arithmetic(kind: Kind, operator: Operator) -> BinaryOp {
    use BinaryOp::*;
    let integer = |int, long| if kind == Long { long } else { int };
    match operator {
        Operator::Add => by_kind(kind, [IAdd, LAdd, FAdd, DAdd]),
        Operator::Sub => by_kind(kind, [ISub, LSub, FSub, DSub]),
        Operator::Mul => by_kind(kind, [IMul, LMul, FMul, DMul]),
        Operator::Div => by_kind(kind, [IDiv, LDiv, FDiv, DDiv]),
        Operator::Rem => by_kind(kind, [IRem, LRem, FRem, DRem]),
        Operator::Shl => integer(IShl, LShl),
        Operator::Shr => integer(IShr, LShr),
        Operator::Ushr => integer(IUshr, LUshr),
        Operator::And => integer(IAnd, LAnd),
        Operator::Or => integer(IOr, LOr),
        Operator::Xor => integer(IXor, LXor),
    }
}

fn conversion(from: Kind, to: Storage) -> UnaryOp {
    use UnaryOp::*;
    match (from, to) {
        (Long, Storage::Int) => L2I,
        (Long, Storage::Float) => L2F,
        (Long, _) => L2D,
        (Float, Storage::Int) => F2I,
        (Float, Storage::Long) => F2L,
        (Float, _) => F2D,
        (Double, Storage::Int) => D2I,
        (Double, Storage::Long) => D2L,
        (Double, _) => D2F,
        (_, Storage::Byte) => I2B,
        (_, Storage::Char) => I2C,
        (_, Storage::Short) => I2S,
        (_, Storage::Long) => I2L,
        (_, Storage::Float) => I2F,
        _ => I2D,
    }
}

fn condition(comparison: Comparison) -> Condition {
    match comparison {
        Comparison::Eq => Condition::Eq,
        Comparison::Ne => Condition::Ne,
        Comparison::Lt => Condition::Lt,
        Comparison::Ge => Condition::Ge,
        Comparison::Gt => Condition::Gt,
        Comparison::Le => Condition::Le,
    }
}
