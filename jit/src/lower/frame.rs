//! The words of the frame that the lowering manages itself. They are one stack slot to Cranelift, so a deoptimisation
//! finds any of them from one address.

use cortado_ssa::Value;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Function, InstBuilder, StackSlot, StackSlotData, StackSlotKind, UserStackMapEntry};

use super::{Lowering, type_of};

const WORD_SHIFT: u8 = 3;

#[derive(Clone, Copy)]
pub struct Word(pub u32);

pub struct Frame {
    slot: StackSlot,
}

impl Frame {
    pub fn new(function: &mut Function) -> Self {
        Self { slot: function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, WORD_SHIFT)) }
    }

    pub fn root(&self, word: Word) -> UserStackMapEntry {
        UserStackMapEntry { ty: I64, slot: self.slot, offset: word.0 << WORD_SHIFT }
    }
}

impl Lowering<'_> {
    pub(super) fn new_word(&mut self) -> Word {
        let size = &mut self.f.func.sized_stack_slots[self.frame.slot].size;
        Word(std::mem::replace(size, *size + (1 << WORD_SHIFT)) >> WORD_SHIFT)
    }

    pub(super) fn store_word(&mut self, word: Word, lowered: ir::Value) {
        self.f.ins().stack_store(I64, lowered, self.frame.slot, (word.0 << WORD_SHIFT) as i32);
    }

    /// Reads what has been stored for `value`.
    pub(super) fn load_word(&mut self, word: Word, value: Value) -> ir::Value {
        self.f.ins().stack_load(I64, type_of(self.graph.kind(value)), self.frame.slot, (word.0 << WORD_SHIFT) as i32)
    }

    pub(super) fn first_word_address(&mut self) -> ir::Value {
        self.f.ins().stack_addr(I64, self.frame.slot, 0)
    }
}
