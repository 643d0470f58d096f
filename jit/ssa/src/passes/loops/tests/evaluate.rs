//! Runs a graph of integer arithmetic over `int` arrays. An access that no check has made safe panics.

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{Block, Exit, Flow, Graph, Kind, Lanes, Op, Test, Value};

/// A run that stores more often than this is cut short.
const MAX_STORES: usize = 150;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Returned(u64),
    Threw([u64; 2]),
    Endless,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heap {
    /// A reference is one more than its position here.
    pub arrays: Vec<Vec<u64>>,
    pub stores: usize,
}

impl Heap {
    fn element(&mut self, args: &[u64], lane: usize) -> &mut u64 {
        &mut self.arrays[args[0] as usize - 1][args[1] as usize + lane]
    }

    fn store(&mut self, args: &[u64], lane: usize, value: u64) -> u64 {
        self.stores += 1;
        std::mem::replace(self.element(args, lane), value)
    }
}

/// Deoptimisation goes on in `original`, at the header whose checkpoint has the same layout, and must supply every
/// value that is live there.
pub fn evaluate(graph: &Graph, original: &Graph, args: &[u64], heap: &mut Heap) -> Outcome {
    let mut values = SecondaryMap::new();
    graph[graph.entry].params.iter().zip(args).for_each(|(&param, &arg)| values[param] = arg);
    run(graph, original, graph.entry, values, heap)
}

fn run(
    graph: &Graph,
    original: &Graph,
    mut block: Block,
    mut values: SecondaryMap<Value, u64>,
    heap: &mut Heap,
) -> Outcome {
    let read = |values: &SecondaryMap<Value, u64>, args: &[Value]| -> Vec<u64> {
        args.iter().map(|&arg| graph.bits(arg).unwrap_or(values[arg])).collect()
    };
    let passes = |test, args: &[u64]| matches!(test, Test::Compare(kind, it) if it.eval(kind, args[0], args[1]));
    let mut vectors: SecondaryMap<Value, [u64; 4]> = SecondaryMap::new();
    loop {
        for &node in &graph[block].nodes {
            let args = read(&values, &graph[node].args);
            values[node] = match graph[node].op {
                Op::Copy => args[0],
                Op::Unary(op) => op.eval([args[0]]),
                Op::Binary(op) => op.eval([args[0], args[1]]),
                Op::Select(test) => args[if passes(test, &args) { 2 } else { 3 }],
                Op::Length => heap.arrays[args[0] as usize - 1].len() as u64,
                Op::LoadElement(_) => *heap.element(&args, 0),
                Op::StoreElement(_) if heap.stores == MAX_STORES => return Outcome::Endless,
                Op::StoreElement(_) => heap.store(&args, 0, args[2]),
                Op::Vector(_, Lanes::Extract(lane)) => vectors[graph[node].args[0]][usize::from(lane)],
                Op::Vector(_, lanes) => {
                    let operand = |position: usize, lane: usize| match graph[node].args[position] {
                        vector if graph[vector].op.gives_vector() => vectors[vector][lane],
                        _ => args[position],
                    };
                    vectors[node] = std::array::from_fn(|lane| match lanes {
                        Lanes::Load => *heap.element(&args, lane),
                        Lanes::Store => heap.store(&args, lane, operand(2, lane)),
                        Lanes::Binary(op) => op.eval([operand(0, lane), operand(1, lane)]),
                        Lanes::Pack => args[lane],
                        Lanes::Rotate(bytes) => operand(0, (lane + usize::from(bytes) / 4) % 4),
                        Lanes::Compare(it) => it.eval(Kind::Int, operand(0, lane), operand(1, lane)).into(),
                        Lanes::Blend => operand(if operand(0, lane) == 0 { 2 } else { 1 }, lane),
                        _ => operand(0, lane),
                    });
                    0
                }
                Op::Guard { test, holds, exit } if passes(test, &args) != holds => {
                    let Exit::Deoptimize(layout, _) = exit else { return Outcome::Threw([args[0], args[1]]) };
                    let checkpoint_of = |block: Block| {
                        let first = &original[*original[block].nodes.first()?];
                        (first.op == Op::Checkpoint(layout)).then_some((block, &first.args))
                    };
                    let (header, live) =
                        Cfg::new(original).order.into_iter().find_map(checkpoint_of).expect("a header");
                    let mut state = SecondaryMap::new();
                    live.iter().zip(&args[2..]).for_each(|(&value, &bits)| state[value] = bits);
                    return run(original, original, header, state, heap);
                }
                _ => 0,
            };
        }
        let end = &graph[block].end;
        let args = read(&values, &end.args);
        block = match end.flow {
            Flow::Jump => end.targets[0],
            Flow::Branch(test) => end.targets[usize::from(!passes(test, &args))],
            Flow::Return => return Outcome::Returned(args[0]),
            _ => panic!("{block} does not end"),
        };
        graph[block].params.iter().zip(args).for_each(|(&param, arg)| values[param] = arg);
    }
}
