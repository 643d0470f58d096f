//! Finds the methods whose result depends on their arguments alone.
//!
//! Once a call of such a method has returned, the same call would return the same again, and so need not be made.

use cortado_regcode::{Callee, Insn};
use cortado_runtime::MethodRef;
use cortado_runtime::link::LinkedCall;

use super::inlining::is_opaque;

/// The most methods that are looked at for one answer.
const MAX_METHODS: usize = 8;

pub fn is_pure(method: MethodRef) -> bool {
    let mut reached = vec![method];
    let mut next = 0;
    while let Some(&caller) = reached.get(next) {
        let Some(code) = caller.code().filter(|_| !is_opaque(caller) && next < MAX_METHODS) else {
            return false;
        };
        for insn in &code.register.insns {
            match insn {
                Insn::Const { .. } | Insn::Move { .. } | Insn::Unary { .. } | Insn::Binary { .. } => {}
                Insn::Branch { .. } | Insn::Jump { .. } | Insn::Switch { .. } => {}
                Insn::LoopHeader | Insn::Return { .. } => {}
                Insn::Invoke(call) if matches!(call.callee, Callee::Static(_)) => {
                    let linked = LinkedCall::peek(caller, call.callee).filter(|it| it.is_settled_for(caller));
                    let Some(callee) = linked.map(|linked| linked.dispatch.method()) else { return false };
                    reached.extend((!reached.contains(&callee)).then_some(callee));
                }
                _ => return false,
            }
        }
        // A handler could turn the depth of the stack into a result.
        if !code.register.handlers.is_empty() {
            return false;
        }
        next += 1;
    }
    true
}
