//! The one registry of what optimised code assumes, and the invalidation of that code.
//!
//! A unit that assumes anything has a [`Validity`]. Ending an assumption marks those of its dependents, shuts the ways
//! into them, and then stops every thread once. So a frame that is still running such code has passed a safepoint since
//! the mark, and checks it before it next relies on an assumption.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use cortado_runtime::memory::MetaBox;
use cortado_runtime::{Assumption, Thread};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::Jit;

/// A call site that has invalidated code this often is no longer assumed to keep its target.
const MAX_INVALIDATIONS: u32 = 3;

/// A word that is 0 for as long as all of a unit's assumptions hold.
pub struct Validity(MetaBox<AtomicU32>);

impl Default for Validity {
    fn default() -> Self {
        Self(MetaBox::new(AtomicU32::new(0)))
    }
}

impl Validity {
    pub fn address(&self) -> u32 {
        self.0.as_meta().address()
    }

    pub fn holds(&self) -> bool {
        self.0.load(Ordering::Acquire) == 0
    }
}

#[derive(Default)]
struct Dependents {
    units: Vec<Weak<Validity>>,
    invalidations: u32,
}

#[derive(Default)]
pub struct Registry(Mutex<FxHashMap<Assumption, Dependents>>);

impl Registry {
    /// Whether a unit that is being compiled may rely on the assumption. If so, ending it invalidates the unit.
    pub fn assume(&self, assumption: Assumption, unit: &Arc<Validity>) -> bool {
        let (mut all, unit) = (self.0.lock(), Arc::downgrade(unit));
        // Whoever ends it from now on takes the lock afterwards.
        if !assumption.holds() {
            return false;
        }
        let Dependents { units, invalidations } = all.entry(assumption).or_default();
        let is_trusted = *invalidations < MAX_INVALIDATIONS;
        if is_trusted && !units.last().is_some_and(|last| last.ptr_eq(&unit)) {
            units.push(unit);
        }
        is_trusted
    }

    fn dependents_of(&self, assumption: Assumption) -> Vec<Arc<Validity>> {
        let all = self.0.lock();
        all.get(&assumption).iter().flat_map(|dependents| &dependents.units).filter_map(Weak::upgrade).collect()
    }

    /// Forgets the units that have been freed, and the assumptions that only they made, unless a count must be kept.
    pub fn sweep(&self) {
        self.0.lock().retain(|assumption, Dependents { units, invalidations }| {
            units.retain(|unit| unit.strong_count() > 0);
            !units.is_empty() || (*invalidations > 0 && matches!(assumption, Assumption::SameTarget(_)))
        });
    }
}

impl Jit {
    pub(crate) fn end_assumption(&self, thread: &Thread, assumption: Assumption) {
        let dependents = self.assumptions.dependents_of(assumption);
        if dependents.is_empty() {
            return;
        }
        dependents.iter().for_each(|unit| unit.0.store(1, Ordering::Release));
        self.retire_invalid_code(assumption);
        thread.stop_world(|_| ());
        // Only now, so that a thread that ends it at the same time waits as long.
        if let Some(Dependents { units, invalidations }) = self.assumptions.0.lock().get_mut(&assumption) {
            units.retain(|unit| !dependents.iter().any(|done| Arc::as_ptr(done) == unit.as_ptr()));
            *invalidations += 1;
        }
    }
}
