//! Runs one VM as the command line asks.

use std::error::Error;
use std::process::ExitCode;

use cortado_classlib::jdk::Jdk;
use cortado_classlib::{OpenJdk, Settings, launch};
use cortado_jit::Jit;
use cortado_runtime::events::{Events, Topics};
use cortado_runtime::host::Compiler;
use cortado_runtime::{Config, Thread, Vm, heap};

use crate::options::{Log, Mode, Options, Stream};

/// Returns only if the VM cannot be started.
pub fn run(options: Options) -> ExitCode {
    if options.debugging.print_touched_methods {
        launch::before_exit(Box::new(|_, status| {
            Stream::Stderr.print(&cortado_classlib::touched_methods());
            status
        }));
    }
    report(start(options, |_, _| {}));
    ExitCode::FAILURE
}

/// As [`run`], but first lets `observe` subscribe to the VM's events and take note of its compiler. No class
/// or code that it hears of is ever freed.
pub fn run_observed(mut options: Options, observe: impl FnOnce(&mut Events, Option<&'static Jit>)) {
    options.memory.keeps_classes = true;
    report(start(options, observe));
}

fn report(outcome: Result<(), Box<dyn Error>>) {
    if let Err(error) = outcome {
        Stream::Stderr.print(&format!("Error: {error}\n"));
    }
}

fn start(options: Options, observe: impl FnOnce(&mut Events, Option<&'static Jit>)) -> Result<(), Box<dyn Error>> {
    let jdk = Jdk::find(options.jdk.as_deref())?;
    options.program.iter().try_for_each(launch::Program::check)?;
    let config = config(&options, &jdk);
    let stack_size = config.stack_size;
    let library = OpenJdk::open(jdk, settings(&options))?;
    let jit = make_compiler(&options)?;
    let mut events = event_log(options.log);
    observe(&mut events, jit);
    Vm::create(config, events, library, jit.map(|jit| jit as &dyn Compiler))?;

    // The process's first thread has whatever stack the shell gave it, so `main` gets one of its own.
    let main = Thread::builder(stack_size).name("main".into());
    let main = main.spawn(move || Thread::attach(stack_size, |thread| run_main_thread(thread, &options, jit)));
    let main = main.map_err(|error| format!("cannot start the main thread ({error}); pass a smaller -Xss"))?;
    main.join().map_err(|_| "the main thread panicked".into())
}

fn run_main_thread(thread: &Thread, options: &Options, jit: Option<&Jit>) {
    cortado_classlib::boot(thread);
    let reports = options.reports.iter().try_for_each(|report| report.print(thread));
    let print_version = |stream| launch::print_version(thread, stream == Stream::Stderr);
    let version = reports.and_then(|()| options.show_version.map_or(Ok(()), print_version));
    jit.inspect(|jit| jit.finish_boot());
    let outcome = version.and_then(|()| match &options.program {
        Some(program) if options.dry_run => launch::load_main(thread, program).map(drop),
        Some(program) => launch::run_main(thread, program),
        None => Ok(()),
    });
    launch::exit(thread, launch::shut_down(thread, outcome).into());
}

/// The compiler that the options ask for, or `None` to interpret everything.
fn make_compiler(options: &Options) -> Result<Option<&'static Jit>, cortado_jit::StartError> {
    let compilation = options.compilation;
    let options = cortado_jit::Options {
        compile_at_first_call: compilation.mode == Mode::Compiled,
        batch: compilation.batch,
        baseline_only: compilation.baseline_only,
        commands: options.compile_commands.clone(),
        debugging: options.debugging.jit.clone(),
    };
    (compilation.mode != Mode::Interpreted).then(|| Jit::create(options)).transpose()
}

fn config(options: &Options, jdk: &Jdk) -> Config {
    let (memory, defaults) = (options.memory, Config::default());
    let share = || heap::Config::max_size_for(memory.machine, memory.heap_percentage);
    let max_size = memory.max_heap.unwrap_or_else(|| share().max(memory.initial_heap.unwrap_or(0)));
    Config {
        heap: heap::Config {
            max_size,
            initial_size: memory.initial_heap.unwrap_or(defaults.heap.initial_size.min(max_size)),
            nursery_size: memory.nursery,
            threads: memory.collector_threads,
            collect_every: options.debugging.collect_every,
            exits_when_full: memory.exits_when_full,
            verify: options.debugging.verify_heap,
        },
        stack_size: memory.thread_stack.unwrap_or(defaults.stack_size),
        processors: options.processors,
        unload_classes: !memory.keeps_classes,
        approximate_math: !options.strict_math,
        release: jdk.release(options.enable_preview),
    }
}

fn settings(options: &Options) -> Settings {
    Settings {
        properties: options.properties.clone(),
        assertions: options.assertions.clone(),
        execution_mode: match options.compilation.mode {
            Mode::Mixed => "mixed mode",
            Mode::Interpreted => "interpreted mode",
            Mode::Compiled => "compiled mode",
        },
        without_snapshot: options.without_snapshot,
        vm_arguments: options.vm_arguments.clone(),
        tuning: options.tuning,
    }
}

fn event_log(log: Log) -> Events {
    let wanted = [(log.class, Topics::CLASS), (log.link, Topics::LINK), (log.jit, Topics::JIT), (log.gc, Topics::GC)];
    let mut events = Events::default();
    let topics = wanted.into_iter().filter_map(|(on, topic)| on.then_some(topic)).collect();
    events.subscribe(topics, |event| Stream::Stderr.print(&format!("{event}\n")));
    events
}
