//! Large arrays, which never move. They take whole pages, from the top of the old space's range downwards.
//!
//! A large array is *young* until it survives a collection, so a short-lived one is freed by a minor collection.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::cards;
use crate::memory::{self, FreeRuns, PAGE};
use crate::object::ObjRef;

/// Precedes each array.
#[repr(C, align(64))]
pub struct Prefix {
    pub young: AtomicBool,
    pub marked: AtomicBool,
}

/// Arrays of at least this many bytes are large.
pub const THRESHOLD: usize = 4 * PAGE;

pub struct LargeSpace {
    /// No large array lies below this.
    pub floor: usize,
    /// Pages from here up have been used, and are no longer known to be zero.
    touched: usize,
    free: FreeRuns,
    /// The pages of each array.
    runs: Vec<Range<usize>>,
    pub bytes: usize,
    pub young_bytes: usize,
}

/// # Safety
/// The object must be a large array.
#[inline]
pub unsafe fn prefix<'a>(object: ObjRef) -> &'a Prefix {
    // SAFETY: the caller's promise.
    unsafe { &*(object.address() as *const Prefix).sub(1) }
}

fn array_in(run: &Range<usize>) -> ObjRef {
    // SAFETY: a run holds an array behind its prefix.
    unsafe { ObjRef::at(run.start + size_of::<Prefix>()) }
}

pub fn footprint(size: usize) -> usize {
    (size_of::<Prefix>() + size).next_multiple_of(PAGE)
}

impl LargeSpace {
    pub fn new(ceiling: usize) -> Self {
        Self { floor: ceiling, touched: ceiling, free: FreeRuns::default(), runs: Vec::new(), bytes: 0, young_bytes: 0 }
    }

    /// The address for an array of `size` bytes no lower than `lowest`, and the part of it that needs zeroing.
    pub fn allocate(&mut self, size: usize, lowest: usize) -> Option<(usize, Range<usize>)> {
        let length = footprint(size);
        let start = match self.free.take(length) {
            Some(start) => start,
            None => {
                self.floor = self.floor.checked_sub(length).filter(|&floor| floor >= lowest)?;
                self.floor
            }
        };
        // SAFETY: the run is reserved, aligned and now ours.
        unsafe { (start as *mut Prefix).write(Prefix { young: true.into(), marked: false.into() }) };
        self.runs.push(start..start + length);
        self.bytes += length;
        self.young_bytes += length;
        let address = start + size_of::<Prefix>();
        let dirty = address.max(self.touched)..address + size;
        self.touched = self.touched.min(start);
        Some((address, dirty))
    }

    pub fn arrays(&self) -> impl Iterator<Item = ObjRef> {
        self.runs.iter().map(array_in)
    }

    /// Frees the arrays that are still young or, after a full collection, unmarked.
    pub fn sweep(&mut self, full: bool) {
        for run in std::mem::take(&mut self.runs) {
            // SAFETY: the array is large.
            let prefix = unsafe { prefix(array_in(&run)) };
            let (young, marked) = (prefix.young.swap(false, Relaxed), prefix.marked.swap(false, Relaxed));
            if if full { marked } else { !young } {
                self.runs.push(run);
            } else {
                self.free_run(run);
            }
        }
        self.young_bytes = 0;
    }

    fn free_run(&mut self, run: Range<usize>) {
        self.bytes -= run.len();
        cards::clear(run.clone());
        self.free.add(run);
        self.floor = self.free.take_at(self.floor).unwrap_or(self.floor);
    }

    /// Gives back all free pages but the `keep` bytes that are next to be used.
    pub fn trim(&mut self, keep: usize) {
        let mut keep = keep;
        for Range { start, end } in self.free.iter() {
            let kept = keep.min(end - start);
            // SAFETY: the run is free.
            unsafe { memory::release(start..end - kept) };
            keep -= kept;
        }
        let kept = self.floor.saturating_sub(keep.next_multiple_of(PAGE));
        if self.touched < kept {
            // SAFETY: the pages are below every array, and the old space is kept below `lowest_used`.
            unsafe { memory::release(self.touched..kept) };
            self.touched = kept;
        }
    }

    /// The old space must stay below this.
    pub fn lowest_used(&self) -> usize {
        self.touched
    }
}
