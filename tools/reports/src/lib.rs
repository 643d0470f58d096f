//! What the tools' reports share: figures, tables, pages and progress.
//!
//! Names and output of a user's program are data. [`printable`] keeps a terminal from obeying them, and pages are made
//! only by `maud`, which escapes them. [`style`] colours only what goes to a terminal.

#![forbid(unsafe_code)]

pub mod figures;
mod page;
mod progress;
mod table;

pub use console::style;
pub use page::page;
pub use progress::Progress;
pub use table::Table;

/// `text` with escapes for what a terminal would obey, and what XML cannot hold.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}

/// As [`printable`], but keeps the ends of lines, and indentation.
pub fn printable_lines(text: &str) -> String {
    text.replace('\t', "    ").split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        assert_eq!(printable("é\x1b[2J\n\u{ffff}"), "é\\u{1b}[2J\\n\\u{ffff}");
        assert_eq!(printable_lines("a\r\nb\n"), "a\\r\nb\n");
    }
}
