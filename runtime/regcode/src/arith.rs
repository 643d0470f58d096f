//! Java's arithmetic (JVMS 2.8, 6.5), declared once for the interpreter, the constant folder and the printers.
//!
//! Values travel as 64 raw bits. Results of 32 bits are zero-extended, and the upper half of a 32-bit operand is
//! ignored. An operation that names a library method stands in for calls of that method, in every tier alike.

use crate::Kind;

/// Turns an operation known at run time into one known at compile time, so that an interpreter can have a handler
/// for each without listing them.
pub trait Specialize {
    type Output;

    /// `INDEX` is the operation's position in its type's `ALL`.
    fn with<const INDEX: usize>(self) -> Self::Output;
}

/// A Rust type that stands for one of Java's computational types.
trait Number {
    const KIND: Kind;
    fn decode(bits: u64) -> Self;
    fn encode(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty: $kind:ident, $decode:expr, $encode:expr;)*) => {$(
        impl Number for $ty {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn decode(bits: u64) -> Self {
                $decode(bits)
            }

            #[inline(always)]
            fn encode(self) -> u64 {
                $encode(self)
            }
        }
    )*};
}

numbers! {
    i32: Int, |bits| bits as i32, |value| u64::from(value as u32);
    i64: Long, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    f64: Double, f64::from_bits, f64::to_bits;
}

macro_rules! specializable {
    ($(#[$doc:meta])* $name:ident { $($variant:ident)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn specialize<S: Specialize>(self, to: S) -> S::Output {
                match self {
                    $(Self::$variant => to.with::<{ Self::$variant as usize }>(),)*
                }
            }
        }
    };
}

macro_rules! operations {
    (
        $(#[$doc:meta])* $name:ident / $arity:literal;
        $($variant:ident($($arg:ident: $ty:ty),*) -> $result:ty $(as $($class:literal.$method:literal)|+)? = $body:expr;)*
    ) => {
        specializable! { $(#[$doc])* $name { $($variant)* } }

        impl $name {
            /// Applies the operation. An integer divisor must not be zero.
            #[inline(always)]
            pub fn eval(self, operands: [u64; $arity]) -> u64 {
                match self {
                    $(Self::$variant => {
                        let [$($arg),*] = operands;
                        $(let $arg = <$ty>::decode($arg);)*
                        <$result>::encode($body)
                    })*
                }
            }

            pub const fn operands(self) -> [Kind; $arity] {
                match self {
                    $(Self::$variant => [$(<$ty>::KIND),*],)*
                }
            }

            pub const fn result(self) -> Kind {
                match self {
                    $(Self::$variant => <$result>::KIND,)*
                }
            }

            /// The operation that a static method of `java.lang` amounts to. `class` is without its package.
            pub fn of_method(class: &str, method: &str, operands: [Kind; $arity]) -> Option<Self> {
                $($(
                    if matches!((class, method), $(($class, $method))|+) && operands == Self::$variant.operands() {
                        return Some(Self::$variant);
                    }
                )?)*
                None
            }
        }
    };
}

operations! {
    /// An operation on one number. None can throw.
    UnaryOp / 1;
    INeg(a: i32) -> i32 = a.wrapping_neg();
    LNeg(a: i64) -> i64 = a.wrapping_neg();
    FNeg(a: f32) -> f32 = -a;
    DNeg(a: f64) -> f64 = -a;

    // Rust's casts from floating point saturate and send NaN to 0, as Java's do.
    I2B(a: i32) -> i32 = (a as i8).into();
    I2C(a: i32) -> i32 = (a as u16).into();
    I2S(a: i32) -> i32 = (a as i16).into();
    I2L(a: i32) -> i64 = a.into();
    I2F(a: i32) -> f32 = a as f32;
    I2D(a: i32) -> f64 = a.into();
    L2I(a: i64) -> i32 = a as i32;
    L2F(a: i64) -> f32 = a as f32;
    L2D(a: i64) -> f64 = a as f64;
    F2I(a: f32) -> i32 = a as i32;
    F2L(a: f32) -> i64 = a as i64;
    F2D(a: f32) -> f64 = a.into();
    D2I(a: f64) -> i32 = a as i32;
    D2L(a: f64) -> i64 = a as i64;
    D2F(a: f64) -> f32 = a as f32;

    FToBits(a: f32) -> i32 as "Float"."floatToRawIntBits" = a.to_bits() as i32;
    DToBits(a: f64) -> i64 as "Double"."doubleToRawLongBits" = a.to_bits() as i64;
    FFromBits(a: i32) -> f32 as "Float"."intBitsToFloat" = f32::from_bits(a as u32);
    DFromBits(a: i64) -> f64 as "Double"."longBitsToDouble" = f64::from_bits(a as u64);

    IAbs(a: i32) -> i32 as "Math"."abs" = a.wrapping_abs();
    LAbs(a: i64) -> i64 as "Math"."abs" = a.wrapping_abs();
    FAbs(a: f32) -> f32 as "Math"."abs" = a.abs();
    DAbs(a: f64) -> f64 as "Math"."abs" = a.abs();
    IBitCount(a: i32) -> i32 as "Integer"."bitCount" = a.count_ones() as i32;
    LBitCount(a: i64) -> i32 as "Long"."bitCount" = a.count_ones() as i32;
    ILeadingZeros(a: i32) -> i32 as "Integer"."numberOfLeadingZeros" = a.leading_zeros() as i32;
    LLeadingZeros(a: i64) -> i32 as "Long"."numberOfLeadingZeros" = a.leading_zeros() as i32;
    ITrailingZeros(a: i32) -> i32 as "Integer"."numberOfTrailingZeros" = a.trailing_zeros() as i32;
    LTrailingZeros(a: i64) -> i32 as "Long"."numberOfTrailingZeros" = a.trailing_zeros() as i32;
    IReverseBytes(a: i32) -> i32 as "Integer"."reverseBytes" = a.swap_bytes();
    LReverseBytes(a: i64) -> i64 as "Long"."reverseBytes" = a.swap_bytes();

    Sqrt(a: f64) -> f64 as "Math"."sqrt" | "StrictMath"."sqrt" = a.sqrt();
    Floor(a: f64) -> f64 as "Math"."floor" = a.floor();
    Ceil(a: f64) -> f64 as "Math"."ceil" = a.ceil();
    Rint(a: f64) -> f64 as "Math"."rint" = a.round_ties_even();
    Sin(a: f64) -> f64 as "Math"."sin" = of_angle(a, f64::sin, libm::sin);
    Cos(a: f64) -> f64 as "Math"."cos" = of_angle(a, f64::cos, libm::cos);
    Tan(a: f64) -> f64 as "Math"."tan" = of_angle(a, f64::tan, libm::tan);
    Exp(a: f64) -> f64 as "Math"."exp" = a.exp();
    Log(a: f64) -> f64 as "Math"."log" = a.ln();
    Log10(a: f64) -> f64 as "Math"."log10" = a.log10();
}

operations! {
    /// An operation on two numbers. Only integer division and remainder can throw.
    BinaryOp / 2;
    IAdd(a: i32, b: i32) -> i32 = a.wrapping_add(b);
    ISub(a: i32, b: i32) -> i32 = a.wrapping_sub(b);
    IMul(a: i32, b: i32) -> i32 = a.wrapping_mul(b);
    IDiv(a: i32, b: i32) -> i32 = a.wrapping_div(b);
    IRem(a: i32, b: i32) -> i32 = a.wrapping_rem(b);
    IAnd(a: i32, b: i32) -> i32 = a & b;
    IOr(a: i32, b: i32) -> i32 = a | b;
    IXor(a: i32, b: i32) -> i32 = a ^ b;
    IShl(a: i32, b: i32) -> i32 = a.wrapping_shl(b as u32);
    IShr(a: i32, b: i32) -> i32 = a.wrapping_shr(b as u32);
    IUshr(a: i32, b: i32) -> i32 = (a as u32).wrapping_shr(b as u32) as i32;
    IRotl(a: i32, b: i32) -> i32 as "Integer"."rotateLeft" = a.rotate_left(b as u32);
    IRotr(a: i32, b: i32) -> i32 as "Integer"."rotateRight" = a.rotate_right(b as u32);
    IMin(a: i32, b: i32) -> i32 as "Math"."min" = a.min(b);
    IMax(a: i32, b: i32) -> i32 as "Math"."max" = a.max(b);

    LAdd(a: i64, b: i64) -> i64 = a.wrapping_add(b);
    LSub(a: i64, b: i64) -> i64 = a.wrapping_sub(b);
    LMul(a: i64, b: i64) -> i64 = a.wrapping_mul(b);
    LDiv(a: i64, b: i64) -> i64 = a.wrapping_div(b);
    LRem(a: i64, b: i64) -> i64 = a.wrapping_rem(b);
    LAnd(a: i64, b: i64) -> i64 = a & b;
    LOr(a: i64, b: i64) -> i64 = a | b;
    LXor(a: i64, b: i64) -> i64 = a ^ b;
    LShl(a: i64, b: i32) -> i64 = a.wrapping_shl(b as u32);
    LShr(a: i64, b: i32) -> i64 = a.wrapping_shr(b as u32);
    LUshr(a: i64, b: i32) -> i64 = (a as u64).wrapping_shr(b as u32) as i64;
    LRotl(a: i64, b: i32) -> i64 as "Long"."rotateLeft" = a.rotate_left(b as u32);
    LRotr(a: i64, b: i32) -> i64 as "Long"."rotateRight" = a.rotate_right(b as u32);
    LMin(a: i64, b: i64) -> i64 as "Math"."min" = a.min(b);
    LMax(a: i64, b: i64) -> i64 as "Math"."max" = a.max(b);
    LMulHigh(a: i64, b: i64) -> i64 as "Math"."multiplyHigh" = ((i128::from(a) * i128::from(b)) >> 64) as i64;
    ICmp(a: i32, b: i32) -> i32 as "Integer"."compare" = a.cmp(&b) as i32;
    LCmp(a: i64, b: i64) -> i32 as "Long"."compare" = a.cmp(&b) as i32;

    FAdd(a: f32, b: f32) -> f32 = a + b;
    FSub(a: f32, b: f32) -> f32 = a - b;
    FMul(a: f32, b: f32) -> f32 = a * b;
    FDiv(a: f32, b: f32) -> f32 = a / b;
    FRem(a: f32, b: f32) -> f32 = remainder(a.into(), b.into()) as f32;
    FMin(a: f32, b: f32) -> f32 as "Math"."min" = lesser(a.into(), b.into()) as f32;
    FMax(a: f32, b: f32) -> f32 as "Math"."max" = greater(a.into(), b.into()) as f32;
    FCmpL(a: f32, b: f32) -> i32 = a.partial_cmp(&b).map_or(-1, |order| order as i32);
    FCmpG(a: f32, b: f32) -> i32 = a.partial_cmp(&b).map_or(1, |order| order as i32);

    DAdd(a: f64, b: f64) -> f64 = a + b;
    DSub(a: f64, b: f64) -> f64 = a - b;
    DMul(a: f64, b: f64) -> f64 = a * b;
    DDiv(a: f64, b: f64) -> f64 = a / b;
    DRem(a: f64, b: f64) -> f64 = remainder(a, b);
    DMin(a: f64, b: f64) -> f64 as "Math"."min" = lesser(a, b);
    DMax(a: f64, b: f64) -> f64 as "Math"."max" = greater(a, b);
    DCmpL(a: f64, b: f64) -> i32 = a.partial_cmp(&b).map_or(-1, |order| order as i32);
    DCmpG(a: f64, b: f64) -> i32 = a.partial_cmp(&b).map_or(1, |order| order as i32);
    Pow(a: f64, b: f64) -> f64 as "Math"."pow" = pow(a, b);
}

/// The C library is the faster, but it reduces a large angle with too few bits to stay within Java's one ulp.
#[inline(always)]
fn of_angle(angle: f64, fast: fn(f64) -> f64, careful: fn(f64) -> f64) -> f64 {
    if angle.abs() < 1e8 { fast(angle) } else { careful(angle) }
}

/// Unlike C's, this and [`greater`] pass a NaN on, and put -0 below 0.
fn lesser(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

fn greater(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

/// C gives 1 for `pow(1, NaN)` and `pow(±1, ±∞)`; Java gives NaN.
fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}

impl UnaryOp {
    /// Whether the result comes from the C library, and so may differ from `StrictMath`'s in the last bit.
    pub const fn is_approximate(self) -> bool {
        matches!(self, Self::Sin | Self::Cos | Self::Tan | Self::Exp | Self::Log | Self::Log10)
    }
}

impl BinaryOp {
    /// Whether the result comes from the C library, and so may differ from `StrictMath`'s in the last bit.
    pub const fn is_approximate(self) -> bool {
        matches!(self, Self::Pow)
    }

    /// Whether a zero on the right throws `ArithmeticException`.
    #[inline]
    pub const fn divides_integers(self) -> bool {
        matches!(self, Self::IDiv | Self::IRem | Self::LDiv | Self::LRem)
    }

    /// Whether the operands can be swapped. Floating-point operations are left out: the order picks a NaN's payload.
    pub const fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, IAdd | IMul | IAnd | IOr | IXor | IMin | IMax | LAdd | LMul | LAnd | LOr | LXor | LMin | LMax)
    }
}

specializable! {
    /// A comparison of two values of one kind. References have only `Eq` and `Ne`. The `Not…` forms are for floating
    /// point, where they also hold if either side is NaN. `Below` to `AboveOrEq` compare integers as unsigned.
    Condition { Eq Ne Lt Le Gt Ge NotLt NotLe NotGt NotGe Below BelowOrEq Above AboveOrEq }
}

impl Condition {
    #[inline(always)]
    pub fn eval(self, kind: Kind, lhs: u64, rhs: u64) -> bool {
        let unsigned = matches!(self, Self::Below | Self::BelowOrEq | Self::Above | Self::AboveOrEq);
        match kind {
            Kind::Int if unsigned => self.compare(lhs as u32, rhs as u32),
            Kind::Int => self.compare(i32::decode(lhs), i32::decode(rhs)),
            Kind::Long if !unsigned => self.compare(i64::decode(lhs), i64::decode(rhs)),
            Kind::Long | Kind::Ref => self.compare(lhs, rhs),
            Kind::Float => self.compare(f32::decode(lhs), f32::decode(rhs)),
            Kind::Double => self.compare(f64::decode(lhs), f64::decode(rhs)),
        }
    }

    #[inline(always)]
    #[expect(clippy::neg_cmp_op_on_partial_ord, reason = "the negation is what lets NaN through")]
    fn compare<T: PartialOrd>(self, lhs: T, rhs: T) -> bool {
        match self {
            Self::Eq => lhs == rhs,
            Self::Ne => lhs != rhs,
            Self::Lt | Self::Below => lhs < rhs,
            Self::Le | Self::BelowOrEq => lhs <= rhs,
            Self::Gt | Self::Above => lhs > rhs,
            Self::Ge | Self::AboveOrEq => lhs >= rhs,
            Self::NotLt => !(lhs < rhs),
            Self::NotLe => !(lhs <= rhs),
            Self::NotGt => !(lhs > rhs),
            Self::NotGe => !(lhs >= rhs),
        }
    }

    /// The condition that holds exactly when this one does not.
    pub const fn negated(self, kind: Kind) -> Self {
        let floating = matches!(kind, Kind::Float | Kind::Double);
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt if floating => Self::NotLt,
            Self::Le if floating => Self::NotLe,
            Self::Gt if floating => Self::NotGt,
            Self::Ge if floating => Self::NotGe,
            Self::Ge | Self::NotLt => Self::Lt,
            Self::Gt | Self::NotLe => Self::Le,
            Self::Le | Self::NotGt => Self::Gt,
            Self::Lt | Self::NotGe => Self::Ge,
            Self::Below => Self::AboveOrEq,
            Self::BelowOrEq => Self::Above,
            Self::Above => Self::BelowOrEq,
            Self::AboveOrEq => Self::Below,
        }
    }

    /// Whether it is one of the six that Java has for integers.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// The same test with its operands exchanged.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::NotLt => Self::NotGt,
            Self::NotLe => Self::NotGe,
            Self::NotGt => Self::NotLt,
            Self::NotGe => Self::NotLe,
            Self::Below => Self::Above,
            Self::BelowOrEq => Self::AboveOrEq,
            Self::Above => Self::Below,
            Self::AboveOrEq => Self::BelowOrEq,
        }
    }
}

/// `fmod` takes a step for each bit of the quotient. A small quotient, once rounded, is right or one too large, and
/// either way what it leaves is a multiple of the divisor's last place, which a fused operation gets exactly.
fn remainder(dividend: f64, divisor: f64) -> f64 {
    let (whole, by) = (dividend.abs(), divisor.abs());
    let quotient = whole / by;
    if quotient < (1_u64 << f64::MANTISSA_DIGITS) as f64 && by.is_finite() {
        let left = (quotient as i64 as f64).mul_add(-by, whole);
        return (if left < 0.0 { left + by } else { left }).copysign(dividend);
    }
    dividend % divisor
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edge_cases_follow_java() {
        use {BinaryOp::*, UnaryOp::*};
        assert_eq!(IDiv.eval([i32::MIN.encode(), (-1).encode()]), i32::MIN.encode());
        assert_eq!(LRem.eval([i64::MIN.encode(), (-1i64).encode()]), 0);
        assert_eq!(IUshr.eval([u64::MAX, 33]), i32::MAX.encode());
        assert_eq!(LRotl.eval([1, (-1).encode()]), 1 << 63);
        assert_eq!(LMulHigh.eval([(-1i64).encode(), 1]), u64::MAX);
        assert_eq!(DRem.eval([(-5.5f64).encode(), 2f64.encode()]), (-1.5f64).encode());
        let edges = [0.0, 1.0, 3.0, 6.0, 0.5, 2f64.powi(53) + 2.0, 2f64.powi(62), 2f64.powi(63), 1e300, f64::INFINITY];
        let fractions = [0.1, 0.3, 0.7, 2.1, 1e-3, 4.35e14, f64::MIN_POSITIVE, 5e-324, f64::MAX, f64::NAN];
        let edges = || {
            edges
                .into_iter()
                .chain(fractions)
                .flat_map(|edge| [edge.next_down(), edge, edge.next_up()])
                .flat_map(|edge| [edge, -edge])
        };
        for (a, b) in edges().flat_map(|a| edges().map(move |b| (a, b))) {
            let (found, wanted) = (remainder(a, b), a % b);
            assert!(found.to_bits() == wanted.to_bits() || (found.is_nan() && wanted.is_nan()), "{a} % {b}");
        }
        assert_eq!([DCmpL, DCmpG].map(|op| op.eval([f64::NAN.encode(), 0])), [(-1).encode(), 1]);
        assert!(f64::decode(Pow.eval([(-1f64).encode(), f64::INFINITY.encode()])).is_nan());
        assert_eq!([f64::NAN, 1e30].map(|number| D2I.eval([number.encode()])), [0, i32::MAX.encode()]);
        assert_eq!([I2B, I2C].map(|op| op.eval([0x1_FF80])), [(-128).encode(), 0xFF80]);
        // The double that is nearest to a multiple of π/2.
        let angle = 6381956970095103.0 * 2f64.powi(797);
        assert!((f64::decode(Cos.eval([angle.encode()])) / -4.687165924254628e-19 - 1.0).abs() < 3e-16);
        assert_eq!(Rint.eval([2.5f64.encode()]), 2f64.encode());
    }

    #[test]
    fn conditions_negate_and_swap() {
        use Condition::*;
        let integers = [0, 1, u64::MAX, 1 << 31];
        let doubles = [0.0, -0.0, 1.0, f64::NAN].map(f64::to_bits);
        for &condition in Condition::ALL {
            let unsigned = matches!(condition, Below | BelowOrEq | Above | AboveOrEq);
            let kinds = [(Kind::Int, integers), (Kind::Long, integers), (Kind::Double, doubles)];
            for &(kind, values) in &kinds[..if unsigned { 2 } else { 3 }] {
                for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
                    let holds = condition.eval(kind, a, b);
                    assert_eq!(condition.negated(kind).eval(kind, a, b), !holds, "{condition:?} {kind:?}");
                    assert_eq!(condition.swapped().eval(kind, b, a), holds, "{condition:?} {kind:?}");
                }
            }
        }
    }
}
