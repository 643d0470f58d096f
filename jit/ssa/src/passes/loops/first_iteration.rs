//! Peels the first iteration off a counted loop that singles it out, as `if (i == 0)` does. What is left has no such
//! branch, so the checks behind it can leave the loop.

use super::copy::transform_loops;
use super::preheader::Preheader;
use super::unrolling::peel;
use crate::{Args, Block, End, Flow, Graph, Kind, Reason, Test, Vm};

/// The most nodes in a loop that is copied, and the fewest iterations that repay it.
const MAX_COST: usize = 150;
const MIN_RUNS: f32 = 4.0;

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    transform_loops(graph, vm, |graph, region, copier| {
        (region.copying_cost(graph)? <= MAX_COST && region.runs_per_entry(graph, region.header) >= MIN_RUNS)
            .then_some(())?;
        let mut front = Preheader::new(graph, vm, region);
        let counter = front.counter(region)?;
        let (moving, sign, _) = counter.against_limit(front.out.graph)?;
        let graph = &*front.out.graph;
        // From the second iteration on, the counter is beyond its first value.
        let later_target = |block: Block| {
            let End { flow: Flow::Branch(Test::Compare(Kind::Int, condition)), args, targets } = &graph[block].end
            else {
                return None;
            };
            (condition.is_signed()
                && args[..] == [moving.value, moving.first]
                && region.staying_target(graph, block).is_none())
            .then(|| (block, targets[usize::from(!condition.eval(Kind::Int, sign as u64, 0))]))
        };
        let decided: Vec<_> = region.blocks().filter_map(later_target).collect();
        (!decided.is_empty()).then_some(())?;
        let never_wraps = counter.termination(&mut front.out);
        front.require(&never_wraps, Reason::LoopRange).then_some(())?;
        let graph = &mut *front.out.graph;
        peel(graph, region, copier, 1);
        decided.into_iter().for_each(|(block, target)| graph[block].end = End::jump(target, Args::new()));
        Some(())
    });
}
