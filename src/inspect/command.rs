//! The command line of `cortado inspect`. Apart from the class and two words of its own, it is the launcher's.

use std::ffi::OsString;

use cortado_classfile::descriptor;
use cortado_classlib::launch::ProgramKind;

use crate::options::{self, Environment, OptionError, Options, Request, Stream};

pub const HELP: &str = "\
Show a class as the VM has linked it

Usage: cortado inspect [--json] [options] CLASS
       cortado inspect [--json] [options] CLASS --after MAIN [args...]

The first form shows the constant pool, the layout of fields, the vtable, the interface tables,
and each method's bytecode beside its register code. It runs none of the class's code.

  --after MAIN [args...]  Run a program first, and add the state that it leaves: each entry's
                          resolution, the loaders, initialisation, tiers and patched sites. MAIN
                          may also be -jar FILE, -m MODULE or FILE.java. What the program prints
                          goes to stderr, and its exit status becomes this command's
  --json                  Print JSON
  options                 Those of a plain run, such as -cp (see cortado --help)

Examples:
  cortado inspect java.util.ArrayList                 a class of the JDK
  cortado inspect -cp classes Point --after Main 10   one of yours, as a run has left it
";

#[derive(Debug, PartialEq)]
pub struct Inspection {
    /// A binary name, with dots.
    pub class: String,
    pub json: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("no class to inspect is named. Write: cortado inspect [options] CLASS [--after MAIN [args...]]")]
    NoClass,
    #[error("inspect takes one class, after its options, but {} follows it", .0.display())]
    AfterClass(OsString),
    #[error(
        "{0} is not the name of a class or an interface. Give one such as com.example.Main, and its place with -cp"
    )]
    NotAClass(String),
    #[error("--after needs a program: a main class, -jar FILE, -m MODULE or a source file")]
    NoProgram,
    #[error(transparent)]
    Option(#[from] OptionError),
}

/// The words before `--after`, and those after it.
fn split(arguments: &[OsString]) -> (&[OsString], Option<&[OsString]>) {
    let after = arguments.iter().position(|word| word == "--after");
    after.map_or((arguments, None), |at| (&arguments[..at], Some(&arguments[at + 1..])))
}

pub fn asks_for_help(arguments: &[OsString]) -> bool {
    split(arguments).0.iter().any(|word| word == "--help" || word == "-h")
}

/// What to inspect, and the VM to do it in, which has a program only after `--after`.
pub fn parse(arguments: Vec<OsString>) -> Result<(Inspection, Options), UsageError> {
    let (own, after) = split(&arguments);
    let (json, mut words): (Vec<_>, Vec<_>) = own.iter().cloned().partition(|word| word == "--json");
    let environment = Environment::of_process();
    let launch = |words: Vec<OsString>, is_last: bool| {
        let notify = |line: &str| {
            if is_last {
                Stream::Stderr.print(&format!("{line}\n"));
            }
        };
        options::parse(words, &environment, notify).map(|request| match request {
            Request::Launch(options) if options.program.is_some() => Some(*options),
            _ => None,
        })
    };

    // The class stands where a main class would, so the launcher's parser tells it from the options' values.
    let mut options = launch(words.clone(), after.is_none())?.ok_or(UsageError::NoClass)?;
    let subject = options.program.take().ok_or(UsageError::NoClass)?;
    let class = subject.name.display().to_string();
    if subject.kind != ProgramKind::Class || class.starts_with('[') || class.ends_with(".class") {
        return Err(UsageError::NotAClass(class));
    } else if let Some(extra) = subject.arguments.into_iter().next() {
        return Err(UsageError::AfterClass(extra));
    }
    if let Some(program) = after {
        words.pop();
        words.extend_from_slice(program);
        options = launch(words, true)?.ok_or(UsageError::NoProgram)?;
    }
    // A slash may stand for a dot, except in front of the number that ends a hidden class's name.
    let (name, number) = class.split_at(class.rfind("/0x").unwrap_or(class.len()));
    Ok((Inspection { class: descriptor::dotted(name) + number, json: !json.is_empty() }, options))
}
