//! What the optimiser may ask of the VM. The ids are opaque here.

use crate::{Field, InsnIndex, Reason, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodId(pub u32);

/// An object known at compile time. Equal ids are the same object, and different ids different ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A number, or `null`.
    Bits(u64),
    Object(ObjectId),
}

pub trait Vm {
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool;
    fn is_interface(&self, class: ClassId) -> bool;
    /// Whether the class can have no subtype but itself.
    fn is_leaf(&self, class: ClassId) -> bool;
    /// The element class of an array of references.
    fn element_class(&self, array: ClassId) -> Option<ClassId>;
    /// The class of arrays of a primitive type, or `Object[]` for `Storage::Ref`.
    fn array_class(&self, element: Storage) -> ClassId;
    /// What [`Op::LoadHub`](crate::Op::LoadHub) gives for an object of exactly this class, if that is known.
    fn hub_word(&self, class: ClassId, offset: u32) -> Option<u32>;

    fn class_of(&self, object: ObjectId) -> ClassId;
    /// `None` if the object is not an array.
    fn array_length(&self, array: ObjectId) -> Option<i32>;
    /// The value of a static field, or of `object`'s, if it will never change.
    fn constant_field(&self, object: Option<ObjectId>, field: Field) -> Option<Constant>;
    /// The value of an element, if it will never change.
    fn constant_element(&self, array: ObjectId, storage: Storage, index: i32) -> Option<Constant>;

    /// Whether the class has no subtype so far. If so, the unit is invalidated before it gets one.
    fn assume_leaf(&self, class: ClassId) -> bool;
    /// Whether every subclass so far has the class's own [`hub_word`](Self::hub_word). If so, likewise.
    fn assume_inherited(&self, class: ClassId, offset: u32) -> bool;
    /// The address of 32 bits that are 0 until the unit is invalidated.
    fn validity_address(&self) -> u32;

    /// Whether a speculation has failed at this instruction before, and so must not be made again.
    fn has_failed(&self, method: MethodId, at: InsnIndex, reason: Reason) -> bool;

    fn class_name(&self, class: ClassId) -> String;
    fn method_name(&self, method: MethodId) -> String;
}
