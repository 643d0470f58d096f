//! Soft, weak, final and phantom references.
//!
//! While tracing, a collector *discovers* a reference by leaving its referent untraced. Afterwards, those whose
//! referents nothing else reached are cleared and put on the pending list, which the library's handler thread drains.

use parking_lot::{Condvar, Mutex};

use super::scan;
use crate::class::ReferenceStrength;
use crate::object::ObjRef;
use crate::object::raw::Slot;
use crate::{Global, Local, Thread, vm};

pub(super) trait Reachability {
    /// Whether the object has been reached.
    fn is_live(&self, object: ObjRef) -> bool;
    /// Traces from a slot, and everything that it reaches.
    fn trace_fully(&mut self, slot: Slot);
    fn discovered(&mut self) -> &mut Vec<ObjRef>;
}

pub(super) fn referent(reference: ObjRef) -> Slot {
    scan::field(reference, vm().known().referent.offset())
}

/// Whether a reference's referent should be left untraced for now.
pub(super) fn is_discoverable(reference: ObjRef, strength: ReferenceStrength, clear_soft: bool) -> bool {
    match strength {
        ReferenceStrength::Soft => clear_soft,
        // One that has been made pending links to itself, and holds its referent until `finalize` has run.
        ReferenceStrength::Final => scan::field(reference, vm().known().reference_next.offset()).get().is_none(),
        ReferenceStrength::Weak | ReferenceStrength::Phantom => true,
    }
}

pub(super) struct PendingList {
    /// Linked through `Reference.discovered`.
    head: Global,
    /// Set when references are added, and cleared when they are taken.
    filled: Mutex<bool>,
    changed: Condvar,
}

impl PendingList {
    pub fn new() -> Self {
        Self { head: Global::empty(), filled: Mutex::new(false), changed: Condvar::new() }
    }

    /// Settles every discovered reference, the stronger sorts first.
    pub fn process(&self, tracer: &mut impl Reachability) {
        let strength = |reference: ObjRef| reference.hub().reference_strength;
        let mut waiting = Vec::new();
        loop {
            waiting.append(tracer.discovered());
            let Some(strongest) = waiting.iter().map(|&reference| strength(reference).map(|it| it as u8)).min() else {
                return;
            };
            let batch = waiting.extract_if(.., |&mut reference| strength(reference).map(|it| it as u8) == strongest);
            let is_dead = |reference| referent(reference).get().is_some_and(|object| !tracer.is_live(object));
            for (reference, dead) in batch.map(|reference| (reference, is_dead(reference))).collect::<Vec<_>>() {
                match strength(reference) {
                    _ if !dead => {}
                    Some(ReferenceStrength::Final) => {
                        scan::field(reference, vm().known().reference_next.offset()).set(Some(reference));
                    }
                    _ => referent(reference).set_unmarked(None),
                }
                tracer.trace_fully(referent(reference));
                if dead {
                    self.push(reference);
                }
            }
        }
    }

    fn push(&self, reference: ObjRef) {
        scan::field(reference, vm().known().reference_discovered.offset()).set(self.head.slot().get());
        self.head.slot().set(Some(reference));
        *self.filled.lock() = true;
        self.changed.notify_all();
    }

    pub fn is_filled(&self) -> bool {
        *self.filled.lock()
    }
}

impl Thread {
    pub fn take_pending_references(&self) -> Option<Local> {
        let pending = &vm().heap.pending;
        let mut filled = pending.filled.lock();
        let head = pending.head.get(self);
        pending.head.set(None);
        *filled = false;
        head
    }

    pub fn wait_for_pending_references(&self) {
        let pending = &vm().heap.pending;
        self.blocking(|| pending.changed.wait_while(&mut pending.filled.lock(), |filled| !*filled));
    }
}
