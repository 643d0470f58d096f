//! The subcommands. None starts a VM of its own: those that need one run it as a child process.

mod bench;
mod diff;
mod home;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, io, iter};

use clap::{Args, Parser};
use cortado_bench::UnknownWorkload;
use cortado_classlib::home::HomeError;
use cortado_classlib::jdk::{Jdk, JdkError};
use cortado_conformance::ConformanceError;
use cortado_harness::{Engine, HarnessError, Javac};

use crate::options::{self, Environment, OptionError, Request, Stream};

/// What a shell reports after Ctrl-C and after a closed pipe.
const INTERRUPTED: u8 = 130;
const BROKEN_PIPE: u8 = 141;

/// How a tool ends. The numbers are its exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Conclusion {
    Passed = 0,
    Failed = 1,
    /// It could not do its job. `clap` uses the same status for a wrong command line.
    Trouble = 2,
}

#[derive(Parser)]
#[command(name = "cortado")]
enum Tool {
    Bench(bench::BenchArgs),
    Diff(diff::DiffArgs),
    Home(home::HomeArgs),
}

/// Whether `word`, as the first argument, names a tool.
pub fn is_tool(word: &OsStr) -> bool {
    word.to_str().is_some_and(<Tool as clap::Subcommand>::has_subcommand)
}

/// Runs the tool that the first of `arguments` names.
pub fn main(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let tool = Tool::parse_from(iter::once("cortado".into()).chain(arguments));
    let result = cortado_harness::stop_on_interrupt().map_err(ToolError::from).and_then(|()| match tool {
        Tool::Bench(arguments) => arguments.run(),
        Tool::Diff(arguments) => arguments.run(),
        Tool::Home(arguments) => arguments.run(),
    });
    ExitCode::from(match result {
        Ok(conclusion) => conclusion as u8,
        Err(error) if error.is_interruption() => INTERRUPTED,
        Err(ToolError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => BROKEN_PIPE,
        Err(error) => {
            Stream::Stderr.print(&format!("Error: {error}\n"));
            Conclusion::Trouble as u8
        }
    })
}

#[derive(Debug, thiserror::Error)]
enum ToolError {
    #[error("no program is named. Give a main class, -jar FILE, -m MODULE or a source file")]
    NoProgram,
    #[error("--vm-option takes an option of the VM, such as -Xmx1g, and not a program or a command")]
    NotAVmOption,
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    Jdk(#[from] JdkError),
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Workload(#[from] UnknownWorkload),
    #[error(transparent)]
    Conformance(#[from] ConformanceError),
    #[error(transparent)]
    Harness(#[from] HarnessError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ToolError {
    fn is_interruption(&self) -> bool {
        use HarnessError::Interrupted;
        matches!(self, Self::Harness(Interrupted) | Self::Conformance(ConformanceError::Harness(Interrupted)))
    }
}

// The options that every tool has.
#[derive(Args)]
struct EngineArgs {
    /// The reference JDK, which Cortado also runs on [default: JAVA_HOME, then java on PATH]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
    /// An option for Cortado alone; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    vm_option: Vec<OsString>,
    /// The limit on each run
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
}

/// The programs that a tool runs.
struct Toolchain {
    cortado: Engine,
    reference: Engine,
    javac: Javac,
}

impl EngineArgs {
    fn toolchain(&self) -> Result<Toolchain, ToolError> {
        let jdk = Jdk::find(self.jdk.as_deref())?;
        if parse_quietly(&self.vm_option)? != Request::Usage {
            return Err(ToolError::NotAVmOption);
        }
        let cortado = Engine::new("Cortado", env::current_exe()?).with([OsStr::new("--jdk"), jdk.home().as_ref()]);
        Ok(Toolchain {
            cortado: cortado.with(&self.vm_option),
            reference: Engine::new(format!("JDK {}", jdk.feature_version()), jdk.java()),
            javac: Javac::new(jdk.javac()),
        })
    }
}

/// The name of the program that a launcher's command line runs. A mistake in it is reported here, once, rather than
/// as a failure of every engine.
fn program_name(arguments: &[OsString]) -> Result<String, ToolError> {
    let Request::Launch(options) = parse_quietly(arguments)? else { return Err(ToolError::NoProgram) };
    Ok(options.program.ok_or(ToolError::NoProgram)?.name.display().to_string())
}

fn parse_quietly(arguments: &[OsString]) -> Result<Request, OptionError> {
    options::parse(arguments.iter().cloned(), &Environment::default(), |_| {})
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let positive = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0 && seconds < f64::from(u32::MAX));
    positive.map(Duration::from_secs_f64).ok_or("expected a positive number of seconds")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn only_the_tools_names_are_reserved() {
        Tool::command().debug_assert();
        assert_eq!(["bench", "diff", "help", "Main"].map(|word| is_tool(word.as_ref())), [true, true, false, false]);
    }
}
