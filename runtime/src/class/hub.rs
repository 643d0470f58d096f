//! The hub: the part of a class that an object's header points to, laid out for the interpreter, compiled code and
//! the collector. The vtable lies directly behind it.
//!
//! Subtype tests and interface calls take constant time. The nearest superclasses are in the *display*, indexed by
//! depth. All other supertypes are in an open-addressed table that is at most half full and ends in an empty row, so
//! a search runs forward from the type's hash with no wrapping.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::memory::{Meta, MetaSlice};
use crate::object::raw::Slot;
use crate::object::{ALIGNMENT, ELEMENTS_OFFSET, ObjRef};
use crate::{ClassRef, MethodRef};

pub type HubRef = Meta<Hub>;

pub const DISPLAY_SIZE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VtableSlot(pub u32);

/// A position in the table that a class has for one of its interfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ItableSlot(pub u32);

impl VtableSlot {
    /// Bytes from the start of the hub.
    #[inline(always)]
    pub fn offset(self) -> usize {
        size_of::<Hub>() + self.0 as usize * size_of::<MethodRef>()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Layout {
    Instance,
    PrimitiveArray,
    ReferenceArray,
}

/// The subclasses of `java.lang.ref.Reference`, from the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceStrength {
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SupertypeRow {
    pub supertype: Option<ClassRef>,
    /// The address of the methods that the class selects for this interface. Each is 0 until its first call.
    pub itable: u32,
}

#[repr(C)]
pub struct Hub {
    pub class: ClassRef,
    pub instance_size: u32,
    pub layout: Layout,
    /// The binary logarithm of an element's size.
    pub element_shift: u8,
    /// The bits of a value that `bastore` keeps.
    pub byte_mask: u8,
    pub reference_strength: Option<ReferenceStrength>,
    /// What a first lock puts in the lock word beside its owner and count.
    pub lock_bias: AtomicU32,
    /// Bit `n` says that there is a reference `4 * n` bytes into an instance.
    pub(crate) reference_bits: u64,
    /// The class of a reference array's elements.
    pub element: Option<ClassRef>,
    /// Where in a value's hub to look for `element`. Finding it there proves that the value may be stored.
    pub element_probe: u32,
    /// The address of the cell that holds the `Class` object, once there is one.
    pub mirror_cell: u32,
    /// Reduces [`supertype_hash`] to the byte offset of a row.
    pub supertype_mask: u32,
    pub supertype_rows: u32,
    pub(crate) vtable_len: u32,
    pub display: [Option<ClassRef>; DISPLAY_SIZE],
    pub has_finalizer: bool,
    /// Whether the instances are class loaders or classes.
    pub(crate) has_keepers: bool,
    /// The address of the cell that holds the class's keeper, or 0 if the class is never unloaded.
    pub(crate) keeper_cell: u32,
    /// The offsets of the references that `reference_bits` does not reach.
    pub(crate) far_references: Box<[u32]>,
    pub(crate) _supertypes: MetaSlice<SupertypeRow>,
    pub(crate) _itables: MetaSlice<AtomicU32>,
}

/// How to tell whether a hub is that of a subtype of some class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeTest {
    /// Exactly when the hub has the class at this offset.
    Word(u32),
    /// Exactly when the table of supertypes has the class.
    Table,
    /// The class is an array of references, so subtyping follows the elements'.
    Covariant,
}

#[inline(always)]
pub fn supertype_hash(class: ClassRef) -> u32 {
    (u64::from(class.address()).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

impl TypeTest {
    #[inline]
    pub fn of(class: ClassRef) -> Self {
        if class.is_array() {
            if class.is_leaf() { Self::Word(offset_of!(Hub, class) as u32) } else { Self::Covariant }
        } else if class.is_interface() || class.depth as usize >= DISPLAY_SIZE {
            Self::Table
        } else {
            Self::Word(Self::display_offset(class))
        }
    }

    /// Where the display would have the class.
    #[inline(always)]
    pub fn display_offset(class: ClassRef) -> u32 {
        (offset_of!(Hub, display) + class.depth as usize * size_of::<ClassRef>()) as u32
    }

    /// An offset at which finding the class proves subtyping, though not finding it may prove nothing.
    pub fn probe(self) -> u32 {
        match self {
            Self::Word(offset) => offset,
            Self::Table | Self::Covariant => offset_of!(Hub, class) as u32,
        }
    }
}

impl Hub {
    #[inline(always)]
    pub fn is_array(&self) -> bool {
        self.layout != Layout::Instance
    }

    #[inline(always)]
    pub fn is_reference_array(&self) -> bool {
        self.layout == Layout::ReferenceArray
    }

    #[inline]
    pub(crate) fn keeper(&self) -> Option<ObjRef> {
        // SAFETY: the cell is the class's own, its element's or its loader's.
        (self.keeper_cell != 0).then(|| unsafe { Slot::at(self.keeper_cell as usize) })?.get()
    }

    #[inline(always)]
    pub fn array_size(&self, length: usize) -> usize {
        (ELEMENTS_OFFSET + (length << self.element_shift) + ALIGNMENT - 1) & !(ALIGNMENT - 1)
    }

    #[inline(always)]
    pub fn supertype_row(&self, supertype: ClassRef) -> Option<&SupertypeRow> {
        let mut row = (self.supertype_rows + (supertype_hash(supertype) & self.supertype_mask)) as *const SupertypeRow;
        loop {
            // SAFETY: the mask keeps the start inside the table, and its last row is empty.
            let found = unsafe { &*row };
            if found.supertype? == supertype {
                return Some(found);
            }
            row = row.wrapping_add(1);
        }
    }
}

impl Meta<Hub> {
    #[inline(always)]
    fn class_at(self, offset: u32) -> Option<ClassRef> {
        // SAFETY: `TypeTest` gives only offsets of classes in a hub.
        unsafe { ((self.address() + offset) as *const Option<ClassRef>).read() }
    }

    /// A quick test, by an offset from [`TypeTest::probe`].
    #[inline(always)]
    pub(crate) fn has_at(self, probe: u32, class: ClassRef) -> bool {
        self.class_at(probe) == Some(class)
    }

    /// JVMS 6.5, `checkcast`.
    #[inline]
    pub fn is_subtype_of(self, class: ClassRef) -> bool {
        self.class == class
            || match TypeTest::of(class) {
                TypeTest::Word(offset) => self.has_at(offset, class),
                TypeTest::Table => self.supertype_row(class).is_some(),
                TypeTest::Covariant => self.has_elements_of(class),
            }
    }

    #[inline(never)]
    fn has_elements_of(self, array: ClassRef) -> bool {
        self.element.zip(array.element()).is_some_and(|(own, wanted)| own.is_subtype_of(wanted))
    }

    /// Whether an object of hub `value` may be stored in an array of this hub.
    #[inline(always)]
    pub fn accepts_element(self, value: HubRef) -> bool {
        value.class_at(self.element_probe) == self.element || self.accepts_element_slowly(value)
    }

    #[inline(never)]
    extern "C" fn accepts_element_slowly(self, value: HubRef) -> bool {
        self.element.is_some_and(|element| value.is_subtype_of(element))
    }

    pub fn vtable<'a>(self) -> &'a [MethodRef] {
        let start = self.address() as usize + VtableSlot(0).offset();
        // SAFETY: the hub was boxed with this many methods behind it.
        unsafe { std::slice::from_raw_parts(start as *const MethodRef, self.vtable_len as usize) }
    }

    /// # Safety
    /// The slot must be that of a method of one of the class's superclasses, or its own.
    #[inline(always)]
    pub(crate) unsafe fn virtual_method(self, slot: VtableSlot) -> MethodRef {
        // SAFETY: a vtable is at least as long as its superclass's.
        unsafe { ((self.address() as usize + slot.offset()) as *const MethodRef).read() }
    }

    /// The cell that remembers the method selected for an interface's slot, or `None` if the class does not implement
    /// the interface.
    ///
    /// # Safety
    /// The hub must be an object's, and the slot one of `interface`'s.
    #[inline(always)]
    pub(crate) unsafe fn itable_cell<'a>(self, interface: ClassRef, slot: ItableSlot) -> Option<&'a AtomicU32> {
        let itable = self.supertype_row(interface)?.itable as *const AtomicU32;
        // SAFETY: a class with instances has a full table for each of its interfaces.
        Some(unsafe { &*itable.add(slot.0 as usize) })
    }

    /// The method already selected for an interface's slot.
    ///
    /// # Safety
    /// As for [`itable_cell`](Self::itable_cell).
    #[inline(always)]
    pub(crate) unsafe fn interface_method(self, interface: ClassRef, slot: ItableSlot) -> Option<MethodRef> {
        // SAFETY: the caller's promise; a cell holds 0 or a method that was published with its class.
        unsafe { MethodRef::from_address(self.itable_cell(interface, slot)?.load(Ordering::Relaxed)) }
    }
}
