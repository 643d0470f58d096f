//! Has instructions read a value where it first was, so that its copies become needless: not from a register that it
//! was moved to, nor from the stack slot that it was just stored in. A constant address becomes a displacement.

use cranelift_entity::SecondaryMap;
use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};
use smallvec::SmallVec;

use super::insn::{Registers, address, move_to, set_address, sized, valid};
use super::{Function, Insn, Label};

/// `rorx` by this much multiplies a small enough value by 8.
const SCALING_ROTATION: i32 = 61;

/// What a whole register is known to equal, or its low half for a slot that is given with 32 bits.
#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Copy { register: Register, of: Register },
    Constant { register: Register, value: i32 },
    Slot { register: Register, offset: i64 },
}

#[derive(Clone, Default)]
struct Known {
    facts: SmallVec<[Fact; 8]>,
    /// The registers whose upper halves are 0.
    narrow: Registers,
}

pub fn run(function: &mut Function) {
    let narrow = narrow_at_starts(function);
    // Facts go only along edges that lead forward, so a block has them once every way into it has been seen.
    let (mut waiting, mut incoming) = (function.entries(), SecondaryMap::<Label, Option<Known>>::new());
    for (label, block) in &mut function.blocks {
        let fresh = Known { narrow: narrow[label], ..Known::default() };
        let mut known = incoming[label].take().filter(|_| waiting[label] == 0).unwrap_or(fresh);
        let mut pass_on = |known: &Known, target: Label| {
            waiting[target] -= 1;
            incoming[target].get_or_insert_with(|| known.clone()).meet(known);
        };
        block.insns.retain_mut(|insn| {
            let Some(simpler) = known.simplify(*insn) else { return false };
            *insn = simpler;
            known.learn(insn);
            insn.target.inspect(|&target| pass_on(&known, target));
            true
        });
        block.continuations().for_each(|next| pass_on(&known, next));
    }
}

fn narrow_after(insn: &Insn, before: Registers) -> Registers {
    let is_narrow = insn.effects.zero_extends || insn.as_move().is_some_and(|(_, source)| before.has(source));
    (before - insn.effects.changes) | if is_narrow { Registers::of(insn.op0_register()) } else { Registers::NONE }
}

fn narrow_at_starts(function: &Function) -> SecondaryMap<Label, Registers> {
    let (mut at_starts, mut changed) = (SecondaryMap::with_default(Registers::ALL), true);
    at_starts[Function::ENTRY] = Registers::NONE;
    while std::mem::take(&mut changed) {
        for (label, block) in &function.blocks {
            let mut narrow = at_starts[label];
            let mut pass_on = |narrow: Registers, target: Label| {
                let common = narrow.common(at_starts[target]);
                changed |= std::mem::replace(&mut at_starts[target], common) != common && target <= label;
            };
            for insn in &block.insns {
                narrow = narrow_after(insn, narrow);
                insn.target.inspect(|&target| pass_on(narrow, target));
            }
            block.continuations().for_each(|next| pass_on(narrow, next));
        }
    }
    at_starts
}

/// The fact that holds after a move to or from a stack slot.
fn slot_fact(insn: &Insn) -> Option<Fact> {
    let (_, offset) =
        insn.simple_address().filter(|&(base, _)| base == Register::RSP && insn.mnemonic() == Mnemonic::Mov)?;
    Some(Fact::Slot { register: insn.register(0).or(insn.register(1))?, offset })
}

impl Known {
    fn meet(&mut self, other: &Self) {
        self.facts.retain(|fact| other.facts.contains(fact));
        self.narrow = self.narrow.common(other.narrow);
    }

    /// The whole register that `register` is a copy of.
    fn original(&self, register: Register) -> Option<Register> {
        self.facts.iter().find_map(|&fact| match fact {
            Fact::Copy { register: copy, of } if copy == register.full_register() => Some(of),
            _ => None,
        })
    }

    /// Gives `None` for an instruction that would change nothing.
    fn simplify(&self, insn: Insn) -> Option<Insn> {
        let insn = if self.facts.is_empty() { insn } else { self.substitute(insn) };
        let insn = self.cheaper_form(&insn).map_or(insn, |x86| insn.with(x86));
        match insn.as_move() {
            Some((target, source)) if target.is_gpr64() || self.narrow.has(source) => {
                let (target, source) = (target.full_register(), source.full_register());
                let is_there = target == source || self.original(target) == Some(source);
                (!is_there)
                    .then(|| if insn.op0_register() == target { insn } else { insn.with(move_to(target, source)) })
            }
            _ if insn.effects.stores && slot_fact(&insn).is_some_and(|fact| self.facts.contains(&fact)) => None,
            _ => Some(insn),
        }
    }

    fn substitute(&self, insn: Insn) -> Insn {
        let mut x86 = *insn;
        for operand in (0..insn.op_count()).filter(|operand| insn.effects.free_operands >> operand & 1 == 1) {
            if let Some(original) = self.original(insn.op_register(operand)) {
                x86.set_op_register(operand, sized(original, insn.op_register(operand)));
            }
        }
        if insn.op_kinds().any(|kind| kind == OpKind::Memory) {
            let base = self.original(insn.memory_base()).unwrap_or(insn.memory_base());
            let index =
                self.original(insn.memory_index()).filter(|&it| it != Register::RSP).unwrap_or(insn.memory_index());
            let displacement = insn.memory_displacement64() as i64;
            let absolute = self.facts.iter().find_map(|&fact| match fact {
                Fact::Constant { register, value } if register == base && insn.effects.accesses => {
                    value.checked_add(displacement.try_into().ok()?)
                }
                _ => None,
            });
            let (base, displacement) = absolute.map_or((base, displacement), |it| (Register::None, it.into()));
            set_address(&mut x86, address(base, index, insn.memory_index_scale(), displacement));
        }
        if x86 == *insn { insn } else { insn.with(x86) }
    }

    fn cheaper_form(&self, insn: &Insn) -> Option<Instruction> {
        let target = insn.register(0)?;
        match insn.mnemonic() {
            Mnemonic::Lea if (insn.memory_index(), insn.memory_displacement64()) == (Register::None, 0) => {
                insn.memory_base().is_gpr().then(|| move_to(target, insn.memory_base()))
            }
            Mnemonic::Rorx if insn.constant() == Some(SCALING_ROTATION) => {
                let source = insn.register(1).filter(|&source| source.is_gpr64() && self.narrow.has(source))?;
                Some(valid(Instruction::with2(Code::Lea_r64_m, target, address(Register::None, source, 8, 0))))
            }
            Mnemonic::Mov if let Some(Fact::Slot { offset: wanted, .. }) = slot_fact(insn) => {
                self.facts.iter().find_map(|&fact| match fact {
                    Fact::Slot { register, offset } if offset == wanted && register.size() >= target.size() => {
                        Some(move_to(target, register))
                    }
                    _ => None,
                })
            }
            _ => None,
        }
    }

    fn learn(&mut self, insn: &Insn) {
        let (changes, stores) = (insn.effects.changes, insn.effects.stores);
        // A call changes the stack pointer too, so no slot is remembered across a collection.
        let may_write = |offset: i64| match insn.simple_address() {
            Some((Register::RSP, at)) => at < offset + 8 && offset < at + insn.memory_size().size() as i64,
            _ => true,
        };
        self.facts.retain(|&mut fact| match fact {
            Fact::Copy { register, of } => !changes.has(register) && !changes.has(of),
            Fact::Constant { register, .. } => !changes.has(register),
            Fact::Slot { register, offset } => {
                !(changes.has(register) || changes.has(Register::RSP) || (stores && may_write(offset)))
            }
        });
        self.narrow = narrow_after(insn, self.narrow);
        let constant = insn.constant().filter(|&value| value >= 0 && insn.mnemonic() == Mnemonic::Mov);
        self.facts.extend(match (insn.as_move(), insn.register(0).zip(constant)) {
            (Some((register, of)), _) => register.is_gpr64().then_some(Fact::Copy { register, of }),
            (_, Some((register, value))) => Some(Fact::Constant { register: register.full_register(), value }),
            _ => slot_fact(insn),
        });
    }
}
