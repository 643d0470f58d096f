//! The card table: one byte for every 512 bytes of the heap and of the root tables.
//!
//! Every store of a reference marks the card of the *slot* written. So between collections, each slot outside the
//! nursery that points to a young object lies in a marked card.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::memory::CARDS;

pub const SHIFT: u32 = 9;
pub const SIZE: usize = 1 << SHIFT;
pub const MARKED: u8 = 1;

#[inline(always)]
fn card(address: usize) -> *mut u8 {
    (CARDS.start + (address >> SHIFT)) as *mut u8
}

#[inline(always)]
pub fn mark(address: usize) {
    // SAFETY: the table covers every address at which a reference can be stored.
    unsafe { AtomicU8::from_ptr(card(address)) }.store(MARKED, Ordering::Relaxed);
}

#[inline]
pub fn mark_range(range: Range<usize>) {
    fill(range, MARKED);
}

pub(super) fn clear(range: Range<usize>) {
    fill(range, 0);
}

#[inline]
fn fill(range: Range<usize>, value: u8) {
    if !range.is_empty() {
        // SAFETY: as in `mark`.
        unsafe { card(range.start).write_bytes(value, ((range.end - 1) >> SHIFT) - (range.start >> SHIFT) + 1) };
    }
}

pub(super) fn is_marked(address: usize) -> bool {
    // SAFETY: as in `mark`.
    unsafe { *card(address) != 0 }
}

/// Clears each run of marked cards that overlaps `range`, and visits the overlap. The world must be stopped.
#[inline]
pub(super) fn drain(range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    const STRIDE: usize = size_of::<u128>() * SIZE;
    let mut at = range.start / SIZE * SIZE;
    while at < range.end {
        // SAFETY: the table is aligned, and so holds the whole word.
        if at.is_multiple_of(STRIDE) && unsafe { *card(at).cast::<u128>() } == 0 {
            at += STRIDE;
        } else if is_marked(at) {
            let start = at;
            while at < range.end && is_marked(at) {
                at += SIZE;
            }
            clear(start..at);
            visit(start.max(range.start)..at.min(range.end));
        } else {
            at += SIZE;
        }
    }
}
