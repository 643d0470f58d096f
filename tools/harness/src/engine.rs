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

    /// This engine with `words` in front of its options.
    pub fn preceded_by(&self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let options = words.into_iter().map(Into::into).chain(self.options.iter().cloned()).collect();
        Self { options, ..self.clone() }
    }

    pub fn has_option(&self, option: &str) -> bool {
        self.options.iter().any(|known| known == option)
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

/// What to type in a shell to run `command`.
pub fn shell_line(command: &Command) -> String {
    let quote = |word: &OsStr| {
        let word = word.to_string_lossy();
        // An option's `=` means nothing to a shell.
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-./:=_".contains(c));
        if is_plain { word.into_owned() } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
    };
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).map(quote).collect();
    let place = command.get_current_dir().map(|folder| format!("cd {} && ", quote(folder.as_ref())));
    place.unwrap_or_default() + &words.join(" ")
}
