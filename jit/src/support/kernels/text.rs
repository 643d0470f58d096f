//! Comparing and searching the bytes of strings.

use cortado_runtime::object::{ELEMENTS_OFFSET, ObjRef};

use super::arrays::common_prefix;
use super::view;
use crate::support::leaves;

const LONG_TEXT: usize = 64;

/// The position of a match in the whole array, given where the search began.
fn position(found: Option<usize>, from: i32) -> i32 {
    found.map_or(-1, |offset| from + offset as i32)
}

/// The first position at which two `byte[]`s differ, if there is one in both. Most strings are a word or two long.
#[inline(always)]
unsafe fn first_difference(a: ObjRef, b: ObjRef) -> Option<usize> {
    let length = a.length().min(b.length());
    if length > LONG_TEXT {
        // SAFETY: callers are leaves, which reach no safepoint.
        return Some(unsafe { common_prefix(view(a), view(b)) }).filter(|&at| at < length);
    }
    // SAFETY: an object is padded to a whole word.
    let word = |array: ObjRef, at| u64::from_le(unsafe { *((array.address() + ELEMENTS_OFFSET + at) as *const u64) });
    let mut differences = (0..length).step_by(size_of::<u64>()).map(|at| (at, word(a, at) ^ word(b, at)));
    let (at, bits) = differences.find(|&(_, bits)| bits != 0)?;
    Some(at + bits.trailing_zeros() as usize / 8).filter(|&at| at < length)
}

leaves! {
    fn bytes_equal(a: ObjRef, b: ObjRef) -> u32 {
        (a.length() == b.length() && first_difference(a, b).is_none()).into()
    }

    fn compare_latin1(a: ObjRef, b: ObjRef) -> i32 {
        let byte = |array: ObjRef, at| i32::from(*((array.address() + ELEMENTS_OFFSET + at) as *const u8));
        first_difference(a, b).map_or(a.length() as i32 - b.length() as i32, |at| byte(a, at) - byte(b, at))
    }

    fn compare_utf16(a: ObjRef, b: ObjRef) -> i32 {
        let unit = |array: ObjRef, at| i32::from((&*array.contents::<u16>())[at / 2]);
        first_difference(a, b).map_or((a.length() as i32 - b.length() as i32) / 2, |at| unit(a, at) - unit(b, at))
    }

    fn index_of_byte(text: ObjRef, byte: i32, from: i32, end: i32) -> i32 {
        position(view::<u8>(text).get(from as usize..end as usize).and_then(|text| memchr::memchr(byte as u8, text)), from)
    }

    fn index_of_bytes(text: ObjRef, end: i32, wanted: ObjRef, length: i32, from: i32) -> i32 {
        let wanted = &view::<u8>(wanted)[..length as usize];
        position(view::<u8>(text).get(from as usize..end as usize).and_then(|text| memchr::memmem::find(text, wanted)), from)
    }
}
