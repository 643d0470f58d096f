//! Builds a class's hub: its vtable (JVMS 5.4.5), its tables of supertypes and its map of references.
//!
//! A vtable has only methods that classes declare. A method that a class merely inherits from an interface is reached
//! through the interface's table, whose entries are selected at their first call.

use std::sync::atomic::AtomicU32;

use cortado_classfile::ClassFile;

use crate::class::hub::{DISPLAY_SIZE, SupertypeRow, supertype_hash};
use crate::class::{Class, Hub, ItableSlot, Layout, MemberKey, ReferenceStrength, TypeTest, VtableSlot};
use crate::memory::{MetaBox, MetaSlice};
use crate::object::ALIGNMENT;
use crate::sync::lock_word;
use crate::{AccessFlags, ClassRef, Exception, Fault, MethodRef, Storage};

pub fn count_interface_methods(file: &ClassFile) -> u32 {
    let selectable =
        file.methods.iter().filter(|method| !method.access.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE));
    if file.access.contains(AccessFlags::INTERFACE) { selectable.count() as u32 } else { 0 }
}

/// The interfaces whose methods make up an interface's table, in order. Inherited methods are included so that one
/// search both finds the table and proves that the receiver implements the interface that the call names.
fn itable_parts(interface: ClassRef) -> impl Iterator<Item = ClassRef> {
    std::iter::once(interface).chain(interface.get().all_interfaces.iter().copied())
}

fn itable_len(interface: ClassRef) -> u32 {
    itable_parts(interface).map(|part| part.interface_methods).sum()
}

/// The position of a method of `interface`, or of one of its superinterfaces, in the table for `interface`.
pub fn itable_slot(interface: ClassRef, method: MethodRef) -> Option<ItableSlot> {
    let before = itable_parts(interface).take_while(|&part| part != method.class);
    Some(ItableSlot(before.map(|part| part.interface_methods).sum::<u32>() + method.slot()?.0))
}

/// The methods that the slots of the table for `interface` stand for, in order.
pub fn interface_table(interface: ClassRef) -> impl Iterator<Item = (ItableSlot, MethodRef)> {
    let methods = itable_parts(interface).flat_map(|part| part.get().methods.iter().map(|method| method.as_meta()));
    methods.filter_map(move |method| Some((itable_slot(interface, method)?, method)))
}

fn is_package_private(method: MethodRef) -> bool {
    !method.access.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED)
}

impl crate::class::Method {
    /// Whether a method of a subclass with the same name and descriptor overrides this one directly.
    pub(super) fn can_be_overridden_in(&self, subclass: ClassRef) -> bool {
        self.is_overridable_kind() && (!is_package_private(self.as_meta()) || subclass.shares_package(self.class))
    }
}

fn build_vtable(class: &Class) -> Result<Vec<MethodRef>, Fault> {
    let mut vtable = class.superclass.map_or_else(Vec::new, |superclass| superclass.hub().vtable().to_vec());
    let methods = class.methods.iter().filter(|method| method.is_overridable_kind()).map(|method| method.as_meta());
    if class.is_interface() {
        (0..).zip(methods).for_each(|(slot, method)| method.set_slot(VtableSlot(slot)));
        return Ok(vtable);
    }
    for method in methods {
        let inherited = class.ancestry().skip(1).filter_map(|ancestor| ancestor.own_namesake(&method));
        let overridden = inherited.filter(|other| other.can_be_overridden_in(class.as_meta()));
        let mut own_slot = None;
        for other in overridden {
            if other.access.contains(AccessFlags::FINAL) {
                let message = format!("class {class} overrides final method {other}");
                return Err(Fault::new(Exception::IncompatibleClassChange, message));
            }
            let Some(slot) = other.slot() else { continue };
            if is_package_private(other)
                || other
                    .class
                    .ancestry()
                    .skip(1)
                    .any(|above| above.own_namesake(&method).is_some_and(is_package_private))
            {
                // Overriding is transitive, and `other` may stand in the slots of methods that only it can see.
                vtable.iter_mut().filter(|entry| **entry == other).for_each(|entry| *entry = method);
            }
            vtable[slot.0 as usize] = method;
            // Sharing a slot says that whatever overrides `other` overrides this method too.
            if !is_package_private(method) || is_package_private(other) {
                own_slot.get_or_insert(slot);
            }
        }
        let can_be_overridden = !(method.access | class.access).contains(AccessFlags::FINAL);
        if own_slot.is_none() && can_be_overridden {
            own_slot = Some(VtableSlot(vtable.len() as u32));
            vtable.push(method);
        }
        own_slot.into_iter().for_each(|slot| method.set_slot(slot));
    }
    Ok(vtable)
}

/// The table of the supertypes that are not in the display, its mask, and the interface tables that it points into.
fn build_supertypes(class: &Class) -> (MetaSlice<SupertypeRow>, u32, MetaSlice<AtomicU32>) {
    let has_instances = !class.access.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE);
    let length_for =
        |supertype: ClassRef| if has_instances && supertype.is_interface() { itable_len(supertype) } else { 0 };
    let members: Vec<(ClassRef, u32)> = class
        .ancestry()
        .filter(|&ancestor| TypeTest::of(ancestor) == TypeTest::Table)
        .chain(class.all_interfaces.iter().copied())
        .map(|supertype| (supertype, length_for(supertype)))
        .collect();
    let itables = MetaSlice::from_fn(members.iter().map(|&(_, length)| length as usize).sum(), |_| AtomicU32::new(0));

    let capacity = (2 * members.len()).next_power_of_two();
    let mask = ((capacity - 1) * size_of::<SupertypeRow>()) as u32;
    let mut rows = vec![SupertypeRow::default(); capacity + 1];
    let mut itable = itables.address();
    for (supertype, length) in members {
        let mut index = (supertype_hash(supertype) & mask) as usize / size_of::<SupertypeRow>();
        while rows[index].supertype.is_some() {
            index += 1;
        }
        rows[index] = SupertypeRow { supertype: Some(supertype), itable };
        itable += length * size_of::<AtomicU32>() as u32;
        if index + 1 == rows.len() {
            rows.push(SupertypeRow::default());
        }
    }
    (MetaSlice::from_fn(rows.len(), |index| rows[index]), mask, itables)
}

fn reference_strength(class: &Class) -> Option<ReferenceStrength> {
    match class.name.strip_prefix("java/lang/ref/").filter(|_| class.loader.is_boot()) {
        Some("SoftReference") => Some(ReferenceStrength::Soft),
        Some("WeakReference") => Some(ReferenceStrength::Weak),
        Some("FinalReference") => Some(ReferenceStrength::Final),
        Some("PhantomReference") => Some(ReferenceStrength::Phantom),
        _ => class.superclass?.hub().reference_strength,
    }
}

/// Whether `finalize` does more than return.
fn has_finalizer(class: &Class) -> bool {
    match class.own_method(MemberKey::new("finalize", "()V")).filter(|method| method.is_overridable_kind()) {
        Some(method) => method.bytecode().is_none_or(|code| code.bytecode.len() > 1),
        None => class.superclass.is_some_and(|superclass| superclass.hub().has_finalizer),
    }
}

pub fn build_hub(class: &Class) -> Result<(), Fault> {
    let vtable: Vec<u32> = build_vtable(class)?.into_iter().map(MethodRef::address).collect();
    let (supertypes, supertype_mask, itables) = build_supertypes(class);

    let mut display = [None; DISPLAY_SIZE];
    for ancestor in class.ancestry().filter(|ancestor| !ancestor.is_interface() && !ancestor.is_array()) {
        display.get_mut(ancestor.depth as usize).into_iter().for_each(|entry| *entry = Some(ancestor));
    }

    let inherited = class.superclass.map(|superclass| superclass.hub().get());
    let mut reference_bits = inherited.map_or(0, |hub| hub.reference_bits);
    let mut far_references = inherited.map_or_else(Vec::new, |hub| hub.far_references.to_vec());
    for field in class.fields.iter().filter(|field| field.storage == Storage::Ref && !field.is_static()) {
        match 1u64.checked_shl(field.offset() / Storage::Ref.size() as u32) {
            Some(bit) => reference_bits |= bit,
            None => far_references.push(field.offset()),
        }
    }

    let storage = class.element_storage();
    let element = class.element().filter(|_| storage == Some(Storage::Ref));
    let hub = Hub {
        class: class.as_meta(),
        instance_size: class.definition().map_or(0, |defined| defined.fields_end.next_multiple_of(ALIGNMENT as u32)),
        layout: match storage {
            None => Layout::Instance,
            Some(Storage::Ref) => Layout::ReferenceArray,
            Some(_) => Layout::PrimitiveArray,
        },
        element_shift: storage.map_or(0, |storage| storage.size().ilog2() as u8),
        byte_mask: if storage == Some(Storage::Boolean) { 1 } else { u8::MAX },
        reference_strength: reference_strength(class),
        lock_bias: AtomicU32::new(lock_word::RESERVED),
        reference_bits,
        element,
        element_probe: element.map_or(0, |element| TypeTest::of(element).probe()),
        mirror_cell: class.mirror.address(),
        supertype_mask,
        supertype_rows: supertypes.address(),
        vtable_len: vtable.len() as u32,
        display,
        has_finalizer: has_finalizer(class),
        has_keepers: inherited.is_some_and(|hub| hub.has_keepers)
            || matches!(&*class.name, "java/lang/Class" | "java/lang/ClassLoader"),
        keeper_cell: match class.element() {
            Some(element) => element.hub().keeper_cell,
            None if class.definition().is_some_and(|definition| definition.is_own_keeper) => class.mirror.address(),
            None => class.loader.keeper_cell().map_or(0, |cell| cell.address()),
        },
        far_references: far_references.into(),
        _supertypes: supertypes,
        _itables: itables,
    };
    class.hub.get_or_init(|| MetaBox::with_tail(hub, &vtable));
    Ok(())
}
