//! Finds where two runs first part ways, and shows the place in context.

use std::fmt;

use cortado_harness::{Outcome, Status};

const CONTEXT_LINES: usize = 3;
/// How many bytes of a long line are shown on each side of the first one that differs.
const WINDOW: usize = 80;

/// How a candidate's run differs from the reference's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    expected_status: Status,
    actual_status: Status,
    stdout: Option<Divergence>,
    stderr_excerpt: String,
}

/// The first line that differs, ready to be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Divergence {
    /// Counted from 1.
    line: usize,
    context: Vec<String>,
    expected: String,
    actual: String,
}

impl Difference {
    /// `None` if the runs agree in stdout and exit status.
    pub fn between(expected: &Outcome, actual: &Outcome) -> Option<Self> {
        let stdout = Divergence::between(&expected.stdout, &actual.stdout);
        (stdout.is_some() || expected.status != actual.status).then(|| Self {
            expected_status: expected.status,
            actual_status: actual.status,
            stdout,
            stderr_excerpt: actual.stderr_excerpt(),
        })
    }
}

impl Divergence {
    fn between(expected: &[u8], actual: &[u8]) -> Option<Self> {
        if expected == actual {
            return None;
        }
        let common = expected.iter().zip(actual).take_while(|(one, other)| one == other).count();
        let line_start = expected[..common].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let mut context: Vec<_> =
            lines(&expected[..line_start]).rev().take(CONTEXT_LINES).map(|line| show(line, 0)).collect();
        context.reverse();
        let differing = |output: &[u8]| match lines(&output[line_start..]).next() {
            Some(line) => show(line, common - line_start),
            None => "(end of output)".into(),
        };
        let line = lines(&expected[..line_start]).count() + 1;
        Some(Self { line, context, expected: differing(expected), actual: differing(actual) })
    }
}

fn lines(output: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    output.split_inclusive(|&byte| byte == b'\n')
}

/// The part of `line` around `column`, with what a terminal would hide or obey made visible.
fn show(line: &[u8], column: usize) -> String {
    let (line, ending) = line.strip_suffix(b"\n").map_or((line, " (no newline)"), |line| (line, ""));
    let start = column.saturating_sub(WINDOW);
    let end = line.len().min(start + 2 * WINDOW);
    let mut text = String::from(if start > 0 { "..." } else { "" });
    for chunk in line[start..end].utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() { text.extend(c.escape_default()) } else { text.push(c) }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text + if end < line.len() { "..." } else { ending }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.expected_status != self.actual_status {
            writeln!(f, "    {} (reference: {})", self.actual_status, self.expected_status)?;
        }
        if let Some(Divergence { line, context, expected, actual }) = &self.stdout {
            writeln!(f, "    stdout differs at line {line}:")?;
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

    fn sides(expected: &[u8], actual: &[u8]) -> [String; 2] {
        let divergence = Divergence::between(expected, actual).unwrap();
        [divergence.expected, divergence.actual]
    }

    #[test]
    fn the_first_differing_line_comes_with_those_before_it() {
        let found = Divergence::between(b"1\n2\n3\n4\nfive\n6\n", b"1\n2\n3\n4\nfine\n7\n").unwrap();
        assert_eq!((found.line, &*found.expected, &*found.actual), (5, "five", "fine"));
        assert_eq!(found.context, ["2", "3", "4"]);
        assert_eq!(Divergence::between(b"same", b"same"), None);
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
