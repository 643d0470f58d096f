//! Fields, elements and raw addresses, read and written through one type.

use super::{ELEMENTS_OFFSET, raw};
use crate::{Local, Storage, Thread, Value};

/// Somewhere a value is stored. It follows its object through collections.
#[derive(Clone, Copy)]
pub struct Place {
    base: Option<Local>,
    offset: usize,
    storage: Storage,
    volatile: bool,
}

impl Place {
    /// A place as `Unsafe` names it: an offset into an object, or an address if there is no object.
    ///
    /// # Safety
    /// A value of `storage` must be there, aligned unless it is a primitive that is accessed plainly.
    #[inline]
    pub unsafe fn new(base: Option<Local>, offset: usize, storage: Storage, volatile: bool) -> Self {
        Self { base, offset, storage, volatile }
    }

    /// An array's element, or `None` if the index is out of range. Storing a reference does not check its class.
    #[inline]
    pub fn element(array: Local, index: usize) -> Option<Self> {
        let storage = array.class().element_storage().expect("the object is an array");
        let offset = (index < array.length()).then(|| ELEMENTS_OFFSET + index * storage.size())?;
        Some(Self { base: Some(array), offset, storage, volatile: false })
    }

    /// Valid until the next safepoint.
    #[inline]
    pub fn address(self) -> usize {
        self.base.map_or(0, |base| base.get().address()).wrapping_add(self.offset)
    }

    #[inline]
    pub fn get(self, thread: &Thread) -> Value {
        let (address, size) = (self.address(), self.storage.size());
        // SAFETY: the constructors establish that such a value is there.
        unsafe {
            let bits = if address.is_multiple_of(size) {
                raw::load(address, self.storage, self.volatile)
            } else {
                let mut bytes = [0; 8];
                bytes.as_mut_ptr().copy_from(address as *const u8, size);
                raw::widen(self.storage, u64::from_le_bytes(bytes))
            };
            Value::from_bits(thread, self.storage.kind(), bits)
        }
    }

    #[inline]
    pub fn set(self, value: impl Into<Value>) {
        let (address, size, bits) = (self.address(), self.storage.size(), self.bits_of(value.into()));
        // SAFETY: the constructors establish that such a value is there, and the new one is of its kind.
        unsafe {
            if address.is_multiple_of(size) {
                raw::store(address, self.storage, self.volatile, bits);
            } else {
                (address as *mut u8).copy_from(bits.to_le_bytes().as_ptr(), size);
            }
        }
    }

    /// Stores `new` if the place holds `expected`, and returns what it held.
    #[inline]
    pub fn compare_exchange(self, thread: &Thread, expected: Value, new: Value) -> Value {
        // SAFETY: as in `set`.
        unsafe {
            let found = raw::compare_exchange(self.address(), self.storage, self.bits_of(expected), self.bits_of(new));
            Value::from_bits(thread, self.storage.kind(), found)
        }
    }

    #[inline]
    fn bits_of(self, value: Value) -> u64 {
        assert_eq!(value.kind(), Some(self.storage.kind()));
        value.to_bits()
    }
}
