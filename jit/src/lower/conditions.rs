//! Tests, as branches and as values.

use std::mem::offset_of;

use cortado_runtime::ClassRef;
use cortado_runtime::class::hub::{SupertypeRow, supertype_hash};
use cortado_runtime::class::{Hub, Layout, TypeTest};
use cortado_runtime::object::HUB_OFFSET;
use cortado_ssa::{Condition, Kind, Null, Test, Value};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, TRUSTED, type_of};
use crate::queries::class_of_id;
use crate::support::routines;

fn int_code(condition: Condition) -> IntCC {
    match condition {
        Condition::Eq => IntCC::Equal,
        Condition::Ne => IntCC::NotEqual,
        Condition::Lt | Condition::NotGe => IntCC::SignedLessThan,
        Condition::Le | Condition::NotGt => IntCC::SignedLessThanOrEqual,
        Condition::Gt | Condition::NotLe => IntCC::SignedGreaterThan,
        Condition::Ge | Condition::NotLt => IntCC::SignedGreaterThanOrEqual,
        Condition::Below => IntCC::UnsignedLessThan,
        Condition::BelowOrEq => IntCC::UnsignedLessThanOrEqual,
        Condition::Above => IntCC::UnsignedGreaterThan,
        Condition::AboveOrEq => IntCC::UnsignedGreaterThanOrEqual,
    }
}

fn float_code(condition: Condition) -> FloatCC {
    match condition {
        Condition::Eq => FloatCC::Equal,
        Condition::Ne => FloatCC::NotEqual,
        Condition::Lt | Condition::Below => FloatCC::LessThan,
        Condition::Le | Condition::BelowOrEq => FloatCC::LessThanOrEqual,
        Condition::Gt | Condition::Above => FloatCC::GreaterThan,
        Condition::Ge | Condition::AboveOrEq => FloatCC::GreaterThanOrEqual,
        Condition::NotLt => FloatCC::UnorderedOrGreaterThanOrEqual,
        Condition::NotLe => FloatCC::UnorderedOrGreaterThan,
        Condition::NotGt => FloatCC::UnorderedOrLessThanOrEqual,
        Condition::NotGe => FloatCC::UnorderedOrLessThan,
    }
}

impl Lowering<'_> {
    pub(super) fn compare(&mut self, kind: Kind, condition: Condition, lhs: ir::Value, rhs: ir::Value) -> ir::Value {
        match kind {
            Kind::Float | Kind::Double => self.f.ins().fcmp(float_code(condition), lhs, rhs),
            _ => self.f.ins().icmp(int_code(condition), lhs, rhs),
        }
    }

    pub(super) fn hub(&mut self, object: ir::Value) -> ir::Value {
        self.f.ins().uload32(TRUSTED, object, HUB_OFFSET as i32)
    }

    /// Ends the block. Cranelift lays a branch's second target out next, so that is made the likely one.
    fn branch_on(
        &mut self,
        kind: Kind,
        condition: Condition,
        [lhs, rhs]: [ir::Value; 2],
        yes: ir::Block,
        no: ir::Block,
        is_likely: bool,
    ) {
        let (condition, taken, next) =
            if is_likely { (condition.negated(kind), no, yes) } else { (condition, yes, no) };
        let holds = self.compare(kind, condition, lhs, rhs);
        self.f.ins().brif(holds, taken, &[], next, &[]);
    }

    /// The 32 bits at an offset from `base`, and a constant to compare them with.
    fn word_and(&mut self, base: ir::Value, offset: usize, expected: u32) -> [ir::Value; 2] {
        [self.f.ins().load(I32, TRUSTED, base, offset as i32), self.f.ins().iconst(I32, i64::from(expected))]
    }

    fn leave_if_null(&mut self, object: ir::Value, block: ir::Block) {
        let is_null = self.f.ins().icmp_imm_u(IntCC::Equal, object, 0);
        self.leave_if(is_null, block, &[]);
    }

    /// Ends the block by going to `yes` or `no`.
    pub(super) fn branch(&mut self, test: Test, args: &[Value], yes: ir::Block, no: ir::Block, is_likely: bool) {
        let (first, args) = (args[0], self.get_all(&args[..test.operands()]));
        match test {
            Test::Compare(kind, condition) => self.branch_on(kind, condition, [args[0], args[1]], yes, no, is_likely),
            Test::Exactly(class) => {
                let [loaded, wanted] = self.word_and(args[0], HUB_OFFSET, class_of_id(class).hub().address());
                let tested = self.tested_hubs[self.block].take_if(|it| it.0 == first).unwrap_or((first, loaded));
                self.tested_hubs[self.block] = Some(tested);
                self.branch_on(Kind::Int, Condition::Eq, [tested.1, wanted], yes, no, is_likely);
            }
            Test::Instance(class, null) => {
                if null != Null::Impossible {
                    self.leave_if_null(args[0], if null == Null::Passes { yes } else { no });
                }
                self.branch_on_class(args[0], class_of_id(class), yes, no, is_likely);
            }
            Test::CanStore => {
                self.leave_if_null(args[1], yes);
                let (array, value) = (self.hub(args[0]), self.hub(args[1]));
                let probe = self.f.ins().uload32(TRUSTED, array, offset_of!(Hub, element_probe) as i32);
                let probed = self.f.ins().iadd(value, probe);
                let [found, element] = [(probed, 0), (array, offset_of!(Hub, element))]
                    .map(|(base, offset)| self.f.ins().load(I32, TRUSTED, base, offset as i32));
                self.branch_unless_slow([found, element], value, yes, no);
            }
        }
    }

    /// Goes to `yes` if the class `found` in the hub is the `wanted` one, and otherwise asks the VM.
    fn branch_unless_slow(&mut self, [found, wanted]: [ir::Value; 2], hub: ir::Value, yes: ir::Block, no: ir::Block) {
        let slow = self.cold_block();
        self.branch_on(Kind::Int, Condition::Eq, [found, wanted], yes, slow, true);
        self.f.switch_to_block(slow);
        let is_subtype = self.call_quietly(&routines::is_subtype, &[hub, wanted], I32);
        self.f.ins().brif(is_subtype, yes, &[], no, &[]);
    }

    fn branch_on_class(&mut self, object: ir::Value, class: ClassRef, yes: ir::Block, no: ir::Block, is_likely: bool) {
        if class.is_leaf() {
            let operands = self.word_and(object, HUB_OFFSET, class.hub().address());
            return self.branch_on(Kind::Int, Condition::Eq, operands, yes, no, is_likely);
        }
        let hub = self.hub(object);
        match TypeTest::of(class) {
            TypeTest::Word(offset) => {
                let operands = self.word_and(hub, offset as usize, class.address());
                self.branch_on(Kind::Int, Condition::Eq, operands, yes, no, is_likely);
            }
            TypeTest::Table => {
                self.find_supertype(hub, class, no);
                self.jump(yes, &[]);
            }
            TypeTest::Covariant if class.element().is_some_and(|element| element.superclass.is_none()) => {
                let layout = self.f.ins().uload8(I32, TRUSTED, hub, offset_of!(Hub, layout) as i32);
                let wanted = self.f.ins().iconst(I32, Layout::ReferenceArray as i64);
                self.branch_on(Kind::Int, Condition::Eq, [layout, wanted], yes, no, is_likely);
            }
            TypeTest::Covariant => {
                let operands = self.word_and(hub, offset_of!(Hub, class), class.address());
                self.branch_unless_slow(operands, hub, yes, no);
            }
        }
    }

    /// Searches the hub's table of supertypes. Goes on with the address of the row, or leaves for `missing`.
    pub(super) fn find_supertype(&mut self, hub: ir::Value, class: ClassRef, missing: ir::Block) -> ir::Value {
        let mask = self.f.ins().load(I32, TRUSTED, hub, offset_of!(Hub, supertype_mask) as i32);
        let offset = self.f.ins().band_imm_u(mask, i64::from(supertype_hash(class)));
        let rows = self.f.ins().load(I32, TRUSTED, hub, offset_of!(Hub, supertype_rows) as i32);
        let first = self.f.ins().iadd(rows, offset);
        let first = self.f.ins().uextend(I64, first);
        let ((probe, row), other, found) = (self.join_block(I64), self.cold_block(), self.new_block());
        self.jump(probe, &[first]);

        self.f.switch_to_block(probe);
        let operands @ [supertype, _] = self.word_and(row, offset_of!(SupertypeRow, supertype), class.address());
        self.branch_on(Kind::Int, Condition::Eq, operands, found, other, true);
        self.f.switch_to_block(other);
        let next = self.f.ins().iadd_imm_u(row, size_of::<SupertypeRow>() as i64);
        self.f.ins().brif(supertype, probe, &[next.into()], missing, &[]);
        self.f.switch_to_block(found);
        row
    }

    pub(super) fn select(&mut self, test: Test, args: &[Value]) -> ir::Value {
        let (operands, choices) = args.split_at(test.operands());
        if let Test::Compare(kind, condition) = test {
            if let (Kind::Int, [Some(first @ (0 | 1)), Some(second)]) =
                (self.graph.kind(choices[0]), [0, 1].map(|choice| self.graph.bits(choices[choice])))
                && first + second == 1
            {
                let (lhs, rhs) = (self.get(operands[0]), self.get(operands[1]));
                return self.compare_as_int(
                    kind,
                    if first == 1 { condition } else { condition.negated(kind) },
                    lhs,
                    rhs,
                );
            }
            let (lhs, rhs, choices) = (self.get(operands[0]), self.get(operands[1]), self.get_all(choices));
            let holds = self.compare(kind, condition, lhs, rhs);
            return self.f.ins().select(holds, choices[0], choices[1]);
        }
        let (arms, (done, result)) =
            ([self.new_block(), self.new_block()], self.join_block(type_of(self.graph.kind(choices[0]))));
        self.branch(test, operands, arms[0], arms[1], true);
        for (arm, &choice) in arms.into_iter().zip(choices) {
            self.f.switch_to_block(arm);
            let choice = self.get(choice);
            self.jump(done, &[choice]);
        }
        self.f.switch_to_block(done);
        result
    }
}
