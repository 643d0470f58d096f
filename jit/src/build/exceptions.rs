//! Checks, and the ways from an exception to its handler.
//!
//! Where no frame of the unit has a handler, an exception just leaves. Elsewhere the way to the handlers is compiled,
//! except that the optimised tier leaves it to the interpreter at an instruction that has never thrown.
//! A check that fails into a handler which ignores its exception makes none.

use cortado_regcode::{Insn, InsnIndex, Reg};
use cortado_runtime::class::MethodCode;
use cortado_runtime::{ClassRef, Exception, MethodRef, vm};
use cortado_ssa::{Args, End, Exit, Flow, Kind, Null, Op, Reason, Routine, Test, Type, Value};

use super::{Builder, Outcome, Path, Scope};
use crate::queries::{class_id, method_of_id};
use crate::support::routines;

/// How likely an instruction is taken to throw, once it has.
const THROW_PROBABILITY: f32 = 0.02;

fn exception_of(failure: &Routine) -> Option<Exception> {
    let known = [
        (&routines::throw_null_pointer, Exception::NullPointer),
        (&routines::throw_out_of_bounds, Exception::ArrayIndexOutOfBounds),
        (&routines::throw_class_cast, Exception::ClassCast),
        (&routines::throw_division_by_zero, Exception::Arithmetic),
    ];
    known.into_iter().find(|&(routine, _)| routine == failure).map(|(_, exception)| exception)
}

/// Whether the code from `at` on at most copies the register to one that nothing reads.
fn ignores(code: &MethodCode, at: InsnIndex, register: Reg) -> bool {
    let is_dead = |at, register| code.liveness().before(&code.register, at).iter().all(|live| live.reg != register);
    match code.register[at] {
        Insn::Move { dst, src, .. } if src == register => is_dead(at.next(), src) && is_dead(at.next(), dst),
        _ => is_dead(at, register),
    }
}

impl Scope<'_> {
    pub(super) fn may_catch(&self) -> bool {
        self.caller.as_ref().is_some_and(|caller| caller.may_catch)
            || self.code.register.handlers_at(self.at).next().is_some()
    }
}

impl Builder<'_> {
    fn throw_probability(&self, scope: &Scope) -> f32 {
        if self.optimizes() && !self.may_assume(scope, Reason::Exception) { THROW_PROBABILITY } else { 0.0 }
    }

    /// Goes on if the test holds, and otherwise has `failure` throw for the test's operands.
    pub(super) fn check(
        &mut self,
        scope: &mut Scope,
        path: Path,
        test: Test,
        args: &[Value],
        failure: &'static Routine,
    ) -> Option<Path> {
        self.out.enter(path.block);
        if !scope.may_catch() {
            return self.out.guard(test, args, true, |_| (Exit::Throw(failure), Args::new())).then_some(path);
        }
        if self.may_assume(scope, Reason::Exception) {
            return self.speculate(scope, path, test, args, true, Reason::Exception);
        }
        let (passed, failed) = self.split(path, test, args, 1.0 - self.throw_probability(scope));
        match failed.map(|failed| (failed, self.stand_in(failure))) {
            Some((failed, Some(exception))) => self.throw(scope, Path { state: None, ..failed }, exception),
            Some((failed, None)) => {
                let throw = Op::Routine { routine: failure, throws: true };
                let returned = self.throwing(scope, failed, throw, args, None, Type::default());
                self.end_unreached(returned);
            }
            None => {}
        }
        passed.inspect(|path| self.out.enter(path.block))
    }

    /// An exception that will do in place of the one that `failure` would make at the current instruction.
    fn stand_in(&mut self, failure: &Routine) -> Option<Value> {
        let exception = exception_of(failure).filter(|_| self.optimizes())?;
        let (cell, class) =
            (vm().known().stand_in(exception)?, vm().loaders.boot().find_loaded(exception.class_name())?);
        self.is_ignored(class)?.then(|| self.out.constant(Kind::Ref, self.queries.cell_contents(cell.address())))
    }

    /// Whether the handler for an exception of this class ignores it. `None` if it is not known to be in the unit.
    fn is_ignored(&self, thrown: ClassRef) -> Option<bool> {
        for site in self.out.graph.call_chain(self.out.site) {
            let method = method_of_id(site.method);
            let code = method.code()?;
            for handler in code.register.handlers_at(site.at) {
                let catches = handler.catches.map_or(Some(thrown), |index| method.class.resolved_class(index))?;
                if thrown.is_subtype_of(catches) {
                    return Some(ignores(code, handler.target, handler.exception));
                }
            }
        }
        None
    }

    /// Calls a method with arguments for which it is certain to throw.
    pub(super) fn call_to_fail(&mut self, scope: &mut Scope, path: Path, method: MethodRef, args: &[Value]) {
        if self.may_assume(scope, Reason::Exception) {
            return self.deoptimize(scope, path, Reason::Exception);
        }
        let returned = self.call_directly(scope, path, method, args);
        self.end_unreached(returned);
    }

    /// A call that never returns still needs an end for its block.
    fn end_unreached(&mut self, outcome: Option<Outcome>) {
        if let Some(Outcome { path, .. }) = outcome {
            let null = self.out.graph.null();
            self.out.enter(path.block);
            self.out.add(Op::Throw, &[null], None);
        }
    }

    pub(super) fn check_non_null(&mut self, scope: &mut Scope, path: Path, object: Value) -> Option<Path> {
        let (test, args) = self.nonzero(object);
        self.check(scope, path, test, &args, &routines::throw_null_pointer)
    }

    /// Adds a node that can throw.
    pub(super) fn throwing(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        op: Op,
        args: &[Value],
        kind: Option<Kind>,
        ty: Type,
    ) -> Option<Outcome> {
        self.out.enter(path.block);
        if !matches!(op, Op::New(_) | Op::NewArray(_) | Op::Box(_)) {
            path.state = None;
        }
        let result = self.out.add_typed(op, args, kind, ty);
        let value = kind.map(|_| result);
        if !scope.may_catch() || self.out.graph[path.block].nodes.last() != Some(&result) {
            return Some(Outcome { path, value });
        }
        let (normal, thrown) = (self.fork(&path, 1.0), self.fork(&path, self.throw_probability(scope)));
        self.out.graph[path.block].end =
            End { flow: Flow::Catch, args: Args::new(), targets: [normal.block, thrown.block].into() };
        self.out.enter(thrown.block);
        let exception = self.take_exception();
        match self.may_assume(scope, Reason::Exception) {
            true => self.deoptimize_throwing(scope, &thrown, exception),
            false => self.throw(scope, Path { state: None, ..thrown }, exception),
        }
        self.out.enter(normal.block);
        Some(Outcome { path: normal, value })
    }

    fn take_exception(&mut self) -> Value {
        self.out.add_typed(Op::TakeException, &[], Some(Kind::Ref), Type { non_null: true, ..Type::default() })
    }

    /// Sends an exception from the scope's instruction to the first handler that catches it, or out of the method.
    pub(super) fn throw(&mut self, scope: &mut Scope, mut path: Path, mut exception: Value) {
        let (code, class) = (scope.code, scope.method.class);
        for handler in code.register.handlers_at(scope.at) {
            self.out.enter(path.block);
            let (caught, uncaught) = match handler.catches.map(|index| (index, class.resolved_class(index))) {
                None => (Some(path), None),
                Some((_, Some(catches))) => {
                    self.split(path, Test::Instance(class_id(catches), Null::Impossible), &[exception], 0.9)
                }
                Some((_, None)) if self.may_assume(scope, Reason::Exception) => {
                    return self.deoptimize_throwing(scope, &path, exception);
                }
                Some((index, None)) => {
                    let args = [exception, self.address(class.address()), self.address(index.0.into())];
                    let resolve = Op::Routine { routine: &routines::is_caught_by, throws: false };
                    let is_caught = self.effect(&mut path, resolve, &args, Some(Kind::Int));
                    exception = self.take_exception();
                    let (test, args) = self.nonzero(is_caught);
                    self.split(path, test, &args, 0.5)
                }
            };
            if let Some(mut caught) = caught {
                caught.set(handler.exception, exception);
                self.goto(scope, caught, handler.target);
            }
            let Some(rest) = uncaught else { return };
            path = rest;
        }
        if scope.caller.as_ref().is_some_and(|caller| caller.may_catch) {
            scope.throws.push(Outcome { path, value: Some(exception) });
        } else {
            self.out.enter(path.block);
            self.out.add(Op::Throw, &[exception], None);
        }
    }
}
