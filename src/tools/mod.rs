//! The subcommands. None starts a VM of its own: those that need one run it as a child process.

mod bench;
mod completions;
mod diff;
mod error;
mod explain;
mod home;
mod output;
mod program;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, iter};

use clap::{Args, CommandFactory, Parser};
use cortado_classlib::jdk::Jdk;
use cortado_harness::{Engine, Javac};
use cortado_reports::printable_lines;
use error::ToolError;

use crate::options::{Request, Stream};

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
    Explain(explain::ExplainArgs),
    Home(home::HomeArgs),
    Completions(completions::CompletionsArgs),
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
        Tool::Explain(arguments) => arguments.run(),
        Tool::Home(arguments) => arguments.run(),
        Tool::Completions(arguments) => arguments.run(),
    });
    ExitCode::from(match result {
        Ok(conclusion) => conclusion as u8,
        Err(error) if error.is_interruption() => INTERRUPTED,
        Err(error) if error.is_closed_pipe() => BROKEN_PIPE,
        Err(error) => {
            Stream::Stderr.print(&format!("Error: {}\n", printable_lines(error.to_string().trim_end())));
            Conclusion::Trouble as u8
        }
    })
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
        if program::parse(&self.vm_option)? != Request::Usage {
            return Err(ToolError::NotAVmOption);
        }
        let cortado = Engine::new("Cortado", env::current_exe()?).with([OsStr::new("--jdk"), jdk.home().as_ref()]);
        Ok(Toolchain {
            cortado: cortado.with(&self.vm_option),
            reference: reference_engine(&jdk),
            javac: Javac::new(jdk.javac()),
        })
    }
}

fn reference_engine(jdk: &Jdk) -> Engine {
    Engine::new(format!("JDK {}", jdk.feature_version()), jdk.java())
}

/// The option of a tool that `word` is, or is a slip for.
fn own_option_like(tool: &str, word: &str) -> Option<String> {
    let (command, word) = (Tool::command(), word.split('=').next()?.trim_start_matches('-'));
    let names = command.find_subcommand(tool)?.get_arguments().filter_map(|argument| argument.get_long());
    let (distance, name) = names.chain(["help"]).map(|name| (strsim::damerau_levenshtein(word, name), name)).min()?;
    (distance <= word.len() / 3).then(|| format!("--{name}"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let positive = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0 && seconds < f64::from(u32::MAX));
    positive.map(Duration::from_secs_f64).ok_or("expected a positive number of seconds")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tools_names_are_reserved() {
        Tool::command().debug_assert();
        assert_eq!(["bench", "diff", "help", "Main"].map(|word| is_tool(word.as_ref())), [true, true, false, false]);
    }
}
