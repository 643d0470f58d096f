//! What each instruction demands of a frame and what it does to it (JVMS 4.10.1.9), apart from where control goes.

use super::types::Type;
use super::{Algorithm, Hierarchy, Verified, Verifier, ensure, invalid};
use crate::bytecode::Op;
use crate::{Kind, Storage};

impl<H: Hierarchy> Verifier<'_, '_, H> {
    #[inline(always)]
    pub(super) fn execute(&mut self, op: Op<'_>) -> Verified<H> {
        if let Some(result) = self.consume(op)? { self.push(result) } else { Ok(()) }
    }

    /// Does all but push the instruction's result.
    #[inline(always)]
    fn consume(&mut self, op: Op<'_>) -> Verified<H, Option<Type>> {
        let top = self.frame.stack.len();
        let result = match op {
            Op::Const(kind, _) => Type::of(kind),
            Op::Ldc(constant) => self.constant_operand(constant, 1)?,
            Op::Ldc2(constant) => self.constant_operand(constant, 2)?,
            Op::Load(kind, slot) => self.load(slot.into(), kind)?,
            Op::Arithmetic(kind, operator) => {
                self.pop_kind(operator.right_kind(kind)).and_then(|_| self.pop_kind(kind))?
            }
            Op::Negate(kind) => self.pop_kind(kind)?,
            Op::Convert(from, to) => self.pop_kind(from).map(|_| Type::of(to.kind()))?,
            Op::Compare(kind, _) => self.pop_kind(kind).and_then(|_| self.pop_kind(kind)).map(|_| Type::INT)?,
            Op::ArrayLoad(storage) => self.pop_element(storage)?,
            Op::ArrayLength => match self.pop_any()? {
                array if array == Type::NULL || array.dimensions() > 0 => Type::INT,
                other => return Err(self.bad_operand("an array", other)),
            },
            Op::New(class) => self.instance_operand(class).map(|_| Type::uninitialized(self.offset))?,
            Op::NewPrimitiveArray(element) => self.pop(Type::INT).map(|_| Type::primitives(1, element))?,
            Op::NewReferenceArray(element) => self.pop(Type::INT).and_then(|_| self.element_operand(element))?,
            Op::NewMultiArray(class, lengths) => {
                (0..lengths).try_for_each(|_| self.pop(Type::INT).map(drop))?;
                self.array_operand(class, lengths)?
            }
            Op::CheckCast(class) => self.pop(Type::OBJECT).and_then(|_| self.class_operand(class))?,
            Op::InstanceOf(class) => {
                self.pop(Type::OBJECT).and_then(|_| self.class_operand(class)).map(|_| Type::INT)?
            }
            Op::GetStatic(field) | Op::GetField(field) => self.get_field(field, matches!(op, Op::GetField(_)))?,
            Op::Invoke(dispatch, method) => return self.invoke(dispatch, method),
            Op::Jsr(_) | Op::Ret(_) if self.algorithm == Algorithm::Checking => {
                return Err(invalid("jsr and ret are not allowed in a class file of this version"));
            }
            Op::Jsr(entry) => Type::return_address(entry),
            _ => return self.execute_without_result(op, top).map(|()| None),
        };
        Ok(Some(result))
    }

    #[inline(always)]
    fn execute_without_result(&mut self, op: Op<'_>, top: usize) -> Verified<H> {
        match op {
            Op::Store(kind, slot) => {
                let address = self.frame.stack.pop_if(|top| kind == Kind::Ref && top.subroutine().is_some());
                let stored = address.map_or_else(|| self.pop_kind(kind), Ok)?;
                self.store(slot.into(), stored)?;
            }
            Op::Increment(slot, _) => _ = self.load(slot.into(), Kind::Int)?,
            Op::ArrayStore(storage) => {
                self.pop(if storage == Storage::Ref { Type::OBJECT } else { Type::of(storage.kind()) })?;
                self.pop_element(storage)?;
            }
            Op::Pop(slots) => {
                let start = self.below(top, slots)?;
                self.frame.stack.truncate(start);
            }
            Op::Dup { slots, under } => {
                let start = self.below(top, slots)?;
                let destination = self.below(start, under)?;
                self.frame.stack.extend_from_within(start..);
                self.frame.stack[destination..].rotate_right(slots.into());
                self.check_depth()?;
            }
            Op::Swap => {
                let lower = self.below(self.below(top, 1)?, 1)?;
                self.frame.stack.swap(lower, lower + 1);
            }
            Op::IfZero(kind, ..) => _ = self.pop_kind(kind)?,
            Op::If(kind, ..) => self.pop_identity(kind).and_then(|()| self.pop_identity(kind))?,
            Op::MonitorEnter | Op::MonitorExit => self.pop_identity(Kind::Ref)?,
            Op::Switch(_) => self.pop(Type::INT).and_then(|_| self.check_operands(op))?,
            Op::Throw => _ = self.pop(Type::THROWABLE)?,
            Op::Return(kind) => self.leave(kind)?,
            Op::PutStatic(field) | Op::PutField(field) => self.put_field(field, matches!(op, Op::PutField(_)))?,
            _ => {}
        }
        Ok(())
    }

    /// Pops a value to compare or lock. Only type checking lets that be an uninitialised object.
    fn pop_identity(&mut self, kind: Kind) -> Verified<H> {
        let found = self.pop_kind(kind)?;
        if found.is_uninitialized() && self.algorithm == Algorithm::Inference {
            return Err(self.bad_operand("an initialized object", found));
        }
        Ok(())
    }

    /// Pops an index and an array, and gives the type of the element.
    fn pop_element(&mut self, storage: Storage) -> Verified<H, Type> {
        self.pop(Type::INT)?;
        let array = self.pop_any()?;
        let element = match (array, storage) {
            (_, Storage::Ref) => array.component(),
            (Type::NULL, _) => Some(Type::of(storage.kind())),
            (_, Storage::Byte) if array == Type::primitives(1, Storage::Boolean) => Some(Type::INT),
            _ => (array == Type::primitives(1, storage)).then_some(Type::of(storage.kind())),
        };
        element.ok_or_else(|| self.bad_operand(&format!("an array of {}s", storage.name()), array))
    }

    fn leave(&mut self, kind: Option<Kind>) -> Verified<H> {
        match (kind, self.result) {
            (Some(kind), Some(expected)) => {
                let found = self.pop_kind(kind)?;
                if !self.is_assignable(found, expected)? {
                    return Err(self.mismatch("returned", &self.types.describe(expected), found));
                }
            }
            (None, None) => {
                let unfinished = self.is_constructor && self.frame.this_is_uninitialized;
                ensure!(!unfinished, "Constructor must call super() or this() before return");
            }
            (None, Some(expected)) => {
                return Err(invalid(format_args!("Method must return {}", self.types.describe(expected))));
            }
            (Some(_), None) => return Err(invalid("Method does not expect a return value")),
        }
        Ok(())
    }
}
