//! The heap: precise, generational, and collected with the world stopped.
//!
//! ```text
//! | old space →              ← large arrays | survivors | survivors | eden |
//! ```
//!
//! `-Xmx` bounds the bytes in use, not the addresses. The reservation is larger, so a collection always has room to
//! finish, and whether the heap is full is decided afterwards.

mod allocate;
pub mod cards;
mod full;
mod large;
mod minor;
mod nursery;
mod old;
mod references;
mod scan;
mod statistics;
mod verify;

use std::time::Instant;

pub(crate) use allocate::Tlab;
use large::LargeSpace;
use nursery::Nursery;
use old::OldSpace;
use parking_lot::Mutex;
use references::PendingList;
pub use statistics::{CollectorTotals, Statistics};

use crate::events::Event;
use crate::memory::{self, HEAP};
use crate::{StartError, Thread, vm};

pub const MAX_SIZE: usize = 29 << 30;
pub const MIN_SIZE: usize = 2 << 20;

/// The least that the old generation may grow by between full collections.
const MIN_GROWTH: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Config {
    pub max_size: usize,
    /// No full collection is due to growth before the old generation has this size.
    pub initial_size: usize,
    /// A fixed size for eden.
    pub nursery_size: Option<usize>,
    /// For testing: collect whenever about this many bytes have been allocated, and make some collections full.
    pub collect_every: Option<usize>,
    pub verify: bool,
}

impl Default for Config {
    fn default() -> Self {
        let max_size = (memory::available() / 4).min(MAX_SIZE);
        Self { max_size, initial_size: 0, nursery_size: None, collect_every: None, verify: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effort {
    Minor,
    Full,
    /// Full, and clearing soft references.
    Last,
}

struct Spaces {
    old: OldSpace,
    large: LargeSpace,
    nursery: Nursery,
    /// The size of the old generation at which the next collection is a full one.
    full_threshold: usize,
    collections: u64,
    statistics: Statistics,
}

impl Spaces {
    fn tenured(&self) -> usize {
        self.old.range().len() + self.large.bytes
    }

    fn used(&self) -> usize {
        self.tenured() + self.nursery.used()
    }
}

pub struct Heap {
    config: Config,
    /// Never held across a safepoint.
    spaces: Mutex<Spaces>,
    pending: PendingList,
}

impl Heap {
    pub(crate) fn new(config: &Config) -> Result<Self, StartError> {
        match config.max_size {
            size if size > MAX_SIZE => return Err(StartError::HeapTooLarge(size)),
            size if size < MIN_SIZE => return Err(StartError::HeapTooSmall(size)),
            _ => {}
        }
        // The spare addresses absorb the fragmentation of the large space.
        let end =
            |nursery: usize| (HEAP.start + (3 * config.max_size).next_multiple_of(2 << 20) + 2 * nursery).min(HEAP.end);
        let nursery = Nursery::new(end, config.max_size, config.nursery_size);
        memory::reserve(HEAP.start..nursery.end())?;
        let spaces = Spaces {
            old: OldSpace::new(HEAP.start..nursery.start)?,
            large: LargeSpace::new(nursery.start),
            nursery,
            full_threshold: config.initial_size.max(MIN_GROWTH),
            collections: 0,
            statistics: Statistics::default(),
        };
        memory::prefer_huge_pages(HEAP.start + (2 << 20)..spaces.nursery.start - (2 << 20));
        memory::prefer_huge_pages(spaces.nursery.eden_start()..spaces.nursery.end());
        Ok(Self { config: config.clone(), spaces: Mutex::new(spaces), pending: PendingList::new() })
    }

    pub fn max_size(&self) -> usize {
        self.config.max_size
    }

    /// The bytes that can be in use before the heap next grows.
    pub fn capacity(&self) -> usize {
        let spaces = self.spaces.lock();
        (spaces.full_threshold.max(spaces.tenured()) + spaces.nursery.eden_size())
            .min(self.max_size())
            .max(spaces.used())
    }

    pub fn used(&self) -> usize {
        self.spaces.lock().used()
    }

    pub fn collections(&self) -> u64 {
        self.spaces.lock().collections
    }

    pub fn has_pending_references(&self) -> bool {
        self.pending.is_filled()
    }

    /// What `-Xmx` leaves for new objects.
    fn budget(&self, spaces: &Spaces) -> usize {
        let addresses = spaces.large.lowest_used() - spaces.old.top;
        self.max_size().saturating_sub(spaces.tenured()).min(addresses).saturating_sub(spaces.nursery.survivors.len())
    }

    /// The least budget with which a program can get on, rather than do nothing but collect.
    fn min_budget(&self) -> usize {
        (self.max_size() / 64).max(nursery::MIN_EDEN)
    }

    /// Collects with at least `effort`, and more if that leaves too little room.
    fn collect(&self, spaces: &mut Spaces, threads: &[&Thread], mut effort: Effort) {
        const FULL_EVERY: u64 = 16;
        if self.config.collect_every.is_some() && spaces.collections % FULL_EVERY == FULL_EVERY - 1 {
            effort = effort.max(Effort::Full);
        }
        self.collect_once(spaces, threads, effort);
        if effort == Effort::Minor
            && (spaces.tenured() > spaces.full_threshold || self.budget(spaces) < 2 * self.min_budget())
        {
            self.collect_once(spaces, threads, Effort::Full);
        }
    }

    fn collect_once(&self, spaces: &mut Spaces, threads: &[&Thread], effort: Effort) {
        let (began, before, old_top) = (Instant::now(), spaces.used(), spaces.old.top);
        threads.iter().for_each(|thread| thread.tlab.retire());
        vm().monitors.deflate_idle();
        let moved_from_compiled_frames = if effort == Effort::Minor {
            let moved = minor::collect(spaces, threads, &self.pending);
            spaces.nursery.adapt(spaces.old.top - old_top + spaces.nursery.survivors.len());
            moved
        } else {
            let moved = full::collect(spaces, threads, &self.pending, effort == Effort::Last);
            let growth = spaces.tenured().max(MIN_GROWTH).max(spaces.nursery.eden_size());
            spaces.full_threshold = (spaces.tenured() + growth).max(self.config.initial_size);
            spaces.large.trim(growth.min(self.max_size().saturating_sub(spaces.tenured())));
            // SAFETY: the pages are above every object of the old space.
            unsafe { memory::release(spaces.old.top + growth..old_top) };
            moved
        };
        if spaces.collections == 1 {
            memory::prefer_huge_pages(spaces.nursery.start + (2 << 20)..spaces.nursery.eden_start());
        }
        spaces.collections += 1;
        let budget = self.budget(spaces);
        spaces.nursery.reset(budget);
        if self.config.verify {
            verify::check(spaces, threads);
        }
        let (full, after, time) = (effort != Effort::Minor, spaces.used(), began.elapsed());
        spaces.statistics.record(full, before, after, time);
        vm().events.emit(Event::Collected { full, before, after, moved_from_compiled_frames, time });
    }
}

impl Thread {
    /// `System.gc`.
    pub fn collect_garbage(&self) {
        let heap = &vm().heap;
        self.stop_world(|threads| heap.collect(&mut heap.spaces.lock(), threads, Effort::Full));
    }
}
