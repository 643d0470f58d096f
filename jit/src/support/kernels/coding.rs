//! Turning characters into bytes and back. A kernel that gives 0 leaves the work, or the exception, to its method.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::Simd;
use base64::engine::general_purpose::NO_PAD;
use cortado_runtime::object::{ObjRef, Primitive};
use cortado_runtime::{Storage, Thread, vm};

use super::part;
use crate::support::leaves;

/// The items are searched this many at a time, which vectorises.
const CHUNK: usize = 16;

/// Runs `convert` from a part of one array to as long a part of another.
///
/// # Safety
/// There must be no other view of either array.
#[inline(always)]
unsafe fn transfer<From: Primitive, To: Primitive>(
    (source, from): (Option<ObjRef>, i32),
    (target, to): (Option<ObjRef>, i32),
    length: i32,
    convert: impl FnOnce(&[From], &mut [To]) -> usize,
) -> i32 {
    // SAFETY: the caller's promise; the arrays are distinct, and `convert` has no thread with which to reach a safepoint.
    let parts = || unsafe { part(source, from, length).zip(part(target, to, length)) };
    (source != target).then(parts).flatten().map_or(0, |(source, target)| convert(source, target) as i32)
}

/// Whether no item has a bit outside `mask`.
#[inline(always)]
fn are_within<T: Copy + Into<u16>>(chunk: &[T; CHUNK], mask: u16) -> bool {
    chunk.iter().fold(0, |all, &item| all | item.into()) <= mask
}

fn count_ascii(bytes: &[u8]) -> usize {
    let skipped = CHUNK * bytes.as_chunks().0.iter().take_while(|chunk| are_within(chunk, 0x7f)).count();
    skipped + bytes[skipped..].iter().take_while(|byte| byte.is_ascii()).count()
}

/// Stops at the first character above `mask`. Each is read once, since another thread may be changing them.
#[inline(always)]
fn narrow(source: &[u16], target: &mut [u8], mask: u16) -> usize {
    let chunks = source.as_chunks::<CHUNK>().0.iter().copied().take_while(|chunk| are_within(chunk, mask));
    let done = CHUNK
        * chunks.zip(target.as_chunks_mut().0).fold(0, |count, (chunk, out)| {
            *out = chunk.map(|unit| unit as u8);
            count + 1
        });
    let rest = source[done..].iter().copied().take_while(|&unit| unit <= mask);
    rest.zip(&mut target[done..]).fold(done, |count, (unit, out)| {
        *out = unit as u8;
        count + 1
    })
}

fn base64_engine(is_for_urls: bool) -> &'static Simd {
    static ENGINES: LazyLock<[Simd; 2]> = LazyLock::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);
    &ENGINES[usize::from(is_for_urls)]
}

/// Decodes whole groups, and stops somewhere before the first character that is no digit. Gives the bytes written.
fn decode_groups(engine: &Simd, text: &[u8], bytes: &mut [u8]) -> usize {
    const GROUPS: usize = 128;
    let (mut buffer, mut written) = ([0; 3 * GROUPS], 0);
    // The last group may be padded.
    for chunk in text[..text.len().saturating_sub(1) / 4 * 4].chunks(4 * GROUPS) {
        let Ok(count) = engine.decode_slice(chunk, &mut buffer) else { break };
        let Some(room) = bytes.get_mut(written..written + count) else { break };
        room.copy_from_slice(&buffer[..count]);
        written += count;
    }
    written
}

leaves! {
    fn inflate(source: Option<ObjRef>, from: i32, target: Option<ObjRef>, to: i32, length: i32) -> i32 {
        transfer((source, from), (target, to), length, |source: &[u8], target: &mut [u16]| {
            target.iter_mut().zip(source).for_each(|(unit, &byte)| *unit = byte.into());
            1
        })
    }

    fn copy_utf16(source: Option<ObjRef>, from: i32, end: i32, target: Option<ObjRef>, to: i32) -> i32 {
        transfer((source, from), (target, to), end.saturating_sub(from), |source: &[u16], target: &mut [u16]| {
            target.copy_from_slice(source);
            1
        })
    }

    fn try_new_utf16(source: Option<ObjRef>, from: i32, length: i32) -> Option<ObjRef> {
        let (chars, hub) = (part::<u16>(source, from, length)?, vm().known().array_of(Storage::Byte).get().hub());
        let bytes = Thread::with_current(|thread| thread.try_new_array(hub, length.checked_mul(2)?))?;
        (*bytes.contents::<u16>()).copy_from_slice(chars);
        Some(bytes)
    }

    /// What the method returns for text that is not all Latin-1 depends on the JDK.
    fn compress(source: Option<ObjRef>, from: i32, target: Option<ObjRef>, to: i32, length: i32) -> i32 {
        let count = transfer((source, from), (target, to), length, |source, target| narrow(source, target, 0xff));
        if count == length { count } else { 0 }
    }

    fn encode_latin1(source: Option<ObjRef>, from: i32, target: Option<ObjRef>, to: i32, length: i32) -> i32 {
        transfer((source, from), (target, to), length, |source, target| narrow(source, target, 0xff))
    }

    fn encode_ascii(source: Option<ObjRef>, from: i32, target: Option<ObjRef>, to: i32, length: i32) -> i32 {
        transfer((source, from), (target, to), length, |source, target| narrow(source, target, 0x7f))
    }

    fn count_positives(bytes: Option<ObjRef>, offset: i32, length: i32) -> i32 {
        part::<u8>(bytes, offset, length).map_or(0, |bytes| count_ascii(bytes) as i32)
    }

    fn has_negatives(bytes: ObjRef, offset: i32, length: i32) -> u32 {
        (length > 0 && !super::view::<u8>(bytes)[offset as usize..][..length as usize].is_ascii()).into()
    }

    fn encode_base64(_this: ObjRef, source: ObjRef, from: i32, end: i32, target: ObjRef, to: i32, url: u32) -> u32 {
        let length = end - from;
        let parts = || part(Some(source), from, length).zip(part(Some(target), to, length / 3 * 4));
        let encode = |(bytes, text): (&mut [u8], &mut [u8])| base64_engine(url != 0).encode_slice(bytes, text).is_ok();
        (source != target && parts().is_some_and(encode)).into()
    }

    fn decode_base64(_this: ObjRef, source: ObjRef, from: i32, end: i32, target: ObjRef, to: i32, url: u32, mime: u32) -> i32 {
        let parts = || part(Some(source), from, end - from).zip(part(Some(target), to, target.length() as i32 - to));
        let parts = (source != target && mime == 0).then(parts).flatten();
        parts.map_or(0, |(text, bytes)| decode_groups(base64_engine(url != 0), text, bytes) as i32)
    }
}
