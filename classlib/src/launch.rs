//! Running a program's `main` on a library that has booted, and shutting down afterwards.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use cortado_runtime::{Result, Thread, Value, vm};
use parking_lot::Mutex;

use crate::reflect::array_of;
use crate::{jni, threads};

const LAUNCHER: &str = "sun/launcher/LauncherHelper";
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.Main";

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

/// The kind of program whose main class is being loaded.
static LOADING: Mutex<Option<ProgramKind>> = Mutex::new(None);

/// Called as the process exits. The JDK's launcher prints why a program cannot start and exits: this adds the cure.
pub(crate) fn advise_if_unlaunched() {
    let Some(kind) = LOADING.lock().take() else { return };
    let advice = match kind {
        ProgramKind::Class => "Check the class's name and -cp, and compile the class again if its file is at fault",
        ProgramKind::Jar => "Check the jar's path and its manifest's Main-Class, and build it again if it is damaged",
        ProgramKind::Module => "Check the names of the module and its main class, and --module-path",
        ProgramKind::Source => "Running a source file needs a full JDK: name one with --jdk or JAVA_HOME",
    };
    let _ = writeln!(io::stderr(), "{advice}");
}

/// Prints the versions of the library and the VM.
pub fn print_version(thread: &Thread, on_stderr: bool) -> Result<()> {
    thread.call_static("java/lang/VersionProps", "print", "(Z)V", &[on_stderr.into()]).map(drop)
}

/// Loads the program's main class and calls its `main`.
pub fn run_main(thread: &Thread, program: &Program) -> Result<()> {
    let string = |word: &OsStr| jni::platform_string(thread, word.as_bytes());
    let (what, file) = match program.kind {
        ProgramKind::Source => (SOURCE_LAUNCHER.as_ref(), Some(&program.name)),
        _ => (program.name.as_os_str(), None),
    };
    let args = [true.into(), Value::Int(program.kind as i32), string(what)?.into()];
    *LOADING.lock() = Some(program.kind);
    let mirror = thread.call_static(LAUNCHER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;", &args);
    *LOADING.lock() = None;
    let class = thread.non_null(mirror?.reference())?.mirrored_class();
    let arguments = file.into_iter().chain(&program.arguments).map(|word| string(word));
    let arguments = array_of(thread, vm().known().string, arguments)?;
    thread.initialize(class)?;
    thread.call(thread.find_method(class, "main", "([Ljava/lang/String;)V")?, &[arguments.into()]).map(drop)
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
