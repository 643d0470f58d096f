//! Gives a [`MainLoop`] of vector operations to a counted loop that only maps neighbouring elements to others.
//!
//! Such a loop has no branch or guard but its test, and carries nothing but linear values from one iteration to the
//! next. The operations keep their order, and each is done for several iterations at once. That changes nothing unless
//! two accesses, one a store, reach one element from different lanes, which is ruled out in front of the loop.

use BinaryOp::*;
use rustc_hash::FxHashMap;

use super::induction::{Counter, Place};
use super::main_loop::MainLoop;
use super::preheader::Preheader;
use super::region::{Region, for_each_loop, forwarder};
use crate::{BinaryOp, Block, Condition, End, Graph, Kind, Lanes, Op, Storage, Test, UnaryOp, Value, Vm};

const VECTOR_BYTES: usize = 16;
/// The most vector operations in the main loop, and the numbers of copies to try.
const MAX_OPERATIONS: usize = 48;
const COPIES: [usize; 3] = [4, 2, 1];
/// How often the main loop must be expected to run.
const MIN_TRIPS: usize = 4;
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
    array: Value,
    /// The index, less the counter.
    offset: Value,
    stores: bool,
}

/// A loop's body, apart from its linear values.
struct Kernel {
    storage: Storage,
    /// 1 or -1.
    direction: i64,
    /// The position of a parameter that moves as the indices do.
    counter: usize,
    /// Each parameter's step.
    steps: Vec<Value>,
    nodes: Vec<(Value, Option<Access>)>,
}

fn vectorize(front: &mut Preheader, region: &Region) -> Option<()> {
    let counter = front.counter(region)?;
    let kernel = Kernel::new(front, region, counter)?;
    let (lanes, runs) = (kernel.lanes(), region.runs_per_entry(front.out.graph, region.header));
    let repays =
        |copies: usize| copies * kernel.nodes.len() <= MAX_OPERATIONS && (copies * lanes * MIN_TRIPS) as f32 <= runs;
    let copies = COPIES.into_iter().find(|&copies| repays(copies))?;
    let overlaps = kernel.overlaps(front)?;
    let mut main = MainLoop::new(front, region, counter, copies * lanes)?;
    main.only_if(&mut front.out, overlaps, Condition::Eq);
    let frequency = front.out.graph[region.header].frequency * main.share;
    let body = forwarder(front.out.graph, main.head, frequency);
    kernel.emit(front, region, body, copies);
    main.connect(front.out.graph, region, body);
    Some(())
}

/// Whether lanes of this storage give what the scalar operation would, once that is truncated to them.
fn is_lanewise(op: Op, storage: Storage) -> bool {
    use UnaryOp::*;
    match storage {
        Storage::Double => matches!(op, Op::Binary(DAdd | DSub | DMul | DDiv) | Op::Unary(DNeg | DAbs | Sqrt)),
        Storage::Float => matches!(op, Op::Binary(FAdd | FSub | FMul | FDiv) | Op::Unary(FNeg | FAbs)),
        Storage::Long => matches!(op, Op::Binary(LAdd | LSub | LAnd | LOr | LXor | LShl | LUshr) | Op::Unary(LNeg)),
        Storage::Boolean | Storage::Ref => false,
        _ if matches!(op, Op::Binary(IAdd | ISub | IAnd | IOr | IXor) | Op::Unary(INeg)) => true,
        Storage::Int => matches!(op, Op::Binary(IMul | IMin | IMax | IShl | IShr | IUshr) | Op::Unary(IAbs)),
        Storage::Byte => op == Op::Unary(I2B),
        Storage::Char | Storage::Short => matches!(op, Op::Binary(IMul) | Op::Unary(I2C | I2S)),
    }
}

fn is_shift(op: Op) -> bool {
    matches!(op, Op::Binary(IShl | IShr | IUshr | LShl | LUshr))
}

impl Kernel {
    fn new(front: &mut Preheader, region: &Region, counter: Counter) -> Option<Self> {
        let graph = &*front.out.graph;
        let direction = graph.integer(counter.against_limit(graph)?.0.step).filter(|step| step.abs() == 1)?;
        let is_test = |block: Block| matches!(counter.place, Place::Branch { block: test, .. } if test == block);
        region.blocks().all(|block| is_test(block) || graph[block].end.targets.len() == 1).then_some(())?;
        let body: Vec<Value> = region.blocks().flat_map(|block| graph[block].nodes.clone()).collect();
        let storage = body.iter().find_map(|&node| match graph[node].op {
            Op::StoreElement(storage) if storage != Storage::Ref => Some(storage),
            _ => None,
        })?;

        let params = graph[region.header].params.clone();
        let params: Vec<_> = params.into_iter().map(|param| front.linear(region, param)).collect::<Option<_>>()?;
        let position = params.iter().position(|param| front.out.graph.integer(param.step) == Some(direction))?;
        let steps = params.iter().map(|param| param.step).collect();
        let mut kernel = Self { storage, direction, counter: position, steps, nodes: Vec::new() };
        for value in body {
            let node = front.out.graph[value].clone();
            let (access, data) = match node.op {
                Op::Poll { .. } => continue,
                Op::Guard { .. } if matches!(counter.place, Place::Guard { guard, .. } if guard == value) => continue,
                _ if front.linear(region, value).is_some() => continue,
                Op::LoadElement(of) | Op::StoreElement(of) if of == storage && region.is_invariant(node.args[0]) => {
                    let index = front.linear(region, node.args[1]).filter(|it| it.step == params[position].step)?;
                    let offset = front.out.binary(ISub, index.first, params[position].first);
                    (Some(Access { array: node.args[0], offset, stores: node.kind.is_none() }), &node.args[2..])
                }
                op if is_lanewise(op, storage) && (!is_shift(op) || region.is_invariant(node.args[1])) => {
                    (None, &node.args[..])
                }
                _ => return None,
            };
            let is_vector = |&it: &Value| region.is_invariant(it) || kernel.nodes.iter().any(|&(node, _)| node == it);
            (kernel.nodes.len() < MAX_OPERATIONS && data.iter().all(is_vector)).then_some(())?;
            kernel.nodes.push((value, access));
        }
        // A store to a `boolean` keeps only the lowest bit, and a load may bring others.
        (storage != Storage::Boolean || kernel.accesses().all(|access| access.stores)).then_some(kernel)
    }

    fn lanes(&self) -> usize {
        VECTOR_BYTES / self.storage.size()
    }

    fn accesses(&self) -> impl Iterator<Item = Access> {
        self.nodes.iter().filter_map(|&(_, access)| access)
    }

    /// An `int` that is 0 unless a lane may need an access that a later operation makes in an earlier iteration.
    /// `None` if that is certain, or too costly to find out.
    fn overlaps(&self, front: &mut Preheader) -> Option<Value> {
        let out = &mut front.out;
        let [zero, one, reach] = [0, 1, self.lanes() as i32 - 1].map(|int| out.graph.int(int));
        let mut tests = Vec::new();
        for (position, later) in self.accesses().enumerate() {
            for earlier in self.accesses().take(position).filter(|earlier| earlier.stores || later.stores) {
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

    fn emit(&self, front: &mut Preheader, region: &Region, body: Block, copies: usize) {
        let (out, lanes, kind) = (&mut front.out, self.lanes() as i64, self.storage.kind());
        let mut vectors: FxHashMap<Value, Value> = FxHashMap::default();
        let data_of = |graph: &Graph, node: Value, access: Option<Access>| match &graph[node].args[..] {
            args if access.is_some() => args[2..].to_vec(),
            args => args[..args.len() - usize::from(is_shift(graph[node].op))].to_vec(),
        };
        for &(node, access) in &self.nodes {
            for scalar in data_of(out.graph, node, access).into_iter().filter(|&it| region.is_invariant(it)) {
                vectors.entry(scalar).or_insert_with(|| {
                    let lane = out.narrow(self.storage, scalar);
                    out.add(Op::Vector(self.storage, Lanes::Splat), &[lane], Some(kind))
                });
            }
        }
        let strides: Vec<_> =
            self.steps.iter().map(|&step| out.with_integer(IMul, step, lanes * copies as i64)).collect();

        out.declare(body, region.preheader);
        out.enter(body);
        let params = out.graph[body].params.clone();
        for copy in 0..copies as i64 {
            let first_lane = if self.direction > 0 { copy * lanes } else { 1 - (copy + 1) * lanes };
            for &(value, access) in &self.nodes {
                let mut args: Vec<Value> = data_of(out.graph, value, access).iter().map(|it| vectors[it]).collect();
                let op = out.graph[value].op;
                args.extend(is_shift(op).then(|| out.graph[value].args[1]));
                if let Some(Access { array, offset, .. }) = access {
                    let index = out.binary(IAdd, params[self.counter], offset);
                    args.splice(..0, [array, out.with_integer(IAdd, index, first_lane)]);
                }
                let lanewise = match op {
                    Op::Unary(UnaryOp::I2B | UnaryOp::I2C | UnaryOp::I2S) => None,
                    Op::Unary(op) => Some(Lanes::Unary(op)),
                    Op::Binary(op) => Some(Lanes::Binary(op)),
                    Op::LoadElement(_) => Some(Lanes::Load),
                    _ => Some(Lanes::Store),
                };
                let kind = out.graph[value].kind;
                vectors
                    .insert(value, lanewise.map_or(args[0], |op| out.add(Op::Vector(self.storage, op), &args, kind)));
            }
        }
        let next = params.into_iter().zip(strides).map(|(param, stride)| out.binary(IAdd, param, stride)).collect();
        out.graph[body].end = End::jump(out.graph[body].end.targets[0], next);
    }
}
