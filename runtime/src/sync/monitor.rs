//! Inflated monitors, for objects that are contended, waited on, or both locked and hashed.
//!
//! Entering and leaving are one compare-and-swap of `owner` each, which compiled code does itself. While any thread
//! sleeps for the monitor, either `owner` says so, or a thread has been woken that will make it say so.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::{LOOKS, back_off, lock_word};
use crate::host::Activity;
use crate::memory::{Meta, MetaBox};
use crate::primitives::{AtomicU32, Condvar, Mutex};
use crate::thread::{Signal, Signals};
use crate::{Global, Local, Thread, vm};

pub const OWNER_OFFSET: usize = offset_of!(Monitor, owner);
pub const REENTRIES_OFFSET: usize = offset_of!(Monitor, reentries);

/// Set in `owner` while leaving has to wake a thread.
const HAS_SLEEPERS: u32 = 1;

pub(super) struct Monitor {
    /// The owner's [reservation](lock_word::reservation), or 0.
    owner: AtomicU32,
    /// Written only by the owner.
    reentries: AtomicU32,
    /// The object's identity hash, or 0.
    pub hash: AtomicU32,
    /// The threads that are blocked on the monitor or waiting in it. They keep it from being deflated.
    users: AtomicU32,
    sleepers: Mutex<u32>,
    released: Condvar,
    waiters: Mutex<VecDeque<Arc<Signals>>>,
    object: Global,
}

#[derive(Default)]
pub(crate) struct Monitors(Mutex<Vec<MetaBox<Monitor>>>);

impl Monitors {
    /// Replaces the lock word `word` of `object` with a monitor in the same state. Fails if the word has changed.
    pub(super) fn inflate(&self, object: Local, word: u32, owner: u32, count: u32, hash: u32) -> Option<Meta<Monitor>> {
        let monitor = MetaBox::new(Monitor {
            owner: AtomicU32::new(if count == 0 { 0 } else { lock_word::reservation(owner) }),
            reentries: AtomicU32::new(count.saturating_sub(1)),
            hash: AtomicU32::new(hash),
            users: AtomicU32::new(0),
            sleepers: Mutex::default(),
            released: Condvar::new(),
            waiters: Mutex::default(),
            object: Global::new(object),
        });
        let inflated = lock_word::inflated(monitor.as_meta().address());
        super::replace(object.get(), word, inflated).then(|| self.0.lock().push_mut(monitor).as_meta())
    }

    /// Frees the monitors that nobody is using, so that they keep no object alive. The world must be stopped.
    pub fn deflate_idle(&self) {
        self.0.lock().retain(|monitor| {
            let busy = monitor.owner().is_some() || monitor.users.load(Relaxed) > 0;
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
        Some(lock_word::owner(self.owner.load(Relaxed))).filter(|&owner| owner != 0)
    }

    #[inline]
    fn take(&self, word: u32) -> bool {
        self.owner.compare_exchange(0, word, Acquire, Relaxed).is_ok()
    }

    #[inline]
    pub fn try_enter(&self, thread: &Thread) -> bool {
        match self.owner() {
            None => self.take(thread.reservation.get()),
            Some(owner) if owner == thread.id() => {
                self.reentries.store(self.reentries.load(Relaxed) + 1, Relaxed);
                true
            }
            Some(_) => false,
        }
    }

    pub fn enter(&self, thread: &Thread) {
        if !(0..LOOKS).inspect(|&looks| back_off(looks)).any(|_| self.try_enter(thread)) {
            self.users.fetch_add(1, Relaxed);
            self.block_until_taken(thread);
        }
    }

    /// Ends this thread's time as one of the `users`.
    fn block_until_taken(&self, thread: &Thread) {
        let reservation = thread.reservation.get();
        vm().library.note_activity(thread, Activity::EnteringMonitor);
        thread.blocking(|| {
            let mut sleepers = self.sleepers.lock();
            let announce = |word| (word != 0).then_some(word | HAS_SLEEPERS);
            while !self.take(reservation | if *sleepers > 0 { HAS_SLEEPERS } else { 0 }) {
                if self.owner.fetch_update(Relaxed, Relaxed, announce).is_ok() {
                    *sleepers += 1;
                    self.released.wait(&mut sleepers);
                    *sleepers -= 1;
                }
            }
        });
        vm().library.note_activity(thread, Activity::Runnable);
        self.users.fetch_sub(1, Relaxed);
    }

    /// Gives up one level, or returns false if `thread` is not the owner.
    #[inline]
    pub fn exit(&self, thread: &Thread) -> bool {
        let is_owner = self.owner() == Some(thread.id());
        match self.reentries.load(Relaxed) {
            _ if !is_owner => {}
            0 => self.release(thread),
            reentries => self.reentries.store(reentries - 1, Relaxed),
        }
        is_owner
    }

    #[inline]
    fn release(&self, thread: &Thread) {
        if self.owner.compare_exchange(thread.reservation.get(), 0, Release, Relaxed).is_err() {
            let _sleepers = self.sleepers.lock();
            self.owner.store(0, Release);
            self.released.notify_one();
        }
    }

    /// Waits as the owner, and returns whether the thread was notified.
    pub fn wait(&self, thread: &Thread, timeout: Option<Duration>) -> bool {
        let (signals, reentries) = (thread.signals(), self.reentries.swap(0, Relaxed));
        self.users.fetch_add(1, Relaxed);
        self.waiters.lock().push_back(signals.clone());
        self.release(thread);
        thread.await_signal(Some(Signal::Notified), timeout, Activity::Waiting { timed: timeout.is_some() });
        self.block_until_taken(thread);
        self.reentries.store(reentries, Relaxed);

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
