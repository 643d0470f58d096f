//! `cortado diff`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use cortado_conformance::{Case, Comparison, Mode, Subject, Verdict};
use cortado_harness::Javac;

use super::{Conclusion, EngineArgs, ToolError, Toolchain, program_name};

const EXAMPLES: &str = "\
Examples:
  cortado diff -cp classes Main 1000             your own program
  cortado diff --modes int,comp -jar app.jar     in two of the modes
  cortado diff conformance/cases                 every case in a folder

The exit status is 0 for agreement, 1 for a difference, and 2 for trouble.";

/// Compare stdout and exit status with the reference JDK's, in each of Cortado's modes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DiffArgs {
    /// The modes to run Cortado in
    #[arg(long, value_name = "MODE,...", value_delimiter = ',', default_value = "mixed,int,comp,batch")]
    modes: Vec<Mode>,
    #[command(flatten)]
    engines: EngineArgs,
    /// A program, as for a plain run; or folders, each a case (it has a Main.java) or a folder of cases
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    subject: Vec<OsString>,
}

impl DiffArgs {
    pub(super) fn run(self) -> Result<Conclusion, ToolError> {
        let Toolchain { cortado, reference, javac } = self.engines.toolchain()?;
        let candidates = self.modes.iter().map(|mode| mode.engine(&cortado)).collect();
        let comparison = Comparison { reference, candidates, timeout: self.engines.timeout };
        if self.subject.first().is_some_and(|first| names_cases(first.as_ref())) {
            return compare_cases(&comparison, &javac, &self.subject);
        }
        let name = program_name(&self.subject)?;
        report(&name, &comparison.run(&Subject { arguments: self.subject, folder: None })?)
    }
}

/// A mistyped path must not be taken for a main class, on whose absence all engines would agree.
fn names_cases(word: &Path) -> bool {
    let text = word.to_string_lossy();
    word.is_dir() || text.contains('/') && !text.starts_with(['-', '@']) && !text.ends_with(".java")
}

fn compare_cases(comparison: &Comparison, javac: &Javac, folders: &[OsString]) -> Result<Conclusion, ToolError> {
    let found: Result<Vec<_>, _> = folders.iter().map(|folder| Case::discover(folder.as_ref())).collect();
    let mut conclusions = Vec::new();
    for case in found?.concat() {
        let classes = tempfile::tempdir()?;
        let verdict = case.compile(javac, classes.path()).and_then(|subject| comparison.run(&subject));
        conclusions.push(match verdict.map_err(ToolError::from) {
            Ok(verdict) => report(&case.name(), &verdict)?,
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) => {
                writeln!(io::stdout(), "{}: TROUBLE: {error}", case.name())?;
                Conclusion::Trouble
            }
        });
    }
    let agreeing = conclusions.iter().filter(|&&conclusion| conclusion == Conclusion::Passed).count();
    writeln!(io::stdout(), "\n{agreeing} of {} cases agree", conclusions.len())?;
    Ok(conclusions.into_iter().fold(Conclusion::Passed, Ord::max))
}

fn report(name: &str, verdict: &Verdict) -> Result<Conclusion, ToolError> {
    write!(io::stdout(), "{name}: {verdict}")?;
    Ok(if verdict.agrees() { Conclusion::Passed } else { Conclusion::Failed })
}
