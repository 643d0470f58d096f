//! Java threads, each on an OS thread of its own.
//!
//! A [`Thread`] belongs to its OS thread. Others reach it only through its atomics, or while it is stopped (see
//! [`safepoint`]).

mod attachment;
mod limits;
mod parking;
pub mod safepoint;
pub mod sampler;

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

pub use attachment::Attachment;
use memmap2::{MmapMut, MmapOptions};
pub(crate) use parking::Signal;
pub use parking::Signals;
pub use safepoint::Threads;

use crate::heap::Tlab;
use crate::object::{LocalCells, ObjRef};
use crate::stack::{Anchor, Exit};
use crate::sync::lock_word;
use crate::{LoaderRef, Local, fatal, interp, vm};

#[repr(C)]
pub struct Thread {
    pub(crate) tlab: Tlab,
    /// Compiled code takes its slow path when the stack pointer is below this: on overflow, or to stop.
    native_limit: AtomicUsize,
    /// The interpreter takes its slow path when its frame pointer is above this, for the same reasons.
    java_limit: AtomicUsize,
    /// The lock word of an object that this thread has reserved and does not hold.
    pub(crate) reservation: Cell<u32>,
    pub(crate) pending: Cell<Option<ObjRef>>,
    /// Where the innermost activation left Java code.
    pub(crate) exit: Cell<Exit>,
    pub(crate) anchor: Cell<*const Anchor>,
    /// Words that compiled code and its stubs pass to each other.
    pub scratch: [Cell<u64>; 4],
    pub(crate) locals: LocalCells,
    /// The handle mark at which the innermost JNI local frame starts.
    pub local_frame: Cell<usize>,
    pub(crate) object: Cell<Option<ObjRef>>,

    state: AtomicU8,
    stop_requested: AtomicBool,
    critical_regions: Cell<u32>,
    safepoints_forbidden: Cell<bool>,
    bounds: limits::Bounds,
    signals: Arc<Signals>,
    /// The object whose monitor this thread is blocked on, or waiting in.
    pub(crate) awaited_monitor: Cell<Option<Local>>,
    pub(crate) nested_faults: Cell<u8>,
    /// The classes whose supertypes this thread is loading, to detect a cycle.
    pub(crate) defining: RefCell<Vec<(LoaderRef, Box<str>)>>,
    /// While loading is logged, the instruction for which this thread has called a Java loader.
    pub(crate) loading_for: Cell<Option<crate::events::Location>>,
    pub(crate) hash_state: Cell<u32>,
    /// Backs the interpreter's stack and the local handles.
    _memory: MmapMut,
}

thread_local! {
    static CURRENT: Cell<*const Thread> = const { Cell::new(std::ptr::null()) };
}

/// Where compiled code finds the parts of its thread.
pub mod offsets {
    use super::{Exit, Thread, Tlab, offset_of};

    pub const TLAB_TOP: usize = offset_of!(Thread, tlab) + offset_of!(Tlab, top);
    pub const TLAB_END: usize = offset_of!(Thread, tlab) + offset_of!(Tlab, end);
    pub const STACK_LIMIT: usize = offset_of!(Thread, native_limit);
    pub const RESERVATION: usize = offset_of!(Thread, reservation);
    pub const PENDING: usize = offset_of!(Thread, pending);
    pub const EXIT_FRAME: usize = offset_of!(Thread, exit) + offset_of!(Exit, frame);
    pub const SCRATCH: usize = offset_of!(Thread, scratch);
    pub const OBJECT: usize = offset_of!(Thread, object);
}

impl Thread {
    /// Starts OS threads whose native stacks suit [`attach`](Self::attach) with the same size.
    pub fn builder(stack_size: usize) -> std::thread::Builder {
        std::thread::Builder::new().stack_size(limits::native_stack_size(stack_size))
    }

    /// Makes the calling OS thread a running VM thread for the duration of `body`.
    pub fn attach<T>(stack_size: usize, body: impl FnOnce(&Thread) -> T) -> T {
        body(&Attachment::new(stack_size))
    }

    fn new(stack_size: usize) -> Self {
        let java_stack_size = limits::java_stack_size(stack_size);
        let memory = MmapOptions::new().len(LocalCells::SIZE + java_stack_size).no_reserve_swap().map_anon();
        let memory = memory.unwrap_or_else(|error| fatal(format_args!("cannot map a thread's stack: {error}")));
        let java_stack = memory.as_ptr() as usize + LocalCells::SIZE;
        Self {
            tlab: Tlab::default(),
            native_limit: AtomicUsize::new(0),
            java_limit: AtomicUsize::new(0),
            reservation: Cell::new(0),
            pending: Cell::new(None),
            exit: Cell::new(Exit::outside_java(java_stack as *mut interp::Register)),
            anchor: Cell::new(std::ptr::null()),
            scratch: Default::default(),
            locals: LocalCells::new(memory.as_ptr() as usize..java_stack),
            local_frame: Cell::new(memory.as_ptr() as usize),
            object: Cell::new(None),
            state: AtomicU8::new(safepoint::State::Running as u8),
            stop_requested: AtomicBool::new(false),
            critical_regions: Cell::new(0),
            safepoints_forbidden: Cell::new(false),
            bounds: limits::Bounds::new(java_stack, stack_size),
            signals: Arc::default(),
            awaited_monitor: Cell::new(None),
            nested_faults: Cell::new(0),
            defining: RefCell::default(),
            loading_for: Cell::new(None),
            hash_state: Cell::new(0),
            _memory: memory,
        }
    }

    /// # Panics
    /// If the calling OS thread is not attached.
    #[inline]
    pub fn with_current<T>(body: impl FnOnce(&Thread) -> T) -> T {
        Self::try_with_current(body).expect("the thread is attached to the VM")
    }

    #[inline]
    pub fn try_with_current<T>(body: impl FnOnce(&Thread) -> T) -> Option<T> {
        // SAFETY: the pointer is set only while an `Attachment` keeps the thread alive.
        unsafe { CURRENT.get().as_ref() }.map(body)
    }

    /// A small number that no other live thread has. It is never 0.
    #[inline]
    pub fn id(&self) -> u32 {
        lock_word::owner(self.reservation.get())
    }

    /// The `java.lang.Thread`.
    #[inline]
    pub fn object(&self) -> Option<Local> {
        self.object_of(self)
    }

    /// The `java.lang.Thread` of a thread that is stopped.
    #[inline]
    pub fn object_of(&self, other: &Thread) -> Option<Local> {
        other.object.get().map(|object| self.root(object))
    }

    pub fn set_object(&self, object: Local) {
        self.object.set(Some(object.get()));
    }

    pub fn name(&self) -> String {
        let field = vm().known().thread_interrupted.class.field_named("name");
        let name = self.object().zip(field).and_then(|(object, field)| field.of(object).get(self).reference());
        name.map_or_else(String::new, Local::text)
    }

    pub fn signals(&self) -> &Arc<Signals> {
        &self.signals
    }
}
