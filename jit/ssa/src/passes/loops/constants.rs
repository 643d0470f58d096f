//! Keeps the constant objects that a hot innermost loop accesses in registers.
//!
//! Such an object may move, so each use of the constant loads its address anew. A copy is an ordinary value, which the
//! collector updates. It hides which object it is from other passes, so this one comes last.

use rustc_hash::FxHashMap;

use super::region::for_each_loop;
use crate::{Graph, Node, Op, Value};

/// How often an access must run for each entry to its loop.
const MIN_RUNS: f32 = 3.0;

pub fn run(graph: &mut Graph) {
    for_each_loop(graph, |graph, region| {
        let hot =
            region.blocks().filter(|&block| region.is_innermost && region.runs_per_entry(graph, block) >= MIN_RUNS);
        let nodes: Vec<Value> = hot.flat_map(|block| graph[block].nodes.iter().copied()).collect();
        if nodes.iter().any(|&node| matches!(graph[node].op, Op::Call(_) | Op::CallIndirect)) {
            return false;
        }
        let mut copies = FxHashMap::default();
        for node in nodes {
            let is_access = matches!(
                graph[node].op,
                Op::Load(_) | Op::Store(_) | Op::LoadElement(_) | Op::StoreElement(_) | Op::Vector(..)
            );
            if let Some(&object) = graph[node].args.first().filter(|&&it| is_access && graph.known_object(it).is_some())
            {
                let copy = Node { op: Op::Copy, args: [object].into_iter().collect(), ..graph[object] };
                graph[node].args[0] = *copies.entry(object).or_insert_with(|| graph.append(region.preheader, copy));
            }
        }
        false
    });
}
