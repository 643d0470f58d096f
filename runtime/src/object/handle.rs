//! Handles: cells that hold a reference and that the collector updates.
//!
//! A thread's local cells form a stack, cut back when a scope ends. Global and weak cells lie in two tables that the
//! card table covers, so a minor collection looks only at those written since the last one. Reference statics,
//! resolved constants and the objects that compiled code names are all global cells.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use parking_lot::Mutex;

use super::raw::{ObjRef, Slot};
use crate::memory::{STRONG_ROOTS, WEAK_ROOTS};
use crate::{ClassRef, Thread, fatal};

const CELL_SIZE: usize = size_of::<u32>();

/// A non-null reference that survives collections. It is valid until the [`Thread::scope`] or native call that made
/// it ends, and may be used only while its thread is running. Equality is Java's `==`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Local(Slot, PhantomData<*const ()>);

impl Local {
    #[inline]
    pub(crate) fn get(self) -> ObjRef {
        debug_assert!(Thread::with_current(Thread::is_running), "a handle was used by a thread that is not running");
        self.0.get().expect("a handle was used after its scope")
    }

    /// The object's present address.
    ///
    /// # Safety
    /// The result must not be used after a safepoint.
    #[inline]
    pub unsafe fn raw(self) -> ObjRef {
        self.get()
    }

    #[inline]
    pub fn class(self) -> ClassRef {
        self.get().class()
    }

    #[inline]
    pub fn is_instance_of(self, class: ClassRef) -> bool {
        self.get().hub().is_subtype_of(class)
    }

    /// The address of the handle's cell, which serves as a JNI reference.
    #[inline]
    pub fn cell(self) -> usize {
        self.0.address()
    }

    /// The handle for a local, global or weak cell, or `None` if the address is 0 or the cell is empty.
    ///
    /// # Safety
    /// The cell must stay allocated, and a weak cell must stay uncleared, while the result is in use.
    #[inline]
    pub unsafe fn from_cell(address: usize) -> Option<Self> {
        // SAFETY: the caller's promise.
        let slot = (address != 0).then(|| unsafe { Slot::at(address) })?;
        slot.get().map(|_| Self(slot, PhantomData))
    }
}

impl PartialEq for Local {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl std::fmt::Debug for Local {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}@{:#x}", self.class(), self.get().address())
    }
}

/// A thread's stack of local cells.
pub(crate) struct LocalCells {
    memory: Range<usize>,
    top: Cell<usize>,
}

impl LocalCells {
    pub const SIZE: usize = 16 << 20;

    pub fn new(memory: Range<usize>) -> Self {
        Self { top: Cell::new(memory.start), memory }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        slots_in(self.memory.start..self.top.get())
    }
}

fn slots_in(cells: Range<usize>) -> impl Iterator<Item = Slot> {
    // SAFETY: callers pass ranges of cells.
    cells.step_by(CELL_SIZE).map(|address| unsafe { Slot::at(address) })
}

impl Thread {
    #[inline]
    pub fn root(&self, object: ObjRef) -> Local {
        let address = self.locals.top.get();
        if address == self.locals.memory.end {
            fatal(format_args!("a thread holds more than {} local references", LocalCells::SIZE / CELL_SIZE));
        }
        self.locals.top.set(address + CELL_SIZE);
        // SAFETY: the address is that of the next free cell.
        let slot = unsafe { Slot::at(address) };
        slot.set_unmarked(Some(object));
        Local(slot, PhantomData)
    }

    /// A new handle, in the current scope, for the same object.
    #[inline]
    pub fn duplicate(&self, object: Local) -> Local {
        self.root(object.get())
    }

    /// Runs `body`, then releases the handles that it made. Its result must not contain one.
    #[inline]
    pub fn scope<T>(&self, body: impl FnOnce() -> T) -> T {
        let mark = self.handle_mark();
        let result = body();
        self.release_handles(mark, None);
        result
    }

    /// The start of a scope that does not nest as Rust's do, such as a JNI local frame.
    #[inline]
    pub fn handle_mark(&self) -> usize {
        self.locals.top.get()
    }

    /// Releases the handles made since `mark`, and returns a new handle for `keep`.
    #[inline]
    pub fn release_handles(&self, mark: usize, keep: Option<Local>) -> Option<Local> {
        let keep = keep.map(Local::get);
        let top = self.locals.top.replace(mark);
        debug_assert!((self.locals.memory.start..=top).contains(&mark));
        if cfg!(debug_assertions) {
            slots_in(mark..top).for_each(|slot| slot.set_unmarked(None));
        }
        keep.map(|object| self.root(object))
    }

    /// Releases one of this thread's handles early. Its cell is reused once those above it in its frame are free.
    pub fn delete_local(&self, handle: Local) {
        let (floor, mut top) = (self.local_frame.get(), self.locals.top.get());
        if (self.locals.memory.start..top).contains(&handle.cell()) {
            handle.0.set_unmarked(None);
        }
        while top > floor && slots_in(top - CELL_SIZE..top).all(|slot| slot.get().is_none()) {
            top -= CELL_SIZE;
        }
        self.locals.top.set(top);
    }
}

struct Table {
    memory: Range<usize>,
    top: usize,
    free: Vec<u32>,
}

static TABLES: [Mutex<Table>; 2] = [Table::new(STRONG_ROOTS), Table::new(WEAK_ROOTS)];

impl Table {
    const fn new(memory: Range<usize>) -> Mutex<Self> {
        Mutex::new(Self { top: memory.start, memory, free: Vec::new() })
    }
}

/// The used part of the table of weak or of strong cells.
pub(crate) fn root_cells(weak: bool) -> Range<usize> {
    let table = TABLES[usize::from(weak)].lock();
    table.memory.start..table.top
}

/// A cell in one of the root tables, freed on drop. It may be empty.
pub struct RootCell<const WEAK: bool>(u32);

/// Keeps an object alive, for any thread.
pub type Global = RootCell<false>;
/// Is emptied by the first full collection that finds its object unreachable.
pub type Weak = RootCell<true>;

impl<const WEAK: bool> RootCell<WEAK> {
    pub fn empty() -> Self {
        let mut table = TABLES[usize::from(WEAK)].lock();
        Self(table.free.pop().unwrap_or_else(|| {
            if table.top == table.memory.end {
                fatal(format_args!("there are more than {} global references", table.memory.len() / CELL_SIZE));
            }
            table.top += CELL_SIZE;
            (table.top - CELL_SIZE) as u32
        }))
    }

    pub fn new(object: Local) -> Self {
        let cell = Self::empty();
        cell.set(Some(object));
        cell
    }

    #[inline]
    pub(crate) fn slot(&self) -> Slot {
        // SAFETY: the cell is allocated for as long as `self` lives.
        unsafe { Slot::at(self.0 as usize) }
    }

    #[inline]
    pub fn get(&self, thread: &Thread) -> Option<Local> {
        self.slot().get().map(|object| thread.root(object))
    }

    /// Any thread may ask, since a collection changes a strong cell only from one object to another.
    pub fn is_set(&self) -> bool {
        self.slot().get().is_some()
    }

    /// Any thread may read the cell, and finds the object as it is now.
    pub fn set(&self, object: Option<Local>) {
        super::freeze();
        self.slot().set(object.map(Local::get));
    }

    /// Where the cell's 32-bit reference is, for code that reads it directly.
    #[inline]
    pub fn address(&self) -> u32 {
        self.0
    }

    /// Gives up ownership of the cell, which stays allocated.
    pub fn into_address(self) -> u32 {
        std::mem::ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `address` must come from [`into_address`](Self::into_address), and be taken back only once.
    pub unsafe fn from_address(address: u32) -> Self {
        Self(address)
    }
}

/// Only a running thread may drop a cell, since the collector may be updating it otherwise.
impl<const WEAK: bool> Drop for RootCell<WEAK> {
    fn drop(&mut self) {
        self.slot().set_unmarked(None);
        TABLES[usize::from(WEAK)].lock().free.push(self.0);
    }
}
