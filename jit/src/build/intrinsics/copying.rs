//! `System.arraycopy`. Where the arrays' types are known, its checks are compiled, so that they can be folded away.

use cortado_runtime::{ClassRef, MethodRef};
use cortado_ssa::{BinaryOp, Condition, Kind, Op, Storage, Test, Type, Value, Vm, Writes};

use crate::build::{Builder, Outcome, Path, Scope};
use crate::support::kernels::arrays;
use crate::support::routines;

/// A copy of a constant number of elements up to this is done one element at a time.
const MAX_UNROLLED: i64 = 4;

impl Builder<'_> {
    pub(super) fn copy_array(
        &mut self,
        scope: &mut Scope,
        path: Path,
        method: MethodRef,
        args: &[Value],
    ) -> Vec<Outcome> {
        let &[source, from, target, to, count] = args else { unreachable!("arraycopy takes five arguments") };
        let Some(storage) = self.common_storage(source, target).filter(|_| self.optimizes()) else {
            let storage = self.array_type(target).and_then(|array| array.element_storage());
            let writes = storage.map_or(Writes::Anything, Writes::elements);
            return self.try_leaf(scope, path, method, args, &arrays::try_copy, writes);
        };

        // The method itself throws whatever is due.
        let (mut failures, zero) = (Vec::new(), self.out.graph.int(0));
        let mut require = |this: &mut Self, path: Option<Path>, test: Test, operands: &[Value]| {
            let (passed, failed) = this.split(path?, test, operands, 1.0);
            failures.extend(failed);
            passed.inspect(|path| this.out.enter(path.block))
        };
        let mut path = require(self, Some(path), Test::Compare(Kind::Int, Condition::Ge), &[count, zero]);
        for (array, start) in [(source, from), (target, to)] {
            let (non_null, operands) = self.nonzero(array);
            path = require(self, path, non_null, &operands);
            path = require(self, path, Test::Compare(Kind::Int, Condition::Ge), &[start, zero]);
            if path.is_some() {
                let length = self.out.add(Op::Length, &[array], Some(Kind::Int));
                let room = self.out.binary(BinaryOp::ISub, length, start);
                path = require(self, path, Test::Compare(Kind::Int, Condition::Le), &[count, room]);
            }
        }
        let copied = path.map(|path| self.copy_elements(path, storage, args));
        if let Some(failed) = self.merge(failures) {
            self.call_to_fail(scope, failed, method, args);
        }
        Vec::from_iter(copied)
    }

    /// `original` is of this class or a subclass.
    pub(super) fn clone_array(
        &mut self,
        scope: &mut Scope,
        path: Path,
        class: ClassRef,
        original: Value,
    ) -> Option<Outcome> {
        let ty = Type { non_null: true, ..self.out.type_of(original) };
        if !ty.exact {
            return self.call_routine(scope, path, &routines::clone_array, &[original], Kind::Ref, ty);
        }
        let (zero, length) = (self.out.graph.int(0), self.out.add(Op::Length, &[original], Some(Kind::Int)));
        let (path, copy) = self.new_array(scope, path, class, length)?.parts();
        let copied = self.copy_elements(path, class.element_storage()?, &[original, zero, copy, zero, length]);
        Some(Outcome { value: Some(copy), ..copied })
    }

    /// How both arrays store their elements, if every element of the first fits the second.
    fn common_storage(&self, source: Value, target: Value) -> Option<Storage> {
        let storage = self.array_type(source)?.element_storage()?;
        let (from, to) = (self.out.type_of(source), self.out.type_of(target));
        (source == target || (to.exact && self.queries.is_subtype(from.class?, to.class?))).then_some(storage)
    }

    fn copy_elements(&mut self, mut path: Path, storage: Storage, args: &[Value]) -> Outcome {
        let count =
            self.out.graph.integer(args[4]).filter(|&count| count <= MAX_UNROLLED && storage != Storage::Boolean);
        let Some(count) = count else {
            self.effect(&mut path, Op::Leaf(arrays::copier(storage), Writes::elements(storage)), args, None);
            return Outcome { path, value: None };
        };
        // The ranges may overlap, so all the loads come first.
        let load = |offset| {
            let index = self.out.with_integer(BinaryOp::IAdd, args[1], offset);
            self.out.add(Op::LoadElement(storage), &[args[0], index], Some(storage.kind()))
        };
        for (offset, element) in (0..).zip((0..count).map(load).collect::<Vec<_>>()) {
            let index = self.out.with_integer(BinaryOp::IAdd, args[3], offset);
            self.effect(&mut path, Op::StoreElement(storage), &[args[2], index, element], None);
        }
        Outcome { path, value: None }
    }
}
