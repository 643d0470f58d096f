//! `java.lang.Class` objects, each made when it is first needed.

use super::Class;
use crate::object::ObjRef;
use crate::{ClassRef, Local, Place, Result, Storage, Thread, Value, vm};

impl Class {
    #[inline]
    pub fn mirror(&self, thread: &Thread) -> Result<Local> {
        self.existing_mirror(thread).map_or_else(|| self.make_mirror(thread), Ok)
    }

    #[inline]
    pub fn existing_mirror(&self, thread: &Thread) -> Option<Local> {
        self.mirror.get(thread)
    }

    /// Valid until the next safepoint.
    #[inline]
    pub fn raw_mirror(&self) -> Option<ObjRef> {
        self.mirror.slot().get()
    }

    #[cold]
    fn make_mirror(&self, thread: &Thread) -> Result<Local> {
        let known = vm().known();
        let mirror = thread.new_instance(known.class)?;
        known.mirror_class.of(mirror).set(self.as_meta().address() as i32);
        vm().library.initialize_mirror(thread, self.as_meta(), mirror)?;
        // SAFETY: the cell holds a reference for as long as the class lives.
        let cell = unsafe { Place::new(None, self.mirror.address() as usize, Storage::Ref, true) };
        Ok(cell.compare_exchange(thread, Value::NULL, mirror.into()).reference().unwrap_or(mirror))
    }
}

impl ObjRef {
    /// The class that this `Class` object stands for.
    #[inline]
    pub fn mirrored_class(self) -> ClassRef {
        let known = vm().known();
        assert!(self.class() == known.class, "a {} is not a Class", self.class());
        // SAFETY: the object is a `Class`, and only `make_mirror` makes those.
        unsafe { ClassRef::from_address(known.mirror_class.read_as(Storage::Int, self) as u32) }
            .expect("a mirror has its class")
    }
}

impl Local {
    /// The class that this `Class` object stands for.
    #[inline]
    pub fn mirrored_class(self) -> ClassRef {
        self.get().mirrored_class()
    }
}
