//! Leaves a null check to the access that follows it. Nothing is mapped at the lowest addresses, so through `null` the
//! access faults before it has any effect, and the signal's handler goes on where the branch would have.

use cortado_runtime::memory::NULL_ZONE;
use iced_x86::{ConditionCode, Register};

use super::{Function, Insn, Liveness};
use crate::machine_code::{MachineCode, Role};

/// The most instructions between a check and its access.
const MAX_DISTANCE: usize = 4;

pub fn run(function: &mut Function, liveness: &Liveness, code: &MachineCode) {
    for block in function.blocks.values_mut() {
        let mut insns = std::mem::take(&mut block.insns);
        let mut rest = &mut insns[..];
        while let Some(first) = rest.split_off_first_mut() {
            if let [branch, following @ ..] = rest
                && branch.is_jcc_short_or_near()
                && branch.condition_code() == ConditionCode::e
                && branch.role(code) == Some(Role::NullCheck)
                && let Some(access) =
                    first.as_zero_test().and_then(|object| find_access(object, branch, following, liveness))
            {
                following[access].target = branch.target;
                rest.split_off_first_mut();
            } else {
                block.insns.push(*first);
            }
        }
    }
}

/// The instructions before the access come to run through `null` too, so they may do nothing that the branch's target
/// could see, and read no object.
fn find_access(object: Register, branch: &Insn, following: &[Insn], liveness: &Liveness) -> Option<usize> {
    let is_harmless = |insn: &Insn| {
        insn.effects.is_plain
            && (!insn.effects.accesses || insn.memory_base() == Register::RSP)
            && !insn.effects.changes.has(object)
            && !insn.effects.changes.meets(liveness.at_target(branch))
    };
    let position = following.iter().take(MAX_DISTANCE + 1).position(|insn| !is_harmless(insn))?;
    let (base, displacement) = following[position].simple_address()?;
    (base == object && NULL_ZONE.contains(&(displacement as usize)) && following[position].call.is_none())
        .then_some(position)
}
