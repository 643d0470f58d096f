//! Compares Cortado with a reference JDK.
//!
//! A [`Comparison`] runs a [`Subject`], which is a user's program or a compiled [`Case`], on the reference and on
//! each candidate. They agree when stdout, the exit status and any uncaught exception are the same. The [`Reference`]
//! tells a real difference from output that may vary, and a real one in compiled code gets a [`Bisection`].

#![forbid(unsafe_code)]

mod bisection;
mod case;
mod comparison;
mod difference;
mod expectation;
mod mode;
mod pattern;
mod random;
mod reference;
mod report;
mod suite;
mod verdict;
mod words;

use std::io;
use std::path::PathBuf;

pub use bisection::{Bisection, Culprit};
pub use case::{BUNDLED_CASES, Case};
pub use comparison::{Comparison, Subject};
use cortado_harness::{HarnessError, Status};
pub use difference::Difference;
pub use expectation::{Expectation, Instability};
pub use mode::Mode;
pub use random::random_programs;
pub use reference::{Finding, Reference};
pub use report::{Entry, Report};
pub use verdict::{Grade, Verdict};

/// Why nothing could be compared.
#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error("{0} holds no case. Name a folder that has a Main.java, or a folder of such folders")]
    NoCases(PathBuf),
    #[error("cannot use {path}: {cause}")]
    File { path: PathBuf, cause: io::Error },
    #[error("the case needs ASM at {0} (on Debian and Ubuntu: apt-get install libasm-java)")]
    NoAsm(&'static str),
    #[error("the reference cannot start the program. Check its name and -cp\n{0}")]
    NotStarted(String),
    #[error("the reference did not finish: {0}. If it needs longer, raise --timeout")]
    ReferenceUnfinished(Status),
    #[error(transparent)]
    Harness(#[from] HarnessError),
}
