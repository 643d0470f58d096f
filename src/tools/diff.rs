//! `cortado diff`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cortado_diff::{Case, Comparison, Entry, Grade, Mode, Report, Subject};
use cortado_harness::Javac;
use cortado_reports::Progress;

use super::output::{ReportFile, print_json};
use super::program::UserProgram;
use super::{Conclusion, EngineArgs, ToolError, Toolchain};

const EXAMPLES: &str = "\
Examples:
  cortado diff Prog.java 1000                    a source file and its argument
  cortado diff --modes int,comp -jar app.jar     in two of the modes
  cortado diff --junit results.xml cases         every case in a folder, with a report for CI

The exit status is 0 for agreement, 1 for a difference, and 2 for trouble. Output that varies on the
reference, and the last bit of Math's results, are reported but are no difference.";

/// Compare stdout, exit status and uncaught exceptions with the reference JDK's, in each of Cortado's modes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DiffArgs {
    /// The modes to run Cortado in
    #[arg(long, value_name = "MODE,...", value_delimiter = ',', default_value = "mixed,int,comp,batch")]
    #[arg(value_parser = PossibleValuesParser::new(Mode::ALL.map(Mode::name)).try_map(|name| name.parse::<Mode>()))]
    modes: Vec<Mode>,
    /// How many cases to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Look for unstable output even in a case that agrees, as is always done for a single program
    #[arg(long)]
    always_rerun: bool,
    /// Do not narrow a fault of compiled code down to its method and pass
    #[arg(long)]
    no_bisect: bool,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Also write a report in JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    engines: EngineArgs,
    /// A program, as for a plain run; or folders, each a case (it has a Main.java) or a folder of cases
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    subject: Vec<OsString>,
}

impl DiffArgs {
    pub(super) fn run(self) -> Result<Conclusion, ToolError> {
        let Toolchain { cortado, reference, javac } = self.engines.toolchain()?;
        let junit = ReportFile::check(self.junit.as_deref(), "xml")?;
        let has_cases = self.subject.first().is_some_and(|first| names_cases(first.as_ref()));
        let comparison = Comparison {
            reference,
            candidates: self.modes.iter().map(|mode| mode.engine(&cortado)).collect(),
            timeout: self.engines.timeout,
            always_reruns: self.always_rerun || !has_cases,
            bisects: (!self.no_bisect).then(cortado_jit::pass_names),
        };
        let report = if has_cases { self.cases(&comparison, &javac) } else { self.program(&comparison, &javac) }?;
        if let Some(junit) = junit {
            junit.write(report.junit()?)?;
        }
        if self.json {
            print_json(&report.json())?;
        } else if has_cases {
            writeln!(io::stdout(), "\n{}", report.summary())?;
        } else {
            report.entries.iter().try_for_each(|entry| write!(io::stdout(), "{entry}"))?;
        }
        Ok(match report.grade() {
            Grade::Agrees | Grade::Unstable | Grade::MathLastBit => Conclusion::Passed,
            Grade::Differs => Conclusion::Failed,
            Grade::Trouble => Conclusion::Trouble,
        })
    }

    fn cases(&self, comparison: &Comparison, javac: &Javac) -> Result<Report, ToolError> {
        if let Some(late) = self.subject.iter().find_map(|word| word.to_str().filter(|word| word.starts_with("--"))) {
            return Err(ToolError::OptionTooLate(late.into()));
        }
        let found: Result<Vec<_>, _> = self.subject.iter().map(|folder| Case::discover(folder.as_ref())).collect();
        let cases = found?.concat();
        let jobs = self.jobs.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        let progress = Progress::new(cases.len());
        let show = |entry: &Entry| if self.json { Ok(()) } else { progress.print(&entry.to_string()) };
        Ok(comparison.run_cases(&cases, javac, jobs, &progress, show)?)
    }

    fn program(&self, comparison: &Comparison, javac: &Javac) -> Result<Report, ToolError> {
        let (began, progress) = (Instant::now(), Progress::spinner());
        let mut program = UserProgram::new("diff", &self.subject, javac)?;
        let subject = Subject { arguments: program.command_line(), folder: None };
        let verdict = comparison.run(&subject, |step| progress.show(&format!("{}: {step}", program.name)))?;
        program.classes.iter_mut().for_each(|classes| classes.disable_cleanup(verdict.has_reproducer()));
        Ok(Report { entries: vec![Entry { name: program.name, elapsed: began.elapsed(), verdict: Ok(verdict) }] })
    }
}

/// A mistyped path must not be taken for a main class.
fn names_cases(word: &Path) -> bool {
    let text = word.to_string_lossy();
    word.is_dir()
        || text.contains('/') && !text.starts_with(['-', '@']) && !text.ends_with(".java") && !text.ends_with(".jar")
}
