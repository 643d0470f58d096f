//! Free ranges of addresses.

use std::collections::BTreeMap;
use std::ops::Range;

/// The end of each run by its start. No two runs are adjacent.
#[derive(Default)]
pub struct FreeRuns(BTreeMap<usize, usize>);

impl FreeRuns {
    /// The runs in the order in which they are used, from the highest.
    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().rev().map(|(&start, &end)| start..end)
    }

    /// Takes `length` bytes from the end of a run, and returns their start.
    pub fn take(&mut self, length: usize) -> Option<usize> {
        let run = self.iter().find(|run| run.len() >= length)?;
        match run.end - length {
            end if end == run.start => self.0.remove(&run.start),
            end => self.0.insert(run.start, end),
        };
        Some(run.end - length)
    }

    pub fn add(&mut self, run: Range<usize>) {
        let end = self.0.remove(&run.end).unwrap_or(run.end);
        let before = self.0.range(..run.start).next_back().filter(|&(_, &end)| end == run.start);
        self.0.insert(before.map_or(run.start, |(&start, _)| start), end);
    }

    /// Takes the whole run that starts here, and returns its end.
    pub fn take_at(&mut self, start: usize) -> Option<usize> {
        self.0.remove(&start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge_and_are_used_from_the_top() {
        let mut free = FreeRuns::default();
        [0..10, 20..30, 50..55, 10..20].into_iter().for_each(|run| free.add(run));
        assert_eq!(free.iter().collect::<Vec<_>>(), [50..55, 0..30]);
        assert_eq!([free.take(8), free.take(5), free.take(23)], [Some(22), Some(50), None]);
        assert_eq!(free.take_at(0), Some(22));
    }
}
