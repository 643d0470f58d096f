//! Has each allocation fetch memory for those to come. The processor's own prefetcher stops at every page.

use iced_x86::{Code, Instruction, Register};

use super::insn::{address, valid};
use super::{Function, Insn};
use crate::machine_code::{MachineCode, Role};

/// In bytes past the top of the buffer: what the quickest allocation uses up during a few fetches from main memory.
const DISTANCE: i64 = 2560;

pub fn run(function: &mut Function, code: &MachineCode) {
    let is_bump = |insn: &Insn| {
        insn.role(code) == Some(Role::Allocation) && insn.effects.stores && insn.memory_base() == Register::R15
    };
    for block in function.blocks.values_mut().filter(|block| block.frequency > 0.0) {
        for at in (0..block.insns.len()).rev() {
            if let Some(top) = block.insns[at].register(1).filter(|_| is_bump(&block.insns[at])) {
                let prefetch = Instruction::with1(Code::Prefetchw_m8, address(top, Register::None, 1, DISTANCE));
                block.insns.insert(at, block.insns[at].with(valid(prefetch)));
            }
        }
    }
}
