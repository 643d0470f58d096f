//! A way to run Java programs.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

/// An executable that takes `java`'s command line, with the options that set it up and a name for reports.
#[derive(Clone, Debug)]
pub struct Engine {
    name: String,
    executable: PathBuf,
    options: Vec<OsString>,
}

impl Engine {
    pub fn new(name: impl Into<String>, executable: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), executable: executable.into(), options: Vec::new() }
    }

    /// This engine with more options.
    pub fn with(&self, options: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let mut engine = self.clone();
        engine.options.extend(options.into_iter().map(Into::into));
        engine
    }

    /// This engine under another name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The command that gives `arguments` to this engine, after its own options.
    pub fn command(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.executable);
        command.args(&self.options).args(arguments);
        command
    }
}
