//! How a thread waits to be woken: parking, sleeping, and the waiting half of `Object.wait`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI8, AtomicU8};
use std::time::{Duration, Instant};

use crate::host::Activity;
use crate::primitives::{Condvar, Mutex, spin_loop, spins};
use crate::{Exception, Result, Thread, vm};

/// About as long as the system takes to put a thread to sleep and wake it.
const SPINS: u32 = spins(300);
/// A thread stops spinning after this many failures in a row, and tries again after as many waits.
const MAX_CREDIT: i8 = 8;

#[derive(Clone, Copy)]
pub(crate) enum Signal {
    Permit = 1,
    Notified = 2,
    /// Only a prompt to look at `Thread.interrupted`, which holds the truth.
    Interrupt = 4,
}

/// The part of a thread that other threads may hold on to.
#[derive(Default)]
pub struct Signals {
    raised: Mutex<u8>,
    changed: Condvar,
    /// A copy of `raised` to spin on. It only saves time, so it needs no order.
    glimpse: AtomicU8,
    /// Whether spinning has paid lately. Only the waiting thread uses it.
    credit: AtomicI8,
}

impl Signals {
    pub(crate) fn raise(&self, signal: Signal) {
        self.update(&mut self.raised.lock(), |raised| raised | signal as u8);
        self.changed.notify_one();
    }

    pub(crate) fn clear(&self, signal: Signal) {
        self.update(&mut self.raised.lock(), |raised| raised & !(signal as u8));
    }

    fn update(&self, raised: &mut u8, change: impl FnOnce(u8) -> u8) {
        *raised = change(*raised);
        self.glimpse.store(*raised, Relaxed);
    }

    /// Waits briefly for one of the signals in `mask` without sleeping, where that has been worth it.
    fn spin_for(&self, mask: u8) {
        let has_come = || self.glimpse.load(Relaxed) & mask != 0;
        let credit = match self.credit.load(Relaxed) {
            credit @ ..0 => credit + 1,
            credit if (0..SPINS).inspect(|_| spin_loop()).any(|_| has_come()) => MAX_CREDIT.min(credit + 1),
            0 => -MAX_CREDIT,
            credit => credit - 1,
        };
        self.credit.store(credit, Relaxed);
    }

    pub fn unpark(&self) {
        self.raise(Signal::Permit);
    }

    /// Wakes the thread after its `interrupted` field has been set.
    pub fn wake(&self) {
        self.raise(Signal::Interrupt);
        self.unpark();
    }

    /// Waits for one of the signals in `mask`, and takes those raised; 0 means that the deadline passed.
    fn take(&self, mask: u8, deadline: Option<Instant>) -> u8 {
        if deadline.is_none() {
            self.spin_for(mask);
        }
        let mut raised = self.raised.lock();
        let quiet = |raised: &mut u8| *raised & mask == 0;
        match deadline {
            Some(deadline) => _ = self.changed.wait_while_until(&mut raised, quiet, deadline),
            None => self.changed.wait_while(&mut raised, quiet),
        }
        let taken = *raised & mask;
        self.update(&mut raised, |raised| raised & !mask);
        taken
    }
}

impl Thread {
    fn is_interrupted(&self) -> bool {
        // SAFETY: the object is a `Thread`.
        self.object.get().is_some_and(|object| unsafe { vm().known().thread_interrupted.read(object) } != 0)
    }

    /// Throws `InterruptedException` if the thread has been interrupted, and clears that.
    pub(crate) fn check_interrupt(&self, message: Option<&str>) -> Result<()> {
        let Some(object) = self.object().filter(|_| self.is_interrupted()) else { return Ok(()) };
        vm().known().thread_interrupted.of(object).set(false);
        Err(self.raise(crate::Fault { exception: Exception::Interrupted, message: message.map(Into::into) }))
    }

    /// Waits until `signal` is raised, the thread is interrupted, or the time is up.
    pub(crate) fn await_signal(&self, signal: Option<Signal>, timeout: Option<Duration>, activity: Activity) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let (signals, mask) = (&*self.signals, signal.map_or(0, |signal| signal as u8) | Signal::Interrupt as u8);
        vm().library.note_activity(self, activity);
        while !self.is_interrupted() && self.blocking(|| signals.take(mask, deadline)) == Signal::Interrupt as u8 {}
        vm().library.note_activity(self, Activity::Runnable);
    }

    /// `LockSupport.park`.
    pub fn park(&self, timeout: Option<Duration>) {
        self.await_signal(Some(Signal::Permit), timeout, Activity::Parked { timed: timeout.is_some() });
        if self.is_interrupted() {
            self.signals.clear(Signal::Permit);
        }
    }

    pub fn sleep(&self, time: Duration) -> Result<()> {
        self.await_signal(None, Some(time), Activity::Sleeping);
        self.check_interrupt(Some("sleep interrupted"))
    }
}
