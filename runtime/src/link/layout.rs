//! Where fields go (JVMS 5.4.2).
//!
//! Instance fields follow the superclass's, widest first, each in the first hole that fits. Static fields lie outside
//! the heap at fixed addresses: references in root cells, the rest in a block that the class owns.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use cortado_classfile::ClassFile;

use crate::assumption::Standing;
use crate::class::{Field, FieldOffset, Location};
use crate::known::injected_fields;
use crate::memory::MetaSlice;
use crate::object::HEADER_SIZE;
use crate::{AccessFlags, ClassRef, Global, Storage};

pub struct Plan {
    fields: Vec<(AccessFlags, Storage, Location)>,
    pub end: u32,
    pub holes: Vec<Range<u32>>,
    pub statics: MetaSlice<AtomicU64>,
    pub reference_statics: Vec<Global>,
}

pub fn plan(file: &ClassFile, superclass: Option<ClassRef>, boot: bool) -> Plan {
    let declared = file.fields.iter().map(|field| (field.access, file.pool.utf8(field.descriptor).unwrap_or_default()));
    let injected = if boot { injected_fields(file.name()) } else { &[] };
    let injected = injected.iter().map(|&(_, descriptor)| (AccessFlags::PRIVATE, descriptor));
    let shapes: Vec<_> = declared
        .chain(injected)
        .map(|(access, descriptor)| (access, Storage::from_descriptor(descriptor).unwrap_or(Storage::Ref)))
        .collect();

    let is_static = |access: AccessFlags| access.contains(AccessFlags::STATIC);
    let primitive_statics = shapes.iter().filter(|&&(access, storage)| is_static(access) && storage != Storage::Ref);
    let inherited = superclass.map(|superclass| superclass.get().defined());
    let mut plan = Plan {
        statics: MetaSlice::from_fn(primitive_statics.count(), |_| AtomicU64::new(0)),
        fields: shapes.iter().map(|&(access, storage)| (access, storage, Location::Static(0))).collect(),
        end: inherited.map_or(HEADER_SIZE as u32, |inherited| inherited.fields_end),
        holes: inherited.map_or_else(Vec::new, |inherited| inherited.holes.to_vec()),
        reference_statics: Vec::new(),
    };

    let mut order: Vec<usize> = (0..shapes.len()).collect();
    order.sort_by_key(|&index| Reverse(shapes[index].1.size()));
    let mut next_static = plan.statics.address();
    for index in order {
        plan.fields[index].2 = match shapes[index] {
            (access, storage) if !is_static(access) => Location::Instance(plan.place(storage.size() as u32)),
            (_, Storage::Ref) => Location::Static(plan.reference_statics.push_mut(Global::empty()).address()),
            _ => {
                next_static += size_of::<AtomicU64>() as u32;
                Location::Static(next_static - size_of::<AtomicU64>() as u32)
            }
        };
    }
    plan
}

impl Plan {
    fn place(&mut self, size: u32) -> FieldOffset {
        let fitting = self.holes.iter().position(|hole| hole.start.next_multiple_of(size) + size <= hole.end);
        let space = match fitting {
            Some(index) => self.holes.swap_remove(index),
            None => {
                let start = self.end;
                self.end = start.next_multiple_of(size) + size;
                start..self.end
            }
        };
        let offset = space.start.next_multiple_of(size);
        self.holes.extend([space.start..offset, offset + size..space.end].into_iter().filter(|hole| !hole.is_empty()));
        FieldOffset(offset)
    }

    pub fn build(&self, class: ClassRef) -> MetaSlice<Field> {
        MetaSlice::from_fn(self.fields.len(), |index| {
            let (access, storage, location) = self.fields[index];
            let may_be_constant =
                access.intersects(AccessFlags::STATIC | AccessFlags::FINAL) && !access.contains(AccessFlags::VOLATILE);
            Field { class, index: index as u32, access, storage, location, unchanged: Standing::new(may_be_constant) }
        })
    }
}
