//! Compares Cortado with a reference JDK.
//!
//! A [`Comparison`] runs a [`Subject`], which is a user's program or a compiled [`Case`], on the reference and on
//! each candidate. They agree when stdout and the exit status are the same.

mod case;
mod comparison;
mod difference;
mod mode;
mod random;

use std::io;
use std::path::PathBuf;

pub use case::{BUNDLED_CASES, Case};
pub use comparison::{Comparison, Subject, Verdict};
use cortado_harness::{HarnessError, Status};
pub use difference::Difference;
pub use mode::Mode;
pub use random::random_programs;

/// Why nothing could be compared.
#[derive(Debug, thiserror::Error)]
pub enum ConformanceError {
    #[error("{0} holds no case. Name a folder that has a Main.java, or a folder of such folders")]
    NoCases(PathBuf),
    #[error("cannot use {path}: {cause}")]
    File { path: PathBuf, cause: io::Error },
    #[error("the case needs ASM at {0} (on Debian and Ubuntu: apt-get install libasm-java)")]
    NoAsm(&'static str),
    #[error("the reference did not finish: {0}")]
    ReferenceUnfinished(Status),
    #[error(transparent)]
    Harness(#[from] HarnessError),
}
