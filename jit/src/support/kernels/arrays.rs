//! Copying, filling, comparing and sorting arrays.

use cortado_runtime::object::{ObjRef, Primitive};
use cortado_ssa::{Routine, Storage};
use smallvec::SmallVec;

use super::view_mut;
use crate::support::leaves;

/// The number of leading bytes that are the same in both.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    fn skip<const CHUNK: usize>(a: &[u8], b: &[u8], start: usize) -> usize {
        let chunks = a[start..].as_chunks::<CHUNK>().0.iter().zip(b[start..].as_chunks::<CHUNK>().0);
        start + CHUNK * chunks.take_while(|(x, y)| x == y).count()
    }
    // The longest chunks go to the C library, which has the widest vectors.
    skip::<1>(a, b, skip::<16>(a, b, skip::<512>(a, b, 0)))
}

/// Sorts a range that is short enough to need no safepoint. The library itself partitions a longer one, down to these.
unsafe fn sort<T: Primitive, Key: Ord>(array: ObjRef, [start, end]: [i32; 2], key: impl Fn(&T) -> Key) -> u32 {
    const MAX_LENGTH: usize = 1 << 15;
    // SAFETY: callers are leaves, which reach no safepoint.
    let items = unsafe { view_mut::<T>(array) }.get_mut(start as usize..end as usize);
    let Some(items) = items.filter(|items| items.len() <= MAX_LENGTH) else { return 0 };
    // A sort may panic if another thread changes its items.
    let mut copy = SmallVec::<[T; 64]>::from_slice(items);
    copy.sort_unstable_by_key(key);
    items.copy_from_slice(&copy);
    1
}

unsafe fn fill<T: Primitive>(array: Option<ObjRef>, value: T) -> u32 {
    // SAFETY: callers are leaves, which reach no safepoint.
    array.map(|array| unsafe { view_mut(array) }.fill(value)).is_some().into()
}

/// The leaf that takes the arguments of `System.arraycopy` once they have been checked.
pub fn copier(storage: Storage) -> &'static Routine {
    match storage {
        Storage::Ref => &copy_references,
        Storage::Boolean | Storage::Byte => &copy_bytes,
        Storage::Char | Storage::Short => &copy_shorts,
        Storage::Int | Storage::Float => &copy_ints,
        Storage::Long | Storage::Double => &copy_longs,
    }
}

macro_rules! copiers {
    ($($name:ident: $storage:ident),*) => {
        leaves! {$(
            fn $name(source: ObjRef, from: i32, target: ObjRef, to: i32, count: i32) {
                source.copy_elements(Storage::$storage, from, target, to, count)
            }
        )*}
    };
}

copiers!(copy_bytes: Byte, copy_shorts: Short, copy_ints: Int, copy_longs: Long, copy_references: Ref);

leaves! {
    fn try_copy(source: Option<ObjRef>, from: i32, target: Option<ObjRef>, to: i32, count: i32) -> u32 {
        source.zip(target).is_some_and(|(source, target)| source.try_copy(from, target, to, count)).into()
    }

    fn fill_bytes(array: Option<ObjRef>, value: i32) -> u32 {
        fill(array, value as u8)
    }

    fn fill_chars(array: Option<ObjRef>, value: i32) -> u32 {
        fill(array, value as u16)
    }

    fn fill_ints(array: Option<ObjRef>, value: i32) -> u32 {
        fill(array, value)
    }

    fn fill_longs(array: Option<ObjRef>, value: i64) -> u32 {
        fill(array, value)
    }

    fn fill_doubles(array: Option<ObjRef>, value: f64) -> u32 {
        fill(array, value)
    }

    fn sort_ints(_sorter: usize, array: ObjRef, _depth: i32, start: i32, end: i32) -> u32 {
        sort(array, [start, end], |&item: &i32| item)
    }

    fn sort_longs(_sorter: usize, array: ObjRef, _depth: i32, start: i32, end: i32) -> u32 {
        sort(array, [start, end], |&item: &i64| item)
    }

    /// The library has set NaNs aside. The bits of the rest are in order, once those of negative numbers are reversed.
    fn sort_doubles(_sorter: usize, array: ObjRef, _depth: i32, start: i32, end: i32) -> u32 {
        sort(array, [start, end], |&bits: &i64| bits ^ ((bits >> 63) & i64::MAX))
    }

    /// The index of the first element that differs, or -1. Each side is a base and an offset, as for `Unsafe`.
    fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, length: i32, element_shift: i32) -> i32 {
        let size = (length.max(0) as usize) << element_shift;
        let bytes = |address: usize| if size == 0 { &[] } else { std::slice::from_raw_parts(address as *const u8, size) };
        let same = common_prefix(bytes(a + a_offset), bytes(b + b_offset));
        if same == size { -1 } else { (same >> element_shift) as i32 }
    }
}
