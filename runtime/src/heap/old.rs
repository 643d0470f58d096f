//! The old space: objects packed from its start, with an index by which a card's objects can be found.

use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use super::cards;
use crate::object::{ObjRef, REFERENCE_SHIFT};

pub struct OldSpace {
    pub start: usize,
    pub top: usize,
    /// For each card, a reference to the object that covers its first byte.
    covering: MmapMut,
}

impl OldSpace {
    pub fn new(range: Range<usize>) -> std::io::Result<Self> {
        let covering =
            MmapOptions::new().len(range.len() / cards::SIZE * size_of::<u32>()).no_reserve_swap().map_anon()?;
        Ok(Self { start: range.start, top: range.start, covering })
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.top
    }

    #[inline(always)]
    fn entry(&mut self, address: usize) -> &mut [u8; 4] {
        &mut self.covering.as_chunks_mut().0[(address - self.start) / cards::SIZE]
    }

    /// Room for an object. The heap's budget keeps this inside the reservation.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> usize {
        let address = self.top;
        self.top += size;
        let mut card = address.next_multiple_of(cards::SIZE);
        while card < self.top {
            *self.entry(card) = ((address >> REFERENCE_SHIFT) as u32).to_ne_bytes();
            card += cards::SIZE;
        }
        address
    }

    /// The address of the object that covers the first byte of the card at `address`.
    #[inline]
    pub fn first_object(&mut self, address: usize) -> usize {
        (u32::from_ne_bytes(*self.entry(address)) as usize) << REFERENCE_SHIFT
    }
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
