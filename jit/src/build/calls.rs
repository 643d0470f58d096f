//! Calls: finding the target or targets of a call instruction.

use cortado_classfile::descriptor;
use cortado_regcode::{Call, Callee, Insn, Linker, Operand};
use cortado_runtime::link::{Dispatch, LinkedCall};
use cortado_runtime::{FieldRef, MethodRef};
use cortado_ssa::{Args, Kind, Null, Op, Test, Type, Value, Writes};

use super::purity::is_pure;
use super::{Builder, Outcome, Path, Scope};
use crate::queries::{class_id, field_info, method_id};
use crate::support::routines;

/// The most ways out of a pure call that are kept apart.
const MAX_WAYS: usize = 16;

impl Builder<'_> {
    pub(super) fn invoke(&mut self, scope: &mut Scope, path: Path, call: &Call) -> Option<Path> {
        let mut args: Args = call.args.iter().map(|arg| path.get(arg.reg)).collect();
        if matches!(call.callee, Callee::Virtual(_) | Callee::Interface(_)) {
            self.record_type(scope, args[0]);
        }
        let linked = LinkedCall::peek(scope.method, call.callee);
        let settled = linked.filter(|linked| linked.is_settled_for(scope.method));
        let is_function = self.optimizes() && matches!(call.callee, Callee::Static(_)) && call.result.is_some();
        let pure = settled.map(|linked| linked.dispatch.method()).filter(|&method| is_function && is_pure(method));
        let repeated = pure.and_then(|method| self.out.numbered(Op::Call(method_id(method)), &args));
        let operands = args.clone();
        let outcomes = match (call.callee, settled) {
            _ if repeated.is_some() => vec![Outcome { path, value: repeated }],
            (Callee::Linker(linker), _) => self.invoke_linker(scope, path, linker, args)?,
            (_, None) => Vec::from_iter(self.invoke_unresolved(scope, path, call, args, linked.is_some())),
            (_, Some(linked)) => {
                args.extend(linked.appendix.map(|cell| self.out.constant(Kind::Ref, self.queries.cell_contents(cell))));
                self.invoke_linked(scope, path, linked, &args)?
            }
        };

        let go_on = |this: &mut Self, Outcome { mut path, value }| {
            call.result.zip(value).into_iter().for_each(|(result, value)| path.set(result.reg, value));
            if let Some((method, value)) = pure.zip(value) {
                this.out.enter(path.block);
                this.out.number(Op::Call(method_id(method)), operands.clone(), value);
            }
            path
        };
        // If each way out of the callee goes on by itself, a constant result goes straight to its side of a test, and a
        // further call can use the results of those that were made on the way.
        let gives_constant =
            outcomes.iter().any(|outcome| outcome.value.is_some_and(|value| self.out.graph.is_constant(value)));
        let recurses_again = || pure.is_some_and(|method| self.is_active(method)) && calls_again(scope);
        if outcomes.len() < 2
            || !(gives_constant && is_tested_at_once(scope) || outcomes.len() <= MAX_WAYS && recurses_again())
        {
            return self.merge_outcomes(outcomes).map(|outcome| go_on(self, outcome));
        }
        let call_at = scope.at;
        for outcome in outcomes {
            scope.at = call_at.next();
            let path = go_on(self, outcome);
            self.run(scope, path);
        }
        None
    }

    fn invoke_linked(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        linked: LinkedCall,
        args: &[Value],
    ) -> Option<Vec<Outcome>> {
        if linked.has_receiver {
            path = self.check_non_null(scope, path, args[0])?;
        }
        if let Some(interface) = linked.receiver_interface {
            path = self.check(
                scope,
                path,
                Test::Instance(class_id(interface), Null::Impossible),
                &args[..1],
                &routines::throw_not_implemented,
            )?;
        }
        Some(self.call_selected(scope, path, linked.dispatch, args))
    }

    /// A call of a known method: as an intrinsic, inlined, or through the method's entry.
    pub(super) fn call(&mut self, scope: &mut Scope, path: Path, method: MethodRef, args: &[Value]) -> Vec<Outcome> {
        self.out.enter(path.block);
        if !method.is_static() && !method.class.is_interface() {
            self.out.assume_type(args[0], Type { class: Some(class_id(method.class)), exact: false, non_null: true });
        }
        match self.intrinsic(scope, path, method, args) {
            Ok(outcomes) => outcomes,
            Err(path) if self.should_inline(scope, self.frequency(&path), method, args) => {
                self.inline(scope, path, method, args, None)
            }
            Err(path) => match self.base_case(&path, method) {
                None => Vec::from_iter(self.call_directly(scope, path, method, args)),
                base_case => self.inline(scope, path, method, args, base_case),
            },
        }
    }

    pub(super) fn call_directly(
        &mut self,
        scope: &mut Scope,
        path: Path,
        method: MethodRef,
        args: &[Value],
    ) -> Option<Outcome> {
        let kind = method.signature().result.map(|result| result.kind());
        self.throwing(scope, path, Op::Call(method_id(method)), args, kind, self.result_type(method))
    }

    pub(super) fn result_type(&self, method: MethodRef) -> Type {
        self.queries.declared_type(method.class, descriptor::result(method.descriptor()))
    }

    /// A call through the receiver's vtable or interface table.
    pub(super) fn dispatch(
        &mut self,
        scope: &mut Scope,
        path: Path,
        dispatch: Dispatch,
        args: &[Value],
    ) -> Option<Outcome> {
        self.out.enter(path.block);
        let (path, target) = match dispatch {
            Dispatch::Direct { method } => return self.call_directly(scope, path, method, args),
            Dispatch::Virtual { slot, .. } => {
                (path, self.out.add(Op::LoadHub(slot.offset() as u32), &args[..1], Some(Kind::Int)))
            }
            Dispatch::Interface { method, interface, slot } => {
                let found =
                    self.out.add(Op::LoadInterfaceMethod(class_id(interface), slot.0), &args[..1], Some(Kind::Int));
                let operands = [found, args[0], self.address(interface.address()), self.address(method.address())];
                self.throwing(
                    scope,
                    path,
                    Op::OrElse(&routines::select_interface_method),
                    &operands,
                    Some(Kind::Int),
                    Type::default(),
                )?
                .parts()
            }
        };
        self.call_indirectly(scope, path, target, args, self.result_type(dispatch.method()))
    }

    fn call_indirectly(
        &mut self,
        scope: &mut Scope,
        path: Path,
        target: Value,
        args: &[Value],
        ty: Type,
    ) -> Option<Outcome> {
        let kind = scope.insn().def().map(|result| result.kind);
        self.throwing(scope, path, Op::CallIndirect, &[&[target], args].concat(), kind, ty)
    }

    /// `select` finds the target from `operands` without a safepoint, or gives 0; then `fail` throws for them.
    fn select(
        &mut self,
        scope: &mut Scope,
        path: Path,
        [select, fail]: [&'static cortado_ssa::Routine; 2],
        operands: &[Value],
    ) -> Option<(Path, Value)> {
        let found = self.out.add(Op::Leaf(select, Writes::Nothing), operands, Some(Kind::Int));
        let operands = [&[found], operands].concat();
        Some(self.throwing(scope, path, Op::OrElse(fail), &operands, Some(Kind::Int), Type::default())?.parts())
    }

    fn invoke_unresolved(
        &mut self,
        scope: &mut Scope,
        path: Path,
        call: &Call,
        mut args: Args,
        was_resolved: bool,
    ) -> Option<Outcome> {
        let (mut path, mut target, site) = self.link(scope, path, was_resolved)?;
        if !matches!(call.callee, Callee::Static(_) | Callee::Dynamic { .. }) {
            (path, target) =
                self.select(scope, path, [&routines::select_at_site, &routines::fail_at_site], &[site, args[0]])?;
        }
        // The call may turn out to need an appendix. If it does not, the target ignores one argument too many.
        let names_handle = |index| {
            scope
                .method
                .class
                .defined()
                .file
                .pool
                .member(index)
                .is_some_and(|it| it.class_name.starts_with("java/lang/invoke/"))
        };
        if matches!(call.callee, Callee::Dynamic { .. })
            || matches!(call.callee, Callee::Virtual(index) if names_handle(index))
        {
            args.push(self.out.add(Op::Leaf(&routines::appendix_at_site, Writes::Nothing), &[site], Some(Kind::Ref)));
        }
        self.call_indirectly(scope, path, target, &args, Type::default())
    }

    fn invoke_linker(&mut self, scope: &mut Scope, path: Path, linker: Linker, mut args: Args) -> Option<Vec<Outcome>> {
        let carrier = if linker == Linker::InvokeBasic { args[0] } else { args.pop()? };
        let result = scope.insn().def().map(|result| result.kind);
        let agrees =
            |linked: &LinkedCall| linked.dispatch.method().signature().result.map(|result| result.kind()) == result;
        if let Some(linked) = self
            .out
            .graph
            .known_object(carrier)
            .map(|carrier| self.queries.link_through(linker, carrier))
            .filter(agrees)
        {
            return self.invoke_linked(scope, path, linked, &args);
        }
        let path = self.check_non_null(scope, path, carrier)?;
        if !matches!(linker, Linker::ToVirtual | Linker::ToInterface) {
            let path = if linker == Linker::ToSpecial { self.check_non_null(scope, path, args[0])? } else { path };
            let follow = |object, field: FieldRef| {
                self.out.add(Op::Load(field_info(field)), &[object], Some(field.storage.kind()))
            };
            let target = LinkedCall::fields_to_method(linker).fold(carrier, follow);
            return Some(Vec::from_iter(self.call_indirectly(scope, path, target, &args, Type::default())));
        }
        let receiver = args.first().copied().filter(|&first| self.out.graph.kind(first) == Kind::Ref);
        let operands = [self.address(linker as u32), carrier, receiver.unwrap_or_else(|| self.out.graph.null())];
        let (path, target) =
            self.select(scope, path, [&routines::select_by_linker, &routines::fail_by_linker], &operands)?;
        Some(Vec::from_iter(self.call_indirectly(scope, path, target, &args, Type::default())))
    }
}

/// The instructions after the current one in its block.
fn rest_of_block<'a>(scope: &'a Scope) -> impl Iterator<Item = &'a Insn> {
    let following = std::iter::successors(Some(scope.at.next()), |at| Some(at.next()));
    following.take_while(|&at| !scope.order.starts_block(at)).map(|at| &scope.code.register[at])
}

fn calls_again(scope: &Scope) -> bool {
    rest_of_block(scope).any(|insn| matches!(insn, Insn::Invoke(_)))
}

/// Whether the call's block ends right after it, with at most a constant or the narrowing of a `boolean` in between.
fn is_tested_at_once(scope: &Scope) -> bool {
    let is_slight = |insn: &&Insn| matches!(insn, Insn::Const { .. } | Insn::Binary { rhs: Operand::Imm(_), .. });
    let end = rest_of_block(scope).take(2).find(|insn| !is_slight(insn));
    matches!(end, Some(Insn::Branch { .. } | Insn::Return { .. }))
}
