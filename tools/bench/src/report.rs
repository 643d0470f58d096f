//! The measurements, as they are written in JSON. Times are in seconds.

use serde::{Deserialize, Serialize};

use crate::baseline::Change;
use crate::statistics::{Estimate, Ratio, median};
use crate::steadiness::{Steadiness, warm_up};

pub const FORMAT: &str = "cortado-bench";
/// Goes up when a field changes its meaning or goes away.
pub const VERSION: u32 = 1;

/// How many stretches of one process stand in for processes, when there is only one.
const STRETCHES: usize = 5;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: String,
    pub version: u32,
    pub benchmarks: Vec<Benchmark>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Benchmark {
    pub name: String,
    pub arguments: Vec<String>,
    /// Whether each sample is a whole process, with its start-up.
    pub once: bool,
    pub engines: Vec<Measurement>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Interpreter,
    Baseline,
    Jit,
    Reference,
    #[value(name = "reference-int")]
    ReferenceInterpreter,
}

/// One engine's part of a benchmark. It has a summary exactly if it has no failure.
#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub engine: String,
    pub role: Role,
    pub failure: Option<String>,
    pub summary: Option<Summary>,
    /// How many times as fast Cortado's JIT is as this engine.
    pub jit_speed_up: Option<Ratio>,
    pub against_baseline: Option<Change>,
    pub processes: Vec<Process>,
}

/// All but `time` are medians over the processes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub first_call: f64,
    pub steadiness: Steadiness,
    /// From the start of the first call.
    pub steady_after: Option<f64>,
    /// Of one call in the steady state; without one, in the later half of the run.
    pub time: Estimate,
    pub calls_per_second: f64,
    pub peak_memory_bytes: u64,
    pub compiling: Option<f64>,
    pub collecting: Option<f64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Process {
    /// There is at least one.
    pub samples: Vec<Sample>,
    /// What Cortado's compiler did, from the start of the first call on.
    pub marks: Vec<Mark>,
    pub peak_memory_bytes: u64,
    pub compiling: Option<f64>,
    pub collecting: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// From the start of the first call.
    pub at: f64,
    pub calls: u64,
    /// For each call.
    pub time: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    pub at: f64,
    pub kind: MarkKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    Baseline,
    Optimized,
    Deoptimized,
}

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Interpreter, Self::Baseline, Self::Jit, Self::Reference, Self::ReferenceInterpreter];

    pub fn is_cortado(self) -> bool {
        matches!(self, Self::Interpreter | Self::Baseline | Self::Jit)
    }

    pub fn optimizes(self) -> bool {
        matches!(self, Self::Jit | Self::Reference)
    }
}

impl Report {
    pub fn new(benchmarks: Vec<Benchmark>) -> Self {
        Self { format: FORMAT.into(), version: VERSION, benchmarks }
    }

    /// Whether every engine ran, gave the right result, and has not regressed.
    pub fn is_all_right(&self) -> bool {
        let mut measurements = self.benchmarks.iter().flat_map(|benchmark| &benchmark.engines);
        measurements.all(|it| it.failure.is_none() && !it.against_baseline.is_some_and(|change| change.is_regression))
    }
}

impl Benchmark {
    /// Works out all that follows from the processes.
    pub(crate) fn summarize(&mut self) {
        for measurement in &mut self.engines {
            measurement.summary = Summary::of(&measurement.processes).filter(|_| measurement.failure.is_none());
        }
        let jit = self.engines.iter().find(|it| it.role == Role::Jit).and_then(Measurement::time);
        for measurement in self.engines.iter_mut().filter(|it| it.role != Role::Jit) {
            measurement.jit_speed_up = measurement.time().zip(jit).map(|(time, jit)| time.over(jit));
        }
    }
}

impl Measurement {
    pub fn time(&self) -> Option<Estimate> {
        Some(self.summary.as_ref()?.time)
    }
}

impl Summary {
    fn of(processes: &[Process]) -> Option<Self> {
        let warm_ups: Vec<_> = processes.iter().map(|process| warm_up(&process.samples)).collect();
        let settled = processes.iter().zip(&warm_ups).map(|(process, &(_, start))| &process.samples[start..]);
        let levels: Vec<f64> = match settled.clone().collect::<Vec<_>>()[..] {
            [only] => only.chunks(only.len().div_ceil(STRETCHES)).map(mean_time).collect(),
            _ => settled.clone().map(mean_time).collect(),
        };
        let time = Estimate::of(&levels)?;
        let mut verdicts: Vec<_> = warm_ups.iter().map(|&(steadiness, _)| steadiness).collect();
        verdicts.sort();
        let steadiness = verdicts[verdicts.len() / 2];
        let starts = settled.zip(&warm_ups).filter(|(_, warm_up)| warm_up.0 == Steadiness::Steady);
        let across = |figure: fn(&Process) -> Option<f64>| median(processes.iter().filter_map(figure));
        Some(Self {
            first_call: across(|process| Some(process.samples[0].time))?,
            steadiness,
            steady_after: median(starts.map(|(samples, _)| samples[0].at)).filter(|_| steadiness == Steadiness::Steady),
            time,
            calls_per_second: time.value.recip(),
            peak_memory_bytes: across(|process| Some(process.peak_memory_bytes as f64))? as u64,
            compiling: across(|process| process.compiling),
            collecting: across(|process| process.collecting),
        })
    }
}

/// A mean, and not a median, so that the collector's pauses count.
pub fn mean_time(samples: &[Sample]) -> f64 {
    let total: f64 = samples.iter().map(|sample| sample.time * sample.calls as f64).sum();
    total / samples.iter().map(|sample| sample.calls).sum::<u64>() as f64
}
