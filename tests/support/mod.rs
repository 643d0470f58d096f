//! Set-up for the tests that spawn the executable: compiling Java source, and running it with a time-out.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use cortado_classlib::jdk::Jdk;
use cortado_harness::{Javac, Status};
use tempfile::TempDir;

const TIMEOUT: Duration = Duration::from_secs(300);

pub fn jdk() -> Jdk {
    Jdk::find(None).expect("the tests need a JDK")
}

/// The script that runs the aarch64 build, which is under test instead of this one if `.ci/with-aarch64` names it.
pub fn emulated() -> Option<PathBuf> {
    std::env::var_os("CORTADO_EMULATED").map(PathBuf::from)
}

/// The executable under test, free of the variables that change how `java` behaves.
pub fn cortado() -> Command {
    let mut command = Command::new(emulated().unwrap_or(env!("CARGO_BIN_EXE_cortado").into()));
    for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command
}

/// What a child did.
#[derive(Debug)]
pub struct Run {
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: Command) -> Self {
        Self::within(command, TIMEOUT)
    }

    pub fn within(command: Command, timeout: Duration) -> Self {
        let outcome = cortado_harness::run(command, timeout).expect("the child starts");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: outcome.status, stdout: text(&outcome.stdout), stderr: text(&outcome.stderr) }
    }

    /// This run, which must have ended with status 0.
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Status::SUCCESS, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}

/// A temporary folder of Java sources and their class files.
pub struct Program(TempDir);

impl Program {
    /// Compiles the source of `Main.java`.
    pub fn compile(source: &str) -> Self {
        Self::compile_files(&[("Main.java", source)])
    }

    /// Compiles sources, each given with its relative path.
    pub fn compile_files(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, source) in files {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, source).unwrap();
        }
        let compiled = Javac::new(jdk().javac()).compile(folder.path(), None, folder.path().as_os_str(), folder.path());
        compiled.unwrap_or_else(|error| panic!("{error}"));
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Runs Cortado in the folder, which is thus its default class path: `run(["-Xint", "Main", "10"])`.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        self.run_with(cortado(), arguments)
    }

    /// Runs the JDK's own `java` in the same way.
    pub fn run_reference(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        self.run_with(Command::new(jdk().java()), arguments)
    }

    pub fn run_with(&self, mut command: Command, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        command.current_dir(self.folder()).args(arguments);
        Run::of(command)
    }
}
