//! Runs one process of one engine, and reads what it measured.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use cortado_diff::Subject;
use cortado_harness::recording::{RECORD_EVENTS, Recording, Tier};
use cortado_harness::{HarnessError, Javac, Outcome, Status, run};
use tempfile::TempDir;

use crate::report::{Mark, MarkKind, Process, Sample};
use crate::{BenchError, Contender};

const CLASS: &str = "CortadoBench";
/// Asks the driver for the times that a reference's management beans know.
const WITH_BEANS: &str = "-Dcortado.bench.beans=true";

/// What to measure.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub arguments: Vec<OsString>,
    pub entry: Entry,
    /// What every call must print, if that is known.
    pub expected_output: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Entry {
    /// A method that is called again and again in each process.
    Repeated(Call),
    /// The command line of a plain run, up to the program's arguments. Each process is timed as a whole.
    Once(Vec<OsString>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub vm_options: Vec<OsString>,
    pub class_path: OsString,
    /// `None` for the main class of the jar that is the class path.
    pub class: Option<OsString>,
    pub method: String,
}

/// The Java class that repeats a call, compiled.
pub struct Driver(TempDir);

/// A process that succeeded.
pub struct Run {
    pub process: Process,
    /// Some outputs, each with the number of its call. The first call's is always there.
    pub outputs: Vec<(u64, Vec<u8>)>,
    pub has_called_exit: bool,
    /// Whether it wrote to stdout by another way than `System.out`, which the driver cannot divide among the calls.
    pub has_stray_output: bool,
}

impl Driver {
    pub fn compile(javac: &Javac) -> Result<Self, HarnessError> {
        let classes = tempfile::tempdir()?;
        javac.compile_text(&format!("{CLASS}.java"), include_str!("CortadoBench.java"), classes.path())?;
        Ok(Self(classes))
    }
}

impl Target {
    /// `task` is the start of the driver's command line.
    fn subject(&self, driver: Option<&Driver>, task: &[OsString]) -> Subject {
        let start = match &self.entry {
            Entry::Once(line) => line.clone(),
            Entry::Repeated(Call { vm_options, class_path, class, method }) => {
                let classes = driver.expect("a bench that repeats calls has a driver").0.path();
                let path = [class_path.as_os_str(), classes.as_os_str()].join(":".as_ref());
                let (kind, name) = class.as_ref().map_or(("jar", class_path), |class| ("class", class));
                let target = [kind.into(), name.clone(), method.into()];
                [vm_options, &["-cp".into(), path, CLASS.into()][..], task, &target].concat()
            }
        };
        Subject { arguments: [&start[..], &self.arguments].concat(), folder: None }
    }

    /// A program that prints what the call with this number prints.
    pub(crate) fn replay(&self, driver: Option<&Driver>, call: u64) -> Subject {
        self.subject(driver, &["replay".into(), call.to_string().into()])
    }

    /// Repeats the call for `time`. The inner error is the engine's failure.
    pub(crate) fn run(
        &self,
        driver: Option<&Driver>,
        contender: &Contender,
        time: Duration,
        timeout: Duration,
    ) -> Result<Result<Run, String>, BenchError> {
        let folder = tempfile::tempdir()?;
        let (folder, repeats) = (folder.path(), matches!(self.entry, Entry::Repeated(_)));
        let engine = if contender.role.is_cortado() {
            Recording::engine(&contender.engine, RECORD_EVENTS, &folder.join("recording"))
        } else {
            contender.engine.with(repeats.then_some(WITH_BEANS))
        };
        // A workload is short enough for a call after the first, which is all warm-up. A user's program may not be.
        let least_calls = if self.expected_output.is_some() { "2" } else { "1" };
        let task = ["measure".into(), folder.into(), time.as_millis().to_string().into(), least_calls.into()];
        let outcome = run(self.subject(driver, &task).command(&engine), timeout.saturating_add(time))?;
        if let Ok(refusal) = fs::read_to_string(folder.join("refusal")) {
            return Err(BenchError::Refused(refusal));
        }

        let found = if repeats { read_report(folder, &outcome) } else { Some((whole_run(&outcome), 0)) };
        Ok(match (outcome.status, found) {
            (Status::SUCCESS, Some((mut run, origin))) => {
                Recording::read(&folder.join("recording")).inspect(|it| run.process.add(it, repeats.then_some(origin)));
                Ok(run)
            }
            (status, found) => {
                let advice = match status {
                    Status::SUCCESS => " before the times were written. Try --once",
                    Status::TimedOut => ". Raise --timeout, or leave the engine out with --engines",
                    _ if repeats && found.is_some() => " in a later call. If the program cannot run twice, pass --once",
                    _ => "",
                };
                Err(format!("{status}{advice}\n{}", outcome.stderr_excerpt()).trim_end().into())
            }
        })
    }
}

fn whole_run(outcome: &Outcome) -> Run {
    let samples = vec![Sample { at: 0.0, calls: 1, time: outcome.elapsed.as_secs_f64() }];
    let process = Process { samples, peak_memory_bytes: outcome.peak_memory, ..Process::default() };
    Run { process, outputs: vec![(1, outcome.stdout.clone())], has_called_exit: false, has_stray_output: false }
}

/// Also gives the moment at which the first call began. `None` if no call was finished.
fn read_report(folder: &Path, outcome: &Outcome) -> Option<(Run, u64)> {
    let mut process = Process { peak_memory_bytes: outcome.peak_memory, ..Process::default() };
    let (mut outputs, mut has_called_exit, mut origin) = (Vec::new(), false, None);
    for line in fs::read_to_string(folder.join("report")).ok()?.lines() {
        let mut words = line.split_whitespace();
        let (key, numbers): (_, Vec<u64>) = (words.next()?, words.map(str::parse).collect::<Result<_, _>>().ok()?);
        match (key, &numbers[..]) {
            ("sample", &[start, length, calls]) => {
                let at = seconds(start.checked_sub(*origin.get_or_insert(start))?);
                process.samples.push(Sample { at, calls, time: seconds(length.max(1)) / calls as f64 });
            }
            ("output", &[call]) => outputs.push((call, fs::read(folder.join(format!("output-{call}"))).ok()?)),
            ("memory", &[kilobytes]) => process.peak_memory_bytes = kilobytes << 10,
            ("compiling", &[milliseconds]) => process.compiling = Some(milliseconds as f64 / 1e3),
            ("collecting", &[milliseconds]) => process.collecting = Some(milliseconds as f64 / 1e3),
            ("exited", []) => has_called_exit = true,
            _ => {}
        }
    }
    // Only the first call counts as finished when it exits, so a failure then is not one of a later call.
    let is_void = outputs.is_empty() || has_called_exit && outcome.status != Status::SUCCESS;
    (!is_void)
        .then_some(Run { process, outputs, has_called_exit, has_stray_output: !outcome.stdout.is_empty() })
        .zip(origin)
}

fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

impl Process {
    /// `origin` is the moment at which the first call began, if calls were timed.
    fn add(&mut self, recording: &Recording, origin: Option<u64>) {
        self.compiling = Some(recording.compiling_seconds());
        self.collecting = Some(recording.collecting_seconds);
        let name = |method: usize| recording.methods[method].name.clone();
        let compilations = recording.compilations.iter().map(|it| {
            (it.at, if it.tier == Tier::Optimized { MarkKind::Optimized } else { MarkKind::Baseline }, name(it.method))
        });
        let deoptimizations = recording.deoptimizations.iter().map(|it| {
            (it.at, MarkKind::Deoptimized, format!("{}: {}", name(it.method), recording.obstacles[it.obstacle].text))
        });
        let mark = |(at, kind, text): (u64, _, _)| Some(Mark { at: seconds(at.checked_sub(origin?)?), kind, text });
        self.marks = compilations.chain(deoptimizations).filter_map(mark).collect();
        self.marks.sort_by(|one, other| one.at.total_cmp(&other.at));
    }
}
