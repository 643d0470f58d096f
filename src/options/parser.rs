//! Reads the command line, its argument files and the environment's option variables.
//!
//! A later option overrides an earlier one, and the order is `JAVA_TOOL_OPTIONS`, `CLASSPATH`, `JDK_JAVA_OPTIONS`,
//! the command line, `_JAVA_OPTIONS`. Whatever follows the program's name is the program's, untouched.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs, iter};

use super::declaration::{Audience, Declaration, Form, Payload};
use super::settings::{Ending, Refusal, Settings};
use super::table::SECTIONS;
use super::{Mode, OptionError, Program, ProgramKind, Request, help, words};

/// The environment variables that the launcher reads.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub classpath: Option<OsString>,
    pub java_tool_options: Option<OsString>,
    pub jdk_java_options: Option<OsString>,
    pub underscore_java_options: Option<OsString>,
}

impl Environment {
    pub fn of_process() -> Self {
        Self {
            classpath: env::var_os("CLASSPATH"),
            java_tool_options: env::var_os(JAVA_TOOL_OPTIONS.name),
            jdk_java_options: env::var_os(JDK_JAVA_OPTIONS.name),
            underscore_java_options: env::var_os(UNDERSCORE_JAVA_OPTIONS.name),
        }
    }
}

/// A variable that holds options, or a file that is written like one.
struct Variable {
    name: &'static str,
    /// Whether it may hold the launcher's options and argument files, besides the VM's options.
    is_for_launcher: bool,
}

const JAVA_TOOL_OPTIONS: Variable = Variable { name: "JAVA_TOOL_OPTIONS", is_for_launcher: false };
const JDK_JAVA_OPTIONS: Variable = Variable { name: "JDK_JAVA_OPTIONS", is_for_launcher: true };
const UNDERSCORE_JAVA_OPTIONS: Variable = Variable { name: "_JAVA_OPTIONS", is_for_launcher: false };
const OPTIONS_FILE: Variable = Variable { name: "the file of -XX:VMOptionsFile", is_for_launcher: false };

/// Parses `arguments`, which leave out the executable's name. `notify` gets each line that is meant for stderr: the
/// variables that were picked up, the compile commands, and warnings.
pub fn parse(
    arguments: impl IntoIterator<Item = OsString>,
    environment: &Environment,
    mut notify: impl FnMut(&str),
) -> Result<Request, OptionError> {
    let mut parser = Parser { settings: Settings::default(), unrecognized: None, notify: &mut notify };
    parser.settings.put_property("java.class.path".as_ref(), "".as_ref());
    parser.settings.put_property("sun.java.launcher".as_ref(), "SUN_STANDARD".as_ref());

    // They are announced in another order than they apply in.
    parser.announce(&JDK_JAVA_OPTIONS, environment.jdk_java_options.as_deref());
    parser.announce(&JAVA_TOOL_OPTIONS, environment.java_tool_options.as_deref());
    parser.announce(&UNDERSCORE_JAVA_OPTIONS, environment.underscore_java_options.as_deref());

    parser.read_variable(&JAVA_TOOL_OPTIONS, environment.java_tool_options.as_deref())?;
    if let Some(path) = &environment.classpath {
        parser.settings.set_class_path(path);
    }
    parser.read_variable(&JDK_JAVA_OPTIONS, environment.jdk_java_options.as_deref())?;
    let mut line = Arguments::new(arguments, true);
    let ending = parser.read_command_line(&mut line)?;
    let request = match ending {
        Some(Ending::Help(stream)) => Some(Request::Help(stream)),
        Some(Ending::Report) => None,
        _ if parser.settings.runs_no_program => None,
        None => parser.settings.options.reports.is_empty().then_some(Request::Usage),
        Some(Ending::Program(kind, name)) => {
            parser.set_program(Program { kind, name, arguments: line.into_rest() })?;
            None
        }
    };
    parser.read_variable(&UNDERSCORE_JAVA_OPTIONS, environment.underscore_java_options.as_deref())?;
    parser.finish(request)
}

/// Arguments yet to be read. An `@file` is opened only when its turn comes, since one that follows the program's
/// name is the program's.
struct Arguments {
    /// The rest of the latest file. Files do not nest.
    from_file: VecDeque<OsString>,
    given: VecDeque<OsString>,
    allows_files: bool,
}

impl Arguments {
    fn new(given: impl IntoIterator<Item = OsString>, allows_files: bool) -> Self {
        Self { from_file: VecDeque::new(), given: given.into_iter().collect(), allows_files }
    }

    fn next(&mut self, settings: &Settings) -> Result<Option<OsString>, OptionError> {
        while self.from_file.is_empty() {
            let Some(argument) = self.given.pop_front() else { break };
            match argument.as_bytes() {
                _ if !self.allows_files || settings.argument_files_disabled => return Ok(Some(argument)),
                [b'@', escaped @ ..] if escaped.starts_with(b"@") => {
                    return Ok(Some(OsStr::from_bytes(escaped).into()));
                }
                [b'@', path @ ..] if !path.is_empty() => {
                    let path = Path::new(OsStr::from_bytes(path));
                    let text =
                        fs::read(path).map_err(|cause| OptionError::ArgumentFile { path: path.into(), cause })?;
                    self.from_file = words::split_file(&text).into();
                }
                _ => return Ok(Some(argument)),
            }
        }
        Ok(self.from_file.pop_front())
    }

    fn into_rest(self) -> Vec<OsString> {
        self.from_file.into_iter().chain(self.given).collect()
    }
}

struct Parser<'a> {
    settings: Settings,
    /// The first unknown option. The flag that excuses it may come later.
    unrecognized: Option<OsString>,
    notify: &'a mut dyn FnMut(&str),
}

impl Parser<'_> {
    fn announce(&mut self, variable: &Variable, value: Option<&OsStr>) {
        let Some(value) = value else { return };
        let label = if variable.is_for_launcher { "NOTE: " } else { "" };
        (self.notify)(&format!("{label}Picked up {}: {}", variable.name, value.display()));
    }

    fn read_variable(&mut self, variable: &Variable, value: Option<&OsStr>) -> Result<(), OptionError> {
        value.map_or(Ok(()), |value| self.read_words(variable, value.as_bytes()))
    }

    fn read_options_file(&mut self, path: &Path) -> Result<(), OptionError> {
        let text = fs::read(path).map_err(|cause| OptionError::OptionsFile { path: path.into(), cause })?;
        self.read_words(&OPTIONS_FILE, &text)
    }

    fn read_words(&mut self, variable: &Variable, text: &[u8]) -> Result<(), OptionError> {
        let &Variable { name, is_for_launcher } = variable;
        let words = words::split_variable(text).ok_or(OptionError::UnmatchedQuote { variable: name })?;
        let mut arguments = Arguments::new(words, is_for_launcher);
        while let Some(word) = arguments.next(&self.settings)? {
            let allowed = match look_up(&word) {
                Some((Audience::Command, ..)) => false,
                Some((Audience::Launcher, ..)) => is_for_launcher,
                // Such files do not nest.
                _ if word.as_bytes().starts_with(b"-XX:VMOptionsFile=") => name != OPTIONS_FILE.name,
                _ => is_option(&word),
            };
            if !allowed {
                return Err(OptionError::NotInEnvironment { word: word.display().to_string(), variable: name });
            }
            self.apply(word, &mut arguments)?;
        }
        Ok(())
    }

    fn read_command_line(&mut self, arguments: &mut Arguments) -> Result<Option<Ending>, OptionError> {
        while let Some(argument) = arguments.next(&self.settings)? {
            if !is_option(&argument) {
                return Ok(Some(Ending::Program(self.kind_of(&argument), argument)));
            }
            self.apply(argument, arguments)?;
            if self.settings.ending.is_some() {
                return Ok(self.settings.ending.take());
            }
        }
        if self.settings.jar {
            return Err(OptionError::MissingValue { option: "-jar".into(), placeholder: "FILE" });
        }
        Ok(None)
    }

    fn kind_of(&self, name: &OsStr) -> ProgramKind {
        let is_source_file = || name.as_bytes().ends_with(b".java") && Path::new(name).exists();
        if self.settings.jar {
            ProgramKind::Jar
        } else if self.settings.source_version.is_some() || is_source_file() {
            ProgramKind::Source
        } else {
            ProgramKind::Class
        }
    }

    /// Applies one option, taking its value from `rest` if it stands apart.
    fn apply(&mut self, mut argument: OsString, rest: &mut Arguments) -> Result<(), OptionError> {
        let Some((audience, declaration, payload)) = look_up(&argument) else {
            self.unrecognized.get_or_insert_with(|| argument.clone());
            self.settings.options.vm_arguments.push(argument);
            return Ok(());
        };
        let settings = &mut self.settings;
        let inline = if let Payload::Value(value) = payload { Some(value) } else { None };
        let outcome = match declaration.form {
            Form::Switch(set) => {
                set(settings);
                Ok(())
            }
            Form::Toggle(set) => {
                set(settings, matches!(payload, Payload::Sign(true)));
                Ok(())
            }
            Form::Joined(_, set) | Form::Qualified(_, set) => set(settings, inline.unwrap_or_default()),
            Form::Separate(placeholder, set) => {
                let value = if inline.is_some() { inline.map(OsString::from) } else { rest.next(settings)? };
                // An empty class path is the current folder, but no option of the VM has such a reading.
                let is_blank = |value: &OsStr| value.is_empty() && audience != Audience::Launcher;
                let Some(value) = value.filter(|value| !is_blank(value) && !is_option(value)) else {
                    let option = argument.display().to_string().split('=').next().unwrap_or_default().into();
                    return Err(OptionError::MissingValue { option, placeholder });
                };
                let long_name = declaration.names().next_back().unwrap_or_default();
                argument = [long_name.as_ref(), value.as_os_str()].join(OsStr::new("="));
                set(settings, &value)
            }
            Form::Unsupported => Err(Refusal::Unsupported(declaration.help)),
        };
        outcome.map_err(|refusal| {
            let option = argument.display().to_string();
            match refusal {
                Refusal::Expected(expected) => OptionError::InvalidValue { option, expected },
                Refusal::Removed => OptionError::Removed { option },
                Refusal::Unsupported(feature) => OptionError::Unsupported { option, feature },
            }
        })?;
        // The file's options take the place of the one that names it.
        if let Some(path) = settings.options_file.take() {
            return self.read_options_file(path.as_ref());
        }
        if audience == Audience::Vm {
            settings.options.vm_arguments.push(argument);
        }
        Ok(())
    }

    fn set_program(&mut self, program: Program) -> Result<(), OptionError> {
        match (program.kind, self.settings.source_version.take()) {
            (ProgramKind::Source, version) => {
                // The JDK's source launcher reads these back from the VM's input arguments.
                let version = version.map(|version| format!("-Djdk.internal.javac.source={}", version.display()));
                for option in version.into_iter().chain(["--add-modules=ALL-DEFAULT".into()]) {
                    self.apply(option.into(), &mut Arguments::new([], false))?;
                }
            }
            (_, Some(_)) => return Err(OptionError::SourceConflict),
            (ProgramKind::Jar, None) => self.settings.put_property("java.class.path".as_ref(), &program.name),
            (ProgramKind::Class | ProgramKind::Module, None) => {}
        }
        let command: Vec<&OsStr> = iter::once(&program.name).chain(&program.arguments).map(AsRef::as_ref).collect();
        self.settings.put_property("sun.java.command".as_ref(), &command.join(OsStr::new(" ")));
        self.settings.options.program = Some(program);
        Ok(())
    }

    /// Checks what depends on several options. Without another `request`, the VM is launched.
    fn finish(self, request: Option<Request>) -> Result<Request, OptionError> {
        let Settings { mut options, ignore_unrecognized, never_compile, echoed_commands, warnings, .. } = self.settings;
        if let Some(option) = self.unrecognized.filter(|_| !ignore_unrecognized) {
            let option = option.display().to_string();
            return Err(OptionError::Unrecognized { nearest: help::nearest_option(&option), option });
        }
        if options.memory.initial_heap.zip(options.memory.max_heap).is_some_and(|(initial, max)| initial > max) {
            return Err(OptionError::HeapBounds);
        }
        if never_compile {
            options.compilation.mode = Mode::Interpreted;
        }
        for command in echoed_commands {
            (self.notify)(&format!("CompileCommand: {command}"));
        }
        for warning in warnings {
            (self.notify)(&format!("Warning: {warning}"));
        }
        Ok(request.unwrap_or_else(|| Request::Launch(Box::new(options))))
    }
}

fn is_option(argument: &OsStr) -> bool {
    argument.as_bytes().starts_with(b"-")
}

fn look_up(argument: &OsStr) -> Option<(Audience, &'static Declaration, Payload<'_>)> {
    SECTIONS.iter().find_map(|section| {
        section.options.iter().find_map(|option| Some((section.audience, option, option.matches(argument)?)))
    })
}
