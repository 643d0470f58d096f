//! Prepares the memory that booting is sure to use. A page fault costs several times more than filling the page, and
//! faults would be a quarter of a short run.

use super::{HUGE_PAGE, METADATA, populate, prefer_huge_pages};

const METADATA_USED: usize = 768 << 10;
const MALLOC_USED: usize = HUGE_PAGE;

/// Has `malloc` grow its arenas in large steps, not by a system call for each page. It must come before any thread.
pub(crate) fn tune_malloc() {
    const STEP: i32 = 16 << 20;
    // SAFETY: `mallopt` has no preconditions.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, STEP);
        libc::mallopt(libc::M_MMAP_THRESHOLD, STEP / 2);
    }
}

/// Runs on the thread that boots, since each thread allocates from an arena of its own.
pub fn prepare_for_boot() {
    populate(METADATA.start..METADATA.start + METADATA_USED);
    // SAFETY: the block is this function's own.
    unsafe {
        // The next allocations reuse the end of this block. What lies before its first huge page is kept, untouched.
        let block = libc::malloc(HUGE_PAGE + MALLOC_USED);
        let start = (block as usize).next_multiple_of(HUGE_PAGE);
        prefer_huge_pages(start..start + MALLOC_USED);
        std::hint::black_box(libc::realloc(block, start - block as usize + 1));
    }
}
