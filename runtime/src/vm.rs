//! The state that all threads share.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use cortado_classfile::{Release, Version};

use crate::events::Events;
use crate::heap::{self, Heap};
use crate::host::{ClassLibrary, Compiler};
use crate::load::Loaders;
use crate::object::StringTable;
use crate::sync::Monitors;
use crate::thread::Threads;
use crate::{Known, memory};

static VM: OnceLock<Vm> = OnceLock::new();

/// The process's VM.
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

/// Ends the process over a fault that no Java exception can express.
pub fn fatal(message: impl Display) -> ! {
    eprintln!("Error: {message}");
    // SAFETY: `_exit` has no preconditions. It skips the exit handlers, which other threads could be racing with.
    unsafe { libc::_exit(1) }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub heap: heap::Config,
    /// The default size in bytes of each of a thread's two stacks, the interpreter's and the native one.
    pub stack_size: usize,
    /// How many processors to assume, if not as many as the process may use.
    pub processors: Option<NonZeroUsize>,
    /// Whether dead classes, and compiled code that is no longer needed, are freed.
    pub unload_classes: bool,
    /// Whether `Math.sin` and its kin may differ from `StrictMath` in the last bit.
    pub approximate_math: bool,
    /// The class files that programs may define.
    pub release: Release,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            heap: heap::Config::default(),
            stack_size: 1 << 20,
            processors: None,
            unload_classes: true,
            approximate_math: true,
            release: Release { major: Version::LATEST, preview: false },
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("a heap of {} MB is over the limit of {} MB; pass a smaller -Xmx", .0 >> 20, heap::MAX_SIZE >> 20)]
    HeapTooLarge(usize),
    #[error("a heap of {0} bytes is under the minimum of {min} MB; pass a larger -Xmx", min = heap::MIN_SIZE >> 20)]
    HeapTooSmall(usize),
    #[error("cannot reserve address space for the heap ({0}); raise `ulimit -v` or pass a smaller -Xmx")]
    AddressSpace(#[from] std::io::Error),
    #[error("this process already has a VM")]
    AlreadyCreated,
}

pub struct Vm {
    pub config: Config,
    pub events: Events,
    pub heap: Heap,
    pub loaders: Loaders,
    pub threads: Threads,
    pub library: &'static dyn ClassLibrary,
    /// `None` under `-Xint`.
    pub compiler: Option<&'static dyn Compiler>,
    pub(crate) monitors: Monitors,
    pub(crate) strings: StringTable,
    pub(crate) known: OnceLock<Known>,
    processors: OnceLock<usize>,
}

impl Vm {
    /// Creates the VM. The first thread to attach must then call [`Known::load`].
    pub fn create(
        config: Config,
        events: Events,
        library: &'static dyn ClassLibrary,
        compiler: Option<&'static dyn Compiler>,
    ) -> Result<&'static Self, StartError> {
        if VM.get().is_some() {
            return Err(StartError::AlreadyCreated);
        }
        memory::reserve(memory::CARDS.start..memory::HEAP.start)?;
        memory::configure_allocator();
        memory::release_relocations();
        let heap = Heap::new(&config.heap)?;
        Ok(VM.get_or_init(|| Self {
            config,
            events,
            heap,
            loaders: Loaders::new(),
            threads: Threads::default(),
            library,
            compiler,
            monitors: Monitors::default(),
            strings: StringTable::default(),
            known: OnceLock::new(),
            processors: OnceLock::new(),
        }))
    }

    pub fn processors(&self) -> usize {
        let count = || self.config.processors.or_else(|| std::thread::available_parallelism().ok());
        *self.processors.get_or_init(|| count().map_or(1, NonZeroUsize::get))
    }

    #[inline]
    pub fn known(&self) -> &Known {
        self.known.get().expect("the core classes have been loaded")
    }
}
