//! Prints measurements as a table. Columns have fixed widths, so that each row can appear as soon as it is measured.

use std::io::{self, Write};
use std::time::Duration;

use cortado_harness::Engine;

use crate::{Engines, Row, Timing};

const SUMMARY: &str = "geometric mean";

pub struct Table<W> {
    out: W,
    name_width: usize,
    engine_names: [String; 3],
    rows: Vec<Row>,
}

impl<W: Write> Table<W> {
    /// Prints the heading of a table whose rows will have the given `names`.
    pub fn start(out: W, engines: &Engines<Engine>, names: &[&str]) -> io::Result<Self> {
        let name_width = names.iter().map(|name| name.chars().count()).fold(SUMMARY.len(), usize::max);
        let engine_names = engines.each().map(|engine| engine.name().to_owned());
        let [interpreter, jit, reference] = &engine_names;
        let ratios = [interpreter, reference].map(|other| format!("{jit} vs {other}"));
        let mut table = Self { out, name_width, engine_names: engine_names.clone(), rows: Vec::new() };
        table.line("", engine_names, ratios)?;
        Ok(table)
    }

    pub fn add(&mut self, row: Row) -> io::Result<()> {
        let times = row.timings.each().map(|timing| timing.as_ref().map_or("failed".into(), |&time| show_time(time)));
        self.line(&row.name, times, speed_ups(&row).map(show_ratio))?;
        self.rows.push(row);
        Ok(())
    }

    /// Prints the means and explains each failure. Returns whether there was none.
    pub fn finish(mut self) -> io::Result<bool> {
        if self.rows.len() > 1 {
            // A mean that left out the failures would flatter.
            let means = [0, 1].map(|column| {
                let logarithms = self.rows.iter().map(|row| Some(speed_ups(row)[column]?.ln()));
                logarithms.sum::<Option<f64>>().map(|sum| (sum / self.rows.len() as f64).exp())
            });
            self.line(SUMMARY, Default::default(), means.map(show_ratio))?;
        }
        let mut all_right = true;
        for row in &self.rows {
            for (engine, timing) in self.engine_names.iter().zip(row.timings.each()) {
                if let Err(failure) = timing {
                    all_right = false;
                    writeln!(self.out, "\n{} failed on {engine}: {}", row.name, failure.to_string().trim_end())?;
                }
            }
            if row.output_varied {
                writeln!(self.out, "\nThe output of {} varied between runs; cortado diff shows where.", row.name)?;
            }
        }
        Ok(all_right)
    }

    fn line(&mut self, name: &str, times: [String; 3], ratios: [String; 2]) -> io::Result<()> {
        let ([interpreter, jit, reference], [over_interpreter, over_reference]) = (times, ratios);
        let width = self.name_width;
        writeln!(
            self.out,
            "{name:width$}{interpreter:>13}{jit:>11}{reference:>11}{over_interpreter:>21}{over_reference:>16}"
        )
    }
}

/// How many times as fast the JIT is as the interpreter, and as the reference.
fn speed_ups(row: &Row) -> [Option<f64>; 2] {
    let Engines { interpreter, jit, reference } = &row.timings;
    [interpreter, reference].map(|other: &Timing| Some(other.as_ref().ok()?.div_duration_f64(*jit.as_ref().ok()?)))
}

fn show_ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.2}x"))
}

fn show_time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s "),
        seconds => format!("{:.2} ms", seconds * 1e3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    fn row(name: &str, milliseconds: [u64; 3]) -> Row {
        let [interpreter, jit, reference] = milliseconds.map(|time| Ok(Duration::from_millis(time)));
        Row { name: name.into(), timings: Engines { interpreter, jit, reference }, output_varied: false }
    }

    fn print(rows: [Row; 2]) -> (bool, String) {
        let [interpreter, jit, reference] = ["interpreter", "JIT", "JDK 17"].map(|name| Engine::new(name, "java"));
        let mut text = Vec::new();
        let mut table = Table::start(&mut text, &Engines { interpreter, jit, reference }, &["A", "B"]).unwrap();
        for row in rows {
            table.add(row).unwrap();
        }
        (table.finish().unwrap(), String::from_utf8(text).unwrap())
    }

    #[test]
    fn rows_have_times_and_speed_ups() {
        let expected = [
            "                interpreter        JIT     JDK 17   JIT vs interpreter   JIT vs JDK 17\n",
            "A                   2.00 s    50.00 ms   25.00 ms               40.00x           0.50x\n",
            "B                 100.00 ms   10.00 ms   80.00 ms               10.00x           8.00x\n",
            "geometric mean                                                  20.00x           2.00x\n",
        ];
        assert_eq!(print([row("A", [2000, 50, 25]), row("B", [100, 10, 80])]), (true, expected.concat()));
    }

    #[test]
    fn a_failure_is_explained_and_leaves_no_mean() {
        let mut failed = row("B", [1, 1, 1]);
        failed.timings.jit = Err(Failure::WrongChecksum { iteration: 3, expected: 1, actual: 2 });
        let (all_right, text) = print([row("A", [1, 1, 1]), failed]);
        assert!(!all_right);
        assert!(text.ends_with(" -\n\nB failed on JIT: iteration 3 gave the checksum 2 instead of 1\n"), "{text}");
    }
}
