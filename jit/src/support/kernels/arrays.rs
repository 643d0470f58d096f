//! Filling and comparing arrays.

use cortado_runtime::object::{ObjRef, Primitive};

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

leaves! {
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
