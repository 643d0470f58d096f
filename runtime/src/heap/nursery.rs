//! The nursery: two survivor spaces and then eden, each with addresses for the largest eden.

use std::ops::Range;

use crate::memory::{self, HUGE_PAGE, PAGE};

const USED_BY_BOOT: usize = 6 * PAGE;

pub struct Nursery {
    pub start: usize,
    /// The reserved size of eden, and of each survivor space.
    capacity: usize,
    /// The free part of eden.
    free: Range<usize>,
    /// The objects that have survived once.
    pub survivors: Range<usize>,
    /// The largest that eden has been since pages were last given back.
    touched: usize,
    /// Whether eden still starts with small pages, as suits a program that never fills it.
    is_first_round: bool,
}

impl Nursery {
    /// The addresses needed for an eden of up to `max_eden` bytes.
    pub fn extent(max_eden: usize) -> usize {
        3 * (max_eden + PAGE).next_multiple_of(HUGE_PAGE)
    }

    pub fn new(range: Range<usize>, eden_size: usize) -> Self {
        let (start, capacity) = (range.start, range.len() / 3);
        let eden = start + 2 * capacity;
        Self {
            start,
            capacity,
            free: eden..eden + eden_size,
            survivors: start..start,
            touched: eden_size,
            is_first_round: true,
        }
    }

    pub fn prefer_huge_pages(&self) {
        for start in (self.start..self.end()).step_by(self.capacity) {
            memory::prefer_huge_pages(start + HUGE_PAGE..start + self.capacity);
        }
        memory::populate(self.eden_start()..self.eden_start() + self.eden_size().min(USED_BY_BOOT));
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

    /// The start of the survivor space that is empty.
    pub fn spare_survivor_space(&self) -> usize {
        if self.survivors.start == self.start { self.start + self.capacity } else { self.start }
    }

    /// At least `size` bytes of eden, and up to `preferred`.
    pub fn take(&mut self, size: usize, preferred: usize) -> Option<Range<usize>> {
        let taken = self.free.start..self.free.end.min(self.free.start + preferred.max(size));
        (taken.len() >= size).then(|| {
            self.free.start = taken.end;
            taken
        })
    }

    /// Empties eden and gives it a new size. Once that has halved, the pages beyond it go back to the system.
    pub fn reset(&mut self, size: usize) {
        self.free = self.eden_start()..self.eden_start() + size;
        if std::mem::take(&mut self.is_first_round) {
            let small_pages = self.eden_start()..self.eden_start() + HUGE_PAGE;
            memory::prefer_huge_pages(small_pages.clone());
            // SAFETY: eden is empty.
            unsafe { memory::release(small_pages) };
        }
        self.touched = self.touched.max(size);
        if size <= self.touched / 2 {
            self.touched = size;
            for start in (self.start..self.end()).step_by(self.capacity) {
                let used = if start == self.survivors.start { self.survivors.len() } else { 0 };
                let kept = used.max(if start == self.eden_start() { size } else { size / 2 });
                // SAFETY: eden is empty, and the survivors are kept.
                unsafe { memory::release(start + kept.next_multiple_of(HUGE_PAGE)..start + self.capacity) };
            }
        }
    }
}
