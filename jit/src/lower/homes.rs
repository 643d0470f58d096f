//! Reads a value back from its home slot where it is used, and not after each call that it outlives.
//!
//! That keeps it out of the register allocator's way. What has been loaded serves until the next safepoint, and a loop
//! that has no safepoint loads what it needs in its gate.

use cortado_ssa::analysis::{Cfg, Loop, Loops};
use cortado_ssa::{Block, Graph, Kind, Op, Value};
use cranelift_codegen::ir;
use cranelift_entity::SecondaryMap;

use super::Lowering;
use super::frame::Word;

type Loaded = Vec<(Value, ir::Value)>;

#[derive(Default)]
pub struct Homes {
    pub slots: SecondaryMap<Value, Option<Word>>,
    pub loaded: Loaded,
    at_ends: SecondaryMap<Block, Loaded>,
    /// Where the current node starts. What is loaded on its side paths is not kept.
    pub main_path: Option<ir::Block>,
}

fn starts_with_poll(graph: &Graph, block: Block) -> bool {
    graph[block].nodes.first().is_some_and(|&first| graph[first].op == Op::Poll { entry: false })
}

/// Whether no object can move without the loop being entered again.
fn is_quiet(graph: &Graph, natural: &Loop) -> bool {
    let nodes = natural.blocks.iter().flat_map(|&block| &graph[block].nodes);
    nodes.skip(starts_with_poll(graph, natural.header).into()).all(|&node| !graph[node].op.is_safepoint())
}

impl Lowering<'_> {
    pub(super) fn store_at_home(&mut self, value: Value, lowered: ir::Value) {
        let home = self.new_word();
        self.store_word(home, lowered);
        self.homes.slots[value] = Some(home);
        self.homes.loaded.push((value, lowered));
    }

    pub(super) fn load_from_home(&mut self, value: Value) -> Option<ir::Value> {
        self.homes.slots[value].map(|home| self.load_word(home, value))
    }

    pub(super) fn get_from_home(&mut self, value: Value) -> Option<ir::Value> {
        self.homes.slots[value]?;
        if let Some(&(_, lowered)) = self.homes.loaded.iter().rfind(|&&(loaded, _)| loaded == value) {
            return Some(lowered);
        }
        let lowered = self.load_from_home(value)?;
        if self.f.current_block() == self.homes.main_path {
            self.homes.loaded.push((value, lowered));
        }
        Some(lowered)
    }

    /// Forgets what a safepoint has outdated, or after a call everything.
    pub(super) fn forget_loaded(&mut self, is_call: bool) {
        self.homes.loaded.retain(|&(value, _)| !is_call && self.graph.kind(value) != Kind::Ref);
    }

    /// Starts a block with what all the ways into it have loaded. A way that is not lowered yet has nothing.
    pub(super) fn inherit_loaded(&mut self, block: Block, cfg: &Cfg) {
        let mut ways = cfg.predecessors[block].iter().map(|&from| &self.homes.at_ends[from]);
        self.homes.loaded = ways.next().cloned().unwrap_or_default();
        ways.for_each(|other| self.homes.loaded.retain(|loaded| other.contains(loaded)));
    }

    pub(super) fn bequeath_loaded(&mut self, block: Block) {
        self.homes.at_ends[block] = std::mem::take(&mut self.homes.loaded);
    }

    /// Loads what the loop at `header` works with, if it is quiet. The current block is its gate.
    pub(super) fn preload(&mut self, header: Block, loops: &Loops) {
        let graph = self.graph;
        let Some(natural) = loops.headed_by(header).filter(|natural| is_quiet(graph, natural)) else { return };
        self.homes.main_path = self.f.current_block();
        for &block in &natural.blocks {
            let nodes = graph[block].nodes.iter().map(|&node| &graph[node]);
            let operands = nodes.flat_map(|node| node.inputs());
            if !self.cold.contains(block) {
                operands.chain(&graph[block].end.args).for_each(|&operand| _ = self.get_from_home(operand));
            }
        }
    }
}
