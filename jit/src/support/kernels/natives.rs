//! Native methods that are short enough to be leaves, at least in their common case.

use cortado_runtime::object::{ELEMENTS_OFFSET, ObjRef, raw};
use cortado_runtime::{Storage, Thread, clock};

use crate::arch::with_widest_vectors;
use crate::support::leaves;

with_widest_vectors! {
    fn swap_bytes(elements: &mut [u8], element_size: usize) {
        raw::swap_bytes(elements, element_size)
    }
}

leaves! {
    fn nano_time() -> i64 {
        clock::nano_time()
    }

    fn current_millis() -> i64 {
        clock::current_millis()
    }

    fn spin_wait() {
        std::hint::spin_loop()
    }

    fn try_hash(object: Option<ObjRef>) -> i32 {
        let fresh = |object| Thread::with_current(|thread| thread.try_identity_hash(object));
        object.and_then(|object| object.identity_hash().or_else(|| fresh(object))).unwrap_or(0)
    }

    fn try_clone(object: ObjRef) -> Option<ObjRef> {
        Thread::with_current(|thread| thread.try_clone(object))
    }

    fn try_notify(object: ObjRef) -> u32 {
        Thread::with_current(|thread| thread.try_notify(object, false)).into()
    }

    fn try_notify_all(object: ObjRef) -> u32 {
        Thread::with_current(|thread| thread.try_notify(object, true)).into()
    }

    fn try_new_array_of(element: Option<ObjRef>, length: i32) -> Option<ObjRef> {
        let class = element?.mirrored_class().existing_array_class()?;
        Thread::with_current(|thread| thread.try_new_array(class.hub(), length))
    }

    fn try_array_length(array: Option<ObjRef>) -> i32 {
        array.filter(|array| array.hub().is_array()).map_or(0, |array| array.length() as i32)
    }

    fn try_reference_element(array: Option<ObjRef>, index: i32) -> Option<ObjRef> {
        let array = array.filter(|array| array.hub().is_reference_array() && (index as usize) < array.length())?;
        let address = array.address() + ELEMENTS_OFFSET + index as usize * Storage::Ref.size();
        ObjRef::from_bits(raw::load(address, Storage::Ref, false))
    }

    fn mirror_is_instance(mirror: ObjRef, object: Option<ObjRef>) -> u32 {
        object.is_some_and(|object| object.hub().is_subtype_of(mirror.mirrored_class())).into()
    }

    fn mirror_is_array(mirror: ObjRef) -> u32 {
        mirror.mirrored_class().is_array().into()
    }

    fn mirror_is_primitive(mirror: ObjRef) -> u32 {
        mirror.mirrored_class().is_primitive().into()
    }

    fn mirror_is_interface(mirror: ObjRef) -> u32 {
        mirror.mirrored_class().is_interface().into()
    }

    fn mirror_is_hidden(mirror: ObjRef) -> u32 {
        mirror.mirrored_class().is_hidden().into()
    }

    fn mirror_is_supertype(mirror: ObjRef, other: ObjRef) -> u32 {
        other.mirrored_class().is_subtype_of(mirror.mirrored_class()).into()
    }

    fn mirror_modifiers(mirror: ObjRef) -> u32 {
        mirror.mirrored_class().modifiers().bits().into()
    }

    fn try_access_flags(mirror: Option<ObjRef>) -> u32 {
        mirror.map_or(0, |mirror| mirror.mirrored_class().access.bits().into())
    }

    fn try_superclass(mirror: ObjRef) -> Option<ObjRef> {
        mirror.mirrored_class().declared_superclass()?.raw_mirror()
    }

    /// Each side is a base and an offset, as everywhere in `Unsafe`.
    fn copy_memory(_this: ObjRef, source: usize, from: usize, target: usize, to: usize, size: usize) {
        ((source + from) as *const u8).copy_to((target + to) as *mut u8, size)
    }

    fn copy_swapped(_this: ObjRef, source: usize, from: usize, target: usize, to: usize, size: usize, element_size: usize) {
        ((source + from) as *const u8).copy_to((target + to) as *mut u8, size);
        swap_bytes(std::slice::from_raw_parts_mut((target + to) as *mut u8, size), element_size)
    }

    fn set_memory(_this: ObjRef, base: usize, offset: usize, size: usize, value: i32) {
        ((base + offset) as *mut u8).write_bytes(value as u8, size)
    }
}
