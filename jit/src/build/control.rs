//! Branches, switches, merges and loops.

use std::mem::offset_of;

use cortado_regcode::{InsnIndex, Reg, SwitchTable};
use cortado_runtime::profile::{BranchProfile, Count, Counter, Record};
use cortado_ssa::{Args, Block, Condition, End, Flow, Kind, Op, Reason, Test, Type, Value};

use super::{Builder, Outcome, Path, Scope};
use crate::support::routines;

/// A branch must have run this often for a side that it never took to be left out.
const MATURE: u32 = 16;
/// Keeps the rarer side of a branch from rounding to a frequency of 0.
const MIN_PROBABILITY: f32 = 1e-6;

impl<'a> Scope<'a> {
    pub(super) fn record(&self) -> Record<'a> {
        self.code.profile().record(&self.code.register, self.at)
    }
}

impl Builder<'_> {
    pub(super) fn frequency(&self, path: &Path) -> f32 {
        self.out.graph[path.block].frequency
    }

    /// A copy of `path` in a new block that only `path`'s leads to.
    pub(super) fn fork(&mut self, path: &Path, probability: f32) -> Path {
        let block = self.out.graph.new_block(self.frequency(path) * probability);
        self.out.declare(block, path.block);
        Path { block, ..path.clone() }
    }

    /// The paths on which the test holds and fails. One is missing if the outcome is known.
    pub(super) fn split(
        &mut self,
        path: Path,
        mut test: Test,
        args: &[Value],
        probability: f32,
    ) -> (Option<Path>, Option<Path>) {
        self.out.enter(path.block);
        let (mut args, mut holds) = (Args::from(args), true);
        match self.out.decide(&mut test, &mut args, &mut holds) {
            Some(true) => return (Some(path), None),
            Some(false) => return (None, Some(path)),
            None => {}
        }
        let (yes, no) = (self.fork(&path, probability), self.fork(&path, 1.0 - probability));
        let targets = if holds { [yes.block, no.block] } else { [no.block, yes.block] };
        for (block, outcome) in targets.into_iter().zip([true, false]) {
            self.out.enter(block);
            self.out.assume(test, &args, outcome);
        }
        self.out.graph[path.block].end = End::branch(test, args, targets[0], targets[1]);
        (Some(yes), Some(no))
    }

    /// Adds one to a [`Counter`], and gives the paths on which it has and has not come due.
    pub(super) fn tick(&mut self, path: Path, counter: u32) -> (Path, Path) {
        let count = self.out.add(Op::Count(counter + offset_of!(Counter, count) as u32), &[], Some(Kind::Int));
        let counter = self.address(counter);
        let due = self.out.add(Op::LoadWord(offset_of!(Counter, due) as u32), &[counter], Some(Kind::Int));
        let (due, rest) = self.split(path, Test::Compare(Kind::Int, Condition::AboveOrEq), &[count, due], 0.0);
        due.zip(rest).expect("the count is not known")
    }

    fn count(&mut self, scope: &Scope, path: &Path, offset: usize) {
        if self.plan.profiles {
            self.out.enter(path.block);
            self.out.add(Op::Count(scope.code.profile().address(scope.at) + offset as u32), &[], Some(Kind::Int));
        }
    }

    pub(super) fn goto(&mut self, scope: &mut Scope, path: Path, target: InsnIndex) {
        let index = scope.order.successor(scope.current, target);
        match scope.headers.get(&index) {
            Some((header, params)) => {
                self.out.graph[path.block].end = End::jump(*header, params.iter().map(|&reg| path.get(reg)).collect())
            }
            None => scope.waiting.entry(index).or_default().push(path),
        }
    }

    pub(super) fn branch(
        &mut self,
        scope: &mut Scope,
        mut path: Path,
        test: Test,
        args: &[Value],
        target: InsnIndex,
    ) -> Option<Path> {
        let Record::Branch(profile) = scope.record() else { unreachable!("a branch has a branch's profile") };
        let (taken, not_taken) = (profile.taken.get(), profile.not_taken.get());
        let (yes, no) = if taken.min(not_taken) == 0
            && taken.max(not_taken) >= MATURE
            && self.may_assume(scope, Reason::UntakenPath)
        {
            let mut holds = not_taken == 0;
            // What is known here overrides a profile that other callers of the method have filled in.
            let known = self.out.decide(&mut { test }, &mut args.into(), &mut true);
            match known {
                Some(outcome) => holds = outcome,
                None => path = self.speculate(scope, path, test, args, holds, Reason::UntakenPath)?,
            }
            if holds { (Some(path), None) } else { (None, Some(path)) }
        } else {
            let probability = (taken as f32 + 0.5) / (taken as f32 + not_taken as f32 + 1.0);
            self.split(path, test, args, probability.clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY))
        };
        if let Some(yes) = yes {
            self.count(scope, &yes, offset_of!(BranchProfile, taken));
            self.goto(scope, yes, target);
        }
        no.inspect(|no| self.count(scope, no, offset_of!(BranchProfile, not_taken)))
    }

    pub(super) fn switch(&mut self, scope: &mut Scope, path: Path, key: Reg, table: &SwitchTable) {
        let Record::Switch(counts) = scope.record() else { unreachable!("a switch has a switch's profile") };
        let key = path.get(key);
        let target = |case: usize| table.cases.get(case).map_or(table.default, |case| case.1);
        if let Some(key) = self.out.graph.integer(key) {
            let case = table.cases.binary_search_by_key(&(key as i32), |case| case.0).unwrap_or(table.cases.len());
            self.count(scope, &path, case * size_of::<Count>());
            return self.goto(scope, path, target(case));
        }

        let counts: Vec<u32> = counts.iter().map(Count::get).collect();
        let total: f32 = counts.iter().map(|&count| count as f32).sum();
        let prunes = total >= MATURE as f32 && self.may_assume(scope, Reason::UntakenPath);
        // A case that was never taken shares the default's exit, if the default was never taken either.
        let shares_exit = |case: usize| prunes && counts[case] == 0 && counts[table.cases.len()] == 0;
        let cases: Vec<usize> = (0..table.cases.len()).filter(|&case| !shares_exit(case)).collect();
        let keys = cases.iter().map(|&case| table.cases[case].0).collect();
        let mut end = End { flow: Flow::Switch(keys), args: [key].into_iter().collect(), ..End::default() };
        for case in cases.into_iter().chain([table.cases.len()]) {
            let pruned = prunes && counts[case] == 0;
            let arm = self.fork(
                &path,
                if pruned { 0.0 } else { (counts[case] as f32 + 0.1) / (total + 0.1 * counts.len() as f32) },
            );
            end.targets.push(arm.block);
            if pruned {
                self.deoptimize(scope, arm, Reason::UntakenPath);
            } else {
                self.count(scope, &arm, case * size_of::<Count>());
                self.goto(scope, arm, target(case));
            }
        }
        self.out.graph[path.block].end = end;
    }

    /// Joins the paths into a new block. A register that `varies`, or in which they differ, becomes a parameter.
    fn join(&mut self, paths: &[Path], dominator: Block, varies: impl Fn(Reg) -> bool) -> (Path, Vec<Reg>) {
        let block = self.out.graph.new_block(paths.iter().map(|path| self.frequency(path)).sum());
        let first = &paths[0];
        let state = first.state.clone().filter(|state| {
            paths.iter().all(|path| path.state.as_ref().is_some_and(|it| std::rc::Rc::ptr_eq(it, state)))
        });
        let mut joined = Path { block, registers: first.registers.clone(), state };
        let mut params = Vec::new();
        for reg in (0..first.registers.len() as u16).map(Reg) {
            let kind = |path: &Path| path.registers[reg.index()].map(|value| self.out.graph.kind(value));
            if kind(first).is_none() || paths.iter().any(|path| kind(path) != kind(first)) {
                joined.registers[reg.index()] = None;
            } else if varies(reg) || paths.iter().any(|path| path.get(reg) != first.get(reg)) {
                params.push(reg);
            }
        }

        // `None` stands for the type of `null`.
        let mut types: Vec<Option<Type>> = vec![None; params.len()];
        for path in paths {
            self.out.enter(path.block);
            let args: Args = params.iter().map(|&reg| path.get(reg)).collect();
            for (ty, &arg) in types.iter_mut().zip(&args).filter(|&(_, &arg)| self.out.graph.bits(arg).is_none()) {
                let new = self.out.type_of(arg);
                *ty = Some(ty.map_or(new, |old| self.out.join_types(old, new)));
            }
            self.out.graph[path.block].end = End::jump(block, args);
        }
        for (&reg, ty) in params.iter().zip(types) {
            let mut ty = ty.filter(|_| !varies(reg)).unwrap_or_default();
            ty.non_null &= paths.iter().all(|path| self.out.graph.bits(path.get(reg)).is_none());
            joined.set(reg, self.out.graph.add_param(block, self.out.graph.kind(first.get(reg)), ty));
        }
        self.out.declare(block, dominator);
        (joined, params)
    }

    fn dominator_of(&self, paths: &[Path]) -> Block {
        paths[1..].iter().fold(paths[0].block, |dominator, path| self.out.common_dominator(dominator, path.block))
    }

    /// One path for several, which is entered.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Option<Path> {
        let path =
            if paths.len() > 1 { self.join(&paths, self.dominator_of(&paths), |_| false).0 } else { paths.pop()? };
        self.out.enter(path.block);
        Some(path)
    }

    pub(super) fn merge_outcomes(&mut self, outcomes: Vec<Outcome>) -> Option<Outcome> {
        let with_value = |Outcome { mut path, value }| {
            path.registers.push(value);
            path
        };
        let mut path = self.merge(outcomes.into_iter().map(with_value).collect())?;
        Some(Outcome { value: path.registers.pop().flatten(), path })
    }

    /// Starts on the scope's current block, given every forward path into it.
    pub(super) fn open_block(&mut self, scope: &mut Scope, mut paths: Vec<Path>) -> Path {
        let (register, profile) = (&scope.code.register, scope.code.profile());
        let cycle = scope.order.cycle(register, scope.current);
        if paths.len() > 1 || cycle.is_some() {
            let live = scope.code.liveness().before(register, scope.at);
            for path in &mut paths {
                let all = std::mem::replace(&mut path.registers, vec![None; register.registers.into()]);
                live.iter().for_each(|live| path.registers[live.reg.index()] = all[live.reg.index()]);
            }
        }
        let Some(cycle) = cycle else { return self.merge(paths).expect("a block waits only if a path leads to it") };

        let dominator = if cycle.is_natural { self.dominator_of(&paths) } else { self.out.graph.entry };
        let (mut path, params) = self.join(&paths, dominator, |reg| cycle.assigns(reg));
        scope.headers.insert(scope.current, (path.block, params));
        path.state = None;
        let trips = match scope.record() {
            Record::Loop(counter) => counter.count.get() as f32 / profile.invocations().count.get().max(1) as f32,
            _ => 0.0,
        };
        let entered = self.frequency(&path);
        self.out.graph[path.block].frequency =
            (scope.frequency * trips).max(2.0 * entered).clamp(f32::MIN_POSITIVE, 1e20);
        if self.optimizes() && cycle.is_natural {
            self.out.enter(path.block);
            self.locate(scope);
            let state = self.snapshot(scope, &mut path);
            self.out.add(Op::Checkpoint(state.layout), &state.values, None);
        }
        scope.loops.push((cycle, self.frequency(&path)));
        path
    }

    pub(super) fn loop_header(&mut self, scope: &mut Scope, path: Path) -> Path {
        self.out.add(Op::Poll { entry: false }, &[], None);
        if !self.counts(scope) {
            return path;
        }
        let (due, rest) = self.tick(Path { state: None, ..path }, scope.code.profile().address(scope.at));
        self.out.enter(due.block);
        let args = [self.address(scope.method.address()), self.address(scope.at.0)];
        let ready =
            self.out.add(Op::Routine { routine: &routines::iterations_due, throws: false }, &args, Some(Kind::Int));
        let (test, args) = self.nonzero(ready);
        let due = self.speculate(scope, due, test, &args, false, Reason::TierChange);
        self.merge(std::iter::once(rest).chain(due).collect()).expect("the loop goes on")
    }
}
