//! Helps the register allocator with innermost loops that call nothing.
//!
//! Such a loop gets its own copy of each constant object that it accesses, which would otherwise be loaded at each use,
//! and of each integer from outside, which would otherwise share the fate of a value that calls force onto the stack.
//! A copy hides what it is from other passes, so this one comes last.

use rustc_hash::FxHashMap;

use super::region::{Region, for_each_loop};
use crate::analysis::Cfg;
use crate::{Block, Flow, Graph, Kind, Node, Op, Value};

/// How often a use must run for each entry to its loop.
const MIN_RUNS: f32 = 2.0;

fn calls(graph: &Graph, block: Block) -> bool {
    graph[block].nodes.iter().any(|&node| matches!(graph[node].op, Op::Call(_) | Op::CallIndirect))
}

pub fn run(graph: &mut Graph) {
    let has_calls = Cfg::new(graph).order.into_iter().any(|block| graph[block].frequency > 0.0 && calls(graph, block));
    for_each_loop(graph, |graph, region| {
        let is_hot = |&block: &Block| region.is_innermost && region.runs_per_entry(graph, block) >= MIN_RUNS;
        let hot: Vec<Block> = region.blocks().filter(is_hot).collect();
        if !hot.iter().any(|&block| calls(graph, block)) {
            copy_objects(graph, region, &hot);
            copy_integers(graph, region, if has_calls { &hot } else { &[] });
        }
        raise_poll(graph, region);
        false
    });
}

fn copy(graph: &mut Graph, region: &Region, value: Value) -> Value {
    graph.append(region.preheader, Node { op: Op::Copy, args: [value].into_iter().collect(), ..graph[value] })
}

fn copy_objects(graph: &mut Graph, region: &Region, hot: &[Block]) {
    let mut copies = FxHashMap::default();
    for node in hot.iter().flat_map(|&block| graph[block].nodes.clone()).collect::<Vec<_>>() {
        let is_access = matches!(
            graph[node].op,
            Op::Load(_) | Op::Store(_) | Op::LoadElement(_) | Op::StoreElement(_) | Op::Vector(..)
        );
        if let Some(&object) = graph[node].args.first().filter(|&&it| is_access && graph.known_object(it).is_some()) {
            graph[node].args[0] = *copies.entry(object).or_insert_with(|| copy(graph, region, object));
        }
    }
}

fn copy_integers(graph: &mut Graph, region: &Region, hot: &[Block]) {
    let nodes = hot.iter().flat_map(|&block| &graph[block].nodes).map(|&node| &graph[node]);
    let operands = nodes.flat_map(|node| node.inputs());
    let ends = hot.iter().map(|&block| &graph[block].end).filter(|end| end.flow != Flow::Jump);
    let is_wanted = |&value: &Value| {
        matches!(graph.kind(value), Kind::Int | Kind::Long)
            && region.is_invariant(value)
            && !graph.is_constant(value)
            && !graph[value].op.gives_vector()
            && !graph[region.preheader].nodes.contains(&value)
    };
    let mut copies = FxHashMap::default();
    for value in operands.chain(ends.flat_map(|end| &end.args)).copied().filter(is_wanted).collect::<Vec<_>>() {
        copies.entry(value).or_insert_with(|| copy(graph, region, value));
    }
    for block in region.blocks().filter(|_| !copies.is_empty()) {
        graph.map_operands(block, |value| *copies.get(&value).unwrap_or(&value));
    }
}

/// Makes a loop's poll its first node. From there, the slow path can enter the loop afresh with the objects' new
/// addresses, so within the loop they stay invariant.
fn raise_poll(graph: &mut Graph, region: &Region) {
    let mut nodes = region.blocks().flat_map(|block| graph[block].nodes.iter().map(move |&node| (block, node)));
    if let Some((block, poll)) =
        nodes.find(|&(_, node)| region.is_innermost && graph[node].op == Op::Poll { entry: false })
    {
        graph[block].nodes.retain(|&node| node != poll);
        graph[region.header].nodes.insert(0, poll);
    }
}
