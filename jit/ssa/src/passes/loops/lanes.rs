//! Turns scalar arithmetic into the same arithmetic on the lanes of vectors.
//!
//! There are as many lanes as one vector has `int`s. So a `long` or a `double` takes two vectors, its *parts*.

use BinaryOp::*;
use UnaryOp::*;
use smallvec::SmallVec;

use crate::{BinaryOp, Graph, Kind, Lanes, Node, Op, Simplifier, Storage, Test, UnaryOp, Value};

const VECTOR_BYTES: usize = 16;

pub type Parts = SmallVec<[Value; 2]>;

/// How lanes hold an `int`: whole, or only the low bits that a narrower array will keep.
#[derive(Clone, Copy, PartialEq)]
pub struct Width(pub Storage);

/// Whether the operation takes its second operand as a scalar.
fn takes_scalar(op: Op) -> bool {
    matches!(op, Op::Binary(IShl | IShr | IUshr | LShl | LUshr | IDiv))
}

/// The operands of an arithmetic node that become vectors.
pub fn lane_operands(node: &Node) -> &[Value] {
    &node.args[..node.args.len() - usize::from(takes_scalar(node.op))]
}

impl Width {
    pub const WHOLE: Self = Self(Storage::Int);

    pub fn lanes(self) -> usize {
        VECTOR_BYTES / self.0.size()
    }

    pub fn storage(self, kind: Kind) -> Storage {
        match kind {
            Kind::Int => self.0,
            Kind::Long => Storage::Long,
            Kind::Float => Storage::Float,
            Kind::Double => Storage::Double,
            Kind::Ref => Storage::Ref,
        }
    }

    pub fn parts(self, kind: Kind) -> usize {
        self.lanes() * self.storage(kind).size() / VECTOR_BYTES
    }

    /// Whether lanes give what the scalar node would, once that is truncated to them.
    pub fn supports(self, graph: &Graph, node: &Node, is_uniform: impl Fn(Value) -> bool) -> bool {
        match (self.0, node.op) {
            (Storage::Boolean, _) => false,
            (_, op) if takes_scalar(op) && !is_uniform(node.args[1]) => false,
            (_, Op::Binary(IAdd | ISub | IAnd | IOr | IXor) | Op::Unary(INeg)) => true,
            (Storage::Byte, op) => op == Op::Unary(I2B),
            (Storage::Char | Storage::Short, op) => matches!(op, Op::Binary(IMul) | Op::Unary(I2C | I2S)),
            (_, Op::Binary(IDiv)) => graph.integer(node.args[1]).is_some_and(|it| it > 1 && it.count_ones() == 1),
            (_, Op::Select(Test::Compare(compared, _))) => {
                compared == Kind::Int && matches!(node.kind, Some(Kind::Int | Kind::Long))
            }
            (_, Op::Binary(op)) => {
                matches!(op, IMul | IMin | IMax | IShl | IShr | IUshr | LAdd | LSub | LAnd | LOr | LXor | LShl | LUshr)
                    || matches!(op, FAdd | FSub | FMul | FDiv | DAdd | DSub | DMul | DDiv)
            }
            (_, Op::Unary(op)) => matches!(op, IAbs | LNeg | FNeg | FAbs | DNeg | DAbs | Sqrt | I2F | I2L | I2D | F2D),
            _ => false,
        }
    }

    fn add(self, out: &mut Simplifier, kind: Kind, lanes: Lanes, args: &[Value]) -> Value {
        out.add(Op::Vector(self.storage(kind), lanes), args, Some(kind))
    }

    pub fn splat(self, out: &mut Simplifier, scalar: Value) -> Parts {
        let kind = out.graph.kind(scalar);
        let lane = out.narrow(self.storage(kind), scalar);
        smallvec::smallvec![self.add(out, kind, Lanes::Splat, &[lane]); self.parts(kind)]
    }

    /// One scalar for each lane.
    pub fn pack(self, out: &mut Simplifier, scalars: &[Value]) -> Parts {
        let kind = out.graph.kind(scalars[0]);
        let parts = scalars.chunks(self.lanes() / self.parts(kind));
        parts.map(|scalars| self.add(out, kind, Lanes::Pack, scalars)).collect()
    }

    pub fn extract(self, out: &mut Simplifier, parts: &[Value], lane: usize) -> Value {
        let (kind, per_part) = (out.graph.kind(parts[0]), self.lanes() / parts.len());
        self.add(out, kind, Lanes::Extract((lane % per_part) as u8), &[parts[lane / per_part]])
    }

    pub fn binary(self, out: &mut Simplifier, op: BinaryOp, lhs: &[Value], rhs: &[Value]) -> Parts {
        lhs.iter().zip(rhs).map(|(&lhs, &rhs)| self.add(out, op.result(), Lanes::Binary(op), &[lhs, rhs])).collect()
    }

    fn widen(self, out: &mut Simplifier, op: UnaryOp, vector: Value) -> Parts {
        let high = self.add(out, op.operands()[0], Lanes::Rotate(VECTOR_BYTES as u8 / 2), &[vector]);
        [vector, high].map(|half| self.add(out, op.result(), Lanes::Widen(op), &[half])).into()
    }

    /// Does what a supported node does. `operand` gives the lanes of its operands.
    pub fn apply(self, out: &mut Simplifier, node: &Node, operand: impl Fn(Value) -> Parts) -> Parts {
        let first = operand(node.args[0]);
        match node.op {
            Op::Unary(I2B | I2C | I2S) => first,
            Op::Unary(op @ (I2L | I2D | F2D)) => self.widen(out, op, first[0]),
            Op::Unary(op) => first.iter().map(|&part| self.add(out, op.result(), Lanes::Unary(op), &[part])).collect(),
            Op::Binary(op) if takes_scalar(node.op) => self.binary(out, op, &first, &[node.args[1]; 2]),
            Op::Binary(op) => self.binary(out, op, &first, &operand(node.args[1])),
            Op::Select(Test::Compare(_, condition)) => {
                let mask = self.add(out, Kind::Int, Lanes::Compare(condition), &[first[0], operand(node.args[1])[0]]);
                let [yes, no] = [node.args[2], node.args[3]].map(operand);
                let masks = if yes.len() == 1 { smallvec::smallvec![mask] } else { self.widen(out, I2L, mask) };
                let kind = out.graph.kind(yes[0]);
                (0..yes.len())
                    .map(|part| self.add(out, kind, Lanes::Blend, &[masks[part], yes[part], no[part]]))
                    .collect()
            }
            op => unreachable!("{op:?} is not supported"),
        }
    }

    /// Combines all the lanes of all the vectors with an operation whose order does not matter.
    pub fn reduce(self, out: &mut Simplifier, op: BinaryOp, vectors: &[Value]) -> Value {
        let kind = op.result();
        let mut all = vectors[1..].iter().fold(vectors[0], |all, &next| self.binary(out, op, &[all], &[next])[0]);
        for distance in [8, 4].into_iter().filter(|&bytes| usize::from(bytes) >= self.storage(kind).size()) {
            let rotated = self.add(out, kind, Lanes::Rotate(distance), &[all]);
            all = self.binary(out, op, &[all], &[rotated])[0];
        }
        self.add(out, kind, Lanes::Extract(0), &[all])
    }
}
