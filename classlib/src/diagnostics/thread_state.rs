//! What threads are doing at one moment: their stacks, their locks, and whom they wait for.

use cortado_runtime::{ClassRef, Local, Result, Thread};

use crate::builtin::backtrace::{self, Site};
use crate::fields::NamedFields;
use crate::threads::{self, status};

pub(super) struct ThreadState {
    /// The `java.lang.Thread`.
    pub object: Local,
    pub status: i32,
    pub is_in_native: bool,
    pub trace: Vec<Site>,
    /// The object on which the thread is blocked, waiting or parked, and the thread that owns it.
    pub awaited: Option<Local>,
    pub owner: Option<Local>,
    /// Each monitor that the thread holds, and where in `trace` it was locked, if that is known.
    pub monitors: Vec<(Local, Option<usize>)>,
}

/// The class of the locks of `java.util.concurrent` that have an owner.
pub(super) fn synchronizer_class(thread: &Thread) -> Result<ClassRef> {
    thread.boot_class("java/util/concurrent/locks/AbstractOwnableSynchronizer")
}

pub(super) fn synchronizer_owner(thread: &Thread, synchronizer: Local) -> Option<Local> {
    synchronizer.field("exclusiveOwnerThread").get(thread).reference()
}

/// The state of each thread that is alive.
pub(super) fn of_threads(thread: &Thread, objects: &[Local]) -> Result<Vec<ThreadState>> {
    let synchronizers = synchronizer_class(thread)?;
    Ok(thread.stop_world(|all| {
        let attached: Vec<_> = all.iter().filter_map(|&other| Some((thread.object_of(other)?, other))).collect();
        let state_of = |&object: &Local| {
            let status = threads::attribute(thread, object, "threadStatus");
            let mut state = ThreadState::of_unattached(object, status);
            if let Some(&(_, other)) = attached.iter().find(|&&(known, _)| known == object) {
                state.read_stack(thread, other);
            }
            if status & status::PARKED != 0 {
                state.awaited = object.field("parkBlocker").get(thread).reference();
                let synchronizer = state.awaited.filter(|blocker| blocker.is_instance_of(synchronizers));
                state.owner = synchronizer.and_then(|synchronizer| synchronizer_owner(thread, synchronizer));
            } else if let Some(id) = state.awaited.and_then(Local::lock_owner) {
                state.owner = attached.iter().find(|(_, other)| other.id() == id).map(|&(owner, _)| owner);
            }
            (status & status::ALIVE != 0).then_some(state)
        };
        objects.iter().filter_map(state_of).collect()
    }))
}

impl ThreadState {
    /// A thread that has been started, and whose OS thread has yet to run.
    fn of_unattached(object: Local, status: i32) -> Self {
        Self {
            object,
            status,
            is_in_native: false,
            trace: Vec::new(),
            awaited: None,
            owner: None,
            monitors: Vec::new(),
        }
    }

    fn read_stack(&mut self, thread: &Thread, other: &Thread) {
        self.is_in_native = other.state() == cortado_runtime::thread::safepoint::State::Native;
        self.trace = backtrace::visible_sites(thread, other).collect();
        self.awaited = thread.monitor_awaited_by(other);
        let depth = |frame| other.java_frames().take(frame).filter(|frame| !backtrace::is_hidden(frame)).count();
        let held = thread.monitors_held_by(other).into_iter();
        self.monitors = held.map(|monitor| (monitor.object, monitor.frame.map(depth))).collect();
    }
}

/// The threads that wait for each other in a cycle: for monitors, or if `any_lock` is set, also for synchronizers.
pub(super) fn deadlocked(states: &[ThreadState], any_lock: bool) -> Vec<&ThreadState> {
    let stuck = status::BLOCKED | if any_lock { status::PARKED } else { 0 };
    let waits_for: Vec<Option<usize>> = states
        .iter()
        .map(|state| {
            let owner = state.owner.filter(|&owner| state.status & stuck != 0 && owner != state.object)?;
            states.iter().position(|other| other.object == owner)
        })
        .collect();
    let chain = |start: usize| std::iter::successors(waits_for[start], |&next| waits_for[next]).take(states.len());
    (0..states.len()).filter(|&start| chain(start).any(|next| next == start)).map(|index| &states[index]).collect()
}
