//! Stack maps. At a safepoint every live reference is in a stack slot, and is read back afterwards.
//!
//! A reference that lives across a call on a hot path has a *home* slot, written once where it is defined. Any other
//! is written only inside the cold block of the slow path that needs it.

use cortado_ssa::analysis::Cfg;
use cortado_ssa::{Block, Flow, Graph, Kind, Op, Value};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, StackSlot, StackSlotData, StackSlotKind, UserStackMapEntry};
use cranelift_entity::{EntitySet, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Lowering;

#[derive(Default)]
pub struct Roots {
    /// The references that live across each safepoint.
    live: FxHashMap<Value, Vec<Value>>,
    crossing: EntitySet<Value>,
    needs_home: EntitySet<Value>,
    homes: SecondaryMap<Value, Option<StackSlot>>,
    /// Shared by all slow paths.
    spare_slots: Vec<StackSlot>,
    /// Whether the unit calls anything or loops. If not, it needs no check at its entry.
    pub is_leaf: bool,
}

/// The references that blocks define, densely numbered.
struct References<'a> {
    graph: &'a Graph,
    all: Vec<Value>,
    numbers: SecondaryMap<Value, Option<u32>>,
}

impl References<'_> {
    fn add_uses(&self, live: &mut FixedBitSet, args: &[Value]) {
        for &arg in args {
            match self.numbers[arg] {
                Some(number) => live.insert(number as usize),
                None if matches!(self.graph[arg].op, Op::Virtual(_)) => self.add_uses(live, &self.graph[arg].args),
                None => {}
            }
        }
    }

    /// From what is live after a block to what is live before it, passing what lives across each node to `visit`.
    fn step_back(&self, block: Block, live: &mut FixedBitSet, mut visit: impl FnMut(Value, &FixedBitSet)) {
        let data = &self.graph[block];
        self.add_uses(live, &data.end.args);
        for &node in data.params.iter().chain(&data.nodes).rev() {
            self.numbers[node].into_iter().for_each(|number| live.remove(number as usize));
            visit(node, live);
            self.add_uses(live, &self.graph[node].args);
        }
    }
}

impl Roots {
    pub fn new(graph: &Graph, cfg: &Cfg, cold: &EntitySet<Block>) -> Self {
        let defined = cfg.order.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].nodes));
        let all: Vec<Value> = defined
            .copied()
            .filter(|&it| graph[it].kind == Some(Kind::Ref) && !matches!(graph[it].op, Op::Virtual(_)))
            .collect();
        let mut numbers = SecondaryMap::new();
        (0..).zip(&all).for_each(|(number, &value)| numbers[value] = Some(number));
        let references = References { graph, all, numbers };

        let mut live_in: SecondaryMap<Block, FixedBitSet> = SecondaryMap::new();
        let live_out = |live_in: &SecondaryMap<Block, FixedBitSet>, block: Block| {
            let mut live = FixedBitSet::with_capacity(references.all.len());
            graph[block].end.targets.iter().for_each(|&target| live.union_with(&live_in[target]));
            live
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order.iter().rev() {
                let mut live = live_out(&live_in, block);
                references.step_back(block, &mut live, |_, _| {});
                changed |= live != live_in[block];
                live_in[block] = live;
            }
        }

        let mut roots = Self { is_leaf: true, ..Self::default() };
        for &block in &cfg.order {
            let is_hot = !cold.contains(block) && graph[block].end.flow != Flow::Unreachable;
            references.step_back(block, &mut live_out(&live_in, block), |node, live| {
                let op = graph[node].op;
                roots.is_leaf &= !matches!(op, Op::Call(_) | Op::CallIndirect | Op::Routine { .. });
                if op.is_safepoint() {
                    let live: Vec<Value> = live.ones().map(|number| references.all[number]).collect();
                    roots.crossing.extend(live.iter().copied());
                    if is_hot && matches!(op, Op::Call(_) | Op::CallIndirect) {
                        roots.needs_home.extend(live.iter().copied());
                    }
                    roots.live.insert(node, live);
                }
            });
        }
        roots
    }
}

/// The references of one safepoint, each in its slot.
pub struct Spilled(Vec<(Value, StackSlot)>);

impl Lowering<'_> {
    pub(super) fn new_slot(&mut self, words: usize) -> StackSlot {
        self.f.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words as u32, 3))
    }

    pub(super) fn define(&mut self, value: Value, lowered: ir::Value) {
        if !self.roots.crossing.contains(value) {
            self.values[value] = Some(lowered);
            return;
        }
        let variable = self.f.declare_var(I64);
        self.f.def_var(variable, lowered);
        self.variables[value] = Some(variable);
        if self.roots.needs_home.contains(value) {
            let home = self.new_slot(1);
            self.f.ins().stack_store(I64, lowered, home, 0);
            self.roots.homes[value] = Some(home);
        }
    }

    /// Puts the references that live across the current node in slots.
    pub(super) fn spill(&mut self) -> Spilled {
        let mut spare = 0;
        let live = self.roots.live.get(&self.node).cloned().unwrap_or_default();
        let place = |value: Value| {
            let slot = self.roots.homes[value].unwrap_or_else(|| {
                if spare == self.roots.spare_slots.len() {
                    let slot = self.new_slot(1);
                    self.roots.spare_slots.push(slot);
                }
                let (lowered, slot) = (self.get(value), self.roots.spare_slots[spare]);
                self.f.ins().stack_store(I64, lowered, slot, 0);
                spare += 1;
                slot
            });
            (value, slot)
        };
        Spilled(live.into_iter().map(place).collect())
    }

    pub(super) fn attach_stack_map(&mut self, call: ir::Inst, spilled: &Spilled) {
        let entries = spilled.0.iter().map(|&(_, slot)| UserStackMapEntry { ty: I64, slot, offset: 0 });
        self.f.func.dfg.append_user_stack_map_entries(call, entries);
    }

    /// Cranelift drops the loads of those that are not used before the next safepoint.
    pub(super) fn reload(&mut self, spilled: &Spilled) {
        for &(value, slot) in &spilled.0 {
            let lowered = self.f.ins().stack_load(I64, I64, slot, 0);
            self.f
                .def_var(self.variables[value].expect("a reference that crosses a safepoint has a variable"), lowered);
        }
    }
}
