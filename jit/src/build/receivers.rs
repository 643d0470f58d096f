//! Virtual and interface calls, turned into tests of the receiver and calls of known methods.

use cortado_runtime::class::HubRef;
use cortado_runtime::link::Dispatch;
use cortado_runtime::profile::{Record, TypeProfile};
use cortado_runtime::{Assumption, ClassRef, MethodRef};
use cortado_ssa::{Args, Condition, Kind, Op, Reason, Test, Value};

use super::{Builder, Outcome, Path, Scope};
use crate::queries::{class_id, class_of_id};

/// A case gets a test of its own if it has at least this share of the calls that reach the test.
const MIN_SHARE: f32 = 0.15;
/// A site that has seen more cases than this tests only for those that it inlines.
const MAX_DIRECT_CALLS: usize = 2;

/// The calls at a site that one test sends to one method.
struct Case {
    method: MethodRef,
    /// `None` if several classes inherit the method. They are told from the rest by their vtables.
    class: Option<ClassRef>,
    count: f32,
}

fn select(dispatch: Dispatch, class: ClassRef) -> Option<MethodRef> {
    let holder = if let Dispatch::Interface { interface, .. } = dispatch { interface } else { dispatch.method().class };
    class.is_subtype_of(holder).then(|| dispatch.select(class.hub()).ok()).flatten()
}

impl Builder<'_> {
    /// A call whose receiver, if it has one, is not `null`.
    pub(super) fn call_selected(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        dispatch: Dispatch,
        args: &[Value],
    ) -> Vec<Outcome> {
        let known = match dispatch {
            Dispatch::Direct { method } => Some(method),
            _ => Some(self.out.type_of(args[0]))
                .filter(|ty| ty.exact)
                .and_then(|ty| select(dispatch, class_of_id(ty.class?))),
        };
        if let Some(method) = known {
            return self.call(scope, path, method, args);
        }
        let profile = match scope.record() {
            Record::Types(profile) if self.optimizes() => profile,
            _ => return Vec::from_iter(self.dispatch(scope, path, dispatch, args)),
        };

        let (cases, others) = self.cases(profile, dispatch, args[0]);
        let mut is_complete = others == 0.0 && self.may_assume(scope, Reason::UnexpectedType);
        let mut remaining = cases.iter().map(|case| case.count).sum::<f32>() + others;
        let (mut outcomes, last) = (Vec::new(), cases.len().wrapping_sub(1));
        for (index, Case { method, class, count }) in cases.into_iter().enumerate() {
            // Among many cases, a test that leads only to a direct call is no better than the table.
            let frequency = self.frequency(&path) * count / remaining;
            if last >= MAX_DIRECT_CALLS && !self.should_inline(scope, frequency, method, args) {
                is_complete = false;
                continue;
            }
            self.out.enter(path.block);
            let (test, operands) = self.test_for(dispatch, method, class, args[0]);
            if index == last && is_complete {
                let path = self.speculate(scope, path, test, &operands, true, Reason::UnexpectedType);
                outcomes.extend(path.into_iter().flat_map(|path| self.call(scope, path, method, args)));
                return outcomes;
            }
            if count < MIN_SHARE * remaining {
                break;
            }
            let (hit, missed) = self.split(path, test, &operands, (count / remaining).min(0.99));
            outcomes.extend(hit.into_iter().flat_map(|path| self.call(scope, path, method, args)));
            let Some(rest) = missed else { return outcomes };
            (path, remaining) = (rest, remaining - count);
        }
        outcomes.extend(self.dispatch(scope, path, dispatch, args));
        outcomes
    }

    /// The cases that can arise here, the commonest first, and the number of calls that may have been none of them.
    fn cases(&self, profile: &TypeProfile, dispatch: Dispatch, receiver: Value) -> (Vec<Case>, f32) {
        // The profile is shared by all of the method's callers, so some of its classes may be impossible here.
        let bound = self.out.type_of(receiver).class.map(class_of_id);
        let possible =
            self.queries.seen_in(profile).filter(|(hub, _)| bound.is_none_or(|bound| hub.is_subtype_of(bound)));
        let case = |(hub, count): (HubRef, u32)| {
            Some(Case { method: select(dispatch, hub.class)?, class: Some(hub.class), count: count.max(1) as f32 })
        };
        let (mut cases, others) = (possible.filter_map(case).collect::<Vec<_>>(), profile.others.get() as f32);
        if let Dispatch::Virtual { method, .. } = dispatch {
            if (cases.len() != 1 || others > 0.0) && Assumption::NoOverride(method).holds() {
                return (vec![Case { method, class: None, count: 1.0 }], 0.0);
            }
            if let [Case { method, .. }, _, ..] = cases[..]
                && cases.iter().all(|case| case.method == method)
            {
                return (vec![Case { method, class: None, count: cases.iter().map(|case| case.count).sum() }], others);
            }
        }
        cases.sort_by(|a, b| b.count.total_cmp(&a.count));
        (cases, others)
    }

    fn test_for(
        &mut self,
        dispatch: Dispatch,
        method: MethodRef,
        class: Option<ClassRef>,
        receiver: Value,
    ) -> (Test, Args) {
        match (class, dispatch) {
            (Some(class), _) => (Test::Exactly(class_id(class)), [receiver][..].into()),
            (None, Dispatch::Virtual { slot, .. }) => {
                let found = self.out.add(Op::LoadHub(slot.offset() as u32), &[receiver], Some(Kind::Int));
                let operands = [found, self.out.graph.int(method.address() as i32)];
                (Test::Compare(Kind::Int, Condition::Eq), operands[..].into())
            }
            (None, _) => unreachable!("only a vtable is shared"),
        }
    }
}
