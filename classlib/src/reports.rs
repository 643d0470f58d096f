//! The launcher's reports, which the library prints once it has booted.

use std::io::{self, Write};

use cortado_runtime::{Local, Result, Thread, Value, vm};

use crate::launch::LAUNCHER;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// `-XshowSettings`, with the section that it names, or else an empty one.
    Settings(String),
    /// `--list-modules`.
    Modules,
    /// `--describe-module`. The process ends with status 1 if there is no such module.
    Module(String),
    Version(VersionLine),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionLine {
    /// `-fullversion`.
    Quoted,
    /// `--full-version`.
    Plain,
    /// `-Xinternalversion`.
    Internal,
}

impl VersionLine {
    fn print(self, thread: &Thread) -> Result<()> {
        let property = |key| {
            let (descriptor, key) = ("(Ljava/lang/String;)Ljava/lang/String;", thread.new_string(key)?.into());
            let value = thread.call_static("java/lang/System", "getProperty", descriptor, &[key])?;
            thread.non_null(value.reference()).map(Local::text)
        };
        let jdk = property("java.runtime.version")?;
        // A reader that has gone away is no fault of the launcher's.
        let _ = match self {
            Self::Quoted => writeln!(io::stderr(), "openjdk full version \"{jdk}\""),
            Self::Plain => writeln!(io::stdout(), "openjdk {jdk}"),
            Self::Internal => {
                let (name, version) = (property("java.vm.name")?, property("java.vm.version")?);
                writeln!(io::stdout(), "{name} ({version}) for JRE ({jdk})")
            }
        };
        Ok(())
    }
}

impl Report {
    pub fn print(&self, thread: &Thread) -> Result<()> {
        let call = |name, descriptor, args: &[Value]| thread.call_static(LAUNCHER, name, descriptor, args).map(drop);
        match self {
            Self::Settings(section) => {
                let option = format!("-XshowSettings{}{section}", if section.is_empty() { "" } else { ":" });
                let (heap, stack_size) = (&vm().config.heap, vm().config.stack_size);
                let [initial, max, stack] =
                    [heap.initial_size, heap.max_size, stack_size].map(|size| (size as i64).into());
                let args = [true.into(), thread.new_string(&option)?.into(), initial, max, stack];
                call("showSettings", "(ZLjava/lang/String;JJJ)V", &args)
            }
            Self::Version(line) => line.print(thread),
            Self::Modules => call("listModules", "()V", &[]),
            Self::Module(name) => call("describeModule", "(Ljava/lang/String;)V", &[thread.new_string(name)?.into()]),
        }
    }
}
