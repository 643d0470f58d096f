//! Casts, `instanceof` and stores into arrays. Where the profile has seen one class, a guard for it decides the test.

use cortado_regcode::PoolIndex;
use cortado_runtime::ClassRef;
use cortado_runtime::profile::{Record, TypeProfile};
use cortado_ssa::{Kind, Null, Op, Reason, Test, Type, Value, Vm, Writes};

use super::access::{done, giving};
use super::{Builder, Outcome, Path, Scope};
use crate::queries::{Queries, class_id};
use crate::support::routines;

/// The one class that a profile has seen.
fn only_class(queries: &Queries, profile: &TypeProfile) -> Option<ClassRef> {
    let mut seen = queries.seen_in(profile);
    seen.next().filter(|_| seen.next().is_none() && profile.nulls.get() == 0).map(|(hub, _)| hub.class)
}

impl Builder<'_> {
    pub(super) fn record_type(&mut self, scope: &Scope, object: Value) {
        if self.plan.profiles {
            self.out.add(Op::RecordType(scope.code.profile().address(scope.at)), &[object], None);
        }
    }

    pub(super) fn check_store(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        array: Value,
        value: Value,
    ) -> Option<Path> {
        self.record_type(scope, array);
        let is_safe = self.out.decide(&mut { Test::CanStore }, &mut [array, value][..].into(), &mut true) == Some(true);
        let known = Some(self.out.type_of(array)).filter(|ty| ty.exact).and_then(|ty| ty.class);
        let seen = match scope.record() {
            Record::Types(profile) => only_class(self.queries, profile).map(class_id),
            _ => None,
        };
        if let Some(class) = known.or(seen).filter(|_| !is_safe && self.may_assume(scope, Reason::UnexpectedType)) {
            path = self.speculate(scope, path, Test::Exactly(class), &[array], true, Reason::UnexpectedType)?;
            let element = self.queries.element_class(class)?;
            return self.speculate(
                scope,
                path,
                Test::Instance(element, Null::Passes),
                &[value],
                true,
                Reason::UnexpectedType,
            );
        }
        self.check(scope, path, Test::CanStore, &[array, value], &routines::throw_array_store)
    }

    pub(super) fn type_test(
        &mut self,
        scope: &mut Scope,
        object: Value,
        index: PoolIndex,
        is_cast: bool,
        mut path: Path,
    ) -> Option<Outcome> {
        self.record_type(scope, object);
        let Some(class) = scope.method.class.resolved_class(index) else {
            return self.unresolved_type_test(scope, object, is_cast, path);
        };
        let test = Test::Instance(class_id(class), if is_cast { Null::Passes } else { Null::Fails });
        let is_open = self.out.decide(&mut { test }, &mut [object][..].into(), &mut true).is_none();
        if let Record::Types(profile) = scope.record()
            && let Some(seen) =
                only_class(self.queries, profile).filter(|seen| is_open && (!is_cast || seen.is_subtype_of(class)))
            && self.may_assume(scope, Reason::UnexpectedType)
            && self.out.decide(&mut Test::Exactly(class_id(seen)), &mut [object][..].into(), &mut true) != Some(false)
        {
            let (non_null, args) = self.nonzero(object);
            path = self.speculate(scope, path, non_null, &args, true, Reason::UnexpectedType)?;
            path =
                self.speculate(scope, path, Test::Exactly(class_id(seen)), &[object], true, Reason::UnexpectedType)?;
        }
        match is_cast {
            true => done(self.check(scope, path, test, &[object], &routines::throw_class_cast)?),
            false => giving(path, self.as_boolean(test, &[object])),
        }
    }

    pub(super) fn as_boolean(&mut self, test: Test, args: &[Value]) -> Value {
        let args = [args, &[self.out.graph.int(1), self.out.graph.int(0)]].concat();
        self.out.add(Op::Select(test), &args, Some(Kind::Int))
    }

    /// A `null` is tested without resolving the class.
    fn unresolved_type_test(&mut self, scope: &mut Scope, object: Value, is_cast: bool, path: Path) -> Option<Outcome> {
        let (test, args) = self.nonzero(object);
        let (present, null) = self.split(path, test, &args, 0.5);
        let present = present.and_then(|path| {
            let (path, class, _) = self.link(scope, path, false)?;
            let is_instance =
                self.out.add(Op::Leaf(&routines::is_instance, Writes::Nothing), &[object, class], Some(Kind::Int));
            if !is_cast {
                return giving(path, is_instance);
            }
            self.throwing(
                scope,
                path,
                Op::OrElse(&routines::throw_class_cast),
                &[is_instance, object],
                Some(Kind::Int),
                Type::default(),
            )
        });
        let null = null.and_then(|path| giving(path, self.out.graph.int(0)));
        self.merge_outcomes(present.into_iter().chain(null).collect())
    }
}
