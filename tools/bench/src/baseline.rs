//! Compares Cortado's engines with an earlier report of them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::report::{FORMAT, VERSION};
use crate::statistics::Ratio;
use crate::{Benchmark, Measurement, Report};

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("cannot read the baseline {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is not a report in version {VERSION} of the format. Make one with: cortado bench --json > FILE")]
    Format(PathBuf),
}

pub struct Baseline {
    report: Report,
    /// The part by which a time may grow without that being a regression.
    threshold: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Change {
    /// The new time over the old.
    pub ratio: Ratio,
    /// Whether the whole interval lies beyond the threshold.
    pub is_regression: bool,
}

impl Baseline {
    pub fn read(path: &Path, threshold: f64) -> Result<Self, BaselineError> {
        let text = fs::read(path).map_err(|cause| BaselineError::Unreadable(path.into(), cause))?;
        let report =
            serde_json::from_slice(&text).ok().filter(|it: &Report| it.format == FORMAT && it.version == VERSION);
        Ok(Self { report: report.ok_or_else(|| BaselineError::Format(path.into()))?, threshold })
    }

    /// The earlier time of the same work on the same engine.
    pub(crate) fn counterpart(&self, benchmark: &Benchmark, measurement: &Measurement) -> Option<&Measurement> {
        let is_same = |old: &&Benchmark| {
            (&old.name, &old.arguments, old.once) == (&benchmark.name, &benchmark.arguments, benchmark.once)
        };
        let mut engines = self.report.benchmarks.iter().find(is_same)?.engines.iter();
        engines.find(|old| old.role == measurement.role && old.role.is_cortado() && old.summary.is_some())
    }

    pub(crate) fn change(&self, benchmark: &Benchmark, new: &Measurement) -> Option<Change> {
        let old = self.counterpart(benchmark, new)?;
        let (mut before, after) = (old.time()?, new.time()?);
        // One process does not show how processes differ, so it is taken to be as uncertain as each of the new ones.
        if old.processes.len() == 1 && new.processes.len() > 1 {
            let variance = before.variance().max(after.deviation.powi(2));
            before.observations = after.observations;
            before.deviation = (variance * before.observations as f64).sqrt();
        }
        let ratio = after.over(before);
        Some(Change { ratio, is_regression: ratio.interval.is_some_and(|[low, _]| low > 1.0 + self.threshold) })
    }

    /// Whether more processes are worth running, to confirm a regression or to clear it.
    pub(crate) fn suspects(&self, change: Change) -> bool {
        change.ratio.value > 1.0 + self.threshold
    }
}
