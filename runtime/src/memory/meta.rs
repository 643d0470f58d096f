//! Boxes and pointers for metadata, whose addresses fit in 32 bits.
//!
//! A [`MetaBox`] or [`MetaSlice`] owns; a [`Meta`] borrows without a lifetime. That is sound because of who the owners
//! are: a loader owns its classes, a class owns its members, and a class is unloaded only once no object, frame or
//! other class can name it. Code that holds a pointer for any other reason must hold the class's keeper too.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;

use parking_lot::Mutex;

use super::METADATA;

const ALIGNMENT: usize = 8;

struct Allocator {
    top: usize,
    /// Freed blocks by size, and their bytes.
    free: BTreeMap<usize, Vec<usize>>,
    free_bytes: usize,
}

static ALLOCATOR: Mutex<Allocator> =
    Mutex::new(Allocator { top: METADATA.start, free: BTreeMap::new(), free_bytes: 0 });

/// The bytes that metadata takes up.
pub fn metadata_size() -> usize {
    let allocator = ALLOCATOR.lock();
    allocator.top - METADATA.start - allocator.free_bytes
}

/// Uninitialised low memory, freed on drop.
struct Block {
    address: NonZeroU32,
    size: u32,
}

impl Block {
    fn new(size: usize) -> Self {
        let size = size.max(1).next_multiple_of(ALIGNMENT);
        let mut allocator = ALLOCATOR.lock();
        let reused = allocator.free.get_mut(&size).and_then(Vec::pop).inspect(|_| allocator.free_bytes -= size);
        let address = reused.unwrap_or_else(|| {
            allocator.top += size;
            allocator.top - size
        });
        if address + size > METADATA.end {
            crate::fatal(format_args!("class metadata is over its limit of {} MB", METADATA.len() >> 20));
        }
        Self { address: NonZeroU32::new(address as u32).expect("metadata starts above 0"), size: size as u32 }
    }

    fn pointer<T>(&self) -> *mut T {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        self.address.get() as usize as *mut T
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if cfg!(debug_assertions) {
            // SAFETY: the block is ours until it is in the list. This makes a use after unloading fail at once.
            unsafe { self.pointer::<u8>().write_bytes(0xde, self.size as usize) };
        }
        let mut allocator = ALLOCATOR.lock();
        allocator.free_bytes += self.size as usize;
        allocator.free.entry(self.size as usize).or_default().push(self.address.get() as usize);
    }
}

/// A pointer to metadata. It compares and hashes by identity.
#[repr(transparent)]
pub struct Meta<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Meta<T> {
    /// Points at a value that lies in a [`MetaBox`] or [`MetaSlice`].
    #[inline]
    pub fn of(value: &T) -> Self {
        let address = std::ptr::from_ref(value) as usize;
        assert!(METADATA.contains(&address));
        Self(NonZeroU32::new(address as u32).expect("metadata starts above 0"), PhantomData)
    }

    /// The inverse of [`address`](Self::address); 0 gives `None`.
    ///
    /// # Safety
    /// Any other address must be that of a live `T`.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> Option<Self> {
        NonZeroU32::new(address).map(|address| Self(address, PhantomData))
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// Like `*self`, for a borrow that outlasts this copy of the pointer.
    #[inline(always)]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: the owner outlives this pointer; see the module's comment.
        unsafe { &*(self.0.get() as usize as *const T) }
    }
}

impl<T> Deref for Meta<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Meta<T> {}

impl<T> Hash for Meta<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Display> fmt::Display for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl<T: fmt::Display> fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(f)
    }
}

pub struct MetaBox<T>(Block, PhantomData<T>);

impl<T> MetaBox<T> {
    pub fn new(value: T) -> Self {
        Self::with_tail(value, &[])
    }

    /// Boxes a value with `tail` placed directly behind it.
    pub fn with_tail(value: T, tail: &[u32]) -> Self {
        let block = Block::new(size_of::<T>() + size_of_val(tail));
        // SAFETY: the block is new, aligned, and large enough for both.
        unsafe {
            block.pointer::<T>().write(value);
            block.pointer::<T>().add(1).cast::<u8>().copy_from(tail.as_ptr().cast(), size_of_val(tail));
        }
        Self(block, PhantomData)
    }

    /// Boxes a value whose parts point back at it.
    ///
    /// # Safety
    /// `make` must not follow the pointer that it is given.
    pub(crate) unsafe fn new_cyclic(make: impl FnOnce(Meta<T>) -> T) -> Self {
        let block = Block::new(size_of::<T>());
        let value = make(Meta(block.address, PhantomData));
        // SAFETY: the block is new, aligned and large enough.
        unsafe { block.pointer::<T>().write(value) };
        Self(block, PhantomData)
    }

    #[inline]
    pub fn as_meta(&self) -> Meta<T> {
        Meta(self.0.address, PhantomData)
    }
}

impl<T> Deref for MetaBox<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.as_meta().get()
    }
}

impl<T> Drop for MetaBox<T> {
    fn drop(&mut self) {
        // SAFETY: the constructors initialise the value, and this is its only owner.
        unsafe { self.0.pointer::<T>().drop_in_place() };
    }
}

pub struct MetaSlice<T> {
    block: Block,
    len: usize,
    owned: PhantomData<T>,
}

impl<T> MetaSlice<T> {
    pub fn from_fn(len: usize, mut item: impl FnMut(usize) -> T) -> Self {
        let block = Block::new(len * size_of::<T>());
        for index in 0..len {
            // SAFETY: the block is new, aligned, and has room for `len` items.
            unsafe { block.pointer::<T>().add(index).write(item(index)) };
        }
        Self { block, len, owned: PhantomData }
    }

    pub fn empty() -> Self {
        Self { block: Block::new(0), len: 0, owned: PhantomData }
    }

    pub fn address(&self) -> u32 {
        self.block.address.get()
    }
}

impl<T> Deref for MetaSlice<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `from_fn` initialised `len` items.
        unsafe { std::slice::from_raw_parts(self.block.pointer(), self.len) }
    }
}

impl<T> Drop for MetaSlice<T> {
    fn drop(&mut self) {
        // SAFETY: `from_fn` initialised `len` items, and this is their only owner.
        unsafe { std::ptr::slice_from_raw_parts_mut(self.block.pointer::<T>(), self.len).drop_in_place() };
    }
}
