//! Monitors (JVMS 2.11.10) and identity hashes, which share an object's [`lock_word`].

pub mod lock_word;
mod monitor;

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use lock_word::{Lock, ONCE, RESERVED};
use monitor::Monitor;
pub(crate) use monitor::Monitors;

use crate::memory::Meta;
use crate::object::ObjRef;
use crate::primitives::{spin_loop, spins};
use crate::{Exception, Local, Result, Thread, Thrown, vm};

/// How long to wait for another thread's thin lock before stopping that thread to inflate it.
const SPINS: u32 = spins(400);
/// After this many reservations have been taken back, a class's objects are no longer reserved.
const MAX_REVOCATIONS: u32 = 4;

fn replace(object: ObjRef, old: u32, new: u32) -> bool {
    object.lock_word().compare_exchange(old, new, AcqRel, Relaxed).is_ok()
}

/// The monitor that a lock word names. It lasts until the next safepoint, or while it is in use.
fn monitor_at<'a>(address: u32) -> &'a Monitor {
    // SAFETY: a monitor is freed only while the world is stopped, and its word is reset then.
    unsafe { Meta::<Monitor>::from_address(address).unwrap_unchecked() }.get()
}

impl ObjRef {
    /// The identity hash, if the object has been given one.
    #[inline]
    pub fn identity_hash(self) -> Option<i32> {
        let hash = match lock_word::decode(self.lock_word().load(Acquire)) {
            Lock::Hashed(hash) => hash,
            Lock::Inflated(monitor) => monitor_at(monitor).hash.load(Relaxed),
            Lock::Free | Lock::Thin { .. } => 0,
        };
        (hash != 0).then_some(hash as i32)
    }

    #[inline]
    pub(crate) fn lock_owner(self) -> Option<u32> {
        match lock_word::decode(self.lock_word().load(Acquire)) {
            Lock::Thin { owner, count } => (count > 0).then_some(owner),
            Lock::Inflated(monitor) => monitor_at(monitor).owner(),
            Lock::Free | Lock::Hashed(_) => None,
        }
    }
}

impl Local {
    /// The [`Thread::id`] of the thread that holds the object's monitor.
    pub fn lock_owner(self) -> Option<u32> {
        self.get().lock_owner()
    }
}

impl Thread {
    /// Takes the lock if that needs no waiting and no safepoint.
    #[inline]
    pub fn try_lock(&self, object: ObjRef) -> bool {
        let word = object.lock_word().load(Acquire);
        match lock_word::decode(word) {
            Lock::Thin { owner, count } if owner == self.id() && count < lock_word::MAX_COUNT => {
                object.lock_word().store(word + ONCE, Relaxed);
                true
            }
            Lock::Free => {
                replace(object, 0, (self.reservation.get() & !RESERVED) | ONCE | object.hub().lock_bias.load(Relaxed))
            }
            Lock::Inflated(monitor) => monitor_at(monitor).try_enter(self),
            Lock::Thin { .. } | Lock::Hashed(_) => false,
        }
    }

    /// Gives up one level of the lock, or returns false if this thread does not hold it. Reaches no safepoint.
    #[inline]
    pub fn try_unlock(&self, object: ObjRef) -> bool {
        let word = object.lock_word().load(Acquire);
        match lock_word::decode(word) {
            Lock::Thin { owner, count } if owner == self.id() && count > 0 => {
                object.lock_word().store(if count == 1 && word & RESERVED == 0 { 0 } else { word - ONCE }, Release);
                true
            }
            Lock::Inflated(monitor) => monitor_at(monitor).exit(self),
            _ => false,
        }
    }

    pub fn monitor_enter(&self, object: Local) {
        let mut spun = 0;
        while !self.try_lock(object.get()) {
            let word = object.get().lock_word().load(Acquire);
            match lock_word::decode(word) {
                Lock::Free => {}
                Lock::Thin { count: 0, owner } if owner != self.id() => self.revoke(object, owner, false),
                Lock::Thin { .. } if word & RESERVED == 0 && spun < SPINS => {
                    spun += 1;
                    spin_loop();
                }
                _ => return self.awaiting(object, |monitor| monitor.enter(self)),
            }
        }
    }

    pub fn monitor_exit(&self, object: Local) -> Result<()> {
        if self.try_unlock(object.get()) { Ok(()) } else { Err(self.not_owner()) }
    }

    pub fn not_owner(&self) -> Thrown {
        self.throw(Exception::IllegalMonitorState, "current thread is not owner")
    }

    pub fn synchronized<T>(&self, object: Local, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.monitor_enter(object);
        let result = body();
        self.monitor_exit(object).and(result)
    }

    pub fn holds_lock(&self, object: Local) -> bool {
        object.lock_owner() == Some(self.id())
    }

    /// Runs `body`, which may block on the object's monitor.
    fn awaiting<T>(&self, object: Local, body: impl FnOnce(&Monitor) -> T) -> T {
        let monitor = self.inflate(object);
        self.awaited_monitor.set(Some(object));
        let result = body(monitor);
        self.awaited_monitor.set(None);
        result
    }

    /// `Object.wait`.
    pub fn wait(&self, object: Local, timeout: Option<Duration>) -> Result<()> {
        if !self.holds_lock(object) {
            return Err(self.not_owner());
        }
        self.check_interrupt(None)?;
        // A thread that was both notified and interrupted returns normally, so the notification is not lost (JLS 17.2.4).
        if self.awaiting(object, |monitor| monitor.wait(self, timeout)) { Ok(()) } else { self.check_interrupt(None) }
    }

    pub fn notify(&self, object: Local, all: bool) -> Result<()> {
        if !self.holds_lock(object) {
            return Err(self.not_owner());
        }
        if let Lock::Inflated(monitor) = lock_word::decode(object.get().lock_word().load(Acquire)) {
            monitor_at(monitor).notify(all);
        }
        Ok(())
    }

    pub fn identity_hash(&self, object: Local) -> i32 {
        self.identity_hash_or(object, || self.next_hash())
    }

    /// The object's identity hash, which is taken from `fresh` if it has none yet.
    pub(crate) fn identity_hash_or(&self, object: Local, fresh: impl Fn() -> u32) -> i32 {
        loop {
            if let Some(hash) = object.get().identity_hash() {
                return hash;
            }
            let word = object.get().lock_word().load(Acquire);
            match lock_word::decode(word) {
                Lock::Free => _ = replace(object.get(), word, lock_word::unlocked(fresh())),
                Lock::Thin { count: 0, owner } => self.revoke(object, owner, false),
                _ => _ = self.inflate(object).hash.compare_exchange(0, fresh(), Relaxed, Relaxed),
            }
        }
    }

    /// Starts the thread's sequence of identity hashes afresh.
    pub fn seed_hashes(&self, seed: u32) {
        self.hash_state.set(seed | 1);
    }

    /// Marsaglia's xorshift, seeded by the order in which threads start, so that runs repeat.
    fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        state >> lock_word::HASH_SHIFT
    }

    /// The object's monitor, made if need be. It lasts until the next safepoint, or while it is in use.
    fn inflate<'a>(&self, object: Local) -> &'a Monitor {
        loop {
            let word = object.get().lock_word().load(Acquire);
            match lock_word::decode(word) {
                Lock::Inflated(monitor) => return monitor_at(monitor),
                Lock::Thin { owner, .. } => self.revoke(object, owner, true),
                Lock::Hashed(hash) => _ = vm().monitors.inflate(object, word, 0, 0, hash),
                Lock::Free => _ = vm().monitors.inflate(object, word, 0, 0, 0),
            }
        }
    }

    /// Takes a thin word away from its owner, leaving it inflated if it is held or `inflate` is set, and free if not.
    #[cold]
    fn revoke(&self, object: Local, expected_owner: u32, inflate: bool) {
        let take = || {
            let word = object.get().lock_word().load(Acquire);
            match lock_word::decode(word) {
                Lock::Thin { owner, .. } if owner != expected_owner => {}
                Lock::Thin { count: 0, .. } if !inflate => _ = replace(object.get(), word, 0),
                Lock::Thin { owner, count } => _ = vm().monitors.inflate(object, word, owner, count, 0),
                _ => {}
            }
        };
        if expected_owner == self.id() {
            return take();
        }
        if object.class().revocations.fetch_add(1, Relaxed) >= MAX_REVOCATIONS {
            object.get().hub().lock_bias.store(0, Relaxed);
        }
        self.handshake(expected_owner, |_| take());
    }
}
