//! What branches and guards have shown about values, and the tests that this decides.

use rustc_hash::FxHashMap;

use super::{Learnt, Simplifier};
use crate::{Args, BinaryOp, ClassId, Condition, Kind, Null, Op, Storage, Test, Type, UnaryOp, Value};

#[derive(Default)]
pub(super) struct Facts {
    types: FxHashMap<Value, Learnt<Type>>,
    ranges: FxHashMap<Value, Learnt<Range>>,
    comparisons: FxHashMap<(Value, Value), Learnt<Condition>>,
    outcomes: FxHashMap<(Test, Args), Learnt<bool>>,
}

/// The values that an `int` can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    const ALL: Self = Self { low: i32::MIN as i64, high: i32::MAX as i64 };

    /// Everything, if the bounds have overflowed.
    fn new(low: impl Into<i64>, high: impl Into<i64>) -> Self {
        Some(Self { low: low.into(), high: high.into() })
            .filter(|range| range.within(i32::MIN, i32::MAX))
            .unwrap_or(Self::ALL)
    }

    pub fn within(self, low: i32, high: i32) -> bool {
        self.low >= low.into() && self.high <= high.into()
    }

    fn of(storage: Storage) -> Self {
        match storage {
            Storage::Byte => Self::new(i8::MIN, i8::MAX),
            // `Unsafe` and JNI can put any byte in a `boolean`.
            Storage::Boolean => Self::new(0, u8::MAX),
            Storage::Char => Self::new(0, u16::MAX),
            Storage::Short => Self::new(i16::MIN, i16::MAX),
            _ => Self::ALL,
        }
    }
}

/// How far to look into a value's operands for its range.
const RANGE_DEPTH: u32 = 3;

fn implies(known: Condition, wanted: Condition, kind: Kind) -> bool {
    use Condition::*;
    let is_integer = matches!(kind, Kind::Int | Kind::Long);
    known == wanted
        || is_integer
            && matches!(
                (known, wanted),
                (Eq, Le | Ge | BelowOrEq | AboveOrEq)
                    | (Lt, Le | Ne)
                    | (Gt, Ge | Ne)
                    | (Below, BelowOrEq | Ne)
                    | (Above, AboveOrEq | Ne)
            )
}

impl Simplifier<'_> {
    pub fn type_of(&self, value: Value) -> Type {
        let mut ty = self.valid(self.facts.types.get(&value)).next().unwrap_or(self.graph[value].ty);
        ty.exact |= ty.class.is_some_and(|class| self.vm.is_leaf(class));
        ty
    }

    /// The type of a value that is one of two others.
    pub fn join_types(&self, a: Type, b: Type) -> Type {
        let class = a
            .class
            .zip(b.class)
            .and_then(|(a, b)| [(a, b), (b, a)].into_iter().find(|&(sub, sup)| self.vm.is_subtype(sub, sup)));
        Type {
            class: class.map(|(_, wider)| wider),
            exact: a.exact && b.exact && a.class == b.class,
            non_null: a.non_null && b.non_null,
        }
    }

    pub fn assume_type(&mut self, value: Value, new: Type) {
        let old = self.type_of(value);
        let is_narrower = |new: ClassId| {
            old.class.is_none_or(|old| {
                !self.vm.is_subtype(old, new) && (self.vm.is_subtype(new, old) || !self.vm.is_interface(new))
            })
        };
        let narrows = !old.exact && (new.exact || new.class.is_some_and(is_narrower));
        let (block, ty) =
            (self.block(), Type { non_null: old.non_null || new.non_null, ..if narrows { new } else { old } });
        if ty != old && !self.graph.is_constant(value) {
            self.facts.types.entry(value).or_default().push((block, ty));
        }
    }

    pub fn range(&self, value: Value) -> Range {
        self.range_within(value, RANGE_DEPTH)
    }

    fn range_within(&self, value: Value, depth: u32) -> Range {
        let shape = self.range_by_shape(value, depth);
        let learnt = self.valid(self.facts.ranges.get(&value)).next().unwrap_or(shape);
        Range { low: shape.low.max(learnt.low), high: shape.high.min(learnt.high) }
    }

    fn range_by_shape(&self, value: Value, depth: u32) -> Range {
        let node = &self.graph[value];
        let operand =
            |index: usize| depth.checked_sub(1).map_or(Range::ALL, |depth| self.range_within(node.args[index], depth));
        match node.op {
            Op::Const(bits) => Range::new(bits as i32, bits as i32),
            Op::Length => Range::new(0, i32::MAX),
            Op::Load(crate::Field { storage, .. }) | Op::LoadElement(storage) | Op::LoadRaw { storage, .. } => {
                Range::of(storage)
            }
            Op::Unary(UnaryOp::I2B) => Range::of(Storage::Byte),
            Op::Unary(UnaryOp::I2C) => Range::of(Storage::Char),
            Op::Unary(UnaryOp::I2S) => Range::of(Storage::Short),
            Op::Select(test) => {
                let (a, b) = (operand(test.operands()), operand(test.operands() + 1));
                Range::new(a.low.min(b.low), a.high.max(b.high))
            }
            Op::Binary(op) if op.operands()[0] == Kind::Int => {
                let (a, b) = (operand(0), operand(1));
                let shift = (b.low == b.high).then_some(b.low & 31);
                match (op, shift) {
                    (BinaryOp::IAdd, _) => Range::new(a.low + b.low, a.high + b.high),
                    (BinaryOp::ISub, _) => Range::new(a.low - b.high, a.high - b.low),
                    (BinaryOp::IMul, _) if a.low >= 0 && b.low >= 0 => Range::new(a.low * b.low, a.high * b.high),
                    (BinaryOp::IAnd, _) => [a, b]
                        .iter()
                        .filter(|it| it.low >= 0)
                        .map(|it| it.high)
                        .min()
                        .map_or(Range::ALL, |high| Range::new(0, high)),
                    (BinaryOp::IMin, _) => Range::new(a.low.min(b.low), a.high.min(b.high)),
                    (BinaryOp::IMax, _) => Range::new(a.low.max(b.low), a.high.max(b.high)),
                    (BinaryOp::IRem, _) if b.low > 0 => Range::new(if a.low >= 0 { 0 } else { 1 - b.high }, b.high - 1),
                    (BinaryOp::IDiv, _) if a.low >= 0 && b.low > 0 => Range::new(a.low / b.high, a.high / b.low),
                    (BinaryOp::IShl, Some(shift)) => Range::new(a.low << shift, a.high << shift),
                    (BinaryOp::IUshr, Some(shift @ 1..)) if a.low < 0 => Range::new(0, u32::MAX >> shift),
                    (BinaryOp::IShr | BinaryOp::IUshr, Some(shift)) => Range::new(a.low >> shift, a.high >> shift),
                    _ => Range::ALL,
                }
            }
            _ => Range::ALL,
        }
    }

    /// Records that a test has had this outcome on the way to the current position.
    pub fn assume(&mut self, test: Test, args: &[Value], holds: bool) {
        let block = self.block();
        match test {
            Test::Compare(kind, condition) => {
                let condition = if holds { condition } else { condition.negated(kind) };
                for (lhs, rhs, condition) in [(args[0], args[1], condition), (args[1], args[0], condition.swapped())] {
                    self.facts.comparisons.entry((lhs, rhs)).or_default().push((block, condition));
                    match (kind, condition) {
                        (Kind::Int, _) => self.assume_order(lhs, condition, rhs),
                        (Kind::Ref, Condition::Eq) => self.assume_type(lhs, self.type_of(rhs)),
                        (Kind::Ref, _) if self.graph.bits(rhs).is_some() => {
                            self.assume_type(lhs, Type { non_null: true, ..Type::default() })
                        }
                        _ => {}
                    }
                }
                return;
            }
            Test::Exactly(class) if holds => self.assume_type(args[0], Type::exactly(class)),
            Test::Instance(class, null) if holds => {
                self.assume_type(args[0], Type { class: Some(class), exact: false, non_null: null != Null::Passes })
            }
            _ => {}
        }
        self.facts.outcomes.entry((test, args.into())).or_default().push((block, holds));
    }

    fn assume_order(&mut self, value: Value, condition: Condition, other: Value) {
        let (old, bound) = (self.range(value), self.range(other));
        let (low, high) = match condition {
            Condition::Eq => (bound.low, bound.high),
            Condition::Ne if bound.low == bound.high && bound.low == old.low => (old.low + 1, old.high),
            Condition::Lt => (old.low, bound.high - 1),
            Condition::Le => (old.low, bound.high),
            Condition::Gt => (bound.low + 1, old.high),
            Condition::Ge => (bound.low, old.high),
            Condition::Below if bound.low >= 0 => (0, bound.high - 1),
            Condition::Above if bound.low >= 0 && old.low >= 0 => (bound.low + 1, old.high),
            _ => return,
        };
        let (block, new) = (self.block(), Range { low: low.max(old.low), high: high.min(old.high) });
        if new != old && new.low <= new.high {
            self.facts.ranges.entry(value).or_default().push((block, new));
        }
    }

    /// Whether the test's outcome is `holds`, if that is known. If not, the three may be left simpler, with the same
    /// meaning between them.
    pub fn decide(&mut self, test: &mut Test, args: &mut Args, holds: &mut bool) -> Option<bool> {
        let outcome = match *test {
            Test::Compare(kind, condition) => {
                if self.graph.is_constant(args[0]) && !self.graph.is_constant(args[1]) {
                    args.swap(0, 1);
                    *test = Test::Compare(kind, condition.swapped());
                    return self.decide(test, args, holds);
                }
                if let Op::Binary(op @ (BinaryOp::ICmp | BinaryOp::LCmp)) = self.graph[args[0]].op
                    && self.graph.integer(args[1]) == Some(0)
                    && condition.is_signed()
                {
                    (*test, *args) = (Test::Compare(op.operands()[0], condition), self.graph[args[0]].args.clone());
                    return self.decide(test, args, holds);
                }
                if matches!(condition, Condition::Eq | Condition::Ne) && self.graph.integer(args[1]) == Some(0) {
                    args[0] = self.zero_alike(args[0]).unwrap_or(args[0]);
                }
                match self.compare(kind, condition, args[0], args[1]) {
                    None if self.look_through_select(test, args, holds) => return self.decide(test, args, holds),
                    outcome => outcome,
                }
            }
            Test::Exactly(class) => match self.type_of(args[0]) {
                Type { class: Some(known), exact: true, .. } => Some(known == class),
                Type { class, .. } if class.is_none() => None,
                Type { class: known, .. } => known.filter(|&known| !self.vm.is_subtype(class, known)).map(|_| false),
            },
            Test::Instance(class, null) => {
                let ty = self.type_of(args[0]);
                let null = if ty.non_null { Null::Impossible } else { null };
                *test = Test::Instance(class, null);
                match (ty.class.map(|known| self.vm.is_subtype(known, class)).filter(|&is| is || ty.exact), null) {
                    _ if self.graph.bits(args[0]).is_some() => Some(null == Null::Passes),
                    (Some(true), Null::Fails) | (Some(false), Null::Passes) => {
                        *test =
                            Test::Compare(Kind::Ref, if null == Null::Fails { Condition::Ne } else { Condition::Eq });
                        args.push(self.graph.null());
                        None
                    }
                    (known, _) => known,
                }
            }
            Test::CanStore => self.can_store(args[0], args[1]).then_some(true),
        };
        outcome
            .or_else(|| self.valid(self.facts.outcomes.get(&(*test, args.clone()))).next())
            .map(|outcome| outcome == *holds)
    }

    fn can_store(&self, array: Value, value: Value) -> bool {
        let (ty, node) = (self.type_of(array), &self.graph[value]);
        let element = ty.class.filter(|_| ty.exact).and_then(|class| self.vm.element_class(class));
        self.graph.bits(value).is_some()
            || (node.op == Op::LoadElement(Storage::Ref) && node.args[0] == array)
            || (ty.exact && ty.class == Some(self.vm.array_class(Storage::Ref)))
            || element.zip(self.type_of(value).class).is_some_and(|(element, class)| self.vm.is_subtype(class, element))
    }

    /// Turns a comparison of `test ? a : b` with a constant, `a` and `b` being constants too, into that test.
    fn look_through_select(&self, test: &mut Test, args: &mut Args, holds: &mut bool) -> bool {
        let node = &self.graph[args[0]];
        let (Test::Compare(kind, condition), Op::Select(inner), Some(rhs)) = (*test, node.op, self.graph.bits(args[1]))
        else {
            return false;
        };
        let outcome = |choice: usize| {
            self.graph.bits(node.args[inner.operands() + choice]).map(|lhs| condition.eval(kind, lhs, rhs))
        };
        let Some((if_holds, _)) = outcome(0).zip(outcome(1)).filter(|(a, b)| a != b) else { return false };
        (*test, *holds) = (inner, *holds == if_holds);
        *args = node.args[..inner.operands()].into();
        true
    }

    fn compare(&self, kind: Kind, condition: Condition, lhs: Value, rhs: Value) -> Option<bool> {
        if let (Some(lhs), Some(rhs)) = (self.graph.bits(lhs), self.graph.bits(rhs)) {
            return Some(condition.eval(kind, lhs, rhs));
        }
        if lhs == rhs && !matches!(kind, Kind::Float | Kind::Double) {
            return Some(condition.eval(kind, 0, 0));
        }
        // Nothing lies beyond an infinity, not even NaN.
        match (self.graph.bits(rhs).filter(|_| kind == Kind::Double).map(f64::from_bits), condition) {
            (Some(f64::INFINITY), Condition::Gt) | (Some(f64::NEG_INFINITY), Condition::Lt) => return Some(false),
            (Some(f64::INFINITY), Condition::NotGt) | (Some(f64::NEG_INFINITY), Condition::NotLt) => return Some(true),
            _ => {}
        }
        let is_proved = |condition: Condition| match kind {
            Kind::Int => self.order_holds(condition, lhs, rhs),
            Kind::Ref if condition == Condition::Ne && self.are_distinct(lhs, rhs) => true,
            _ => self.was_shown(kind, condition, lhs, rhs),
        };
        [true, false].into_iter().find(|&outcome| is_proved(if outcome { condition } else { condition.negated(kind) }))
    }

    fn was_shown(&self, kind: Kind, condition: Condition, lhs: Value, rhs: Value) -> bool {
        self.valid(self.facts.comparisons.get(&(lhs, rhs))).any(|known| implies(known, condition, kind))
    }

    /// Whether two different values are certainly not one reference.
    pub fn are_distinct(&self, a: Value, b: Value) -> bool {
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(_) | Op::NewArray(_));
        let is_own = |value: Value| is_new(value) || self.graph.is_constant(value);
        (is_own(a) && is_own(b)) || (self.graph.bits(b).is_some() && self.type_of(a).non_null)
    }

    fn order_holds(&self, condition: Condition, lhs: Value, rhs: Value) -> bool {
        use Condition::*;
        let (a, b) = (self.range(lhs), self.range(rhs));
        let shown = |condition| self.was_shown(Kind::Int, condition, lhs, rhs);
        shown(condition)
            || match condition {
                Eq => a.low == a.high && a == b,
                Ne => a.high < b.low || b.high < a.low,
                Lt => a.high < b.low || (b.low >= 0 && shown(Below)),
                Le => a.high <= b.low || (b.low >= 0 && shown(Below)),
                Below => (a.low >= 0 && (a.high < b.low || shown(Lt))) || (b.low > 0 && self.is_masked_by(lhs, rhs)),
                Gt | Ge | Above => self.order_holds(condition.swapped(), rhs, lhs),
                _ => false,
            }
    }

    /// Whether `index` is `x & (length - 1)`, as in a hash table.
    fn is_masked_by(&self, index: Value, length: Value) -> bool {
        let node = &self.graph[index];
        node.op == Op::Binary(BinaryOp::IAnd)
            && node.args.iter().any(|&mask| self.match_constant(BinaryOp::IAdd, mask) == Some((length, -1)))
    }
}
