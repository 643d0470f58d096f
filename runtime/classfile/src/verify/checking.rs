//! Verification by type checking (JVMS 4.10.1): one pass, against the frames that the method declares.

use super::frame::Frame;
use super::operands::Catch;
use super::stack_map::StackMap;
use super::types::Type;
use super::{Hierarchy, Verified, Verifier, ensure, invalid, misplaced};
use crate::bytecode::Op;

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
        for [start, length, _name, _descriptor, _slot] in self.code.rows("LocalVariableTable") {
            if !(boundaries.contains(start) && boundaries.contains(usize::from(start) + usize::from(length))) {
                return Err(misplaced("Local variable table entry points into an instruction"));
            }
        }
        self.offset = 0;
        let map = self.read_stack_map(parameter_slots, &boundaries)?;

        let mut declared = map.offsets.iter().zip(&map.frames).peekable();
        let (mut offset, mut reachable) = (0, true);
        while usize::from(offset) < self.code.bytecode.len() {
            self.offset = offset;
            if let Some((_, frame)) = declared.next_if(|&(&at, _)| at == offset) {
                if reachable {
                    self.check_flow(offset, frame, None)?;
                }
                self.frame.locals = frame.locals.clone();
                self.frame.stack.clone_from(&frame.stack);
                (self.frame.this_is_uninitialized, self.frame.changed) = (frame.this_is_uninitialized, true);
            } else {
                ensure!(reachable, "Expecting a stack map frame");
            }
            let instruction = self.move_to(offset)?;
            let this_was_uninitialized = self.frame.this_is_uninitialized;
            if !(coverage.ahead.is_empty() && coverage.open.is_empty()) {
                self.check_handlers(&mut coverage, &map)?;
            }
            self.execute(instruction.op)?;
            // A constructor can throw after it has initialised its object, so handlers must accept that frame too.
            if !coverage.open.is_empty() && self.frame.changed && matches!(instruction.op, Op::Invoke(..)) {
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
