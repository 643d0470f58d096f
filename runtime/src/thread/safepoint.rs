//! Stopping threads: all of them for a collection, or one for a handshake.
//!
//! A thread that is *running*, in Java code or in the VM, may touch the heap. One that is *native* or *blocked* may
//! not, and so counts as stopped already. A requester stores `stop_requested` and then loads `state`; a thread that
//! resumes stores `state` and then loads `stop_requested`. All four are sequentially consistent, so at least one side
//! sees the other. Holding the list of threads is what makes a requester the only one.

use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::primitives::{Condvar, Mutex, MutexGuard, sleep, spin_loop, spins, yield_now};
use crate::sync::lock_word;
use crate::{Thread, fatal, vm};

/// Most stops are over sooner than the scheduler could put a thread to sleep and wake it.
const SPINS: u32 = spins(2000);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Native,
    Blocked,
}

#[derive(Clone, Copy)]
struct Attached(*const Thread);

// SAFETY: other threads use only the atomics of a thread that is not stopped.
unsafe impl Send for Attached {}

#[derive(Default)]
struct List {
    /// By id minus one.
    slots: Vec<Option<Attached>>,
    free: Vec<usize>,
    ever_attached: u32,
}

impl List {
    fn get(&self, index: usize) -> Option<&Thread> {
        // SAFETY: a thread takes itself off the list, under its lock, before it ends.
        self.slots.get(index)?.map(|thread| unsafe { &*thread.0 })
    }
}

#[derive(Default)]
pub struct Threads {
    list: Mutex<List>,
    gate: Mutex<()>,
    resumed: Condvar,
}

impl Threads {
    pub(super) fn add(&self, thread: &Thread) {
        let mut list = self.list.lock();
        let index = list.free.pop().unwrap_or(list.slots.len());
        if index == list.slots.len() {
            list.slots.push(None);
        }
        if index >= lock_word::MAX_OWNER as usize {
            fatal(format_args!("there are more than {} threads", lock_word::MAX_OWNER));
        }
        list.slots[index] = Some(Attached(thread));
        list.ever_attached += 1;
        thread.reservation.set(lock_word::reservation(index as u32 + 1));
        thread.hash_state.set(list.ever_attached.wrapping_mul(0x9e37_79b9) | 1);
    }

    pub(super) fn remove(&self, thread: &Thread) {
        let mut list = thread.lock_list();
        let index = thread.id() as usize - 1;
        list.slots[index] = None;
        list.free.push(index);
    }
}

impl Thread {
    pub fn state(&self) -> State {
        [State::Running, State::Native, State::Blocked][usize::from(self.state.load(Ordering::SeqCst))]
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.state.load(Ordering::Relaxed) == State::Running as u8
    }

    #[inline]
    pub(super) fn pause(&self, state: State) {
        debug_assert!(self.is_running() && !self.safepoints_forbidden.get());
        if self.critical_regions.get() == 0 {
            self.state.store(state as u8, Ordering::Release);
        }
    }

    #[inline]
    pub(super) fn resume(&self) {
        self.state.store(State::Running as u8, Ordering::SeqCst);
        if self.stop_requested.load(Ordering::SeqCst) {
            self.stop();
        }
    }

    #[cold]
    fn stop(&self) {
        let threads = &vm().threads;
        let requested = || self.stop_requested.load(Ordering::SeqCst);
        while requested() && self.critical_regions.get() == 0 {
            self.pause(State::Blocked);
            if (0..SPINS).inspect(|_| spin_loop()).all(|_| requested()) {
                threads.resumed.wait_while(&mut threads.gate.lock(), |()| requested());
            }
            self.state.store(State::Running as u8, Ordering::SeqCst);
        }
    }

    pub(super) fn trip_limits(&self) {
        self.native_limit.store(usize::MAX, Ordering::SeqCst);
        self.java_limit.store(0, Ordering::SeqCst);
    }

    fn limits_are_tripped(&self) -> bool {
        self.native_limit.load(Ordering::Relaxed) == usize::MAX || self.java_limit.load(Ordering::Relaxed) == 0
    }

    /// Undoes `trip_limits`, unless a stop is still wanted. A requester sets its flag before it trips the limits, and
    /// this looks at the flag after restoring them, so no request is lost.
    pub(super) fn restore_limits(&self) {
        let (native, java) = self.bounds.current();
        self.native_limit.store(native, Ordering::SeqCst);
        self.java_limit.store(java, Ordering::SeqCst);
        if self.stop_requested.load(Ordering::SeqCst) {
            self.trip_limits();
        }
    }

    /// A safepoint: stops here if another thread has asked for that.
    #[inline]
    pub fn poll(&self) {
        debug_assert!(!self.safepoints_forbidden.get());
        if self.limits_are_tripped() {
            self.stop();
            self.restore_limits();
            self.deliver_sample();
        }
    }

    /// Runs code that may wait for a long time, and that uses no handle.
    #[inline]
    pub fn blocking<T>(&self, body: impl FnOnce() -> T) -> T {
        self.paused(State::Blocked, body)
    }

    /// Runs foreign code.
    #[inline]
    pub fn in_native<T>(&self, body: impl FnOnce() -> T) -> T {
        self.paused(State::Native, body)
    }

    #[inline]
    fn paused<T>(&self, state: State, body: impl FnOnce() -> T) -> T {
        self.pause(state);
        let result = body();
        self.resume();
        result
    }

    /// Comes back into the VM from inside [`in_native`](Self::in_native).
    #[inline]
    pub fn in_vm<T>(&self, body: impl FnOnce() -> T) -> T {
        self.resume();
        let result = body();
        self.pause(State::Native);
        result
    }

    /// Keeps every object where it is until the matching [`exit_critical`](Self::exit_critical), by staying running
    /// even in native code.
    pub fn enter_critical(&self) {
        self.critical_regions.update(|depth| depth + 1);
    }

    pub fn exit_critical(&self) {
        self.critical_regions.update(|depth| depth.saturating_sub(1));
    }

    /// Runs `body`; debug builds object if it reaches a safepoint.
    #[inline]
    pub fn without_safepoints<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = self.safepoints_forbidden.replace(true);
        let result = body();
        self.safepoints_forbidden.set(outer);
        result
    }

    fn lock_list(&self) -> MutexGuard<'static, List> {
        let list = &vm().threads.list;
        // Resuming cannot wait while this holds the guard, since only its holder makes requests.
        list.try_lock().unwrap_or_else(|| self.blocking(|| list.lock()))
    }

    /// Runs `body` while every other thread is stopped. It is given all threads, this one included.
    pub fn stop_world<T>(&self, body: impl FnOnce(&[&Thread]) -> T) -> T {
        let list = self.lock_list();
        let threads: Vec<&Thread> = (0..list.slots.len()).filter_map(|index| list.get(index)).collect();
        self.while_stopped(&threads, || body(&threads))
    }

    /// Runs `body` while the thread with this id, if there is one, is stopped.
    pub fn handshake<T>(&self, id: u32, body: impl FnOnce(Option<&Thread>) -> T) -> T {
        let list = self.lock_list();
        let other = list.get((id as usize).wrapping_sub(1));
        self.while_stopped(other.as_slice(), || body(other))
    }

    fn while_stopped<T>(&self, threads: &[&Thread], body: impl FnOnce() -> T) -> T {
        let others = || threads.iter().filter(|&&other| !std::ptr::eq(other, self));
        for other in others() {
            other.stop_requested.store(true, Ordering::SeqCst);
            other.trip_limits();
        }
        for other in others() {
            for attempt in (0..).take_while(|_| other.state() == State::Running) {
                match attempt / SPINS {
                    0 => spin_loop(),
                    1 => yield_now(),
                    _ => sleep(Duration::from_micros(50)),
                }
            }
        }
        let result = self.without_safepoints(body);
        others().for_each(|other| other.stop_requested.store(false, Ordering::SeqCst));
        let _gate = vm().threads.gate.lock();
        vm().threads.resumed.notify_all();
        result
    }
}
