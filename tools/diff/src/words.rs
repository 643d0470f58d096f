//! Splits a line of output into the words by which lines are compared.

/// What follows a number that is a time, and what goes before one.
const UNITS: &str = "ns us µs μs ms s sec secs second seconds nsec usec msec msecs \
                     nanos micros millis nanoseconds microseconds milliseconds";
const LABELS: &str = "time elapsed took duration ms millis nanos";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word<'a> {
    /// A name, a number, or one mark of punctuation.
    Text(&'a [u8]),
    /// Any time, with its unit. A short one is 0 in every run of the reference, so reruns would not reveal it.
    Time,
}

impl Word<'_> {
    pub fn is_number(self) -> bool {
        match self {
            Self::Text(text) => text.strip_prefix(b"-").unwrap_or(text).first().is_some_and(u8::is_ascii_digit),
            Self::Time => true,
        }
    }
}

pub fn words(line: &[u8]) -> Vec<Word<'_>> {
    let is_among = |list: &str, text: &[u8]| list.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(text));
    let (mut words, mut pieces, mut is_labelled) = (Vec::new(), pieces(line).peekable(), false);
    while let Some(piece) = pieces.next() {
        let digits = piece.iter().take_while(|byte| byte.is_ascii_digit() || b".,".contains(byte)).count();
        let is_time = piece[0].is_ascii_digit()
            && match &piece[digits..] {
                [] => pieces.next_if(|next| is_among(UNITS, next)).is_some() || is_labelled,
                suffix => is_among(UNITS, suffix),
            };
        is_labelled = is_among(LABELS, piece) || is_labelled && matches!(piece, b":" | b"=" | b")");
        words.push(if is_time { Word::Time } else { Word::Text(piece) });
    }
    words
}

fn pieces(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        line = line.trim_ascii_start();
        let is_digit = |at: usize| line.get(at).is_some_and(u8::is_ascii_digit);
        let belongs = |&at: &usize| match line[at] {
            b'.' | b',' => at > 0 && is_digit(at - 1) && is_digit(at + 1),
            b'-' => is_digit(at + 1) && (at == 0 || at > 1 && line[at - 1] == b'E' && is_digit(at - 2)),
            byte => byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii(),
        };
        let piece;
        (piece, line) = line.split_at_checked((0..line.len()).take_while(belongs).count().max(1))?;
        Some(piece)
    })
}
