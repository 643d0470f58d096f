//! Removes the loads whose results nothing uses, which Cranelift would emit all the same.

use cranelift_codegen::ir::{Function, Inst};
use cranelift_entity::EntitySet;

pub fn remove(function: &mut Function) {
    function.dfg.resolve_all_aliases();
    let (dfg, layout) = (&function.dfg, &function.layout);
    let all = || layout.blocks().flat_map(|block| layout.block_insts(block));
    let mut used = EntitySet::with_capacity(dfg.num_values());
    used.extend(all().flat_map(|inst| dfg.inst_values(inst)));
    let is_dead = |&inst: &Inst| {
        let opcode = dfg.insts[inst].opcode();
        opcode.can_load()
            && !opcode.can_store()
            && !opcode.other_side_effects()
            && !used.contains(dfg.first_result(inst))
    };
    for inst in all().filter(is_dead).collect::<Vec<_>>() {
        function.layout.remove_inst(inst);
    }
}
