//! Leaves a reference compressed where the hot code only reads and writes through it, as `[reference * 8 + offset]`.
//! A cold exit that needs the reference decompresses it on its way.

use iced_x86::{Code, Register};

use super::insn::{Registers, address, move_to, set_address};
use super::{Block, Function, Insn, Liveness};

/// Beyond this, the longer addresses cost more than the decompression.
const MAX_USES: usize = 4;
/// `rorx` by this much compresses a reference.
const COMPRESSING_ROTATION: i32 = 3;

pub fn run(function: &mut Function, liveness: &mut Liveness) {
    for label in function.blocks.keys() {
        let block = &function.blocks[label];
        if block.frequency == 0.0 || !block.insns.iter().any(|insn| insn.as_scaling().is_some()) {
            continue;
        }
        let live = liveness.after_each(block);
        let mut insns = std::mem::take(&mut function.blocks[label].insns);
        for at in 0..insns.len() {
            let Some((reference, source)) = insns[at].as_scaling() else { continue };
            let Some(length) = compressible_stretch(function, liveness, reference, &insns[at + 1..], &live[at + 1..])
            else {
                continue;
            };
            let decompression = insns[at].edited(|x86| x86.set_memory_index(reference));
            insns[at] = insns[at].with(move_to(reference, source));
            for insn in &mut insns[at + 1..][..length] {
                if needs_decompressing(insn, reference, liveness) {
                    let detour = function.blocks.push(Block {
                        insns: vec![decompression],
                        next: insn.target,
                        ..Block::default()
                    });
                    liveness.at_start[detour] = liveness.at_target(insn);
                    insn.target = Some(detour);
                }
                *insn = compressed_form(insn, reference).expect("the stretch has been checked");
            }
        }
        function.blocks[label].insns = insns;
    }
}

/// Whether the instruction can leave for code that uses the reference. `null` is the same in both forms.
fn needs_decompressing(insn: &Insn, reference: Register, liveness: &Liveness) -> bool {
    let faults_on_it = insn.effects.accesses && insn.memory_base() == reference;
    liveness.at_target(insn).has(reference) && !faults_on_it
}

/// How many instructions the reference lives for, if all of them can do with its compressed form.
fn compressible_stretch(
    function: &Function,
    liveness: &Liveness,
    reference: Register,
    insns: &[Insn],
    live: &[Registers],
) -> Option<usize> {
    let mut uses = 0;
    for (at, insn) in insns.iter().enumerate() {
        uses += usize::from(insn.effects.reads.has(reference));
        let is_cold = insn.target.is_none_or(|target| function.blocks[target].frequency == 0.0);
        (uses <= MAX_USES && insn.call.is_none() && (is_cold || !needs_decompressing(insn, reference, liveness)))
            .then_some(())?;
        compressed_form(insn, reference)?;
        if !(live[at] - insn.effects.kills).has(reference) {
            return Some(at + 1);
        }
    }
    None
}

fn compressed_form(insn: &Insn, reference: Register) -> Option<Insn> {
    if !insn.effects.reads.has(reference) || insn.as_zero_test() == Some(reference) {
        return Some(*insn);
    }
    if insn.code() == Code::VEX_Rorx_r64_rm64_imm8
        && insn.constant() == Some(COMPRESSING_ROTATION)
        && !insn.effects.accesses
    {
        return Some(insn.with(move_to(insn.op0_register(), reference)));
    }
    let (_, displacement) = insn.simple_address().filter(|&(base, _)| base == reference)?;
    let is_only_use = !insn.edited(|x86| x86.set_memory_base(Register::RSP)).effects.reads.has(reference);
    is_only_use.then(|| insn.edited(|x86| set_address(x86, address(Register::None, reference, 8, displacement))))
}
