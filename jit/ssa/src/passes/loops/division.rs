//! Divides by an `int` that a hot loop does not change by multiplying with its scaled reciprocal (Granlund and
//! Montgomery, 1994). Constant divisors are left to the lowering.
//!
//! Let `m = floor(2^62 / d) + 1`, for a positive `d`. As `|n| * d <= 2^62`, with equality only for a negative `n`,
//! `floor(n * m / 2^62)` is the truncated quotient of a natural `n`, and one less than that of a negative `n`.

use BinaryOp::*;
use UnaryOp::*;
use rustc_hash::FxHashMap;

use super::preheader::Preheader;
use super::region::for_each_loop;
use crate::analysis::Cfg;
use crate::{BinaryOp, Graph, Op, Simplifier, UnaryOp, Value, Vm};

/// How often a division must run, for each entry to its loop, to repay the division that finds the reciprocal.
const MIN_RUNS: f32 = 8.0;
const SCALE: i64 = 62;

/// What is computed from an invariant divisor.
#[derive(Clone, Copy)]
struct Reciprocal {
    multiplier: Value,
    magnitude: Value,
    /// -1 or 0.
    sign: Value,
}

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let reciprocals = find_reciprocals(graph, vm);
    if reciprocals.is_empty() {
        return;
    }
    let (cfg, mut out) = (Cfg::new(graph), Simplifier::new(graph, vm));
    let mut replacements = FxHashMap::default();
    for &block in &cfg.order {
        cfg.dominator(block).into_iter().for_each(|dominator| out.declare(block, dominator));
        out.enter(block);
        for value in std::mem::take(&mut out.graph[block].nodes) {
            match reciprocals.get(&value) {
                Some(reciprocal) => _ = replacements.insert(value, reciprocal.replace(&mut out, value)),
                None => out.graph[block].nodes.push(value),
            }
        }
        out.graph.map_operands(block, |value| *replacements.get(&value).unwrap_or(&value));
    }
    super::simplify(graph, vm);
}

/// For each division, in front of the outermost loop that leaves its divisor alone.
fn find_reciprocals(graph: &mut Graph, vm: &dyn Vm) -> FxHashMap<Value, Reciprocal> {
    let mut reciprocals = FxHashMap::default();
    for_each_loop(graph, |graph, region| {
        let is_invariant = |divisor: Value| region.is_invariant(divisor) && !graph.is_constant(divisor);
        let hot = region.blocks().filter(|&block| region.runs_per_entry(graph, block) >= MIN_RUNS);
        let divisions: Vec<Value> = hot
            .flat_map(|block| graph[block].nodes.iter().copied())
            .filter(|&node| matches!(graph[node].op, Op::Binary(IDiv | IRem)) && is_invariant(graph[node].args[1]))
            .collect();
        let out = &mut Preheader::new(graph, vm, region).out;
        reciprocals.extend(divisions.into_iter().map(|node| (node, Reciprocal::new(out, out.graph[node].args[1]))));
        false
    });
    reciprocals
}

impl Reciprocal {
    fn new(out: &mut Simplifier, divisor: Value) -> Self {
        let wide = out.unary(I2L, divisor);
        let wide = out.unary(LAbs, wide);
        // A divisor of 0 may come this far, though not to the division.
        let (scale, wide) = (out.graph.long(1 << SCALE), out.with_integer(LMax, wide, 1));
        let floor = out.binary(LDiv, scale, wide);
        let multiplier = out.with_integer(LAdd, floor, 1);
        Self { multiplier, magnitude: out.unary(IAbs, divisor), sign: out.with_integer(IShr, divisor, 31) }
    }

    fn replace(self, out: &mut Simplifier, division: Value) -> Value {
        let dividend = out.graph[division].args[0];
        let wide = out.unary(I2L, dividend);
        let scaled = out.with_integer(LShl, wide, 64 - SCALE);
        let floor = out.binary(LMulHigh, scaled, self.multiplier);
        let (floor, is_negative) = (out.unary(L2I, floor), out.with_integer(IShr, dividend, 31));
        let quotient = out.binary(ISub, floor, is_negative);
        let (lhs, rhs) = match out.graph[division].op {
            Op::Binary(IRem) => (dividend, out.binary(IMul, quotient, self.magnitude)),
            _ => (out.binary(IXor, quotient, self.sign), self.sign),
        };
        out.binary(ISub, lhs, rhs)
    }
}
