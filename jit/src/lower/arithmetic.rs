//! Arithmetic. Cranelift masks shift counts and saturates conversions as Java does; division needs care.

use cortado_regcode::Specialize;
use cortado_ssa::{BinaryOp, Condition, Kind, UnaryOp, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};

use super::{Lowering, type_of};

/// The address of a C function for a floating-point operation that has no instruction. A `float` is in the low half of
/// the register that would hold a `double`.
struct UnaryFunction;
struct BinaryFunction;

impl Specialize for UnaryFunction {
    type Output = usize;

    fn with<const OP: usize>(self) -> usize {
        extern "C" fn function<const OP: usize>(operand: f64) -> f64 {
            f64::from_bits(const { UnaryOp::ALL[OP] }.eval([operand.to_bits()]))
        }
        function::<OP> as *const () as usize
    }
}

impl Specialize for BinaryFunction {
    type Output = usize;

    fn with<const OP: usize>(self) -> usize {
        extern "C" fn function<const OP: usize>(lhs: f64, rhs: f64) -> f64 {
            f64::from_bits(const { BinaryOp::ALL[OP] }.eval([lhs.to_bits(), rhs.to_bits()]))
        }
        function::<OP> as *const () as usize
    }
}

/// For a divisor of 2 or more that is no power of two, `m` and `s` such that `x / divisor`, rounded down, is
/// `x * m >> (bits + s)` for every signed `x` of that many bits (Granlund and Montgomery, 1994). `m < 2^bits`.
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let shift = divisor.ilog2();
    (((1u128 << (bits + shift)) / u128::from(divisor) + 1) as u64, shift)
}

impl Lowering<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value) -> ir::Value {
        use UnaryOp::*;
        let (x, ty) = (self.get(operand), type_of(op.result()));
        let ins = self.f.ins();
        let value = match op {
            INeg | LNeg => ins.ineg(x),
            FNeg | DNeg => ins.fneg(x),
            I2B | I2S => {
                let narrow = ins.ireduce(if op == I2B { I8 } else { I16 }, x);
                self.f.ins().sextend(I32, narrow)
            }
            I2C => ins.band_imm_u(x, 0xffff),
            I2L => ins.sextend(I64, x),
            L2I => x,
            I2F | I2D | L2F | L2D => ins.fcvt_from_sint(ty, x),
            F2I | F2L | D2I | D2L => ins.fcvt_to_sint_sat(ty, x),
            F2D => ins.fpromote(ty, x),
            D2F => ins.fdemote(ty, x),
            FToBits | DToBits | FFromBits | DFromBits => ins.bitcast(ty, MemFlagsData::new(), x),
            IAbs | LAbs => ins.iabs(x),
            FAbs | DAbs => ins.fabs(x),
            IBitCount | LBitCount => ins.popcnt(x),
            ILeadingZeros | LLeadingZeros => ins.clz(x),
            ITrailingZeros | LTrailingZeros => ins.ctz(x),
            IReverseBytes | LReverseBytes => ins.bswap(x),
            Sqrt => ins.sqrt(x),
            Floor => ins.floor(x),
            Ceil => ins.ceil(x),
            Rint => ins.nearest(x),
            Sin | Cos | Tan | Exp | Log | Log10 => self.evaluate(op.specialize(UnaryFunction), &[x], ty),
        };
        if (self.f.func.dfg.value_type(value), ty) == (I64, I32) { self.f.ins().ireduce(ty, value) } else { value }
    }

    fn evaluate(&mut self, function: usize, operands: &[ir::Value], ty: ir::Type) -> ir::Value {
        self.call_leaf(function, operands, Some(ty)).expect("the call has a result")
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> ir::Value {
        use BinaryOp::*;
        if (op, self.graph.integer(rhs)) == (IAnd, Some(0xff))
            && let Some(byte) = self.reload_unsigned(lhs)
        {
            return byte;
        }
        // Cranelift does not see that a negative `int` fits in an instruction's displacement.
        if let (IAdd, Some(addend @ -0x7fff_ffff..0)) = (op, self.graph.integer(rhs)) {
            let (a, b) = (self.get(lhs), self.f.ins().iconst(I32, -addend));
            return self.f.ins().isub(a, b);
        }
        let (a, b, kind) = (self.get(lhs), self.get(rhs), op.operands()[0]);
        let ins = self.f.ins();
        match op {
            IAdd | LAdd => ins.iadd(a, b),
            ISub | LSub => ins.isub(a, b),
            IMul | LMul => ins.imul(a, b),
            IAnd | LAnd => ins.band(a, b),
            IOr | LOr => ins.bor(a, b),
            IXor | LXor => ins.bxor(a, b),
            IShl | LShl => ins.ishl(a, b),
            IShr | LShr => ins.sshr(a, b),
            IUshr | LUshr => ins.ushr(a, b),
            IRotl | LRotl => ins.rotl(a, b),
            IRotr | LRotr => ins.rotr(a, b),
            IMin | LMin => ins.smin(a, b),
            IMax | LMax => ins.smax(a, b),
            LMulHigh => ins.smulhi(a, b),
            FAdd | DAdd => ins.fadd(a, b),
            FSub | DSub => ins.fsub(a, b),
            FMul | DMul => ins.fmul(a, b),
            FDiv | DDiv => ins.fdiv(a, b),
            FMin | DMin => ins.fmin(a, b),
            FMax | DMax => ins.fmax(a, b),
            FRem | DRem | Pow => self.evaluate(op.specialize(BinaryFunction), &[a, b], type_of(kind)),
            IDiv | LDiv | IRem | LRem => {
                match (self.graph.integer(rhs).filter(|&divisor| divisor > 1), matches!(op, IDiv | LDiv)) {
                    (Some(divisor), true) => self.divide_by_constant(a, divisor as u64),
                    (Some(divisor), false) => {
                        let quotient = self.divide_by_constant(a, divisor as u64);
                        let multiple = match divisor.count_ones() {
                            1 => self.f.ins().ishl_imm_u(quotient, i64::from(divisor.ilog2())),
                            _ => self.f.ins().imul(quotient, b),
                        };
                        self.f.ins().isub(a, multiple)
                    }
                    (None, wants_quotient) if kind == Kind::Long => self.divide_longs(a, b, wants_quotient),
                    (None, true) => self.divide(a, b),
                    (None, false) => ins.srem(a, b),
                }
            }
            ICmp | LCmp | FCmpL | DCmpL | FCmpG | DCmpG => {
                let (above, below) = match op {
                    ICmp | LCmp => (Condition::Gt, Condition::Lt),
                    FCmpL | DCmpL => (Condition::Gt, Condition::NotGe),
                    _ => (Condition::NotLe, Condition::Lt),
                };
                let [above, below] = [above, below].map(|condition| self.compare_as_int(kind, condition, a, b));
                self.f.ins().isub(above, below)
            }
        }
    }

    pub(super) fn compare_as_int(&mut self, kind: Kind, condition: Condition, a: ir::Value, b: ir::Value) -> ir::Value {
        let holds = self.compare(kind, condition, a, b);
        self.f.ins().uextend(I32, holds)
    }

    /// Most `long`s fit in 32 bits, which many processors divide several times as fast.
    fn divide_longs(&mut self, a: ir::Value, b: ir::Value, wants_quotient: bool) -> ir::Value {
        let (wide, (done, result)) = (self.new_block(), self.join_block(I64));
        let either = self.f.ins().bor(a, b);
        let high = self.f.ins().ushr_imm_u(either, 32);
        self.leave_if(high, wide, &[]);
        let [x, y] = [a, b].map(|long| self.f.ins().ireduce(I32, long));
        let narrow = if wants_quotient { self.f.ins().udiv(x, y) } else { self.f.ins().urem(x, y) };
        let narrow = self.f.ins().uextend(I64, narrow);
        self.jump(done, &[narrow]);
        self.f.switch_to_block(wide);
        let wide = if wants_quotient { self.divide(a, b) } else { self.f.ins().srem(a, b) };
        self.jump(done, &[wide]);
        self.f.switch_to_block(done);
        result
    }

    /// `sdiv` traps on `MIN / -1`, which Java wraps.
    fn divide(&mut self, a: ir::Value, b: ir::Value) -> ir::Value {
        let (negate, (done, result)) = (self.cold_block(), self.join_block(self.f.func.dfg.value_type(a)));
        let is_minus_one = self.f.ins().icmp_imm_s(IntCC::Equal, b, -1);
        self.leave_if(is_minus_one, negate, &[]);
        let quotient = self.f.ins().sdiv(a, b);
        self.jump(done, &[quotient]);
        self.f.switch_to_block(negate);
        let negated = self.f.ins().ineg(a);
        self.jump(done, &[negated]);
        self.f.switch_to_block(done);
        result
    }

    fn divide_by_constant(&mut self, x: ir::Value, divisor: u64) -> ir::Value {
        let ty = self.f.func.dfg.value_type(x);
        let [top, log, rest] = [ty.lane_bits() - 1, divisor.ilog2(), ty.lane_bits() - divisor.ilog2()]
            .map(|count| self.f.ins().iconst(I32, i64::from(count)));
        let sign = self.f.ins().sshr(x, top);
        if divisor.is_power_of_two() {
            let bias = self.f.ins().ushr(if divisor == 2 { x } else { sign }, rest);
            let biased = self.f.ins().iadd(x, bias);
            return self.f.ins().sshr(biased, log);
        }
        let (multiplier, shift) = reciprocal(divisor, ty.bits());
        let multiplier = self.long(multiplier as i64);
        let floor = if ty == I32 {
            let wide = self.f.ins().sextend(I64, x);
            let product = self.f.ins().imul(wide, multiplier);
            let shifted = self.f.ins().sshr_imm_u(product, i64::from(ty.bits() + shift));
            self.f.ins().ireduce(I32, shifted)
        } else {
            // The multiplier's top bit is set, so as a signed number it is short by 2^64: add `x` back.
            let high = self.f.ins().smulhi(x, multiplier);
            let high = self.f.ins().iadd(high, x);
            self.f.ins().sshr_imm_u(high, i64::from(shift))
        };
        self.f.ins().isub(floor, sign)
    }
}
