//! Guards, and the cold blocks that leave compiled code when they fail.

use std::sync::Arc;

use cortado_runtime::thread::offsets;
use cortado_ssa::{Args, Exit, Kind, Layout, Op, Reason, Test, Value, Vm};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use rustc_hash::FxHashMap;

use super::{Lowering, UNREACHABLE, type_of};
use crate::machine_code::Role;
use crate::queries::method_of_id;
use crate::support::{ExitFrame, ExitPoint, ExitState, Source, VirtualObject, routines};

/// One block for each distinct state. It takes the number of the guard that failed.
#[derive(Default)]
pub struct Exits {
    by_state: FxHashMap<(Layout, Args), usize>,
    all: Vec<SharedExit>,
}

struct SharedExit {
    block: ir::Block,
    state: Arc<ExitState>,
    stored: Vec<Value>,
}

/// Describes a state, numbering the values that have to be stored and the objects that have to be made.
#[derive(Default)]
struct Description {
    state: ExitState,
    stored: Vec<Value>,
    sources: FxHashMap<Value, Source>,
}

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
                let operands: Vec<_> = operands.iter().map(|&operand| self.get_for_failure(operand)).collect();
                self.call_stub(true, Some(self.graph[self.node].site), routine, &operands);
                self.f.ins().trap(UNREACHABLE);
            }
            Exit::Deoptimize(layout, reason) => self.jump_to_exit(layout, reason, state),
        }
        self.f.switch_to_block(passed);
    }

    /// A failure that deoptimises is not repeated. One that throws is noted, as `throw_null_pointer` says.
    fn is_unfailed_null_check(&self, test: Test, exit: Exit, operands: &[Value]) -> bool {
        let site = self.graph.sites[self.graph[self.node].site];
        matches!(test, Test::Compare(Kind::Ref, _))
            && self.graph.bits(operands[1]).is_some()
            && (matches!(exit, Exit::Deoptimize(..))
                || !self.queries.has_failed(site.method, site.at, Reason::Exception))
    }

    /// A length that has only just been read is read again, so that the check can compare with memory.
    fn get_for_failure(&mut self, operand: Value) -> ir::Value {
        let node = &self.graph[operand];
        let is_repeatable = node.op == Op::Length && self.previous == Some(operand);
        is_repeatable.then(|| self.memory_node(node.op, &node.args)).flatten().unwrap_or_else(|| self.get(operand))
    }

    pub(super) fn deoptimize(&mut self, layout: Layout, reason: Reason, state: &[Value]) {
        self.jump_to_exit(layout, reason, state);
        let rest = self.cold_block();
        self.f.switch_to_block(rest);
    }

    fn jump_to_exit(&mut self, layout: Layout, reason: Reason, values: &[Value]) {
        let index = *self.exits.by_state.entry((layout, values.into())).or_insert(self.exits.all.len());
        if index == self.exits.all.len() {
            let (block, Description { state, stored, .. }) = (self.cold_block(), self.describe(layout, values));
            self.f.append_block_param(block, I32);
            self.exits.all.push(SharedExit { block, state: Arc::new(state), stored });
        }
        let (exit, site) = (&self.exits.all[index], self.graph.sites[self.graph[self.node].site]);
        let (block, number) = (exit.block, self.f.ins().iconst(I32, self.out.exits.len() as i64));
        self.out.exits.push(ExitPoint {
            state: exit.state.clone(),
            reason,
            culprit: (method_of_id(site.method), site.at),
        });
        self.jump(block, &[number]);
    }

    fn describe(&self, layout: Layout, values: &[Value]) -> Description {
        let (layout, mut description) = (&self.graph.layouts[layout], Description::default());
        let sources: Vec<Source> = values.iter().map(|&value| self.source_of(value, &mut description)).collect();
        let mut sources = sources.into_iter();
        let sites: Vec<_> = self.graph.call_chain(layout.site).collect();
        for (site, registers) in sites.iter().rev().zip(&layout.frames) {
            let registers = registers.iter().copied().zip(&mut sources).collect();
            description.state.frames.push(ExitFrame { method: method_of_id(site.method), at: site.at, registers });
        }
        description.state.exception = sources.next();
        description
    }

    fn source_of(&self, value: Value, description: &mut Description) -> Source {
        if let Some(&source) = description.sources.get(&value) {
            return source;
        }
        let node = &self.graph[value];
        let source = match node.op {
            Op::Const(bits) => Source::Constant(self.graph.kind(value), bits),
            Op::Object(object) => Source::Cell(self.queries.cell_of(object)),
            Op::Virtual(shape) => {
                let contents = node.args.iter().map(|&arg| self.source_of(arg, description)).collect();
                let shape = self.graph.shapes[shape].clone();
                let cache = shape.boxing.map(|boxing| Source::Cell(self.queries.cell_of(boxing.cache)));
                description.state.objects.push(VirtualObject { shape, contents, cache });
                Source::Virtual(description.state.objects.len() as u32 - 1)
            }
            _ => {
                description.state.stored.push(self.graph.kind(value));
                description.stored.push(value);
                Source::Stored(description.stored.len() as u32 - 1)
            }
        };
        description.sources.insert(value, source);
        source
    }

    /// Fills in the shared blocks, once every guard is known.
    pub(super) fn finish_exits(&mut self) {
        let exits = std::mem::take(&mut self.exits.all);
        let Some(words) = exits.iter().map(|exit| exit.stored.len()).max() else { return };
        let (buffer, leave) = (self.new_slot(words.max(1)), self.cold_block());
        let number = self.f.append_block_param(leave, I32);
        for SharedExit { block, stored, .. } in exits {
            self.f.switch_to_block(block);
            for (index, value) in (0..).zip(stored) {
                let value = self.get(value);
                self.f.ins().stack_store(I64, value, buffer, 8 * index);
            }
            self.jump(leave, &[self.f.block_params(block)[0]]);
        }
        self.f.switch_to_block(leave);
        let buffer = self.f.ins().stack_addr(I64, buffer, 0);
        self.call_stub(true, None, &routines::deoptimize, &[number, buffer]);
        let result = self.graph.result.map(|kind| self.load_from_thread(type_of(kind), offsets::SCRATCH));
        self.f.ins().return_(result.as_slice());
    }
}
