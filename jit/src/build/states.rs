//! Frame states, and the exits to the interpreter that use them.
//!
//! A path keeps its last state until a side effect outdates it. Guards in between share that state, and so their exit:
//! the interpreter just does the pure work again.

use std::rc::Rc;

use cortado_regcode::TypedReg;
use cortado_ssa::{Args, Exit, Layout, LayoutData, Op, Reason, Test, Value, Vm};

use super::{Builder, Path, Scope};
use crate::queries::method_id;

pub struct Snapshot {
    pub layout: Layout,
    pub values: Args,
}

impl Builder<'_> {
    /// Whether the code may rely on something here that has not failed before.
    pub(super) fn may_assume(&self, scope: &Scope, reason: Reason) -> bool {
        self.optimizes() && !self.queries.has_failed(method_id(scope.method), scope.at, reason)
    }

    fn capture(&mut self, scope: &Scope, path: &Path, live: &[TypedReg], exception: Option<Value>) -> Snapshot {
        let (mut frames, mut values) =
            scope.caller.as_ref().map(|caller| (caller.frames.clone(), caller.values.clone())).unwrap_or_default();
        frames.push(live.iter().map(|live| live.reg).collect());
        values.extend(live.iter().map(|live| path.get(live.reg)).chain(exception));
        let layout =
            self.out.graph.layouts.push(LayoutData { site: self.out.site, frames, throws: exception.is_some() });
        Snapshot { layout, values }
    }

    pub(super) fn snapshot(&mut self, scope: &Scope, path: &mut Path) -> Rc<Snapshot> {
        if path.state.is_none() {
            let live = scope.code.liveness().before(&scope.code.register, scope.at);
            path.state = Some(Rc::new(self.capture(scope, path, &live, None)));
        }
        path.state.clone().expect("it was just set")
    }

    /// Goes on only if the test's outcome is `holds`, and otherwise goes back to the interpreter.
    pub(super) fn speculate(
        &mut self,
        scope: &Scope,
        mut path: Path,
        test: Test,
        args: &[Value],
        holds: bool,
        reason: Reason,
    ) -> Option<Path> {
        self.out.enter(path.block);
        if self.out.decide(&mut { test }, &mut args.into(), &mut { holds }) == Some(true) {
            return Some(path);
        }
        let state = self.snapshot(scope, &mut path);
        self.out
            .guard(test, args, holds, |_| (Exit::Deoptimize(state.layout, reason), state.values.clone()))
            .then_some(path)
    }

    /// Ends the path by going back to the interpreter.
    pub(super) fn deoptimize(&mut self, scope: &Scope, mut path: Path, reason: Reason) {
        self.out.enter(path.block);
        let state = self.snapshot(scope, &mut path);
        self.out.add(Op::Deoptimize(state.layout, reason), &state.values, None);
    }

    /// Ends the path by having the interpreter handle an exception that the instruction threw.
    pub(super) fn deoptimize_throwing(&mut self, scope: &Scope, path: &Path, exception: Value) {
        let state =
            self.capture(scope, path, &scope.code.liveness().across(&scope.code.register, scope.at), Some(exception));
        self.out.add(Op::Deoptimize(state.layout, Reason::Exception), &state.values, None);
    }
}
