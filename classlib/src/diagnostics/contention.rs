//! How often, and for how long, each thread has been blocked on a monitor or has waited.
//!
//! The figures are in fields that the VM adds to `Thread`. A time is a sum of ends less beginnings, so it is negative
//! while the thread is in a pause that is being timed.

use std::sync::OnceLock;

use cortado_runtime::host::Activity;
use cortado_runtime::{FieldRef, Local, Thread, vm};

use super::management::CONTENTION_TIMES;
use crate::fields::field;
use cortado_runtime::clock::nano_time;

pub(super) struct Pauses {
    count: FieldRef,
    nanos: FieldRef,
}

/// Being blocked, and waiting.
pub(super) fn kinds() -> &'static [Pauses; 2] {
    static KINDS: OnceLock<[Pauses; 2]> = OnceLock::new();
    let field = |name| field(vm().known().thread_interrupted.class, name);
    let pauses = |(count, nanos)| Pauses { count: field(count), nanos: field(nanos) };
    KINDS.get_or_init(|| [("blockedCount", "blockedNanos"), ("waitedCount", "waitedNanos")].map(pauses))
}

impl Pauses {
    pub fn count(&self, thread: &Thread, object: Local) -> i64 {
        self.count.of(object).get(thread).long()
    }

    /// The time so far, or `None` if times are not being taken.
    pub fn millis(&self, thread: &Thread, object: Local) -> Option<i64> {
        let nanos = self.nanos(thread, object);
        CONTENTION_TIMES.is_on().then(|| (if nanos < 0 { nanos + nano_time() } else { nanos }) / 1_000_000)
    }

    fn nanos(&self, thread: &Thread, object: Local) -> i64 {
        self.nanos.of(object).get(thread).long()
    }

    pub fn reset_time(&self, object: Local) {
        self.nanos.of(object).set(0_i64);
    }

    fn begin(&self, thread: &Thread, object: Local) {
        self.count.of(object).set(self.count(thread, object) + 1);
        if CONTENTION_TIMES.is_on() {
            self.nanos.of(object).set(self.nanos(thread, object) - nano_time());
        }
    }

    fn end(&self, thread: &Thread, object: Local) {
        if let nanos @ ..0 = self.nanos(thread, object) {
            self.nanos.of(object).set(nanos + nano_time());
        }
    }
}

/// The current thread, whose object this is, has taken up an activity.
pub(crate) fn note(thread: &Thread, object: Local, activity: Activity) {
    let both @ [blocked, waited] = kinds();
    match activity {
        Activity::Runnable => both.iter().for_each(|pauses| pauses.end(thread, object)),
        Activity::EnteringMonitor => blocked.begin(thread, object),
        Activity::Waiting { .. } | Activity::Parked { .. } | Activity::Sleeping => waited.begin(thread, object),
    }
}
