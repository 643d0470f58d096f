//! Puts translated blocks in bytecode order, then adds the exception table and the loop headers.
//!
//! The clones of subroutines follow the main code. A handler's range is trimmed to the instructions that can throw.

use smallvec::{SmallVec, smallvec};

use super::frame::Frame;
use super::subroutines::Context;
use super::{Budget, Result, Translator};
use crate::{Handler, Insn, InsnIndex, Kind, RegisterCode, Storage};

struct Layout {
    insns: Vec<Insn>,
    offsets: Vec<u16>,
    handlers: Vec<Handler>,
}

/// Instructions that can throw, from one context and in order of offset, with no release of the method's lock between.
struct Run {
    context: Context,
    throwing: Vec<InsnIndex>,
}

impl Translator<'_> {
    pub(super) fn lay_out(&mut self, parameters: Box<[Kind]>) -> Result<RegisterCode> {
        let blocks = &self.blocks.list;
        let mut order: SmallVec<[usize; 16]> = (0..blocks.len()).collect();
        order.sort_unstable_by_key(|&block| (blocks[block].context, blocks[block].offset));

        let capacity = self.frame.insns.len();
        let mut layout =
            Layout { insns: Vec::with_capacity(capacity), offsets: Vec::with_capacity(capacity), handlers: Vec::new() };
        let mut starts: SmallVec<[InsnIndex; 16]> = smallvec![InsnIndex(0); blocks.len()];
        let mut runs = Vec::<Run>::new();
        let mut run_is_open = false;
        let catches = self.lock.is_some() || self.blocks.code.exception_table().len() > 0;
        let prologue = 0..blocks[0].insns.start;
        layout.take(&mut self.frame, prologue);
        for (position, &number) in order.iter().enumerate() {
            let block = &self.blocks.list[number];
            let (context, mut range) = (block.context, block.insns.clone());
            if let Some(&next) = order.get(position + 1)
                && matches!(self.frame.insns[range.end - 1], Insn::Jump { target } if target.index() == next)
            {
                range.end -= 1;
            }
            starts[number] = layout.end();
            let placed = (layout.end().0..).map(InsnIndex).zip(range.clone());
            for (at, unplaced) in placed.filter(|&(_, unplaced)| catches && self.frame.insns[unplaced].can_throw()) {
                let unlocks = self.unlocks.binary_search(&unplaced).is_ok();
                match runs.last_mut() {
                    _ if unlocks => {}
                    Some(run) if run_is_open && run.context == context => run.throwing.push(at),
                    _ => runs.push(Run { context, throwing: vec![at] }),
                }
                run_is_open = !unlocks;
            }
            layout.take(&mut self.frame, range);
        }
        layout.insns.iter_mut().for_each(|insn| insn.map_targets(|block| starts[block.index()]));
        if !runs.is_empty() {
            self.add_handlers(&mut layout, &runs, &starts)?;
        }
        layout.add_loop_headers();
        Ok(RegisterCode {
            insns: layout.insns.into(),
            bytecode_offsets: layout.offsets.into(),
            handlers: layout.handlers.into(),
            parameters,
            result: self.result.map(Storage::kind),
            registers: self.frame.register_count(),
            dynamic_sites: self.blocks.dynamic_sites.len() as u16,
        })
    }

    fn add_handlers(&mut self, layout: &mut Layout, runs: &[Run], starts: &[InsnIndex]) -> Result<()> {
        let table = self.blocks.code.exception_table();
        Budget(64 * RegisterCode::MAX_SIZE).spend(runs.len() * table.len())?;
        let mut rows = Budget(RegisterCode::MAX_SIZE);
        let mut add = |covered: &[InsnIndex], catches, target, exception| {
            let (start, end) = (covered[0], covered[covered.len() - 1].next());
            layout.handlers.push(Handler { start, end, catches, target, exception });
            rows.spend(1)
        };
        for Run { context, throwing } in runs {
            let before = |offset| throwing.partition_point(|at| layout.offsets[at.index()] < offset);
            for row in table.clone() {
                if let Some(covered @ [_, ..]) = throwing.get(before(row.start)..before(row.end))
                    && let Some(block) = self.blocks.handler_block(*context, row.target)
                {
                    add(covered, row.catches, starts[block], self.frame.stack_register(0)?)?;
                }
            }
        }
        if let Some(object) = self.lock {
            let (target, exception) = (InsnIndex(layout.insns.len() as u32), self.frame.stack_register(0)?);
            runs.iter().try_for_each(|run| add(&run.throwing, None, target, exception))?;
            layout.insns.extend([Insn::MonitorExit { object }, Insn::Throw { exception }]);
            layout.offsets.extend([layout.offsets[target.index() - 1]; 2]);
        }
        Ok(())
    }
}

impl Layout {
    fn end(&self) -> InsnIndex {
        InsnIndex(self.insns.len() as u32)
    }

    fn take(&mut self, from: &mut Frame, range: std::ops::Range<usize>) {
        self.offsets.extend_from_slice(&from.offsets[range.clone()]);
        self.insns.extend(from.insns[range].iter_mut().map(|insn| std::mem::replace(insn, Insn::LoopHeader)));
    }

    fn add_loop_headers(&mut self) {
        let backward = self.handlers.iter().filter(|handler| handler.target < handler.end);
        let mut loops: SmallVec<[InsnIndex; 8]> = backward.map(|handler| handler.target).collect();
        for (at, insn) in self.insns.iter().enumerate() {
            insn.for_each_target(|target| loops.extend((target.index() <= at).then_some(target)));
        }
        loops.sort_unstable();
        loops.dedup();
        let Some(&first) = loops.first() else { return };

        // Nothing may jump to instruction 0, so a method that starts with a loop first jumps into it.
        let entry = (first.0 == 0).then_some(Insn::Jump { target: InsnIndex(1) });
        let shift = u32::from(entry.is_some());
        let moved = |at: InsnIndex| InsnIndex(at.0 + shift + loops.partition_point(|&header| header < at) as u32);
        let capacity = moved(self.end()).index();
        let insns = std::mem::replace(&mut self.insns, Vec::with_capacity(capacity));
        let offsets = std::mem::replace(&mut self.offsets, Vec::with_capacity(capacity));
        self.insns.extend(entry);
        self.offsets.resize(self.insns.len(), 0);
        let mut headers = loops.iter().peekable();
        for (at, (mut insn, offset)) in insns.into_iter().zip(offsets).enumerate() {
            if headers.next_if(|header| header.index() == at).is_some() {
                self.insns.push(Insn::LoopHeader);
            }
            insn.map_targets(moved);
            self.insns.push(insn);
            self.offsets.resize(self.insns.len(), offset);
        }
        for handler in &mut self.handlers {
            handler.start = InsnIndex(moved(handler.start.next()).0 - 1);
            (handler.end, handler.target) = (moved(handler.end), moved(handler.target));
        }
    }
}
