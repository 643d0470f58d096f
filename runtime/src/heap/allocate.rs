//! Allocation. Each thread bumps a pointer through a buffer of eden.
//!
//! Objects are zeroed one at a time. Zeroing a buffer at once would stall on memory, whereas the processor's prefetcher
//! keeps ahead of a program that works between its allocations.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::{Effort, Heap, Spaces, large};
use crate::class::HubRef;
use crate::object::{ELEMENTS_OFFSET, HUB_OFFSET, LENGTH_OFFSET, ObjRef, freeze};
use crate::{ClassRef, Exception, Local, Result, Storage, Thread, Thrown, vm};

/// The unit of a buffer's size.
const STEP: usize = 16 << 10;
/// Whoever takes memory from a buffer may zero this many bytes beyond it.
pub const ZEROING_SLACK: usize = 32;
/// A buffer is this part of eden, or one step if that is more.
const BUFFERS_IN_EDEN: usize = 256;
/// Up to this many bytes are zeroed faster without a call.
const SHORT_ZEROING: usize = 256;
/// Other threads are not kept waiting while more than this is zeroed.
const LONG_ZEROING: usize = 1 << 20;
/// As on the reference.
const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;
/// Large arrays bring on a minor collection once they add up to this, or to the size of eden.
const LARGE_ALLOWANCE: usize = 16 << 20;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Tlab {
    pub top: Cell<usize>,
    /// [`ZEROING_SLACK`] short of the buffer's end.
    pub end: Cell<usize>,
    /// The bytes that the thread has been granted, less those that it gave up unused.
    granted: Cell<usize>,
    uses_reserve: Cell<bool>,
}

impl Tlab {
    /// Zeroed memory, if there is room.
    #[inline(always)]
    fn take(&self, size: usize) -> Option<usize> {
        let start = self.top.get();
        self.top.set(Some(start + size).filter(|&top| top <= self.end.get())?);
        if size > SHORT_ZEROING {
            // SAFETY: the buffer is this thread's alone, and has no object from `start` on.
            unsafe { zero(start..start + size) };
            return Some(start);
        }
        for address in (start..start + size).step_by(size_of::<[u64; 2]>()) {
            // SAFETY: as above. The stores are volatile so that they do not become a call.
            unsafe { [address, address + 8].into_iter().for_each(|word| (word as *mut u64).write_volatile(0)) };
        }
        Some(start)
    }

    fn unused(&self) -> usize {
        if self.end.get() == 0 { 0 } else { self.end.get() + ZEROING_SLACK - self.top.get() }
    }

    /// Gives up the buffer. Returns whether there was one.
    pub(super) fn retire(&self) -> bool {
        self.granted.update(|granted| granted - self.unused());
        self.top.set(0);
        self.end.take() != 0
    }
}

/// # Safety
/// The memory must be the caller's alone.
unsafe fn zero(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(0, range.len()) };
}

#[derive(Clone, Copy)]
struct Request {
    size: usize,
    is_large_array: bool,
    /// The last of the budget is kept for the exceptions that the VM makes, so that running out has a stack trace, and
    /// for [`Thread::with_heap_reserve`].
    uses_reserve: bool,
}

/// Memory for one object or a buffer, and the part of it that is not zero yet.
struct Grant {
    memory: Range<usize>,
    dirty: Range<usize>,
}

impl Heap {
    /// `collected` says that a collection has just run, so that only the budget is a reason to refuse.
    fn grant(&self, spaces: &mut Spaces, request: Request, collected: bool) -> Option<Grant> {
        let Request { size, is_large_array, uses_reserve } = request;
        if self.budget(spaces) < if uses_reserve { STEP } else { self.min_budget() } {
            return None;
        }
        if is_large_array {
            let (footprint, eden) = (large::footprint(size), spaces.nursery.eden_size());
            let due = spaces.large.young_bytes > 0 && spaces.large.young_bytes + footprint > eden.max(LARGE_ALLOWANCE);
            let reserved = spaces.nursery.eden().len() + self.min_budget();
            if (due && !collected) || footprint + reserved > self.max_size().saturating_sub(spaces.tenured()) {
                return None;
            }
            let lowest = spaces.old.highest_used().max(spaces.old.top + 2 * eden + self.min_budget());
            let (address, dirty) = spaces.large.allocate(size, lowest)?;
            return Some(Grant { memory: address..address + size, dirty });
        }
        let stress = self.config.collect_every;
        if !collected && stress.is_some_and(|bytes| spaces.nursery.eden().len() >= bytes) {
            return None;
        }
        let buffer = (spaces.nursery.eden_size() / BUFFERS_IN_EDEN / STEP).max(1) * STEP;
        let preferred = if size > buffer / 4 { size } else { stress.map_or(buffer, |bytes| buffer.min(bytes & !7)) };
        spaces.nursery.take(size, preferred).map(|memory| Grant { dirty: memory.clone(), memory })
    }
}

/// Turns zeroed memory into an object.
#[inline(always)]
fn initialize(address: usize, hub: HubRef, length: Option<usize>) -> ObjRef {
    // SAFETY: the memory is this thread's alone, and is an object once its header is written.
    let object = unsafe { ObjRef::at(address) };
    object.word(HUB_OFFSET).store(hub.address(), Ordering::Relaxed);
    if let Some(length) = length {
        object.word(LENGTH_OFFSET).store(length as u32, Ordering::Relaxed);
    }
    freeze();
    object
}

impl Thread {
    /// A new instance, if the thread's buffer has room. The class must have no finalizer.
    #[inline(always)]
    pub fn try_new_instance(&self, hub: HubRef) -> Option<ObjRef> {
        self.tlab.take(hub.instance_size as usize).map(|address| initialize(address, hub, None))
    }

    /// A new array, if the length is valid and the thread's buffer has room.
    #[inline(always)]
    pub fn try_new_array(&self, hub: HubRef, length: i32) -> Option<ObjRef> {
        let length = length as u32 as usize;
        self.tlab.take(hub.array_size(length)).map(|address| initialize(address, hub, Some(length)))
    }

    /// A new, unconstructed instance. Whether the class is initialised and concrete is for the caller to check.
    #[inline]
    pub fn new_instance(&self, class: ClassRef) -> Result<Local> {
        let hub = class.hub();
        assert!(hub.instance_size > 0, "{class} has no instances");
        let object = self.root(initialize(self.allocate(hub.instance_size as usize)?, hub, None));
        if hub.has_finalizer {
            vm().library.register_finalizer(self, object)?;
        }
        Ok(object)
    }

    #[inline]
    pub fn new_array(&self, class: ClassRef, length: i32) -> Result<Local> {
        let hub = class.hub();
        assert!(hub.is_array(), "{class} is not an array class");
        match length {
            ..0 => Err(self.throw(Exception::NegativeArraySize, length)),
            0..=MAX_ARRAY_LENGTH => match hub.array_size(length as usize) {
                size @ large::THRESHOLD.. => self.new_large_array(hub, length as usize, size),
                size => Ok(self.root(initialize(self.allocate(size)?, hub, Some(length as usize)))),
            },
            _ => Err(self.throw(Exception::OutOfMemory, "Requested array size exceeds VM limit")),
        }
    }

    fn new_large_array(&self, hub: HubRef, length: usize, size: usize) -> Result<Local> {
        let Grant { memory, dirty } = self.obtain(size, true)?;
        let elements = memory.start + ELEMENTS_OFFSET;
        let dirty = dirty.start.max(elements)..dirty.end;
        // SAFETY: the memory is this thread's alone. It does not move, and a collection reads no element of a `long[]`.
        unsafe {
            zero(memory.start..elements);
            if dirty.len() < LONG_ZEROING {
                zero(dirty);
            } else {
                let longs = vm().known().array_of(Storage::Long).hub();
                self.root(initialize(memory.start, longs, Some((memory.end - elements) / size_of::<i64>())));
                self.blocking(|| zero(dirty));
            }
        }
        Ok(self.root(initialize(memory.start, hub, Some(length))))
    }

    #[inline]
    fn allocate(&self, size: usize) -> Result<usize> {
        self.tlab.take(size).map_or_else(|| self.allocate_slowly(size), Ok)
    }

    /// Room in eden for a run of objects, which the caller must make before a safepoint. `None` if eden is too small.
    pub(crate) fn allocate_for_many(&self, size: usize) -> Result<Option<usize>> {
        let fits = size < large::THRESHOLD || size <= vm().heap.spaces.lock().nursery.eden_size() / 2;
        fits.then(|| self.allocate(size)).transpose()
    }

    fn allocate_slowly(&self, size: usize) -> Result<usize> {
        let Grant { memory, dirty } = self.obtain(size, false)?;
        if memory.len() < size + ZEROING_SLACK {
            // SAFETY: the memory is this thread's alone, and no collection can run before its next safepoint.
            unsafe { zero(dirty) };
            return Ok(memory.start);
        }
        self.tlab.retire();
        self.tlab.top.set(memory.start);
        self.tlab.end.set(memory.end - ZEROING_SLACK);
        Ok(self.tlab.take(size).expect("the buffer has room"))
    }

    /// Collects if need be.
    fn obtain(&self, size: usize, is_large_array: bool) -> Result<Grant> {
        let heap = &vm().heap;
        let request = Request {
            size,
            is_large_array,
            uses_reserve: self.nested_faults.get() > 0 || self.tlab.uses_reserve.get(),
        };
        let grant = heap.grant(&mut heap.spaces.lock(), request, false);
        let grant = grant.or_else(|| {
            self.stop_world(|threads| {
                let spaces = &mut *heap.spaces.lock();
                // Another thread may have collected while this one waited its turn.
                heap.grant(spaces, request, false).or_else(|| {
                    [Effort::Minor, Effort::Full, Effort::Last].into_iter().find_map(|effort| {
                        heap.collect(spaces, threads, effort);
                        heap.grant(spaces, request, true)
                    })
                })
            })
        });
        let grant = grant.ok_or_else(|| self.out_of_memory())?;
        self.tlab.granted.update(|granted| granted + grant.memory.len());
        Ok(grant)
    }

    /// Lets `body` use the last of the heap, for objects that the program believes it has made already.
    pub fn with_heap_reserve<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = self.tlab.uses_reserve.replace(true);
        let result = body();
        self.tlab.uses_reserve.set(outer);
        result
    }

    /// The bytes of all the objects that the thread has made. It must be the current thread, or stopped.
    pub fn allocated_bytes(&self) -> usize {
        self.tlab.granted.get() - self.tlab.unused()
    }

    fn out_of_memory(&self) -> Thrown {
        if vm().config.heap.exits_when_full {
            eprintln!("Terminating due to java.lang.OutOfMemoryError: Java heap space");
            std::process::exit(3);
        }
        if self.nested_faults.get() == 0 {
            return self.throw(Exception::OutOfMemory, "Java heap space");
        }
        self.throw_raw(vm().known().out_of_memory.slot().get().expect("it is made at start-up"))
    }
}
