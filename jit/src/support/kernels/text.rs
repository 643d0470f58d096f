//! Comparing and searching the bytes of strings.

use cortado_runtime::object::{ELEMENTS_OFFSET, ObjRef};

use super::arrays::common_prefix;
use super::view;
use crate::arch::with_widest_vectors;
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

with_widest_vectors! {
    fn find_unit(text: &[u16], wanted: u16) -> Option<usize> {
        const CHUNK: usize = 16;
        let lacks = |chunk: &&[u16; CHUNK]| chunk.iter().fold(true, |lacks, &unit| lacks & (unit != wanted));
        let skipped = CHUNK * text.as_chunks().0.iter().take_while(lacks).count();
        Some(skipped + text[skipped..].iter().position(|&unit| unit == wanted)?)
    }
}

/// The first position of `wanted`, which is not empty.
fn find_units<T: Copy + Into<u16>>(text: &[u16], wanted: &[T]) -> Option<usize> {
    let (&first, rest) = wanted.split_first()?;
    let (starts, mut at) = (text.get(..text.len().checked_sub(rest.len())?)?, 0);
    loop {
        at += find_unit(&starts[at..], first.into())? + 1;
        if text[at..].iter().zip(rest).all(|(&unit, &other)| unit == other.into()) {
            return Some(at - 1);
        }
    }
}

/// Searches the characters of a UTF-16 `byte[]` between two positions.
unsafe fn search<T: Copy + Into<u16>>(text: ObjRef, [from, end]: [i32; 2], wanted: Option<&[T]>) -> i32 {
    // SAFETY: callers are leaves, which reach no safepoint.
    let units = unsafe { &*text.contents::<u16>() }.get(from as usize..end as usize);
    position(units.zip(wanted).and_then(|(units, wanted)| find_units(units, wanted)), from)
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

    fn index_of_unit(text: ObjRef, unit: i32, from: i32, end: i32) -> i32 {
        search(text, [from, end], u16::try_from(unit).ok().as_ref().map(std::slice::from_ref))
    }

    fn index_of_units(text: ObjRef, end: i32, wanted: ObjRef, length: i32, from: i32) -> i32 {
        search(text, [from, end], (&*wanted.contents::<u16>()).get(..length as usize))
    }

    fn index_of_latin1_units(text: ObjRef, end: i32, wanted: ObjRef, length: i32, from: i32) -> i32 {
        search(text, [from, end], view::<u8>(wanted).get(..length as usize))
    }

    fn index_of_bytes(text: ObjRef, end: i32, wanted: ObjRef, length: i32, from: i32) -> i32 {
        let wanted = &view::<u8>(wanted)[..length as usize];
        position(view::<u8>(text).get(from as usize..end as usize).and_then(|text| memchr::memmem::find(text, wanted)), from)
    }
}
