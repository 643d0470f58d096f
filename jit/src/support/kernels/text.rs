//! Comparing, searching and widening the bytes of strings.

use cortado_runtime::object::ObjRef;

use super::arrays::common_prefix;
use super::{view, view_mut};
use crate::support::leaves;

/// The position of a match in the whole array, given where the search began.
fn position(found: Option<usize>, from: i32) -> i32 {
    found.map_or(-1, |offset| from + offset as i32)
}

fn span(start: i32, length: i32) -> Option<std::ops::Range<usize>> {
    let start = usize::try_from(start).ok()?;
    Some(start..start + usize::try_from(length).ok()?)
}

leaves! {
    fn bytes_equal(a: ObjRef, b: ObjRef) -> u32 {
        (view::<u8>(a) == view::<u8>(b)).into()
    }

    fn compare_latin1(a: ObjRef, b: ObjRef) -> i32 {
        let (a, b) = (view::<u8>(a), view::<u8>(b));
        let same = common_prefix(a, b);
        a.get(same).zip(b.get(same)).map_or(a.len() as i32 - b.len() as i32, |(&x, &y)| i32::from(x) - i32::from(y))
    }

    fn index_of_byte(text: ObjRef, byte: i32, from: i32, end: i32) -> i32 {
        position(view::<u8>(text).get(from as usize..end as usize).and_then(|text| memchr::memchr(byte as u8, text)), from)
    }

    fn index_of_bytes(text: ObjRef, end: i32, wanted: ObjRef, length: i32, from: i32) -> i32 {
        let wanted = &view::<u8>(wanted)[..length as usize];
        position(view::<u8>(text).get(from as usize..end as usize).and_then(|text| memchr::memmem::find(text, wanted)), from)
    }

    fn inflate(source: Option<ObjRef>, from: i32, target: Option<ObjRef>, to: i32, length: i32) -> u32 {
        let source = source.zip(span(from, length)).and_then(|(array, span)| view::<u8>(array).get(span));
        let target = target.zip(span(to, length)).and_then(|(array, span)| view_mut::<u16>(array).get_mut(span));
        let widen = |(source, target): (&[u8], &mut [u16])| target.iter_mut().zip(source).for_each(|(unit, &byte)| *unit = byte.into());
        source.zip(target).map(widen).is_some().into()
    }

    fn has_negatives(bytes: ObjRef, offset: i32, length: i32) -> u32 {
        span(offset, length).is_some_and(|span| !view::<u8>(bytes)[span].is_ascii()).into()
    }
}
