//! Finds the blocks that control can reach, and hands them out for translation.
//!
//! A block starts at a leader, an offset that something jumps to, and runs on through conditional branches. Until the
//! blocks are laid out, the target of an instruction is a position in [`Blocks::list`].

use std::collections::HashMap;
use std::ops::Range;

use cortado_classfile::bytecode::{self, DecodeError, Dispatch, Op};
use cortado_classfile::{Code, ExceptionHandler};
use fixedbitset::FixedBitSet;
use smallvec::{SmallVec, smallvec};

use super::frame::{Frame, Source, Value};
use super::subroutines::{Context, Subroutines};
use super::{Budget, Result, TranslateError};
use crate::{InsnIndex, RegisterCode, Storage};

pub(super) struct Block {
    pub context: Context,
    pub offset: u16,
    /// The operands on entry, in [`Blocks::operands`].
    operands: Range<usize>,
    /// The block's part of [`Frame::insns`].
    pub insns: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    InsideInstruction,
    Instruction,
    Leader,
    /// A leader that has a block in the main context.
    Block(u16),
}

/// The handlers that nothing in one context has been seen to need yet.
struct Unreached {
    context: Context,
    throwing_offsets: FixedBitSet,
    handlers: Vec<ExceptionHandler>,
    has_news: bool,
}

pub(super) struct Blocks<'a> {
    pub code: Code<'a>,
    pub list: SmallVec<[Block; 8]>,
    /// The offsets of the `invokedynamic` instructions.
    pub dynamic_sites: Vec<u16>,
    pub subroutines: Subroutines,
    /// The context of the code that is being translated.
    pub context: Context,
    marks: SmallVec<[Mark; 64]>,
    clones: Option<HashMap<(Context, u16), usize>>,
    operands: SmallVec<[Value; 8]>,
    /// How many blocks of `list` have been handed out.
    begun: usize,
    /// For each context, if the method has handlers.
    unreached: Vec<Unreached>,
    size: Budget,
    /// What cloning may spend on copying handlers and operands.
    cloning: Budget,
}

impl<'a> Blocks<'a> {
    #[inline]
    pub fn new(code: Code<'a>) -> Result<Self> {
        let length = u16::try_from(code.bytecode.len()).map_err(|_| TranslateError::TooLarge)?;
        let mut marks: SmallVec<[Mark; 64]> = smallvec![Mark::InsideInstruction; length.into()];
        let mut leaders: SmallVec<[u16; 32]> = code.exception_table().map(|handler| handler.target).collect();
        leaders.push(0);
        let mut dynamic_sites = Vec::new();
        let mut has_subroutines = false;
        for instruction in bytecode::instructions(code.bytecode) {
            let instruction = instruction?;
            marks[usize::from(instruction.offset)] = Mark::Instruction;
            instruction.op.for_each_target(|target| leaders.push(target));
            match instruction.op {
                Op::Invoke(Dispatch::Dynamic, _) => dynamic_sites.push(instruction.offset),
                Op::Jsr(_) => has_subroutines = true,
                _ => {}
            }
        }
        let subroutines =
            if has_subroutines { Subroutines::analyse(&code, &mut leaders)? } else { Subroutines::default() };
        for leader in leaders {
            let mark = marks.get_mut(usize::from(leader)).filter(|mark| **mark != Mark::InsideInstruction);
            *mark.ok_or(DecodeError::Target)? = Mark::Leader;
        }
        Ok(Self {
            code,
            list: SmallVec::new(),
            dynamic_sites,
            subroutines,
            context: Context::MAIN,
            marks,
            clones: None,
            operands: SmallVec::new(),
            begun: 0,
            unreached: Vec::new(),
            size: Budget(RegisterCode::MAX_SIZE),
            cloning: Budget(16 * RegisterCode::MAX_SIZE),
        })
    }

    #[inline]
    pub fn is_leader(&self, offset: u16) -> bool {
        matches!(self.marks.get(usize::from(offset)), Some(Mark::Leader | Mark::Block(_)))
    }

    /// The block that control enters by going to a leader with the frame's operands, which must have been spilled.
    pub fn reach(&mut self, offset: u16, frame: &Frame) -> Result<InsnIndex> {
        self.reach_with(self.context, offset, frame.stack())
    }

    /// The block of a handler for code in the given context, if anything there can throw to it.
    pub fn handler_block(&mut self, context: Context, target: u16) -> Option<usize> {
        let context = self.subroutines.context_at(context, target, &[]);
        self.find(context, target)
    }

    fn find(&self, context: Context, offset: u16) -> Option<usize> {
        match self.marks.get(usize::from(offset)) {
            _ if context != Context::MAIN => self.clones.as_ref()?.get(&(context, offset)).copied(),
            Some(&Mark::Block(block)) => Some(block.into()),
            _ => None,
        }
    }

    fn reach_with(&mut self, from: Context, offset: u16, stack: &[Value]) -> Result<InsnIndex> {
        if stack.len() > self.code.max_stack.into() {
            return Err(TranslateError::Stack);
        }
        let context = self.subroutines.context_at(from, offset, stack);
        let operands = stack.iter().map(|value| Value { storage: value.kind().storage(), source: value.source });
        if let Some(block) = self.find(context, offset) {
            let agrees = self.operands[self.list[block].operands.clone()].iter().copied().eq(operands);
            return if agrees { Ok(InsnIndex(block as u32)) } else { Err(TranslateError::Stack) };
        }
        let block = u16::try_from(self.list.len()).map_err(|_| TranslateError::TooLarge)?;
        if context == Context::MAIN {
            *self.marks.get_mut(usize::from(offset)).ok_or(DecodeError::Target)? = Mark::Block(block);
        } else {
            self.cloning.spend(stack.len() + self.subroutines.depth(context))?;
            self.clones.get_or_insert_default().insert((context, offset), block.into());
        }
        // A deep stack tends to stay the same from block to block.
        let mut first = self.operands.len().saturating_sub(stack.len());
        if !self.operands[first..].iter().copied().eq(operands.clone()) {
            self.size.spend(stack.len() / 16)?;
            first = self.operands.len();
            self.operands.extend(operands);
        }
        self.list.push(Block { context, offset, operands: first..self.operands.len(), insns: 0..0 });
        Ok(InsnIndex(block.into()))
    }

    /// Sets the frame up for a block that has not been translated, and gives its offset.
    pub fn begin_next(&mut self, frame: &mut Frame) -> Result<Option<u16>> {
        if self.begun == self.list.len() {
            self.reach_handlers(frame)?;
        }
        let Some(block) = self.list.get_mut(self.begun) else { return Ok(None) };
        self.begun += 1;
        self.context = block.context;
        block.insns.start = frame.insns.len();
        frame.begin_block(&self.operands[block.operands.clone()]);
        Ok(Some(block.offset))
    }

    pub fn end_current(&mut self, frame: &Frame) -> Result<()> {
        let block = &mut self.list[self.begun - 1];
        block.insns.end = frame.insns.len();
        self.size.spend(block.insns.len() + usize::from(frame.offset - block.offset))?;
        if self.code.exception_table().len() == 0 {
            return Ok(());
        }
        while self.unreached.len() <= block.context.index() {
            self.cloning.spend(self.code.exception_table().len() + self.marks.len() / 64)?;
            self.unreached.push(Unreached {
                context: Context::nth(self.unreached.len()),
                throwing_offsets: FixedBitSet::with_capacity(self.marks.len()),
                handlers: self.code.exception_table().collect(),
                has_news: false,
            });
        }
        let unreached = &mut self.unreached[block.context.index()];
        for at in block.insns.clone().filter(|&at| frame.insns[at].can_throw()) {
            unreached.throwing_offsets.insert(frame.offsets[at].into());
            unreached.has_news = true;
        }
        Ok(())
    }

    /// Adds the blocks of the handlers that cover a translated instruction that can throw.
    fn reach_handlers(&mut self, frame: &mut Frame) -> Result<()> {
        let mut reached = Vec::new();
        for Unreached { context, throwing_offsets, handlers, has_news } in &mut self.unreached {
            if std::mem::take(has_news) {
                let needed = handlers.extract_if(.., |handler| {
                    let covered = usize::from(handler.start)..usize::from(handler.end).min(throwing_offsets.len());
                    !covered.is_empty() && throwing_offsets.contains_any_in_range(covered)
                });
                reached.extend(needed.map(|handler| (*context, handler.target)));
            }
        }
        for (context, target) in reached {
            let exception = Value { storage: Storage::Ref, source: Source::Reg(frame.stack_register(0)?) };
            self.reach_with(context, target, &[exception])?;
        }
        Ok(())
    }
}
