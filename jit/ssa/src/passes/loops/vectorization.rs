//! Gives a [`MainLoop`] of vector operations to a counted loop that maps neighbouring elements to others, or sums them.
//!
//! Such a loop has no branch or guard but its test. From one iteration to the next it carries only linear values and
//! integer *totals*. The operations keep their order, and each is done for several iterations at once. That changes
//! nothing unless two accesses, one a store, reach one element from different lanes, which is ruled out in front of
//! the loop.

use BinaryOp::*;
use rustc_hash::FxHashMap;

use super::induction::{Counter, Linear, Place};
use super::lanes::{Parts, Width, lane_operands};
use super::main_loop::MainLoop;
use super::preheader::Preheader;
use super::region::{Region, for_each_loop, forwarder};
use crate::{BinaryOp, Block, Condition, End, Graph, Kind, Lanes, Node, Op, Simplifier, Storage, Test, Value, Vm};

/// The most vector operations in the main loop, and the numbers of copies to try.
const MAX_OPERATIONS: usize = 64;
const COPIES: [usize; 3] = [4, 2, 1];
/// How often the main loop must be expected to run.
const MIN_TRIPS: usize = 3;
/// The most pairs of accesses that are compared in front of the loop.
const MAX_OVERLAP_TESTS: usize = 8;

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let mut examined = false;
    let changed = for_each_loop(graph, |graph, region| {
        examined |= region.is_innermost;
        region.is_innermost && vectorize(&mut Preheader::new(graph, vm, region), region).is_some()
    });
    if changed {
        super::simplify(graph, vm);
    } else if examined {
        crate::passes::clean_up::run(graph);
    }
}

#[derive(Clone, Copy)]
struct Access {
    storage: Storage,
    array: Value,
    /// The index, less the counter.
    offset: Value,
    stores: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Access(Access),
    Arithmetic,
    /// Combines `operand` with the total that is the header's parameter at `position`.
    Total {
        position: usize,
        operand: Value,
    },
}

/// What becomes of one of the header's parameters in each iteration.
#[derive(Clone, Copy)]
enum Carried {
    Step(Value),
    Total(BinaryOp),
}

/// A loop's body, apart from its linear values.
struct Kernel {
    width: Width,
    /// 1 or -1.
    direction: i64,
    /// The position of a parameter that moves as the indices do.
    counter: usize,
    carried: Vec<Carried>,
    nodes: Vec<(Value, Role)>,
    /// The linear values that are data, and not just indices.
    ramps: Vec<Linear>,
}

fn vectorize(front: &mut Preheader, region: &Region) -> Option<()> {
    let counter = front.counter(region)?;
    let kernel = Kernel::new(front, region, counter, true).or_else(|| Kernel::new(front, region, counter, false))?;
    let (lanes, runs) = (kernel.width.lanes(), region.runs_per_entry(front.out.graph, region.header));
    let parts = |&(node, _): &(Value, Role)| front.out.graph[node].kind.map_or(1, |kind| kernel.width.parts(kind));
    let cost: usize = kernel.nodes.iter().map(parts).sum();
    let repays = |copies: usize| copies * cost <= MAX_OPERATIONS && (copies * lanes * MIN_TRIPS) as f32 <= runs;
    let copies = COPIES.into_iter().find(|&copies| repays(copies))?;
    let overlaps = kernel.overlaps(front)?;
    let mut main = MainLoop::new(front, region, counter, copies * lanes)?;
    main.only_if(&mut front.out, overlaps, Condition::Eq);
    let frequency = front.out.graph[region.header].frequency * main.share;
    let body = forwarder(front.out.graph, main.head, frequency);
    kernel.emit(&mut front.out, region, body, copies);
    main.connect(front.out.graph, region, body);
    Some(())
}

/// The operands that are vectors.
fn data_of(node: &Node, role: Role) -> Vec<Value> {
    match role {
        Role::Access(_) => node.args[2..].into(),
        Role::Arithmetic => lane_operands(node).into(),
        Role::Total { operand, .. } => vec![operand],
    }
}

impl Kernel {
    /// With `narrows`, the lanes are only as wide as the elements that are stored, which must all be of one type.
    fn new(front: &mut Preheader, region: &Region, counter: Counter, narrows: bool) -> Option<Self> {
        let graph = &*front.out.graph;
        let direction = graph.integer(counter.against_limit(graph)?.0.step).filter(|step| step.abs() == 1)?;
        let is_test = |block: Block| matches!(counter.place, Place::Branch { block: test, .. } if test == block);
        region.blocks().all(|block| is_test(block) || graph[block].end.targets.len() == 1).then_some(())?;
        let body: Vec<Value> = region.blocks().flat_map(|block| graph[block].nodes.clone()).collect();
        let narrow = body.iter().find_map(|&node| match graph[node].op {
            Op::StoreElement(storage) if storage.size() < Storage::Int.size() => Some(Width(storage)),
            _ => None,
        });
        let width = if narrows { narrow? } else { Width::WHOLE };

        let params = graph[region.header].params.clone();
        let linear: Vec<_> = params.iter().map(|&param| front.linear(region, param)).collect();
        let moves_on = |it: &Linear| front.out.graph.integer(it.step) == Some(direction);
        let (position, leader) = (0..).zip(&linear).find_map(|(at, it)| Some((at, it.filter(moves_on)?)))?;
        // The latest value of each total, and how it grows. Using any other value of it makes the loop unfit.
        let mut totals: Vec<_> =
            params.iter().zip(&linear).map(|(&it, linear)| (linear.is_none().then_some(it), None)).collect();
        let (nodes, ramps) = Default::default();
        let mut kernel = Self { width, direction, counter: position, carried: Vec::new(), nodes, ramps };
        for value in body {
            let node = front.out.graph[value].clone();
            let total = totals.iter().position(|total| total.0.is_some_and(|latest| node.args.contains(&latest)));
            let role = match (node.op, total) {
                (Op::Poll { .. }, _) => continue,
                _ if matches!(counter.place, Place::Guard { guard, .. } if guard == value) => continue,
                _ if front.linear(region, value).is_some() => continue,
                (
                    Op::Binary(op @ (IAdd | IAnd | IOr | IXor | IMin | IMax | LAdd | LAnd | LOr | LXor)),
                    Some(position),
                ) => {
                    let (latest, earlier) = std::mem::replace(&mut totals[position], (Some(value), Some(op)));
                    (!narrows && earlier.is_none_or(|earlier| earlier == op)).then_some(())?;
                    Role::Total { position, operand: node.args[usize::from(Some(node.args[0]) == latest)] }
                }
                (Op::LoadElement(storage) | Op::StoreElement(storage), _) if region.is_invariant(node.args[0]) => {
                    let (index, stores) = (front.linear(region, node.args[1])?, node.kind.is_none());
                    let fits =
                        if narrows { storage == width.0 } else { !stores || storage == width.storage(storage.kind()) };
                    (fits && storage != Storage::Ref && index.step == leader.step).then_some(())?;
                    let offset = front.out.binary(ISub, index.first, leader.first);
                    Role::Access(Access { storage, array: node.args[0], offset, stores })
                }
                _ if width.supports(front.out.graph, &node, |it| region.is_invariant(it)) => Role::Arithmetic,
                _ => return None,
            };
            for operand in data_of(&node, role) {
                let is_vector = |&(node, role): &(Value, Role)| node == operand && !matches!(role, Role::Total { .. });
                if !region.is_invariant(operand) && !kernel.nodes.iter().any(is_vector) {
                    kernel.ramps.push(front.linear(region, operand).filter(|_| !narrows)?);
                }
            }
            (kernel.nodes.len() < MAX_OPERATIONS).then_some(())?;
            kernel.nodes.push((value, role));
        }
        for (position, (linear, (latest, op))) in linear.into_iter().zip(totals).enumerate() {
            let is_passed_on = region.latches.iter().all(|&it| Some(front.out.graph[it].end.args[position]) == latest);
            let total = op.filter(|_| is_passed_on).map(Carried::Total);
            kernel.carried.push(linear.map(|it| Carried::Step(it.step)).or(total)?);
        }
        // A store to a `boolean` keeps only the lowest bit, and a load may bring others.
        let is_exact = width.0 != Storage::Boolean || kernel.accesses().all(|access| access.stores);
        (is_exact && kernel.accesses().next().is_some()).then_some(kernel)
    }

    fn accesses(&self) -> impl Iterator<Item = Access> {
        self.nodes.iter().filter_map(|&(_, role)| if let Role::Access(access) = role { Some(access) } else { None })
    }

    /// An `int` that is 0 unless a lane may need an access that a later operation makes in an earlier iteration.
    /// `None` if that is certain, or too costly to find out.
    fn overlaps(&self, front: &mut Preheader) -> Option<Value> {
        let out = &mut front.out;
        let [zero, one, reach] = [0, 1, self.width.lanes() as i32 - 1].map(|int| out.graph.int(int));
        let mut tests = Vec::new();
        for (position, later) in self.accesses().enumerate() {
            for earlier in
                self.accesses().take(position).filter(|it| it.storage == later.storage && (it.stores || later.stores))
            {
                let mut select = |kind, condition, args: [Value; 4]| {
                    out.add(Op::Select(Test::Compare(kind, condition)), &args, Some(Kind::Int))
                };
                let is_same = select(Kind::Ref, Condition::Eq, [earlier.array, later.array, one, zero]);
                let lead = out.binary(ISub, later.offset, earlier.offset);
                let lead = out.with_integer(IMul, lead, self.direction);
                let args = [out.with_integer(ISub, lead, 1), reach, is_same, zero];
                let test = out.add(Op::Select(Test::Compare(Kind::Int, Condition::Below)), &args, Some(Kind::Int));
                if test != zero && !tests.contains(&test) {
                    tests.push(test);
                }
            }
        }
        (tests.len() <= MAX_OVERLAP_TESTS && !tests.contains(&one))
            .then(|| tests.into_iter().fold(zero, |any, test| out.binary(IOr, any, test)))
    }

    /// Loads or stores the elements from `index` on.
    fn access(&self, out: &mut Simplifier, access: Access, index: Value, stored: Option<&Parts>) -> Parts {
        let kind = access.storage.kind();
        let (storage, parts) = (self.width.storage(kind), self.width.parts(kind));
        let load = if storage == access.storage { Lanes::Load } else { Lanes::LoadNarrow(access.storage) };
        let part = |part: usize| {
            let index = out.with_integer(IAdd, index, (part * self.width.lanes() / parts) as i64);
            match stored {
                Some(stored) => out.add(Op::Vector(storage, Lanes::Store), &[access.array, index, stored[part]], None),
                None => out.add(Op::Vector(storage, load), &[access.array, index], Some(kind)),
            }
        };
        (0..parts).map(part).collect()
    }

    fn emit(&self, out: &mut Simplifier, region: &Region, body: Block, copies: usize) {
        let (width, lanes) = (self.width, self.width.lanes() as i64);
        let mut vectors: FxHashMap<Value, Parts> = FxHashMap::default();
        for &(node, role) in &self.nodes {
            for scalar in data_of(&out.graph[node], role).into_iter().filter(|&it| region.is_invariant(it)) {
                vectors.entry(scalar).or_insert_with(|| width.splat(out, scalar));
            }
        }
        // A ramp gains its step for each `direction` that the counter does.
        let slopes: Vec<_> = self.ramps.iter().map(|ramp| out.with_integer(IMul, ramp.step, self.direction)).collect();
        let spread = |&slope: &Value| {
            let rises: Vec<_> = (0..lanes).map(|lane| out.with_integer(IMul, slope, lane)).collect();
            width.pack(out, &rises)
        };
        let spreads: Vec<_> = slopes.iter().map(spread).collect();
        let start = out.graph[region.preheader].end.args[self.counter];

        out.declare(body, region.preheader);
        out.enter(body);
        let params = out.graph[body].params.clone();
        let mut totals = vec![Vec::new(); params.len()];
        for copy in 0..copies as i64 {
            let first_lane = if self.direction > 0 { copy * lanes } else { 1 - (copy + 1) * lanes };
            for ((ramp, &slope), spread) in self.ramps.iter().zip(&slopes).zip(&spreads) {
                let distance = out.binary(ISub, params[self.counter], start);
                let rise = out.binary(IMul, distance, slope);
                let (first, lead) = (out.binary(IAdd, ramp.first, rise), out.with_integer(IMul, slope, first_lane));
                let first = out.binary(IAdd, first, lead);
                let first = width.splat(out, first);
                vectors.insert(ramp.value, width.binary(out, IAdd, &first, spread));
            }
            for &(value, role) in &self.nodes {
                let node = out.graph[value].clone();
                let parts = match role {
                    Role::Access(access) => {
                        let index = out.binary(IAdd, params[self.counter], access.offset);
                        let index = out.with_integer(IAdd, index, first_lane);
                        self.access(out, access, index, node.args.get(2).map(|stored| &vectors[stored]))
                    }
                    Role::Arithmetic => width.apply(out, &node, |operand| vectors[&operand].clone()),
                    Role::Total { position, operand } => {
                        totals[position].extend(&vectors[&operand]);
                        continue;
                    }
                };
                vectors.insert(value, parts);
            }
        }
        let next = |((param, carried), total): ((Value, &Carried), Vec<Value>)| {
            let (op, gain) = match *carried {
                Carried::Step(step) => (IAdd, out.with_integer(IMul, step, lanes * copies as i64)),
                Carried::Total(op) => (op, width.reduce(out, op, &total)),
            };
            out.binary(op, param, gain)
        };
        let next = params.iter().copied().zip(&self.carried).zip(totals).map(next).collect();
        out.graph[body].end = End::jump(out.graph[body].end.targets[0], next);
    }
}
