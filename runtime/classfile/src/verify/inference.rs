//! Verification by type inference (JVMS 4.10.2): frames are merged where control joins until none changes.
//!
//! A subroutine is verified once for all its callers. At its `ret`, the locals that it has not written get back the
//! types that they had at each `jsr` (JVMS 4.10.2.5).

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::frame::{Frame, Subroutine};
use super::operands::Catch;
use super::types::Type;
use super::{Hierarchy, Verified, Verifier, ensure};
use crate::bytecode::{Instruction, Op};

/// Keeping a slot costs more than looking at one, so that the budget bounds memory more tightly than time.
const COST_OF_KEEPING: usize = 8;

#[derive(Default)]
struct Flow {
    /// The offsets at which a frame is kept.
    joins: FixedBitSet,
    /// The offsets at which the range of a handler starts.
    range_starts: FixedBitSet,
    frames: BTreeMap<u16, Frame>,
    /// The joins whose frames have changed since their code was verified.
    pending: BTreeSet<u16>,
    /// For each subroutine, the offsets of each `jsr` to it and of what follows.
    calls: BTreeMap<u16, Vec<(u16, u16)>>,
    /// For each subroutine, its one `ret`.
    returns: BTreeMap<u16, u16>,
}

impl<H: Hierarchy> Verifier<'_, '_, H> {
    pub(super) fn infer_types(&mut self) -> Verified<H> {
        let boundaries = self.find_boundaries()?;
        let mut flow = Flow::default();
        let mut next = 0;
        while usize::from(next) < self.code.bytecode.len() {
            let instruction = self.move_to(next)?;
            next = instruction.next;
            self.check_operands(instruction.op)?;
            instruction.op.try_for_each_target(|target| -> Verified<H> {
                ensure!(boundaries.contains(target), "Illegal target of jump or branch");
                flow.joins.grow_and_insert(target.into());
                Ok(())
            })?;
            if let Op::Jsr(entry) = instruction.op {
                flow.calls.entry(entry).or_default().push((self.offset, next));
                flow.joins.grow_and_insert(next.into());
            }
            if matches!(instruction.op, Op::Jsr(_) | Op::Ret(_)) {
                flow.joins.grow_and_insert(self.offset.into());
            }
        }
        let catches = self.exception_table(&boundaries)?;
        ensure!(catches.is_empty() || self.code.max_stack > 0, "Operand stack overflow");
        for catch in &catches {
            flow.joins.grow_and_insert(catch.row.target.into());
            flow.range_starts.grow_and_insert(catch.row.start.into());
        }

        self.offset = 0;
        self.flow_to(&mut flow, 0)?;
        // Sweeping the method from start to end takes a round for each level of loops.
        while let Some(&start) = flow.pending.range(self.offset + 1..).next().or(flow.pending.first()) {
            flow.pending.remove(&start);
            self.frame = Frame { changed: true, ..flow.frames[&start].clone() };
            self.budget.spend(self.frame.weight())?;
            self.infer_block(&mut flow, &catches, start)?;
        }
        Ok(())
    }

    fn infer_block(&mut self, flow: &mut Flow, catches: &[Catch], mut offset: u16) -> Verified<H> {
        loop {
            let Instruction { op, next, .. } = self.move_to(offset)?;
            self.budget.spend(COST_OF_KEEPING)?;
            self.frame.changed |= flow.range_starts.contains(offset.into());
            self.flow_to_handlers(flow, catches)?;
            self.execute(op)?;
            match op {
                Op::Jsr(entry) => return self.call_subroutine(flow, entry),
                Op::Ret(slot) => return self.leave_subroutine(flow, slot),
                // A constructor can throw after it has initialised its object.
                Op::Invoke(..) => self.flow_to_handlers(flow, catches)?,
                _ => op.try_for_each_target(|target| self.flow_to(flow, target))?,
            }
            if !op.falls_through() {
                return Ok(());
            }
            if flow.joins.contains(next.into()) || usize::from(next) == self.code.bytecode.len() {
                return self.flow_to(flow, next);
            }
            offset = next;
        }
    }

    fn flow_to_handlers(&mut self, flow: &mut Flow, catches: &[Catch]) -> Verified<H> {
        if !std::mem::take(&mut self.frame.changed) || catches.is_empty() {
            return Ok(());
        }
        self.budget.spend(catches.len() / 4)?;
        let (offset, operands) = (self.offset, std::mem::take(&mut self.frame.stack));
        for catch in catches.iter().filter(|catch| (catch.row.start..catch.row.end).contains(&offset)) {
            self.frame.stack = vec![catch.caught];
            self.flow_to(flow, catch.row.target)?;
        }
        self.frame.stack = operands;
        Ok(())
    }

    /// No uninitialised object may enter or leave a subroutine.
    fn forget_new_objects(&mut self) -> Verified<H> {
        self.replace_uninitialized(|held| held.made_at().is_some(), Type::TOP)
    }

    fn call_subroutine(&mut self, flow: &mut Flow, entry: u16) -> Verified<H> {
        ensure!(self.frame.subroutines.iter().all(|active| active.entry != entry), "Recursive call to jsr entry");
        self.forget_new_objects()?;
        self.frame.subroutines.push(Subroutine { entry, written: Rc::default() });
        flow.pending.extend(flow.returns.get(&entry));
        self.flow_to(flow, entry)
    }

    fn leave_subroutine(&mut self, flow: &mut Flow, slot: u16) -> Verified<H> {
        let held = self.frame.locals.get(slot.into());
        let Some(entry) = held.subroutine() else {
            return Err(self.bad_local(slot.into(), "a return address", held));
        };
        ensure!(*flow.returns.entry(entry).or_insert(self.offset) == self.offset, "Multiple returns to single jsr");
        self.forget_new_objects()?;
        let mut at_return = self.frame.clone();
        let depth = at_return.subroutines.iter().position(|active| active.entry == entry);
        let left = depth.and_then(|depth| at_return.subroutines.drain(depth..).next());
        let written = left.ok_or_else(|| super::invalid("Illegal return from subroutine"))?.written;
        for (call, resumption) in flow.calls[&entry].clone() {
            self.budget.spend(at_return.weight() + written.len())?;
            let Some(at_call) = flow.frames.get(&call) else { continue };
            self.frame = Frame { locals: at_call.locals.clone(), ..at_return.clone() };
            written.ones().for_each(|slot| _ = self.frame.locals.set(slot, at_return.locals.get(slot)));
            self.flow_to(flow, resumption)?;
        }
        Ok(())
    }

    /// Merges the current frame into the one that is kept for `target`.
    fn flow_to(&mut self, flow: &mut Flow, target: u16) -> Verified<H> {
        ensure!(usize::from(target) < self.code.bytecode.len(), "Control flow falls through code end");
        let changed = match flow.frames.get_mut(&target) {
            Some(kept) => self.merge_into(kept, target)?,
            None => {
                self.budget.spend(COST_OF_KEEPING * self.frame.weight())?;
                flow.frames.insert(target, self.frame.clone());
                true
            }
        };
        flow.pending.extend(changed.then_some(target));
        Ok(())
    }

    /// Tells whether `kept` changed.
    fn merge_into(&mut self, kept: &mut Frame, target: u16) -> Verified<H, bool> {
        let (depth, kept_depth) = (self.frame.stack.len(), kept.stack.len());
        ensure!(depth == kept_depth, "Inconsistent stack height at {target}: {depth} and {kept_depth}");
        let (differences, cost) = self.frame.locals.differences(&kept.locals);
        self.budget.spend(cost + self.frame.weight() + kept.weight())?;
        let mut changed = self.frame.this_is_uninitialized && !kept.this_is_uninitialized;
        kept.this_is_uninitialized |= changed;
        for (slot, new, old) in differences {
            changed |= kept.locals.set(slot, self.widen(new, old)?);
        }
        for (slot, old) in kept.stack.iter_mut().enumerate() {
            let new = self.frame.stack[slot];
            let merged = self.widen(new, *old)?;
            if merged == Type::TOP && new != *old {
                return Err(self.mismatch(
                    &format!("in stack slot {slot} at {target}"),
                    &self.types.describe(*old),
                    new,
                ));
            }
            changed |= std::mem::replace(old, merged) != merged;
        }

        // Control is in a subroutine only if it is in it on every path.
        let before = kept.subroutines.len();
        let mut remaining = &self.frame.subroutines[..];
        kept.subroutines.retain_mut(|old| {
            let Some(position) = remaining.iter().position(|new| new.entry == old.entry) else { return false };
            if !remaining[position].written.is_subset(&old.written) {
                Rc::make_mut(&mut old.written).union_with(&remaining[position].written);
                changed = true;
            }
            remaining = &remaining[position + 1..];
            true
        });
        self.budget.spend((before - kept.subroutines.len()) * self.frame.subroutines.len())?;
        Ok(changed || kept.subroutines.len() != before)
    }

    /// Leaves a type alone if it accepts the new one, which spares loading a class for the sake of an interface.
    fn widen(&mut self, new: Type, old: Type) -> Verified<H, Type> {
        if self.is_assignable(new, old)? { Ok(old) } else { self.types.merge(new, old) }
    }
}
