//! Running totals of the heap's work, for the management beans.

use std::time::Duration;

use super::Heap;

#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorTotals {
    pub count: u64,
    pub time: Duration,
}

/// Sizes are in bytes, and as of the last collection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub minor: CollectorTotals,
    pub full: CollectorTotals,
    pub peak: usize,
    pub left_by_last_collection: usize,
    reclaimed: usize,
}

impl Statistics {
    pub(super) fn record(&mut self, full: bool, before: usize, after: usize, time: Duration) {
        let totals = if full { &mut self.full } else { &mut self.minor };
        totals.count += 1;
        totals.time += time;
        self.peak = self.peak.max(before);
        self.left_by_last_collection = after;
        self.reclaimed += before.saturating_sub(after);
    }
}

impl Heap {
    pub fn statistics(&self) -> Statistics {
        self.spaces.lock().statistics
    }

    pub fn reset_peak(&self) {
        self.spaces.lock().statistics.peak = 0;
    }

    /// All the bytes ever handed out to threads.
    pub fn allocated_bytes(&self) -> usize {
        let spaces = self.spaces.lock();
        spaces.statistics.reclaimed + spaces.used()
    }
}
