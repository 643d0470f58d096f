//! A thread with only the fields that the protocols use.

#[expect(dead_code, reason = "only the rest of the VM uses some of it")]
#[path = "../../src/thread/parking.rs"]
mod parking;
#[path = "../../src/thread/safepoint.rs"]
mod safepoint;

use std::cell::Cell;
use std::sync::Arc;

pub(crate) use parking::{Signal, Signals};
pub use safepoint::Threads;

use crate::object::ObjRef;
use crate::primitives::{AtomicBool, AtomicU8, AtomicUsize};
use crate::sync::lock_word;
use crate::{Exception, Fault, Local, Thrown, vm};

const LIMIT: usize = 1;

#[derive(Default)]
struct Bounds;

impl Bounds {
    fn current(&self) -> (usize, usize) {
        (LIMIT, LIMIT)
    }
}

#[derive(Default)]
pub struct Thread {
    native_limit: AtomicUsize,
    java_limit: AtomicUsize,
    pub reservation: Cell<u32>,
    object: Cell<Option<ObjRef>>,
    pub awaited_monitor: Cell<Option<Local>>,
    state: AtomicU8,
    stop_requested: AtomicBool,
    critical_regions: Cell<u32>,
    safepoints_forbidden: Cell<bool>,
    bounds: Bounds,
    signals: Arc<Signals>,
    pub hash_state: Cell<u32>,
}

impl Thread {
    /// A thread that is attached, and in native code until it is given something to [`run`](Self::run).
    pub fn attach() -> &'static Self {
        let (native_limit, java_limit) = (AtomicUsize::new(LIMIT), AtomicUsize::new(LIMIT));
        let thread = vm().keep(Self { native_limit, java_limit, ..Self::default() });
        thread.object.set(Some(Local::new().get()));
        vm().threads.add(thread);
        thread.pause(safepoint::State::Native);
        thread
    }

    pub fn run<T: 'static>(&'static self, body: impl FnOnce(&Self) -> T + 'static) -> loom::thread::JoinHandle<T> {
        loom::thread::spawn(move || self.in_vm(|| body(self)))
    }

    /// Runs `body` on a thread that attaches only now, and that ends afterwards.
    pub fn visit(body: impl FnOnce(&Self)) {
        let thread = Self::attach();
        thread.resume();
        body(thread);
        vm().threads.remove(thread);
    }

    /// `Thread.interrupt`.
    pub fn interrupt(&self) {
        vm().known().thread_interrupted.of(self.object().unwrap()).set(true);
        self.signals.wake();
    }

    fn deliver_sample(&self) {}

    pub fn id(&self) -> u32 {
        lock_word::owner(self.reservation.get())
    }

    pub fn object(&self) -> Option<Local> {
        self.object.get().map(Local)
    }

    pub fn signals(&self) -> &Arc<Signals> {
        &self.signals
    }

    pub fn raise(&self, fault: Fault) -> Thrown {
        Thrown(fault.exception)
    }

    pub fn throw(&self, exception: Exception, _message: &str) -> Thrown {
        Thrown(exception)
    }
}
