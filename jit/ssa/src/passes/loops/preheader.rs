//! Adds code in front of a loop.
//!
//! A guard there deoptimises to the start of the first iteration, so it may fail where the loop would not have. Its
//! failure is recorded at the loop's checkpoint, and no guard is made there for the same reason again.

use rustc_hash::FxHashMap;

use super::region::Region;
use crate::{Args, Block, Condition, Exit, Graph, Kind, Node, Op, Reason, Simplifier, Test, Value, Vm};

/// A test, and the outcome that it must have.
#[derive(Clone)]
pub struct Requirement {
    pub test: Test,
    pub args: Args,
    pub holds: bool,
}

impl Requirement {
    pub fn compare(kind: Kind, lhs: Value, condition: Condition, rhs: Value) -> Self {
        Self { test: Test::Compare(kind, condition), args: [lhs, rhs].into_iter().collect(), holds: true }
    }

    pub fn ints(lhs: Value, condition: Condition, rhs: Value) -> Self {
        Self::compare(Kind::Int, lhs, condition, rhs)
    }
}

pub struct Preheader<'a> {
    /// Knows only what has been added through it.
    pub out: Simplifier<'a>,
    /// Each parameter of the header in the first iteration.
    pub initial: FxHashMap<Value, Value>,
    /// The header's nodes as far as its checkpoint, or none if its state cannot be had here.
    state_nodes: Vec<Value>,
}

impl<'a> Preheader<'a> {
    pub fn new(graph: &'a mut Graph, vm: &'a dyn Vm, region: &Region) -> Self {
        let header = &graph[region.header];
        let initial = header.params.iter().copied().zip(graph[region.preheader].end.args.iter().copied()).collect();
        let is_state = |node: Value| matches!(graph[node].op, Op::Virtual(_)) || graph.is_total(node);
        let state_nodes = match header.nodes.iter().position(|&node| !is_state(node)) {
            Some(last) if matches!(graph[header.nodes[last]].op, Op::Checkpoint(_)) => header.nodes[..=last].to_vec(),
            _ => Vec::new(),
        };
        let mut out = Simplifier::new(graph, vm);
        if region.preheader != out.graph.entry {
            out.declare(region.preheader, out.graph.entry);
            out.enter(region.preheader);
        }
        out.site = state_nodes.last().map_or(out.site, |&checkpoint| out.graph[checkpoint].site);
        Self { out, initial, state_nodes }
    }

    pub fn can_speculate(&self, reason: Reason) -> bool {
        !self.state_nodes.is_empty() && !self.out.graph.has_failed(self.out.vm, self.out.site, reason)
    }

    /// Ensures all the requirements, with guards for those that are not certain, or else adds nothing.
    pub fn require(&mut self, requirements: &[Requirement], reason: Reason) -> bool {
        let can_speculate = self.can_speculate(reason);
        let is_possible = requirements.iter().cloned().all(|Requirement { mut test, mut args, mut holds }| {
            self.out.decide(&mut test, &mut args, &mut holds).unwrap_or(can_speculate)
        });
        for Requirement { test, args, holds } in requirements.iter().filter(|_| is_possible) {
            self.out.guard(*test, args, *holds, |out| {
                let mut copies = self.initial.clone();
                for &value in &self.state_nodes {
                    let node = &out.graph[value];
                    let args = node.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
                    if let Op::Checkpoint(layout) = node.op {
                        return (Exit::Deoptimize(layout, reason), args);
                    }
                    copies.insert(value, out.graph.append(out.block(), Node { args, ..*node }));
                }
                unreachable!("without a checkpoint, every requirement was certain")
            });
        }
        is_possible
    }
}

/// The reason for a guard that stands in for one in `block`. A check that some iterations pass by is the likelier to
/// fail in front of the loop, and must not take the others with it.
pub fn reason_for(region: &Region, block: Block, unconditional: Reason) -> Reason {
    if region.always_runs(block) { unconditional } else { Reason::ConditionalCheck }
}
