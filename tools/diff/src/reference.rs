//! The reference as a judge of one program.
//!
//! The reference is no fixed point. Some of its output varies from run to run, and more would on any other correct
//! VM. So before a difference is blamed on a candidate, the reference is run again under options that change only what
//! the specification leaves open.

use std::time::{Duration, Instant};

use cortado_harness::{Engine, Outcome, Status, run};
use serde::Serialize;

use crate::expectation::{Expectation, Instability};
use crate::{DiffError, Difference, Subject};

/// Without this, HotSpot's compiled code drops the message and the trace of implicit exceptions.
const STEADY: &str = "-XX:-OmitStackTraceInFastThrow";
/// Makes `Math` give the results of `StrictMath`, on HotSpot and on Cortado.
const STRICT_MATH: [&str; 2] = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-UseLibmIntrinsic"];

const UNLOCK: [&str; 2] = ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockExperimentalVMOptions"];
/// These change identity hashes, speed and the depth of the stack. The order of `Set.of` changes with every run.
const PERTURBATIONS: [&str; 14] = [
    "-XX:hashCode=3",
    "-XX:hashCode=0 -XX:TieredStopAtLevel=1",
    "-XX:hashCode=1",
    "-XX:hashCode=0 -Xint",
    "-XX:hashCode=2",
    "-XX:hashCode=4",
    "-XX:hashCode=5 -Xshare:off",
    "-XX:hashCode=0 -Xshare:off",
    "-XX:hashCode=1 -Xshare:off",
    "-XX:hashCode=3 -Xshare:off",
    "-XX:hashCode=4 -Xshare:off",
    "-XX:hashCode=0 -Xmn3m",
    "-XX:hashCode=1 -Xmn5m",
    "-XX:hashCode=4 -Xmn7m",
];
/// How many of them are tried when nothing differs, and how many at least when something does.
const ROUTINE_RUNS: usize = 3;
const NEEDED_RUNS: usize = 6;
/// The rest are tried for this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// How a candidate's run stands to the reference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "result", content = "difference", rename_all = "kebab-case")]
pub enum Finding {
    Agrees,
    /// It agrees, except in what may vary.
    Unstable,
    /// It agrees once `Math` is exact on both sides. The specification allows either result.
    MathLastBit(Difference),
    Differs(Difference),
}

pub struct Reference<'a> {
    engine: Engine,
    subject: &'a Subject,
    timeout: Duration,
    first: Outcome,
    expectation: Expectation,
    perturbed: usize,
}

impl<'a> Reference<'a> {
    /// Runs `subject` on `engine` once.
    pub fn new(engine: &Engine, subject: &'a Subject, timeout: Duration) -> Result<Self, DiffError> {
        let engine = engine.with([STEADY]);
        let first = run(subject.command(&engine), timeout)?;
        if !first.status.is_exit() {
            return Err(DiffError::ReferenceUnfinished(first.status));
        } else if let Some(complaint) = first.refusal_to_start() {
            return Err(DiffError::NotStarted(complaint));
        }
        Ok(Self { engine, subject, timeout, expectation: Expectation::new(&first), first, perturbed: 0 })
    }

    /// The run that was not perturbed.
    pub fn first(&self) -> &Outcome {
        &self.first
    }

    pub fn instabilities(&self) -> Vec<Instability> {
        self.expectation.instabilities()
    }

    /// Whether `actual` is right as far as is known now.
    pub fn admits(&self, actual: &Outcome) -> bool {
        self.expectation.difference(actual).is_none()
    }

    /// Looks for unstable output although nothing has differed.
    pub fn probe(&mut self) -> Result<(), DiffError> {
        (self.perturbed..ROUTINE_RUNS).try_for_each(|_| self.perturb())
    }

    /// Judges what `candidate` did with the subject. Either side may be run again.
    pub fn judge(&mut self, candidate: &Engine, actual: &Outcome) -> Result<Finding, DiffError> {
        let Some(difference) = self.settle(actual)? else {
            let is_same = actual.status == self.first.status && actual.stdout == self.first.stdout;
            return Ok(if is_same { Finding::Agrees } else { Finding::Unstable });
        };
        let is_math = actual.status.is_exit() && self.is_due_to_math(candidate, &difference)?;
        Ok(if is_math { Finding::MathLastBit(difference) } else { Finding::Differs(difference) })
    }

    /// The difference that no run of the reference explains.
    fn settle(&mut self, actual: &Outcome) -> Result<Option<Difference>, DiffError> {
        let began = Instant::now();
        loop {
            let difference = self.expectation.difference(actual);
            let is_spent =
                self.perturbed == PERTURBATIONS.len() || self.perturbed >= NEEDED_RUNS && began.elapsed() > PATIENCE;
            if difference.is_none() || is_spent || !actual.status.is_exit() {
                return Ok(difference);
            }
            self.perturb()?;
        }
    }

    /// A run that its options keep from starting, or make much too slow, is passed over.
    fn perturb(&mut self) -> Result<(), DiffError> {
        let engine = self.engine.with(UNLOCK).with(PERTURBATIONS[self.perturbed].split(' '));
        self.perturbed += 1;
        let outcome =
            run(self.subject.command(&engine), self.timeout.min(self.first.elapsed * 4 + Duration::from_secs(10)))?;
        if outcome.status.is_exit() && outcome.refusal_to_start().is_none() {
            self.expectation.widen(&outcome);
        }
        Ok(())
    }

    fn is_due_to_math(&self, candidate: &Engine, difference: &Difference) -> Result<bool, DiffError> {
        let exact = run(self.subject.command(&candidate.with(STRICT_MATH)), self.timeout)?;
        let is_unchanged = self.expectation.difference(&exact).is_some_and(|it| it == *difference);
        let mut strict = match Reference::new(&self.engine.with(STRICT_MATH), self.subject, self.timeout) {
            Err(DiffError::ReferenceUnfinished(_) | DiffError::NotStarted(_)) => return Ok(false),
            strict => strict?,
        };
        // If the option changes neither side, it cannot bring them together.
        if is_unchanged && self.admits(&strict.first) || strict.settle(&exact)?.is_some() {
            return Ok(false);
        }
        // All tiers share one `Math`. A race or a miscompilation, which a second run may escape, does not repeat there.
        let interpreted = run(self.subject.command(&candidate.with(["-Xint"])), self.timeout)?;
        let repeats = self.expectation.difference(&interpreted).is_some_and(|it| it.coincides_with(difference));
        Ok(repeats || interpreted.status == Status::TimedOut)
    }
}
