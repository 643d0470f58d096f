//! Machine code to blocks.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction};

use super::{Block, Function, Insn, Label};
use crate::machine_code::MachineCode;

/// That of the widest constant.
pub const DATA_ALIGNMENT: usize = 16;

/// Cranelift's sequences for a remainder, a minimum and a maximum branch over their edge cases, which get this share.
const EDGE_CASE: f32 = 0.01;

fn end_of(code: &MachineCode) -> usize {
    code.spans.last().map_or(0, |span| span.range.end as usize)
}

/// The bytes of the table that follows an indirect jump.
fn table_of(code: &MachineCode, jump: &Instruction) -> std::ops::Range<usize> {
    let span = code.span_at(jump.ip32()).expect("a jump is in a span");
    jump.next_ip() as usize..code.spans[span].range.end as usize
}

fn table_targets(code: &MachineCode, jump: &Instruction) -> impl Iterator<Item = u64> {
    let table = table_of(code, jump);
    let entries = code.bytes[table.clone()].as_chunks().0.iter();
    entries.map(move |&entry| (table.start as u64).wrapping_add_signed(i32::from_le_bytes(entry).into()))
}

pub fn instructions(code: &MachineCode) -> impl Iterator<Item = Instruction> {
    let mut decoder = Decoder::new(64, &code.bytes[..end_of(code)], DecoderOptions::NONE);
    std::iter::from_fn(move || {
        let x86 = decoder.can_decode().then(|| decoder.decode())?;
        assert!(!x86.is_invalid(), "there is no instruction at offset {}", x86.ip());
        if x86.is_jmp_near_indirect() {
            let next = table_of(code, &x86).end;
            decoder.set_position(next).expect("the table is inside the code");
            decoder.set_ip(next as u64);
        }
        Some(x86)
    })
}

/// The offsets at which basic blocks start, in order. The last is the end of the instructions.
fn leaders(code: &MachineCode, instructions: &[Instruction]) -> Vec<u64> {
    let mut leaders = vec![0, end_of(code) as u64];
    leaders.extend(code.calls.iter().filter_map(|call| call.landing_pad).map(u64::from));
    for x86 in instructions {
        match x86.flow_control() {
            FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch => {
                leaders.extend([x86.near_branch_target().min(end_of(code) as u64), x86.next_ip()]);
            }
            FlowControl::IndirectBranch => {
                leaders.extend(table_targets(code, x86).chain([table_of(code, x86).end as u64]))
            }
            FlowControl::Return | FlowControl::Exception => leaders.push(x86.next_ip()),
            _ => {}
        }
    }
    leaders.sort_unstable();
    leaders.dedup();
    leaders
}

pub fn decode(code: &MachineCode) -> Function {
    let instructions: Vec<Instruction> = instructions(code).collect();
    let leaders = leaders(code, &instructions);
    let label = |offset: u64| Label::new(leaders.partition_point(|&leader| leader <= offset) - 1);
    let data_start = end_of(code) / DATA_ALIGNMENT * DATA_ALIGNMENT;
    let mut function = Function { blocks: PrimaryMap::new(), data: code.bytes[data_start..].to_vec() };
    let mut frequencies = SecondaryMap::new();
    let mut detour = 0..0;
    let (mut rest, mut calls) = (&instructions[..], code.calls.iter().enumerate());

    for &end in &leaders[1..] {
        let (own, this) = (rest.partition_point(|x86| x86.ip() < end), function.blocks.next_key());
        let mut block = Block { insns: Vec::with_capacity(own), next: Some(label(end)), ..Block::default() };
        for &(mut x86) in rest.split_off(..own).unwrap_or_default() {
            let span = code.span_at(x86.ip32());
            let (share, mark) =
                (if detour.contains(&x86.ip()) { EDGE_CASE } else { 1.0 }, span.and_then(|span| code.spans[span].mark));
            frequencies[this] = mark.map(|mark| mark.frequency * share).or(frequencies[this]);
            if x86.is_jcc_short_or_near()
                && span.is_some()
                && code.span_at(x86.near_branch_target() as u32) == span
                && detour.end <= x86.ip()
            {
                detour = x86.next_ip()..x86.near_branch_target();
            }
            if x86.is_ip_rel_memory_operand() {
                // What lies before the constants is the table of the jump that ends this block.
                let table = function.data.len().next_multiple_of(size_of::<i32>()) as u64;
                let offset = x86.ip_rel_memory_address();
                x86.set_memory_displacement64(if offset < end_of(code) as u64 {
                    table
                } else {
                    offset - data_start as u64
                });
            }
            let insn = match x86.flow_control() {
                FlowControl::UnconditionalBranch => {
                    block.next = Some(label(x86.near_branch_target()));
                    continue;
                }
                FlowControl::ConditionalBranch => Insn::new(x86).leading_to(Some(label(x86.near_branch_target()))),
                FlowControl::Call | FlowControl::IndirectCall => {
                    let (index, call) = calls.next().expect("Cranelift lists every call");
                    assert_eq!(call.return_offset, x86.next_ip32());
                    Insn::calling(x86, index, call.role).leading_to(call.landing_pad.map(|pad| label(pad.into())))
                }
                FlowControl::IndirectBranch => {
                    let start = function.data.len().next_multiple_of(size_of::<i32>());
                    function.data.resize(start + table_of(code, &x86).len(), 0);
                    (block.next, block.table) = (None, Some((table_targets(code, &x86).map(label).collect(), start)));
                    Insn::new(x86)
                }
                FlowControl::Return | FlowControl::Exception => {
                    block.next = None;
                    Insn::new(x86)
                }
                _ => Insn::new(x86),
            };
            block.insns.push(insn.within(span));
        }
        function.blocks.push(block);
    }
    // Beyond the instructions lie only the traps of checks that cannot fail.
    let trap = function.blocks.push(Block { insns: vec![Insn::new(Instruction::with(Code::Ud2))], ..Block::default() });
    frequencies[trap] = Some(0.0);
    assign_frequencies(&mut function, &frequencies);
    join_across_cold_exits(&mut function);
    function
}

/// A block that has no marks only makes the moves of an edge.
fn assign_frequencies(function: &mut Function, marked: &SecondaryMap<Label, Option<f32>>) {
    let mut inflow = SecondaryMap::<Label, f32>::new();
    for (label, block) in &mut function.blocks {
        let limit = block.next.and_then(|next| marked[next]).unwrap_or(f32::MAX);
        block.frequency = marked[label].unwrap_or(inflow[label].min(limit));
        block.successors().for_each(|successor| inflow[successor] += block.frequency);
    }
}

fn join_across_cold_exits(function: &mut Function) {
    let (entries, blocks) = (function.entries(), &mut function.blocks);
    for label in blocks.keys() {
        while let Some(next) = blocks[label].next.filter(|&next| entries[next] == 1 && next > label)
            && blocks[label].insns.last().and_then(|last| last.target).is_none_or(|exit| blocks[exit].frequency == 0.0)
            && (blocks[label].frequency == 0.0) == (blocks[next].frequency == 0.0)
        {
            let (absorbed, block) = (std::mem::take(&mut blocks[next]), &mut blocks[label]);
            block.insns.extend(absorbed.insns);
            (block.next, block.table) = (absorbed.next, absorbed.table);
        }
    }
}
