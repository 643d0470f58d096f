//! How far a class has come, and the lock by which one thread gets to initialise it (JVMS 5.5).

use std::sync::atomic::Ordering;

use crate::primitives::{AtomicU8, AtomicU32, Condvar, Mutex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Loaded,
    Linked,
    Initializing,
    Erroneous,
    Initialized,
}

pub(crate) struct Initialization {
    /// Written under `lock`. Storing `Initialized` with Release publishes what `<clinit>` wrote.
    state: AtomicU8,
    /// The id of the thread that is running `<clinit>`.
    initializer: AtomicU32,
    lock: Mutex<()>,
    finished: Condvar,
}

impl Initialization {
    pub fn new(needs_none: bool) -> Self {
        Self {
            state: AtomicU8::new(if needs_none { State::Initialized } else { State::Loaded } as u8),
            initializer: AtomicU32::new(0),
            lock: Mutex::new(()),
            finished: Condvar::new(),
        }
    }

    #[inline]
    pub fn state(&self) -> State {
        const STATES: [State; 5] =
            [State::Loaded, State::Linked, State::Initializing, State::Erroneous, State::Initialized];
        STATES[usize::from(self.state.load(Ordering::Acquire))]
    }

    /// Returns false if another thread has got there first.
    pub fn finish_linking(&self) -> bool {
        let (loaded, linked) = (State::Loaded as u8, State::Linked as u8);
        self.state.compare_exchange(loaded, linked, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    /// Waits out any other initialiser, and returns the state found. If that is `Linked`, the job is now `thread`'s.
    pub fn claim(&self, thread: u32) -> State {
        let mut guard = self.lock.lock();
        while self.state() == State::Initializing && self.initializer.load(Ordering::Relaxed) != thread {
            self.finished.wait(&mut guard);
        }
        let found = self.state();
        if found == State::Linked {
            self.initializer.store(thread, Ordering::Relaxed);
            self.state.store(State::Initializing as u8, Ordering::Release);
        }
        found
    }

    pub fn finish(&self, state: State) {
        let _guard = self.lock.lock();
        self.state.store(state as u8, Ordering::Release);
        self.finished.notify_all();
    }
}
