//! What a full collection knows of the objects that may move.
//!
//! The bitmap has a bit for every word of a live object. An object's new address is then a count of the bits before it,
//! so headers need no room for forwarding. The heap is also cut into *chunks*, each of which one thread compacts.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use memmap2::{MmapOptions, MmapRaw};

use crate::memory::{self, HEAP, HUGE_PAGE};
use crate::object::ALIGNMENT;
use crate::{arch, fatal};

pub const CHUNK_SIZE: usize = 256 << 10;
const BLOCK_SIZE: usize = 64 * ALIGNMENT;

/// The marks of 64 consecutive words, and where the first live one goes.
struct Block {
    marks: AtomicU64,
    destination: AtomicUsize,
}

struct Chunk {
    /// The end of the live object that runs into this chunk from an earlier one, or 0.
    overhang: AtomicUsize,
    /// No live object that starts here lies in a later chunk than this, or refers to one. 0 if there are none.
    reach: AtomicU32,
}

/// A table that is indexed from address 0, and takes up memory only where it is used.
fn table<T>(len: usize) -> MmapRaw {
    let memory =
        MmapOptions::new().len((len * size_of::<T>()).next_multiple_of(HUGE_PAGE)).no_reserve_swap().map_anon();
    memory.unwrap_or_else(|error| fatal(format_args!("cannot map the collector's tables: {error}"))).into()
}

/// Every address passed to its methods must be at most the end of the last of the ranges that it was made for.
pub struct Marks {
    blocks: MmapRaw,
    chunks: MmapRaw,
}

impl Marks {
    pub fn new(movable: &[Range<usize>]) -> Self {
        let end = movable.last().map_or(HEAP.start, |range| range.end) + 2 * CHUNK_SIZE;
        let marks = Self { blocks: table::<Block>(end / BLOCK_SIZE), chunks: table::<Chunk>(end / CHUNK_SIZE) };
        for range in movable {
            let [start, end] = [range.start, range.end].map(|at| std::ptr::from_ref(marks.block(at).0) as usize);
            if end - start >= HUGE_PAGE {
                memory::prefer_huge_pages(start / HUGE_PAGE * HUGE_PAGE..end.next_multiple_of(HUGE_PAGE));
            }
        }
        marks
    }

    /// The block of an address, and the address's bit in it.
    #[inline(always)]
    fn block(&self, address: usize) -> (&Block, usize) {
        debug_assert!(address / BLOCK_SIZE < self.blocks.len() / size_of::<Block>());
        // SAFETY: the table covers the address, and zeros are a valid block.
        (unsafe { &*self.blocks.as_ptr().cast::<Block>().add(address / BLOCK_SIZE) }, address / ALIGNMENT % 64)
    }

    #[inline(always)]
    fn chunk(&self, address: usize) -> &Chunk {
        debug_assert!(address / CHUNK_SIZE < self.chunks.len() / size_of::<Chunk>());
        // SAFETY: as in `block`.
        unsafe { &*self.chunks.as_ptr().cast::<Chunk>().add(address / CHUNK_SIZE) }
    }

    #[inline(always)]
    pub fn prefetch(&self, address: usize) {
        arch::prefetch(std::ptr::from_ref(self.block(address).0) as usize);
    }

    #[inline(always)]
    pub fn is_marked(&self, address: usize) -> bool {
        let (block, bit) = self.block(address);
        block.marks.load(Relaxed) >> bit & 1 != 0
    }

    /// Marks an object that was not marked a moment ago. Returns false if another thread has just done so.
    #[inline(always)]
    pub fn mark(&self, object: Range<usize>, is_racing: bool) -> bool {
        let (block, bit) = self.block(object.start);
        let words = object.len() / ALIGNMENT;
        let bits = u64::MAX >> (64 - words.min(64)) << bit;
        if !is_racing {
            block.marks.store(block.marks.load(Relaxed) | bits, Relaxed);
        } else if block.marks.fetch_update(Relaxed, Relaxed, |old| (old & bits == 0).then_some(old | bits)).is_err() {
            return false;
        }
        if bit + words > 64 {
            self.mark_rest(object.start + (64 - bit) * ALIGNMENT..object.end);
        }
        true
    }

    /// Marks the part of an object that lies beyond its first block.
    #[inline(never)]
    fn mark_rest(&self, rest: Range<usize>) {
        for address in rest.clone().step_by(BLOCK_SIZE) {
            let words = ((rest.end - address) / ALIGNMENT).min(64);
            self.block(address).0.marks.fetch_or(u64::MAX >> (64 - words), Relaxed);
            if address.is_multiple_of(CHUNK_SIZE) {
                self.chunk(address).overhang.store(rest.end, Relaxed);
            }
        }
    }

    /// Every marked object must be noted, with an address that is at least its own and those that it holds.
    #[inline(always)]
    pub fn note_reach(&self, object: usize, highest: usize) {
        let (reach, highest) = (&self.chunk(object).reach, (highest / CHUNK_SIZE) as u32);
        if highest > reach.load(Relaxed) {
            reach.fetch_max(highest, Relaxed);
        }
    }

    /// Whether an object that starts in the chunk may lie at or above `boundary`, a chunk's start, or refer to one that
    /// does.
    pub fn reaches(&self, chunk: usize, boundary: usize) -> bool {
        self.chunk(chunk).reach.load(Relaxed) as usize >= boundary / CHUNK_SIZE
    }

    /// Where the objects that belong to earlier chunks end, or the chunk's start if that is later.
    pub fn own_start(&self, chunk: usize) -> usize {
        self.chunk(chunk).overhang.load(Relaxed).max(chunk)
    }

    /// The blocks of a chunk, unless it is known to have no marks.
    #[inline(always)]
    fn blocks_of(&self, chunk: usize) -> impl Iterator<Item = &Block> {
        let is_used = self.reaches(chunk, chunk) || self.own_start(chunk) > chunk;
        (0..if is_used { CHUNK_SIZE / BLOCK_SIZE } else { 0 })
            .map(move |index| self.block(chunk + index * BLOCK_SIZE).0)
    }

    pub fn live_bytes(&self, chunk: usize) -> usize {
        self.blocks_of(chunk).map(|block| arch::count_ones(block.marks.load(Relaxed))).sum::<usize>() * ALIGNMENT
    }

    /// Sends the chunk's live words to `destination` and on, and returns where they end.
    pub fn assign_destinations(&self, chunk: usize, destination: usize) -> usize {
        self.blocks_of(chunk).fold(destination, |destination, block| {
            let words = arch::count_ones(block.marks.load(Relaxed));
            if words > 0 {
                block.destination.store(destination, Relaxed);
            }
            destination + words * ALIGNMENT
        })
    }

    #[inline(always)]
    pub fn destination(&self, address: usize) -> usize {
        let (block, bit) = self.block(address);
        block.destination.load(Relaxed) + arch::count_ones(block.marks.load(Relaxed) & ((1 << bit) - 1)) * ALIGNMENT
    }

    /// The first address in `range` that is `marked`, or not, or else the range's end.
    #[inline(always)]
    fn next(&self, mut range: Range<usize>, marked: bool) -> usize {
        while !range.is_empty() {
            let (block, bit) = self.block(range.start);
            let found = (block.marks.load(Relaxed) ^ if marked { 0 } else { u64::MAX }) >> bit;
            if found != 0 {
                return range.end.min(range.start + found.trailing_zeros() as usize * ALIGNMENT);
            }
            range.start += (64 - bit) * ALIGNMENT;
        }
        range.end
    }

    /// The longest stretches of `range` that are `marked`, or not.
    #[inline(always)]
    pub fn runs(&self, mut range: Range<usize>, marked: bool) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.next(range.clone(), marked);
            range.start = self.next(start..range.end, !marked);
            (start < range.end).then_some(start..range.start)
        })
    }
}
