//! When a method moves from the interpreter to baseline code, to optimised code, and back.
//!
//! A method's *heat* is its loop iterations plus ten for each call. Counters call in here when they come due; the tier
//! is chosen again when a compiler thread takes the job, so a method that has grown hot while it waited skips the
//! baseline. While many jobs wait, a large method first gets *provisional* optimised code, which is several times
//! quicker to make. Most of its speculations that are going to fail do so then, and cheaply.

use std::sync::atomic::Ordering;

use cortado_regcode::{Insn, InsnIndex};
use cortado_runtime::class::Hints;
use cortado_runtime::class::MethodCode;
use cortado_runtime::events::Event;
use cortado_runtime::profile::{Counter, Record};
use cortado_runtime::stack::Tier;
use cortado_runtime::{Assumption, ClassRef, MethodRef, Thread, vm};
use rustc_hash::FxHashMap;

use crate::Jit;
use crate::build::Plan;
use crate::code::CompiledCode;

const CALL_HEAT: u64 = 10;
const BASELINE_HEAT: u64 = 10_000;
const OPTIMIZED_HEAT: u64 = 50_000;
/// The further heat at which provisional code is replaced.
const UPGRADE_HEAT: u64 = 300_000;
/// The further heat that a method needs after a deoptimisation, so that its profile can catch up.
const REPROFILING_HEAT: u64 = 20_000;
/// The counts between two looks at a method, and at a loop.
const CALL_INTERVAL: u32 = 200;
const LOOP_INTERVAL: u32 = 2_000;
/// A loop that averages fewer iterations for each call is left to its method's next call.
const LONG_LOOP: u32 = 1_000;
/// A loop is entered in place of one inside it, unless that has come due this often since it last went round.
const MAX_STALLS: u32 = 8;
/// The first requests are turned down: starting the compiler costs a short program more than it gains.
const PATIENCE: u32 = 1_000;
/// A single method with this much heat ends that patience.
const URGENT_HEAT: u64 = 400_000;
/// After this many deoptimisations, a method is compiled without speculation.
const MAX_DEOPTIMIZATIONS: u32 = 20;

/// A way into a method: its start, or the header of a loop.
pub type Door = (MethodRef, Option<InsnIndex>);

#[derive(Default)]
struct DoorState {
    baseline: Option<&'static CompiledCode>,
    optimized: Option<&'static CompiledCode>,
    /// The lowest tier that the compiler has failed at.
    failed: Option<Tier>,
    is_queued: bool,
    /// The heat from which provisional code is not good enough.
    upgrade_heat: u64,
    /// The bytes of the last optimised code, even if that has been retired.
    optimized_size: usize,
    /// A loop's count when an inner loop last came due, and for how many times that has been the same.
    progress: (u32, u32),
}

impl DoorState {
    fn best(&self) -> Option<&'static CompiledCode> {
        self.optimized.or(self.baseline)
    }

    fn is_provisional(&self) -> bool {
        self.optimized.is_some_and(|code| code.plan.is_provisional)
    }

    fn tier(&self) -> Tier {
        self.best().map_or(Tier::Interpreter, |code| code.plan.tier)
    }
}

#[derive(Default)]
struct Setbacks {
    deoptimizations: u32,
    retry_heat: u64,
}

#[derive(Default)]
pub struct Policy {
    doors: FxHashMap<Door, DoorState>,
    setbacks: FxHashMap<MethodRef, Setbacks>,
    put_off: u32,
}

impl Policy {
    /// Whether code that no frame is running can still be entered. If it `is_stale`, that ends here.
    pub fn keeps(&mut self, code: &CompiledCode, is_stale: impl FnOnce() -> bool) -> bool {
        let door = (code.plan.method, code.plan.osr);
        let Some(state) = self.doors.get_mut(&door) else { return false };
        let place = if code.plan.tier == Tier::Optimized { &mut state.optimized } else { &mut state.baseline };
        let is_current = place.is_some_and(|current| std::ptr::eq(current, code));
        if is_current && is_stale() {
            *place = None;
            open(door, state);
            return false;
        }
        is_current
    }

    fn best(&self, door: Door) -> Option<&'static CompiledCode> {
        self.doors.get(&door)?.best()
    }

    /// Of the loops around one that has come due, the outermost that goes round often. Code that is entered there needs
    /// no copy of the nest for the rest of the current iteration.
    fn outermost_busy_loop(&mut self, method: MethodRef, inner: InsnIndex) -> Option<Door> {
        let (insns, calls) = (&code_of(method).register.insns, counter((method, None)).count.get());
        let mut around = Vec::new();
        for insn in &insns[inner.index()..] {
            insn.for_each_target(|it| {
                around.extend((it < inner && insns[it.index()] == Insn::LoopHeader).then_some(it))
            });
        }
        around.sort();
        around.dedup();
        around.retain(|&header| {
            let count = counter((method, Some(header))).count.get();
            let (seen, stalls) = &mut self.doors.entry((method, Some(header))).or_default().progress;
            (*seen, *stalls) = (count, if count == *seen { stalls.saturating_add(1) } else { 0 });
            *stalls < MAX_STALLS && count / calls.max(1) >= 2
        });
        around.first().map(|&header| (method, Some(header)))
    }

    pub fn forget(&mut self, is_unloaded: &dyn Fn(ClassRef) -> bool) {
        self.doors.retain(|(method, _), _| !is_unloaded(method.class));
        self.setbacks.retain(|method, _| !is_unloaded(method.class));
    }
}

fn code_of<'a>(method: MethodRef) -> &'a MethodCode {
    method.get().code().expect("a method that counts has code")
}

fn counter<'a>((method, header): Door) -> &'a Counter {
    let code = code_of(method);
    match header.map(|header| code.profile().record(&code.register, header)) {
        Some(Record::Loop(counter)) => counter,
        _ => code.profile().invocations(),
    }
}

pub fn heat(method: MethodRef) -> u64 {
    let profile = code_of(method).profile();
    profile.iterations() + CALL_HEAT * u64::from(profile.invocations().count.get())
}

fn postpone(door: Door, interval: u32) {
    counter(door).due.set(counter(door).count.get().saturating_add(interval));
}

impl Jit {
    /// The tier that a door deserves now, if that is better than what it has.
    fn wanted_tier(&self, policy: &mut Policy, door @ (method, header): Door) -> Option<Tier> {
        let retry_heat = policy.setbacks.get(&method).map_or(0, |setbacks| setbacks.retry_heat);
        let heat = heat(method);
        let deserved = match heat {
            _ if self.options.excludes(method) || method.hints().contains(Hints::OBSERVED) => Tier::Interpreter,
            _ if heat >= OPTIMIZED_HEAT.max(retry_heat) && !self.options.baseline_only => Tier::Optimized,
            // Optimised code is about to come back, and the interpreter keeps the profile as well.
            _ if retry_heat > 0 && header.is_some() => Tier::Interpreter,
            BASELINE_HEAT.. => Tier::Baseline,
            _ if header.is_none() && self.compiles_at_first_call() => Tier::Baseline,
            _ => Tier::Interpreter,
        };
        let state = policy.doors.entry(door).or_default();
        let tiers = [Tier::Optimized, Tier::Baseline]
            .into_iter()
            .filter(|&tier| state.failed.is_none_or(|failed| tier < failed));
        let is_outgrown = state.is_provisional() && heat >= state.upgrade_heat;
        { tiers }
            .find(|&tier| tier <= deserved)
            .filter(|&tier| tier > state.tier() || (tier == state.tier() && is_outgrown))
    }

    fn request(&'static self, thread: &Thread, door: Door) {
        let (mut policy, waits) = (self.policy.lock(), self.options.batch || self.compiles_at_first_call());
        if self.wanted_tier(&mut policy, door).is_none() {
            return;
        }
        if policy.put_off < PATIENCE && !waits && heat(door.0) < URGENT_HEAT {
            policy.put_off += 1;
            return;
        }
        policy.put_off = PATIENCE;
        let state = policy.doors.entry(door).or_default();
        if !std::mem::replace(&mut state.is_queued, true) {
            self.enqueue(door, state.is_provisional());
        }
        drop(policy);
        if waits {
            let is_queued = |policy: &mut Policy| policy.doors[&door].is_queued;
            thread.blocking(|| self.finished.wait_while(&mut self.policy.lock(), is_queued));
        }
    }

    pub(crate) fn method_is_hot(&'static self, thread: &Thread, method: MethodRef) {
        let door = (method, None);
        if self.options.compile_at_first_call && !self.compiles_at_first_call() {
            return;
        }
        postpone(door, CALL_INTERVAL);
        // A first call comes here too, and needs no lock to be turned away.
        if self.compiles_at_first_call() || counter(door).count.get() > 1 {
            self.request(thread, door);
        }
    }

    /// The best code by which a running loop can go on.
    pub(crate) fn loop_is_hot(
        &'static self,
        thread: &Thread,
        method: MethodRef,
        header: InsnIndex,
    ) -> Option<&'static CompiledCode> {
        let (door, start) = ((method, Some(header)), (method, None));
        postpone(door, LOOP_INTERVAL);
        let (iterations, calls) = (counter(door).count.get(), counter(start).count.get());
        // If the start has all that it deserves, this frame is an old one that has to be got out of.
        let is_long = iterations / calls.max(1) >= LONG_LOOP;
        if iterations < LOOP_INTERVAL {
            return self.policy.lock().best(door);
        }
        if is_long || self.wanted_tier(&mut self.policy.lock(), start).is_none() && self.has_outstayed(door) {
            counter(start).due.set(0);
            let outer = self.policy.lock().outermost_busy_loop(method, header);
            self.request(thread, outer.unwrap_or(door));
            outer.inspect(|&outer| counter(outer).due.set(0));
        } else {
            self.request(thread, start);
        }
        self.policy.lock().best(door)
    }

    /// Whether the loop has run a whole interval with no new call of its method having been counted.
    fn has_outstayed(&self, (method, _): Door) -> bool {
        let calls = counter((method, None)).count.get();
        self.last_long_loop.lock().replace((method, calls)) == Some((method, calls))
    }

    pub(crate) fn enter_loop(&'static self, thread: &Thread, method: MethodRef, header: InsnIndex) -> Option<usize> {
        let code = self.loop_is_hot(thread, method, header)?;
        vm().events.emit(Event::EnteredLoop { unit: code.unit() });
        Some(code.entry())
    }

    /// Whether code that counts should hand its frame to the interpreter, which will enter better, optimised code at once.
    pub(crate) fn compiled_loop_is_hot(
        &'static self,
        thread: &Thread,
        running: Plan,
        method: MethodRef,
        header: InsnIndex,
    ) -> bool {
        let is_better = |code: &CompiledCode| code.plan.tier == Tier::Optimized && code.plan.rank() > running.rank();
        let is_ready = self.loop_is_hot(thread, method, header).is_some_and(is_better);
        if is_ready {
            counter((method, Some(header))).due.set(0);
        }
        is_ready
    }

    /// The bytes of a method's last optimised code, or 0 if it has had none.
    pub(crate) fn optimized_size(&self, method: MethodRef) -> usize {
        self.policy.lock().doors.get(&(method, None)).map_or(0, |state| state.optimized_size)
    }

    /// What to compile for a door that has been taken off the queue, and whether to speculate.
    pub(crate) fn plan(&self, door @ (method, osr): Door, has_backlog: bool) -> Option<(Plan, bool)> {
        let mut policy = self.policy.lock();
        let tier = self.wanted_tier(&mut policy, door)?;
        let speculates =
            policy.setbacks.get(&method).is_none_or(|setbacks| setbacks.deoptimizations < MAX_DEOPTIMIZATIONS);
        let profiles = tier == Tier::Baseline && !self.options.baseline_only;
        let is_provisional = tier == Tier::Optimized && has_backlog && !policy.doors[&door].is_provisional();
        Some((Plan { method, tier, osr, profiles, is_provisional }, speculates))
    }

    /// Ends a door's time in the queue, with its new code or the tier that could not be compiled.
    pub(crate) fn finish(&self, door: Door, outcome: Option<Result<&'static CompiledCode, Tier>>) {
        let mut policy = self.policy.lock();
        let state = policy.doors.entry(door).or_default();
        (state.is_queued, state.upgrade_heat) = (false, heat(door.0) + UPGRADE_HEAT);
        outcome.and_then(Result::ok).inspect(|code| code.was_installed.store(true, Ordering::Release));
        match outcome {
            // Whoever invalidates it later takes the lock afterwards.
            Some(Ok(code)) if !code.is_valid() => {}
            Some(Ok(code)) if code.plan.tier == Tier::Optimized => {
                (state.optimized, state.optimized_size) = (Some(code), code.placement.size)
            }
            Some(Ok(code)) => state.baseline = Some(code),
            Some(Err(tier)) => state.failed = Some(tier),
            None => {}
        }
        open(door, state);
        self.finished.notify_all();
    }

    /// The tier that a method's next call runs in, and each compiled loop by which it can be entered.
    pub fn tiers_of(&self, method: MethodRef) -> (Tier, Vec<cortado_runtime::events::Unit>) {
        let doors = &self.policy.lock().doors;
        let loops = doors.iter().filter(|(door, _)| door.0 == method && door.1.is_some());
        let loops = loops.filter_map(|(_, state)| Some(state.best()?.unit())).collect();
        (doors.get(&(method, None)).map_or(Tier::Interpreter, DoorState::tier), loops)
    }

    /// Stops using the code that relied on an assumption. Its profile was not at fault, so it can be compiled again at once.
    pub(crate) fn retire_invalid_code(&self, ended: Assumption) {
        for (&door, state) in &mut self.policy.lock().doors {
            if let Some(code) = state.optimized.take_if(|code| !code.is_valid()) {
                open(door, state);
                vm().events.emit(Event::Invalidated { unit: code.unit(), ended });
            }
        }
    }

    /// Stops using optimised code whose speculation has failed. Frames that are running it go on, guarded as before.
    pub(crate) fn retire(&self, code: &CompiledCode) {
        let (mut policy, door) = (self.policy.lock(), (code.plan.method, code.plan.osr));
        let state = policy.doors.entry(door).or_default();
        if state.optimized.take_if(|current| std::ptr::eq(*current, code)).is_some() {
            open(door, state);
            let setbacks = policy.setbacks.entry(door.0).or_default();
            setbacks.deoptimizations += 1;
            setbacks.retry_heat = heat(door.0) + REPROFILING_HEAT;
        }
    }
}

/// Sends those who come to a door to its best code.
fn open(door @ (method, header): Door, state: &DoorState) {
    match header {
        // SAFETY: the code is this method's, and is freed only after the door has been shut.
        None => unsafe { method.install(state.best().map(CompiledCode::entry)) },
        Some(_) => counter(door).due.set(0),
    }
}
