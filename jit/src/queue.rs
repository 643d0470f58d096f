//! The compiler threads, and the jobs that wait for them. The first thread starts with the first job.

use std::sync::atomic::Ordering;
use std::time::Instant;

use cortado_runtime::events::Event;
use cortado_runtime::{ClassRef, Thread, fatal, vm};
use parking_lot::{Condvar, Mutex};

use crate::Jit;
use crate::compile::Backend;
use crate::policy::{self, Door};

const MAX_THREADS: usize = 4;
/// With this many jobs waiting, it is better to be quick than thorough.
const BACKLOG: usize = 2;
/// How many times busier a method that has provisional code must be than one that has none, to go first.
const UPGRADE_HANDICAP: u64 = 16;
/// Inlining recurses.
const STACK_SIZE: usize = 8 << 20;

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    filled: Condvar,
}

#[derive(Default)]
struct State {
    jobs: Vec<Job>,
    threads: usize,
    idle: usize,
}

struct Job {
    door: Door,
    /// Whether the door has provisional code.
    is_upgrade: bool,
    /// The method's heat when it was last looked at.
    seen: u64,
}

impl Queue {
    fn waiting(&self) -> usize {
        self.state.lock().jobs.len()
    }

    fn wait_for_job(&self) {
        let mut state = self.state.lock();
        state.idle += 1;
        self.filled.wait_while(&mut state, |state| state.jobs.is_empty());
        state.idle -= 1;
    }

    pub fn forget(&self, is_unloaded: &dyn Fn(ClassRef) -> bool) {
        self.state.lock().jobs.retain(|job| !is_unloaded(job.door.0.class));
    }

    /// The job whose method has been the busiest since the last one was taken. The thread must be running.
    fn take(&self) -> Option<Door> {
        let mut state = self.state.lock();
        let mut busiest = (0, 0);
        for (index, Job { door: (method, _), is_upgrade, seen }) in state.jobs.iter_mut().enumerate() {
            let heat = policy::heat(*method);
            busiest = busiest.max((heat.saturating_sub(*seen) / if *is_upgrade { UPGRADE_HANDICAP } else { 1 }, index));
            // Old activity counts for less each time, and is never quite forgotten.
            *seen = seen.midpoint(heat);
        }
        (!state.jobs.is_empty()).then(|| state.jobs.swap_remove(busiest.1).door)
    }
}

impl Jit {
    pub(crate) fn enqueue(&'static self, door: Door, is_upgrade: bool) {
        let mut state = self.queue.state.lock();
        state.jobs.push(Job { door, is_upgrade, seen: 0 });
        // One core is left to the program.
        let wanted = || (vm().processors() - 1).clamp(1, MAX_THREADS);
        if state.idle == 0 && (state.threads == 0 || state.jobs.len() == 8 * state.threads && state.threads < wanted())
        {
            let work = move || Thread::attach(STACK_SIZE, |thread| thread.in_native(|| self.work(thread)));
            match Thread::builder(STACK_SIZE).name("compiler".into()).spawn(work) {
                Ok(_) => state.threads += 1,
                Err(error) if state.threads == 0 => {
                    fatal(format_args!("cannot start the compiler's thread ({error}); pass -Xint"))
                }
                Err(_) => {}
            }
        }
        self.queue.filled.notify_one();
    }

    fn work(&'static self, thread: &Thread) {
        let mut backend = Backend::new(&self.options);
        loop {
            if self.queue.waiting() == 0 {
                backend.release_memory();
            }
            self.queue.wait_for_job();
            if let Some((door, pin)) = thread.in_vm(|| self.queue.take().map(|door| (door, door.0.class.pin()))) {
                self.run_job(thread, &mut backend, door);
                thread.in_vm(|| drop(pin));
            }
        }
    }

    fn run_job(&'static self, thread: &Thread, backend: &mut Backend, door: Door) {
        let has_backlog = self.options.debugging.assume_backlog || self.queue.waiting() >= BACKLOG;
        let outcome = self.plan(door, has_backlog).map(|(plan, speculates)| {
            if self
                .options
                .debugging
                .compile_limit
                .is_some_and(|limit| self.compilations.fetch_add(1, Ordering::Relaxed) >= limit)
            {
                return Err(plan.tier);
            }
            let (began, unit) = (Instant::now(), plan.unit());
            match self.compile(thread, backend, plan, speculates) {
                Ok(code) => {
                    let (unit, code_size, unresolved_sites) = (code.unit(), code.placement.size, code.link_sites.len());
                    *self.time_spent.lock() += began.elapsed();
                    vm().events.emit(Event::Compiled { unit, code_size, unresolved_sites, time: began.elapsed() });
                    Ok(code)
                }
                Err(error) if self.options.debugging.fatal_errors => {
                    fatal(format_args!("cannot compile {unit}: {error}"))
                }
                Err(error) => {
                    vm().events.emit(Event::CompileFailed { unit, reason: &error });
                    Err(plan.tier)
                }
            }
        });
        self.finish(door, outcome);
    }
}
