//! Runs one program on the reference and on each candidate.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use cortado_harness::{Engine, Outcome, Status, run};

use crate::{ConformanceError, Difference};

/// Without this, HotSpot's compiled code drops the message and the trace of implicit exceptions.
const STEADY_REFERENCE: &str = "-XX:-OmitStackTraceInFastThrow";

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
}

/// The result of a comparison. It displays as a report.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// What the reference did.
    pub expected: Outcome,
    /// The candidates that did otherwise, by name.
    pub differences: Vec<(String, Difference)>,
}

impl Comparison {
    pub fn run(&self, subject: &Subject) -> Result<Verdict, ConformanceError> {
        let expected = run(subject.command(&self.reference.with([STEADY_REFERENCE])), self.timeout)?;
        if !matches!(expected.status, Status::Exited(_)) {
            return Err(ConformanceError::ReferenceUnfinished(expected.status));
        }
        let mut differences = Vec::new();
        for candidate in &self.candidates {
            let actual = run(subject.command(candidate), self.timeout)?;
            differences.extend(Difference::between(&expected, &actual).map(|found| (candidate.name().into(), found)));
        }
        Ok(Verdict { expected, differences })
    }
}

impl Verdict {
    pub fn agrees(&self) -> bool {
        self.differences.is_empty()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.agrees() {
            // A program that cannot even start agrees too, so a failure is always shown.
            return match self.expected.status {
                Status::SUCCESS => writeln!(f, "agrees"),
                status => write!(f, "agrees, with {status}\n{}", self.expected.stderr_excerpt()),
            };
        }
        writeln!(f, "DIFFERS")?;
        for alike in self.differences.chunk_by(|(_, one), (_, other)| one == other) {
            let names: Vec<&str> = alike.iter().map(|(name, _)| name.as_str()).collect();
            write!(f, "  in {}:\n{}", names.join(", "), alike[0].1)?;
        }
        Ok(())
    }
}
