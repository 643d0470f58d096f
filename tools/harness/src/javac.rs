//! Compiles a folder of Java sources with the reference JDK's `javac`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use crate::{HarnessError, Outcome, Status, run};

const TIMEOUT: Duration = Duration::from_secs(600);
/// The `-J` options suit a compiler that runs for a second.
const OPTIONS: [&str; 6] =
    ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8", "-proc:none", "-nowarn"];

/// A `javac` executable.
#[derive(Clone, Debug)]
pub struct Javac {
    executable: PathBuf,
}

impl Javac {
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        Self { executable: executable.into() }
    }

    /// Compiles the sources in and below `folder`, except those below `excluded`, into `classes`. Other sources
    /// that they use are looked for on the class path, and compiled with them.
    pub fn compile(
        &self,
        folder: &Path,
        excluded: Option<&Path>,
        class_path: &OsStr,
        classes: &Path,
    ) -> Result<(), HarnessError> {
        let mut sources = Vec::new();
        collect_sources(folder, excluded, &mut sources)?;
        sources.sort();
        let mut command = Command::new(&self.executable);
        command.args(OPTIONS).arg("-cp").arg(class_path).arg("-d").arg(classes).args(sources);
        self.run(command, folder).map(drop)
    }

    /// Compiles one source, which is given as text, for every JDK that Cortado supports.
    pub fn compile_text(&self, name: &str, text: &str, classes: &Path) -> Result<(), HarnessError> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join(name);
        fs::write(&file, text)?;
        let mut command = Command::new(&self.executable);
        command.args(OPTIONS).args(["-source", "17", "-target", "17", "-d"]).arg(classes).arg(&file);
        self.run(command, &file).map(drop)
    }

    /// Compiles a program that `java` would run from its source `file`, and returns the name of its main class.
    pub fn compile_program(&self, file: &Path, options: &[OsString], classes: &Path) -> Result<String, HarnessError> {
        if !self.executable.exists() {
            return Err(HarnessError::NoCompiler(self.executable.clone()));
        }
        let folder = tempfile::tempdir()?;
        let compiler = folder.path().join("CompileSource.java");
        fs::write(&compiler, include_str!("CompileSource.java"))?;
        let mut command = Command::new(self.executable.with_file_name("java"));
        let (for_vm, for_javac): (Vec<_>, Vec<_>) = OPTIONS.into_iter().partition(|option| option.starts_with("-J"));
        command.args(for_vm.iter().map(|option| &option[2..])).arg(compiler).arg(file);
        command.args(for_javac).args(options).arg("-d").arg(classes);
        let stdout = String::from_utf8_lossy(&self.run(command, file)?.stdout).into_owned();
        Ok(stdout.lines().next_back().unwrap_or_default().into())
    }

    fn run(&self, command: Command, sources: &Path) -> Result<Outcome, HarnessError> {
        match run(command, TIMEOUT) {
            Ok(outcome) if outcome.status == Status::SUCCESS => Ok(outcome),
            Ok(outcome) => Err(HarnessError::Compile {
                folder: sources.into(),
                status: outcome.status,
                diagnostics: String::from_utf8_lossy(&outcome.stderr).trim_end().into(),
            }),
            Err(HarnessError::Spawn { program, cause }) if cause.kind() == io::ErrorKind::NotFound => {
                Err(HarnessError::NoCompiler(program))
            }
            Err(error) => Err(error),
        }
    }
}

fn collect_sources(folder: &Path, excluded: Option<&Path>, sources: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() && Some(&*path) != excluded {
            collect_sources(&path, excluded, sources)?;
        } else if path.extension().is_some_and(|extension| extension == "java") {
            sources.push(path);
        }
    }
    Ok(())
}
