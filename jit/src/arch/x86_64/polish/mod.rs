//! Reworks Cranelift's machine code for x86-64.
//!
//! Cranelift knows no frequencies, copies the thread and the stack pointer before each use, compares nothing in memory,
//! and makes every jump long. So its code is decoded into blocks, improved with the registers that it already has, and
//! assembled again. The frame, and what is in it at each call, stay as they are.

mod addresses;
mod assemble;
mod decode;
mod fusion;
mod insn;
mod layout;
mod liveness;
mod null_checks;
mod prefetches;
mod propagation;
#[cfg(test)]
mod tests;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use iced_x86::{Formatter, IntelFormatter};
use insn::Insn;
use liveness::Liveness;

use crate::machine_code::MachineCode;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Label(u32);
entity_impl!(Label);

/// Instructions that are entered only at the first. They may be left earlier than at the last, but only for cold code.
#[derive(Default)]
struct Block {
    insns: Vec<Insn>,
    /// Where control goes after the last instruction. Whether that takes a jump is for the layout to say.
    next: Option<Label>,
    /// The targets of the indirect jump that ends the block, and the offset in `data` of their table.
    table: Option<(Vec<Label>, usize)>,
    /// 0 for cold code.
    frequency: f32,
}

struct Function {
    blocks: PrimaryMap<Label, Block>,
    /// Constants and jump tables. The address in a RIP-relative operand is an offset into this.
    data: Vec<u8>,
}

impl Block {
    /// Where the block goes once it has run to its end.
    fn continuations(&self) -> impl Iterator<Item = Label> {
        self.next.into_iter().chain(self.table.iter().flat_map(|(targets, _)| targets).copied())
    }

    fn successors(&self) -> impl Iterator<Item = Label> {
        self.insns.iter().filter_map(|insn| insn.target).chain(self.continuations())
    }
}

impl Function {
    const ENTRY: Label = Label(0);

    /// The number of edges into each block.
    fn entries(&self) -> SecondaryMap<Label, u32> {
        let mut entries = SecondaryMap::with_capacity(self.blocks.len());
        self.blocks.values().flat_map(Block::successors).for_each(|successor| entries[successor] += 1);
        entries
    }
}

pub fn polish(code: MachineCode) -> MachineCode {
    // These are calls for what only old processors lack, and have no mark.
    if !code.relocations.is_empty() {
        return code;
    }
    let polished = polish_for(&code, assemble::has_jump_erratum());
    MachineCode { listing: code.listing.map(|_| disassemble(&polished)), ..polished }
}

fn polish_for(code: &MachineCode, has_jump_erratum: bool) -> MachineCode {
    let mut function = decode::decode(code);
    propagation::run(&mut function);
    let mut liveness = Liveness::new(&function);
    fusion::run(&mut function, &liveness);
    null_checks::run(&mut function, &liveness, code);
    addresses::run(&mut function, &mut liveness);
    fusion::run(&mut function, &liveness);
    prefetches::run(&mut function, code);
    assemble::assemble(layout::arrange(function), code, has_jump_erratum)
}

/// The instructions of polished code, one to a line.
fn disassemble(code: &MachineCode) -> String {
    let (mut text, mut formatter) = (String::new(), IntelFormatter::new());
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    for x86 in decode::instructions(code) {
        text += &format!("{:#6x}  ", x86.ip());
        formatter.format(&x86, &mut text);
        if let Some((_, handler)) = code.null_checks.iter().find(|check| u64::from(check.0) == x86.ip()) {
            text += &format!("  ; if null, {handler:#x}");
        }
        text.push('\n');
    }
    text
}
