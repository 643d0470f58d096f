//! Minor collection: copies the live young objects out of the nursery, depth first.
//!
//! An object goes from eden to a survivor space, and from there, or when that is full, to the old space. A copied
//! object's header becomes a hub of 0 and a reference to the copy. Threads that race for an object each copy it, and
//! the one that replaces its header wins.
//!
//! A card is marked anew only for a slot that has been taken from it, or that lies in a copy. So cards can be drained
//! while other slots are being traced, except for the one in which the first copy may land.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use super::old::{self, OldSpace, objects_in};
use super::references::{self, PendingList, Reachability};
use super::workers::{Area, QUANTUM, Tracer, Work};
use super::{Outcome, Spaces, cards, large, scan};
use crate::class::{Hub, HubRef};
use crate::object::raw::Slot;
use crate::object::{ALIGNMENT, ObjRef, REFERENCE_SHIFT, root_cells};
use crate::{Thread, arch, vm};

/// How much of a space a thread takes at a time.
const BUFFER_SIZE: usize = 64 << 10;
/// An object of up to this size is copied as if it were this large, which is quicker. A buffer's last bytes take the
/// excess.
const SHORT_COPY: usize = 32;

/// The free part of a space that objects are copied to.
struct Destination {
    top: AtomicUsize,
    end: usize,
}

impl Destination {
    /// Whether it is worth asking for another buffer.
    #[inline(always)]
    fn has_more(&self) -> bool {
        self.top.load(Ordering::Relaxed) + cards::SIZE < self.end
    }

    /// A buffer with room for `size` bytes.
    fn take(&self, size: usize) -> Option<Range<usize>> {
        let least = size + SHORT_COPY;
        let end = |top: usize| self.end.min(top + least.max(BUFFER_SIZE));
        let advance = |top| (top + least <= self.end).then(|| end(top));
        self.top.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok().map(|top| top..end(top))
    }

    /// Takes back the rest of a buffer. If another has been taken since, the rest becomes a filler, which is returned.
    fn give_back(&self, rest: &mut Range<usize>) -> Option<Range<usize>> {
        let rest = Some(std::mem::take(rest)).filter(|rest| !rest.is_empty())?;
        self.top.compare_exchange(rest.end, rest.start, Ordering::Relaxed, Ordering::Relaxed).err()?;
        // SAFETY: the buffer was the caller's, and nothing has been copied to this part.
        unsafe { old::fill(rest.clone()) };
        Some(rest)
    }
}

#[derive(Clone, Copy)]
struct Plan<'a> {
    old: &'a OldSpace,
    tenured: &'a Destination,
    aging: &'a Destination,
    /// Large arrays lie from here to `nursery`; nothing below is young.
    large_floor: usize,
    nursery: usize,
    eden: usize,
    /// The start of the survivor space being filled.
    survivors: usize,
    survivors_size: usize,
}

struct Scavenger<'a> {
    plan: Plan<'a>,
    is_racing: bool,
    /// The free parts of this thread's buffers.
    tenured: Range<usize>,
    aging: Range<usize>,
    /// Slots that may point at young objects.
    work: Work<Slot>,
    discovered: Vec<ObjRef>,
    last_copied: usize,
    /// The bytes of the objects that have now survived twice, and of the marked cards.
    survived_again: usize,
    searched: usize,
}

/// Uses at most `survivor_room` bytes of the spare survivor space.
pub fn collect(spaces: &mut Spaces, threads: &[&Thread], pending: &PendingList, survivor_room: usize) -> Outcome {
    let (old_objects, survivors) = (spaces.old.range(), spaces.nursery.spare_survivor_space());
    let tenured = Destination { top: old_objects.end.into(), end: usize::MAX / 2 };
    let aging = Destination { top: survivors.into(), end: survivors + survivor_room };
    let mut scavenger = Scavenger::new(Plan {
        old: &spaces.old,
        tenured: &tenured,
        aging: &aging,
        large_floor: spaces.large.floor,
        nursery: spaces.nursery.start,
        eden: spaces.nursery.eden_start(),
        survivors,
        survivors_size: survivor_room,
    });

    let last_card = old_objects.end / cards::SIZE * cards::SIZE;
    scavenger.search(Area::MarkedObjects, last_card..old_objects.end);
    let areas = &mut scavenger.work.areas;
    areas.push((Area::MarkedObjects, old_objects.start..last_card));
    // SAFETY: the arrays are large.
    let is_old = |array| !unsafe { large::prefix(array) }.young.load(Ordering::Relaxed);
    let arrays = spaces.large.arrays().filter(|&array| array.hub().is_reference_array() && is_old(array));
    let slots = arrays.map(scan::elements).chain([root_cells(true), root_cells(false)]);
    areas.extend(slots.map(|slots| (Area::MarkedSlots, slots)));
    let moved = threads.iter().map(|thread| thread.update_roots(|object| scavenger.forward(object))).sum();
    scavenger.drain();
    pending.process(&mut scavenger);
    scavenger.give_back_buffers();

    let Scavenger { survived_again, searched, .. } = scavenger;
    spaces.old.set_top(tenured.top.into_inner());
    spaces.nursery.survivors = survivors..aging.top.into_inner();
    spaces.large.sweep(false);
    let young_live = spaces.old.top - old_objects.end + spaces.nursery.survivors.len();
    Outcome { young_live, survived_again, searched, moved_from_compiled_frames: moved }
}

#[inline(always)]
fn header<'a>(object: ObjRef) -> &'a AtomicU64 {
    // SAFETY: a header is an aligned word, and during a collection only this module touches a young object's.
    unsafe { AtomicU64::from_ptr(object.address() as *mut u64) }
}

/// What a header says: the object's hub, or else where its copy is.
#[inline(always)]
fn decode(header: u64) -> Result<HubRef, ObjRef> {
    // SAFETY: the low half is a hub unless `copy` has replaced the header.
    unsafe { HubRef::from_address(header as u32).ok_or_else(|| ObjRef::at((header >> 32 << REFERENCE_SHIFT) as usize)) }
}

impl<'a> Scavenger<'a> {
    fn new(plan: Plan<'a>) -> Self {
        let (work, discovered) = (Work::new(), Vec::new());
        Self {
            plan,
            is_racing: false,
            tenured: 0..0,
            aging: 0..0,
            work,
            discovered,
            last_copied: 0,
            survived_again: 0,
            searched: 0,
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        if let Some(object) = slot.get().filter(|object| object.address() >= self.plan.large_floor) {
            arch::prefetch(object.address());
            self.work.items.push(slot);
        }
    }

    #[inline(never)]
    fn search(&mut self, area: Area, range: Range<usize>) {
        if area == Area::Slots {
            return scan::slots_in(range, |slot| self.push(slot));
        }
        cards::drain(range, |marked| {
            self.searched += marked.len();
            if area == Area::MarkedSlots {
                return scan::slots_in(marked, |slot| self.push(slot));
            }
            for object in objects_in(self.plan.old.first_object(marked.start)..marked.end) {
                scan::slots(object, &object.hub(), Some(&marked), 0, |slot| self.push(slot));
            }
        });
    }

    #[inline(always)]
    fn is_copy(&self, address: usize) -> bool {
        address.wrapping_sub(self.plan.survivors) < self.plan.survivors_size
    }

    /// Where the object is after this collection.
    #[inline(always)]
    fn forward(&mut self, object: ObjRef) -> ObjRef {
        if object.address() < self.plan.nursery {
            if object.address() >= self.plan.large_floor {
                self.keep_large(object);
            }
            return object;
        }
        if self.is_copy(object.address()) {
            return object;
        }
        // Only the copy's address is wanted, not its contents, so no ordering is needed.
        let word = header(object).load(Ordering::Relaxed);
        match decode(word) {
            Ok(hub) => self.copy(object, word, hub.get()),
            Err(copy) => copy,
        }
    }

    #[inline(never)]
    fn keep_large(&mut self, array: ObjRef) {
        // SAFETY: the address is in the large space.
        let young = &unsafe { large::prefix(array) }.young;
        if young.load(Ordering::Relaxed) && young.swap(false, Ordering::Relaxed) {
            cards::clear(array.address()..array.address() + array.size());
            if array.hub().is_reference_array() {
                self.work.areas.push((Area::Slots, scan::elements(array)));
            }
        }
    }

    /// A structure is often found in the order in which it was made, or the reverse, in stretches too short for the
    /// processor to notice.
    #[inline(always)]
    fn look_ahead(&mut self, address: usize) {
        let step = address.wrapping_sub(std::mem::replace(&mut self.last_copied, address)) as isize;
        if step.abs() < 256 {
            arch::prefetch(address.wrapping_add_signed(if step < 0 { -1024 } else { 1024 }));
        }
    }

    #[inline(always)]
    fn copy(&mut self, object: ObjRef, word: u64, hub: &Hub) -> ObjRef {
        self.look_ahead(object.address());
        let size = object.size_with(hub);
        let has_room = |buffer: &Range<usize>| buffer.start + size + SHORT_COPY <= buffer.end;
        let is_new = object.address() >= self.plan.eden;
        let ages = is_new && (has_room(&self.aging) || (self.plan.aging.has_more() && self.renew_aging(size)));
        if !ages && !has_room(&self.tenured) {
            self.renew_tenured(size);
        }
        let address = if ages { self.aging.start } else { self.tenured.start };
        // SAFETY: the buffer has room for the object and for the excess, and the nursery has slack after its objects.
        let copy = unsafe {
            let (from, to) = (object.address() as *const u64, address as *mut u64);
            if size <= SHORT_COPY {
                from.copy_to_nonoverlapping(to, SHORT_COPY / ALIGNMENT)
            } else {
                from.copy_to_nonoverlapping(to, size / ALIGNMENT)
            }
            ObjRef::at(address)
        };
        let forwarding = (address as u64) >> REFERENCE_SHIFT << 32;
        if !self.is_racing {
            header(object).store(forwarding, Ordering::Relaxed);
        } else if let Err(found) =
            header(object).compare_exchange(word, forwarding, Ordering::Relaxed, Ordering::Relaxed)
        {
            return decode(found).err().expect("only forwarding changes a header");
        }
        if ages {
            self.aging.start += size;
        } else {
            self.tenured.start += size;
            self.plan.old.record(address..address + size);
            self.survived_again += if is_new { 0 } else { size };
        }
        let skip = if hub.reference_strength.is_some() { self.discover(copy, hub) } else { 0 };
        scan::slots(copy, hub, None, skip, |slot| self.push(slot));
        copy
    }

    #[cold]
    fn renew_aging(&mut self, size: usize) -> bool {
        self.plan.aging.give_back(&mut self.aging);
        self.aging = self.plan.aging.take(size).unwrap_or_default();
        !self.aging.is_empty()
    }

    #[cold]
    fn renew_tenured(&mut self, size: usize) {
        self.give_back_tenured();
        self.tenured = self.plan.tenured.take(size).expect("the old space has no end");
    }

    fn give_back_tenured(&mut self) {
        if let Some(filler) = self.plan.tenured.give_back(&mut self.tenured) {
            self.plan.old.record(filler);
        }
    }

    fn give_back_buffers(&mut self) {
        self.plan.aging.give_back(&mut self.aging);
        self.give_back_tenured();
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
    type Item = Slot;

    fn work(&mut self) -> &mut Work<Slot> {
        &mut self.work
    }

    fn advance(&mut self) {
        let mut steps = 0;
        while steps < QUANTUM {
            let Some(slot) = self.work.items.pop() else {
                let (Some((area, range)), before) = (self.work.next_area(), self.searched) else { return };
                self.search(area, range);
                steps += 8 + (self.searched - before) / 64;
                continue;
            };
            steps += 1;
            let Some(object) = slot.get() else { continue };
            let new = self.forward(object);
            slot.set_unmarked(Some(new));
            if slot.address() < self.plan.nursery && new.address() >= self.plan.nursery {
                cards::mark(slot.address());
            }
        }
    }

    fn fork(&mut self) -> Self {
        self.is_racing = true;
        Self { is_racing: true, ..Self::new(self.plan) }
    }

    fn join(&mut self, mut helper: Self) {
        helper.give_back_buffers();
        self.discovered.append(&mut helper.discovered);
        self.survived_again += helper.survived_again;
        self.searched += helper.searched;
    }
}

impl Reachability for Scavenger<'_> {
    fn is_live(&self, object: ObjRef) -> bool {
        match object.address() {
            address if address < self.plan.large_floor || self.is_copy(address) => true,
            // SAFETY: the address is in the large space.
            address if address < self.plan.nursery => !unsafe { large::prefix(object) }.young.load(Ordering::Relaxed),
            _ => decode(header(object).load(Ordering::Relaxed)).is_err(),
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
