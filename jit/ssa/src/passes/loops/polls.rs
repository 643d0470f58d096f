//! Removes the poll from an innermost counted loop that is short, after a guard that it is if that is not certain.
//!
//! The loop around it keeps its own poll, and so does any loop that calls this code.

use super::preheader::{Preheader, Requirement};
use super::region::{Region, for_each_loop};
use crate::{BinaryOp, Condition, Graph, Op, Reason, Vm};

/// The most nodes that a loop may run without a poll: under a millisecond even if one in thirty misses every cache.
const MAX_UNPOLLED_COST: usize = 1 << 18;
/// How many times longer than its average a loop is guessed to be at most.
const MARGIN: f32 = 8.0;

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    for_each_loop(graph, |graph, region| {
        if is_short(graph, vm, region) == Some(true) {
            graph.blocks[region.header].nodes.retain(|&node| !matches!(graph.nodes[node].op, Op::Poll { .. }));
        }
        false
    });
}

fn is_short(graph: &mut Graph, vm: &dyn Vm, region: &Region) -> Option<bool> {
    let most = MAX_UNPOLLED_COST / region.copying_cost(graph)?.max(1);
    let is_likely = region.runs_per_entry(graph, region.header) * MARGIN <= most as f32;
    let mut front = Preheader::new(graph, vm, region);
    let counter = front.counter(region)?;
    if let Some(trips) = counter.constant_trips(front.out.graph) {
        return Some(trips <= most as i64);
    }
    let rate = front.out.graph.integer(counter.low.step)? - front.out.graph.integer(counter.high.step)?;
    let widest = front.out.graph.int(i32::try_from(rate * most as i64).ok().filter(|_| is_likely)?);
    let mut requirements = counter.termination(&mut front.out);
    // A difference that wraps to a small one is negative, and then the loop does not run.
    let gap = front.out.binary(BinaryOp::ISub, counter.high.first, counter.low.first);
    requirements.push(Requirement::ints(gap, Condition::BelowOrEq, widest));
    Some(front.require(&requirements, Reason::LongLoop))
}
