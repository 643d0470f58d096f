//! The promises that `RegisterCode` and `Liveness` make to the tiers.

use std::collections::BTreeSet;

use cortado_regcode::{Insn, InsnIndex, Kind, Liveness, Reg, RegisterCode, TypedReg};

type Live = BTreeSet<(Reg, Kind)>;

fn live(registers: Vec<TypedReg>) -> Live {
    assert!(registers.is_sorted_by(|a, b| a.reg < b.reg), "a register is live as two kinds: {registers:?}");
    registers.into_iter().map(|live| (live.reg, live.kind)).collect()
}

pub fn check(code: &RegisterCode) {
    let liveness = Liveness::compute(code);
    let parameters = live(code.parameter_registers().collect());
    assert!(live(liveness.before(code, InsnIndex(0))).is_subset(&parameters), "more than parameters are live\n{code}");
    assert_eq!(code.insns.len(), code.bytecode_offsets.len());
    for (at, insn) in (0..).map(InsnIndex).zip(&code.insns) {
        let mut needed = Live::new();
        let mut edge = |target: InsnIndex, defined: Option<TypedReg>| {
            assert!(target.0 > 0 && (target > at || code[target] == Insn::LoopHeader), "bad edge from {at}\n{code}");
            needed.extend(
                live(liveness.before(code, target)).iter().filter(|live| Some(live.0.holding(live.1)) != defined),
            );
        };
        insn.for_each_target(|target| edge(target, None));
        if insn.falls_through() {
            edge(at.next(), insn.def());
        }
        for handler in code.handlers_at(at).filter(|_| insn.can_throw()) {
            edge(handler.target, Some(handler.exception.holding(Kind::Ref)));
        }
        assert_eq!(live(liveness.across(code, at)), needed, "across {at}\n{code}");
        assert!(insn.def().is_none_or(|result| result.reg.0 < code.registers));
    }
}
