//! Bare addresses of objects, for the interpreter, the collector and the compiler's runtime support.
//!
//! An [`ObjRef`] is valid only until its thread's next safepoint. Every way to get one from outside this crate is
//! `unsafe` for that reason; other code holds a [`Local`](super::Local).

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

use super::{ELEMENTS_OFFSET, HUB_OFFSET, LENGTH_OFFSET, LOCK_OFFSET, REFERENCE_SHIFT};
use crate::class::{Hub, HubRef};
use crate::heap::cards;
use crate::{ClassRef, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct ObjRef(NonZeroUsize);

impl ObjRef {
    /// # Safety
    /// `bits` must be 0 or the address of an object, and the result must not be used after a safepoint.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u64) -> Option<Self> {
        NonZeroUsize::new(bits as usize).map(Self)
    }

    /// # Safety
    /// As for [`from_bits`](Self::from_bits), and the address is not 0.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonZeroUsize::new_unchecked(address) })
    }

    /// The contents of a register that holds `object`.
    #[inline(always)]
    pub fn to_bits(object: Option<Self>) -> u64 {
        object.map_or(0, |object| object.address() as u64)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn word<'a>(self, offset: usize) -> &'a AtomicU32 {
        // SAFETY: heap memory stays mapped, and callers pass aligned offsets inside the object.
        unsafe { AtomicU32::from_ptr((self.address() + offset) as *mut u32) }
    }

    #[inline(always)]
    pub fn hub(self) -> HubRef {
        // SAFETY: an object's header names its hub from before the object is published, and never changes.
        unsafe { HubRef::from_address(self.word(HUB_OFFSET).as_ptr().read()).unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn class(self) -> ClassRef {
        self.hub().class
    }

    #[inline(always)]
    pub(crate) fn lock_word<'a>(self) -> &'a AtomicU32 {
        self.word(LOCK_OFFSET)
    }

    /// An array's length.
    #[inline(always)]
    pub fn length(self) -> usize {
        // SAFETY: the length is set before the array is published, and never changes.
        unsafe { self.word(LENGTH_OFFSET).as_ptr().read() as usize }
    }

    /// The address of an array's element, if the index is in range.
    #[inline(always)]
    pub fn element(self, storage: Storage, index: i32) -> Option<usize> {
        let index = index as u32 as usize;
        (index < self.length()).then(|| self.address() + ELEMENTS_OFFSET + index * storage.size())
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.size_with(&self.hub())
    }

    #[inline(always)]
    pub(crate) fn size_with(self, hub: &Hub) -> usize {
        if hub.is_array() { hub.array_size(self.length()) } else { hub.instance_size as usize }
    }
}

/// A 32-bit reference in an object or a handle.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Slot(NonZeroUsize);

impl Slot {
    /// # Safety
    /// A reference must be stored at `address`, for as long as the result is used.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: nothing is stored at 0.
        Self(unsafe { NonZeroUsize::new_unchecked(address) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline(always)]
    pub fn get(self) -> Option<ObjRef> {
        // SAFETY: the slot holds a reference.
        unsafe { ObjRef::from_bits(load(self.address(), Storage::Ref, false)) }
    }

    /// Stores without telling the collector, which is right for its own stores and for a thread's handles.
    #[inline(always)]
    pub fn set_unmarked(self, value: Option<ObjRef>) {
        // SAFETY: the slot holds a reference.
        let word = unsafe { AtomicU32::from_ptr(self.address() as *mut u32) };
        word.store(compress(ObjRef::to_bits(value)), Ordering::Relaxed);
    }

    #[inline(always)]
    pub fn set(self, value: Option<ObjRef>) {
        // SAFETY: the slot holds a reference.
        unsafe { store(self.address(), Storage::Ref, false, ObjRef::to_bits(value)) }
    }
}

#[inline(always)]
fn compress(bits: u64) -> u32 {
    (bits >> REFERENCE_SHIFT) as u32
}

/// Runs `$body` with `$cell` bound to the atomic integer of `$storage`'s width at `$address`.
macro_rules! with_atomic {
    ($address:expr, $storage:expr, |$cell:ident| $body:expr) => {
        match $storage.size() {
            1 => with_atomic!(@AtomicU8, $address, $cell, $body),
            2 => with_atomic!(@AtomicU16, $address, $cell, $body),
            4 => with_atomic!(@AtomicU32, $address, $cell, $body),
            _ => with_atomic!(@AtomicU64, $address, $cell, $body),
        }
    };
    (@$atomic:ident, $address:expr, $cell:ident, $body:expr) => {{
        // SAFETY: the enclosing function's caller promises an aligned value of this width.
        let $cell = unsafe { $atomic::from_ptr($address as *mut _) };
        $body
    }};
}

/// From a value in memory to the contents of a register.
#[inline(always)]
pub fn widen(storage: Storage, stored: u64) -> u64 {
    match storage {
        Storage::Byte => u64::from(stored as i8 as u32),
        Storage::Short => u64::from(stored as i16 as u32),
        Storage::Ref => stored << REFERENCE_SHIFT,
        _ => stored,
    }
}

/// From the contents of a register to a value whose low bytes go to memory.
#[inline(always)]
pub fn narrow(storage: Storage, bits: u64) -> u64 {
    match storage {
        Storage::Boolean => bits & 1,
        Storage::Ref => compress(bits).into(),
        _ => bits,
    }
}

/// Reads a field or element.
///
/// # Safety
/// An aligned value of `storage` must be at `address`.
#[inline(always)]
pub unsafe fn load(address: usize, storage: Storage, volatile: bool) -> u64 {
    let order = if volatile { Ordering::SeqCst } else { Ordering::Relaxed };
    widen(storage, with_atomic!(address, storage, |cell| Into::<u64>::into(cell.load(order))))
}

/// Writes a field or element, with the collector's barrier.
///
/// # Safety
/// As for [`load`], and `bits` must be a value that may be stored there.
#[inline(always)]
pub unsafe fn store(address: usize, storage: Storage, volatile: bool, bits: u64) {
    let order = if volatile { Ordering::SeqCst } else { Ordering::Relaxed };
    with_atomic!(address, storage, |cell| cell.store(narrow(storage, bits) as _, order));
    if storage == Storage::Ref {
        cards::mark(address);
    }
}

/// Stores `new` if the location holds `expected`, and returns what it held.
///
/// # Safety
/// As for [`store`].
#[inline]
pub unsafe fn compare_exchange(address: usize, storage: Storage, expected: u64, new: u64) -> u64 {
    let (expected, new) = (narrow(storage, expected), narrow(storage, new));
    let found = with_atomic!(address, storage, |cell| {
        let (Ok(found) | Err(found)) =
            cell.compare_exchange(expected as _, new as _, Ordering::SeqCst, Ordering::SeqCst);
        Into::<u64>::into(found)
    });
    if storage == Storage::Ref {
        cards::mark(address);
    }
    widen(storage, found)
}

/// Reverses the bytes of each element. Elements have 2, 4 or 8.
#[inline(always)]
pub fn swap_bytes(elements: &mut [u8], element_size: usize) {
    match element_size {
        2 => elements.as_chunks_mut().0.iter_mut().for_each(|it| *it = u16::from_le_bytes(*it).to_be_bytes()),
        4 => elements.as_chunks_mut().0.iter_mut().for_each(|it| *it = u32::from_le_bytes(*it).to_be_bytes()),
        _ => elements.as_chunks_mut().0.iter_mut().for_each(|it| *it = u64::from_le_bytes(*it).to_be_bytes()),
    }
}
