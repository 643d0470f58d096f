//! Copying, filling and comparing arrays.

use cortado_runtime::object::{ObjRef, Primitive};
use cortado_ssa::{Routine, Storage};

use super::view_mut;
use crate::support::leaves;

/// The number of leading bytes that are the same in both.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const CHUNK: usize = 16;
    let chunks = a.as_chunks::<CHUNK>().0.iter().zip(b.as_chunks::<CHUNK>().0);
    let skipped = CHUNK * chunks.take_while(|(x, y)| x == y).count();
    skipped + a[skipped..].iter().zip(&b[skipped..]).take_while(|(x, y)| x == y).count()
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

    /// The index of the first element that differs, or -1. Each side is a base and an offset, as for `Unsafe`.
    fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, length: i32, element_shift: i32) -> i32 {
        let size = (length.max(0) as usize) << element_shift;
        let bytes = |address: usize| if size == 0 { &[] } else { std::slice::from_raw_parts(address as *const u8, size) };
        let same = common_prefix(bytes(a + a_offset), bytes(b + b_offset));
        if same == size { -1 } else { (same >> element_shift) as i32 }
    }
}
