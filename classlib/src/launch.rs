//! Running a program's `main` on a library that has booted, and shutting down afterwards.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cortado_runtime::{ClassRef, Result, Thread, Value};
use parking_lot::Mutex;

use crate::dialect::dialect;
use crate::properties::platform_strings;
use crate::{jni, threads};

pub(crate) const LAUNCHER: &str = "sun/launcher/LauncherHelper";

/// A program and its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub kind: ProgramKind,
    /// The main class, the jar's path, `module[/class]` or the source file's path, as it was given.
    pub name: OsString,
    pub arguments: Vec<OsString>,
}

/// How a program is named. The numbers are the launch modes of the JDK's `LauncherHelper`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    Class = 1,
    Jar = 2,
    Module = 3,
    /// The JDK's source launcher is the main class, and takes the file as its first argument.
    Source = 4,
}

/// Why a jar cannot be run. The JDK's launcher calls each of these an unexpected error.
#[derive(Debug, thiserror::Error)]
pub enum JarError {
    #[error("Unable to access jarfile {0}: {1}. Check the path")]
    Unreadable(PathBuf, io::Error),
    #[error("Invalid or corrupt jarfile {0}: it is cut short, or no zip file. Download or build it again")]
    Corrupt(PathBuf),
}

impl Program {
    /// Finds the faults that need no VM to be found.
    pub fn check(&self) -> Result<(), JarError> {
        match (self.kind == ProgramKind::Jar).then(|| is_zip(self.name.as_ref())) {
            Some(Err(cause)) => Err(JarError::Unreadable(self.name.clone().into(), cause)),
            Some(Ok(false)) => Err(JarError::Corrupt(self.name.clone().into())),
            _ => Ok(()),
        }
    }
}

/// Whether the file ends with a zip's last record, which is 22 bytes and a comment.
fn is_zip(path: &Path) -> io::Result<bool> {
    const SIGNATURE: &[u8] = b"PK\x05\x06";
    const LONGEST_RECORD: u64 = 22 + u16::MAX as u64;
    let (mut file, mut tail) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST_RECORD)))?;
    file.read_to_end(&mut tail)?;
    Ok(tail.windows(SIGNATURE.len()).rev().any(|bytes| bytes == SIGNATURE))
}

/// While the main class is being loaded, what to say if that fails.
static ADVICE: Mutex<Option<String>> = Mutex::new(None);

fn advice_for(kind: ProgramKind) -> &'static str {
    match kind {
        ProgramKind::Class => "Check the class's name and -cp, and compile the class again if its file is at fault",
        ProgramKind::Jar => "Check the jar's path and its manifest's Main-Class, and build it again if it is damaged",
        ProgramKind::Module => "Check the names of the module and its main class, and --module-path",
        ProgramKind::Source => "Running a source file needs a full JDK: name one with --jdk or JAVA_HOME",
    }
}

/// Gives a cause that the JDK's launcher would not print, in case the program now fails to start.
pub(crate) fn note_cause(cause: &str) {
    if let Some(advice) = &mut *ADVICE.lock() {
        cause.clone_into(advice);
    }
}

/// Called as the process exits. The JDK's launcher prints why a program cannot start and exits: this adds the cure.
pub(crate) fn advise_if_unlaunched() {
    if let Some(advice) = ADVICE.lock().take() {
        let _ = writeln!(io::stderr(), "{advice}");
    }
}

/// Has the last look at the VM, and gives the exit status in place of the one it is passed.
type Epilogue = Box<dyn FnOnce(&Thread, i32) -> i32 + Send>;

static EPILOGUE: Mutex<Option<Epilogue>> = Mutex::new(None);

/// Runs `epilogue` when the program has ended, however it does so, and its shutdown hooks have run.
pub fn before_exit(epilogue: Epilogue) {
    *EPILOGUE.lock() = Some(epilogue);
}

/// Ends the process.
pub fn exit(thread: &Thread, status: i32) -> ! {
    let epilogue = EPILOGUE.lock().take();
    let status = epilogue.map_or(status, |epilogue| epilogue(thread, status));
    thread.in_native(|| std::process::exit(status))
}

/// Prints the versions of the library and the VM.
pub fn print_version(thread: &Thread, on_stderr: bool) -> Result<()> {
    thread.call_static("java/lang/VersionProps", "print", "(Z)V", &[on_stderr.into()]).map(drop)
}

/// Loads the program's main class, and checks that it has a `main`.
pub fn load_main(thread: &Thread, program: &Program) -> Result<ClassRef> {
    let what = if program.kind == ProgramKind::Source { dialect().source_launcher.as_ref() } else { &*program.name };
    let args = [true.into(), Value::Int(program.kind as i32), jni::platform_string(thread, what.as_bytes())?.into()];
    *ADVICE.lock() = Some(advice_for(program.kind).into());
    let mirror = thread.call_static(LAUNCHER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &args);
    *ADVICE.lock() = None;
    Ok(thread.non_null(mirror?.reference())?.mirrored_class())
}

/// Loads the program's main class and calls its `main`.
pub fn run_main(thread: &Thread, program: &Program) -> Result<()> {
    let class = load_main(thread, program)?;
    let file = (program.kind == ProgramKind::Source).then_some(&program.name);
    let arguments = platform_strings(thread, file.into_iter().chain(&program.arguments))?;
    thread.initialize(class)?;
    let shape = (dialect().main_shape)(thread, thread.boot_class(LAUNCHER)?);
    let main =
        thread.find_method(class, "main", if shape.takes_arguments { "([Ljava/lang/String;)V" } else { "()V" })?;
    let receiver = (!shape.is_static).then(|| thread.construct(class, "()V", &[])).transpose()?;
    let args = receiver.into_iter().chain(shape.takes_arguments.then_some(arguments));
    thread.call(main, &args.map(Value::from).collect::<Vec<_>>()).map(drop)
}

/// Ends the main thread with `outcome`, waits for the other threads that are not daemons, and runs the shutdown
/// hooks. Returns the process's exit status.
pub fn shut_down(thread: &Thread, outcome: Result<()>) -> u8 {
    threads::finish(thread, outcome);
    threads::await_non_daemons(thread);
    let hooks = threads::adopt_foreign(thread, Some("DestroyJavaVM"), None, false)
        .and_then(|()| thread.call_static("java/lang/Shutdown", "shutdown", "()V", &[]));
    u8::from(outcome.is_err() || hooks.is_err())
}
