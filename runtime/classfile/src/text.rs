//! Java's text as Rust strings.
//!
//! A Java string is any sequence of UTF-16 units, and a `str` cannot hold a surrogate that lacks its partner. Such a
//! surrogate is therefore written as U+FFFF followed by a private-use character, and U+FFFF itself is doubled. Every
//! Java string has exactly one spelling, so names compare and hash as `str`s do.

use std::borrow::Cow;

const ESCAPE: char = '\u{FFFF}';
/// Moves the surrogates, U+D800 to U+DFFF, onto the private-use characters that follow them.
const SURROGATE_SHIFT: u32 = 0x800;

pub fn to_utf16(text: &str) -> impl Iterator<Item = u16> {
    let mut units = text.encode_utf16().peekable();
    std::iter::from_fn(move || {
        let unit = units.next()?;
        if unit != ESCAPE as u16 {
            return Some(unit);
        }
        Some(match units.next_if(|next| matches!(next, 0xE000..=0xE7FF | 0xFFFF)) {
            Some(0xFFFF) | None => unit,
            Some(shifted) => shifted - SURROGATE_SHIFT as u16,
        })
    })
}

pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> String {
    let units = units.into_iter();
    let mut text = String::with_capacity(units.size_hint().0);
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok(ESCAPE) => text.extend([ESCAPE, ESCAPE]),
            Ok(other) => text.push(other),
            Err(lone) => {
                text.push(ESCAPE);
                text.extend(char::from_u32(u32::from(lone.unpaired_surrogate()) + SURROGATE_SHIFT));
            }
        }
    }
    text
}

/// Decodes the encoding of class files and JNI (JVMS 4.4.7). Gives `None` if the bytes are not in it.
pub fn from_modified_utf8(bytes: &[u8]) -> Option<Cow<'_, str>> {
    decode(bytes, false)
}

pub fn to_modified_utf8(text: &str) -> Cow<'_, [u8]> {
    if is_plain(text.as_bytes()) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len() + 2);
    let trailing = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    for unit in to_utf16(text) {
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xC0 | (unit >> 6) as u8, trailing(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, trailing(unit >> 6), trailing(unit)]),
        }
    }
    Cow::Owned(bytes)
}

/// Whether the bytes are ASCII without NUL, on which both encodings agree.
pub(crate) fn is_plain(bytes: &[u8]) -> bool {
    // Without an early exit the loop is vectorised.
    bytes.iter().fold(0, |seen, byte| seen | byte | byte.wrapping_sub(1)) < 0x80
}

/// With `overlong`, a unit may take more bytes than it needs, as compilers before Java 1.4 sometimes had it.
pub(crate) fn decode(bytes: &[u8], overlong: bool) -> Option<Cow<'_, str>> {
    if is_plain(bytes) {
        return str::from_utf8(bytes).ok().map(Cow::Borrowed);
    }
    let mut units = Vec::with_capacity(bytes.len());
    let mut rest = bytes;
    let low = |byte: u8| u16::from(byte & 0x3F);
    while !rest.is_empty() {
        let (unit, length, shortest) = match *rest {
            [a @ 1..0x80, ..] => (a.into(), 1, true),
            [a @ 0xC0..0xE0, b @ 0x80..0xC0, ..] => {
                let unit = low(a) << 6 | low(b);
                (unit, 2, unit == 0 || unit >= 0x80)
            }
            [a @ 0xE0..0xF0, b @ 0x80..0xC0, c @ 0x80..0xC0, ..] => {
                let unit = u16::from(a & 0xF) << 12 | low(b) << 6 | low(c);
                (unit, 3, unit >= 0x800)
            }
            _ => return None,
        };
        if !shortest && !overlong {
            return None;
        }
        units.push(unit);
        rest = &rest[length..];
    }
    Some(Cow::Owned(from_utf16(units)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_string_of_awkward_units_survives_both_encodings() {
        let awkward = [0, 0x41, 0x7F, 0x80, 0x7FF, 0x800, 0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xE000, 0xE7FF, 0xFFFF];
        for units in awkward.iter().flat_map(|&a| awkward.iter().flat_map(move |&b| awkward.map(|c| [a, b, c]))) {
            let text = from_utf16(units);
            assert_eq!(to_utf16(&text).collect::<Vec<_>>(), units);
            assert_eq!(from_modified_utf8(&to_modified_utf8(&text)).as_deref(), Some(text.as_str()));
        }
    }

    #[test]
    fn nul_and_supplementary_characters_have_their_own_encodings() {
        assert_eq!(*to_modified_utf8("\0\u{1F600}"), [0xC0, 0x80, 0xED, 0xA0, 0xBD, 0xED, 0xB8, 0x80]);
    }

    #[test]
    fn malformed_bytes_are_refused() {
        for bytes in [&[0][..], &[0x80], &[0xC2], &[0xC1, 0x81], &[0xE0, 0x80, 0x80], &[0xF0, 0x9F, 0x98, 0x80]] {
            assert_eq!(from_modified_utf8(bytes), None, "{bytes:x?}");
        }
        assert_eq!(decode(&[0xC1, 0x81], true).as_deref(), Some("A"));
    }
}
