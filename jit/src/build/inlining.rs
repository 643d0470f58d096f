//! Which calls to inline, and inlining them. Sizes are in instructions of register code.

use cortado_regcode::Insn;
use cortado_runtime::MethodRef;
use cortado_runtime::class::Hints;
use cortado_runtime::link::LinkedCall;
use cortado_ssa::{Kind, Op, Value};

use super::base_cases::BaseCase;
use super::{Builder, Caller, Outcome, Path, Scope};
use crate::jit;
use crate::queries::method_id;
use crate::remarks::Refusal;

/// No more than the call itself would take.
const TRIVIAL_SIZE: usize = 8;
const BASELINE_SIZE: usize = 10;
const BASELINE_DEPTH: u32 = 2;
const WARM_SIZE: usize = 24;
const HOT_SIZE: usize = 160;
const RECURSIVE_SIZE: usize = 48;
/// A method whose own optimised code has more bytes than this gains little from being copied, and takes long to.
const COMPILED_SIZE: usize = 3000;
const MAX_DEPTH: u32 = 14;
/// Calls for each entry to the unit.
const WARM_FREQUENCY: f32 = 0.005;
const HOT_FREQUENCY: f32 = 0.08;
const USUAL_FREQUENCY: f32 = 0.3;
/// A call is not hot unless at least this part of the trips round its loop make it, however long that loop is.
const HOT_SHARE: f32 = 0.002;
/// The nodes that a unit may reach by inlining hot methods, small ones, and those that the JDK insists on.
const HOT_BUDGET: usize = 1500;
const SMALL_BUDGET: usize = 3000;
const FORCED_BUDGET: usize = 12_000;
/// Provisional code gets this part of each but the last.
const PROVISIONAL_SHARE: usize = 24;
/// Keeps the frames that one deoptimisation rebuilds within the room that the interpreter's stack has for them.
const MAX_REGISTERS: u16 = 256;
const MAX_FRAMES: usize = 120;

impl Builder<'_> {
    pub(super) fn should_inline(&mut self, scope: &Scope, frequency: f32, method: MethodRef, args: &[Value]) -> bool {
        let Some(refusal) = self.refusal(scope, frequency, method, args) else { return true };
        self.is_over_budget |= refusal == Refusal::OverBudget;
        self.queries.refusals.borrow_mut().note(self.out.site, method_id(method), refusal);
        false
    }

    fn refusal(&self, scope: &Scope, frequency: f32, method: MethodRef, args: &[Value]) -> Option<Refusal> {
        let graph = &*self.out.graph;
        let code = match method.code() {
            None if method.hints().contains(Hints::FORCE_INLINE) => method.translate().ok().flatten(),
            code => code,
        };
        let code = match code {
            None => return Some(Refusal::NoCode),
            Some(_) if is_opaque(method) => return Some(Refusal::Forbidden),
            Some(_) if method.hints().contains(Hints::OBSERVED) && graph.bits(args[1]) != Some(0) => {
                return Some(Refusal::Forbidden);
            }
            Some(code) if code.register.registers > MAX_REGISTERS => return Some(Refusal::TooManyRegisters),
            Some(code) => code,
        };
        let (size, depth) = (code.register.insns.len(), scope.caller.as_ref().map_or(0, |caller| caller.depth));
        let recursions = graph.call_chain(self.out.site).filter(|site| site.method == method_id(method)).count();
        let used = graph.nodes.len() - self.budget_start;
        let share = if self.plan.is_provisional && !is_free(method) { PROVISIONAL_SHARE } else { 1 };
        let within = |budget: usize| (used >= budget / share).then_some(Refusal::OverBudget);
        if !self.optimizes() {
            let is_simple = || code.register.handlers.is_empty() && !code.register.insns.contains(&Insn::LoopHeader);
            let fits = size <= BASELINE_SIZE && depth < BASELINE_DEPTH && recursions == 0 && is_simple();
            return match fits {
                true if frequency < HOT_FREQUENCY => Some(Refusal::Rare),
                true => within(SMALL_BUDGET),
                false => Some(Refusal::TooLarge { size, limit: BASELINE_SIZE }),
            };
        }
        if graph.call_chain(self.out.site).count() >= MAX_FRAMES {
            return Some(Refusal::TooDeep);
        }
        if is_free(method) || (recursions == 0 && jit().options.forces_inlining(method)) {
            return within(FORCED_BUDGET);
        }

        let is_seldom = frequency < HOT_SHARE * scope.loop_frequency();
        let frequency = if is_seldom { frequency.min(WARM_FREQUENCY) } else { frequency };
        // A fresh object may never need to be allocated, and a known one decides calls and tests in the callee.
        let is_telling = |&arg: &Value| {
            graph.kind(arg) == Kind::Ref
                && matches!(graph[arg].op, Op::New(_) | Op::NewArray(_) | Op::Box(_) | Op::Object(_))
        };
        let bonus = if args.iter().any(is_telling) { 2 } else { 1 };
        // Otherwise the order of compilation would decide whether the busiest calls are inlined.
        let compiled_size = COMPILED_SIZE * (bonus * bonus).max(if frequency >= USUAL_FREQUENCY { 2 } else { 1 });
        match size {
            _ if depth >= MAX_DEPTH * bonus as u32 => Some(Refusal::TooDeep),
            _ if recursions > 0 && bonus == 1 => {
                let pays = recursions <= (RECURSIVE_SIZE / size).min(3) && frequency >= HOT_FREQUENCY;
                (!pays || used >= HOT_BUDGET / 3).then_some(Refusal::Recursive)
            }
            _ if recursions > 4 || (recursions > 0 && used >= HOT_BUDGET) => Some(Refusal::Recursive),
            _ if size > HOT_SIZE * bonus => Some(Refusal::TooLarge { size, limit: HOT_SIZE * bonus }),
            _ if size > TRIVIAL_SIZE && jit().optimized_size(method) > compiled_size => {
                Some(Refusal::LargeWhenCompiled)
            }
            ..=TRIVIAL_SIZE => within(FORCED_BUDGET / 2),
            _ if size <= WARM_SIZE * bonus && frequency >= WARM_FREQUENCY => within(SMALL_BUDGET),
            _ if frequency < HOT_FREQUENCY => Some(Refusal::Rare),
            _ => within(HOT_BUDGET * bonus - 3 * size),
        }
    }

    /// Whether the current instruction is in this method, or was inlined into it.
    pub(super) fn is_active(&self, method: MethodRef) -> bool {
        self.out.graph.call_chain(self.out.site).any(|site| site.method == method_id(method))
    }

    /// The part to inline of a method that is already being compiled or inlined here.
    pub(super) fn base_case(&self, path: &Path, method: MethodRef) -> Option<BaseCase> {
        let graph = &*self.out.graph;
        let is_active = |method| self.is_active(method);
        let pays = self.optimizes()
            && self.frequency(path) >= WARM_FREQUENCY
            && graph.nodes.len() - self.budget_start < HOT_BUDGET;
        let is_open = !is_opaque(method) && !method.hints().contains(Hints::OBSERVED);
        let code = method.get().code().filter(|_| pays && is_active(method) && is_open)?;
        let fits = code.register.registers <= MAX_REGISTERS && graph.call_chain(self.out.site).count() < MAX_FRAMES;
        fits.then_some(())?;
        BaseCase::find(&code.register, |insn| {
            let Insn::Invoke(call) = insn else { return false };
            LinkedCall::peek(method, call.callee).is_some_and(|linked| is_active(linked.dispatch.method()))
        })
    }

    pub(super) fn inline(
        &mut self,
        scope: &mut Scope,
        path: Path,
        method: MethodRef,
        args: &[Value],
        base_case: Option<BaseCase>,
    ) -> Vec<Outcome> {
        let (code, site) = (method.get().code().expect("only a method with code is inlined"), self.out.site);
        let (mut frames, mut values, depth) = match &scope.caller {
            Some(caller) => (caller.frames.clone(), caller.values.clone(), caller.depth),
            None => Default::default(),
        };
        frames.push(scope.code.liveness().iter_across(scope.at).map(|live| live.reg).collect::<Vec<_>>());
        values.extend(frames[frames.len() - 1].iter().map(|&reg| path.get(reg)));
        let mut inner = Scope::new(method, code, None, false);
        inner.caller = Some(Caller {
            site,
            frames,
            values,
            may_catch: scope.may_catch(),
            loop_frequency: scope.loop_frequency(),
            depth: depth + u32::from(!is_free(method)),
        });
        (inner.frequency, inner.base_case) = (self.frequency(&path), base_case);

        if self.plan.profiles {
            self.out.add(Op::Count(code.profile().invocations_address()), &[], Some(Kind::Int));
        }
        let mut registers: Vec<_> = args.iter().copied().map(Some).collect();
        registers.resize(code.register.registers.into(), None);
        self.translate(&mut inner, Path { block: path.block, registers, state: path.state.clone() });
        self.out.site = site;

        let back =
            |outcome: Outcome| Outcome { path: Path { registers: path.registers.clone(), ..outcome.path }, ..outcome };
        if let Some(thrown) = self.merge_outcomes(inner.throws.into_iter().map(back).collect()) {
            let (path, exception) = thrown.parts();
            self.throw(scope, path, exception);
        }
        let deferred = inner.deferred.into_iter().map(|it| Path { registers: path.registers.clone(), ..it });
        let called = self.merge(deferred.collect()).and_then(|path| self.call_directly(scope, path, method, args));
        inner.returns.into_iter().map(back).chain(called).collect()
    }
}

/// Whether the JDK or a compile command forbids looking into the method.
pub(super) fn is_opaque(method: MethodRef) -> bool {
    method.hints().contains(Hints::DONT_INLINE) || jit().options.forbids_inlining(method)
}

/// Whether the method is glue that the JDK expects to vanish.
fn is_free(method: MethodRef) -> bool {
    method.hints().intersects(Hints::FORCE_INLINE | Hints::LAMBDA_FORM)
}
