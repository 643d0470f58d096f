//! Starting the class library, on the thread that is to become `main`.

use std::sync::LazyLock;

use cortado_runtime::{ClassRef, Known, Result, Thread, Thrown, Value, fatal, vm};

use crate::dialect::dialect;
use crate::fields::field;
use crate::{diagnostics, jni, library, missing_features, snapshot, threads};

const SYSTEM: &str = "java/lang/System";
const HASH_SEED: u32 = 0x2545_f491;

/// Brings the library to the point where it can load a program's classes. If that fails, the process ends.
pub fn boot(thread: &Thread) {
    cortado_runtime::memory::prepare_for_boot();
    missing_features::check_properties();
    LazyLock::force(&diagnostics::management::START);
    diagnostics::report_crashes();
    jni::load_system_libraries(&library().jdk);
    match thread.scope(|| run_phases(thread)) {
        Ok(true) => {}
        // The library has printed the cause.
        Ok(false) => fatal("the modules cannot be resolved. Check --module-path, --module and --add-modules"),
        Err(thrown) => fatal(format_args!("the class library failed to start: {}", describe(thread, thrown))),
    }
}

fn run_phases(thread: &Thread) -> Result<bool> {
    Known::load(thread)?;
    initialize_all(thread, &["java/lang/String", SYSTEM, "java/lang/Class"])?;
    set_unsafe_constants(thread)?;
    make_main_thread(thread)?;
    initialize_all(thread, &["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    thread.call_static(SYSTEM, "initPhase1", "()V", &[])?;
    // These are thrown when there is no memory or stack left to initialise them with.
    initialize_all(thread, &["java/lang/OutOfMemoryError", "java/lang/StackOverflowError"])?;
    initialize_all(thread, dialect().early_classes)?;
    let (print_to_stderr, print_stack_trace) = (true.into(), false.into());
    let resolve_modules = || thread.call_static(SYSTEM, "initPhase2", "(ZZ)I", &[print_to_stderr, print_stack_trace]);
    if !snapshot::modules::around(thread, || Ok(resolve_modules()?.int() == 0))? {
        return Ok(false);
    }
    snapshot::classes::write_if_absent();
    // A program sees the same identity hashes with and without the snapshot.
    thread.seed_hashes(HASH_SEED);
    thread.call_static(SYSTEM, "initPhase3", "()V", &[])?;
    missing_features::forbid_security_manager(thread).map(|()| true)
}

pub(crate) fn initialized(thread: &Thread, name: &str) -> Result<ClassRef> {
    let class = thread.boot_class(name)?;
    thread.initialize(class).map(|()| class)
}

fn initialize_all(thread: &Thread, names: &[&str]) -> Result<()> {
    names.iter().try_for_each(|name| initialized(thread, name).map(drop))
}

fn set_unsafe_constants(thread: &Thread) -> Result<()> {
    let class = initialized(thread, "jdk/internal/misc/UnsafeConstants")?;
    // SAFETY: `sysconf` has no preconditions.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
    let constants: [(_, Value); 4] = [
        ("ADDRESS_SIZE0", Value::Int(size_of::<usize>() as i32)),
        ("PAGE_SIZE", Value::Int(page_size as i32)),
        ("BIG_ENDIAN", cfg!(target_endian = "big").into()),
        ("UNALIGNED_ACCESS", true.into()),
    ];
    constants.into_iter().for_each(|(name, value)| field(class, name).static_place().set(value));
    Ok(())
}

fn make_main_thread(thread: &Thread) -> Result<()> {
    let class = thread.boot_class("java/lang/ThreadGroup")?;
    let system = thread.construct(class, "()V", &[])?;
    let args = [system.into(), thread.new_string("main")?.into()];
    let group = thread.construct(class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &args)?;
    threads::adopt(thread, Some("main"), group, false)
}

/// The pending exception and its causes, without running any Java code.
fn describe(thread: &Thread, thrown: Thrown) -> String {
    let known = vm().known();
    let chain = std::iter::successors(Some(thread.catch(thrown)), |&exception| {
        known.throwable_cause.of(exception).get(thread).reference().filter(|&cause| cause != exception)
    });
    let lines = chain.map(|exception| match known.throwable_message.of(exception).get(thread).reference() {
        Some(message) => format!("{}: {}", exception.class(), message.text()),
        None => exception.class().to_string(),
    });
    lines.collect::<Vec<_>>().join("\nCaused by: ")
}
