//! Inflated monitors, for objects that are contended, waited on, or both locked and hashed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{LOOKS, back_off, lock_word};
use crate::host::Activity;
use crate::memory::{Meta, MetaBox};
use crate::primitives::{AtomicU32, BareLock, Mutex};
use crate::thread::{Signal, Signals};
use crate::{Global, Local, Thread, vm};

pub(super) struct Monitor {
    mutex: BareLock,
    /// Written only by the holder of `mutex`, as is `count`.
    owner: AtomicU32,
    count: AtomicU32,
    /// The object's identity hash, or 0.
    pub hash: AtomicU32,
    /// The threads that are blocked on the monitor or waiting in it. They keep it from being deflated.
    users: AtomicU32,
    waiters: Mutex<VecDeque<Arc<Signals>>>,
    object: Global,
}

#[derive(Default)]
pub(crate) struct Monitors(Mutex<Vec<MetaBox<Monitor>>>);

impl Monitors {
    /// Replaces the lock word `word` of `object` with a monitor in the same state. Fails if the word has changed.
    pub(super) fn inflate(&self, object: Local, word: u32, owner: u32, count: u32, hash: u32) -> Option<Meta<Monitor>> {
        let monitor = MetaBox::new(Monitor {
            mutex: BareLock::new(),
            owner: AtomicU32::new(if count == 0 { 0 } else { owner }),
            count: AtomicU32::new(count),
            hash: AtomicU32::new(hash),
            users: AtomicU32::new(0),
            waiters: Mutex::default(),
            object: Global::new(object),
        });
        if count > 0 {
            monitor.mutex.lock();
        }
        let inflated = lock_word::inflated(monitor.as_meta().address());
        super::replace(object.get(), word, inflated).then(|| self.0.lock().push_mut(monitor).as_meta())
    }

    /// Frees the monitors that nobody is using, so that they keep no object alive. The world must be stopped.
    pub fn deflate_idle(&self) {
        self.0.lock().retain(|monitor| {
            let busy = monitor.mutex.is_locked() || monitor.users.load(Relaxed) > 0;
            if let Some(object) = monitor.object.slot().get().filter(|_| !busy) {
                let hash = monitor.hash.load(Relaxed);
                object
                    .lock_word()
                    .store(if hash == 0 { lock_word::SHARED } else { lock_word::unlocked(hash) }, Relaxed);
            }
            busy
        });
    }
}

impl Monitor {
    #[inline]
    pub fn owner(&self) -> Option<u32> {
        Some(self.owner.load(Relaxed)).filter(|&owner| owner != 0)
    }

    #[inline]
    pub fn is_held_by(&self, thread: &Thread) -> bool {
        self.owner.load(Relaxed) == thread.id()
    }

    #[inline]
    pub fn try_enter(&self, thread: &Thread) -> bool {
        let entered = self.is_held_by(thread) || self.mutex.try_lock();
        if entered {
            self.take(thread, self.count.load(Relaxed) + 1);
        }
        entered
    }

    #[inline]
    fn take(&self, thread: &Thread, count: u32) {
        self.owner.store(thread.id(), Relaxed);
        self.count.store(count, Relaxed);
    }

    pub fn enter(&self, thread: &Thread) {
        for looks in 0..LOOKS {
            back_off(looks);
            if self.try_enter(thread) {
                return;
            }
        }
        self.users.fetch_add(1, Relaxed);
        self.block_until_taken(thread, 1);
    }

    /// Ends this thread's time as one of the `users`.
    fn block_until_taken(&self, thread: &Thread, count: u32) {
        vm().library.note_activity(thread, Activity::EnteringMonitor);
        thread.blocking(|| self.mutex.lock());
        vm().library.note_activity(thread, Activity::Runnable);
        self.take(thread, count);
        self.users.fetch_sub(1, Relaxed);
    }

    /// Gives up one level, or returns false if `thread` is not the owner.
    #[inline]
    pub fn exit(&self, thread: &Thread) -> bool {
        let held = self.is_held_by(thread);
        match self.count.load(Relaxed) {
            _ if !held => {}
            1 => self.release(),
            count => self.count.store(count - 1, Relaxed),
        }
        held
    }

    #[inline]
    fn release(&self) {
        self.owner.store(0, Relaxed);
        self.count.store(0, Relaxed);
        // SAFETY: callers have checked that their thread is the owner.
        unsafe { self.mutex.unlock() };
    }

    /// Waits as the owner, and returns whether the thread was notified.
    pub fn wait(&self, thread: &Thread, timeout: Option<Duration>) -> bool {
        let (signals, count) = (thread.signals(), self.count.load(Relaxed));
        self.users.fetch_add(1, Relaxed);
        self.waiters.lock().push_back(signals.clone());
        self.release();
        thread.await_signal(Some(Signal::Notified), timeout, Activity::Waiting { timed: timeout.is_some() });
        self.block_until_taken(thread, count);

        // Only an owner notifies, so nothing can raise the signal from here on.
        signals.clear(Signal::Notified);
        let mut waiters = self.waiters.lock();
        let position = waiters.iter().position(|waiter| Arc::ptr_eq(waiter, signals));
        position.and_then(|position| waiters.remove(position)).is_none()
    }

    pub fn notify(&self, all: bool) {
        // A waiter has counted itself before it released the lock that the caller now holds.
        if self.users.load(Relaxed) == 0 {
            return;
        }
        let mut waiters = self.waiters.lock();
        let count = if all { waiters.len() } else { waiters.len().min(1) };
        waiters.drain(..count).for_each(|waiter| waiter.raise(Signal::Notified));
    }
}
