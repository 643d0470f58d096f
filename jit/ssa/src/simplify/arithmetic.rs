//! Constant folding and algebra. Floating-point operations are only folded, never rewritten, except for a square
//! and a division whose reciprocal is exact.

use BinaryOp::*;

use super::Simplifier;
use crate::{Args, BinaryOp, Kind, Op, UnaryOp, Value};

impl Simplifier<'_> {
    /// `lhs op rhs`, with `rhs` a constant of the kind that the operation takes.
    pub fn with_integer(&mut self, op: BinaryOp, lhs: Value, rhs: i64) -> Value {
        let rhs = self.graph.constant(op.operands()[1], rhs as u64);
        self.binary(op, lhs, rhs)
    }

    /// If `value` is `x op constant`, the two.
    pub fn match_constant(&self, op: BinaryOp, value: Value) -> Option<(Value, i64)> {
        let node = Some(&self.graph[value]).filter(|node| node.op == Op::Binary(op))?;
        Some((node.args[0], self.graph.integer(node.args[1])?))
    }

    pub(super) fn fold_unary(&mut self, op: UnaryOp, operand: Value) -> Option<Value> {
        if let Some(bits) = self.graph.bits(operand) {
            return Some(self.graph.constant(op.result(), op.eval([bits])));
        }
        let fits = |low: i32, high: i32| self.range(operand).within(low, high).then_some(operand);
        match (op, self.graph[operand].op) {
            (UnaryOp::I2B, _) => fits(i8::MIN.into(), i8::MAX.into()),
            (UnaryOp::I2S, _) => fits(i16::MIN.into(), i16::MAX.into()),
            (UnaryOp::I2C, _) => fits(0, u16::MAX.into()),
            (UnaryOp::L2I, Op::Unary(UnaryOp::I2L)) => Some(self.graph[operand].args[0]),
            _ => None,
        }
    }

    /// `x << n | x >>> -n` as one operation.
    fn rotation(&mut self, left: Value, right: Value) -> Option<Value> {
        let (shift_left, shift_right, rotate, bits) =
            if self.graph.kind(left) == Kind::Int { (IShl, IUshr, IRotl, 32) } else { (LShl, LUshr, LRotl, 64) };
        let ((x, up), (y, down)) = (self.match_constant(shift_left, left)?, self.match_constant(shift_right, right)?);
        (x == y && (up + down) % bits == 0).then(|| self.with_integer(rotate, x, up))
    }

    /// A value that is 0 exactly when this remainder is, and cheaper.
    pub(super) fn zero_alike(&mut self, value: Value) -> Option<Value> {
        let (remainder, and) = if self.graph.kind(value) == Kind::Int { (IRem, IAnd) } else { (LRem, LAnd) };
        let (dividend, divisor) = self.match_constant(remainder, value)?;
        (divisor > 0 && divisor.count_ones() == 1).then(|| self.with_integer(and, dividend, divisor - 1))
    }

    pub(super) fn fold_binary(&mut self, op: BinaryOp, args: &mut Args) -> Option<Value> {
        let kind = op.result();
        if let (Some(lhs), Some(rhs)) = (self.graph.bits(args[0]), self.graph.bits(args[1])) {
            return (rhs != 0 || !op.divides_integers()).then(|| self.graph.constant(kind, op.eval([lhs, rhs])));
        }
        let rank = |value| (self.graph.is_constant(value), value);
        if op.commutes() && rank(args[0]) > rank(args[1]) {
            args.swap(0, 1);
        }
        let (lhs, rhs) = (args[0], args[1]);
        match op {
            IAnd | IOr | IMin | IMax | LAnd | LOr | LMin | LMax if lhs == rhs => return Some(lhs),
            ISub | IXor | LSub | LXor if lhs == rhs => return Some(self.graph.constant(kind, 0)),
            IOr | LOr if let Some(rotated) = self.rotation(lhs, rhs).or_else(|| self.rotation(rhs, lhs)) => {
                return Some(rotated);
            }
            Pow if self.graph.bits(rhs) == Some(2_f64.to_bits()) => return Some(self.binary(DMul, lhs, lhs)),
            DDiv => {
                let divisor = f64::from_bits(self.graph.bits(rhs)?);
                let is_power_of_two =
                    divisor.to_bits() << 12 == 0 && divisor.is_normal() && divisor.recip().is_normal();
                let reciprocal = is_power_of_two.then(|| self.graph.constant(kind, divisor.recip().to_bits()))?;
                return Some(self.binary(DMul, lhs, reciprocal));
            }
            _ => {}
        }

        let constant = self.graph.integer(rhs)?;
        let pick = |int, long| if kind == Kind::Int { int } else { long };
        let power = (constant > 0 && constant.count_ones() == 1).then(|| i64::from(constant.trailing_zeros()));
        let is_natural = || kind == Kind::Int && self.range(lhs).within(0, i32::MAX);
        match (op, constant) {
            (IAdd | ISub | IOr | IXor | IShl | IShr | IUshr | LAdd | LSub | LOr | LXor | LShl | LShr | LUshr, 0) => {
                Some(lhs)
            }
            (IMul | IDiv | LMul | LDiv, 1) | (IAnd | LAnd, -1) => Some(lhs),
            (IMul | IAnd | LMul | LAnd, 0) | (IRem | LRem, 1 | -1) => Some(self.graph.constant(kind, 0)),
            (IMul, -1) => Some(self.unary(UnaryOp::INeg, lhs)),
            (LMul, -1) => Some(self.unary(UnaryOp::LNeg, lhs)),
            (ISub | LSub, _) => Some(self.with_integer(pick(IAdd, LAdd), lhs, constant.wrapping_neg())),
            (IMul | LMul, _) if power.is_some() => Some(self.with_integer(pick(IShl, LShl), lhs, power?)),
            (IShr, 31) if is_natural() => Some(self.graph.int(0)),
            (IDiv, _) if power.is_some() && is_natural() => Some(self.with_integer(IUshr, lhs, power?)),
            (IRem, _) if power.is_some() && is_natural() => Some(self.with_integer(IAnd, lhs, constant - 1)),
            (IAnd, 0..) if (constant + 1).count_ones() == 1 && self.range(lhs).within(0, constant as i32) => Some(lhs),
            (IAdd | IMul | IAnd | IOr | IXor | LAdd | LMul | LAnd | LOr | LXor, _) => {
                let (inner, other) = self.match_constant(op, lhs)?;
                Some(self.with_integer(op, inner, op.eval([other as u64, constant as u64]) as i64))
            }
            _ => None,
        }
    }
}
