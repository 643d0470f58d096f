//! Removes the instructions whose results are dead, and makes one of two neighbours where a register only joins them.

use iced_x86::{Code, Instruction, Mnemonic, Register};

use super::insn::{Registers, address, set_address, sized, valid};
use super::{Function, Insn, Liveness};

pub fn run(function: &mut Function, liveness: &Liveness) {
    for block in function.blocks.values_mut() {
        let mut live = liveness.at_end(block);
        let mut earlier = std::mem::take(&mut block.insns);
        block.insns.reserve(earlier.len());
        while let Some(insn) = earlier.pop() {
            let Some(insn) = alone(insn, live) else { continue };
            match earlier.last_mut().and_then(|first| Some((fuse(first, &insn, live)?, first))) {
                Some(((fused, rest), first)) => {
                    *first = fused;
                    earlier.extend(rest);
                }
                None => {
                    live = liveness.before(&insn, live);
                    block.insns.push(insn);
                }
            }
        }
        block.insns.reverse();
    }
}

/// What the instruction adds to its first operand, if that is a constant and nothing wants the flags.
fn addend(insn: &Insn, live: Registers) -> Option<i32> {
    let constant = insn.register(0).and(insn.constant()).filter(|_| !live.meets(Registers::FLAGS))?;
    match insn.mnemonic() {
        Mnemonic::Add => Some(constant),
        Mnemonic::Sub => constant.checked_neg(),
        _ => None,
    }
}

/// The instruction, unless it changes nothing that is `live` after it.
fn alone(insn: Insn, live: Registers) -> Option<Insn> {
    let is_idle = insn.op0_register().is_gpr64()
        && (addend(&insn, live) == Some(0) || insn.as_move().is_some_and(|(target, source)| target == source));
    (!is_idle && !insn.is_needless(live)).then_some(insn)
}

/// What replaces two instructions: one, or two that have one register fewer.
fn fuse(first: &Insn, second: &Insn, live: Registers) -> Option<(Insn, Option<Insn>)> {
    let link = first.register(0).filter(|_| first.effects.is_plain)?;
    if let (Some((_, source)), Some(addend)) = (first.as_move(), addend(second, live))
        && let target = second.op0_register()
        && target == sized(link, target)
        && link.size() >= target.size()
    {
        let code = if target.is_gpr32() { Code::Lea_r32_m } else { Code::Lea_r64_m };
        let sum = address(source.full_register(), Register::None, 1, addend.into());
        return Some((second.with(valid(Instruction::with2(code, target, sum))), None));
    }
    if (live - second.effects.kills).has(link) {
        return None;
    }
    retarget(first, second)
        .or_else(|| Some((read_in_place(first, second).or_else(|| slot_in_place(first, second))?, None)))
}

/// Has the first instruction put its result where the second would move it.
fn retarget(first: &Insn, second: &Insn) -> Option<(Insn, Option<Insn>)> {
    use Mnemonic::*;
    let (link, (target, source)) = (first.op0_register(), second.as_move().or(second.as_scaling())?);
    let only_defines = matches!(first.mnemonic(), Mov | Movzx | Movsx | Movsxd | Lea | Rorx);
    (only_defines && source == link.full_register() && source != target).then_some(())?;
    let rest = second.as_scaling().map(|_| second.edited(|x86| x86.set_memory_index(target)));
    Some((first.edited(|x86| x86.set_op0_register(sized(target, link))), rest))
}

/// Has a comparison or a call read from memory what the first instruction loads for it.
fn read_in_place(load: &Insn, user: &Insn) -> Option<Insn> {
    let (link, memory) = (load.as_load()?, load.address());
    let pick = |narrow, wide| if link.is_gpr32() { narrow } else { wide };
    let fused = match (user.mnemonic(), user.register(0)?, user.register(1)) {
        (Mnemonic::Cmp, lhs, Some(rhs)) if rhs == link && lhs != link => {
            Instruction::with2(pick(Code::Cmp_r32_rm32, Code::Cmp_r64_rm64), lhs, memory)
        }
        (Mnemonic::Cmp, lhs, Some(rhs)) if lhs == link && rhs != link => {
            Instruction::with2(pick(Code::Cmp_rm32_r32, Code::Cmp_rm64_r64), memory, rhs)
        }
        (Mnemonic::Cmp, lhs, None) if lhs == link => {
            Instruction::with2(pick(Code::Cmp_rm32_imm32, Code::Cmp_rm64_imm32), memory, user.constant()?)
        }
        (Mnemonic::Call, entry, _) if entry == link && load.target.is_none() && !user.passes(link) => {
            Instruction::with1(Code::Call_rm64, memory)
        }
        _ => return None,
    };
    Some(user.with(valid(fused)).leading_to(user.target.or(load.target)))
}

/// Has an instruction name the stack slot whose address the first instruction computes for it.
fn slot_in_place(lea: &Insn, user: &Insn) -> Option<Insn> {
    let link = lea.op0_register();
    let is_slot = lea.code() == Code::Lea_r64_m && lea.memory_base() == Register::RSP;
    (is_slot && user.simple_address() == Some((link, 0)) && user.call.is_none()).then_some(())?;
    Some(user.edited(|x86| set_address(x86, lea.address()))).filter(|fused| !fused.effects.reads.has(link))
}
