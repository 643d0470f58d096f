//! Rust values that one process lays out in a file, and that others use in place, with no parsing and no relocation.
//!
//! A value is *frozen* by cloning it while the allocator hands out consecutive addresses of [`PREPARED`]. So the clone
//! and all that it owns lie in one range, and its pointers hold wherever the file is mapped at those addresses. The
//! file fits only the build that wrote it.
//!
//! The file is a sealed header and then chunks, each with a checksum in the header. A chunk is checked before its
//! first use, so a run pays only for what it touches and never reads a damaged value.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};

use cortado_runtime::memory::{self, PAGE, PREPARED};

use super::store::Store;

/// As much as Linux maps around a page fault.
const CHUNK: usize = PAGE;
/// The chunks start after the header's.
const CONTENTS: Range<usize> = PREPARED.start + CHUNK..PREPARED.end;
/// The root's range, and then a checksum for each possible chunk.
const HEADER_WORDS: usize = 2 + (CONTENTS.end - CONTENTS.start) / CHUNK;

/// A type whose values can be frozen.
///
/// # Safety
/// A clone must have no interior mutability, and point only at what it owns and at [frozen text](Freezer::freeze_text).
pub(super) unsafe trait Plain: Clone + Sync + 'static {}

/// The addresses of a frozen value, which comes first, and of all that it owns.
#[derive(Clone)]
pub(super) struct Frozen<T>(Range<u32>, PhantomData<T>);

// SAFETY: a string owns its bytes.
unsafe impl Plain for String {}
// SAFETY: there is nothing in it.
unsafe impl Plain for () {}

impl Frozen<()> {
    /// A part of some frozen text. Getting this checks the part, which must come before a value's use of it.
    pub fn of_text(part: &str) -> Self {
        let Range { start, end } = part.as_bytes().as_ptr_range();
        Self(start.addr() as u32..end.addr() as u32, PhantomData)
    }
}

/// Whether the caller is the first to use the addresses. A process either writes a file or maps one.
fn claim_addresses() -> bool {
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    !IS_CLAIMED.swap(true, Ordering::Relaxed)
}

/// The part of a chunk that lies before `end`.
///
/// # Safety
/// Nothing may change the chunk while the result is in use.
unsafe fn chunk<'a>(index: usize, end: u32) -> &'a [u8] {
    let start = CONTENTS.start + index * CHUNK;
    // SAFETY: the addresses are reserved, and the caller's promise.
    unsafe { std::slice::from_raw_parts(start as *const u8, CHUNK.min(end as usize - start)) }
}

fn chunks_of(addresses: Range<u32>) -> Range<usize> {
    (addresses.start as usize - CONTENTS.start) / CHUNK..(addresses.end as usize - CONTENTS.start).div_ceil(CHUNK)
}

pub(super) struct Freezer {
    end: usize,
}

impl Freezer {
    pub fn new() -> Option<Self> {
        claim_addresses().then(|| {
            memory::prefer_huge_pages(PREPARED);
            Self { end: CONTENTS.start }
        })
    }

    pub fn freeze<T: Plain>(&mut self, value: &T) -> io::Result<Frozen<T>> {
        let place = self.end.next_multiple_of(align_of::<T>());
        // SAFETY: the addresses are this freezer's, and none after `end` is in use.
        let (clone, end) = unsafe { memory::allocate_consecutively(place + size_of::<T>(), &|| value.clone()) };
        self.end = end;
        if self.end > CONTENTS.end {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // SAFETY: the place is aligned, and was left free for the value.
        unsafe { (place as *mut T).write(clone) };
        Ok(Frozen(place as u32..self.end as u32, PhantomData))
    }

    /// Text for later values to point into.
    ///
    /// # Safety
    /// The result must not be read once the freezer is gone.
    pub unsafe fn freeze_text(&mut self, text: String) -> io::Result<&'static str> {
        let Frozen(addresses, _) = self.freeze(&text)?;
        // SAFETY: the string has just been put there, and stays as long as the freezer.
        Ok(unsafe { &*(addresses.start as usize as *const String) })
    }

    /// Writes out all that has been frozen, with `root` as the way in.
    pub fn finish<T: Plain>(mut self, root: &T, store: &Store, file: &mut File) -> io::Result<()> {
        let Frozen(root, _) = self.freeze(root)?;
        let mut header = vec![root.start, root.end];
        file.seek(SeekFrom::Start(CHUNK as u64))?;
        // The page cache keeps a file in pieces as large as the writes, and a fault may map a whole piece.
        for index in chunks_of(CONTENTS.start as u32..root.end) {
            // SAFETY: nothing more is frozen.
            let chunk = unsafe { chunk(index, root.end) };
            header.push(crc32fast::hash(chunk));
            file.write_all(chunk)?;
        }
        header.resize(HEADER_WORDS, 0);
        let header: Vec<u8> = header.into_iter().flat_map(u32::to_ne_bytes).collect();
        file.write_all_at(&store.seal(&header), 0)
    }
}

impl Drop for Freezer {
    fn drop(&mut self) {
        // SAFETY: this process has no `Mapping`, and frozen text is not read after this.
        unsafe { memory::release(PREPARED) };
    }
}

/// A file of frozen values, mapped for the rest of the process's life.
pub(super) struct Mapping<Root> {
    store: Store,
    root: Frozen<Root>,
    /// For each chunk, its checksum and whether it has been found to match.
    chunks: Box<[(u32, AtomicBool)]>,
}

impl<Root: Plain> Mapping<Root> {
    /// # Safety
    /// The store's file must only ever be written by a [`Freezer`], with a root of this type.
    pub unsafe fn open(store: Store) -> Option<Self> {
        let (file, size) = store.open()?;
        let header = store.read_start(&file, HEADER_WORDS * size_of::<u32>())?;
        let mut words = header.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
        let root = words.next()?..words.next()?;
        if size != u64::from(root.end) - PREPARED.start as u64 || !claim_addresses() {
            return None;
        }
        let (start, flags) = (PREPARED.start as _, libc::MAP_PRIVATE | libc::MAP_FIXED);
        // SAFETY: the addresses are reserved for this, and unused. Such a file is replaced, never changed.
        let mapped = unsafe { libc::mmap(start, size as usize, libc::PROT_READ, flags, file.as_raw_fd(), 0) };
        let chunks = words.take(chunks_of(root.clone()).end).map(|sum| (sum, AtomicBool::new(false))).collect();
        (mapped == start).then_some(Self { store, root: Frozen(root, PhantomData), chunks })
    }

    pub fn root(&self) -> Option<&'static Root> {
        self.get(&self.root)
    }

    /// Gives `None`, and discards the file, if the value is damaged.
    pub fn get<T: Plain>(&self, Frozen(addresses, _): &Frozen<T>) -> Option<&'static T> {
        // The chunks never change, so the flags order nothing.
        for index in chunks_of(addresses.clone()).filter(|&index| !self.chunks[index].1.load(Ordering::Relaxed)) {
            // SAFETY: the mapping is read-only.
            if crc32fast::hash(unsafe { chunk(index, self.root.0.end) }) != self.chunks[index].0 {
                self.store.discard();
                return None;
            }
            self.chunks[index].1.store(true, Ordering::Relaxed);
        }
        // SAFETY: a process that has a mapping has no freezer, so the addresses come from the file. They hold what
        // this same build put there.
        Some(unsafe { &*(addresses.start as usize as *const T) })
    }
}
