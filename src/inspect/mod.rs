//! `cortado inspect`: one class as the VM has linked it, before a program runs or after it.
//!
//! The VM starts as for any run, and the report is made on its way out. The report is plain data, which `text` and
//! `serde` each print. Making it resolves no entry and initialises no class of the program.

mod command;
mod layout;
mod methods;
mod pool;
mod report;
mod text;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use command::{Inspection, UsageError};
use cortado_classlib::launch;
use cortado_runtime::{ClassRef, Thread, vm};
use methods::Observer;
use report::{Report, describe_throwable};

use crate::options::{Options, Stream};
use crate::run;

/// The status with which every tool says that it could not do its job.
const TROUBLE: u8 = 2;

#[derive(Debug, thiserror::Error)]
enum InspectError {
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error("there is no class {0}. Check its name and -cp")]
    NotFound(String),
    #[error("cannot load {name}: {cause}")]
    NotLoadable { name: String, cause: String },
    #[error("cannot write the report: {0}")]
    Output(#[from] io::Error),
}

/// Takes the arguments after `inspect`.
pub fn main(arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<_> = arguments.collect();
    if command::asks_for_help(&arguments) {
        Stream::Stdout.print(command::HELP);
        return ExitCode::SUCCESS;
    }
    let started = command::parse(arguments).map_err(InspectError::from);
    started.and_then(|(inspection, options)| start(inspection, options)).map_or_else(complain, |()| TROUBLE).into()
}

fn complain(error: InspectError) -> u8 {
    Stream::Stderr.print(&format!("Error: {error}\n"));
    TROUBLE
}

/// Returns only if the VM cannot be started.
fn start(inspection: Inspection, options: Options) -> Result<(), InspectError> {
    let output = reserve_stdout()?;
    let has_program = options.program.is_some();
    run::run_observed(options, |events, jit| {
        let observer = has_program.then(|| Observer::new(events, jit));
        launch::before_exit(Box::new(move |thread, status| {
            match inspection.print(thread, observer.as_ref(), BufWriter::new(output)) {
                Err(InspectError::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => status,
                outcome => outcome.map_or_else(|error| complain(error).into(), |()| status),
            }
        }));
    });
    Ok(())
}

/// Keeps stdout for the report, and sends what the program prints there to stderr.
fn reserve_stdout() -> io::Result<File> {
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(output.into())
}

impl Inspection {
    fn print(&self, thread: &Thread, observer: Option<&Observer>, mut output: impl Write) -> Result<(), InspectError> {
        let defined = vm().loaders.all().into_iter().flat_map(|loader| loader.defined_classes());
        let mut classes: Vec<_> = defined.filter(|class| class.to_string() == self.class).collect();
        let was_loaded = !classes.is_empty();
        if !was_loaded {
            classes.push(self.load(thread)?);
        }
        let report = Report::new(thread, &classes, observer, was_loaded);
        if self.json {
            serde_json::to_writer_pretty(&mut output, &report).map_err(io::Error::from)?;
            writeln!(output)?;
        } else {
            write!(output, "{report}")?;
        }
        Ok(output.flush()?)
    }

    fn load(&self, thread: &Thread) -> Result<ClassRef, InspectError> {
        let loader =
            thread.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[]);
        let name = self.class.replace('.', "/");
        match loader.and_then(|loader| thread.try_load_class(vm().loaders.of(thread, loader.reference()), &name)) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => Err(InspectError::NotFound(self.class.clone())),
            Err(thrown) => Err(match thread.catch(thrown) {
                error if &*error.class().name == "java/lang/ClassNotFoundException" => {
                    InspectError::NotFound(self.class.clone())
                }
                error => {
                    InspectError::NotLoadable { name: self.class.clone(), cause: describe_throwable(thread, error) }
                }
            }),
        }
    }
}
