//! Runs the inner loops of several iterations of a counted outer loop together, so that their latencies overlap.
//!
//! The inner loop, and the way to it, must only compute and read what the outer loop does not write. Then each *lane*
//! can be run ahead of its turn with no effect, and in its own order, so no sum is reassociated. The joint loop stops
//! as soon as any lane would leave the inner loop or fail a guard. The outer iterations then run one after another, and
//! each picks its inner loop up where its lane stopped.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{Copier, transform_loops};
use super::lanes::{Parts, Width, lane_operands};
use super::main_loop::MainLoop;
use super::preheader::Preheader;
use super::region::{Region, forwarder};
use crate::analysis::Loop;
use crate::{Alias, Args, BinaryOp, Block, Condition, End, Flow, Graph, Kind, Node, Op, Simplifier};
use crate::{Test, UnaryOp, Value, Vm, Writes};

/// The most nodes in an outer loop that is copied for each lane.
const MAX_OUTER_COST: usize = 120;
/// The most values that all lanes together carry from one iteration to the next.
const MAX_CARRIED: usize = 8;
const LANES: [usize; 2] = [4, 2];
/// The processor overlaps inner loops that take fewer cycles by itself.
const MIN_INNER_CYCLES: f32 = 32.0;
/// The simple operations that a processor starts in one cycle, and the cycles of the shortest chain worth hiding.
const ISSUE_WIDTH: usize = 4;
const MIN_LATENCY: usize = 3;
/// The part of an inner loop's iterations that is guessed to be left over, if lanes can stop at different times.
const UNEVEN_SHARE: f32 = 0.3;
/// The fewest operations that repay packing the lanes into vectors.
const MIN_PACKED: usize = 4;
const RARE: f32 = 0.001;

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    transform_loops(graph, vm, |graph, region, copier| {
        let nest = Nest::new(graph, region)?;
        let lanes = nest.lanes(graph, region)?;
        interleave(&mut Preheader::new(graph, vm, region), region, copier, &nest, lanes)
    });
}

/// A piece of straight code.
enum Step {
    Node(Value),
    /// The way on, from a guard or a branch.
    Require {
        test: Test,
        args: Args,
        holds: bool,
    },
}

impl Step {
    fn node(&self) -> Option<Value> {
        if let Self::Node(node) = self { Some(*node) } else { None }
    }

    fn operands<'a>(&'a self, graph: &'a Graph) -> &'a [Value] {
        match self {
            Self::Node(node) => &graph[*node].args,
            Self::Require { args, .. } => args,
        }
    }
}

struct Nest<'a> {
    inner: &'a Loop,
    /// The blocks that jump to the inner header, from outside and inside.
    entry: Block,
    latch: Block,
    /// From the outer header to the inner one, and once round the inner loop.
    approach: Vec<Step>,
    body: Vec<Step>,
    /// The values that differ between lanes.
    varying: FxHashSet<Value>,
    /// The arrays that the outer loop stores into.
    targets: Vec<(Alias, Value)>,
}

/// The steps of blocks that lead one to the next, the last by a jump. Stores and states are left out.
fn straighten(graph: &Graph, blocks: &[Block]) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for (position, &block) in blocks.iter().enumerate() {
        (position == 0 || graph[block].params.is_empty()).then_some(())?;
        for &node in &graph[block].nodes {
            match graph[node].op {
                Op::Guard { test, holds, .. } => {
                    steps.push(Step::Require { test, args: graph[node].args[..test.operands()].into(), holds });
                }
                Op::Virtual(_) | Op::Store(_) | Op::StoreElement(_) => {}
                op if op.is_pure() || op.reads().is_some() || matches!(op, Op::Poll { .. }) => {
                    steps.push(Step::Node(node));
                }
                _ => return None,
            }
        }
        let (end, next) = (&graph[block].end, blocks.get(position + 1));
        next.is_none_or(|next| end.targets.contains(next)).then_some(())?;
        match end.flow {
            Flow::Jump => {}
            Flow::Branch(test) => {
                steps.push(Step::Require { test, args: end.args.clone(), holds: end.targets[0] == *next? });
            }
            _ => return None,
        }
    }
    Some(steps)
}

/// About how many cycles pass before the result can be used.
fn latency(node: &Node) -> usize {
    match node.op {
        Op::Unary(UnaryOp::Sqrt) | Op::Binary(BinaryOp::FDiv | BinaryOp::DDiv) => 12,
        Op::Binary(op) if op.divides_integers() => 10,
        _ if node.op.reads().is_some() || matches!(node.kind, Some(Kind::Float | Kind::Double)) => 4,
        Op::Binary(BinaryOp::IMul | BinaryOp::LMul | BinaryOp::LMulHigh) => 3,
        _ => 1,
    }
}

impl<'a> Nest<'a> {
    fn new(graph: &Graph, outer: &Region<'a>) -> Option<Self> {
        let inner = outer.only_inner_loop()?;
        (outer.cost_without_calls(graph)? <= MAX_OUTER_COST && inner.written(graph).is_nothing()).then_some(())?;
        let (entry, latch) = (outer.cfg.dominator(inner.header)?, *inner.blocks.last()?);
        (outer.cfg.predecessors[inner.header].len() == 2).then_some(())?;
        let dominators = std::iter::successors(Some(entry), |&block| outer.cfg.dominator(block));
        let mut way: Vec<Block> = dominators.take_while(|&block| outer.contains(block)).collect();
        way.reverse();
        way[1..].iter().all(|&block| outer.cfg.predecessors[block].len() == 1).then_some(())?;
        let (approach, body) = (straighten(graph, &way)?, straighten(graph, &inner.blocks)?);

        let mut nest = Self { inner, entry, latch, approach, body, varying: FxHashSet::default(), targets: Vec::new() };
        for node in outer.blocks().flat_map(|block| &graph[block].nodes).map(|&node| &graph[node]) {
            let alias = match node.op.writes() {
                Writes::Nothing => continue,
                Writes::Only(alias) if !matches!(node.op, Op::StoreRaw { .. }) => alias,
                _ => return None,
            };
            for load in nest.nodes().filter(|&load| graph[load].op.reads() == Some(alias)) {
                let is_apart = |array| outer.is_invariant(array) && graph[load].args[0] != array;
                (matches!(node.op, Op::StoreElement(_)) && is_apart(node.args[0])).then_some(())?;
            }
            nest.targets.extend(node.args.first().map(|&array| (alias, array)));
        }
        nest.find_varying(graph, outer.header);
        Some(nest)
    }

    fn nodes(&self) -> impl Iterator<Item = Value> {
        self.approach.iter().chain(&self.body).filter_map(Step::node)
    }

    fn find_varying(&mut self, graph: &Graph, outer_header: Block) {
        let mut varying: FxHashSet<Value> = graph[outer_header].params.iter().copied().collect();
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, varying.len()) != varying.len() {
            for node in self.nodes() {
                varying.extend(graph[node].args.iter().any(|arg| varying.contains(arg)).then_some(node));
            }
            for (position, &param) in graph[self.inner.header].params.iter().enumerate() {
                let inputs = [self.entry, self.latch].map(|from| graph[from].end.args[position]);
                varying.extend(inputs.iter().any(|input| varying.contains(input)).then_some(param));
            }
        }
        self.varying = varying;
    }

    fn varies(&self, graph: &Graph, step: &Step) -> bool {
        step.operands(graph).iter().any(|operand| self.varying.contains(operand))
    }

    /// The cycles from a parameter of the inner header to its next value.
    fn recurrence(&self, graph: &Graph, param: Value, next: Value) -> usize {
        let mut ready: FxHashMap<Value, usize> = [(param, 0)].into_iter().collect();
        for node in self.nodes() {
            let start = graph[node].args.iter().filter_map(|arg| ready.get(arg)).max();
            ready.extend(start.map(|start| (node, start + latency(&graph[node]))));
        }
        ready.get(&next).copied().unwrap_or(0)
    }

    /// How many lanes repay the copies, if the inner loop waits for its own results more than it works.
    fn lanes(&self, graph: &Graph, outer: &Region) -> Option<usize> {
        let params = graph[self.inner.header].params.iter().zip(&graph[self.latch].end.args);
        let carried: Vec<_> = params.filter(|(param, _)| self.varying.contains(param)).collect();
        let wait = carried.iter().map(|&(&param, &next)| self.recurrence(graph, param, next)).max()?;
        let work = self.body.iter().filter(|step| self.varies(graph, step)).count();
        let trips = graph[self.inner.header].frequency / graph[self.entry].frequency;
        (wait >= MIN_LATENCY && wait * ISSUE_WIDTH >= work && trips * wait as f32 >= MIN_INNER_CYCLES).then_some(())?;
        let runs = outer.runs_per_entry(graph, outer.header);
        LANES.into_iter().find(|&lanes| lanes * carried.len() <= MAX_CARRIED && (2 * lanes) as f32 <= runs)
    }

    /// The nodes of the body that vectors can compute for all lanes at once: arithmetic on what is not carried.
    fn packable(&self, graph: &Graph) -> Vec<Value> {
        let (mut packed, mut scalar) = (Vec::new(), graph[self.inner.header].params.clone());
        for node in self.body.iter().filter_map(Step::node).filter(|node| self.varying.contains(node)) {
            let is_fit = Width::WHOLE.supports(graph, &graph[node], |it| graph.is_constant(it))
                && !graph[node].args.iter().any(|arg| self.varying.contains(arg) && scalar.contains(arg));
            if is_fit { packed.push(node) } else { scalar.push(node) }
        }
        packed
    }

    /// Whether a lane can be started from these parameters of the outer header alone.
    fn needs_only(&self, graph: &Graph, outer_header: Block, given: &[(Value, Value)]) -> bool {
        let operands = self.approach.iter().chain(&self.body).flat_map(|step| step.operands(graph));
        let mut operands = operands.chain(&graph[self.entry].end.args).chain(&graph[self.latch].end.args);
        operands.all(|it| !graph[outer_header].params.contains(it) || given.iter().any(|(param, _)| param == it))
    }
}

/// What stands for the original values in one lane.
struct Lane(FxHashMap<Value, Value>);

/// What stands for them in all lanes at once.
#[derive(Default)]
struct Packed {
    nodes: Vec<Value>,
    vectors: FxHashMap<Value, Parts>,
}

impl Packed {
    /// Packs the operands that are known before the joint loop.
    fn new(out: &mut Simplifier, nest: &Nest, lanes: &[Lane]) -> Self {
        let nodes = nest.packable(out.graph);
        if nodes.len() < MIN_PACKED || lanes.len() != Width::WHOLE.lanes() {
            return Self::default();
        }
        let mut vectors = FxHashMap::default();
        for operand in nodes.iter().flat_map(|&node| out.graph[node].args.clone()).collect::<Vec<_>>() {
            let is_inside = nest.body.iter().any(|step| step.node() == Some(operand));
            if !is_inside && !out.graph[nest.inner.header].params.contains(&operand) {
                let scalars: Args = lanes.iter().map(|lane| lane.all(&[operand])[0]).collect();
                vectors.entry(operand).or_insert_with(|| Width::WHOLE.pack(out, &scalars));
            }
        }
        Self { nodes, vectors }
    }

    /// A node's value in the lane at `index`. The first lane has it computed for all.
    fn value(&mut self, out: &mut Simplifier, node: Value, lane: &Lane, index: usize) -> Value {
        if index == 0 {
            let data = out.graph[node].clone();
            for &shared in lane_operands(&data) {
                self.vectors.entry(shared).or_insert_with(|| Width::WHOLE.splat(out, lane.all(&[shared])[0]));
            }
            let parts = Width::WHOLE.apply(out, &data, |operand| self.vectors[&operand].clone());
            self.vectors.insert(node, parts);
        }
        Width::WHOLE.extract(out, &self.vectors[&node], index)
    }
}

impl Lane {
    fn all(&self, values: &[Value]) -> Args {
        values.iter().map(|value| *self.0.get(value).unwrap_or(value)).collect()
    }

    /// Adds the steps to the current block, and goes to `exit` wherever the way on is shut. What does not vary is
    /// taken from the first of the `earlier` lanes.
    fn emit(
        &mut self,
        out: &mut Simplifier,
        nest: &Nest,
        steps: &[Step],
        earlier: &[Self],
        packed: &mut Packed,
        exit: &End,
    ) {
        for step in steps {
            if let Some(node) = step.node().filter(|node| packed.nodes.contains(node)) {
                let value = packed.value(out, node, self, earlier.len());
                self.0.insert(node, value);
                continue;
            }
            if let Some(leader) = earlier.first().filter(|_| !nest.varies(out.graph, step)) {
                self.0.extend(step.node().and_then(|node| Some((node, *leader.0.get(&node)?))));
                continue;
            }
            let operands = self.all(step.operands(out.graph));
            let node = match *step {
                Step::Require { test, holds, .. } => {
                    require(out, test, operands, holds, exit);
                    continue;
                }
                Step::Node(node) => node,
            };
            let Node { op, kind, ty, site, .. } = out.graph[node];
            for &(_, array) in nest.targets.iter().filter(|(alias, _)| op.reads() == Some(*alias)) {
                require(out, Test::Compare(Kind::Ref, Condition::Ne), [operands[0], array][..].into(), true, exit);
            }
            if !matches!(op, Op::Poll { .. }) {
                out.site = site;
                self.0.insert(node, out.add_typed(op, &operands, kind, ty));
            }
        }
    }
}

fn require(out: &mut Simplifier, test: Test, args: Args, holds: bool, exit: &End) {
    let (block, frequency) = (out.block(), out.graph[out.block()].frequency);
    let [next, edge] = [frequency, frequency * RARE].map(|frequency| out.graph.new_block(frequency));
    out.graph[edge].end = exit.clone();
    out.graph[block].end =
        if holds { End::branch(test, args, next, edge) } else { End::branch(test, args, edge, next) };
    out.declare(next, block);
    out.enter(next);
}

fn interleave(front: &mut Preheader, outer: &Region, copier: &mut Copier, nest: &Nest, count: usize) -> Option<()> {
    let counter = front.counter(outer)?;
    let params = front.out.graph[outer.header].params.clone();
    let linear: Vec<_> = params.iter().filter_map(|&it| Some((it, front.linear(outer, it)?.step))).collect();
    nest.needs_only(front.out.graph, outer.header, &linear).then_some(())?;
    let mut main = MainLoop::new(front, outer, counter, count)?;
    main.may_give_up();

    let out = &mut front.out;
    let frequency = out.graph[outer.header].frequency * main.share;
    let start = forwarder(out.graph, outer.header, frequency);
    let give_up = std::mem::take(&mut out.graph[start].end);
    out.declare(start, outer.preheader);
    out.enter(start);
    let mut lanes = Vec::new();
    for index in 0..count {
        let mut lane = Lane(params.iter().copied().zip(give_up.args.iter().copied()).collect());
        for &(param, step) in &linear {
            let lead = out.with_integer(BinaryOp::IMul, step, index as i64);
            lane.0.insert(param, out.binary(BinaryOp::IAdd, lane.0[&param], lead));
        }
        lane.emit(out, nest, &nest.approach, &lanes, &mut Packed::default(), &give_up);
        lanes.push(lane);
    }
    let resume = run_together(out, nest, &mut lanes, out.graph[nest.inner.header].frequency * main.share);

    let graph = &mut *out.graph;
    let is_even = !nest.body.iter().any(|step| matches!(step, Step::Require { .. }) && nest.varies(graph, step));
    let states = graph[resume].params.clone();
    let mut next = main.head;
    for (lane, state) in lanes.iter().zip(states.chunks(states.len() / count)).rev() {
        let iteration = main.copy_iteration(graph, outer, copier, next);
        graph[iteration.blocks[&nest.entry]].end.args = state.into();
        for block in nest.inner.blocks.iter().map(|block| iteration.blocks[block]) {
            let fewest = graph[iteration.blocks[&nest.entry]].frequency;
            graph[block].frequency = if is_even { fewest } else { graph[block].frequency * UNEVEN_SHARE };
        }
        // Under a data race, loading again might give what the lane's state does not fit.
        for load in nest.approach.iter().filter_map(Step::node) {
            if graph[load].op.reads().is_some() {
                let copy = copier.copy_of(iteration.blocks.values().copied(), load);
                graph[copy] = Node { op: Op::Copy, args: lane.all(&[load]), ..graph[load] };
            }
        }
        next = iteration.blocks[&outer.header];
    }
    (graph[resume].frequency, graph[resume].end) = (frequency, End::jump(next, give_up.args));
    main.connect(graph, outer, start);
    Some(())
}

/// Ends the current block with the joint loop. Gives the block after it, which takes each lane's state in turn.
fn run_together(out: &mut Simplifier, nest: &Nest, lanes: &mut [Lane], frequency: f32) -> Block {
    let (before, params) = (out.block(), out.graph[nest.inner.header].params.clone());
    let mut packed = Packed::new(out, nest, lanes);
    let [first, next] = [nest.entry, nest.latch].map(|from| out.graph[from].end.args.clone());
    let [head, resume] = [frequency; 2].map(|frequency| out.graph.new_block(frequency));
    // A value that all lanes share has one parameter, that of the first.
    let (mut states, mut carried) = (Vec::<Value>::new(), Vec::new());
    for (position, &param) in lanes.iter().flat_map(|_| &params).enumerate() {
        let (kind, ty) = (out.graph.kind(param), out.graph[param].ty);
        out.graph.add_param(resume, kind, ty);
        let is_own = position < params.len() || nest.varying.contains(&param);
        states.push(if is_own { out.graph.add_param(head, kind, ty) } else { states[position % params.len()] });
        carried.push(is_own);
    }
    let pass_on = |states: &[Value]| states.iter().zip(&carried).filter(|(_, own)| **own).map(|(&it, _)| it).collect();
    let initial: Vec<Value> = lanes.iter().flat_map(|lane| lane.all(&first)).collect();
    out.graph[before].end = End::jump(head, pass_on(&initial));
    out.declare(head, before);
    out.enter(head);
    let poll = out.graph[nest.inner.header].nodes.iter().find(|&&node| matches!(out.graph[node].op, Op::Poll { .. }));
    if let Some(&poll) = poll {
        out.graph.append(head, out.graph[poll].clone());
    }

    for index in 0..lanes.len() {
        let (earlier, [lane, ..]) = lanes.split_at_mut(index) else { unreachable!("the lane exists") };
        let (own, exit) = (index * params.len().., End::jump(resume, states[..].into()));
        lane.0.extend(params.iter().copied().zip(states[own.clone()].iter().copied()));
        lane.emit(out, nest, &nest.body, earlier, &mut packed, &exit);
        states[own].iter_mut().zip(lane.all(&next)).for_each(|(state, next)| *state = next);
    }
    let latch = out.block();
    out.graph[latch].end = End::jump(head, pass_on(&states));
    resume
}
