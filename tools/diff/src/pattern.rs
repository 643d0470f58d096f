//! What one stream of output may look like, as learnt from several runs of the reference.
//!
//! A pattern is the first run's text and, for each line, the slack that later runs have shown it to need. Slack is as
//! narrow as the evidence allows: a time in the middle of a line excuses neither the result beside it nor the next line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::words::{Word, words};

/// After this long, an alignment settles for being coarse.
const ALIGNMENT_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Pattern {
    text: Vec<u8>,
    slack: BTreeMap<usize, Slack>,
    /// The runs of lines, perhaps empty, in whose place another run had more or fewer.
    elastic: Vec<Range<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Slack {
    /// The positions of the words that have varied.
    words: BTreeSet<usize>,
    /// If words have moved, come or gone: how many have stayed at the start of the line, and at its end.
    ends: Option<(usize, usize)>,
}

/// Where an output first departs from a pattern, as an index into the lines of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub expected: usize,
    pub actual: usize,
}

pub fn lines(output: &[u8]) -> Vec<&[u8]> {
    output.split_inclusive(|&byte| byte == b'\n').collect()
}

impl Pattern {
    pub fn new(text: &[u8]) -> Self {
        Self { text: text.into(), slack: BTreeMap::new(), elastic: Vec::new() }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The indices of the lines that have varied.
    pub fn unstable_lines(&self) -> BTreeSet<usize> {
        let elastic = self.elastic.iter().flat_map(|run| run.start..run.end.max(run.start + 1));
        self.slack.keys().copied().chain(elastic).collect()
    }

    /// Makes room for `variant`, which is as right as the first text.
    pub fn widen(&mut self, variant: &[u8]) {
        let (ours, theirs) = (lines(&self.text), lines(variant));
        let changes = changes(&ours, &theirs);
        let displaced: FxHashSet<&[u8]> = changes.iter().flat_map(|(old, _)| &ours[old.clone()]).copied().collect();
        for (old, new) in changes {
            if old.len() != new.len() {
                self.elastic.push(old);
                continue;
            }
            for (index, line) in old.zip(&theirs[new]) {
                let slack = self.slack.entry(index).or_default();
                if displaced.contains(line) {
                    slack.ends = Some((0, 0));
                } else {
                    slack.widen(&words(ours[index]), &words(line));
                }
            }
        }
    }

    pub fn first_mismatch(&self, actual: &[u8]) -> Option<Mismatch> {
        if actual == self.text {
            return None;
        }
        let (ours, theirs) = (lines(&self.text), lines(actual));
        let admits = |index: usize, line: &[u8]| ours[index] == line || self.admits(index, ours[index], line);
        changes(&ours, &theirs).into_iter().find_map(|(mut old, mut new)| {
            let leading = old.clone().zip(new.clone()).take_while(|&(one, other)| admits(one, theirs[other])).count();
            (old.start, new.start) = (old.start + leading, new.start + leading);
            let pairs = old.clone().rev().zip(new.clone().rev());
            let trailing = pairs.take_while(|&(one, other)| admits(one, theirs[other])).count();
            (old.end, new.end) = (old.end - trailing, new.end - trailing);
            let is_excused = old.is_empty() && new.is_empty() || self.stretches(&ours, &old);
            (!is_excused).then_some(Mismatch { expected: old.start, actual: new.start })
        })
    }

    fn admits(&self, index: usize, ours: &[u8], theirs: &[u8]) -> bool {
        let (ours, theirs) = (words(ours), words(theirs));
        let slack = self.slack.get(&index);
        if let Some((start, end)) = slack.and_then(|slack| slack.ends)
            && theirs.len() >= start + end
            && theirs.starts_with(&ours[..start])
            && theirs.ends_with(&ours[ours.len() - end..])
        {
            return true;
        }
        let may_vary = |position: usize| slack.is_some_and(|slack| slack.words.contains(&position));
        // Words leave out spacing, which may change only along with something that varies.
        (slack.is_some() || ours.contains(&Word::Time))
            && ours.len() == theirs.len()
            && (0..ours.len()).all(|position| ours[position] == theirs[position] || may_vary(position))
    }

    /// Whether `run` is at an elastic place, and has only lines of the kinds that come and go there.
    fn stretches(&self, ours: &[&[u8]], run: &Range<usize>) -> bool {
        let form = |index: usize| words(ours[index]).into_iter().filter(|word| !word.is_number()).collect::<Vec<_>>();
        let near: Vec<_> = self.elastic.iter().filter(|it| it.start <= run.end && run.start <= it.end).collect();
        // The line before a place where lines were added shows their kind.
        let examples =
            near.iter().flat_map(|&it| if it.is_empty() { it.start.saturating_sub(1)..it.end } else { it.clone() });
        let forms: FxHashSet<_> = examples.map(form).collect();
        !near.is_empty() && run.clone().all(|index| self.slack.contains_key(&index) || forms.contains(&form(index)))
    }
}

impl Slack {
    fn widen(&mut self, ours: &[Word], theirs: &[Word]) {
        let changed: Vec<_> = (0..ours.len().min(theirs.len())).filter(|&at| ours[at] != theirs[at]).collect();
        let displaced: FxHashSet<_> = changed.iter().map(|&at| ours[at]).collect();
        let has_moved = !changed.is_empty() && changed.iter().all(|&at| displaced.contains(&theirs[at]));
        if ours.len() == theirs.len() {
            self.words.extend(&changed);
        }
        if ours.len() != theirs.len() || has_moved {
            let start = ours.iter().zip(theirs).take_while(|(one, other)| one == other).count();
            let from_end = ours[start..].iter().rev().zip(theirs[start..].iter().rev());
            let end = from_end.take_while(|(one, other)| one == other).count();
            self.ends = Some(self.ends.map_or((start, end), |ends| (ends.0.min(start), ends.1.min(end))));
        }
        // What has varied in place lies outside the ends that stay.
        if let Some((start, end)) = &mut self.ends {
            *start = self.words.first().map_or(*start, |&first| first.min(*start));
            *end = self.words.last().map_or(*end, |&last| (ours.len() - 1 - last).min(*end));
        }
    }
}

/// The runs of lines that differ, as ranges of each side. Outputs of one length are compared line for line.
fn changes(ours: &[&[u8]], theirs: &[&[u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    if ours.len() == theirs.len() {
        return (0..ours.len()).filter(|&at| ours[at] != theirs[at]).map(|at| (at..at + 1, at..at + 1)).collect();
    }
    let steps = capture_diff_slices_deadline(Algorithm::Myers, ours, theirs, Some(Instant::now() + ALIGNMENT_TIME));
    steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| (step.old_range(), step.new_range())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line, counted from 1, at which `actual` is refused by the pattern of the `runs`.
    fn refused_at(runs: &[&str], actual: &str) -> Option<usize> {
        let mut pattern = Pattern::new(runs[0].as_bytes());
        runs[1..].iter().for_each(|run| pattern.widen(run.as_bytes()));
        pattern.first_mismatch(actual.as_bytes()).map(|mismatch| mismatch.expected + 1)
    }

    #[test]
    fn one_run_admits_only_itself() {
        assert_eq!(refused_at(&["a\nb\n"], "a\nb\n"), None);
        for (actual, line) in [("a\nc\n", 2), ("a\n", 2), ("a\nb", 2), ("a \nb\n", 1), ("a\nb\nc\n", 3), ("", 1)] {
            assert_eq!(refused_at(&["a\nb\n"], actual), Some(line), "{actual:?}");
        }
    }

    #[test]
    fn a_varying_word_does_not_excuse_its_neighbours() {
        let runs = ["Object@1b6d sum=42 rate    7.5\nend\n", "Object@2 sum=42 rate   12.5\nend\n"];
        assert_eq!(refused_at(&runs, "Object@ff sum=42 rate -1000.25\nend\n"), None);
        assert_eq!(refused_at(&runs, "Object@ff sum=43 rate 1\nend\n"), Some(1));
        assert_eq!(refused_at(&runs, "Object@ff sum=42 rate 1\n"), Some(2));
    }

    #[test]
    fn a_time_may_vary_though_the_reference_never_showed_it() {
        assert_eq!(refused_at(&["42 in 0 ms\nElapsed: 0\n"], "42 in 1.5s\nElapsed: 3\n"), None);
        assert_eq!(refused_at(&["42 in 0 ms\n"], "41 in 0 ms\n"), Some(1));
        assert_eq!(refused_at(&["5 sheep\n"], "6 sheep\n"), Some(1));
    }

    #[test]
    fn orders_may_vary() {
        let runs = ["set [a, b c, d] size 3\n", "set [d, a, b c] size 3\n"];
        assert_eq!(refused_at(&runs, "set [b c, d, a] size 3\n"), None);
        assert_eq!(refused_at(&runs, "set [b c, d, a] size 4\n"), Some(1));
        let runs = ["x\ny y\nz\nsum 1\n", "z\nx\ny y\nsum 1\n"];
        assert_eq!(refused_at(&runs, "y y\nz\nx\nsum 1\n"), None);
        assert_eq!(refused_at(&runs, "y y\nz\nx\nsum 2\n"), Some(4));
    }

    #[test]
    fn a_number_of_lines_may_vary() {
        let rounds = |count, result| (0..count).map(|n| format!("round {n}\n")).collect::<String>() + result;
        for other in [4, 6] {
            let runs = [&*rounds(5, "sum 1\n"), &*rounds(other, "sum 1\n")];
            assert_eq!(refused_at(&runs, &rounds(1, "sum 1\n")), None);
            assert_eq!(refused_at(&runs, &rounds(9, "sum 1\n")), None);
            assert!(refused_at(&runs, &rounds(2, "sum 2\n")).is_some());
        }
    }
}
