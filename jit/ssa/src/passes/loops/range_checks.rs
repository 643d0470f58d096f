//! Replaces a guard that compares a linear value with an invariant bound by guards in front of the loop.
//!
//! If a linear value is in an interval in the first and last iterations, and does not wrap in between, it is in that
//! interval throughout. The last value is computed in 64 bits, where a step of up to 2^31 taken fewer than 2^32 times
//! cannot wrap. An early exit only makes the loop shorter than was allowed for.

use BinaryOp::*;
use Condition::*;

use super::induction::{Counter, Linear, Place, int_guard};
use super::preheader::{Preheader, Requirement, reason_for};
use super::region::{Region, for_each_loop};
use crate::{BinaryOp, Block, Condition, Flow, Graph, Kind, Reason, UnaryOp, Value, Vm};

/// How often a check must run, for each entry to its loop, to repay computing the last value of its index.
const MIN_RUNS: f32 = 5.0;

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    if for_each_loop(graph, |graph, region| predicate(graph, vm, region)) {
        super::simplify(graph, vm);
    } else {
        crate::passes::clean_up::run(graph);
    }
}

/// `index condition bound`, where the bound is invariant.
#[derive(Clone, Copy)]
struct Check {
    index: Linear,
    condition: Condition,
    bound: Value,
    /// Whether the iteration has passed the counter's test by then.
    follows_test: bool,
}

struct Predicator<'a> {
    front: Preheader<'a>,
    counter: Counter,
}

fn predicate(graph: &mut Graph, vm: &dyn Vm, region: &Region) -> bool {
    let mut front = Preheader::new(graph, vm, region);
    let Some(counter) = front.counter(region) else { return false };
    let mut pass = Predicator { front, counter };
    let mut changed = false;
    // The targets of branches that tell iterations apart, as `if (i > 0)` does to keep `a[i - 1]` in range.
    let mut selective: Vec<Block> = Vec::new();
    for block in region.blocks() {
        let runs = region.runs_per_entry(pass.front.out.graph, block);
        let is_selected = selective.iter().any(|&target| region.cfg.dominates(target, block));
        let reason = reason_for(region, block, Reason::LoopRange);
        let mut follows_test = match counter.place {
            Place::Branch { stay, .. } => region.cfg.dominates(stay, block),
            Place::Guard { block: test, .. } => test != block && region.cfg.dominates(test, block),
        };
        let mut nodes = std::mem::take(&mut pass.front.out.graph[block].nodes);
        nodes.retain(|&guard| {
            let is_test = counter.place == Place::Guard { block, guard };
            follows_test |= is_test;
            let check = pass.check(region, guard, follows_test).filter(|_| !is_test && runs >= 1.0);
            let goes = check.is_some_and(|check| {
                let is_direct = pass.is_bounded_by_limit(check);
                (is_direct || !is_selected && runs >= MIN_RUNS) && pass.replace(check, is_direct, reason)
            });
            changed |= goes;
            !goes
        });
        pass.front.out.graph[block].nodes = nodes;

        let end = pass.front.out.graph[block].end.clone();
        if matches!(end.flow, Flow::Branch(_))
            && region.staying_target(pass.front.out.graph, block).is_none()
            && end.args.iter().all(|&arg| pass.front.linear(region, arg).is_some())
        {
            selective.extend(end.targets);
        }
    }
    changed
}

impl Predicator<'_> {
    fn check(&mut self, region: &Region, guard: Value, follows_test: bool) -> Option<Check> {
        let (lhs, condition, rhs) = int_guard(self.front.out.graph, guard)?;
        let (index, condition, bound) = match (region.is_invariant(lhs), region.is_invariant(rhs)) {
            (false, true) => (lhs, condition, rhs),
            (true, false) => (rhs, condition.swapped(), lhs),
            _ => return None,
        };
        matches!(condition, Below | Lt | Le | Gt | Ge).then_some(())?;
        Some(Check { index: self.front.linear(region, index)?, condition, bound, follows_test })
    }

    /// Whether the index is the very value that has just been tested against an invariant limit.
    fn is_bounded_by_limit(&self, check: Check) -> bool {
        let Counter { low, high, .. } = self.counter;
        let is_limit = |side: Linear| self.front.out.graph.integer(side.step) == Some(0);
        check.follows_test
            && (check.index.value == low.value && is_limit(high) || check.index.value == high.value && is_limit(low))
    }

    fn replace(&mut self, check: Check, is_direct: bool, reason: Reason) -> bool {
        let termination = self.counter.termination(&mut self.front.out);
        self.front.require(&termination, Reason::LoopRange) && {
            let requirements = if is_direct { self.by_limit(check) } else { self.by_last_value(check) };
            self.front.require(&requirements, reason)
        }
    }

    /// The index lies between the first values of the counter's sides. Under a strict test it stops short of the limit.
    fn by_limit(&mut self, Check { index, condition, bound, .. }: Check) -> Vec<Requirement> {
        let (out, Counter { low, high, .. }) = (&mut self.front.out, self.counter);
        let (rises, is_strict) = (index.value == low.value, self.counter.condition != Le);
        let (open_above, open_below) = (is_strict && rises, is_strict && !rises);
        match condition {
            Below => {
                let least = out.graph.int(-i32::from(open_below));
                vec![
                    Requirement::ints(low.first, Ge, least),
                    Requirement::ints(high.first, if open_above { Le } else { Lt }, bound),
                ]
            }
            Lt => vec![Requirement::ints(high.first, if open_above { Le } else { Lt }, bound)],
            // If one of these wraps, the loop does not run.
            Le => vec![Requirement::ints(out.with_integer(ISub, high.first, open_above.into()), Le, bound)],
            _ => vec![Requirement::ints(out.with_integer(IAdd, low.first, open_below.into()), condition, bound)],
        }
    }

    fn by_last_value(&mut self, Check { index, condition, bound, follows_test }: Check) -> Vec<Requirement> {
        let iteration = self.last_passing_iteration();
        let out = &mut self.front.out;
        let iteration = out.with_integer(LAdd, iteration, (!follows_test).into());
        let [first, step, wide_bound] = [index.first, index.step, bound].map(|int| out.unary(UnaryOp::I2L, int));
        let distance = out.binary(LMul, iteration, step);
        let last = out.binary(LAdd, first, distance);
        let is_an_int = if condition == Below {
            Requirement::ints(bound, Ge, out.graph.int(0))
        } else {
            let narrowed = out.unary(UnaryOp::L2I, last);
            Requirement::compare(Kind::Long, out.unary(UnaryOp::I2L, narrowed), Eq, last)
        };
        vec![
            is_an_int,
            Requirement::ints(index.first, condition, bound),
            Requirement::compare(Kind::Long, last, condition, wide_bound),
        ]
    }

    /// As a `long`, counting from 0. It means nothing if no iteration passes the test.
    fn last_passing_iteration(&mut self) -> Value {
        let (out, Counter { low, condition, high, .. }) = (&mut self.front.out, self.counter);
        let [from, up, to, down] = [low.first, low.step, high.first, high.step].map(|int| out.unary(UnaryOp::I2L, int));
        let (gap, rate) = (out.binary(LSub, to, from), out.binary(LSub, up, down));
        let gap = out.with_integer(LSub, gap, (condition != Le).into());
        match out.graph.integer(rate).filter(|rate| rate.count_ones() == 1) {
            Some(power) => out.with_integer(LShr, gap, power.trailing_zeros().into()),
            None => out.binary(LDiv, gap, rate),
        }
    }
}
