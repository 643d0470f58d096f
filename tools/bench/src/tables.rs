//! A report as tables and sentences, for the terminal and the page alike.

use std::fmt;

use cortado_reports::figures::{count, memory, significant, time};
use cortado_reports::{Table, printable, printable_lines, style};

use crate::report::Summary;
use crate::statistics::{Estimate, Ratio, geometric_mean, median};
use crate::steadiness::Steadiness;
use crate::{Benchmark, Measurement, Report, Role};

const NOTHING: &str = "-";

/// A sentence below the tables.
pub struct Remark {
    pub text: String,
    pub is_failure: bool,
}

impl Benchmark {
    pub(crate) fn title(&self) -> String {
        printable(
            [&self.name].into_iter().chain(&self.arguments).map(String::as_str).collect::<Vec<_>>().join(" ").trim(),
        )
    }

    /// All that is known, with a row for each engine.
    pub(crate) fn table(&self) -> Table {
        let warm_up = if self.once {
            &["whole run", "95% CI"][..]
        } else {
            &["first call", "steady after", "per call", "95% CI", "calls/s"]
        };
        let has_baseline = self.engines.iter().any(|measurement| measurement.against_baseline.is_some());
        let header = [&[""], warm_up, &["JIT is", "memory", "compiling", "collecting"]].concat();
        let mut table = Table::new(header.into_iter().chain(has_baseline.then_some("time vs old")));
        for measurement in &self.engines {
            let Some(summary) = &measurement.summary else {
                table.add(&measurement.engine, ["failed".into()]);
                continue;
            };
            let mut cells = vec![time(summary.time.value), margin(summary.time)];
            if !self.once {
                cells.splice(..0, [time(summary.first_call), steady_after(summary)]);
                cells.push(significant(summary.calls_per_second));
            }
            cells.extend([ratio(measurement.jit_speed_up), memory(summary.peak_memory_bytes)]);
            cells.extend([summary.compiling, summary.collecting].map(time_if_known));
            cells.extend(has_baseline.then(|| ratio(measurement.against_baseline.map(|change| change.ratio))));
            table.add(&measurement.engine, cells);
        }
        table
    }
}

impl Report {
    fn engines(&self) -> &[Measurement] {
        self.benchmarks.first().map_or(&[], |first| &first.engines)
    }

    fn measurements(&self) -> impl Iterator<Item = (&Benchmark, &Measurement)> {
        self.benchmarks.iter().flat_map(|benchmark| benchmark.engines.iter().map(move |it| (benchmark, it)))
    }

    /// The time of a call on each engine, with a row for each benchmark.
    pub(crate) fn overview(&self) -> Table {
        let engines = self.engines();
        let has_jit = engines.iter().any(|it| it.role == Role::Jit);
        let is_rival = |&index: &usize| has_jit && matches!(engines[index].role, Role::Interpreter | Role::Reference);
        let rivals: Vec<_> = (0..engines.len()).filter(is_rival).collect();
        let names = engines.iter().map(|it| format!("{} ", it.engine));
        let ratios = rivals.iter().map(|&rival| format!("JIT vs {}", engines[rival].engine));
        let mut table = Table::new([String::new()].into_iter().chain(names).chain(ratios));

        let cell = |summary: &Summary| {
            time(summary.time.value) + if summary.steadiness == Steadiness::Steady { " " } else { "*" }
        };
        for benchmark in &self.benchmarks {
            let times = benchmark.engines.iter().map(|it| it.summary.as_ref().map_or("failed ".into(), cell));
            table.add(&benchmark.name, times.chain(rivals.iter().map(|&it| ratio(benchmark.engines[it].jit_speed_up))));
        }
        let means = rivals.iter().map(|&rival| {
            // A mean that left out the failures would flatter.
            let all: Option<Vec<_>> =
                self.benchmarks.iter().map(|it| Some(it.engines[rival].jit_speed_up?.value)).collect();
            all.and_then(geometric_mean).map_or(NOTHING.into(), |mean| significant(mean) + "x")
        });
        table.add("geometric mean", engines.iter().map(|_| String::new()).chain(means));
        table
    }

    /// The other figures of each engine, as medians over the benchmarks.
    pub(crate) fn costs(&self) -> Table {
        let header = ["median workload", "first call", "steady after", "95% CI", "memory", "compiling", "collecting"];
        let mut table = Table::new(header);
        for (index, Measurement { engine, .. }) in self.engines().iter().enumerate() {
            let summaries = || self.benchmarks.iter().filter_map(|benchmark| benchmark.engines[index].summary.as_ref());
            let across = |figure: fn(&Summary) -> Option<f64>| median(summaries().filter_map(figure));
            let cells = [
                time_if_known(across(|summary| Some(summary.first_call))),
                time_if_known(across(|summary| summary.steady_after)),
                across(|summary| relative_margin(summary.time)).map_or(NOTHING.into(), plus_or_minus),
                across(|summary| Some(summary.peak_memory_bytes as f64)).map_or(NOTHING.into(), |it| memory(it as u64)),
                time_if_known(across(|summary| summary.compiling)),
                time_if_known(across(|summary| summary.collecting)),
            ];
            table.add(engine, cells);
        }
        table
    }

    /// How to read the tables.
    pub(crate) fn legend(&self) -> Vec<&'static str> {
        let any = |test: fn(&Benchmark, &Measurement) -> bool| self.measurements().any(|(one, it)| test(one, it));
        let is_unsettled = |benchmark: &Benchmark, it: &Measurement| {
            !benchmark.once && it.summary.as_ref().is_some_and(|summary| summary.steadiness != Steadiness::Steady)
        };
        let is_noise = |_: &Benchmark, it: &Measurement| {
            it.jit_speed_up.into_iter().chain(it.against_baseline.map(|it| it.ratio)).any(|it| it.is_within_noise)
        };
        let lines = [
            (any(|_, it| it.jit_speed_up.is_some()), "Above 1.00x, Cortado's JIT is the faster."),
            (
                any(is_noise),
                "~ The difference is within the noise, or too few calls were timed to tell. More --runs may resolve it.",
            ),
            (
                any(is_unsettled),
                "* No steady state was seen, so the time is that of the later calls. Try a longer --time.",
            ),
            (
                any(|one, it| !one.once && it.processes.len() == 1 && it.summary.is_some()),
                "With one process an engine, intervals leave out how processes differ. Pass --runs 3 to include that.",
            ),
        ];
        lines.into_iter().filter_map(|(applies, line)| applies.then_some(line)).collect()
    }

    pub(crate) fn remarks(&self) -> Vec<Remark> {
        let remark = |is_failure, text: String| Remark { text: printable_lines(text.trim_end()), is_failure };
        let notes = self.benchmarks.iter().flat_map(|it| it.notes.iter().map(|note| format!("{}: {note}", it.name)));
        let mut remarks: Vec<_> = notes.map(|text| remark(false, text)).collect();
        for (Benchmark { name, .. }, Measurement { engine, failure, against_baseline, .. }) in self.measurements() {
            remarks.extend(failure.iter().map(|failure| remark(true, format!("{name} failed on {engine}: {failure}"))));
            if let Some(change) = against_baseline.filter(|change| change.is_regression) {
                let [low, high] = change.ratio.interval.unwrap_or_default().map(significant);
                let times =
                    format!("{} as long as in the baseline (95% CI {low} to {high})", ratio(Some(change.ratio)));
                remarks.push(remark(true, format!("{name} has regressed on {engine}: it takes {times}")));
            }
        }
        let changes: Vec<_> = self.measurements().filter_map(|(_, it)| it.against_baseline).collect();
        if let Some(mean) = geometric_mean(changes.iter().map(|change| change.ratio.value)) {
            let found = count(changes.iter().filter(|change| change.is_regression).count(), "regression");
            let (compared, mean) = (count(changes.len(), "comparison"), significant(mean));
            remarks.push(remark(false, format!("{found} in {compared}. The mean time is {mean}x the old.")));
        }
        remarks
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.benchmarks[..] {
            [only] => writeln!(f, "{}\n\n{}", style(only.title()).bold(), only.table())?,
            _ => writeln!(f, "Time of one call in the steady state\n\n{}\n{}", self.overview(), self.costs())?,
        }
        self.legend().into_iter().try_for_each(|line| writeln!(f, "{}", style(line).dim()))?;
        self.remarks().into_iter().try_for_each(|Remark { text, is_failure }| {
            writeln!(f, "{}", if is_failure { style(text).red() } else { style(text) })
        })
    }
}

fn time_if_known(seconds: Option<f64>) -> String {
    seconds.map_or(NOTHING.into(), time)
}

fn steady_after(summary: &Summary) -> String {
    match summary.steadiness {
        Steadiness::Steady => time_if_known(summary.steady_after),
        Steadiness::TooFewCalls => "too few calls*".into(),
        Steadiness::Unsteady => "never*".into(),
    }
}

/// The wider side of the interval.
fn relative_margin(estimate: Estimate) -> Option<f64> {
    estimate.interval.map(|[_, high]| high / estimate.value - 1.0)
}

fn margin(estimate: Estimate) -> String {
    relative_margin(estimate).map_or(NOTHING.into(), plus_or_minus)
}

fn plus_or_minus(part: f64) -> String {
    if part < 1.0 { format!("±{:.0}%", (part * 100.0).ceil()) } else { ">100%".into() }
}

fn ratio(ratio: Option<Ratio>) -> String {
    ratio
        .map_or(NOTHING.into(), |it| format!("{}{}x", if it.is_within_noise { "~" } else { "" }, significant(it.value)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Process, Sample};

    /// Three processes that are 1% apart, each with a first call of ten times the rest.
    fn measurement(engine: &str, role: Role, time: f64) -> Measurement {
        let process = |scale: f64| {
            let sample = |call: u32| Sample {
                at: f64::from(call),
                calls: 1,
                time: time * scale * if call == 0 { 10.0 } else { 1.0 },
            };
            Process { samples: (0..8).map(sample).collect(), peak_memory_bytes: 5 << 20, ..Process::default() }
        };
        let processes = [0.99, 1.0, 1.01].map(process).into();
        Measurement {
            engine: engine.into(),
            role,
            failure: None,
            summary: None,
            jit_speed_up: None,
            against_baseline: None,
            processes,
        }
    }

    fn benchmark(name: &str, [jit, reference]: [f64; 2], failure: Option<&str>) -> Benchmark {
        let mut engines = vec![measurement("JIT", Role::Jit, jit), measurement("JDK", Role::Reference, reference)];
        engines[0].failure = failure.map(Into::into);
        let mut benchmark =
            Benchmark { name: name.into(), arguments: Vec::new(), once: false, engines, notes: Vec::new() };
        benchmark.summarize();
        benchmark
    }

    fn rows(table: Table) -> Vec<String> {
        table.rows.iter().map(|row| row.join("|")).collect()
    }

    #[test]
    fn one_benchmark_has_every_figure() {
        let expected =
            ["JIT|100 ms|1.00 s|10.0 ms|±3%|100|-|5 MB|-|-", "JDK|250 ms|1.00 s|25.0 ms|±3%|40.0|2.50x|5 MB|-|-"];
        assert_eq!(rows(benchmark("A", [0.01, 0.025], None).table()), expected);
    }

    #[test]
    fn an_overview_marks_noise_and_has_the_mean() {
        let report = Report::new(vec![benchmark("A", [0.5, 2.0], None), benchmark("B", [0.2, 0.2], None)]);
        let expected = ["A|500 ms |2.00 s |4.00x", "B|200 ms |200 ms |~1.00x", "geometric mean|||2.00x"];
        assert_eq!(rows(report.overview()), expected);
        assert!(report.is_all_right() && report.to_string().contains("~ The difference is within the noise"));
    }

    #[test]
    fn a_failure_is_explained_and_leaves_no_mean() {
        let report = Report::new(vec![benchmark("A", [1.0, 2.0], None), benchmark("B", [1.0, 2.0], Some("it broke"))]);
        assert_eq!(rows(report.overview())[1..], ["B|failed |2.00 s |-", "geometric mean|||-"]);
        assert!(!report.is_all_right() && report.to_string().contains("B failed on JIT: it broke"));
    }
}
