//! Copies blocks, and then restores the SSA form.
//!
//! Until [`Copier::finish`], a value of a copied block is a variable that the block and each of its copies assign, and
//! edges may be critical. So a pass only has to redirect edges, such that each new path matches an old one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::region::{Region, for_each_loop};
use crate::analysis::Cfg;
use crate::{Args, Block, BlockData, End, Flow, Graph, Op, Value, Vm};

#[derive(Default)]
pub struct Copier {
    variables: FxHashSet<Value>,
    /// A variable's value at the end of a block.
    versions: FxHashMap<(Block, Value), Value>,
    /// The parameters that have been added, in order, and have no arguments yet.
    merges: Vec<(Block, Value)>,
}

/// One copy of a loop's blocks. Its latches still jump to the original header.
pub struct Iteration {
    pub blocks: FxHashMap<Block, Block>,
}

/// Visits loops as [`for_each_loop`] does, for a pass that copies parts of them.
pub fn transform_loops(
    graph: &mut Graph,
    vm: &dyn Vm,
    mut visit: impl FnMut(&mut Graph, &Region, &mut Copier) -> Option<()>,
) -> bool {
    let mut copier = Copier::default();
    let changed = for_each_loop(graph, |graph, region| visit(graph, region, &mut copier).is_some());
    if changed {
        copier.finish(graph);
        super::simplify(graph, vm);
    }
    changed
}

impl Copier {
    /// The copy has the same targets, and only the nodes that `keep` accepts.
    pub fn block(&mut self, graph: &mut Graph, block: Block, frequency: f32, keep: impl Fn(Value) -> bool) -> Block {
        let (original, copy) = (graph[block].clone(), graph.new_block(frequency));
        let mut copy_all = |values: Vec<Value>| {
            let copies = values.into_iter().filter(|&value| keep(value)).map(|value| {
                let new = graph.nodes.push(graph[value].clone());
                self.variables.insert(value);
                self.versions.extend([((block, value), value), ((copy, value), new)]);
                new
            });
            copies.collect()
        };
        let (params, nodes) = (copy_all(original.params), copy_all(original.nodes));
        graph[copy] = BlockData { params, nodes, end: original.end, frequency };
        graph.map_operands(copy, |value| self.versions.get(&(copy, value)).copied().unwrap_or(value));
        copy
    }

    /// Copies a loop's blocks at `share` of their frequencies, without the nodes in `omit`.
    pub fn iteration(&mut self, graph: &mut Graph, region: &Region, share: f32, omit: &[Value]) -> Iteration {
        let mut copy = |block| self.block(graph, block, graph[block].frequency * share, |node| !omit.contains(&node));
        let blocks: FxHashMap<Block, Block> = region.blocks().map(|block| (block, copy(block))).collect();
        for &copy in blocks.values() {
            for target in graph[copy].end.targets.iter_mut().filter(|target| **target != region.header) {
                *target = blocks.get(target).copied().unwrap_or(*target);
            }
        }
        Iteration { blocks }
    }

    /// The copy of `value` that one of the blocks has.
    pub fn copy_of(&self, mut blocks: impl Iterator<Item = Block>, value: Value) -> Value {
        *blocks.find_map(|block| self.versions.get(&(block, value))).expect("the value's block has been copied")
    }

    /// Leaves parameters that have only one value, for the clean-up.
    fn finish(mut self, graph: &mut Graph) {
        split_critical_edges(graph);
        let cfg = Cfg::new(graph);
        for &block in &cfg.order {
            for position in 0..graph[block].nodes.len() {
                let node = graph[block].nodes[position];
                let args = std::mem::take(&mut graph[node].args);
                graph[node].args = args.into_iter().map(|arg| self.version(graph, &cfg, block, arg)).collect();
            }
            let args = std::mem::take(&mut graph[block].end.args);
            graph[block].end.args = args.into_iter().map(|arg| self.version(graph, &cfg, block, arg)).collect();
        }
        while !self.merges.is_empty() {
            for (block, variable) in std::mem::take(&mut self.merges) {
                for &from in &cfg.predecessors[block] {
                    let arg = self.version(graph, &cfg, from, variable);
                    graph[from].end.args.push(arg);
                }
            }
        }
    }

    /// What a use of `value` in a block stands for. A block that assigns a variable does so before it uses it.
    fn version(&mut self, graph: &mut Graph, cfg: &Cfg, block: Block, value: Value) -> Value {
        if !self.variables.contains(&value) {
            return value;
        }
        let mut at = block;
        let version = loop {
            match (self.versions.get(&(at, value)), &cfg.predecessors[at][..]) {
                (Some(&version), _) => break version,
                (None, &[only]) => at = only,
                (None, _) => {
                    self.merges.push((at, value));
                    break graph.add_param(at, graph.kind(value), graph[value].ty);
                }
            }
        };
        self.versions.extend([((at, value), version), ((block, value), version)]);
        version
    }
}

impl Iteration {
    pub fn continue_at(&self, graph: &mut Graph, region: &Region, target: Block) {
        region.latches.iter().for_each(|latch| graph[self.blocks[latch]].end.targets[0] = target);
    }
}

/// The nodes that mark a block as a loop's header, which a copy outside the loop does without.
pub fn header_marks(graph: &Graph, header: Block) -> Vec<Value> {
    let is_mark = |node: &Value| matches!(graph[*node].op, Op::Checkpoint(_) | Op::Poll { entry: false });
    graph[header].nodes.iter().copied().filter(is_mark).collect()
}

pub fn drop_marks(graph: &mut Graph, header: Block) {
    let marks = header_marks(graph, header);
    graph[header].nodes.retain(|node| !marks.contains(node));
}

/// Shares a target's frequency among its edges in proportion to that of their sources.
fn split_critical_edges(graph: &mut Graph) {
    let cfg = Cfg::new(graph);
    for &target in cfg.order.iter().filter(|&&target| cfg.predecessors[target].len() > 1) {
        let total: f32 = cfg.predecessors[target].iter().map(|&from| graph[from].frequency).sum();
        for &from in &cfg.predecessors[target] {
            if graph[from].end.flow != Flow::Jump {
                let share = graph[from].frequency / total.max(f32::MIN_POSITIVE);
                let edge = graph.new_block(graph[target].frequency * share);
                graph[edge].end = End::jump(target, Args::new());
                graph[from].end.targets.iter_mut().filter(|old| **old == target).for_each(|old| *old = edge);
            }
        }
    }
}
