//! Takes the measurements.

use std::ffi::{OsStr, OsString};
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use cortado_harness::{Engine, HarnessError, Outcome, Status, run};

use crate::Workload;

/// The first iteration of a workload is always warm-up, so a time needs a second.
const MIN_ITERATIONS: u32 = 2;

/// One value for each engine that is measured.
#[derive(Clone, Debug)]
pub struct Engines<T> {
    pub interpreter: T,
    pub jit: T,
    pub reference: T,
}

impl<T> Engines<T> {
    pub fn each(&self) -> [&T; 3] {
        [&self.interpreter, &self.jit, &self.reference]
    }

    fn map<U>(&self, mut f: impl FnMut(&T) -> U) -> Engines<U> {
        Engines { interpreter: f(&self.interpreter), jit: f(&self.jit), reference: f(&self.reference) }
    }

    /// Visits the engines in turn, and stops at the first error.
    fn try_map<U, E>(&self, mut f: impl FnMut(&T) -> Result<U, E>) -> Result<Engines<U>, E> {
        Ok(Engines { interpreter: f(&self.interpreter)?, jit: f(&self.jit)?, reference: f(&self.reference)? })
    }
}

/// Why an engine has no time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{status}\n{stderr_excerpt}")]
    Ended { status: Status, stderr_excerpt: String },
    #[error("iteration {iteration} gave the checksum {actual} instead of {expected}")]
    WrongChecksum { iteration: usize, expected: i64, actual: i64 },
    #[error("the output is not a list of times and checksums")]
    Garbled,
}

pub type Timing = Result<Duration, Failure>;

/// The measurements of one program.
#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub timings: Engines<Timing>,
    /// Whether stdout varied between runs that no checksum vouches for. A program may print its own timings, so this
    /// is no failure.
    pub output_varied: bool,
}

/// The engines to time.
#[derive(Clone, Debug)]
pub struct Bench {
    pub engines: Engines<Engine>,
    /// The limit on each process.
    pub timeout: Duration,
}

impl Bench {
    /// Repeats `workload`, compiled into `classes`, for `duration` on each engine. A time is the median of the later
    /// half of the iterations. All use the small input, so that the times can be compared.
    pub fn workload(&self, workload: &Workload, classes: &Path, duration: Duration) -> Result<Row, HarnessError> {
        let numbers = [workload.small.size.into(), MIN_ITERATIONS.into(), duration.as_millis()].map(|n| n.to_string());
        let mut arguments = vec![OsStr::new("-cp"), classes.as_ref(), "Harness".as_ref(), workload.name.as_ref()];
        arguments.extend(numbers.iter().map(OsStr::new));
        let timeout = self.timeout.saturating_add(duration);
        let outcomes = self.engines.try_map(|engine| run(engine.command(&arguments), timeout))?;
        let timings = outcomes.map(|outcome| steady_time(&succeeded(outcome)?.stdout, workload.small.checksum));
        Ok(Row { name: workload.name.into(), timings, output_varied: false })
    }

    /// Runs a program `runs` times on each engine, or until one fails. The engines take turns, so that a change in
    /// the machine's load falls on them all. A time is the median of whole runs, start-up included.
    pub fn program(&self, name: &str, arguments: &[OsString], runs: NonZeroU32) -> Result<Row, HarnessError> {
        let mut rounds: Vec<Engines<Timing>> = Vec::new();
        let (mut first_output, mut output_varied) = (None, false);
        for _ in 0..runs.get() {
            let outcomes = self.engines.try_map(|engine| run(engine.command(arguments), self.timeout))?;
            let round = outcomes.map(|outcome| {
                let Outcome { stdout, elapsed, .. } = succeeded(outcome)?;
                output_varied |= first_output.get_or_insert_with(|| stdout.clone()) != stdout;
                Ok(*elapsed)
            });
            let failed = round.each().iter().any(|timing| timing.is_err());
            rounds.push(round);
            if failed {
                break;
            }
        }
        let timings = Engines { interpreter: 0, jit: 1, reference: 2 }
            .map(|&engine| median(rounds.iter().map(|round| round.each()[engine].clone()).collect::<Result<_, _>>()?));
        Ok(Row { name: name.into(), timings, output_varied })
    }
}

fn succeeded(outcome: &Outcome) -> Result<&Outcome, Failure> {
    match outcome.status {
        Status::SUCCESS => Ok(outcome),
        status => Err(Failure::Ended { status, stderr_excerpt: outcome.stderr_excerpt() }),
    }
}

/// Reads the harness's output, which has the nanoseconds and the checksum of one iteration on each line.
fn steady_time(stdout: &[u8], expected: i64) -> Timing {
    let mut times = Vec::new();
    for line in String::from_utf8_lossy(stdout).lines() {
        let fields = line.split_once(' ').and_then(|(time, sum)| time.parse().ok().zip(sum.parse().ok()));
        let (nanoseconds, actual) = fields.ok_or(Failure::Garbled)?;
        times.push(Duration::from_nanos(nanoseconds));
        if actual != expected {
            return Err(Failure::WrongChecksum { iteration: times.len(), expected, actual });
        }
    }
    median(times.split_off(times.len() / 2))
}

fn median(mut times: Vec<Duration>) -> Timing {
    times.sort();
    let last = times.len().checked_sub(1).ok_or(Failure::Garbled)?;
    Ok((times[last / 2] + times[last.div_ceil(2)]) / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warm_up_is_left_out() {
        assert_eq!(steady_time(b"900 -5\n800 -5\n10 -5\n30 -5\n", -5), Ok(Duration::from_nanos(20)));
        assert_eq!(steady_time(b"900 1\n800 1\n50 1\n10 1\n11 1\n", 1), Ok(Duration::from_nanos(11)));
    }

    #[test]
    fn every_iteration_must_be_right() {
        assert_eq!(
            steady_time(b"9 1\n9 2\n9 1\n", 1),
            Err(Failure::WrongChecksum { iteration: 2, expected: 1, actual: 2 })
        );
        assert_eq!(steady_time(b"", 1), Err(Failure::Garbled));
        assert_eq!(steady_time(b"9 1\noops\n", 1), Err(Failure::Garbled));
    }
}
