//! Register code to SSA, for both tiers.
//!
//! Blocks are translated in reverse postorder, each [`Path`] carrying the value of every register, so a merge makes a
//! parameter only where the ways in differ. A callee is inlined by translating it in a nested [`Scope`].
//!
//! The baseline tier translates every instruction, keeps the profile, and reaches unresolved entries through cells.
//! The optimised tier reads the profile, and leaves out what it says has never happened.

mod access;
mod base_cases;
mod calls;
mod constants;
mod control;
mod divisors;
mod exceptions;
mod inlining;
mod intrinsics;
mod order;
mod purity;
mod receivers;
mod states;
mod type_tests;

use std::collections::BTreeMap;
use std::rc::Rc;

use base_cases::BaseCase;
use cortado_regcode::{Insn, InsnIndex, Operand, Reg};
use cortado_runtime::MethodRef;
use cortado_runtime::class::MethodCode;
use cortado_runtime::memory::MetaBox;
use cortado_runtime::stack::Tier;
use cortado_ssa::{Args, Block, Condition, End, Flow, Graph, Kind, Op, Simplifier, Site, SiteData, Test, Type, Value};
use order::{Cycle, Order};
use states::Snapshot;

use crate::queries::{Queries, method_id};
use crate::support::{LinkSite, routines};

/// What to compile, and how.
#[derive(Clone, Copy)]
pub struct Plan {
    pub method: MethodRef,
    pub tier: Tier,
    /// The loop header at which an interpreted frame enters the code.
    pub osr: Option<InsnIndex>,
    /// Whether the code keeps the profile up, for a later tier.
    pub profiles: bool,
    /// Whether optimised code inlines little, so as to be ready soon, and goes on counting its own calls and loops.
    pub is_provisional: bool,
}

impl Plan {
    /// Orders the codes for one method from the worst to the best.
    pub fn rank(self) -> (Tier, bool) {
        (self.tier, !self.is_provisional)
    }
}

pub struct Built {
    pub graph: Graph,
    /// The cells of the unresolved sites.
    pub link_sites: Vec<MetaBox<LinkSite>>,
    /// Whether a call was left for no other reason than that the unit had grown too large.
    pub is_over_budget: bool,
}

pub fn build(plan: Plan, queries: &Queries) -> Built {
    let code = plan.method.get().code().expect("a method is compiled only after its first call");
    let mut graph = Graph::new(method_id(plan.method), code.register.result);
    let mut builder = Builder {
        out: Simplifier::new(&mut graph, queries),
        queries,
        plan,
        link_sites: Vec::new(),
        budget_start: 0,
        is_over_budget: false,
    };
    let mut scope = Scope::new(plan.method, code, plan.osr, plan.tier == Tier::Optimized);
    let path = builder.start(&scope);
    builder.translate(&mut scope, path);
    for Outcome { path, value } in scope.returns {
        builder.out.graph[path.block].end =
            End { flow: Flow::Return, args: value.into_iter().collect(), ..End::default() };
    }
    let Builder { link_sites, is_over_budget, .. } = builder;
    Built { graph, link_sites, is_over_budget }
}

struct Builder<'a> {
    out: Simplifier<'a>,
    queries: &'a Queries<'a>,
    plan: Plan,
    link_sites: Vec<MetaBox<LinkSite>>,
    /// The number of nodes from which the budget for inlining counts.
    budget_start: usize,
    is_over_budget: bool,
}

/// A point that control can reach: the end of a block that is still open.
#[derive(Clone)]
struct Path {
    block: Block,
    registers: Vec<Option<Value>>,
    /// A state from which the interpreter would get here without repeating a side effect.
    state: Option<Rc<Snapshot>>,
}

/// A way out of a call, with its result or its exception.
struct Outcome {
    path: Path,
    value: Option<Value>,
}

/// The translation of one method, the unit's own or an inlined one.
struct Scope<'a> {
    method: MethodRef,
    code: &'a MethodCode,
    order: Order,
    /// The block being translated, by its position in `order`, and the instruction in it.
    current: usize,
    at: InsnIndex,
    caller: Option<Caller>,
    /// How often the method is entered, for each entry to the unit.
    frequency: f32,
    /// The paths that lead to each block not yet translated.
    waiting: BTreeMap<usize, Vec<Path>>,
    /// The loop headers translated so far, with the registers that are their parameters.
    headers: BTreeMap<usize, (Block, Vec<Reg>)>,
    /// The same loops, outermost first, with how often each goes round.
    loops: Vec<(Cycle, f32)>,
    returns: Vec<Outcome>,
    /// The exceptions that a caller in the unit may catch.
    throws: Vec<Outcome>,
    /// If only this much of the method is inlined, the paths on which it has to be called after all.
    base_case: Option<BaseCase>,
    deferred: Vec<Path>,
}

/// The frames around an inlined method.
struct Caller {
    site: Site,
    /// Their live registers, outermost first, and all of their values.
    frames: Vec<Vec<Reg>>,
    values: Args,
    /// Whether one of them has a handler around its call.
    may_catch: bool,
    loop_frequency: f32,
    depth: u32,
}

impl<'a> Scope<'a> {
    fn new(method: MethodRef, code: &'a MethodCode, osr: Option<InsnIndex>, peel: bool) -> Self {
        let at = osr.unwrap_or(InsnIndex(0));
        Self {
            method,
            code,
            order: Order::new(&code.register, at, peel),
            current: 0,
            at,
            caller: None,
            frequency: 1.0,
            waiting: BTreeMap::new(),
            headers: BTreeMap::new(),
            loops: Vec::new(),
            returns: Vec::new(),
            throws: Vec::new(),
            base_case: None,
            deferred: Vec::new(),
        }
    }

    /// How often the innermost loop around the current block goes round, be it a caller's. 0 if there is none.
    fn loop_frequency(&self) -> f32 {
        let own = self.loops.iter().rfind(|(cycle, _)| cycle.contains(self.current)).map(|&(_, frequency)| frequency);
        own.or(self.caller.as_ref().map(|caller| caller.loop_frequency)).unwrap_or(0.0)
    }

    fn insn(&self) -> &'a Insn {
        &self.code.register[self.at]
    }
}

impl Path {
    fn get(&self, reg: Reg) -> Value {
        self.registers[reg.index()].expect("a register is written before it is read")
    }

    fn set(&mut self, reg: Reg, value: Value) {
        self.registers[reg.index()] = Some(value);
    }
}

impl Builder<'_> {
    fn optimizes(&self) -> bool {
        self.plan.tier == Tier::Optimized
    }

    /// Whether the scope's calls and iterations are counted, so that better code can follow.
    fn counts(&self, scope: &Scope) -> bool {
        self.plan.profiles || (self.plan.is_provisional && scope.caller.is_none())
    }

    /// The entry block: the arguments, or an interpreted frame's live registers.
    fn start(&mut self, scope: &Scope) -> Path {
        let (entry, register) = (self.out.graph.entry, &scope.code.register);
        let mut path = Path { block: entry, registers: vec![None; register.registers.into()], state: None };
        if let Some(header) = self.plan.osr {
            let frame = self.out.graph.add_param(entry, Kind::Long, Type::default());
            let declared = self.queries.unchanged_parameter_types(scope.method);
            for live in scope.code.liveness().before(register, header) {
                let (load, ty) = (Op::LoadWord(u32::from(live.reg.0) * 8), declared.get(live.reg.index()));
                path.set(
                    live.reg,
                    self.out.add_typed(load, &[frame], Some(live.kind), ty.copied().unwrap_or_default()),
                );
            }
            return path;
        }
        for (parameter, ty) in register.parameter_registers().zip(self.queries.parameter_types(scope.method)) {
            path.set(parameter.reg, self.out.graph.add_param(entry, parameter.kind, ty));
        }
        self.out.add(Op::Poll { entry: true }, &[], None);
        if self.counts(scope) {
            let counter = scope.code.profile().invocations_address();
            let (due, rest) = self.tick(path, counter);
            let method = self.address(scope.method.address());
            self.out.enter(due.block);
            self.out.add(Op::Routine { routine: &routines::invocations_due, throws: false }, &[method], None);
            path = self.merge(vec![rest, due]).expect("there are two paths");
        }
        path
    }

    fn translate(&mut self, scope: &mut Scope, entry: Path) {
        scope.waiting.insert(0, vec![entry]);
        let mut generation = scope.order.generation(0);
        while let Some((index, paths)) = scope.waiting.pop_first() {
            // Each peeled copy of a loop nest gets a budget of its own, so that the last and hottest is not starved.
            if std::mem::replace(&mut generation, scope.order.generation(index)) != generation {
                self.budget_start = self.out.graph.nodes.len();
            }
            (scope.current, scope.at) = (index, scope.order.start(index));
            let path = self.open_block(scope, paths);
            self.run(scope, path);
        }
    }

    /// Translates from the scope's instruction to the end of its block.
    fn run(&mut self, scope: &mut Scope, mut path: Path) {
        loop {
            if scope.base_case.as_ref().is_some_and(|base_case| base_case.ends_at(scope.at)) {
                return scope.deferred.push(path);
            }
            self.out.enter(path.block);
            self.locate(scope);
            let Some(next) = self.instruction(scope, path) else { return };
            (path, scope.at) = (next, scope.at.next());
            if scope.order.starts_block(scope.at) {
                return self.goto(scope, path, scope.at);
            }
        }
    }

    /// Attributes the nodes that follow to the scope's instruction.
    fn locate(&mut self, scope: &Scope) {
        let site = SiteData {
            method: method_id(scope.method),
            at: scope.at,
            caller: scope.caller.as_ref().map(|caller| caller.site),
        };
        if self.out.graph.sites[self.out.site] != site {
            self.out.site = self.out.graph.sites.push(site);
        }
    }

    fn operand(&mut self, path: &Path, kind: Kind, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => path.get(reg),
            Operand::Imm(value) => self.out.graph.constant(kind, i64::from(value) as u64),
        }
    }

    /// An address in low memory, as an operand.
    fn address(&mut self, address: u32) -> Value {
        self.out.graph.long(address.into())
    }

    /// The test that `value` is not 0 or `null`.
    fn nonzero(&mut self, value: Value) -> (Test, [Value; 2]) {
        let kind = self.out.graph.kind(value);
        (Test::Compare(kind, Condition::Ne), [value, self.out.graph.constant(kind, 0)])
    }

    /// Adds a node that the interpreter must not run a second time.
    fn effect(&mut self, path: &mut Path, op: Op, args: &[Value], kind: Option<Kind>) -> Value {
        path.state = None;
        self.out.add(op, args, kind)
    }

    /// Translates one instruction, and returns the path on to the next, if there is one.
    fn instruction(&mut self, scope: &mut Scope, mut path: Path) -> Option<Path> {
        let (dst, value) = match *scope.insn() {
            Insn::Const { kind, dst, bits } => (dst, self.out.graph.constant(kind, bits)),
            Insn::Move { dst, src, .. } => (dst, path.get(src)),
            Insn::Unary { op, dst, src } => (dst, self.out.unary(op, path.get(src))),
            Insn::Binary { op, dst, lhs, rhs } => {
                let args = [path.get(lhs), self.operand(&path, op.operands()[1], rhs)];
                let value;
                (path, value) = match op.divides_integers() {
                    true => self.divide(scope, path, op, args)?.parts(),
                    false => (path, self.out.binary(op, args[0], args[1])),
                };
                (dst, value)
            }
            Insn::Branch { kind, condition, lhs, rhs, target } => {
                let args = [path.get(lhs), self.operand(&path, kind, rhs)];
                return self.branch(scope, path, Test::Compare(kind, condition), &args, target);
            }
            Insn::Jump { target } => {
                self.goto(scope, path, target);
                return None;
            }
            Insn::Switch { key, ref table } => {
                self.switch(scope, path, key, table);
                return None;
            }
            Insn::LoopHeader => return Some(self.loop_header(scope, path)),
            Insn::Return { value } => {
                self.publish_final_fields(scope, &path);
                scope.returns.push(Outcome { value: value.map(|value| path.get(value.reg)), path });
                return None;
            }
            Insn::Throw { exception } => {
                let exception = path.get(exception);
                path = self.check_non_null(scope, path, exception)?;
                self.throw(scope, path, exception);
                return None;
            }
            Insn::Invoke(ref call) => return self.invoke(scope, path, call),
            ref insn => {
                let Outcome { mut path, value } = self.access(scope, path, insn)?;
                insn.def().zip(value).into_iter().for_each(|(dst, value)| path.set(dst.reg, value));
                return Some(path);
            }
        };
        path.set(dst, value);
        Some(path)
    }

    /// JLS 17.5: what a constructor stored in final fields is visible to whoever sees the object afterwards.
    fn publish_final_fields(&mut self, scope: &Scope, path: &Path) {
        if scope.code.fences_on_return {
            let this: Args =
                path.registers[0].filter(|&this| self.out.graph.kind(this) == Kind::Ref).into_iter().collect();
            self.out.add(Op::Fence { full: false }, &this, None);
        }
    }
}
