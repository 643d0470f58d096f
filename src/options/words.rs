//! Splits argument files and option variables into arguments. Both work on bytes, so any encoding passes through.

use std::ffi::OsString;
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;

const FORM_FEED: u8 = 0x0C;

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Splits a variable such as `JAVA_TOOL_OPTIONS` at white space outside quotes. `None` if a quote is left open.
pub fn split_variable(text: &[u8]) -> Option<Vec<OsString>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut rest = text;
    while let Some((&byte, tail)) = rest.split_first() {
        rest = tail;
        match byte {
            b'"' | b'\'' => {
                let length = rest.iter().position(|&other| other == byte)?;
                word.get_or_insert_default().extend(&rest[..length]);
                rest = &rest[length + 1..];
            }
            _ if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    Some(words.into_iter().chain(word).map(OsString::from_vec).collect())
}

/// Splits an `@file`, by the manual's section "java Command-Line Argument Files".
pub fn split_file(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' | b'\'' => read_quoted(&mut bytes, byte, word.get_or_insert_default()),
            b'#' => {
                // `java` also drops a word that runs straight into the comment.
                word = None;
                bytes.find(is_line_end);
            }
            _ if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// Reads up to the closing quote or the end of the line. Only here does a backslash escape.
fn read_quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|byte| !is_line_end(byte)) {
        match byte {
            _ if byte == quote => return,
            b'\\' => match bytes.next() {
                Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                Some(b'n') => word.push(b'\n'),
                Some(b'r') => word.push(b'\r'),
                Some(b't') => word.push(b'\t'),
                Some(b'f') => word.push(FORM_FEED),
                other => word.extend(other),
            },
            _ => word.push(byte),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_have_quotes_escapes_comments_and_continued_lines() {
        let text = "a#b c\r\nd \"e f\"g \"h\\ti\\\r\n    j\" k\\l \"m\n'n\"o' \"\" \"#é\" # rest\n@p";
        assert_eq!(split_file(text.as_bytes()), ["d", "e fg", "h\tij", "k\\l", "m", "n\"o", "", "#é", "@p"]);
    }

    #[test]
    fn variables_have_quotes_alone() {
        assert_eq!(split_variable(b" -Da='b c'\t\"#\\\" ").unwrap(), ["-Da=b c", "#\\"]);
        assert_eq!(split_variable(b"-Da='b"), None);
    }
}
