//! All that the reference has been seen to do: its exit statuses, and for each its stdout and uncaught exceptions.

use cortado_harness::{Outcome, Status};
use serde::Serialize;

use crate::difference::{Difference, Divergence, Stream, show};
use crate::pattern::{Pattern, lines};

#[derive(Clone, Debug)]
pub struct Expectation {
    /// The first is the unperturbed run's. A run that ends otherwise says nothing of what that one should print.
    endings: Vec<Ending>,
}

#[derive(Clone, Debug)]
struct Ending {
    status: Status,
    stdout: Pattern,
    uncaught: Pattern,
}

/// What varied between the reference's own runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "in", rename_all = "kebab-case")]
pub enum Instability {
    /// Lines are counted from 1, and the example is the first of them.
    Stdout {
        lines: Vec<usize>,
        example: String,
    },
    UncaughtException,
    ExitStatus,
}

impl Expectation {
    pub fn new(outcome: &Outcome) -> Self {
        Self { endings: vec![Ending::new(outcome)] }
    }

    /// Makes room for another run that is right.
    pub fn widen(&mut self, outcome: &Outcome) {
        match self.endings.iter_mut().find(|ending| ending.status == outcome.status) {
            Some(ending) => {
                ending.stdout.widen(&outcome.stdout);
                ending.uncaught.widen(&uncaught_exceptions(outcome));
            }
            None => self.endings.push(Ending::new(outcome)),
        }
    }

    /// `None` if `actual` is as expected, in all that is stable.
    pub fn difference(&self, actual: &Outcome) -> Option<Difference> {
        let ending = self.endings.iter().find(|ending| ending.status == actual.status).unwrap_or(&self.endings[0]);
        let streams = [
            Divergence::between(Stream::Stdout, &ending.stdout, &actual.stdout),
            Divergence::between(Stream::UncaughtException, &ending.uncaught, &uncaught_exceptions(actual)),
        ];
        Difference::new(ending.status, actual, streams.into_iter().flatten().collect())
    }

    pub fn instabilities(&self) -> Vec<Instability> {
        let Ending { stdout, uncaught, .. } = &self.endings[0];
        let unstable = stdout.unstable_lines();
        let in_stdout = unstable.first().map(|&first| Instability::Stdout {
            lines: unstable.iter().map(|index| index + 1).collect(),
            example: show(lines(stdout.text()).get(first).copied(), 0),
        });
        let in_exception = (!uncaught.unstable_lines().is_empty()).then_some(Instability::UncaughtException);
        let in_status = (self.endings.len() > 1).then_some(Instability::ExitStatus);
        [in_stdout, in_exception, in_status].into_iter().flatten().collect()
    }
}

impl Ending {
    fn new(outcome: &Outcome) -> Self {
        let uncaught = Pattern::new(&uncaught_exceptions(outcome));
        Self { status: outcome.status, stdout: Pattern::new(&outcome.stdout), uncaught }
    }
}

/// The heading and the causes of each uncaught exception on stderr. Its frames depend on how the VM is built.
fn uncaught_exceptions(outcome: &Outcome) -> Vec<u8> {
    let (mut found, mut is_inside) = (Vec::new(), false);
    for line in lines(&outcome.stderr) {
        let is_heading = line.starts_with(b"Exception in thread \"");
        let is_cause = line.starts_with(b"Caused by: ");
        is_inside = is_heading || is_inside && (is_cause || line.starts_with(b"\t"));
        if is_heading || is_inside && is_cause {
            found.extend_from_slice(line);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(code: i32, stdout: &str, stderr: &str) -> Outcome {
        Outcome { status: Status::Exited(code), stderr: stderr.into(), ..Outcome::of_output(stdout.into()) }
    }

    #[test]
    fn an_uncaught_exception_counts_but_not_its_frames_or_other_stderr() {
        let trace =
            |cause, frame| format!("log\nException in thread \"main\" E: x\n\tat {frame}\nCaused by: {cause}\n");
        let expectation = Expectation::new(&ending(1, "", &trace("A", "f")));
        assert_eq!(expectation.difference(&ending(1, "", &(trace("A", "g") + "more\nCaused by: C\n"))), None);
        let report = expectation.difference(&ending(1, "", &trace("B", "f"))).unwrap().to_string();
        assert!(report.contains("uncaught exception differs") && report.contains("cortado | Caused by: B"), "{report}");
    }

    #[test]
    fn a_run_that_ends_otherwise_excuses_only_such_endings() {
        let mut expectation = Expectation::new(&ending(0, "a\nb\n", ""));
        expectation.widen(&ending(1, "a\n", ""));
        assert_eq!(expectation.instabilities(), [Instability::ExitStatus]);
        assert_eq!(expectation.difference(&ending(1, "a\n", "")), None);
        assert!(expectation.difference(&ending(0, "a\n", "")).is_some());
    }
}
