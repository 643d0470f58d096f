//! Which registers matter at each point. What only a needless instruction reads does not.

use cranelift_entity::SecondaryMap;
use iced_x86::Register;

use super::insn::Registers;
use super::{Block, Function, Insn, Label};

/// The frame pointer and the thread, which callees and signal handlers use unasked.
const PINNED: [Register; 2] = [Register::RBP, Register::R15];

pub struct Liveness {
    pub at_start: SecondaryMap<Label, Registers>,
    pinned: Registers,
}

impl Insn {
    pub fn is_needless(&self, live_after: Registers) -> bool {
        self.effects.is_plain && self.target.is_none() && !self.effects.changes.meets(live_after)
    }
}

impl Liveness {
    pub fn new(function: &Function) -> Self {
        let at_start = SecondaryMap::with_capacity(function.blocks.len());
        let (mut this, mut changed) = (Self { at_start, pinned: Registers::all_of(&PINNED) }, true);
        while std::mem::take(&mut changed) {
            for (label, block) in function.blocks.iter().rev() {
                let live = block.insns.iter().rfold(this.at_end(block), |live, insn| this.before(insn, live));
                changed |= std::mem::replace(&mut this.at_start[label], live) != live;
            }
        }
        this
    }

    pub fn at_end(&self, block: &Block) -> Registers {
        block.continuations().fold(self.pinned, |live, next| live | self.at_start[next])
    }

    pub fn before(&self, insn: &Insn, live_after: Registers) -> Registers {
        if insn.is_needless(live_after) {
            return live_after;
        }
        (live_after - insn.effects.kills) | insn.effects.reads | self.at_target(insn) | self.pinned
    }

    pub fn at_target(&self, insn: &Insn) -> Registers {
        insn.target.map_or(Registers::NONE, |target| self.at_start[target])
    }

    /// What is live after each of the block's instructions.
    pub fn after_each(&self, block: &Block) -> Vec<Registers> {
        let mut live = self.at_end(block);
        let mut all: Vec<_> = block
            .insns
            .iter()
            .rev()
            .map(|insn| {
                let after = live;
                live = self.before(insn, after);
                after
            })
            .collect();
        all.reverse();
        all
    }
}
