//! Times Cortado beside reference JDKs.
//!
//! A [`Bench`] measures a [`Target`], which is a user's program or a bundled [`Workload`], on each [`Contender`]: in
//! fresh processes, one at a time. The [`Report`] is plain data, which prints as tables, as a page and as JSON, and is
//! read back as a baseline. An engine that fails, or whose result is wrong, has a failure in it and never a time.

#![forbid(unsafe_code)]

mod baseline;
mod driver;
mod measure;
mod page;
mod plot;
mod report;
mod results;
mod statistics;
mod steadiness;
mod tables;
mod workload;

use std::io;

pub use baseline::{Baseline, BaselineError};
use cortado_harness::HarnessError;
pub use driver::{Call, Driver, Entry, Target};
pub use measure::{Bench, Contender};
pub use report::{Benchmark, Measurement, Report, Role};
pub use workload::{Input, Suite, UnknownWorkload, Workload};

/// Why nothing could be measured.
#[derive(Debug, thiserror::Error)]
pub enum BenchError {
    /// The target cannot be called, for a reason that is the same on every engine.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Harness(#[from] HarnessError),
}

impl From<io::Error> for BenchError {
    fn from(error: io::Error) -> Self {
        Self::Harness(error.into())
    }
}
