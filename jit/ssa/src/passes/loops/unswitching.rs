//! Makes two loops of one that branches on an invariant, and chooses between them in front.
//!
//! Both copies keep the branch. Value numbering then folds it in each, from the outcome that leads there.

use super::copy::transform_loops;
use crate::{Block, End, Flow, Graph, Test, Vm};

/// The most nodes in a loop that is copied.
const MAX_COST: usize = 80;
/// How often the branch must run for each entry to the loop.
const MIN_RUNS: f32 = 4.0;

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let changed = transform_loops(graph, vm, |graph, region, copier| {
        (region.copying_cost(graph)? <= MAX_COST).then_some(())?;
        let is_invariant = |&block: &Block| {
            matches!(graph[block].end.flow, Flow::Branch(Test::Compare(..)))
                && graph[block].end.args.iter().all(|&arg| region.is_invariant(arg))
                && region.runs_per_entry(graph, block) >= MIN_RUNS
        };
        let mut branch = graph[region.blocks().find(is_invariant)?].end.clone();
        let [yes, no] = [0, 1].map(|side| graph[branch.targets[side]].frequency);
        let share = (yes / (yes + no).max(f32::MIN_POSITIVE)).clamp(0.01, 0.99);

        let copy = copier.iteration(graph, region, share, &[]);
        copy.continue_at(graph, region, copy.blocks[&region.header]);
        for block in region.blocks() {
            // The arm that a loop keeps has all of its old frequency.
            let [in_yes, in_no] = [0, 1].map(|side| region.cfg.dominates(branch.targets[side], block));
            graph[copy.blocks[&block]].frequency /= if in_yes { share } else { 1.0 };
            graph[block].frequency *= if in_no { 1.0 } else { 1.0 - share };
        }
        let args = graph[region.preheader].end.args.clone();
        let loops = [(copy.blocks[&region.header], share), (region.header, 1.0 - share)];
        for (target, (header, share)) in branch.targets.iter_mut().zip(loops) {
            *target = graph.new_block(graph[region.preheader].frequency * share);
            graph[*target].end = End::jump(header, args.clone());
        }
        graph[region.preheader].end = branch;
        Some(())
    });
    // What one arm alone wrote or tested no longer holds back the other.
    if changed {
        super::hoisting::run(graph, vm);
    }
}
