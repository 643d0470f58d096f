//! Fields that are taken for constants for as long as an assumption holds: statics that only `<clinit>` has written,
//! the final fields of known objects, and the targets of call sites.

use cortado_runtime::FieldRef;
use cortado_ssa::{Condition, Field, Kind, Op, Reason, Storage, Test, Value, Vm};

use super::{Builder, Path, Scope};
use crate::queries::class_id;

impl Builder<'_> {
    /// The value of a field that was `loaded` from `object`: a constant, if it can be assumed to be one.
    pub(super) fn assume_constant(
        &mut self,
        scope: &Scope,
        path: Path,
        field: FieldRef,
        object: Option<Value>,
        loaded: Value,
    ) -> Option<(Path, Value)> {
        let known = object.and_then(|object| self.out.graph.known_object(object));
        let is_open = !self.out.graph.is_constant(loaded) && object.is_some() == known.is_some();
        if !is_open || !self.may_assume(scope, Reason::Invalidated) {
            return Some((path, loaded));
        }
        let (constant, validity) = if let Some(target) = known.and_then(|site| self.queries.assume_target(site, field))
        {
            // A running loop has to see a new target, so this check stays in it.
            let address = self.address(self.queries.validity_address());
            (target, self.out.add(Op::LoadWord(0), &[address], Some(Kind::Int)))
        } else if let Some(value) = self.queries.assume_unchanged(known, field) {
            (value, self.load_validity_as_field())
        } else {
            return Some((path, loaded));
        };
        let (is_valid, args) = (Test::Compare(Kind::Int, Condition::Eq), [validity, self.out.graph.int(0)]);
        let path = self.speculate(scope, path, is_valid, &args, true, Reason::Invalidated)?;
        Some((path, self.out.constant(field.storage.kind(), constant)))
    }

    /// The passes share and hoist this load wherever they could the load of the field that it stands in for.
    fn load_validity_as_field(&mut self) -> Value {
        let word = Field {
            holder: class_id(self.plan.method.class),
            offset: self.queries.validity_address(),
            storage: Storage::Int,
            is_static: true,
            is_volatile: false,
            is_final: false,
            is_immutable: false,
        };
        self.out.add(Op::Load(word), &[], Some(Kind::Int))
    }
}
