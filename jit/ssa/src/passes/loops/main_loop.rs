//! A loop in front of a counted one, which tests and polls once and then does the work of several iterations.
//!
//! It runs for as long as all of those iterations would pass the counter's test. The original is left with the rest.

use BinaryOp::*;

use super::copy::{Copier, Iteration, drop_marks, header_marks};
use super::induction::{Counter, Place};
use super::preheader::Preheader;
use super::region::{Region, forwarder};
use crate::{Args, BinaryOp, Block, Condition, End, Graph, Kind, Op, Simplifier, Test, UnaryOp, Value};

/// The part of its iterations that is guessed to be left to the original, if the main loop may give up.
const FALLBACK_SHARE: f32 = 0.2;

pub struct MainLoop {
    /// The header, which has the same parameters as the original's.
    pub head: Block,
    /// How often its body runs, as a part of how often the original's did.
    pub share: f32,
    /// The same for what is left to the original.
    remainder: f32,
    /// The original's test.
    place: Place,
    /// The body runs if `value condition limit`.
    value: Value,
    condition: Condition,
    limit: Value,
    /// A limit at which it never does.
    edge: i32,
    /// Whether the original is certain to end within as many iterations as the body does.
    ends_soon: bool,
}

impl MainLoop {
    /// Changes no edge yet.
    pub fn new(front: &mut Preheader, region: &Region, counter: Counter, factor: usize) -> Option<Self> {
        let out = &mut front.out;
        let (moving, sign, limit) = counter.against_limit(out.graph)?;
        let (param, offset) = out.match_constant(IAdd, moving.value).unwrap_or((moving.value, 0));
        let position = out.graph[region.header].params.iter().position(|&other| other == param)?;
        let ends_soon = match (counter.condition, out.graph.integer(moving.step), out.graph.integer(limit)) {
            (Condition::Lt, Some(1 | -1), _) => true,
            (Condition::Lt | Condition::Le, Some(step), Some(limit)) => i32::try_from(limit + step).is_ok(),
            _ => false,
        };

        // The limit draws nearer by the other iterations' steps, but no further than the edge.
        let (clamp, edge, condition) =
            if sign > 0 { (LMax, i32::MIN, Condition::Lt) } else { (LMin, i32::MAX, Condition::Gt) };
        let [step, limit] = [moving.step, limit].map(|int| out.unary(UnaryOp::I2L, int));
        let reach = out.with_integer(LMul, step, factor as i64 - 1);
        let reach = out.with_integer(LSub, reach, if counter.condition == Condition::Le { sign } else { 0 });
        let limit = out.binary(LSub, limit, reach);
        let limit = out.with_integer(clamp, limit, edge.into());
        let limit = out.unary(UnaryOp::L2I, limit);

        let remainder = (factor + 1) as f32 / 2.0 / region.runs_per_entry(out.graph, region.header);
        let share = (1.0 - remainder) / factor as f32;
        let frequency = out.graph[region.header].frequency * share + out.graph[region.preheader].frequency;
        let head = forwarder(out.graph, region.header, frequency);
        out.declare(head, region.preheader);
        out.enter(head);
        for mark in header_marks(out.graph, region.header) {
            if matches!(out.graph[mark].op, Op::Poll { .. }) {
                out.graph.append(head, out.graph[mark].clone());
            }
        }
        let value = out.with_integer(IAdd, out.graph[head].params[position], offset);
        out.enter(region.preheader);
        let mut main = Self { head, share, remainder, place: counter.place, value, condition, limit, edge, ends_soon };
        main.only_if(out, moving.step, condition.swapped());
        Some(main)
    }

    /// Leaves every iteration to the original unless an invariant `int` compares so with 0.
    pub fn only_if(&mut self, out: &mut Simplifier, value: Value, condition: Condition) {
        let args = [value, out.graph.int(0), self.limit, out.graph.int(self.edge)];
        let limit = out.add(Op::Select(Test::Compare(Kind::Int, condition)), &args, Some(Kind::Int));
        self.ends_soon &= std::mem::replace(&mut self.limit, limit) == limit;
    }

    /// Allows for a body that jumps to the original's header at any time.
    pub fn may_give_up(&mut self) {
        (self.ends_soon, self.remainder) = (false, self.remainder.max(FALLBACK_SHARE));
    }

    /// Copies the original's blocks, without its test and poll, as a part of the body that goes on to `next`.
    pub fn copy_iteration(&self, graph: &mut Graph, region: &Region, copier: &mut Copier, next: Block) -> Iteration {
        let mut omitted = header_marks(graph, region.header);
        if let Place::Guard { guard, .. } = self.place {
            omitted.push(guard);
        }
        let iteration = copier.iteration(graph, region, self.share, &omitted);
        iteration.continue_at(graph, region, next);
        if let Place::Branch { block, stay } = self.place {
            graph[iteration.blocks[&block]].end = End::jump(iteration.blocks[&stay], Args::new());
        }
        iteration
    }

    /// `body` takes the header's parameters, and its paths lead back to `head`.
    pub fn connect(self, graph: &mut Graph, region: &Region, body: Block) {
        let params = std::mem::take(&mut graph[self.head].end.args);
        let targets = [(body, graph[body].frequency), (region.header, graph[region.preheader].frequency)];
        let [stay, leave] = targets.map(|(target, frequency)| {
            let edge = graph.new_block(frequency);
            graph[edge].end = End::jump(target, params.clone());
            edge
        });
        let operands = [self.value, self.limit].into_iter().collect();
        graph[self.head].end = End::branch(Test::Compare(Kind::Int, self.condition), operands, stay, leave);
        graph[region.preheader].end.targets[0] = self.head;

        region.blocks().for_each(|block| graph[block].frequency *= self.remainder);
        if self.ends_soon {
            drop_marks(graph, region.header);
        }
    }
}
