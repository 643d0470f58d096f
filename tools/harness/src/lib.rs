//! Runs JVMs and `javac` as child processes, for the tools and for tests.
//!
//! A JVM is only a command here, so nothing in this crate, or in those built on it alone, depends on the VM.

mod engine;
mod javac;
mod process;
pub mod recording;

use std::io;
use std::path::PathBuf;

pub use engine::{Engine, shell_line};
pub use javac::Javac;
pub use process::{Outcome, Status, interrupt, run, run_with_grace, stop_on_interrupt};

/// Why a child gave no result.
#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("cannot run {program}: {cause}")]
    Spawn { program: PathBuf, cause: io::Error },
    #[error("{0} is missing. Install a full JDK (on Debian and Ubuntu: apt-get install openjdk-17-jdk-headless)")]
    NoCompiler(PathBuf),
    #[error("javac failed on {folder} ({status}):\n{diagnostics}")]
    Compile { folder: PathBuf, status: Status, diagnostics: String },
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] io::Error),
}
