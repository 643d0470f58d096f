//! The launcher's command line, as the `java` manual defines it.
//!
//! [`parse`] turns the arguments and the environment into [`Options`], plain data that knows no VM. Each option is
//! declared once, in `table`, which both the parser and the help text read. This runs before every program, so it
//! does no work for options that were not given.

mod class_path;
mod declaration;
mod error;
mod help;
mod parser;
mod settings;
mod table;
#[cfg(test)]
mod tests;
mod words;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use cortado_classlib::Tuning;
use cortado_classlib::assertions::Assertions;
use cortado_classlib::launch::{Program, ProgramKind};
use cortado_classlib::reports::Report;
use cortado_jit::CompileCommand;
pub use error::OptionError;
pub use help::help;
pub use parser::{Environment, parse};

/// What a command line asks for.
#[derive(Debug, PartialEq)]
pub enum Request {
    /// Print [`help`] and succeed.
    Help(Stream),
    /// Nothing: print [`help`] on stderr and fail.
    Usage,
    /// Start a VM.
    Launch(Box<Options>),
}

/// Everything that the command line says about one run of the VM.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// What to run. There is none if only the version or a report is asked for.
    pub program: Option<Program>,
    /// Load the main class, and stop there.
    pub dry_run: bool,
    /// What to print before any program runs.
    pub reports: Vec<Report>,
    /// Where to print the version, before any program runs.
    pub show_version: Option<Stream>,
    /// The JDK named by `--jdk`.
    pub jdk: Option<PathBuf>,
    /// System properties, each key once. They include `java.class.path`, `sun.java.command`, `sun.java.launcher` and
    /// the `jdk.module.*` properties through which the JDK learns of the module options.
    pub properties: Vec<(OsString, OsString)>,
    pub assertions: Assertions,
    pub enable_preview: bool,
    /// `-XX:-UseLibmIntrinsic`: `Math` gives the results of `StrictMath`.
    pub strict_math: bool,
    /// `-Xshare:off`.
    pub without_snapshot: bool,
    pub memory: Memory,
    pub processors: Option<NonZeroUsize>,
    pub compilation: Compilation,
    pub compile_commands: Vec<CompileCommand>,
    pub tuning: Tuning,
    pub log: Log,
    pub debugging: Debugging,
    /// The VM's own options in the order in which they took effect, as `RuntimeMXBean.getInputArguments` lists them.
    pub vm_arguments: Vec<OsString>,
}

/// The options with one dash print on stderr, and those with two on stdout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// Prints `text`. A reader that has gone away is no fault of the launcher's.
    pub fn print(self, text: &str) {
        let _ = match self {
            Self::Stdout => io::stdout().write_all(text.as_bytes()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        };
    }
}

/// Sizes in bytes. `None` leaves the choice to the VM.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Memory {
    /// The machine's memory, and the heap's share of it where there is no `max_heap`.
    pub machine: Option<usize>,
    pub heap_percentage: Option<f64>,
    pub keeps_classes: bool,
    pub collector_threads: Option<NonZeroUsize>,
    pub max_heap: Option<usize>,
    pub initial_heap: Option<usize>,
    pub nursery: Option<usize>,
    pub thread_stack: Option<usize>,
    pub exits_when_full: bool,
}

/// When methods are compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compilation {
    pub mode: Mode,
    /// A thread waits for each compilation that it asks for.
    pub batch: bool,
    /// Levels 1 to 3 of `-XX:TieredStopAtLevel`: the optimising tier is off. Level 0 is [`Mode::Interpreted`].
    pub baseline_only: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Interpret, and compile what is hot.
    #[default]
    Mixed,
    Interpreted,
    /// Compile each method at its first call.
    Compiled,
}

/// The kinds of event to log on stderr.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Log {
    pub jit: bool,
    pub class: bool,
    pub link: bool,
    pub gc: bool,
}

/// Switches for people who work on the VM.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Debugging {
    pub verify_heap: bool,
    /// Collect whenever this many bytes have been allocated.
    pub collect_every: Option<usize>,
    pub jit: cortado_jit::Debugging,
    pub print_touched_methods: bool,
}
