//! Finding the references in an object.

use std::ops::Range;

use crate::class::Hub;
use crate::object::raw::Slot;
use crate::object::{ELEMENTS_OFFSET, ObjRef};

const SLOT_SIZE: usize = size_of::<u32>();

/// Visits the slots of a root table or of part of a reference array.
#[inline(always)]
pub fn slots_in(range: Range<usize>, mut visit: impl FnMut(Slot)) {
    let mut address = range.start;
    while address < range.end {
        // SAFETY: callers pass ranges that hold nothing but references.
        visit(unsafe { Slot::at(address) });
        address += SLOT_SIZE;
    }
}

/// The slots of a reference array.
#[inline(always)]
pub fn elements(array: ObjRef) -> Range<usize> {
    let start = array.address() + ELEMENTS_OFFSET;
    start..start + array.length() * SLOT_SIZE
}

#[inline(always)]
pub fn field(object: ObjRef, offset: u32) -> Slot {
    // SAFETY: callers pass offsets of the object's reference fields.
    unsafe { Slot::at(object.address() + offset as usize) }
}

/// Visits the object's slots that lie in `within`, except the field at offset `skip`, which may be 0.
#[inline(always)]
pub fn slots(object: ObjRef, hub: &Hub, within: Option<&Range<usize>>, skip: u32, mut visit: impl FnMut(Slot)) {
    if hub.is_reference_array() {
        let all = elements(object);
        return slots_in(
            within.map_or(all.clone(), |within| all.start.max(within.start)..all.end.min(within.end)),
            visit,
        );
    }
    let mut visit = |slot: Slot| {
        if within.is_none_or(|within| within.contains(&slot.address())) {
            visit(slot);
        }
    };
    let mut bits = hub.reference_bits & !(1 << (skip as usize / SLOT_SIZE));
    while bits != 0 {
        visit(field(object, bits.trailing_zeros() * SLOT_SIZE as u32));
        bits &= bits - 1;
    }
    hub.far_references.iter().for_each(|&offset| visit(field(object, offset)));
}
