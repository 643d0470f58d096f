//! Verification by type checking (JVMS 4.10.1): one pass, against the frames that the method declares.

use super::frame::Frame;
use super::operands::Catch;
use super::stack_map::StackMap;
use super::types::Type;
use super::{Hierarchy, Verified, Verifier, ensure, invalid, misplaced};
use crate::bytecode::{Instruction, Op};

/// Follows which handlers cover each instruction in turn.
struct Coverage {
    /// Those that start later, the nearest last.
    ahead: Vec<Catch>,
    /// Those that have started, and may have ended.
    open: Vec<Catch>,
}

impl<H: Hierarchy> Verifier<'_, '_, H> {
    pub(super) fn check_types(&mut self, parameter_slots: usize) -> Verified<H> {
        let boundaries = self.find_boundaries()?;
        let mut coverage = Coverage { ahead: self.exception_table(&boundaries)?, open: Vec::new() };
        coverage.ahead.sort_by_key(|catch| catch.row.start);
        coverage.ahead.reverse();
        let is_aligned = |[start, length, _name, _descriptor, _slot]: [u16; 5]| {
            boundaries.contains(start) && boundaries.contains(usize::from(start) + usize::from(length))
        };
        if !self.code.rows("LocalVariableTable").all(is_aligned) {
            return Err(misplaced("Local variable table entry points into an instruction"));
        }
        self.offset = 0;
        let map = self.read_stack_map(parameter_slots, &boundaries)?;

        let (bytecode, has_handlers) = (self.code.bytecode, !coverage.ahead.is_empty());
        let mut declared = map.offsets.iter().copied().zip(&map.frames);
        let (mut offset, mut reachable, mut next_declared) = (0, true, declared.next());
        while usize::from(offset) < bytecode.len() {
            self.offset = offset;
            if let Some((_, frame)) = next_declared.filter(|&(at, _)| at == offset) {
                self.enter(frame, reachable)?;
                next_declared = declared.next();
            } else {
                ensure!(reachable, "Expecting a stack map frame");
            }
            let instruction = Instruction::decode(bytecode, offset).map_err(invalid)?;
            let this_was_uninitialized = self.frame.this_is_uninitialized;
            if has_handlers {
                self.check_handlers(&mut coverage, &map)?;
            }
            self.execute(instruction.op)?;
            // A constructor can throw after it has initialised its object, so handlers must accept that frame too.
            if has_handlers && self.frame.changed && matches!(instruction.op, Op::Invoke(..)) {
                let now = std::mem::replace(&mut self.frame.this_is_uninitialized, this_was_uninitialized);
                self.check_handlers(&mut coverage, &map)?;
                self.frame.this_is_uninitialized = now;
            }
            instruction
                .op
                .try_for_each_target(|target| self.check_flow(target, Self::declared_frame(&map, target)?, None))?;
            (offset, reachable) = (instruction.next, instruction.op.falls_through());
        }
        ensure!(!reachable, "Control flow falls through code end");
        Ok(())
    }

    /// Goes on from a declared frame, which the current one must fit if control can fall into it.
    #[inline(never)]
    fn enter(&mut self, declared: &Frame, falls_in: bool) -> Verified<H> {
        if falls_in {
            self.check_flow(self.offset, declared, None)?;
        }
        self.frame.locals = declared.locals.clone();
        self.frame.stack.clone_from(&declared.stack);
        (self.frame.this_is_uninitialized, self.frame.changed) = (declared.this_is_uninitialized, true);
        Ok(())
    }

    /// Checks the handlers that cover the current instruction, unless they have already accepted its locals.
    #[inline]
    fn check_handlers(&mut self, coverage: &mut Coverage, map: &StackMap) -> Verified<H> {
        let mut accepted = coverage.open.len();
        if std::mem::take(&mut self.frame.changed) {
            coverage.open.retain(|catch| self.offset < catch.row.end);
            accepted = 0;
        }
        while let Some(catch) = coverage.ahead.pop_if(|catch| catch.row.start <= self.offset) {
            coverage.open.push(catch);
        }
        coverage.open[accepted..].iter().try_for_each(|catch| {
            self.check_flow(catch.row.target, Self::declared_frame(map, catch.row.target)?, Some(catch.caught))
        })
    }

    fn declared_frame(map: &StackMap, target: u16) -> Verified<H, &Frame> {
        map.get(target).ok_or_else(|| invalid(format_args!("Expecting a stack map frame at offset {target}")))
    }

    /// Checks that the current frame fits a declared one. An exception takes the place of the operands.
    fn check_flow(&mut self, target: u16, declared: &Frame, exception: Option<Type>) -> Verified<H> {
        let depth = if exception.is_some() { 1 } else { self.frame.stack.len() };
        let expected_depth = declared.stack.len();
        ensure!(depth == expected_depth, "The stack has {depth} slots, but {expected_depth} in the frame at {target}");
        let (differences, cost) = self.frame.locals.differences(&declared.locals);
        self.budget.spend(cost + declared.weight())?;
        let check = |verifier: &mut Self, place: &str, slot: usize, found, expected| {
            if verifier.is_assignable(found, expected)? {
                return Ok(());
            }
            let place = format!("in {place} {slot} for the frame at {target}");
            Err(verifier.mismatch(&place, &verifier.types.describe(expected), found))
        };
        for (slot, found, expected) in differences {
            check(self, "local variable", slot, found, expected)?;
        }
        for (slot, &expected) in declared.stack.iter().enumerate() {
            let found = exception.unwrap_or_else(|| self.frame.stack[slot]);
            check(self, "stack slot", slot, found, expected)?;
        }
        let flags_agree = declared.this_is_uninitialized || !self.frame.this_is_uninitialized;
        ensure!(flags_agree, "The frame at {target} forgets that this is uninitialized");
        Ok(())
    }
}
