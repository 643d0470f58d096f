//! The first half of a full collection: finding everything that is reachable.
//!
//! Marking waits for memory more than it computes. So an object is not looked at when a reference to it is found, but
//! only after it has passed through a short queue, on entering which it is prefetched.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::mark_bitmap::Marks;
use super::references::{self, Reachability};
use super::workers::{Area, QUANTUM, Tracer, Work};
use super::{large, scan};
use crate::class::Hub;
use crate::load::Ownership;
use crate::memory::HEAP;
use crate::object::ObjRef;
use crate::object::raw::Slot;
use crate::{arch, vm};

/// About as many misses as a core can have under way.
const QUEUE_LENGTH: usize = 16;

pub struct Marker<'a> {
    marks: &'a Marks,
    ownership: &'a Ownership,
    /// The keeper's cell of the last object that had one, so that a run of such objects costs little.
    last_keeper_cell: u32,
    large: Range<usize>,
    clear_soft: bool,
    is_racing: bool,
    /// Objects that may not be marked yet.
    work: Work<ObjRef>,
    discovered: Vec<ObjRef>,
}

impl<'a> Marker<'a> {
    pub fn new(marks: &'a Marks, ownership: &'a Ownership, large: Range<usize>, clear_soft: bool) -> Self {
        Self {
            marks,
            ownership,
            last_keeper_cell: 0,
            large,
            clear_soft,
            is_racing: false,
            work: Work::new(),
            discovered: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, object: Option<ObjRef>) {
        if let Some(object) = object {
            self.work.items.push(object);
        }
    }

    #[inline(always)]
    fn visit(&mut self, object: ObjRef) {
        let address = object.address();
        if self.large.contains(&address) {
            return self.visit_large(object);
        }
        if self.marks.is_marked(address) {
            return;
        }
        let hub = object.hub().get();
        if !self.marks.mark(address..address + object.size_with(hub), self.is_racing) {
            return;
        }
        if hub.has_keepers || (hub.keeper_cell != 0 && hub.keeper_cell != self.last_keeper_cell) {
            self.keep_classes(object, hub);
        }
        let skip = if hub.reference_strength.is_some() { self.discover(object, hub) } else { 0 };
        let mut highest = address;
        scan::slots(object, hub, None, skip, |slot| {
            let target = slot.get();
            highest = highest.max(ObjRef::to_bits(target) as usize);
            self.push(target);
        });
        self.marks.note_reach(address, highest);
    }

    #[inline(never)]
    fn visit_large(&mut self, array: ObjRef) {
        // SAFETY: the address is in the large space.
        let marked = &unsafe { large::prefix(array) }.marked;
        if !marked.load(Ordering::Relaxed) && !marked.swap(true, Ordering::Relaxed) && array.hub().is_reference_array()
        {
            self.work.areas.push((Area::Slots, scan::elements(array)));
            self.keep_classes(array, &array.hub());
        }
    }

    /// Follows the references that lead through metadata.
    #[inline(never)]
    fn keep_classes(&mut self, object: ObjRef, hub: &Hub) {
        self.last_keeper_cell = hub.keeper_cell;
        self.push(hub.keeper());
        if hub.has_keepers {
            self.work.items.extend(self.ownership.kept_by(object));
        }
    }

    /// The offset of the field to leave untraced, or 0.
    #[inline(never)]
    fn discover(&mut self, reference: ObjRef, hub: &Hub) -> u32 {
        let is_discoverable = |strength| references::is_discoverable(reference, strength, self.clear_soft);
        if !hub.reference_strength.is_some_and(is_discoverable) || references::referent(reference).get().is_none() {
            return 0;
        }
        self.discovered.push(reference);
        // Settling the reference may store anything in it.
        self.marks.note_reach(reference.address(), HEAP.end);
        vm().known().referent.offset()
    }
}

impl Tracer for Marker<'_> {
    type Item = ObjRef;

    fn work(&mut self) -> &mut Work<ObjRef> {
        &mut self.work
    }

    fn advance(&mut self) {
        if self.work.items.is_empty()
            && let Some((_, slots)) = self.work.next_area()
        {
            scan::slots_in(slots, |slot| self.push(slot.get()));
        }
        let (mut queue, mut entered, mut left) = ([None; QUEUE_LENGTH], 0, 0);
        loop {
            while entered < QUANTUM.min(left + QUEUE_LENGTH)
                && let Some(object) = self.work.items.pop()
            {
                arch::prefetch(object.address());
                self.marks.prefetch(object.address());
                queue[entered % QUEUE_LENGTH] = Some(object);
                entered += 1;
            }
            let Some(object) = queue[left % QUEUE_LENGTH].take() else { return };
            left += 1;
            self.visit(object);
        }
    }

    fn fork(&mut self) -> Self {
        self.is_racing = true;
        Self { is_racing: true, ..Self::new(self.marks, self.ownership, self.large.clone(), self.clear_soft) }
    }

    fn join(&mut self, mut helper: Self) {
        self.discovered.append(&mut helper.discovered);
    }
}

impl Reachability for Marker<'_> {
    #[inline(always)]
    fn is_live(&self, object: ObjRef) -> bool {
        match self.large.contains(&object.address()) {
            // SAFETY: the address is in the large space.
            true => unsafe { large::prefix(object) }.marked.load(Ordering::Relaxed),
            false => self.marks.is_marked(object.address()),
        }
    }

    fn trace_fully(&mut self, slot: Slot) {
        self.push(slot.get().filter(|&object| !self.is_live(object)));
        self.drain();
    }

    fn discovered(&mut self) -> &mut Vec<ObjRef> {
        &mut self.discovered
    }
}
