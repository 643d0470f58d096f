//! Checks that the engines computed the same.
//!
//! The reference's own processes show what varies, such as the times that a program prints. An output which they do not
//! explain gets the full trial of `cortado diff`, on a replay of that very call.

use cortado_diff::{DiffError, Expectation, Finding, Reference};
use cortado_harness::{HarnessError, Outcome};
use cortado_reports::printable;

use crate::{Bench, Benchmark, Role, Target};

/// How many unexplained outputs of one engine are tried.
const TRIALS: usize = 3;

pub struct Results<'a> {
    bench: &'a Bench,
    target: &'a Target,
    /// For each engine, the outputs that were kept, with the numbers of their calls.
    outputs: Vec<Vec<(u64, Outcome)>>,
}

impl<'a> Results<'a> {
    pub fn new(bench: &'a Bench, target: &'a Target) -> Self {
        Self { bench, target, outputs: vec![Vec::new(); bench.contenders.len()] }
    }

    pub fn add(&mut self, engine: usize, outputs: Vec<(u64, Vec<u8>)>) {
        self.outputs[engine].extend(outputs.into_iter().map(|(call, output)| (call, Outcome::of_output(output))));
    }

    /// Gives each engine whose result is wrong a failure.
    pub fn check(&self, benchmark: &mut Benchmark) -> Result<(), HarnessError> {
        match &self.target.expected_output {
            Some(expected) => self.check_against(expected, benchmark),
            None => self.check_against_reference(benchmark)?,
        }
        Ok(())
    }

    fn check_against(&self, expected: &str, benchmark: &mut Benchmark) {
        for (measurement, outputs) in benchmark.engines.iter_mut().zip(&self.outputs) {
            if let Some((call, wrong)) = outputs.iter().find(|(_, output)| output.stdout != expected.as_bytes()) {
                let (wrong, expected) =
                    (printable(String::from_utf8_lossy(&wrong.stdout).trim_end()), expected.trim_end());
                measurement.failure = Some(format!("call {call} gave the checksum {wrong} instead of {expected}"));
            }
        }
    }

    fn check_against_reference(&self, benchmark: &mut Benchmark) -> Result<(), HarnessError> {
        let ran = || (0..self.outputs.len()).filter(|&engine| !self.outputs[engine].is_empty());
        let reference = ran().find(|&engine| self.bench.contenders[engine].role == Role::Reference);
        let Some(model) = reference.or_else(|| ran().next()) else { return Ok(()) };
        // A program with state may print something else in later calls, which must not excuse its first.
        let [first, later] = [1, u64::MAX].map(|last_call| {
            let mut expectation = Expectation::new(&self.outputs[model][0].1);
            self.outputs[model].iter().filter(|(call, _)| *call <= last_call).for_each(|(_, it)| expectation.widen(it));
            expectation
        });
        let mut outputs = self.outputs.iter().flatten();
        let varies = outputs.any(|(_, output)| output.stdout != self.outputs[model][0].1.stdout);

        let mut is_explained = true;
        for engine in ran() {
            let differs =
                |(call, output): &&(u64, _)| if *call == 1 { &first } else { &later }.difference(output).is_some();
            let name = self.bench.contenders[engine].engine.name();
            for (call, output) in self.outputs[engine].iter().filter(differs).take(TRIALS) {
                let failure = match self.judge(engine, *call, output) {
                    Ok(Finding::Agrees | Finding::Unstable) => continue,
                    Ok(Finding::MathLastBit(_)) => {
                        benchmark.note(&format!(
                            "On {name} its result differs in the last bit of Math's results, as Java allows."
                        ));
                        None
                    }
                    Ok(Finding::Differs(difference)) => Some(format!("call {call} gave another result\n{difference}")),
                    Err(DiffError::Harness(error)) => return Err(error),
                    Err(error) => Some(format!("call {call} gave another result, and on a replay {error}")),
                };
                benchmark.engines[engine].failure = failure.or(benchmark.engines[engine].failure.take());
                is_explained = false;
                break;
            }
        }
        if varies && is_explained {
            benchmark.note("Part of its output varies, as times do. The rest agrees on all engines.");
        }
        Ok(())
    }

    fn judge(&self, engine: usize, call: u64, output: &Outcome) -> Result<Finding, DiffError> {
        let replay = self.target.replay(self.bench.driver.as_ref(), call);
        let mut reference = Reference::new(&self.bench.reference, &replay, self.bench.timeout)?;
        reference.judge(&self.bench.contenders[engine].engine, output)
    }
}
