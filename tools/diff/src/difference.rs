//! Where a run first departs from what is expected, with its context.

use std::fmt;

use cortado_harness::{Outcome, Status};
use cortado_reports::printable;
use serde::Serialize;

use crate::pattern::{Pattern, lines};

const CONTEXT_LINES: usize = 3;
/// How many bytes of a long line are shown on each side of the first one that differs.
const WINDOW: usize = 80;

/// How a candidate's run differs from the reference's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    expected_status: String,
    actual_status: String,
    streams: Vec<Divergence>,
    #[serde(skip)]
    stderr_excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stream {
    Stdout,
    UncaughtException,
}

/// The first line that differs, ready to be shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Divergence {
    stream: Stream,
    /// Counted from 1.
    line: usize,
    context: Vec<String>,
    expected: String,
    actual: String,
}

impl Difference {
    pub(crate) fn new(expected: Status, actual: &Outcome, streams: Vec<Divergence>) -> Option<Self> {
        (!streams.is_empty() || expected != actual.status).then(|| Self {
            expected_status: expected.to_string(),
            actual_status: actual.status.to_string(),
            streams,
            stderr_excerpt: actual.stderr_excerpt(),
        })
    }

    /// Whether both are at the same place. What each has there may hold a time.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        let place = |divergence: &Divergence| (divergence.stream, divergence.line);
        self.actual_status == other.actual_status && self.streams.iter().map(place).eq(other.streams.iter().map(place))
    }
}

impl Divergence {
    pub(crate) fn between(stream: Stream, pattern: &Pattern, actual: &[u8]) -> Option<Self> {
        let at = pattern.first_mismatch(actual)?;
        let ours = lines(pattern.text());
        let sides = [ours.get(at.expected).copied(), lines(actual).get(at.actual).copied()];
        let [one, other] = sides.map(Option::unwrap_or_default);
        let column = one.iter().zip(other).take_while(|(one, other)| one == other).count();
        let before = &ours[at.expected.saturating_sub(CONTEXT_LINES)..at.expected];
        let [expected, actual] = sides.map(|line| show(line, column));
        let context = before.iter().map(|&line| show(Some(line), 0)).collect();
        Some(Self { stream, line: at.expected + 1, context, expected, actual })
    }
}

/// The part of `line` around `column`, with what a terminal would hide or obey made visible.
pub(crate) fn show(line: Option<&[u8]>, column: usize) -> String {
    let Some(line) = line else { return "(end of output)".into() };
    let (line, ending) = line.strip_suffix(b"\n").map_or((line, " (no newline)"), |line| (line, ""));
    let start = column.saturating_sub(WINDOW);
    let end = line.len().min(start + 2 * WINDOW);
    let mut text = String::from(if start > 0 { "..." } else { "" });
    for chunk in line[start..end].utf8_chunks() {
        text += &printable(chunk.valid());
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text + if end < line.len() { "..." } else { ending }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.expected_status != self.actual_status {
            writeln!(f, "    {} (reference: {})", self.actual_status, self.expected_status)?;
        }
        for Divergence { stream, line, context, expected, actual } in &self.streams {
            match stream {
                Stream::Stdout => writeln!(f, "    stdout differs at line {line}:")?,
                Stream::UncaughtException => writeln!(f, "    the uncaught exception differs:")?,
            }
            for line in context {
                writeln!(f, "                | {line}")?;
            }
            writeln!(f, "      reference | {expected}")?;
            writeln!(f, "        cortado | {actual}")?;
        }
        f.write_str(&self.stderr_excerpt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(expected: &[u8], actual: &[u8]) -> Option<Divergence> {
        Divergence::between(Stream::Stdout, &Pattern::new(expected), actual)
    }

    fn sides(expected: &[u8], actual: &[u8]) -> [String; 2] {
        let divergence = between(expected, actual).unwrap();
        [divergence.expected, divergence.actual]
    }

    #[test]
    fn the_first_differing_line_comes_with_those_before_it() {
        let found = between(b"1\n2\n3\n4\nfive\n6\n", b"1\n2\n3\n4\nfine\n7\n").unwrap();
        assert_eq!((found.line, &*found.expected, &*found.actual), (5, "five", "fine"));
        assert_eq!(found.context, ["2", "3", "4"]);
        assert_eq!(between(b"same", b"same"), None);
    }

    #[test]
    fn invisible_differences_are_made_visible() {
        assert_eq!(sides(b"a\n", b""), ["a", "(end of output)"]);
        assert_eq!(sides(b"a\n", b"a"), ["a", "a (no newline)"]);
        assert_eq!(sides(b"a\r\n", b"a\xFF\n"), ["a\\r", "a\\xff"]);
    }

    #[test]
    fn a_long_line_is_cut_around_the_difference() {
        let line = |middle: &str| format!("{0}{middle}{0}\n", "x".repeat(500)).into_bytes();
        let [expected, _] = sides(&line("A"), &line("B"));
        assert_eq!(expected, format!("...{}A{}...", "x".repeat(WINDOW), "x".repeat(WINDOW - 1)));
    }
}
