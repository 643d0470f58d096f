//! Allocation. Each thread bumps a pointer through a buffer of eden, which is zeroed when the thread takes it, so a
//! new object needs only its header written.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use super::{Effort, Heap, Spaces, large};
use crate::class::HubRef;
use crate::object::{HUB_OFFSET, LENGTH_OFFSET, ObjRef};
use crate::{ClassRef, Exception, Local, Result, Thread, Thrown, vm};

/// Small enough to be still in the first-level cache when its objects are initialised.
const BUFFER_SIZE: usize = 16 << 10;
/// As on the reference.
const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;
/// Large arrays bring on a minor collection once they add up to this, or to the size of eden.
const LARGE_ALLOWANCE: usize = 16 << 20;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Tlab {
    pub top: Cell<usize>,
    pub end: Cell<usize>,
    /// The bytes that the thread has been granted, less those that it gave up unused.
    granted: Cell<usize>,
}

impl Tlab {
    #[inline(always)]
    fn take(&self, size: usize) -> Option<usize> {
        let address = self.top.get();
        (address + size <= self.end.get()).then(|| self.top.replace(address + size))
    }

    pub(super) fn retire(&self) {
        self.granted.update(|granted| granted - (self.end.take() - self.top.take()));
    }
}

#[derive(Clone, Copy)]
struct Request {
    size: usize,
    is_array: bool,
    /// An exception that the VM is making may use the last of the budget, so that running out has a stack trace.
    for_exception: bool,
}

/// Memory for one object or a buffer, and the part of it that is not zero yet.
struct Grant {
    memory: Range<usize>,
    dirty: Range<usize>,
}

impl Heap {
    /// `collected` says that a collection has just run, so that only the budget is a reason to refuse.
    fn grant(&self, spaces: &mut Spaces, request: Request, collected: bool) -> Option<Grant> {
        let Request { size, is_array, for_exception } = request;
        if self.budget(spaces) < if for_exception { BUFFER_SIZE } else { self.min_budget() } {
            return None;
        }
        if is_array && size >= large::THRESHOLD {
            let (footprint, eden) = (large::footprint(size), spaces.nursery.eden_size());
            let due = spaces.large.young_bytes > 0 && spaces.large.young_bytes + footprint > eden.max(LARGE_ALLOWANCE);
            let reserved = spaces.nursery.eden().len() + self.min_budget();
            if (due && !collected) || footprint + reserved > self.max_size().saturating_sub(spaces.tenured()) {
                return None;
            }
            let (address, dirty) = spaces.large.allocate(size, spaces.old.top + 2 * eden + self.min_budget())?;
            return Some(Grant { memory: address..address + size, dirty });
        }
        let stress = self.config.collect_every;
        if !collected && stress.is_some_and(|bytes| spaces.nursery.eden().len() >= bytes) {
            return None;
        }
        let preferred =
            if size > BUFFER_SIZE / 4 { size } else { stress.map_or(BUFFER_SIZE, |bytes| BUFFER_SIZE.min(bytes & !7)) };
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
    // A thread that gets the reference through a data race must still find the header.
    fence(Ordering::Release);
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
        let object = self.root(initialize(self.allocate(hub.instance_size as usize, false)?, hub, None));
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
            0..=MAX_ARRAY_LENGTH => {
                let address = self.allocate(hub.array_size(length as usize), true)?;
                Ok(self.root(initialize(address, hub, Some(length as usize))))
            }
            _ => Err(self.throw(Exception::OutOfMemory, "Requested array size exceeds VM limit")),
        }
    }

    #[inline]
    fn allocate(&self, size: usize, is_array: bool) -> Result<usize> {
        self.tlab.take(size).map_or_else(|| self.allocate_slowly(size, is_array), Ok)
    }

    fn allocate_slowly(&self, size: usize, is_array: bool) -> Result<usize> {
        let heap = &vm().heap;
        let request = Request { size, is_array, for_exception: self.nested_faults.get() > 0 };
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
        let Grant { memory, dirty } = grant.ok_or_else(|| self.out_of_memory())?;
        // SAFETY: the memory is this thread's alone, and no collection can run before its next safepoint.
        unsafe { (dirty.start as *mut u8).write_bytes(0, dirty.len()) };
        self.tlab.granted.update(|granted| granted + memory.len());
        if memory.len() > size {
            self.tlab.retire();
            self.tlab.top.set(memory.start + size);
            self.tlab.end.set(memory.end);
        }
        Ok(memory.start)
    }

    /// The bytes of all the objects that the thread has made. It must be the current thread, or stopped.
    pub fn allocated_bytes(&self) -> usize {
        self.tlab.granted.get() - (self.tlab.end.get() - self.tlab.top.get())
    }

    fn out_of_memory(&self) -> Thrown {
        if self.nested_faults.get() == 0 {
            return self.throw(Exception::OutOfMemory, "Java heap space");
        }
        self.throw_raw(vm().known().out_of_memory.slot().get().expect("it is made at start-up"))
    }
}
