//! Blocks to machine code, with the shortest encodings, and with padding where the processor repays it.

use std::arch::x86_64::__cpuid;
use std::sync::LazyLock;

use cranelift_entity::SecondaryMap;
use iced_x86::{Code, Encoder, FlowControl, Instruction, Mnemonic, OpKind};

use super::decode::DATA_ALIGNMENT;
use super::insn::valid;
use super::layout::Arranged;
use super::{Insn, Label};
use crate::machine_code::{Call, MachineCode, Span};

/// The bytes that a processor fetches, and caches decoded, as one.
const WINDOW: usize = 32;
/// A loop starts a window if it has at most this many instructions, and at least this many iterations.
const SMALL_LOOP: usize = 48;
const MIN_TRIPS: f32 = 8.0;
/// `cs`, which means nothing in 64-bit code. Unlike a `nop`, it takes no slot in the pipeline.
const IDLE_PREFIX: u8 = 0x2e;
const MAX_PREFIXES: usize = 4;
const MAX_LENGTH: usize = 15;
/// The sampler knows the first instructions of the prologue by their bytes.
const FIXED_PROLOGUE: usize = 2;
/// By length, from 1 (Intel's manual, volume 2, `NOP`).
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

/// Whether this is one of the Skylake family, which since a microcode update decodes a window anew each time if a jump
/// crosses or touches its end.
pub fn has_jump_erratum() -> bool {
    const MODELS: [u32; 7] = [0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6];
    static IS_AFFECTED: LazyLock<bool> = LazyLock::new(|| {
        let (vendor, signature) = (__cpuid(0).ebx.to_le_bytes(), __cpuid(1).eax);
        let (family, model) = (signature >> 8 & 0xf, signature >> 12 & 0xf0 | signature >> 4 & 0xf);
        vendor == *b"Genu" && family == 6 && MODELS.contains(&model)
    });
    *IS_AFFECTED
}

struct Item {
    insn: Insn,
    x86: Instruction,
    length: usize,
    is_hot: bool,
    starts_loop: bool,
    /// Of the prefixes, which come after the `nop`s.
    offset: usize,
    nops: usize,
    prefixes: usize,
}

impl Item {
    fn end(&self) -> usize {
        self.offset + self.prefixes + self.length
    }

    fn jump_target(&self) -> Option<Label> {
        self.insn.target.filter(|_| self.x86.op0_kind() == OpKind::NearBranch64)
    }

    fn transfers_control(&self) -> bool {
        self.x86.flow_control() != FlowControl::Next
    }

    /// Whether the processor takes this and a branch after it as one.
    fn fuses(&self) -> bool {
        use Mnemonic::*;
        matches!(self.x86.mnemonic(), Cmp | Test | Add | Sub | And)
    }
}

struct Listing {
    items: Vec<Item>,
    /// The position in `items` at which each block starts.
    starts: SecondaryMap<Label, usize>,
    encoder: Encoder,
}

pub fn assemble(arranged: Arranged, original: &MachineCode, has_jump_erratum: bool) -> MachineCode {
    let mut listing = Listing::new(&arranged);
    // Jumps start short and only ever grow, so this ends.
    while {
        listing.place(has_jump_erratum);
        listing.lengthen_jumps()
    } {}
    listing.encode(arranged, original)
}

fn length_of(encoder: &mut Encoder, x86: &Instruction) -> usize {
    encoder.encode(x86, 0).unwrap_or_else(|error| panic!("cannot encode {:?}: {error}", x86.code()))
}

/// The same instruction in fewer bytes, if there is a way.
fn shortest(insn: &Insn) -> Instruction {
    use Code::*;
    let mut x86 = **insn;
    if x86.op0_kind() == OpKind::NearBranch64 {
        x86.as_short_branch();
        x86.set_near_branch64(0);
    }
    // This stands where `rorx` did, and Cranelift keeps no flags across that.
    if let Some((target, _)) = insn.as_scaling().filter(|(target, source)| target == source) {
        return valid(Instruction::with2(Shl_rm64_imm8, target, 3));
    }
    let (code, kind) = match x86.code() {
        Add_rm32_imm32 | Add_EAX_imm32 => (Add_rm32_imm8, OpKind::Immediate8to32),
        Sub_rm32_imm32 | Sub_EAX_imm32 => (Sub_rm32_imm8, OpKind::Immediate8to32),
        And_rm32_imm32 | And_EAX_imm32 => (And_rm32_imm8, OpKind::Immediate8to32),
        Cmp_rm32_imm32 | Cmp_EAX_imm32 => (Cmp_rm32_imm8, OpKind::Immediate8to32),
        Add_rm64_imm32 | Add_RAX_imm32 => (Add_rm64_imm8, OpKind::Immediate8to64),
        Sub_rm64_imm32 | Sub_RAX_imm32 => (Sub_rm64_imm8, OpKind::Immediate8to64),
        And_rm64_imm32 | And_RAX_imm32 => (And_rm64_imm8, OpKind::Immediate8to64),
        Cmp_rm64_imm32 | Cmp_RAX_imm32 => (Cmp_rm64_imm8, OpKind::Immediate8to64),
        _ => return x86,
    };
    if let Ok(byte) = i8::try_from(x86.immediate32() as i32) {
        x86.set_code(code);
        x86.set_op1_kind(kind);
        x86.set_immediate8(byte as u8);
    }
    x86
}

impl Listing {
    fn new(Arranged { function, order }: &Arranged) -> Self {
        let mut this = Self { items: Vec::new(), starts: SecondaryMap::new(), encoder: Encoder::new(64) };
        let mut entered = SecondaryMap::<Label, f32>::new();
        for (position, &label) in order.iter().enumerate() {
            let block = &function.blocks[label];
            this.starts[label] = this.items.len();
            this.items.extend(block.insns.iter().map(|&insn| {
                let (x86, is_hot) = (shortest(&insn), block.frequency > 0.0);
                let length = length_of(&mut this.encoder, &x86);
                Item { insn, x86, length, is_hot, starts_loop: false, offset: 0, nops: 0, prefixes: 0 }
            }));
            // Padding in front of a block runs as often as the one before falls into it.
            let before = position.checked_sub(1).map(|it| &function.blocks[order[it]]);
            entered[label] = before.filter(|it| it.next.is_some()).map_or(0.0, |it| it.frequency);
        }
        for at in 0..this.items.len() {
            if let Some(head) = this.items[at].jump_target().filter(|_| this.items[at].is_hot)
                && at.checked_sub(this.starts[head]).is_some_and(|length| length < SMALL_LOOP)
                && function.blocks[head].frequency >= MIN_TRIPS * entered[head].max(1.0)
            {
                this.items[this.starts[head]].starts_loop = true;
            }
        }
        this
    }

    fn offset_of(&self, label: Label) -> usize {
        self.items[self.starts[label]].offset
    }

    fn place(&mut self, has_jump_erratum: bool) {
        let mut end = 0;
        for at in 0..self.items.len() {
            let item = &mut self.items[at];
            let offset = if item.starts_loop { usize::next_multiple_of(end, WINDOW) } else { end };
            (item.offset, item.nops, item.prefixes) = (offset, offset - end, 0);
            if has_jump_erratum && item.is_hot && item.transfers_control() {
                self.keep_within_window(at);
            }
            end = self.items[at].end();
        }
    }

    /// Moves a jump that crosses or touches the end of a window to the start of the next.
    fn keep_within_window(&mut self, jump: usize) {
        let is_fused = self.items[jump].x86.is_jcc_short_or_near() && self.items[jump - 1].fuses();
        let first = jump - usize::from(is_fused && !self.items[jump].starts_loop);
        let start = self.items[first].offset;
        if start / WINDOW == self.items[jump].end() / WINDOW {
            return;
        }
        // Only the instructions since the last jump, or the start of a loop, may move.
        let (mut wanted, mut earliest) = (WINDOW - start % WINDOW, first);
        while wanted > 0 && earliest > FIXED_PROLOGUE && !self.items[earliest].starts_loop {
            let Some(item) = Some(&mut self.items[earliest - 1]).filter(|it| !it.transfers_control()) else { break };
            item.prefixes = wanted.min(MAX_PREFIXES).min(MAX_LENGTH - item.length);
            (wanted, earliest) = (wanted - item.prefixes, earliest - 1);
        }
        self.items[first].nops += wanted;
        self.items[earliest].offset += if earliest == first { wanted } else { 0 };
        for at in earliest + 1..=jump {
            self.items[at].offset = self.items[at - 1].end() + self.items[at].nops;
        }
    }

    /// Whether any jump did not reach.
    fn lengthen_jumps(&mut self) -> bool {
        let mut changed = false;
        for at in 0..self.items.len() {
            let item = &self.items[at];
            let Some(target) = item.jump_target().filter(|_| item.x86.is_jcc_short() || item.x86.is_jmp_short()) else {
                continue;
            };
            if i8::try_from(self.offset_of(target) as isize - item.end() as isize).is_err() {
                let item = &mut self.items[at];
                item.x86.as_near_branch();
                (item.length, changed) = (length_of(&mut self.encoder, &item.x86), true);
            }
        }
        changed
    }

    fn encode(self, Arranged { mut function, order }: Arranged, original: &MachineCode) -> MachineCode {
        let (mut code, mut encoder) = (MachineCode::default(), Encoder::new(64));
        let end = self.items.last().map_or(0, Item::end);
        let data_start = end.next_multiple_of(DATA_ALIGNMENT);
        let mut last_span = None;
        for item in &self.items {
            for start in (0..item.nops).step_by(NOPS.len()) {
                NOPS[(item.nops - start).min(NOPS.len()) - 1].iter().for_each(|&byte| encoder.write_u8(byte));
            }
            (0..item.prefixes).for_each(|_| encoder.write_u8(IDLE_PREFIX));
            let (mut x86, target) = (item.x86, item.insn.target.map(|target| self.offset_of(target) as u32));
            let (start, end) = (item.offset as u32, item.end() as u32);
            if x86.is_ip_rel_memory_operand() {
                x86.set_memory_displacement64(x86.memory_displacement64() + data_start as u64);
            }
            match (item.insn.call, target) {
                (Some(call), landing_pad) => {
                    code.calls.push(Call { return_offset: end, landing_pad, ..original.calls[call as usize].clone() });
                }
                (_, Some(target)) if item.jump_target().is_some() => x86.set_near_branch64(target.into()),
                (_, handler) => code.null_checks.extend(handler.map(|handler| (start, handler))),
            }
            encoder.encode(&x86, (item.offset + item.prefixes) as u64).expect("it has been encoded before");
            match code.spans.last_mut().filter(|_| std::mem::replace(&mut last_span, item.insn.span) == item.insn.span)
            {
                Some(span) => span.range.end = end,
                None => {
                    let mark = item.insn.span.and_then(|span| original.spans[span as usize].mark);
                    code.spans.push(Span { range: start..end, mark });
                }
            }
        }
        for (targets, start) in order.iter().filter_map(|&label| function.blocks[label].table.as_ref()) {
            for (entry, &target) in function.data[*start..].as_chunks_mut().0.iter_mut().zip(targets) {
                *entry = (self.offset_of(target) as i32 - (data_start + start) as i32).to_le_bytes();
            }
        }
        code.bytes = encoder.take_buffer();
        assert_eq!(code.bytes.len(), end, "an instruction has changed its length");
        code.bytes.resize(data_start, 0);
        code.bytes.extend(function.data);
        code
    }
}
