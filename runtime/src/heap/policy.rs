//! How large eden is, how long objects stay young, and which collections are full.
//!
//! Every decision follows from bytes, never from clocks, so a program with one thread collects alike in every run.

use super::{Config, Outcome, large};
use crate::memory::PAGE;

/// Room for any object that is not large.
pub const MIN_EDEN: usize = large::THRESHOLD;
const INITIAL_EDEN: usize = 4 << 20;
/// About what a processor's last-level cache keeps.
const CACHED_EDEN: usize = 12 << 20;
/// Beyond this, it takes much copying to justify the memory.
const AMPLE_EDEN: usize = 64 << 20;
const MAX_EDEN: usize = 256 << 20;
/// The least that the old generation may grow by between full collections.
const MIN_GROWTH: usize = 32 << 20;
/// A minor collection that copies less than this is cheaper than any full one.
const SMALL_COPY: usize = 8 << 20;
/// Stopping a thread and searching its stack costs about as much as copying this many bytes.
const THREAD_COST: usize = 4 << 10;
/// The same for each further thread that was running, and so has to be waited for and woken.
const RUNNING_THREAD_COST: usize = 64 << 10;
/// Copying a byte costs about as much as searching this many in marked cards, or as touching this many new ones.
const COPY_COST: usize = 4;

/// The sizes in bytes of the heap's parts when a collection starts.
#[derive(Clone, Copy)]
pub struct Occupancy {
    pub eden: usize,
    pub survivors: usize,
    pub old: usize,
    pub large: usize,
}

pub struct Policy {
    /// The size wanted for eden. The heap's budget may allow less.
    eden: usize,
    min_eden: usize,
    pub max_eden: usize,
    /// The work done by collections that a larger eden would have spared, in bytes copied.
    avoidable: usize,
    /// The parts that were live at the last look: of the nursery, of its survivor space, and of the old space.
    young_survival: f64,
    second_survival: f64,
    old_survival: f64,
    /// The size of the old generation at which the next collection is a full one.
    pub full_threshold: usize,
    min_full_threshold: usize,
}

fn part(live: usize, of: usize) -> f64 {
    (live as f64 / of.max(1) as f64).min(1.0)
}

impl Policy {
    pub fn new(config: &Config) -> Self {
        let fit = |size: usize| size.min(config.max_size / 3).clamp(MIN_EDEN, MAX_EDEN).next_multiple_of(PAGE);
        let min_eden = fit(config.nursery_size.unwrap_or(INITIAL_EDEN));
        Self {
            eden: min_eden,
            min_eden,
            max_eden: fit(config.nursery_size.unwrap_or(MAX_EDEN)),
            avoidable: 0,
            young_survival: 0.0,
            second_survival: 0.0,
            old_survival: 1.0,
            full_threshold: config.initial_size.max(MIN_GROWTH),
            min_full_threshold: config.initial_size,
        }
    }

    /// Leaves half as much again of `budget` for eden's survivors.
    pub fn eden_size(&self, budget: usize) -> usize {
        self.eden.min(budget / 3 * 2 / PAGE * PAGE).max(MIN_EDEN)
    }

    /// How much may stay young. While nearly all that stays survives again, only a sample does.
    pub fn survivor_room(&self, eden_size: usize) -> usize {
        eden_size / if self.second_survival > 0.8 && eden_size > CACHED_EDEN { 32 } else { 2 }
    }

    /// Whether to skip a minor collection: because a full one would have to follow, or because the old space is mostly
    /// dead, and would only keep young garbage alive.
    pub fn prefers_full(&self, heap: Occupancy) -> bool {
        let young_live = ((heap.eden + heap.survivors) as f64 * self.young_survival) as usize;
        let old_live = (heap.old as f64 * self.old_survival) as usize;
        young_live >= SMALL_COPY
            && (heap.old + heap.large + young_live > self.full_threshold || old_live <= young_live / 2)
    }

    /// Learns from a collection of any kind that found the nursery in use.
    pub fn observe_nursery(&mut self, heap: Occupancy, outcome: &Outcome, threads: usize, allocating: usize) {
        self.young_survival = part(outcome.young_live, heap.eden + heap.survivors);
        if heap.survivors > 0 {
            self.second_survival = part(outcome.survived_again, heap.survivors);
        }
        let stopping = threads * THREAD_COST + allocating.saturating_sub(1) * RUNNING_THREAD_COST;
        let work = outcome.young_live + outcome.searched / COPY_COST + stopping;
        let (grow, shrink) = match self.eden {
            ..CACHED_EDEN => (48, 512),
            CACHED_EDEN..AMPLE_EDEN => (24, 128),
            _ => (12, 64),
        };
        match self.eden / work.max(1) {
            allocated_per_copied if allocated_per_copied < grow => {
                // New pages are dear, so eden doubles only once its smallness has cost as much as they will.
                // An ample one is seldom collected, so it does not wait for a second collection as costly as this.
                self.avoidable += if self.eden >= AMPLE_EDEN { 2 * work } else { work };
                if self.avoidable >= self.eden / COPY_COST {
                    (self.eden, self.avoidable) = (2 * self.eden, 0);
                }
            }
            allocated_per_copied if allocated_per_copied < shrink => {}
            _ => (self.eden, self.avoidable) = (self.eden - self.eden / 8, 0),
        }
        self.eden = self.eden.next_multiple_of(PAGE).clamp(self.min_eden, self.max_eden);
    }

    /// Learns from a full collection, which left `old_live` of the old space and `tenured` in all. Returns by how much
    /// the old generation may grow before the next.
    pub fn observe_old(&mut self, heap: Occupancy, old_live: usize, tenured: usize) -> usize {
        self.old_survival = part(old_live, heap.old);
        let growth = tenured.max(MIN_GROWTH).max(self.eden);
        self.full_threshold = (tenured + growth).max(self.min_full_threshold);
        growth
    }

    /// A program that asks for a collection may be about to idle: eden need be no larger than what is left.
    pub fn shrink_to_fit(&mut self, live: usize) {
        self.eden = self.eden.min(live.max(MIN_GROWTH).next_multiple_of(PAGE)).max(self.min_eden);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1 << 20;

    fn policy() -> Policy {
        Policy::new(&Config { max_size: 4096 * MB, ..Config::default() })
    }

    /// Runs minor collections that each find `live` of eden, and returns eden's size afterwards.
    fn settle(policy: &mut Policy, live: impl Fn(usize) -> usize) -> usize {
        for _ in 0..200 {
            let eden = policy.eden_size(usize::MAX / 4);
            let outcome = Outcome { young_live: live(eden), ..Outcome::default() };
            policy.observe_nursery(Occupancy { eden, survivors: 0, old: 0, large: 0 }, &outcome, 1, 1);
        }
        policy.eden_size(usize::MAX / 4)
    }

    #[test]
    fn eden_follows_what_survives() {
        let mut policy = policy();
        assert_eq!(settle(&mut policy, |_| 1000), INITIAL_EDEN);
        assert_eq!(settle(&mut policy, |_| MB), 32 * MB);
        assert_eq!(settle(&mut policy, |eden| eden), MAX_EDEN);
        assert_eq!(settle(&mut policy, |_| 1000), INITIAL_EDEN);
    }

    #[test]
    fn a_dead_old_space_makes_large_collections_full() {
        let mut policy = policy();
        let heap = Occupancy { eden: settle(&mut policy, |eden| eden / 8), survivors: 0, old: 100 * MB, large: 0 };
        policy.observe_old(heap, 100 * MB, 100 * MB);
        assert!(!policy.prefers_full(heap));
        policy.observe_old(heap, MB, 100 * MB);
        assert!(policy.prefers_full(heap));
        assert!(!policy.prefers_full(Occupancy { eden: 4 * MB, ..heap }));
    }
}
