//! The nursery: two survivor spaces and then eden, and the policy that sizes them.
//!
//! Eden starts small enough to stay in the processor's caches. It grows when much survives, since objects then need
//! longer to die, and shrinks again when little does.

use std::ops::Range;

use super::large;
use crate::memory::PAGE;

const INITIAL_EDEN: usize = 4 << 20;
/// About what a processor's last-level cache keeps.
const CACHED_EDEN: usize = 12 << 20;
const MAX_EDEN: usize = 256 << 20;
/// Room for any object that is not large.
pub const MIN_EDEN: usize = large::THRESHOLD;

pub struct Nursery {
    pub start: usize,
    /// The reserved size of eden, and of each survivor space.
    capacity: usize,
    /// The size that the policy wants, within `bounds`. The heap's budget may allow less.
    wanted: usize,
    bounds: Range<usize>,
    /// The free part of eden.
    free: Range<usize>,
    /// The objects that have survived once.
    pub survivors: Range<usize>,
}

impl Nursery {
    /// A nursery that ends at or below `ceiling`, for a heap of at most `max_heap` bytes.
    pub fn new(ceiling: impl FnOnce(usize) -> usize, max_heap: usize, fixed_size: Option<usize>) -> Self {
        let fit = |size: usize| size.min(max_heap / 3).clamp(MIN_EDEN, MAX_EDEN).next_multiple_of(PAGE);
        let bounds = fit(fixed_size.unwrap_or(INITIAL_EDEN))..fit(fixed_size.unwrap_or(MAX_EDEN));
        let capacity = (bounds.end + PAGE).next_multiple_of(2 << 20);
        let start = ceiling(3 * capacity) - 3 * capacity;
        let eden = start + 2 * capacity;
        Self { start, capacity, wanted: bounds.start, free: eden..eden + bounds.start, bounds, survivors: start..start }
    }

    pub fn eden_start(&self) -> usize {
        self.start + 2 * self.capacity
    }

    pub fn end(&self) -> usize {
        self.eden_start() + self.capacity
    }

    /// The used part of eden.
    pub fn eden(&self) -> Range<usize> {
        self.eden_start()..self.free.start
    }

    pub fn eden_size(&self) -> usize {
        self.free.end - self.eden_start()
    }

    pub fn used(&self) -> usize {
        self.eden().len() + self.survivors.len()
    }

    pub fn spare_survivor_space(&self) -> Range<usize> {
        let start = if self.survivors.start == self.start { self.start + self.capacity } else { self.start };
        start..start + self.eden_size() / 2
    }

    /// At least `size` bytes of eden, and up to `preferred`.
    pub fn take(&mut self, size: usize, preferred: usize) -> Option<Range<usize>> {
        let taken = self.free.start..self.free.end.min(self.free.start + preferred.max(size));
        (taken.len() >= size).then(|| {
            self.free.start = taken.end;
            taken
        })
    }

    /// Learns from a minor collection that copied `copied` bytes.
    pub fn adapt(&mut self, copied: usize) {
        // Beyond the cache every allocation misses, so it takes much more copying to make growth pay.
        let (grow, shrink) = if self.wanted < CACHED_EDEN { (48, 512) } else { (8, 32) };
        let wanted = match self.eden().len().max(self.wanted) / copied.max(1) {
            allocated_per_copied if allocated_per_copied < grow => 2 * self.wanted,
            allocated_per_copied if allocated_per_copied < shrink => self.wanted,
            _ => self.wanted - self.wanted / 8,
        };
        self.wanted = wanted.next_multiple_of(PAGE).clamp(self.bounds.start, self.bounds.end);
    }

    /// Empties eden, leaving half as much again of `budget` for its survivors.
    pub fn reset(&mut self, budget: usize) {
        let size = self.wanted.min(budget / 3 * 2 / PAGE * PAGE).max(MIN_EDEN);
        self.free = self.eden_start()..self.eden_start() + size;
    }
}
