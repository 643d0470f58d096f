//! Guards: a test, and a cold block that throws or leads to an exit.

use cortado_ssa::{Condition, Exit, Kind, Op, Reason, Test, Value};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, UNREACHABLE};
use crate::machine_code::Role;

impl Lowering<'_> {
    pub(super) fn guard(&mut self, test: Test, holds: bool, exit: Exit, args: &[Value]) {
        let (operands, state) = args.split_at(test.operands());
        let (passed, failed) = (self.new_block(), self.cold_block());
        // The state of an unlock's check lies before the unlock, so it is right only if that really failed.
        let checks_unlock = self.graph[operands[0]].op == Op::Unlock;
        if self.distrusts_guards && matches!(exit, Exit::Deoptimize(..)) && !checks_unlock {
            let always = self.f.ins().iconst(I32, 1);
            self.leave_if(always, failed, &[]);
        }
        let (yes, no) = if holds { (passed, failed) } else { (failed, passed) };
        let role = if self.is_unfailed_null_check(test, exit, operands) { Role::NullCheck } else { Role::Plain };
        self.in_role(role, |this| this.branch(test, operands, yes, no, holds));
        self.f.switch_to_block(failed);
        match exit {
            Exit::Throw(routine) => {
                // What turns out to be 0 or `null` tells the routine nothing.
                let telling = if matches!(test, Test::Compare(_, Condition::Ne)) { &[] } else { operands };
                let operands: Vec<_> = telling.iter().map(|&operand| self.get_for_failure(operand)).collect();
                self.call_stub(true, Some(self.graph[self.node].site), routine, &operands);
                self.f.ins().trap(UNREACHABLE);
            }
            Exit::Deoptimize(layout, reason) => self.jump_to_exit(layout, reason, state),
        }
        self.f.switch_to_block(passed);
    }

    /// A failure that deoptimises is not repeated. One that throws is noted, as `throw_null_pointer` says.
    fn is_unfailed_null_check(&self, test: Test, exit: Exit, operands: &[Value]) -> bool {
        matches!(test, Test::Compare(Kind::Ref, _))
            && self.graph.bits(operands[1]).is_some()
            && (matches!(exit, Exit::Deoptimize(..))
                || !self.graph.has_failed(self.queries, self.graph[self.node].site, Reason::Exception))
    }

    /// A length that has only just been read is read again, so that the check can compare with memory.
    fn get_for_failure(&mut self, operand: Value) -> ir::Value {
        let node = &self.graph[operand];
        let is_repeatable = node.op == Op::Length && self.previous == Some(operand);
        is_repeatable.then(|| self.memory_node(node.op, &node.args)).flatten().unwrap_or_else(|| self.get(operand))
    }
}
