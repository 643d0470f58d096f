//! The types of the locals and operands at one point of a method, and the checked ways to read and write them.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::locals::Locals;
use super::types::Type;
use super::{Algorithm, Fault, Hierarchy, Verified, Verifier, ensure, invalid};
use crate::{Code, Kind};

#[derive(Clone)]
pub(super) struct Frame {
    pub locals: Locals,
    pub stack: Vec<Type>,
    /// Whether a constructor may not have called another yet.
    pub this_is_uninitialized: bool,
    /// The subroutines that control is in, outermost first. Only inference has any.
    pub subroutines: Vec<Subroutine>,
    /// Whether the locals have changed since the exception handlers last saw them.
    pub changed: bool,
}

#[derive(Clone)]
pub(super) struct Subroutine {
    pub entry: u16,
    /// The locals that have been written since the entry.
    pub written: Rc<FixedBitSet>,
}

impl Frame {
    pub fn new(code: &Code<'_>) -> Self {
        let locals = Locals::new(code.max_locals);
        Self { locals, stack: Vec::new(), this_is_uninitialized: false, subroutines: Vec::new(), changed: true }
    }

    #[inline]
    pub fn set_local(&mut self, slot: usize, stored: Type) {
        self.changed |= self.locals.set(slot, stored);
        for subroutine in self.subroutines.iter_mut().filter(|subroutine| !subroutine.written.contains(slot)) {
            Rc::make_mut(&mut subroutine.written).grow_and_insert(slot);
            self.changed = true;
        }
    }

    /// What it costs to copy or compare the frame, its locals aside.
    pub fn weight(&self) -> usize {
        1 + self.stack.len()
            + self.subroutines.iter().map(|subroutine| 1 + subroutine.written.len() / 64).sum::<usize>()
    }
}

impl<H: Hierarchy> Verifier<'_, '_, H> {
    #[cold]
    pub(super) fn mismatch(&self, place: &str, expected: &str, found: Type) -> Box<Fault<H::Error>> {
        invalid(format_args!("Bad type {place}: expected {expected}, found {}", self.types.describe(found)))
    }

    #[cold]
    pub(super) fn bad_operand(&self, expected: &str, found: Type) -> Box<Fault<H::Error>> {
        self.mismatch("on operand stack", expected, found)
    }

    #[cold]
    pub(super) fn bad_local(&self, slot: usize, expected: &str, found: Type) -> Box<Fault<H::Error>> {
        self.mismatch(&format!("in local variable {slot}"), expected, found)
    }

    #[inline]
    pub(super) fn is_assignable(&mut self, from: Type, to: Type) -> Verified<H, bool> {
        self.types.is_assignable(from, to, self.algorithm)
    }

    #[inline]
    pub(super) fn push(&mut self, pushed: Type) -> Verified<H> {
        self.frame.stack.push(pushed);
        if pushed.slots() == 2 {
            self.frame.stack.push(Type::SECOND_HALF);
        }
        self.check_depth()
    }

    #[inline]
    pub(super) fn check_depth(&self) -> Verified<H> {
        ensure!(self.frame.stack.len() <= self.code.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    /// Pops one value, of either size.
    #[inline]
    pub(super) fn pop_any(&mut self) -> Verified<H, Type> {
        let mut top = self.frame.stack.pop();
        if top == Some(Type::SECOND_HALF) {
            top = self.frame.stack.pop();
        }
        top.ok_or_else(|| invalid("Operand stack underflow"))
    }

    /// Pops a value that can be assigned to `expected`, and gives its own type.
    #[inline]
    pub(super) fn pop(&mut self, expected: Type) -> Verified<H, Type> {
        let found = self.pop_any()?;
        self.expect_operand(found, expected)?;
        Ok(found)
    }

    #[inline]
    pub(super) fn expect_operand(&mut self, found: Type, expected: Type) -> Verified<H> {
        if self.is_assignable(found, expected)? {
            Ok(())
        } else {
            Err(self.bad_operand(&self.types.describe(expected), found))
        }
    }

    /// Pops a number of the given kind, or any reference, initialised or not.
    #[inline(always)]
    pub(super) fn pop_kind(&mut self, kind: Kind) -> Verified<H, Type> {
        let found = self.pop_any()?;
        if has_kind(found, kind) { Ok(found) } else { Err(self.bad_operand(kind.name(), found)) }
    }

    /// Where the whole values start that fill `slots` slots below `top`.
    pub(super) fn below(&self, top: usize, slots: u8) -> Verified<H, usize> {
        let start = top.checked_sub(slots.into()).ok_or_else(|| invalid("Operand stack underflow"))?;
        match self.frame.stack[start..top] {
            [half @ Type::SECOND_HALF, ..] => Err(self.bad_operand("a whole value", half)),
            ref values if self.algorithm == Algorithm::Checking && values.contains(&Type::TOP) => {
                Err(self.bad_operand("a value", Type::TOP))
            }
            _ => Ok(start),
        }
    }

    #[inline]
    pub(super) fn check_slots(&self, slot: usize, slots: usize) -> Verified<H> {
        ensure!(slot + slots <= self.code.max_locals.into(), "Illegal local variable number {slot}");
        Ok(())
    }

    /// Writing over half of a `long` or `double` leaves the other half behind, so a read must find both.
    #[inline(always)]
    pub(super) fn load(&self, slot: usize, kind: Kind) -> Verified<H, Type> {
        self.check_slots(slot, kind.slots())?;
        let mut found = self.frame.locals.get(slot);
        if found.slots() == 2 && self.frame.locals.get(slot + 1) != Type::SECOND_HALF {
            found = Type::TOP;
        }
        if has_kind(found, kind) { Ok(found) } else { Err(self.bad_local(slot, kind.name(), found)) }
    }

    #[inline]
    pub(super) fn store(&mut self, slot: usize, stored: Type) -> Verified<H> {
        self.check_slots(slot, stored.slots())?;
        if !self.frame.subroutines.is_empty() {
            self.budget.spend(self.frame.weight())?;
        }
        (slot..).zip(stored.halves()).for_each(|(slot, half)| self.frame.set_local(slot, half));
        Ok(())
    }

    /// Replaces, everywhere in the frame, the uninitialised objects that `chosen` picks.
    pub(super) fn replace_uninitialized(&mut self, chosen: impl Fn(Type) -> bool, with: Type) -> Verified<H> {
        let (slots, cost) = self.frame.locals.uninitialized();
        self.budget.spend(cost + self.frame.stack.len() / 8 + slots.len() * self.frame.subroutines.len())?;
        slots.into_iter().filter(|&(_, held)| chosen(held)).for_each(|(slot, _)| self.frame.set_local(slot, with));
        self.frame.stack.iter_mut().filter(|held| chosen(**held)).for_each(|held| *held = with);
        Ok(())
    }
}

#[inline]
fn has_kind(found: Type, kind: Kind) -> bool {
    match kind {
        Kind::Ref => found.is_initialized_reference() || found.is_uninitialized(),
        _ => found == Type::of(kind),
    }
}
