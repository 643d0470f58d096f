//! Spills and stack maps. At a safepoint every live reference is in a stack slot, and at a call every number too: the
//! register allocator does not know frequencies, and would keep what crosses one call on the stack everywhere.
//!
//! A value that lives across a call on a hot path has a [*home*](super::homes) slot, written once where it is defined.
//! So has one that would only be in the way in a crowded loop. Any other is written only on the rare path that needs it, and read back at once.

use cortado_ssa::analysis::{Cfg, Loops};
use cortado_ssa::{Block, Flow, Graph, Kind, Node, Op, Value};
use cranelift_codegen::ir;
use cranelift_entity::{EntitySet, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::frame::Word;
use super::{Lowering, type_of};

/// A call is seldom made if it has less than this share of its loop's iterations.
const SELDOM: f32 = 0.2;
/// With so many values of one class live at once, registers run short.
const CROWD: usize = 8;

#[derive(Default)]
pub struct Roots {
    /// The values to spill around each node.
    live: FxHashMap<Value, Vec<Value>>,
    crossing: EntitySet<Value>,
    needs_home: EntitySet<Value>,
    /// Shared by all slow paths.
    spare_slots: Vec<Word>,
    /// Whether the unit calls anything or loops. If not, it needs no check at its entry.
    pub is_leaf: bool,
}

/// The values that may have to be spilled, densely numbered.
struct Candidates<'a> {
    graph: &'a Graph,
    all: Vec<Value>,
    numbers: SecondaryMap<Value, Option<u32>>,
}

impl Candidates<'_> {
    fn add_uses(&self, live: &mut FixedBitSet, args: &[Value]) {
        for &arg in args {
            match self.numbers[arg] {
                Some(number) => live.insert(number as usize),
                None if matches!(self.graph[arg].op, Op::Virtual(_)) => self.add_uses(live, &self.graph[arg].args),
                None => {}
            }
        }
    }

    /// The values that live through a loop whose `busy` blocks do not work with them, and have too many others.
    fn bystanders(
        &self,
        header: Block,
        busy: &[Block],
        live_in: &SecondaryMap<Block, FixedBitSet>,
        housed: &EntitySet<Value>,
    ) -> Vec<Value> {
        let graph = self.graph;
        let homeless = |block: Block| live_in[block].ones().map(|it| self.all[it]).filter(|&it| !housed.contains(it));
        let is_floating = |value: Value| matches!(graph.kind(value), Kind::Float | Kind::Double);
        let is_crowded = [false, true].map(|class| {
            let count = |block: Block| homeless(block).filter(|&it| is_floating(it) == class).count();
            busy.iter().any(|&block| count(block) + graph[block].params.len() >= CROWD)
        });
        let mut used = FixedBitSet::with_capacity(self.all.len());
        for data in busy.iter().map(|&block| &graph[block]) {
            let working = data.nodes.iter().map(|&node| &graph[node]).filter(|node| !matches!(node.op, Op::Virtual(_)));
            working.for_each(|node| self.add_uses(&mut used, node.inputs()));
            self.add_uses(&mut used, &data.end.args);
        }
        let is_idle = |value: Value| self.numbers[value].is_some_and(|number| !used.contains(number as usize));
        homeless(header).filter(|&it| is_crowded[usize::from(is_floating(it))] && is_idle(it)).collect()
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

pub fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::CallIndirect | Op::Leaf(..))
}

impl Roots {
    pub fn new(graph: &Graph, cfg: &Cfg, loops: &Loops, cold: &EntitySet<Block>) -> Self {
        let is_seldom = |block: Block| {
            let header = loops.innermost(block).map(|index| loops.all[index].header);
            cold.contains(block)
                || header.is_some_and(|header| graph[block].frequency < SELDOM * graph[header].frequency)
        };
        let is_candidate = |value: &Value| match graph[*value] {
            Node { op: Op::Virtual(_), .. } | Node { kind: None, .. } => false,
            Node { op, .. } => !op.gives_vector(),
        };
        let defined = cfg.order.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].nodes));
        let all: Vec<Value> = defined.copied().filter(is_candidate).collect();
        let mut numbers = SecondaryMap::new();
        (0..).zip(&all).for_each(|(number, &value)| numbers[value] = Some(number));
        let candidates = Candidates { graph, all, numbers };

        let mut live_in: SecondaryMap<Block, FixedBitSet> = SecondaryMap::new();
        let live_out = |live_in: &SecondaryMap<Block, FixedBitSet>, block: Block| {
            let mut live = FixedBitSet::with_capacity(candidates.all.len());
            graph[block].end.targets.iter().for_each(|&target| live.union_with(&live_in[target]));
            live
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order.iter().rev() {
                let mut live = live_out(&live_in, block);
                candidates.step_back(block, &mut live, |_, _| {});
                changed |= live != live_in[block];
                live_in[block] = live;
            }
        }

        let mut roots = Self { is_leaf: true, ..Self::default() };
        for &block in &cfg.order {
            let is_hot = !is_seldom(block) && graph[block].end.flow != Flow::Unreachable;
            candidates.step_back(block, &mut live_out(&live_in, block), |node, live| {
                let op = graph[node].op;
                roots.is_leaf &= !matches!(op, Op::Call(_) | Op::CallIndirect | Op::Routine { .. });
                if op.is_safepoint() || is_call(op) {
                    let live = live.ones().map(|number| candidates.all[number]);
                    let live: Vec<Value> = live.filter(|&it| is_call(op) || graph.kind(it) == Kind::Ref).collect();
                    roots.crossing.extend(live.iter().copied());
                    if is_hot && is_call(op) {
                        roots.needs_home.extend(live.iter().copied());
                    }
                    roots.live.insert(node, live);
                }
            });
        }
        for natural in &loops.all {
            let busy: Vec<Block> = natural.blocks.iter().copied().filter(|&block| !cold.contains(block)).collect();
            let bystanders = candidates.bystanders(natural.header, &busy, &live_in, &roots.needs_home);
            roots.needs_home.extend(bystanders);
        }
        roots
    }
}

/// The values that live across one call, each in its slot.
pub struct Spilled(Vec<(Value, Word)>);

impl Lowering<'_> {
    pub(super) fn define(&mut self, value: Value, lowered: ir::Value) {
        if self.roots.needs_home.contains(value) {
            return self.store_at_home(value, lowered);
        }
        if !self.roots.crossing.contains(value) {
            self.values[value] = Some(lowered);
            return;
        }
        let variable = self.f.declare_var(type_of(self.graph.kind(value)));
        self.f.def_var(variable, lowered);
        self.variables[value] = Some(variable);
    }

    /// Puts the values that live across the current node in slots.
    pub(super) fn spill(&mut self) -> Spilled {
        let mut spare = 0;
        let live = self.roots.live.get(&self.node).cloned().unwrap_or_default();
        let place = |value: Value| {
            let slot = self.homes.slots[value].unwrap_or_else(|| {
                if spare == self.roots.spare_slots.len() {
                    let slot = self.new_word();
                    self.roots.spare_slots.push(slot);
                }
                let (lowered, slot) = (self.get(value), self.roots.spare_slots[spare]);
                self.store_word(slot, lowered);
                spare += 1;
                slot
            });
            (value, slot)
        };
        Spilled(live.into_iter().map(place).collect())
    }

    pub(super) fn attach_stack_map(&mut self, call: ir::Inst, spilled: &Spilled) {
        let references = spilled.0.iter().filter(|&&(value, _)| self.graph.kind(value) == Kind::Ref);
        let entries = references.map(|&(_, slot)| self.frame.root(slot));
        self.f.func.dfg.append_user_stack_map_entries(call, entries);
    }

    /// Reads back the values that have no home. The others are read where they are next used.
    pub(super) fn reload(&mut self, spilled: &Spilled) {
        self.forget_loaded(is_call(self.graph[self.node].op));
        for &(value, slot) in &spilled.0 {
            if let Some(variable) = self.variables[value] {
                let lowered = self.load_word(slot, value);
                self.f.def_var(variable, lowered);
            }
        }
    }
}
