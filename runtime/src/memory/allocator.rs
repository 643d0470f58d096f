//! Where Rust's own boxes and vectors come from: `malloc`, with two exceptions.
//!
//! Starting a program makes tens of thousands of small blocks, and `malloc` and its page faults would be a fifth of a
//! short run. So the thread that boots cuts its blocks from an *arena* until that is used up. An arena's block has the
//! size of its class, and whichever thread frees it keeps it for its own next request. What is lost that way is
//! bounded by the arena's size.
//!
//! And a thread may ask for [consecutive](allocate_consecutively) addresses, to lay values out for a file.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{ARENA, HUGE_PAGE, PAGE, PREPARED, populate, prefer_huge_pages};

/// The alignment of the arena's blocks, and the step between the smaller classes.
const GRAIN: usize = 16;
/// Beyond this size, there are four classes to each doubling.
const FINE: usize = 256;
const LARGEST: usize = 32 << 10;
const CLASSES: usize = class_of(LARGEST).0 + 1;
/// The huge page that the arena shares with the first metadata. Booting fills it.
const FIRST_PAGE: usize = ARENA.end / HUGE_PAGE * HUGE_PAGE;
/// How much more of the arena is mapped at a time after that.
const GROWTH: usize = 2 * PAGE;

/// The class of a size that is not 0, and the size of its blocks.
#[inline]
const fn class_of(size: usize) -> (usize, usize) {
    if size <= FINE {
        return ((size - 1) / GRAIN, size.next_multiple_of(GRAIN));
    }
    let doubling = (size - 1).ilog2();
    let quarters = (size - 1) >> (doubling - 2);
    (FINE / GRAIN + 4 * (doubling - FINE.ilog2()) as usize + quarters - 4, (quarters + 1) << (doubling - 2))
}

/// What one thread has to hand out.
struct Supply {
    /// The unused part of the arena that is mapped. It is empty on all threads but one.
    floor: Cell<usize>,
    top: Cell<usize>,
    /// For each class, a list of free blocks, each of which starts with the next one's address.
    free: [Cell<*mut u8>; CLASSES],
    /// The next consecutive address, or 0 if the thread has not asked for those.
    consecutive: Cell<usize>,
}

thread_local! {
    static SUPPLY: Supply = const {
        let free = [const { Cell::new(null_mut()) }; CLASSES];
        Supply { floor: Cell::new(0), top: Cell::new(0), free, consecutive: Cell::new(0) }
    };
}

impl Supply {
    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        if self.consecutive.get() != 0 {
            let start = self.consecutive.get().next_multiple_of(layout.align());
            self.consecutive.set(start + layout.size());
            return (self.consecutive.get() <= PREPARED.end).then_some(start as *mut u8);
        }
        if layout.size() > LARGEST || layout.align() > GRAIN {
            return None;
        }
        let (class, size) = class_of(layout.size());
        let reused = self.free[class].get();
        if !reused.is_null() {
            // SAFETY: `give_back` has written the link.
            self.free[class].set(unsafe { reused.cast::<*mut u8>().read() });
            return Some(reused);
        }
        (self.top.get() - self.floor.get() >= size || self.grow()).then(|| {
            self.top.set(self.top.get() - size);
            self.top.get() as *mut u8
        })
    }

    #[cold]
    fn grow(&self) -> bool {
        let floor = self.floor.get();
        let has_more = floor >= ARENA.start + GROWTH;
        if has_more {
            populate(floor - GROWTH..floor);
            self.floor.set(floor - GROWTH);
        }
        has_more
    }

    /// # Safety
    /// The block must be the arena's, of this size, and no longer in use.
    #[inline]
    unsafe fn give_back(&self, block: *mut u8, size: usize) {
        // SAFETY: the caller's promise; every block is aligned and large enough for a pointer.
        unsafe { block.cast::<*mut u8>().write(self.free[class_of(size).0].replace(block)) };
    }
}

/// Whether the low addresses are the VM's. In a process without one, `malloc` is free to use them.
static IS_RESERVED: AtomicBool = AtomicBool::new(false);

#[inline]
fn is_from_malloc(block: *mut u8) -> bool {
    // Whatever handed this thread a low block came after the flag was set.
    !((ARENA.start..PREPARED.end).contains(&block.addr()) && IS_RESERVED.load(Ordering::Relaxed))
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: one thread hands out each address of the arena once, and a freed block is on one list of its own class.
// Consecutive addresses are the caller's, and are never reused.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        SUPPLY.with(|supply| supply.take(layout)).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let block = SUPPLY.with(|supply| supply.take(layout));
        // SAFETY: the caller's promise; the block has this size.
        unsafe {
            block.inspect(|block| block.write_bytes(0, layout.size())).unwrap_or_else(|| System.alloc_zeroed(layout))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise; the block goes back to where it came from.
        unsafe {
            if is_from_malloc(block) {
                System.dealloc(block, layout);
            } else if ARENA.contains(&block.addr()) {
                SUPPLY.with(|supply| supply.give_back(block, layout.size()));
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise; both blocks have the bytes that are copied.
        unsafe {
            if SUPPLY.with(|supply| supply.consecutive.get() == 0) {
                if is_from_malloc(block) {
                    return System.realloc(block, layout, size);
                } else if ARENA.contains(&block.addr()) && class_of(size) == class_of(layout.size()) {
                    return block;
                }
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// Called once the low addresses are reserved, and before any further thread starts.
pub(crate) fn configure() {
    const STEP: i32 = 16 << 20;
    IS_RESERVED.store(true, Ordering::Relaxed);
    prefer_huge_pages(FIRST_PAGE..FIRST_PAGE + HUGE_PAGE);
    // SAFETY: `mallopt` has no preconditions. It is to grow in large steps, not by a system call for each page.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, STEP);
        libc::mallopt(libc::M_MMAP_THRESHOLD, STEP / 2);
    }
}

/// Gives the arena to this thread, unless another has it.
pub fn prepare_for_boot() {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if IS_RESERVED.load(Ordering::Relaxed) && !IS_TAKEN.swap(true, Ordering::Relaxed) {
        SUPPLY.with(|supply| {
            supply.floor.set(FIRST_PAGE);
            supply.top.set(ARENA.end);
        });
    }
}

/// Runs `make` while this thread's blocks follow each other from `start` on, and also gives their end. If that is
/// beyond [`PREPARED`], the last of them came from `malloc` instead.
///
/// # Safety
/// The process must have its VM, and the addresses from `start` to the end of [`PREPARED`] must be the caller's.
pub unsafe fn allocate_consecutively<T>(start: usize, make: &dyn Fn() -> T) -> (T, usize) {
    SUPPLY.with(|supply| {
        supply.consecutive.set(start);
        // Being opaque, the call keeps the optimiser from moving an allocation out of it.
        (std::hint::black_box(make)(), supply.consecutive.take())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_has_the_smallest_class_that_holds_it() {
        let mut last = (0, GRAIN);
        for size in 1..=LARGEST {
            let (class, block) = class_of(size);
            assert!(block >= size && block % GRAIN == 0 && block - size < GRAIN.max(size / 4), "{size}");
            assert!(if size > last.1 { class == last.0 + 1 } else { (class, block) == last }, "{size}");
            last = (class, block);
        }
        assert_eq!(last, (CLASSES - 1, LARGEST));
    }
}
