//! Lowers a block: its gate and parameters, each of its nodes, and its end.

use cortado_runtime::thread::offsets;
use cortado_ssa::analysis::{Cfg, Loops};
use cortado_ssa::{Block, Flow, Kind, Op, Value};
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_frontend::Switch;

use super::{Lowering, UNREACHABLE};
use crate::machine_code::{Mark, Part, Role};

impl Lowering<'_> {
    /// A floating-point constant takes two instructions to make, so those that loops use are made once, on entry.
    fn make_loop_constants(&mut self, cfg: &Cfg, loops: &Loops) {
        let graph = self.graph;
        let nodes =
            cfg.order.iter().filter(|&&block| loops.innermost(block).is_some()).flat_map(|&block| &graph[block].nodes);
        let ends =
            cfg.order.iter().filter(|&&block| loops.innermost(block).is_some() && graph[block].end.flow != Flow::Jump);
        let operands = nodes.map(|&node| &graph[node]).flat_map(|node| node.inputs());
        for &operand in operands.chain(ends.flat_map(|&block| &graph[block].end.args)) {
            if matches!(graph.kind(operand), Kind::Float | Kind::Double)
                && graph.bits(operand).is_some_and(|bits| bits != 0)
            {
                self.values[operand] = Some(self.get(operand));
            }
        }
    }

    pub(super) fn block(&mut self, block: Block, cfg: &Cfg, loops: &Loops) {
        let (data, lowered) = (&self.graph[block], self.target(block));
        (self.is_cold, self.fresh, self.previous) = (self.cold.contains(block), None, None);
        if self.is_cold {
            self.f.set_cold_block(lowered);
        }
        self.wide_indices.clear();
        self.inherit_loaded(block, cfg);
        if let [from] = cfg.predecessors[block][..] {
            self.tested_hubs[block] = self.tested_hubs[from];
        }
        if let Some(gate) = self.gates[block] {
            if self.is_cold {
                self.f.set_cold_block(gate);
            }
            self.f.switch_to_block(gate);
            let entries = cfg.predecessors[block].iter().filter(|&&from| !cfg.retreats(from, block));
            self.attribute(Part::End(block), entries.map(|&from| self.graph[from].frequency).sum());
            self.preload(block, loops);
            let params = self.f.block_params(gate).to_vec();
            self.jump(lowered, &params);
        }
        self.block = block;
        self.f.switch_to_block(lowered);
        self.attribute(data.nodes.first().map_or(Part::End(block), |&first| Part::Node(first)), data.frequency);
        let params = self.f.block_params(lowered).to_vec();
        for (&param, lowered) in data.params.iter().rev().zip(params.into_iter().rev()) {
            let lowered = if block == self.graph.entry { self.detach(lowered) } else { lowered };
            self.define(param, lowered);
        }
        if block == self.graph.entry {
            self.make_loop_constants(cfg, loops);
        }

        for (position, &node) in data.nodes.iter().enumerate() {
            self.fence_new_object(Some(node));
            (self.following, self.homes.main_path) = (&data.nodes[position + 1..], self.f.current_block());
            let is_caught = data.end.flow == Flow::Catch && Some(&node) == data.nodes.last();
            (self.node, self.catch) = (node, is_caught.then(|| self.target(data.end.targets[1])));
            self.attribute(Part::Node(node), data.frequency);
            let op = self.graph[node].op;
            if let Some(result) =
                self.lower_node(op, &self.graph[node].args).filter(|_| self.graph[node].kind.is_some())
            {
                self.define(node, result);
            }
            (self.previous, self.tested_hubs[block]) = (Some(node), None);
            if op.is_safepoint() {
                self.fresh = matches!(op, Op::New(_) | Op::NewArray(_)).then_some(node);
            }
        }
        self.fence_new_object(None);
        self.catch = None;
        self.attribute(Part::End(block), data.frequency);
        self.homes.main_path = self.f.current_block();
        self.end(block, cfg);
        self.bequeath_loaded(block);
    }

    /// Says what the instructions that follow are for, and how often they run.
    fn attribute(&mut self, part: Part, frequency: f32) {
        let mark = Mark { part, role: Role::Plain, frequency };
        self.mark = (mark, self.marks.add(mark));
        self.f.set_srcloc(self.mark.1);
    }

    /// Gives a role to the instructions that `emit` adds.
    pub(super) fn in_role<T>(&mut self, role: Role, emit: impl FnOnce(&mut Self) -> T) -> T {
        self.f.set_srcloc(self.marks.add(Mark { role, ..self.mark.0 }));
        let result = emit(self);
        self.f.set_srcloc(self.mark.1);
        result
    }

    fn end(&mut self, block: Block, cfg: &Cfg) {
        let end = &self.graph[block].end;
        let targets: Vec<ir::Block> = end.targets.iter().map(|&target| self.target(target)).collect();
        match &end.flow {
            Flow::Jump | Flow::Catch => {
                let args = self.get_all(&end.args);
                let gate = self.gates[end.targets[0]].filter(|_| !cfg.retreats(block, end.targets[0]));
                self.jump(gate.unwrap_or(targets[0]), &args);
            }
            Flow::Branch(test) => {
                let is_likely = self.graph[end.targets[0]].frequency >= self.graph[end.targets[1]].frequency;
                self.branch(*test, &end.args, targets[0], targets[1], is_likely);
            }
            Flow::Switch(keys) => {
                // Cranelift's keys are unsigned, so they count from the lowest.
                let (mut switch, lowest) = (Switch::new(), keys.first().copied().unwrap_or(0));
                keys.iter()
                    .zip(&targets)
                    .for_each(|(&key, &target)| switch.set_entry(key.abs_diff(lowest).into(), target));
                let key = self.get(end.args[0]);
                let key =
                    if lowest == 0 { key } else { self.f.ins().iadd_imm_s(key, i64::from(lowest.wrapping_neg())) };
                switch.emit(&mut self.f, key, targets[keys.len()]);
            }
            Flow::Return => {
                let result = self.get_all(&end.args);
                self.f.ins().return_(&result);
            }
            Flow::Unreachable => _ = self.f.ins().trap(UNREACHABLE),
        }
    }

    /// Gives the node's result, if it has one.
    fn lower_node(&mut self, op: Op, args: &[Value]) -> Option<ir::Value> {
        match op {
            Op::Param | Op::Const(_) | Op::Object(_) => unreachable!("{op:?} is in no block"),
            Op::Checkpoint(_) | Op::Virtual(_) | Op::KeepAlive => None,
            Op::Consume => {
                let value = self.get(args[0]);
                self.store_to_thread(offsets::SCRATCH, value);
                None
            }
            Op::Copy => Some(self.get_detached(args[0])),
            Op::Unary(op) => Some(self.unary(op, args[0])),
            Op::Binary(op) => Some(self.binary(op, args[0], args[1])),
            Op::Vector(storage, lanes) => self.vector_node(storage, lanes, args),
            Op::Select(test) => Some(self.select(test, args)),
            Op::Guard { test, holds, exit } => {
                self.guard(test, holds, exit, args);
                None
            }
            Op::Deoptimize(layout, reason) => {
                self.deoptimize(layout, reason, args);
                None
            }
            Op::New(_)
            | Op::NewArray(_)
            | Op::Box(_)
            | Op::Lock
            | Op::Unlock
            | Op::LoadHub(_)
            | Op::LoadInterfaceMethod(..)
            | Op::RecordType(_) => self.object_node(op, args),
            Op::Call(_)
            | Op::CallIndirect
            | Op::Routine { .. }
            | Op::OrElse(_)
            | Op::Leaf(..)
            | Op::Throw
            | Op::Poll { .. } => self.call_node(op, args),
            _ => self.memory_node(op, args),
        }
    }
}
