//! Fields.

use std::fmt;

use cortado_classfile::{ClassFile, Member};

use crate::assumption::Standing;
use crate::known::injected_fields;
use crate::memory::Meta;
use crate::object::{ObjRef, raw};
use crate::{AccessFlags, ClassRef, Local, Place, Storage};

pub type FieldRef = Meta<Field>;

/// Bytes from the start of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldOffset(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Instance(FieldOffset),
    /// A fixed address outside the heap.
    Static(u32),
}

pub struct Field {
    pub class: ClassRef,
    /// The position in `class.fields`.
    pub index: u32,
    pub access: AccessFlags,
    pub storage: Storage,
    pub location: Location,
    pub(crate) unchanged: Standing,
}

impl Field {
    #[inline]
    fn file(&self) -> &ClassFile {
        &self.class.get().defined().file
    }

    /// `None` for a field that the VM injected.
    #[inline]
    pub fn member(&self) -> Option<&Member> {
        self.file().fields.get(self.index as usize)
    }

    fn injected(&self) -> (&str, &str) {
        injected_fields(&self.class.name)[self.index as usize - self.file().fields.len()]
    }

    #[inline]
    pub fn name(&self) -> &str {
        self.member().map_or_else(|| self.injected().0, |member| self.file().member_name(member))
    }

    #[inline]
    pub fn descriptor(&self) -> &str {
        self.member().map_or_else(|| self.injected().1, |member| self.file().member_descriptor(member))
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.access.contains(AccessFlags::STATIC)
    }

    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.access.contains(AccessFlags::VOLATILE)
    }

    /// What to add to the object's address, or for a static field to 0, to reach the value.
    #[inline]
    pub fn offset(&self) -> u32 {
        let (Location::Instance(FieldOffset(offset)) | Location::Static(offset)) = self.location;
        offset
    }

    /// This instance field of `object`.
    #[inline]
    pub fn of(&self, object: Local) -> Place {
        assert!(!self.is_static() && object.is_instance_of(self.class), "{object:?} has no field {self}");
        // SAFETY: the object has this field.
        unsafe { Place::new(Some(object), self.offset() as usize, self.storage, self.is_volatile()) }
    }

    /// This static field. Its class is not initialised by using it.
    #[inline]
    pub fn static_place(&self) -> Place {
        assert!(self.is_static(), "{self} is not static");
        // SAFETY: the field's class keeps its storage at this address.
        unsafe { Place::new(None, self.offset() as usize, self.storage, self.is_volatile()) }
    }

    /// # Safety
    /// `object` must have this field.
    #[inline(always)]
    pub unsafe fn read(&self, object: ObjRef) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { raw::load(object.address() + self.offset() as usize, self.storage, self.is_volatile()) }
    }

    /// A plain read, which is quicker for knowing the field's storage.
    ///
    /// # Safety
    /// `object` must have this field, and it must be of that storage.
    #[inline(always)]
    pub(crate) unsafe fn read_as(&self, storage: Storage, object: ObjRef) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { raw::load(object.address() + self.offset() as usize, storage, false) }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name())
    }
}
