//! The old space: objects packed from its start, with an index by which a card's objects can be found. Any gap between
//! two of them holds a *filler*, an object that nothing refers to and that refers to nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use memmap2::{MmapOptions, MmapRaw};

use super::cards;
use crate::object::{ELEMENTS_OFFSET, HUB_OFFSET, LENGTH_OFFSET, ObjRef, REFERENCE_SHIFT};
use crate::{Storage, memory, vm};

pub struct OldSpace {
    pub start: usize,
    pub top: usize,
    /// No page from here up has been used since it was last given back.
    touched: usize,
    /// For each card, a reference to the object that covers its first byte.
    covering: MmapRaw,
}

impl OldSpace {
    pub fn new(range: Range<usize>) -> std::io::Result<Self> {
        let covering =
            MmapOptions::new().len(range.len() / cards::SIZE * size_of::<u32>()).no_reserve_swap().map_anon()?.into();
        Ok(Self { start: range.start, top: range.start, touched: range.start, covering })
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.top
    }

    /// The heap's budget keeps `top` inside the reservation.
    pub fn set_top(&mut self, top: usize) {
        self.top = top;
        // A copy may run a little past its object.
        self.touched = self.touched.max(top.next_multiple_of(memory::PAGE) + memory::PAGE);
    }

    /// The large space must stay above this.
    pub fn highest_used(&self) -> usize {
        self.touched
    }

    /// Gives back the pages that lie more than `keep` bytes above the objects.
    pub fn trim(&mut self, keep: usize) {
        let kept = (self.top + keep).next_multiple_of(memory::PAGE);
        if kept < self.touched {
            // SAFETY: the pages are above every object of this space, and below the large space.
            unsafe { memory::release(kept..self.touched) };
            self.touched = kept;
        }
    }

    #[inline(always)]
    fn entry(&self, address: usize) -> &AtomicU32 {
        let index = (address - self.start) / cards::SIZE;
        assert!(index < self.covering.len() / size_of::<u32>());
        // SAFETY: the entry is inside the map, which is aligned.
        unsafe { &*self.covering.as_ptr().cast::<AtomicU32>().add(index) }
    }

    /// Enters an object in the index.
    #[inline(always)]
    pub fn record(&self, object: Range<usize>) {
        let mut card = (object.start + cards::SIZE - 1) & !(cards::SIZE - 1);
        while card < object.end {
            self.entry(card).store((object.start >> REFERENCE_SHIFT) as u32, Ordering::Relaxed);
            card += cards::SIZE;
        }
    }

    /// The address of the object that covers the first byte of the card at `address`.
    #[inline]
    pub fn first_object(&self, address: usize) -> usize {
        (self.entry(address).load(Ordering::Relaxed) as usize) << REFERENCE_SHIFT
    }
}

/// Makes a filler of a gap.
///
/// # Safety
/// The gap must be aligned heap memory that holds nothing live, and not be empty.
pub unsafe fn fill(gap: Range<usize>) {
    // SAFETY: the caller's promise.
    let (filler, known) = (unsafe { ObjRef::at(gap.start) }, vm().known());
    let class = match gap.len().checked_sub(ELEMENTS_OFFSET) {
        Some(bytes) => {
            filler.word(LENGTH_OFFSET).store(bytes as u32, Ordering::Relaxed);
            known.array_of(Storage::Byte)
        }
        None => known.object,
    };
    filler.word(HUB_OFFSET).store(class.hub().address(), Ordering::Relaxed);
}

/// The objects that are packed from `range.start` on and begin before `range.end`.
#[inline]
pub fn objects_in(range: Range<usize>) -> impl Iterator<Item = ObjRef> {
    let mut at = range.start;
    std::iter::from_fn(move || {
        // SAFETY: callers start at an object, in a space with no gaps.
        let object = (at < range.end).then(|| unsafe { ObjRef::at(at) })?;
        at += object.size();
        Some(object)
    })
}
