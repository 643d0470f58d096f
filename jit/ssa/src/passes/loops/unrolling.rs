//! Copies the bodies of small innermost loops.
//!
//! The copies run in the order that the iterations would have, with every guard and exit but the counter's test.

use super::copy::{Copier, header_marks, transform_loops};
use super::main_loop::MainLoop;
use super::preheader::Preheader;
use super::region::Region;
use crate::{Graph, Op, Reason, Value, Vm};

/// The most nodes that replace a loop with a constant number of iterations, and the most iterations.
const MAX_FLAT_COST: i64 = 160;
const MAX_FLAT_TRIPS: i64 = 16;
/// The most nodes in a loop whose first iteration is peeled.
const MAX_PEELED_COST: usize = 120;
/// The most nodes in an unrolled body.
const MAX_UNROLLED_COST: usize = 72;
/// The factors to try. A loop must be expected to run its unrolled body `MIN_UNROLLED_TRIPS` times.
const FACTORS: [usize; 3] = [8, 4, 2];
const MIN_UNROLLED_TRIPS: usize = 4;

/// Replaces loops that run a few times, a constant number, by straight code. Their outer loops may then go too.
pub fn flatten(graph: &mut Graph, vm: &dyn Vm) {
    let flatten_loop = |graph: &mut Graph, region: &Region, copier: &mut Copier| {
        let cost = region.copying_cost(graph)? as i64;
        let trips = Preheader::new(graph, vm, region).counter(region)?.constant_trips(graph)?;
        // Value numbering folds each test. The last copy's fails, which leaves the loop itself unreachable.
        (trips <= MAX_FLAT_TRIPS && trips * cost <= MAX_FLAT_COST).then(|| peel(graph, region, copier, trips + 1))
    };
    if transform_loops(graph, vm, flatten_loop) {
        transform_loops(graph, vm, flatten_loop);
    }
}

/// Peels an iteration off each loop whose invariant guards cannot be hoisted. Value numbering then finds those guards,
/// and the loads that depend on them, redundant in the loop.
pub fn peel_invariant_guards(graph: &mut Graph, vm: &dyn Vm) {
    transform_loops(graph, vm, |graph, region, copier| {
        let is_invariant_guard = |&node: &Value| match graph[node].op {
            Op::Guard { test, .. } => graph[node].args[..test.operands()].iter().all(|&arg| region.is_invariant(arg)),
            _ => false,
        };
        let mut always_run = region.blocks().filter(|&block| region.always_runs(block));
        let repays = region.copying_cost(graph)? <= MAX_PEELED_COST
            && region.runs_per_entry(graph, region.header) >= MIN_UNROLLED_TRIPS as f32
            && always_run.any(|block| graph[block].nodes.iter().any(is_invariant_guard));
        (repays && !Preheader::new(graph, vm, region).can_speculate(Reason::HoistedCheck))
            .then(|| peel(graph, region, copier, 1))
    });
}

pub(super) fn peel(graph: &mut Graph, region: &Region, copier: &mut Copier, count: i64) {
    let (marks, share) = (header_marks(graph, region.header), region.runs_per_entry(graph, region.header).recip());
    let mut next = region.header;
    for _ in 0..count {
        let iteration = copier.iteration(graph, region, share, &marks);
        iteration.continue_at(graph, region, next);
        next = iteration.blocks[&region.header];
    }
    graph[region.preheader].end.targets[0] = next;
}

/// Gives each hot counted loop a [`MainLoop`] made of copies of its body.
pub fn unroll(graph: &mut Graph, vm: &dyn Vm) {
    transform_loops(graph, vm, |graph, region, copier| {
        let (cost, runs) = (region.copying_cost(graph)?, region.runs_per_entry(graph, region.header));
        let mut front = Preheader::new(graph, vm, region);
        let counter = front.counter(region)?;
        let repays = |factor: usize| factor * cost <= MAX_UNROLLED_COST && (factor * MIN_UNROLLED_TRIPS) as f32 <= runs;
        let factor = FACTORS.into_iter().find(|&factor| repays(factor))?;
        let main = MainLoop::new(&mut front, region, counter, factor)?;

        let copy = |next, _| main.copy_iteration(graph, region, copier, next).blocks[&region.header];
        let body = (0..factor).fold(main.head, copy);
        main.connect(graph, region, body);
        Some(())
    });
}
