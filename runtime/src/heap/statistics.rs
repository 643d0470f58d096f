//! Running totals of the heap's work, for the management beans.

use std::time::{Duration, Instant};

use super::{Heap, Spaces};

/// A size in bytes for the nursery, and one for the old space with the large arrays.
#[derive(Clone, Copy, Debug, Default)]
pub struct Generations {
    pub young: usize,
    pub old: usize,
}

impl Generations {
    pub fn total(self) -> usize {
        self.young + self.old
    }

    fn max(self, other: Self) -> Self {
        Self { young: self.young.max(other.young), old: self.old.max(other.old) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub began: Instant,
    pub time: Duration,
    pub was_requested: bool,
    pub before: Generations,
    pub after: Generations,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorTotals {
    pub count: u64,
    pub time: Duration,
    pub last: Option<Collection>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub minor: CollectorTotals,
    pub full: CollectorTotals,
    pub used: Generations,
    pub peak: Generations,
    pub eden_size: usize,
    reclaimed: usize,
}

impl Statistics {
    pub(super) fn record(&mut self, full: bool, collection: Collection) {
        let totals = if full { &mut self.full } else { &mut self.minor };
        *totals =
            CollectorTotals { count: totals.count + 1, time: totals.time + collection.time, last: Some(collection) };
        self.peak = self.peak.max(collection.before);
        self.reclaimed += collection.before.total().saturating_sub(collection.after.total());
    }
}

impl Spaces {
    pub(super) fn generations(&self) -> Generations {
        Generations { young: self.nursery.used(), old: self.tenured() }
    }
}

impl Heap {
    pub fn statistics(&self) -> Statistics {
        let spaces = self.spaces.lock();
        let (used, eden_size) = (spaces.generations(), spaces.nursery.eden_size());
        Statistics { used, eden_size, peak: spaces.statistics.peak.max(used), ..spaces.statistics }
    }

    /// Forgets the peak of the generation that `select` names.
    pub fn reset_peak(&self, select: fn(&mut Generations) -> &mut usize) {
        *select(&mut self.spaces.lock().statistics.peak) = 0;
    }

    /// All the bytes ever handed out to threads.
    pub fn allocated_bytes(&self) -> usize {
        let spaces = self.spaces.lock();
        spaces.statistics.reclaimed + spaces.used()
    }
}
