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
mod census;
mod compact;
mod full;
mod large;
mod mark;
mod mark_bitmap;
mod minor;
mod nursery;
mod old;
mod policy;
mod references;
mod scan;
mod statistics;
mod verify;
mod workers;

use std::num::NonZeroUsize;
use std::time::Instant;

pub(crate) use allocate::Tlab;
pub use allocate::ZEROING_SLACK;
use large::LargeSpace;
use nursery::Nursery;
use old::OldSpace;
use parking_lot::Mutex;
use policy::{Occupancy, Policy};
use references::PendingList;
pub use statistics::{Collection, CollectorTotals, Generations, Statistics};

use crate::events::Event;
use crate::memory::{self, HEAP, HUGE_PAGE};
use crate::{StartError, Thread, vm};

pub const MAX_SIZE: usize = 29 << 30;
pub const MIN_SIZE: usize = 2 << 20;
const SMALL_HEAP: usize = 128 << 20;

#[derive(Clone, Debug)]
pub struct Config {
    pub max_size: usize,
    /// No full collection is due to growth before the old generation has this size.
    pub initial_size: usize,
    /// A fixed size for eden.
    pub nursery_size: Option<usize>,
    /// The most threads that work on one collection, if not one for each processor.
    pub threads: Option<NonZeroUsize>,
    /// For testing: collect whenever about this many bytes have been allocated, and make some collections full.
    pub collect_every: Option<usize>,
    pub verify: bool,
    /// End the process with status 3 instead of throwing `OutOfMemoryError` for a full heap.
    pub exits_when_full: bool,
}

impl Config {
    /// The limit that is `percentage` of `memory`, or else of what the process may use. The default is a quarter, or a
    /// half of very little.
    pub fn max_size_for(memory: Option<usize>, percentage: Option<f64>) -> usize {
        let memory = memory.unwrap_or_else(memory::available);
        let default = (memory / 4).max((memory / 2).min(SMALL_HEAP));
        let size = percentage.map_or(default, |percentage| (memory as f64 * percentage / 100.0) as usize);
        (size / memory::PAGE * memory::PAGE).clamp(MIN_SIZE, MAX_SIZE)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_size: SMALL_HEAP,
            initial_size: 0,
            nursery_size: None,
            threads: None,
            collect_every: None,
            verify: false,
            exits_when_full: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effort {
    Minor,
    Full,
    /// Full, and asked for by the program.
    Requested,
    /// Full, clearing soft references and leaving no gap.
    Last,
}

/// What a collection found. Sizes are in bytes.
#[derive(Default)]
struct Outcome {
    /// What was live of the nursery, and of that, what had survived a collection before.
    young_live: usize,
    survived_again: usize,
    /// The marked cards.
    searched: usize,
    moved_from_compiled_frames: usize,
}

struct Spaces {
    old: OldSpace,
    large: LargeSpace,
    nursery: Nursery,
    policy: Policy,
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

    fn occupancy(&self) -> Occupancy {
        let (eden, survivors) = (self.nursery.eden().len(), self.nursery.survivors.len());
        Occupancy { eden, survivors, old: self.old.range().len(), large: self.large.bytes }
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
        let policy = Policy::new(config);
        // The spare addresses absorb the fragmentation of the large space.
        let tenured_extent = (3 * config.max_size).next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
        let end = (HEAP.start + tenured_extent + Nursery::extent(policy.max_eden)).min(HEAP.end);
        let nursery = Nursery::new(end - Nursery::extent(policy.max_eden)..end, policy.eden_size(config.max_size));
        memory::reserve(HEAP.start..end)?;
        let spaces = Spaces {
            old: OldSpace::new(HEAP.start..nursery.start)?,
            large: LargeSpace::new(nursery.start),
            nursery,
            policy,
            collections: 0,
            statistics: Statistics::default(),
        };
        // A small program uses only a little of each space's first huge page.
        memory::prefer_huge_pages(HEAP.start + HUGE_PAGE..spaces.nursery.start - HUGE_PAGE);
        spaces.nursery.prefer_huge_pages();
        Ok(Self { config: config.clone(), spaces: Mutex::new(spaces), pending: PendingList::new() })
    }

    pub fn max_size(&self) -> usize {
        self.config.max_size
    }

    /// The bytes that can be in use before the heap next grows.
    pub fn capacity(&self) -> usize {
        let spaces = self.spaces.lock();
        (spaces.policy.full_threshold.max(spaces.tenured()) + spaces.nursery.eden_size())
            .min(self.max_size())
            .max(spaces.used())
    }

    pub fn used(&self) -> usize {
        self.spaces.lock().used()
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
        (self.max_size() / 64).max(policy::MIN_EDEN)
    }

    /// Collects with at least `effort`, and more if that leaves too little room.
    fn collect(&self, spaces: &mut Spaces, threads: &[&Thread], mut effort: Effort) {
        const FULL_EVERY: u64 = 16;
        let is_stressed = self.config.collect_every.is_some() && spaces.collections % FULL_EVERY == FULL_EVERY - 1;
        if is_stressed || spaces.policy.prefers_full(spaces.occupancy()) {
            effort = effort.max(Effort::Full);
        }
        self.collect_once(spaces, threads, effort);
        if effort == Effort::Minor
            && (spaces.tenured() > spaces.policy.full_threshold || self.budget(spaces) < 2 * self.min_budget())
        {
            self.collect_once(spaces, threads, Effort::Full);
        }
    }

    fn collect_once(&self, spaces: &mut Spaces, threads: &[&Thread], effort: Effort) {
        let (began, before, found) = (Instant::now(), spaces.generations(), spaces.occupancy());
        let allocating = threads.iter().filter(|thread| thread.tlab.retire()).count();
        vm().monitors.deflate_idle();
        let outcome = if effort == Effort::Minor {
            let survivor_room = spaces.policy.survivor_room(spaces.nursery.eden_size());
            minor::collect(spaces, threads, &self.pending, survivor_room)
        } else {
            // Gaps must not be what makes the heap full.
            let slack = if effort == Effort::Last { 0 } else { self.max_size().saturating_sub(before.total()) / 8 };
            full::collect(spaces, threads, &self.pending, effort == Effort::Last, slack)
        };
        if effort == Effort::Minor || (effort == Effort::Full && found.eden > 0) {
            spaces.policy.observe_nursery(found, &outcome, threads.len(), allocating);
        } else if effort == Effort::Requested {
            spaces.policy.shrink_to_fit(spaces.tenured());
        }
        if effort != Effort::Minor {
            let growth =
                spaces.policy.observe_old(found, spaces.old.range().len() - outcome.young_live, spaces.tenured());
            let keep = growth.min(self.max_size().saturating_sub(spaces.tenured()));
            spaces.large.trim(keep);
            spaces.old.trim(keep);
        }
        spaces.collections += 1;
        spaces.nursery.reset(spaces.policy.eden_size(self.budget(spaces)));
        if self.config.verify {
            verify::check(spaces, threads);
        }
        let (full, after, time) = (effort != Effort::Minor, spaces.generations(), began.elapsed());
        let was_requested = effort == Effort::Requested;
        spaces.statistics.record(full, Collection { began, time, was_requested, before, after });
        let (before, after) = (before.total(), after.total());
        let Outcome { moved_from_compiled_frames, .. } = outcome;
        vm().events.emit(Event::Collected { full, before, after, moved_from_compiled_frames, time });
    }
}

impl Thread {
    /// `System.gc`.
    pub fn collect_garbage(&self) {
        self.collect(Effort::Requested);
    }

    pub(crate) fn collect_fully(&self) {
        self.collect(Effort::Full);
    }

    fn collect(&self, effort: Effort) {
        let heap = &vm().heap;
        self.stop_world(|threads| heap.collect(&mut heap.spaces.lock(), threads, effort));
    }
}
