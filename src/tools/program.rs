//! A user's program, from the command line of a plain run. A mistake in that is reported here, once, rather than as a
//! failure of every engine.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cortado_bench::Call;
use cortado_classlib::launch::{Program, ProgramKind};
use cortado_harness::Javac;
use tempfile::TempDir;

use super::{ToolError, own_option_like};
use crate::options::{self, Environment, OptionError, Options, Request};

/// The options of the VM that `javac` needs as well.
const FOR_JAVAC: [&str; 5] =
    ["--enable-preview", "--module-path=", "--add-modules=", "--add-exports=", "--limit-modules="];
/// What the launcher adds for a source file.
const SOURCE_VERSION: &str = "-Djdk.internal.javac.source=";
const ALL_MODULES: &str = "--add-modules=ALL-DEFAULT";

pub struct UserProgram {
    pub name: String,
    /// The command line up to the program's own arguments.
    pub start: Vec<OsString>,
    pub arguments: Vec<OsString>,
    /// Its `main`, unless it is a module's.
    pub main: Option<Call>,
    /// Where its sources may be.
    pub folders: Vec<PathBuf>,
    /// What was compiled from a source file.
    pub classes: Option<TempDir>,
}

impl UserProgram {
    /// A source file is compiled here, so that what the engines run is the program and not the compiler.
    pub fn new(tool: &str, line: &[OsString], javac: &Javac) -> Result<Self, ToolError> {
        let options = match parse(line) {
            Ok(Request::Launch(options)) => *options,
            Ok(_) => return Err(ToolError::NoProgram),
            Err(error) => return Err(with_advice(tool, error)),
        };
        let Options { program, properties, vm_arguments: mut vm_options, .. } = options;
        let Program { kind, name, arguments } = program.ok_or(ToolError::NoProgram)?;
        let path = properties.into_iter().find(|(key, _)| key == "java.class.path").map(|(_, path)| path);
        let mut class_path = path.filter(|path| !path.is_empty()).unwrap_or(".".into());
        let mut folders: Vec<_> =
            std::env::split_paths(&class_path).chain([".", "src", "src/main/java"].map(PathBuf::from)).collect();
        let (mut class, mut classes) = (Some(name.clone()), None);
        match (kind, Path::new(&name).extension().and_then(OsStr::to_str)) {
            (ProgramKind::Class, Some("json")) => return Err(ToolError::JsonFile(name)),
            (ProgramKind::Class, Some("java")) => return Err(ToolError::NoSourceFile(name)),
            (ProgramKind::Class, Some("jar")) => return Err(ToolError::BareJar(name)),
            (ProgramKind::Jar, _) => class = None,
            (ProgramKind::Source, _) => {
                vm_options.retain(|option| option != ALL_MODULES);
                let folder = tempfile::tempdir()?;
                class = Some(
                    javac
                        .compile_program(name.as_ref(), &javac_options(&vm_options, &class_path), folder.path())?
                        .into(),
                );
                class_path = [folder.path().as_os_str(), &class_path].join(OsStr::new(":"));
                folders.splice(..0, Path::new(&name).parent().map(PathBuf::from));
                classes = Some(folder);
            }
            _ => {}
        }
        let launch = match (kind, &class) {
            (ProgramKind::Module, _) => vec!["-cp".into(), class_path.clone(), "-m".into(), name.clone()],
            (_, Some(class)) => vec!["-cp".into(), class_path.clone(), class.clone()],
            (_, None) => vec!["-jar".into(), name.clone()],
        };
        Ok(Self {
            name: name.display().to_string(),
            start: [&vm_options[..], &launch].concat(),
            arguments,
            main: (kind != ProgramKind::Module).then(|| Call { vm_options, class_path, class, method: "main".into() }),
            folders,
            classes,
        })
    }

    pub fn command_line(&self) -> Vec<OsString> {
        [&self.start[..], &self.arguments].concat()
    }
}

/// The variables that hold options are left to the children, which inherit them.
pub fn parse(line: &[OsString]) -> Result<Request, OptionError> {
    let environment = Environment { classpath: std::env::var_os("CLASSPATH"), ..Environment::default() };
    options::parse(line.iter().cloned(), &environment, |_| {})
}

fn with_advice(tool: &str, error: OptionError) -> ToolError {
    let OptionError::Unrecognized { option, .. } = &error else { return error.into() };
    match own_option_like(tool, option) {
        Some(own) if option.split('=').next() == Some(&own) => ToolError::OptionTooLate(own),
        Some(own) => OptionError::Unrecognized { option: option.clone(), nearest: Some(own) }.into(),
        None => error.into(),
    }
}

fn javac_options(vm_options: &[OsString], class_path: &OsStr) -> Vec<OsString> {
    let mut options = vec!["-cp".into(), class_path.into()];
    for option in vm_options {
        if let Some(version) = option.as_bytes().strip_prefix(SOURCE_VERSION.as_bytes()) {
            options.extend(["--release".into(), OsStr::from_bytes(version).into()]);
        } else if FOR_JAVAC.iter().any(|start| option.as_bytes().starts_with(start.as_bytes())) {
            options.push(option.clone());
        }
    }
    options
}
