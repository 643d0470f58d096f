//! The fixed map of the low address space.
//!
//! Metadata lies below 1 GB, so 32 bits name a class, a method or a static field in an object header, a vtable or a
//! machine instruction. The heap lies below 32 GB, so 32 bits name an 8-byte-aligned object, with no base to add.

mod allocator;
mod container;
mod executable;
mod meta;
mod runs;

use std::io;
use std::ops::Range;

pub(crate) use allocator::configure as configure_allocator;
pub use allocator::{allocate_consecutively, prepare_for_boot};
pub use container::available;
pub(crate) use executable::release_relocations;
pub use meta::{Meta, MetaBox, MetaSlice, metadata_size};
pub use runs::FreeRuns;

/// Never mapped, so that an access to a field of `null` faults.
pub const NULL_ZONE: Range<usize> = 0..0x1000;
/// One byte for each card of the addresses below the heap's end.
pub const CARDS: Range<usize> = 0x0400_0000..0x0800_0000;
/// The cells of [`Global`](crate::Global) handles.
pub const STRONG_ROOTS: Range<usize> = CARDS.end..0x0c00_0000;
/// The cells of [`Weak`](crate::Weak) handles.
pub const WEAK_ROOTS: Range<usize> = STRONG_ROOTS.end..0x1000_0000;
/// The first of the boxes and vectors of the thread that boots. It is used from the end, which lies inside a huge page.
const ARENA: Range<usize> = WEAK_ROOTS.end..0x1114_0000;
pub const METADATA: Range<usize> = ARENA.end..0x3e00_0000;
/// Where the class library may map what it has [prepared](crate::host::BootClass::Prepared).
pub const PREPARED: Range<usize> = METADATA.end..0x4000_0000;
pub const HEAP: Range<usize> = PREPARED.end..0x8_0000_0000;

/// A multiple of every page size that Linux uses on our targets.
pub const PAGE: usize = 64 << 10;
pub const HUGE_PAGE: usize = 2 << 20;

/// Maps zeroed memory at `range`, which takes up no room until it is touched.
pub(crate) fn reserve(range: Range<usize>) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: `MAP_FIXED_NOREPLACE` fails rather than replace another mapping.
    let start = unsafe { libc::mmap(range.start as _, range.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if start as usize == range.start { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Gives the whole pages inside `range` back to the system. Reserved ones read as zeros afterwards.
///
/// # Safety
/// The range must be mapped, and hold nothing that is still needed.
pub unsafe fn release(range: Range<usize>) {
    let pages = range.start.next_multiple_of(PAGE)..range.end / PAGE * PAGE;
    if !pages.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { libc::madvise(pages.start as _, pages.len(), libc::MADV_DONTNEED) };
    }
}

/// Maps the pages of a reserved range in one go, at half the cost of a fault for each. An older system does nothing.
pub(crate) fn populate(range: Range<usize>) {
    // SAFETY: the advice changes no contents.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_POPULATE_WRITE) };
}

/// Asks for huge pages in a reserved range. The system is free to refuse.
pub fn prefer_huge_pages(range: Range<usize>) {
    // SAFETY: the advice changes no contents.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_HUGEPAGE) };
}
