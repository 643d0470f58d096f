//! `cortado bench`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use cortado_bench::{Baseline, Bench, Call, Contender, Driver, Entry, Report, Role, Suite, Target};
use cortado_classlib::jdk::Jdk;
use cortado_harness::Engine;
use cortado_reports::Progress;

use super::output::{ReportFile, print_json};
use super::program::UserProgram;
use super::{Conclusion, EngineArgs, ToolError, Toolchain, reference_engine, seconds};

/// The default runs and time. Those of the workloads add up to about two minutes.
const FOR_WORKLOADS: (NonZeroU32, Duration) = (NonZeroU32::MIN, Duration::from_millis(1400));
const FOR_A_PROGRAM: (NonZeroU32, Duration) = (NonZeroU32::new(3).unwrap(), Duration::from_secs(2));

const EXAMPLES: &str = "\
Examples:
  cortado bench                                      the bundled workloads, in about two minutes
  cortado bench --only NBody,objects                 some of them
  cortado bench --suite features                     one small program for each feature
  cortado bench --html warm-up.html Prog.java 1000   your program's main, with a page of warm-up curves
  cortado bench --method fib -cp classes Fib 30      one static method
  cortado bench --json -jar app.jar > old.json       keep a baseline,
  cortado bench --baseline old.json -jar app.jar     and fail on a regression from it

The exit status is 0 if all is well, 1 for a failed run, a wrong result or a regression, and 2 for trouble.";

/// Time Cortado's interpreter, baseline compiler and full JIT beside reference JDKs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BenchArgs {
    /// The bundled workloads to choose from
    #[arg(long, default_value = "workloads", conflicts_with = "program")]
    suite: Suite,
    /// Only these bundled workloads, or groups of them
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with = "program")]
    only: Vec<String>,
    /// Time this static method of the program's class instead of main; the arguments are the method's
    #[arg(long, value_name = "NAME", requires = "program", conflicts_with = "once")]
    method: Option<String>,
    /// Run the program once in each process, and time the whole process
    #[arg(long, requires = "program", conflicts_with = "time")]
    once: bool,
    /// How long each process repeats the call; half as long without an optimiser [default: 2, or 1.4 for workloads]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// How many processes each engine gets [default: 3, or 1 for workloads]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU32>,
    /// Only these engines
    #[arg(long = "engines", value_name = "ENGINE,...", value_delimiter = ',')]
    roles: Vec<Role>,
    /// Another JDK to time; may be repeated
    #[arg(long, value_name = "DIR")]
    reference: Vec<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Also write one self-contained page, with warm-up curves
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Fail if Cortado is really slower than in this earlier output of --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The growth in time that is no regression
    #[arg(long, value_name = "PERCENT", default_value = "5", requires = "baseline")]
    threshold: u16,
    #[command(flatten)]
    engines: EngineArgs,
    /// Your program, as for a plain run: its options, its name and its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    program: Vec<OsString>,
}

impl BenchArgs {
    pub(super) fn run(&self) -> Result<Conclusion, ToolError> {
        let Toolchain { cortado, reference, javac } = self.engines.toolchain()?;
        let page = ReportFile::check(self.html.as_deref(), "html")?;
        let threshold = f64::from(self.threshold) / 100.0;
        let baseline = self.baseline.as_ref().map(|path| Baseline::read(path, threshold)).transpose()?;
        let contenders = self.contenders(&cortado, &reference)?;

        let (classes, program);
        let (targets, (runs, time)) = if self.program.is_empty() {
            let suite = self.suite;
            let workloads = suite.select(&self.only)?;
            classes = tempfile::tempdir()?;
            suite.compile(&javac, classes.path())?;
            (workloads.iter().map(|workload| workload.target(classes.path())).collect(), FOR_WORKLOADS)
        } else {
            program = UserProgram::new("bench", &self.program, &javac)?;
            (vec![self.target(&program)?], FOR_A_PROGRAM)
        };
        let repeats = targets.iter().any(|target| matches!(target.entry, Entry::Repeated(_)));
        let bench = Bench {
            contenders,
            reference,
            driver: repeats.then(|| Driver::compile(&javac)).transpose()?,
            runs: self.runs.unwrap_or(runs),
            time: self.time.unwrap_or(time),
            timeout: self.engines.timeout,
            baseline,
        };
        if bench.baseline.is_some() && !targets.iter().any(|target| bench.baseline_covers(target)) {
            return Err(ToolError::UnrelatedBaseline);
        }

        let progress = Progress::new(targets.len() * bench.steps());
        let report =
            Report::new(targets.iter().map(|target| bench.measure(target, &progress)).collect::<Result<_, _>>()?);
        drop(progress);
        if let Some(page) = page {
            page.write(report.page())?;
        }
        if self.json { print_json(&report) } else { write!(io::stdout(), "{report}") }?;
        Ok(if report.is_all_right() { Conclusion::Passed } else { Conclusion::Failed })
    }

    fn target(&self, program: &UserProgram) -> Result<Target, ToolError> {
        let (name, entry) = match (program.main.clone().filter(|_| !self.once), &self.method) {
            (Some(main), Some(method)) => {
                (format!("{} {method}", program.name), Entry::Repeated(Call { method: method.clone(), ..main }))
            }
            (Some(main), None) => (program.name.clone(), Entry::Repeated(main)),
            (None, Some(_)) => return Err(ToolError::MethodOfModule),
            (None, None) => (program.name.clone(), Entry::Once(program.start.clone())),
        };
        Ok(Target { name, arguments: program.arguments.clone(), entry, expected_output: None })
    }

    fn contenders(&self, cortado: &Engine, reference: &Engine) -> Result<Vec<Contender>, ToolError> {
        let mut references = vec![reference.clone()];
        for home in &self.reference {
            let engine = reference_engine(&Jdk::find(Some(home))?);
            let name = match references.iter().filter(|known| known.name().starts_with(engine.name())).count() {
                0 => engine.name().to_owned(),
                namesakes => format!("{} #{}", engine.name(), namesakes + 1),
            };
            references.push(engine.named(name));
        }
        let own = [
            (Role::Interpreter, cortado.with(["-Xint"]).named("interpreter")),
            (Role::Baseline, cortado.with(["-XX:TieredStopAtLevel=1"]).named("baseline")),
            (Role::Jit, cortado.clone().named("JIT")),
        ];
        let others = references.into_iter().flat_map(|java| {
            let interpreter = java.with(["-Xint"]).named(format!("{} -Xint", java.name()));
            [(Role::Reference, java), (Role::ReferenceInterpreter, interpreter)]
        });
        let chosen =
            own.into_iter().chain(others).filter(|(role, _)| self.roles.is_empty() || self.roles.contains(role));
        Ok(chosen.map(|(role, engine)| Contender { engine, role }).collect())
    }
}
