//! Finds the `int`s that change by the same amount in each iteration, and the test that bounds the iterations.
//!
//! What is needed to describe them is added to the preheader, where the clean-up removes whatever goes unused.

use BinaryOp::*;

use super::preheader::{Preheader, Requirement};
use super::region::Region;
use crate::{BinaryOp, Block, Condition, Flow, Graph, Kind, Op, Simplifier, Test, UnaryOp, Value};

/// How far to look into a value's operands.
const MAX_DEPTH: u32 = 5;

/// `value` is `first + k * step` in iteration `k`, modulo 2^32. Both of those are invariant.
#[derive(Clone, Copy)]
pub struct Linear {
    pub value: Value,
    pub first: Value,
    pub step: Value,
}

/// Where a loop's test is.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A branch, whose target `stay` is in the loop.
    Branch { block: Block, stay: Block },
    /// An exit that has never been taken.
    Guard { block: Block, guard: Value },
}

/// A test that every iteration must pass to complete: `low condition high`, under `Lt`, `Le` or `Ne`.
///
/// A step that is constant brings the two together or is 0, and under `Ne` they close by 1. If one step is not
/// constant, its sign is unknown and the other is 0.
#[derive(Clone, Copy)]
pub struct Counter {
    pub place: Place,
    pub low: Linear,
    pub condition: Condition,
    pub high: Linear,
}

impl Preheader<'_> {
    pub fn linear(&mut self, region: &Region, value: Value) -> Option<Linear> {
        self.linear_within(region, value, MAX_DEPTH)
    }

    fn linear_within(&mut self, region: &Region, value: Value, depth: u32) -> Option<Linear> {
        if region.is_invariant(value) {
            return Some(Linear { value, first: value, step: self.out.graph.int(0) });
        }
        let node = self.out.graph[value].clone();
        let mut operand = |index: usize| self.linear_within(region, node.args[index], depth.checked_sub(1)?);
        let (first, step) = match node.op {
            Op::Param => (*self.initial.get(&value)?, self.step_of(region, value)?),
            Op::Unary(op @ UnaryOp::INeg) => {
                let operand = operand(0)?;
                (self.out.unary(op, operand.first), self.out.unary(op, operand.step))
            }
            Op::Binary(op @ (IAdd | ISub | IMul | IShl)) => {
                let (lhs, rhs) = (operand(0)?, operand(1)?);
                let step = match op {
                    IAdd | ISub => self.out.binary(op, lhs.step, rhs.step),
                    _ if region.is_invariant(rhs.value) => self.out.binary(op, lhs.step, rhs.value),
                    IMul if region.is_invariant(lhs.value) => self.out.binary(op, lhs.value, rhs.step),
                    _ => return None,
                };
                (self.out.binary(op, lhs.first, rhs.first), step)
            }
            _ => return None,
        };
        Some(Linear { value, first, step })
    }

    /// What every latch adds to a parameter of the header.
    fn step_of(&mut self, region: &Region, param: Value) -> Option<Value> {
        let position = self.out.graph[region.header].params.iter().position(|&other| other == param)?;
        let mut steps = region.latches.iter().map(|&latch| {
            let (mut value, mut step) = (self.out.graph[latch].end.args[position], self.out.graph.int(0));
            for _ in 0..MAX_DEPTH {
                let (op, rest, amount) = match (self.out.graph[value].op, &self.out.graph[value].args[..]) {
                    (Op::Binary(op @ (IAdd | ISub)), &[lhs, rhs]) if region.is_invariant(rhs) => (op, lhs, rhs),
                    (Op::Binary(IAdd), &[lhs, rhs]) if region.is_invariant(lhs) => (IAdd, rhs, lhs),
                    _ => break,
                };
                (value, step) = (rest, self.out.binary(op, step, amount));
            }
            (value == param).then_some(step)
        });
        let first = steps.next()??;
        steps.all(|step| step == Some(first)).then_some(first)
    }

    /// Prefers a branch, which has been seen to end the loop, to a guard.
    pub fn counter(&mut self, region: &Region) -> Option<Counter> {
        let graph = &*self.out.graph;
        let (mut branches, mut guards) = (Vec::new(), Vec::new());
        for block in region.blocks().filter(|&block| region.always_runs(block)) {
            for &guard in &graph[block].nodes {
                guards.extend(int_guard(graph, guard).map(|test| (Place::Guard { block, guard }, test)));
            }
            let end = &graph[block].end;
            if let (&Flow::Branch(test), Some(stay)) = (&end.flow, region.staying_target(graph, block)) {
                let place = Place::Branch { block, stay: end.targets[stay] };
                branches.extend(int_comparison(test, &end.args, stay == 0).map(|test| (place, test)));
            }
        }
        branches.into_iter().chain(guards).find_map(|(place, test)| self.as_counter(region, place, test))
    }

    fn as_counter(&mut self, region: &Region, place: Place, (lhs, condition, rhs): Comparison) -> Option<Counter> {
        let (lhs, rhs) = (self.linear(region, lhs)?, self.linear(region, rhs)?);
        [(lhs, condition, rhs), (rhs, condition.swapped(), lhs)].into_iter().find_map(|(low, condition, high)| {
            let closes = match (condition, [low, high].map(|side| self.out.graph.integer(side.step))) {
                (Condition::Ne, steps) => matches!(steps, [Some(1), Some(0)] | [Some(0), Some(-1)]),
                (Condition::Lt | Condition::Le, [Some(up @ 0..), Some(down @ ..=0)]) => up != down,
                (Condition::Lt | Condition::Le, steps) => matches!(steps, [None, Some(0)] | [Some(0), None]),
                _ => false,
            };
            closes.then_some(Counter { place, low, condition, high })
        })
    }
}

impl Counter {
    /// What makes the sides meet before either overflows. Neither passes the other's first value by more
    /// than its last step.
    pub fn termination(self, out: &mut Simplifier) -> Vec<Requirement> {
        use Condition::*;
        let Self { low, condition, high, .. } = self;
        if condition == Ne {
            return vec![Requirement::ints(low.first, Le, high.first)];
        }
        let (zero, mut requirements) = (out.graph.int(0), Vec::new());
        let slack = i32::from(condition == Lt);
        let sides = [(low, high, Gt, i32::MAX.wrapping_add(slack)), (high, low, Lt, i32::MIN.wrapping_sub(slack))];
        for (side, other, sign, edge) in sides.into_iter().filter(|(side, ..)| side.step != zero) {
            let edge = out.graph.int(edge);
            let furthest = out.binary(ISub, edge, side.step);
            requirements.push(Requirement::ints(side.step, sign, zero));
            requirements.push(Requirement::ints(other.first, sign.negated(Kind::Int), furthest));
        }
        requirements
    }

    /// If only one side moves: that side, the sign that its step should have, and the other side's value.
    pub fn against_limit(&self, graph: &Graph) -> Option<(Linear, i64, Value)> {
        match [self.low, self.high].map(|side| graph.integer(side.step)) {
            [_, Some(0)] => Some((self.low, 1, self.high.first)),
            [Some(0), _] => Some((self.high, -1, self.low.first)),
            _ => None,
        }
    }

    /// The number of iterations that pass the test, if that is a constant and neither side overflows.
    pub fn constant_trips(&self, graph: &Graph) -> Option<i64> {
        let [low, up, high, down] =
            [self.low.first, self.low.step, self.high.first, self.high.step].map(|value| graph.integer(value));
        let (low, up, high, down) = (low?, up?, high?, down?);
        let gap = high - low + i64::from(self.condition == Condition::Le);
        let trips = (gap.max(0) + up - down - 1) / (up - down);
        let fits = |last: i64| i32::try_from(last).is_ok();
        (fits(low + trips * up) && fits(high + trips * down) && (self.condition != Condition::Ne || gap >= 0))
            .then_some(trips)
    }
}

pub type Comparison = (Value, Condition, Value);

fn int_comparison(test: Test, args: &[Value], holds: bool) -> Option<Comparison> {
    let Test::Compare(Kind::Int, condition) = test else { return None };
    Some((args[0], if holds { condition } else { condition.negated(Kind::Int) }, args[1]))
}

/// What holds after the node, if it is a guard that compares `int`s.
pub fn int_guard(graph: &Graph, node: Value) -> Option<Comparison> {
    let Op::Guard { test, holds, .. } = graph[node].op else { return None };
    int_comparison(test, &graph[node].args, holds)
}
