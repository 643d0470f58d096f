//! The second half of a full collection: sliding the marked objects, in order, to the start of the old space.
//!
//! Long-lived objects gather there, so the *dense prefix*, in which next to nothing has died, stays as it is, and its
//! gaps become fillers. Where it refers only to itself it is not even read.
//!
//! Threads take chunks in order. Each updates its chunk's references, which needs only the marks, and then moves the
//! objects once every earlier chunk that lay at their destination has gone.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::mark_bitmap::{CHUNK_SIZE, Marks};
use super::old::{self, OldSpace, objects_in};
use super::{scan, workers};
use crate::object::ObjRef;
use crate::object::raw::Slot;
use crate::vm;

/// At most one part in this many of the dense prefix is dead.
const DENSITY: usize = 32;
/// The chunks that repay starting a thread.
const CHUNKS_PER_THREAD: usize = 32;

pub struct Compaction<'a> {
    marks: &'a Marks,
    old: &'a OldSpace,
    large: Range<usize>,
    /// The end of the dense prefix, which is the start of a chunk.
    dense_end: usize,
    /// The chunks of the dense prefix that have gaps.
    gappy: Vec<usize>,
    /// The chunks that have something to update or to move, in order, and whether each is done.
    chunks: Vec<(usize, AtomicBool)>,
    /// Where the live objects of each movable range will end.
    pub ends: [usize; 3],
}

impl<'a> Compaction<'a> {
    /// Decides where everything goes. The dense prefix may keep up to `slack` dead bytes.
    pub fn plan(
        marks: &'a Marks,
        old: &'a OldSpace,
        movable: [Range<usize>; 3],
        large: Range<usize>,
        slack: usize,
    ) -> Self {
        let (mut dense_end, mut dead, mut gappy) = (old.start, 0, Vec::new());
        for chunk in (old.start..old.top / CHUNK_SIZE * CHUNK_SIZE).step_by(CHUNK_SIZE) {
            let gaps = CHUNK_SIZE - marks.live_bytes(chunk);
            dead += gaps;
            if dead > slack.min(old.range().len() / DENSITY) {
                break;
            }
            gappy.extend((gaps > 0).then_some(chunk));
            if dead <= (chunk - old.start) / DENSITY && gaps < CHUNK_SIZE / 2 {
                dense_end = chunk + CHUNK_SIZE;
            }
        }
        gappy.retain(|&chunk| chunk < dense_end);

        let (mut chunks, mut end) = (Vec::new(), dense_end);
        let ends = movable.map(|range| {
            for chunk in range.step_by(CHUNK_SIZE) {
                if chunk >= dense_end {
                    end = marks.assign_destinations(chunk, end);
                }
                chunks.extend(marks.reaches(chunk, dense_end).then(|| (chunk, AtomicBool::new(false))));
            }
            end
        });
        Self { marks, old, large, dense_end, gappy, chunks, ends }
    }

    #[inline(always)]
    fn may_move(&self, object: ObjRef) -> bool {
        object.address() >= self.dense_end && !self.large.contains(&object.address())
    }

    /// Where a live object is after this collection.
    #[inline(always)]
    pub fn destination(&self, object: ObjRef) -> ObjRef {
        // SAFETY: the object will be there by the end of the collection, and the result is only stored until then.
        if self.may_move(object) { unsafe { ObjRef::at(self.marks.destination(object.address())) } } else { object }
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        if let Some(object) = slot.get().filter(|&object| self.may_move(object)) {
            slot.set_unmarked(Some(self.destination(object)));
        }
    }

    /// Moves the objects, and updates the references in them and in `slots`.
    pub fn run(&self, slots: impl Iterator<Item = Range<usize>>) {
        let pieces =
            |slots: Range<usize>| slots.clone().step_by(CHUNK_SIZE).map(move |at| at..slots.end.min(at + CHUNK_SIZE));
        let slots: Vec<_> = slots.flat_map(pieces).collect();
        let [next_gappy, next_slots, next_chunk] = [0; 3].map(AtomicUsize::new);
        let take = |next: &AtomicUsize| next.fetch_add(1, Ordering::Relaxed);
        let work = || {
            while let Some(slots) = slots.get(take(&next_slots)) {
                scan::slots_in(slots.clone(), |slot| self.update(slot));
            }
            while let Some(&chunk) = self.gappy.get(take(&next_gappy)) {
                self.fill_gaps(chunk);
            }
            let mut earlier = self.chunks.as_slice();
            while let Some((chunk, done)) = self.chunks.get(take(&next_chunk)) {
                self.compact(*chunk, &mut earlier);
                done.store(true, Ordering::Release);
            }
        };
        let per_thread = if vm().config.heap.collect_every.is_some() { 2 } else { CHUNKS_PER_THREAD };
        let wanted = (slots.len() + self.chunks.len()) / per_thread;
        let threads = if wanted > 1 { wanted.min(workers::available()) } else { 1 };
        workers::run((1..threads).map(|_| work), work);
    }

    fn fill_gaps(&self, chunk: usize) {
        for gap in self.marks.runs(chunk..chunk + CHUNK_SIZE, false) {
            // SAFETY: the gap is not marked, and nothing moves into the dense prefix.
            unsafe { old::fill(gap.clone()) };
            self.old.record(gap);
        }
    }

    /// `earlier` are the chunks that this thread has not yet seen done.
    fn compact(&self, chunk: usize, earlier: &mut &[(usize, AtomicBool)]) {
        let own = self.marks.own_start(chunk)..self.marks.own_start(chunk + CHUNK_SIZE);
        let mut runs = self.marks.runs(own.clone(), true).peekable();
        let moves = chunk >= self.dense_end;
        let start = runs.peek().filter(|_| moves).map_or(0, |run| self.marks.destination(run.start));
        let mut end = start;
        for run in runs {
            for object in objects_in(run) {
                let hub = object.hub().get();
                scan::slots(object, hub, None, 0, |slot| self.update(slot));
                if moves {
                    let size = object.size_with(hub);
                    self.old.record(end..end + size);
                    end += size;
                }
            }
        }
        if !moves {
            return;
        }
        while let Some((_, done)) = earlier.first().filter(|(other, _)| *other < end.min(chunk)) {
            workers::wait_until(|| done.load(Ordering::Acquire));
            *earlier = &earlier[1..];
        }
        self.marks.runs(own, true).fold(start, |destination, run| {
            if destination != run.start {
                // SAFETY: objects only move down, and all that lay at the destination has been moved, or is dead.
                unsafe { (run.start as *const u8).copy_to(destination as *mut u8, run.len()) };
            }
            destination + run.len()
        });
    }
}
