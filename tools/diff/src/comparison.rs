//! Runs one program on the reference and on each candidate.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use cortado_harness::{Engine, run};

use crate::bisection::Bisector;
use crate::{Bisection, DiffError, Finding, Reference, Verdict};

/// A program that is ready to run.
#[derive(Clone, Debug)]
pub struct Subject {
    /// What follows `java` on its command line.
    pub arguments: Vec<OsString>,
    /// Its working folder, if that is not ours.
    pub folder: Option<PathBuf>,
}

impl Subject {
    /// The command that runs this program on `engine`.
    pub fn command(&self, engine: &Engine) -> Command {
        let mut command = engine.command(&self.arguments);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

/// The engines to compare.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub reference: Engine,
    pub candidates: Vec<Engine>,
    /// The limit on each run.
    pub timeout: Duration,
    /// Whether to look for unstable output even when every candidate prints just what the reference does.
    pub always_reruns: bool,
    /// The optimiser's passes, in order, if a fault of compiled code is to be bisected.
    pub bisects: Option<Vec<&'static str>>,
}

impl Comparison {
    /// One that reruns the reference only when something differs, and does not bisect.
    pub fn new(reference: Engine, candidates: Vec<Engine>, timeout: Duration) -> Self {
        Self { reference, candidates, timeout, always_reruns: false, bisects: None }
    }

    /// `announce` is told of each step as it begins.
    pub fn run(&self, subject: &Subject, announce: impl Fn(&str)) -> Result<Verdict, DiffError> {
        announce(self.reference.name());
        let mut reference = Reference::new(&self.reference, subject, self.timeout)?;
        if self.always_reruns {
            reference.probe()?;
        }
        let (mut findings, mut wrong) = (Vec::new(), Vec::new());
        for candidate in &self.candidates {
            announce(candidate.name());
            let actual = run(subject.command(candidate), self.timeout)?;
            let finding = reference.judge(candidate, &actual)?;
            if matches!(finding, Finding::Differs(_)) {
                wrong.push((candidate, actual));
            }
            findings.push((candidate.name().to_owned(), finding));
        }

        let mut bisection = None;
        let interpreter_is_wrong = wrong.iter().any(|(it, actual)| it.has_option("-Xint") && actual.status.is_exit());
        if let Some(passes) = self.bisects.as_ref().filter(|_| !interpreter_is_wrong) {
            let bisector =
                Bisector { reference: &reference, subject, passes, timeout: self.timeout, announce: &announce };
            for (candidate, actual) in wrong.iter().filter(|(candidate, _)| !candidate.has_option("-Xint")) {
                bisection = bisector.bisect(candidate, actual)?;
                if bisection != Some(Bisection::DependsOnTiming) {
                    break;
                }
            }
        }
        Ok(Verdict {
            expected: reference.first().clone(),
            instabilities: reference.instabilities(),
            findings,
            bisection,
        })
    }
}
