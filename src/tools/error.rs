//! Why a tool cannot do its job. Each message names the cause and the cure.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use cortado_bench::{BaselineError, BenchError, UnknownWorkload};
use cortado_classlib::home::HomeError;
use cortado_classlib::jdk::JdkError;
use cortado_diff::DiffError;
use cortado_harness::{HarnessError, Status};

use crate::options::OptionError;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("no program is named. Give a main class, -jar FILE, -m MODULE or a source file")]
    NoProgram,
    #[error("there is no file {}. Check the path", .0.display())]
    NoSourceFile(OsString),
    #[error("{name} is not a main class. Write: -jar {name}", name = .0.display())]
    BareJar(OsString),
    #[error("--json takes no file, and prints on stdout. Write: --json ... > {}", .0.display())]
    JsonFile(OsString),
    #[error("{0} is an option of the tool. Put it before those of the program's run, such as -cp")]
    OptionTooLate(String),
    #[error("--vm-option takes an option of the VM, such as -Xmx1g, and not a program or a command")]
    NotAVmOption,
    #[error("--method cannot reach into a module. Put its classes on the class path with -cp")]
    MethodOfModule,
    #[error(
        "the baseline has no time for this program and these arguments on these engines. Make it with the same ones"
    )]
    UnrelatedBaseline,
    #[error("the report would overwrite {path}. Name a file for it first, such as report.{extension}")]
    ReportOverProgram { path: PathBuf, extension: &'static str },
    #[error("cannot write {0}: {1}")]
    Unwritable(PathBuf, io::Error),
    #[error(
        "the program timed out and would not shut down, so its samples were lost. Give it less work, or raise --timeout"
    )]
    ProgramTimedOut,
    #[error("the program left nothing to explain: {status}\n{stderr}")]
    NothingRecorded { status: Status, stderr: String },
    #[error(transparent)]
    Option(#[from] OptionError),
    #[error(transparent)]
    Jdk(#[from] JdkError),
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Workload(#[from] UnknownWorkload),
    #[error(transparent)]
    Baseline(#[from] BaselineError),
    #[error(transparent)]
    Bench(#[from] BenchError),
    #[error(transparent)]
    Conformance(#[from] DiffError),
    #[error(transparent)]
    Harness(#[from] HarnessError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ToolError {
    fn of_harness(&self) -> Option<&HarnessError> {
        match self {
            Self::Harness(error)
            | Self::Bench(BenchError::Harness(error))
            | Self::Conformance(DiffError::Harness(error)) => Some(error),
            _ => None,
        }
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self.of_harness(), Some(HarnessError::Interrupted))
    }

    pub fn is_closed_pipe(&self) -> bool {
        matches!((self, self.of_harness()), (Self::Io(error), _) | (_, Some(HarnessError::Io(error)))
            if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
