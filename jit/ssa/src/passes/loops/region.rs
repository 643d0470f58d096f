//! A loop as the passes see it: with one way in, and knowing which values it defines.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::{Cfg, Loop, Loops};
use crate::{Block, End, Flow, Graph, Op, Value};

pub struct Region<'a> {
    pub cfg: &'a Cfg,
    pub natural: &'a Loop,
    pub header: Block,
    /// The one block outside the loop that jumps to the header.
    pub preheader: Block,
    pub latches: SmallVec<[Block; 2]>,
    pub is_innermost: bool,
    pub defined: FxHashSet<Value>,
    loops: &'a Loops,
    index: usize,
}

/// Visits each loop that is expected to run, inner loops first, and says whether any visit made a change.
///
/// Every visit sees the edges as they were before the first, so it may redirect only the edges of its own preheader
/// and of blocks that are in no other loop that it changes.
pub fn for_each_loop(graph: &mut Graph, mut visit: impl FnMut(&mut Graph, &mut Region) -> bool) -> bool {
    let mut cfg = Cfg::new(graph);
    if add_preheaders(graph, &cfg) {
        cfg = Cfg::new(graph);
    }
    let (cfg, loops) = (&cfg, &Loops::new(&cfg));
    let mut changed = false;
    for (index, natural) in loops.all.iter().enumerate().rev() {
        let (header, blocks) = (natural.header, &natural.blocks);
        let (latches, entries) = split_predecessors(cfg, header);
        if let [preheader] = entries[..]
            && graph[preheader].frequency > 0.0
            && graph[header].frequency > 0.0
        {
            let is_innermost = blocks.iter().all(|&block| loops.innermost(block) == Some(index));
            let values = blocks.iter().flat_map(|&block| graph[block].params.iter().chain(&graph[block].nodes));
            let defined = values.copied().collect();
            let mut region = Region { cfg, natural, header, preheader, latches, is_innermost, defined, loops, index };
            changed |= visit(graph, &mut region);
        }
    }
    changed
}

/// Into latches and entries.
fn split_predecessors(cfg: &Cfg, block: Block) -> (SmallVec<[Block; 2]>, SmallVec<[Block; 2]>) {
    cfg.predecessors[block].iter().copied().partition(|&from| cfg.retreats(from, block) && cfg.dominates(block, from))
}

fn add_preheaders(graph: &mut Graph, cfg: &Cfg) -> bool {
    let count = graph.blocks.len();
    for &header in cfg.order.iter().filter(|&&block| cfg.predecessors[block].len() > 2) {
        let (latches, entries) = split_predecessors(cfg, header);
        if !latches.is_empty() && entries.len() > 1 {
            let frequency = entries.iter().map(|&entry| graph[entry].frequency).sum();
            let preheader = forwarder(graph, header, frequency);
            entries.into_iter().for_each(|entry| graph[entry].end.targets[0] = preheader);
        }
    }
    graph.blocks.len() > count
}

/// A new block that takes what `target` does, and passes it on.
pub fn forwarder(graph: &mut Graph, target: Block, frequency: f32) -> Block {
    let block = graph.new_block(frequency);
    let params = graph[target].params.clone();
    let args = params.into_iter().map(|param| graph.add_param(block, graph.kind(param), graph[param].ty)).collect();
    graph[block].end = End::jump(target, args);
    block
}

impl<'a> Region<'a> {
    /// The one loop inside this one, if there is exactly one at any depth.
    pub fn only_inner_loop(&self) -> Option<&'a Loop> {
        let mut inner = self.blocks().skip(1).filter_map(|block| self.loops.headed_by(block));
        inner.next().filter(|_| inner.next().is_none())
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.natural.blocks.iter().copied()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.index, block)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.defined.contains(&value)
    }

    /// Whether every iteration that completes runs the block.
    pub fn always_runs(&self, block: Block) -> bool {
        self.latches.iter().all(|&latch| self.cfg.dominates(block, latch))
    }

    /// How often a block is expected to run each time the loop is entered.
    pub fn runs_per_entry(&self, graph: &Graph, block: Block) -> f32 {
        graph[block].frequency / graph[self.preheader].frequency
    }

    /// If the block's branch can leave the loop, the position of the target that does not.
    pub fn staying_target(&self, graph: &Graph, block: Block) -> Option<usize> {
        let End { flow: Flow::Branch(_), targets, .. } = &graph[block].end else { return None };
        targets.iter().position(|&target| !self.contains(target)).map(|leaving| 1 - leaving)
    }

    /// The number of nodes and branches, if the loop is innermost and copies of it would be cheap.
    pub fn copying_cost(&self, graph: &Graph) -> Option<usize> {
        self.is_innermost.then(|| self.cost_without_calls(graph))?
    }

    /// The number of nodes and branches, if there is no call, allocation, exception handler or vector among them.
    pub fn cost_without_calls(&self, graph: &Graph) -> Option<usize> {
        let block_cost = |block: Block| {
            let mut ops = graph[block].nodes.iter().map(|&node| graph[node].op);
            ops.try_fold(graph[block].end.targets.len().saturating_sub(1), |cost, op| match op {
                Op::Poll { .. } | Op::Checkpoint(_) | Op::KeepAlive => Some(cost),
                Op::Vector(..) => None,
                _ => (!op.is_safepoint()).then_some(cost + 1),
            })
        };
        self.blocks().map(block_cost).sum()
    }
}
