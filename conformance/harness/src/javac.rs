//! Compiles a folder of Java sources with the reference JDK's `javac`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use crate::{HarnessError, Status, run};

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
        match run(command, TIMEOUT) {
            Ok(outcome) if outcome.status == Status::SUCCESS => Ok(()),
            Ok(outcome) => Err(HarnessError::Compile {
                folder: folder.into(),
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
