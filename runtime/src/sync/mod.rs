//! Monitors (JVMS 2.11.10) and identity hashes, which share an object's [`lock_word`].

mod identity_hash;
pub mod lock_word;
pub mod monitor;
mod revocations;

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use lock_word::{Lock, ONCE, RESERVED, SHARED};
use monitor::Monitor;
pub(crate) use monitor::Monitors;
pub(crate) use revocations::Revocations;

use crate::memory::Meta;
use crate::object::ObjRef;
use crate::primitives::{spin_loop, spins};
use crate::{Exception, Local, Result, Thread, Thrown, vm};

/// How often to look at a lock that another thread holds, before inflating it or going to sleep.
const LOOKS: u32 = spins(12);

/// Each look at a lock takes its cache line from the owner, so the pauses between looks double, up to some microseconds.
fn back_off(looks: u32) {
    (0..spins(2 << looks.min(6))).for_each(|_| spin_loop());
}

fn replace(object: ObjRef, old: u32, new: u32) -> bool {
    object.lock_word().compare_exchange(old, new, AcqRel, Relaxed).is_ok()
}

/// The monitor that a lock word names. It lasts until the next safepoint, or while it is in use.
fn monitor_at<'a>(address: u32) -> &'a Monitor {
    // SAFETY: a monitor is freed only while the world is stopped, and its word is reset then.
    unsafe { Meta::<Monitor>::from_address(address).unwrap_unchecked() }.get()
}

impl ObjRef {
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
                let bias = object.hub().lock_bias.load(Relaxed) & !word;
                replace(object, word, (self.reservation.get() & !RESERVED) | ONCE | bias)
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
                object
                    .lock_word()
                    .store(if count == 1 && word & RESERVED == 0 { SHARED } else { word - ONCE }, Release);
                true
            }
            Lock::Inflated(monitor) => monitor_at(monitor).exit(self),
            _ => false,
        }
    }

    pub fn monitor_enter(&self, object: Local) {
        let mut looks = 0;
        while !self.try_lock(object.get()) {
            let word = object.get().lock_word().load(Acquire);
            match lock_word::decode(word) {
                Lock::Free => {}
                Lock::Thin { count: 0, owner } if owner != self.id() => self.revoke(object, owner, false),
                Lock::Thin { .. } if word & RESERVED == 0 && looks < LOOKS => {
                    back_off(looks);
                    looks += 1;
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
        if self.try_notify(object.get(), all) { Ok(()) } else { Err(self.not_owner()) }
    }

    /// Returns false if this thread does not hold the lock. Reaches no safepoint.
    #[inline]
    pub fn try_notify(&self, object: ObjRef, all: bool) -> bool {
        let is_owner = object.lock_owner() == Some(self.id());
        if is_owner && let Lock::Inflated(monitor) = lock_word::decode(object.lock_word().load(Acquire)) {
            monitor_at(monitor).notify(all);
        }
        is_owner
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
                Lock::Thin { count: 0, .. } if !inflate => _ = replace(object.get(), word, SHARED),
                Lock::Thin { owner, count } => _ = vm().monitors.inflate(object, word, owner, count, 0),
                _ => {}
            }
        };
        if expected_owner == self.id() {
            return take();
        }
        if !object.class().revocations.admit() {
            object.get().hub().lock_bias.store(0, Relaxed);
        }
        self.handshake(expected_owner, |_| take());
    }
}
