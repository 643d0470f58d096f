//! Minor collection: copies the live young objects out of the nursery, depth first, on the thread that asked.
//!
//! An object goes from eden to a survivor space, and from there, or when that is full, to the old space. A copied
//! object's header becomes a hub of 0 and a reference to the copy.

use std::ops::Range;

use super::old::{OldSpace, objects_in};
use super::references::{self, PendingList, Tracer};
use super::{Spaces, cards, large, scan};
use crate::class::Hub;
use crate::object::raw::Slot;
use crate::object::{ALIGNMENT, HUB_OFFSET, LOCK_OFFSET, ObjRef, root_cells};
use crate::{Thread, vm};

struct Scavenger<'a> {
    old: &'a mut OldSpace,
    /// Large arrays lie from here to `nursery`; nothing below is young.
    large_floor: usize,
    nursery: usize,
    eden: usize,
    /// The survivor space being filled, and its free part.
    survivors: Range<usize>,
    top: usize,
    /// Slots that may point at young objects.
    work: Vec<Slot>,
    discovered: Vec<ObjRef>,
}

/// Returns how many references in compiled frames moved.
pub fn collect(spaces: &mut Spaces, threads: &[&Thread], pending: &PendingList) -> usize {
    let old_objects = spaces.old.range();
    let survivors = spaces.nursery.spare_survivor_space();
    let mut scavenger = Scavenger {
        old: &mut spaces.old,
        large_floor: spaces.large.floor,
        nursery: spaces.nursery.start,
        eden: spaces.nursery.eden_start(),
        top: survivors.start,
        survivors,
        work: Vec::with_capacity(1024),
        discovered: Vec::new(),
    };

    // Cards come first, while every mark in them is the program's. Tracing marks cards anew.
    for cells in [root_cells(false), root_cells(true)] {
        cards::drain(cells, |marked| scan::slots_in(marked, |slot| scavenger.push(slot)));
    }
    // SAFETY: the arrays are large, and the world is stopped.
    let is_old = |array| !unsafe { large::prefix(array) }.young;
    for array in spaces.large.arrays().filter(|&array| array.hub().is_reference_array() && is_old(array)) {
        cards::drain(array.address()..array.address() + array.size(), |marked| {
            scavenger.push_slots_within(array, &marked)
        });
    }
    cards::drain(old_objects, |marked| {
        for object in objects_in(scavenger.old.first_object(marked.start)..marked.end) {
            scavenger.push_slots_within(object, &marked);
        }
    });
    scavenger.drain();
    let moved = threads.iter().map(|thread| thread.update_roots(|object| scavenger.forward(object))).sum();
    scavenger.drain();
    pending.process(&mut scavenger);

    let survivors = scavenger.survivors.start..scavenger.top;
    spaces.nursery.survivors = survivors;
    spaces.large.sweep(false);
    moved
}

#[inline(always)]
fn forwarded(object: ObjRef) -> Option<ObjRef> {
    // SAFETY: the header is readable, and only this thread is running.
    let copied = unsafe { *object.word(HUB_OFFSET).as_ptr() } == 0;
    copied.then(|| scan::field(object, LOCK_OFFSET as u32).get()).flatten()
}

impl Scavenger<'_> {
    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        if slot.get().is_some_and(|object| object.address() >= self.large_floor) {
            self.work.push(slot);
        }
    }

    #[inline(always)]
    fn push_slots_within(&mut self, object: ObjRef, range: &Range<usize>) {
        scan::slots(object, &object.hub(), Some(range), 0, |slot| self.push(slot));
    }

    fn drain(&mut self) {
        while let Some(slot) = self.work.pop() {
            let Some(object) = slot.get() else { continue };
            let new = self.forward(object);
            slot.set_unmarked(Some(new));
            if new.address() >= self.nursery && slot.address() < self.nursery {
                cards::mark(slot.address());
            }
        }
    }

    /// Where the object is after this collection.
    #[inline(always)]
    fn forward(&mut self, object: ObjRef) -> ObjRef {
        if object.address() < self.nursery {
            if object.address() >= self.large_floor {
                self.keep_large(object);
            }
            object
        } else if self.survivors.contains(&object.address()) {
            object
        } else {
            forwarded(object).unwrap_or_else(|| self.copy(object))
        }
    }

    #[inline(never)]
    fn keep_large(&mut self, array: ObjRef) {
        // SAFETY: the address is in the large space, and the world is stopped.
        if std::mem::take(&mut unsafe { large::prefix(array) }.young) {
            cards::clear(array.address()..array.address() + array.size());
            scan::slots(array, &array.hub(), None, 0, |slot| self.push(slot));
        }
    }

    #[inline(always)]
    fn copy(&mut self, object: ObjRef) -> ObjRef {
        let hub = object.hub().get();
        let size = object.size_with(hub);
        let address = if object.address() >= self.eden && self.top + size <= self.survivors.end {
            self.top += size;
            self.top - size
        } else {
            self.old.allocate(size)
        };
        // SAFETY: the room is new. A small object is copied as a fixed 32 bytes, which is quicker; both spaces are
        // filled upwards and have slack at their ends, so the excess lands on nothing.
        let copy = unsafe {
            let (from, to) = (object.address() as *const u64, address as *mut u64);
            if size <= 32 {
                from.copy_to_nonoverlapping(to, 4)
            } else {
                from.copy_to_nonoverlapping(to, size / ALIGNMENT)
            }
            *object.word(HUB_OFFSET).as_ptr() = 0;
            ObjRef::at(address)
        };
        scan::field(object, LOCK_OFFSET as u32).set_unmarked(Some(copy));
        let skip = if hub.reference_strength.is_some() { self.discover(copy, hub) } else { 0 };
        scan::slots(copy, hub, None, skip, |slot| self.push(slot));
        copy
    }

    /// The offset of the field to leave untraced, or 0.
    #[inline(never)]
    fn discover(&mut self, reference: ObjRef, hub: &Hub) -> u32 {
        let discoverable =
            hub.reference_strength.is_some_and(|strength| references::is_discoverable(reference, strength, false));
        if !discoverable || references::referent(reference).get().is_none_or(|object| self.is_live(object)) {
            return 0;
        }
        self.discovered.push(reference);
        vm().known().referent.offset()
    }
}

impl Tracer for Scavenger<'_> {
    fn is_live(&self, object: ObjRef) -> bool {
        match object.address() {
            address if address < self.large_floor || self.survivors.contains(&address) => true,
            // SAFETY: the address is in the large space, and the world is stopped.
            address if address < self.nursery => !unsafe { large::prefix(object) }.young,
            _ => forwarded(object).is_some(),
        }
    }

    fn trace_fully(&mut self, slot: Slot) {
        self.push(slot);
        self.drain();
    }

    fn discovered(&mut self) -> &mut Vec<ObjRef> {
        &mut self.discovered
    }
}
