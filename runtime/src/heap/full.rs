//! Full collection: marks everything reachable, then slides it, in order, to the start of the old space.
//!
//! The mark bitmap has a bit for every word of a live object. An object's new address is then the number of bits
//! before it, so headers need no room for forwarding, and one pass both updates and moves.

use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use super::references::{self, PendingList, Tracer};
use super::{Spaces, cards, large, scan};
use crate::object::raw::Slot;
use crate::object::{ALIGNMENT, ObjRef, root_cells};
use crate::{Thread, fatal, vm};

/// The marks of 64 consecutive words, and where the first live one goes.
#[derive(Clone, Copy)]
struct Block {
    marks: u64,
    destination: usize,
}

const BLOCK_BYTES: usize = 64 * ALIGNMENT;

struct Bitmap {
    base: usize,
    memory: MmapMut,
}

impl Bitmap {
    fn new(heap: Range<usize>) -> Self {
        let length = (heap.len() / BLOCK_BYTES + 1) * size_of::<Block>();
        let memory = MmapOptions::new().len(length).no_reserve_swap().map_anon();
        Self {
            base: heap.start,
            memory: memory.unwrap_or_else(|error| fatal(format_args!("cannot map the mark bitmap: {error}"))),
        }
    }

    /// The block of a heap address, and the address's bit in it.
    #[inline(always)]
    fn locate(&self, address: usize) -> (*mut Block, usize) {
        let word = (address - self.base) / ALIGNMENT;
        debug_assert!(word / 64 * size_of::<Block>() < self.memory.len());
        (self.memory.as_ptr().cast::<Block>().cast_mut().wrapping_add(word / 64), word % 64)
    }

    #[inline(always)]
    fn block(&self, address: usize) -> (Block, usize) {
        let (block, bit) = self.locate(address);
        // SAFETY: the map covers the heap, and zeros are a valid block.
        (unsafe { *block }, bit)
    }

    #[inline(always)]
    fn block_mut(&mut self, address: usize) -> (&mut Block, usize) {
        let (block, bit) = self.locate(address);
        // SAFETY: as in `block`.
        (unsafe { &mut *block }, bit)
    }

    #[inline(always)]
    fn is_marked(&self, address: usize) -> bool {
        let (block, bit) = self.block(address);
        block.marks >> bit & 1 != 0
    }

    #[inline(always)]
    fn mark(&mut self, mut range: Range<usize>) {
        while !range.is_empty() {
            let (block, bit) = self.block_mut(range.start);
            let words = (range.len() / ALIGNMENT).min(64 - bit);
            block.marks |= u64::MAX >> (64 - words) << bit;
            range.start += words * ALIGNMENT;
        }
    }

    /// The first marked address in `range`.
    #[inline(always)]
    fn next_marked(&self, mut range: Range<usize>) -> Option<usize> {
        while !range.is_empty() {
            let (block, bit) = self.block(range.start);
            if block.marks >> bit != 0 {
                return Some(range.start + (block.marks >> bit).trailing_zeros() as usize * ALIGNMENT);
            }
            range.start += (64 - bit) * ALIGNMENT;
        }
        None
    }

    fn assign_destinations(&mut self, ranges: &[Range<usize>]) {
        let mut destination = self.base;
        for address in ranges.iter().flat_map(|range| range.clone().step_by(BLOCK_BYTES)) {
            if self.block(address).0.marks != 0 {
                let (block, _) = self.block_mut(address);
                block.destination = destination;
                destination += block.marks.count_ones() as usize * ALIGNMENT;
            }
        }
    }
}

struct Collector {
    bitmap: Bitmap,
    large: Range<usize>,
    clear_soft: bool,
    work: Vec<ObjRef>,
    discovered: Vec<ObjRef>,
}

/// Leaves the nursery empty. Returns how many references in compiled frames moved.
pub fn collect(spaces: &mut Spaces, threads: &[&Thread], pending: &PendingList, clear_soft: bool) -> usize {
    let movable = [spaces.old.range(), spaces.nursery.survivors.clone(), spaces.nursery.eden()];
    let mut collector = Collector {
        bitmap: Bitmap::new(spaces.old.start..spaces.nursery.eden().end),
        large: spaces.large.floor..spaces.nursery.start,
        clear_soft,
        work: Vec::new(),
        discovered: Vec::new(),
    };

    for thread in threads {
        thread.update_roots(|object| collector.mark(object));
    }
    scan::slots_in(root_cells(false), |slot| collector.trace_fully(slot));
    pending.process(&mut collector);
    scan::slots_in(root_cells(true), |slot| slot.set_unmarked(slot.get().filter(|&object| collector.is_live(object))));
    vm().strings.sweep();
    spaces.large.sweep(true);

    collector.bitmap.assign_destinations(&movable);
    let moved = threads.iter().map(|thread| thread.update_roots(|object| collector.destination(object))).sum();
    for cells in [root_cells(false), root_cells(true)] {
        scan::slots_in(cells.clone(), |slot| collector.update(slot));
        cards::clear(cells);
    }
    for array in spaces.large.arrays() {
        scan::slots(array, &array.hub(), None, 0, |slot| collector.update(slot));
        cards::clear(array.address()..array.address() + array.size());
    }
    cards::clear(spaces.old.range());
    spaces.old.top = spaces.old.start;
    for mut range in movable {
        while let Some(address) = collector.bitmap.next_marked(range.clone()) {
            // SAFETY: a run of marks starts at an object, and nothing has been moved over it: objects only move down.
            let object = unsafe { ObjRef::at(address) };
            let size = object.size();
            scan::slots(object, &object.hub(), None, 0, |slot| collector.update(slot));
            let destination = spaces.old.allocate(size);
            if destination != address {
                // SAFETY: all that lay at the destination has been moved already, or is dead.
                unsafe { (address as *const u8).copy_to(destination as *mut u8, size) };
            }
            range.start = address + size;
        }
    }
    spaces.nursery.survivors.end = spaces.nursery.survivors.start;
    moved
}

impl Collector {
    #[inline(always)]
    fn mark(&mut self, object: ObjRef) -> ObjRef {
        if !self.is_live(object) {
            if self.large.contains(&object.address()) {
                // SAFETY: the address is in the large space, and the world is stopped.
                unsafe { large::prefix(object) }.marked = true;
            } else {
                self.bitmap.mark(object.address()..object.address() + object.size());
            }
            self.work.push(object);
        }
        object
    }

    #[inline(always)]
    fn destination(&self, object: ObjRef) -> ObjRef {
        if self.large.contains(&object.address()) {
            return object;
        }
        let (block, bit) = self.bitmap.block(object.address());
        // SAFETY: the object will be there by the end of the collection, and the result is only stored until then.
        unsafe { ObjRef::at(block.destination + (block.marks & ((1 << bit) - 1)).count_ones() as usize * ALIGNMENT) }
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        if let Some(object) = slot.get() {
            slot.set_unmarked(Some(self.destination(object)));
        }
    }
}

impl Tracer for Collector {
    #[inline(always)]
    fn is_live(&self, object: ObjRef) -> bool {
        match self.large.contains(&object.address()) {
            // SAFETY: the address is in the large space, and the world is stopped.
            true => unsafe { large::prefix(object) }.marked,
            false => self.bitmap.is_marked(object.address()),
        }
    }

    fn trace_fully(&mut self, slot: Slot) {
        slot.get().map(|object| self.mark(object));
        while let Some(object) = self.work.pop() {
            let hub = object.hub().get();
            let mut skip = 0;
            if hub
                .reference_strength
                .is_some_and(|strength| references::is_discoverable(object, strength, self.clear_soft))
            {
                self.discovered.push(object);
                skip = vm().known().referent.offset();
            }
            scan::slots(object, hub, None, skip, |slot| _ = slot.get().map(|object| self.mark(object)));
        }
    }

    fn discovered(&mut self) -> &mut Vec<ObjRef> {
        &mut self.discovered
    }
}
