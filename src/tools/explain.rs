//! `cortado explain`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use cortado_explain::{Explanation, Sources};
use cortado_harness::recording::{RECORD_SAMPLES, Recording};
use cortado_harness::{Status, run_with_grace};
use cortado_reports::Progress;

use super::output::{ReportFile, print_json};
use super::program::UserProgram;
use super::{Conclusion, EngineArgs, ToolError, Toolchain};

/// How long a program that has timed out gets, to shut down and hand over its samples.
const GRACE: Duration = Duration::from_secs(10);

const EXAMPLES: &str = "\
Examples:
  cortado explain Prog.java 1000                   a source file and its argument
  cortado explain --html slow.html -jar app.jar    with a page that has a flame graph
  cortado explain --sources src -cp classes Main   with the text of the hot lines
  cortado explain --timeout 20 Server.java         only its first 20 seconds

The exit status is 0 if the program succeeded, 1 if it failed or timed out, and 2 for trouble.";

/// Say why a program is slow: its hottest methods and lines, and what stood in the optimiser's way
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ExplainArgs {
    /// How many methods to show on the screen
    #[arg(long, value_name = "N", default_value = "5")]
    top: usize,
    /// Where else the program's sources are; may be repeated
    #[arg(long, value_name = "DIR")]
    sources: Vec<PathBuf>,
    /// Print JSON instead of the screen
    #[arg(long)]
    json: bool,
    /// Also write one self-contained page, with a flame graph
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    engines: EngineArgs,
    /// Your program, as for a plain run: its options, its name and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    program: Vec<OsString>,
}

impl ExplainArgs {
    pub(super) fn run(self) -> Result<Conclusion, ToolError> {
        let Toolchain { cortado, javac, .. } = self.engines.toolchain()?;
        let page = ReportFile::check(self.html.as_deref(), "html")?;
        let progress = Progress::spinner();
        let program = UserProgram::new("explain", &self.program, &javac)?;
        progress.show(&format!("sampling {}", program.name));
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("recording");
        let command = Recording::engine(&cortado, RECORD_SAMPLES, &file).command(program.command_line());
        let outcome = run_with_grace(command, self.engines.timeout, GRACE)?;
        drop(progress);

        let (status, stderr) = (outcome.status, outcome.stderr_excerpt());
        let recording = match Recording::read(&file) {
            Some(recording) if outcome.refusal_to_start().is_none() => recording,
            _ if status == Status::TimedOut => return Err(ToolError::ProgramTimedOut),
            _ => return Err(ToolError::NothingRecorded { status, stderr }),
        };
        let sources = Sources([self.sources, program.folders].concat());
        let explanation = Explanation::new(&program.name, &outcome, &recording, &sources);
        if let Some(page) = page {
            page.write(explanation.page(&recording)?)?;
        }
        if self.json {
            print_json(&explanation)?;
        } else {
            write!(io::stdout(), "{}", explanation.screen(self.top))?;
        }
        match status {
            Status::SUCCESS => return Ok(Conclusion::Passed),
            Status::TimedOut => writeln!(io::stderr(), "\nThe program was stopped at --timeout, before its end.")?,
            _ => write!(io::stderr(), "\nThe program failed, with {status}\n{stderr}")?,
        }
        Ok(Conclusion::Failed)
    }
}
