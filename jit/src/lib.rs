//! Compiles hot methods to native code through Cranelift.
//!
//! ```text
//! register code --build--> SSA --passes--> SSA --lower--> Cranelift IR --> machine code --polish--> code arena
//! ```
//!
//! Baseline and optimised code share all of that, and their frame format. They differ in what the builder assumes and
//! in the passes that run.

mod arch;
mod assumptions;
mod build;
mod code;
mod commands;
mod compile;
mod lower;
mod machine_code;
mod planted;
mod policy;
mod queries;
mod queue;
pub mod remarks;
mod support;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

pub use commands::{CommandError, CompileCommand};
use cortado_regcode::InsnIndex;
use cortado_runtime::events::Unit;
use cortado_runtime::host::Compiler;
use cortado_runtime::stack::CompiledSite;
use cortado_runtime::{Assumption, ClassRef, Global, MethodRef, Thread};
use cortado_ssa::passes;
use parking_lot::{Condvar, Mutex};
pub use planted::PlantedFault;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Compile every method at its first call after [`Jit::finish_boot`], and wait for it.
    pub compile_at_first_call: bool,
    /// Wait for each compilation, so that tier changes repeat exactly.
    pub batch: bool,
    pub baseline_only: bool,
    pub commands: Vec<CompileCommand>,
    pub debugging: Debugging,
}

/// Switches for people who work on the compiler.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Debugging {
    /// End the process if a method cannot be compiled, instead of leaving it in its tier.
    pub fatal_errors: bool,
    pub verify_ir: bool,
    /// Make each guard of optimised code fail when it is first reached.
    pub deoptimize_at_every_guard: bool,
    /// Compile as if many jobs were waiting.
    pub assume_backlog: bool,
    /// Do only this many compilations.
    pub compile_limit: Option<usize>,
    /// Print the IR after each pass, for the units whose name contains this.
    pub print_ir: Option<String>,
    pub print_code: Option<String>,
    pub disabled_passes: Vec<String>,
    pub planted_fault: Option<PlantedFault>,
    pub perf_map: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("there is no compiler pass called {name}; the passes are {known}")]
    UnknownPass { name: String, known: String },
    #[error("cannot set up memory for compiled code ({0}); pass -Xint to run without the compiler")]
    CodeMemory(#[from] std::io::Error),
}

pub struct Jit {
    options: Options,
    arena: code::Arena,
    assumptions: assumptions::Registry,
    policy: Mutex<policy::Policy>,
    /// Signalled, under `policy`, when a job is done.
    finished: Condvar,
    /// The method of the last loop that came due, and its count of calls then.
    last_long_loop: Mutex<Option<(MethodRef, u32)>>,
    queue: queue::Queue,
    has_booted: AtomicBool,
    compilations: AtomicUsize,
    time_spent: Mutex<Duration>,
}

static JIT: OnceLock<Jit> = OnceLock::new();

fn jit() -> &'static Jit {
    JIT.get().expect("the compiler has been created")
}

/// The optimiser's passes, in the order in which they first run.
pub fn pass_names() -> Vec<&'static str> {
    let mut names: Vec<_> = passes::OPTIMIZED.iter().map(|pass| pass.name).chain([compile::POLISH]).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    names.retain(|&name| seen.insert(name));
    names
}

impl Jit {
    /// Creates the process's compiler.
    pub fn create(options: Options) -> Result<&'static Self, StartError> {
        let mut named = options
            .debugging
            .disabled_passes
            .iter()
            .chain(options.debugging.planted_fault.iter().map(|fault| &fault.pass));
        if let Some(name) = named.find(|name| !pass_names().contains(&name.as_str())) {
            return Err(StartError::UnknownPass { name: name.clone(), known: pass_names().join(", ") });
        }
        let arena = code::Arena::new()?;
        Ok(JIT.get_or_init(|| Self {
            options,
            arena,
            assumptions: assumptions::Registry::default(),
            policy: Mutex::default(),
            finished: Condvar::new(),
            last_long_loop: Mutex::default(),
            queue: queue::Queue::default(),
            has_booted: AtomicBool::new(false),
            compilations: AtomicUsize::new(0),
            time_spent: Mutex::default(),
        }))
    }

    /// Says that the class library is up, and the program about to start.
    pub fn finish_boot(&self) {
        self.has_booted.store(true, Ordering::Relaxed);
    }

    fn compiles_at_first_call(&self) -> bool {
        self.options.compile_at_first_call && self.has_booted.load(Ordering::Relaxed)
    }
}

impl Compiler for Jit {
    fn interpreter_adapter(&self) -> usize {
        arch::interpreter_adapter as *const () as usize
    }

    fn invocations_due(&self, thread: &Thread, method: MethodRef) {
        jit().method_is_hot(thread, method);
    }

    fn iterations_due(&self, thread: &Thread, method: MethodRef, header: InsnIndex) -> Option<usize> {
        jit().enter_loop(thread, method, header)
    }

    fn invalidate_dependents(&self, thread: &Thread, assumption: Assumption) {
        self.end_assumption(thread, assumption);
    }

    fn time_spent(&self) -> Duration {
        *self.time_spent.lock()
    }

    fn site_at(&self, return_address: usize) -> Option<&CompiledSite> {
        let call = self.arena.code_at(return_address)?.call_at(return_address);
        Some(call.expect("a frame waits only in a call that was marked"))
    }

    fn null_check_exit(&self, access: usize) -> Option<usize> {
        self.arena.code_at(access)?.null_check_exit(access)
    }

    fn unit_at(&self, address: usize) -> Option<Unit> {
        self.arena.code_at(address).map(|code| code.unit())
    }

    fn idle_code_cells(&self, return_addresses: &[usize], visit: &mut dyn FnMut(&Global)) {
        self.visit_idle_cells(return_addresses, visit);
    }

    fn sweep(
        &self,
        return_addresses: &[usize],
        is_dead: &dyn Fn(&Global) -> bool,
        is_unloaded: &dyn Fn(ClassRef) -> bool,
    ) {
        self.reclaim(return_addresses, is_dead, is_unloaded);
    }
}
