//! The rest of the VM, as far as the protocols can see it. It is made anew for each interleaving.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::sync::atomic::Ordering;

use crate::primitives::AtomicBool;
use crate::sync::Monitors;
use crate::thread::{Thread, Threads};

#[derive(Default)]
pub struct Vm {
    pub threads: Threads,
    pub monitors: Monitors,
    pub library: Library,
    known: Known,
    kept: RefCell<Vec<Box<dyn Any>>>,
}

thread_local! {
    // loom runs all of a model's threads on the one that checks it.
    static VM: Cell<*const Vm> = const { Cell::new(std::ptr::null()) };
}

pub fn vm() -> &'static Vm {
    // SAFETY: the pointer is set only while `with_vm` keeps the VM alive.
    unsafe { VM.get().as_ref() }.expect("a model is running")
}

/// `body` must join the threads that it starts.
pub fn with_vm(body: impl FnOnce()) {
    // After a failure, loom's objects can no longer be dropped.
    let own = std::mem::ManuallyDrop::new(Vm::default());
    VM.set(&*own);
    body();
    own.monitors.deflate_idle();
    VM.set(std::ptr::null());
    drop(std::mem::ManuallyDrop::into_inner(own));
}

impl Vm {
    pub fn known(&self) -> &Known {
        &self.known
    }

    /// Keeps a value until the interleaving ends.
    pub fn keep<T: 'static>(&self, value: T) -> &'static T {
        let mut kept = self.kept.borrow_mut();
        let value: *const T = kept.push_mut(Box::new(value)).downcast_ref().unwrap();
        // SAFETY: the box outlives the model's threads.
        unsafe { &*value }
    }
}

pub fn fatal(message: impl Display) -> ! {
    panic!("{message}")
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exception {
    IllegalMonitorState,
    Interrupted,
}

pub struct Fault {
    pub exception: Exception,
    #[expect(dead_code, reason = "no check reads a message")]
    pub message: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Thrown(pub Exception);
pub type Result<T> = std::result::Result<T, Thrown>;

pub mod host {
    #[expect(dead_code, reason = "the library takes no note")]
    pub enum Activity {
        Runnable,
        EnteringMonitor,
        Waiting { timed: bool },
        Parked { timed: bool },
        Sleeping,
    }
}

#[derive(Default)]
pub struct Library;

impl Library {
    pub fn note_activity(&self, _: &Thread, _: host::Activity) {}
}

#[derive(Default)]
pub struct Known {
    pub thread_interrupted: InterruptedField,
}

#[derive(Default)]
pub struct InterruptedField;
pub struct Place(&'static AtomicBool);

impl InterruptedField {
    /// # Safety
    /// None is needed.
    pub unsafe fn read(&self, object: object::ObjRef) -> u64 {
        object.0.interrupted.load(Ordering::SeqCst).into()
    }

    pub fn of(&self, object: Local) -> Place {
        Place(&object.get().0.interrupted)
    }
}

impl Place {
    pub fn set(&self, value: bool) {
        self.0.store(value, Ordering::SeqCst);
    }
}

pub mod object {
    use crate::primitives::{AtomicBool, AtomicU32};

    /// It is its own class and hub. What those hold only steers a heuristic, so it is not modelled.
    #[derive(Default)]
    pub struct Object {
        lock_word: AtomicU32,
        pub(super) interrupted: AtomicBool,
        pub lock_bias: std::sync::atomic::AtomicU32,
        pub(crate) revocations: crate::sync::Revocations,
    }

    #[derive(Clone, Copy)]
    pub struct ObjRef(pub &'static Object);

    impl ObjRef {
        pub fn lock_word(self) -> &'static AtomicU32 {
            &self.0.lock_word
        }

        pub fn hub(self) -> &'static Object {
            self.0
        }

        pub fn class(self) -> &'static Object {
            self.0
        }
    }
}

#[derive(Clone, Copy)]
pub struct Local(pub object::ObjRef);

impl Local {
    pub fn new() -> Self {
        Self(object::ObjRef(vm().keep(object::Object::default())))
    }

    pub fn get(self) -> object::ObjRef {
        self.0
    }

    pub fn class(self) -> &'static object::Object {
        self.0.class()
    }
}

pub struct Global(Option<object::ObjRef>);

impl Global {
    pub fn new(object: Local) -> Self {
        Self(Some(object.0))
    }

    pub fn slot(&self) -> Cell<Option<object::ObjRef>> {
        Cell::new(self.0)
    }
}

/// Freeing counts as a write, and each use as a read, so a use that may follow the freeing is a failure.
pub mod memory {
    use std::marker::PhantomData;
    use std::ops::Deref;

    use loom::cell::Cell;

    use super::vm;

    const ALIGNMENT: u32 = 8;

    pub struct Meta<T>(u32, PhantomData<T>);
    pub struct MetaBox<T: 'static>(Meta<T>);

    impl<T: 'static> Meta<T> {
        /// # Safety
        /// None is needed.
        pub unsafe fn from_address(address: u32) -> Option<Self> {
            Some(Self(address, PhantomData))
        }

        pub fn address(self) -> u32 {
            self.0
        }

        fn block<'a>(&self) -> &'a (T, Cell<bool>) {
            let block: *const _ = vm().kept.borrow()[(self.0 / ALIGNMENT) as usize].downcast_ref().unwrap();
            // SAFETY: the box outlives the model's threads.
            unsafe { &*block }
        }

        pub fn get<'a>(&self) -> &'a T {
            let (value, is_freed) = self.block();
            assert!(!is_freed.get(), "metadata was used after it was freed");
            value
        }
    }

    impl<T> MetaBox<T> {
        pub fn new(value: T) -> Self {
            vm().keep((value, Cell::new(false)));
            Self(Meta((vm().kept.borrow().len() as u32 - 1) * ALIGNMENT, PhantomData))
        }

        pub fn as_meta(&self) -> Meta<T> {
            Meta(self.0.0, PhantomData)
        }
    }

    impl<T> Deref for MetaBox<T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.0.get()
        }
    }

    impl<T> Drop for MetaBox<T> {
        fn drop(&mut self) {
            if !std::thread::panicking() {
                self.0.block().1.set(true);
            }
        }
    }
}
