//! The result of a comparison, and its report.

use std::fmt;

use cortado_harness::{Outcome, Status};
use serde::Serialize;

use crate::{Bisection, Finding, Instability};

/// How many unstable lines are listed by number.
const LISTED_LINES: usize = 8;

/// How a program fared, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Agrees,
    Unstable,
    MathLastBit,
    Differs,
    /// Nothing could be compared.
    Trouble,
}

/// It displays as the details below a report's heading.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// What the reference did.
    pub expected: Outcome,
    pub instabilities: Vec<Instability>,
    /// For each candidate, by name.
    pub findings: Vec<(String, Finding)>,
    pub bisection: Option<Bisection>,
}

impl Verdict {
    pub fn grade(&self) -> Grade {
        let grades = self.findings.iter().map(|(_, finding)| match finding {
            Finding::Agrees => Grade::Agrees,
            Finding::Unstable => Grade::Unstable,
            Finding::MathLastBit(_) => Grade::MathLastBit,
            Finding::Differs(_) => Grade::Differs,
        });
        grades.fold(if self.instabilities.is_empty() { Grade::Agrees } else { Grade::Unstable }, Ord::max)
    }

    pub fn agrees(&self) -> bool {
        self.grade() == Grade::Agrees
    }

    /// Whether the report has a command, for which the program's class files must be kept.
    pub fn has_reproducer(&self) -> bool {
        matches!(self.bisection, Some(Bisection::Found(_)))
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Agrees => "agrees",
            Self::Unstable => "unstable; all that is stable agrees",
            Self::MathLastBit => "differs only in the last bit of Math's results, as Java allows",
            Self::Differs => "DIFFERS",
            Self::Trouble => "TROUBLE",
        })
    }
}

impl fmt::Display for Instability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout { lines, example } => {
                let listed: Vec<_> = lines.iter().take(LISTED_LINES).map(usize::to_string).collect();
                write!(f, "  stdout varies on the reference, in line{} ", if lines.len() == 1 { "" } else { "s" })?;
                f.write_str(&listed.join(", "))?;
                if lines.len() > listed.len() {
                    write!(f, " and {} more", lines.len() - listed.len())?;
                }
                writeln!(f, ":\n      reference | {example}")
            }
            Self::UncaughtException => writeln!(f, "  the uncaught exception varies on the reference"),
            Self::ExitStatus => writeln!(f, "  the exit status varies on the reference"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.expected.status != Status::SUCCESS && self.grade() < Grade::Differs {
            write!(f, "  with {}\n{}", self.expected.status, self.expected.stderr_excerpt())?;
        }
        self.instabilities.iter().try_for_each(|instability| instability.fmt(f))?;
        if self.instabilities.is_empty() && self.grade() == Grade::Unstable {
            writeln!(f, "  stdout differs only in times")?;
        }
        let differing: Vec<_> =
            self.findings.iter().filter(|(_, it)| !matches!(it, Finding::Agrees | Finding::Unstable)).collect();
        for alike in differing.chunk_by(|(_, one), (_, other)| one == other) {
            let names = alike.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
            match &alike[0].1 {
                Finding::Agrees | Finding::Unstable => {}
                Finding::MathLastBit(difference) => {
                    write!(f, "  in {names}, unless both sides run with -XX:-UseLibmIntrinsic:\n{difference}")?;
                }
                Finding::Differs(difference) => write!(f, "  in {names}:\n{difference}")?,
            }
        }
        self.bisection.iter().try_for_each(|bisection| bisection.fmt(f))
    }
}
