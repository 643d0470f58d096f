//! Takes the measurements. Engines take turns, so that a change in the machine's load falls on them all.

use std::num::NonZeroU32;
use std::time::Duration;

use cortado_harness::Engine;
use cortado_reports::Progress;

use crate::results::Results;
use crate::{Baseline, BenchError, Benchmark, Driver, Entry, Measurement, Role, Target};

/// How many processes an engine gets while it seems to have regressed.
const CONFIRMING_RUNS: usize = 6;

#[derive(Clone, Debug)]
pub struct Contender {
    pub engine: Engine,
    pub role: Role,
}

pub struct Bench {
    pub contenders: Vec<Contender>,
    /// Decides which results are right, whether or not it is timed.
    pub reference: Engine,
    /// Needed for targets that are repeated.
    pub driver: Option<Driver>,
    /// Processes for each engine.
    pub runs: NonZeroU32,
    /// How long a process repeats its call. An engine with no optimiser to wait for gets half.
    pub time: Duration,
    /// The limit on each process, beyond `time`.
    pub timeout: Duration,
    pub baseline: Option<Baseline>,
}

impl Bench {
    /// How many steps of the progress bar one target takes.
    pub fn steps(&self) -> usize {
        self.contenders.len() * self.runs.get() as usize
    }

    pub fn baseline_covers(&self, target: &Target) -> bool {
        let blank = self.blank(target);
        self.baseline.as_ref().is_some_and(|old| blank.engines.iter().any(|new| old.counterpart(&blank, new).is_some()))
    }

    pub fn measure(&self, target: &Target, progress: &Progress) -> Result<Benchmark, BenchError> {
        let (mut benchmark, mut results) = (self.blank(target), Results::new(self, target));
        for index in (0..self.runs.get()).flat_map(|_| 0..self.contenders.len()) {
            self.add_process(target, index, &mut benchmark, &mut results, progress)?;
        }
        while let Some(index) = self.compare_with_baseline(&mut benchmark) {
            progress.lengthen();
            self.add_process(target, index, &mut benchmark, &mut results, progress)?;
        }
        progress.show(&format!("{}: checking the results", target.name));
        results.check(&mut benchmark)?;
        self.compare_with_baseline(&mut benchmark);
        Ok(benchmark)
    }

    fn blank(&self, target: &Target) -> Benchmark {
        let measurement = |contender: &Contender| Measurement {
            engine: contender.engine.name().into(),
            role: contender.role,
            failure: None,
            summary: None,
            jit_speed_up: None,
            against_baseline: None,
            processes: Vec::new(),
        };
        Benchmark {
            name: target.name.clone(),
            arguments: target.arguments.iter().map(|argument| argument.display().to_string()).collect(),
            once: matches!(target.entry, Entry::Once(_)),
            engines: self.contenders.iter().map(measurement).collect(),
            notes: Vec::new(),
        }
    }

    /// An engine that has failed is not run again.
    fn add_process(
        &self,
        target: &Target,
        index: usize,
        benchmark: &mut Benchmark,
        results: &mut Results,
        progress: &Progress,
    ) -> Result<(), BenchError> {
        let contender = &self.contenders[index];
        progress.show(&format!("{} on {}", target.name, contender.engine.name()));
        if benchmark.engines[index].failure.is_none() {
            let time = if contender.role.optimizes() { self.time } else { self.time / 2 };
            match target.run(self.driver.as_ref(), contender, time, self.timeout)? {
                Ok(run) => {
                    if run.has_called_exit {
                        benchmark.note(
                            "It calls System.exit, so each process ran it once. --method names a part to repeat.",
                        );
                    }
                    if run.has_stray_output {
                        benchmark
                            .note("What it printed past System.out was not compared. --once compares all of stdout.");
                    }
                    benchmark.engines[index].processes.push(run.process);
                    results.add(index, run.outputs);
                }
                Err(failure) => benchmark.engines[index].failure = Some(failure),
            }
        }
        progress.advance();
        Ok(())
    }

    /// Brings the summaries and the changes up to date, and gives an engine that needs another process.
    fn compare_with_baseline(&self, benchmark: &mut Benchmark) -> Option<usize> {
        benchmark.summarize();
        let baseline = self.baseline.as_ref()?;
        for index in 0..benchmark.engines.len() {
            benchmark.engines[index].against_baseline = baseline.change(benchmark, &benchmark.engines[index]);
        }
        benchmark.engines.iter().position(|measurement| {
            measurement.processes.len() < CONFIRMING_RUNS
                && measurement.against_baseline.is_some_and(|change| baseline.suspects(change))
        })
    }
}

impl Benchmark {
    pub(crate) fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }
}
