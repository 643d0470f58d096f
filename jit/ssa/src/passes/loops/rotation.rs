//! Copies the test at the top of a loop to just before it.
//!
//! Early on the copy only skips a loop that would not run, so that what is hoisted to the new preheader is needed at
//! least once. At the end it enters the body directly, which leaves the loop's own test at the bottom and saves a jump
//! in each iteration. Value numbering then folds the second copy, which the first has decided.

use super::copy::{Copier, header_marks, transform_loops};
use super::region::Region;
use crate::{Block, End, Graph, Op, Value, Vm};

/// The most nodes that are copied with a test.
const MAX_HEADER: usize = 16;

pub fn add_entry_tests(graph: &mut Graph, vm: &dyn Vm) {
    transform_loops(graph, vm, |graph, region, copier| {
        let can_repeat = |&node: &Value| match graph[node].op {
            Op::Guard { .. } | Op::Virtual(_) | Op::Checkpoint(_) | Op::Poll { .. } => true,
            op => op.is_pure() || op.reads().is_some(),
        };
        graph[region.header].nodes.iter().all(can_repeat).then_some(())?;
        let (test, stay) = copy_test(graph, region, copier)?;
        let chance = graph[graph[test].end.targets[stay]].frequency / graph[region.header].frequency;
        let preheader = graph.new_block(graph[test].frequency * chance.min(1.0));
        graph[preheader].end = End::jump(region.header, graph[region.preheader].end.args.clone());
        graph[test].end.targets[stay] = preheader;
        Some(())
    });
}

pub fn rotate(graph: &mut Graph, vm: &dyn Vm) {
    transform_loops(graph, vm, |graph, region, copier| {
        let ends_in_test = |&latch: &Block| {
            graph[latch].nodes.is_empty()
                && region.cfg.dominator(latch).is_some_and(|test| region.staying_target(graph, test).is_some())
        };
        (!region.latches.iter().all(ends_in_test)).then_some(())?;
        let (test, stay) = copy_test(graph, region, copier)?;
        graph[region.header].frequency = graph[graph[test].end.targets[stay]].frequency;
        Some(())
    });
}

/// Sends the preheader to a copy of the header. Gives that, and the position of its target in the loop.
fn copy_test(graph: &mut Graph, region: &Region, copier: &mut Copier) -> Option<(Block, usize)> {
    let stay = region.staying_target(graph, region.header)?;
    let nodes = &graph[region.header].nodes;
    (nodes.len() <= MAX_HEADER && !nodes.iter().any(|&node| graph[node].op.gives_vector())).then_some(())?;
    let (marks, frequency) = (header_marks(graph, region.header), graph[region.preheader].frequency);
    let test = copier.block(graph, region.header, frequency, |node| !marks.contains(&node));
    graph[region.preheader].end.targets[0] = test;
    Some((test, stay))
}
