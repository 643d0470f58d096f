//! `-XX:+VerifyHeap`: checks, after a collection, that every reference names an object and that no card is missing.

use rustc_hash::FxHashSet;

use super::old::objects_in;
use super::{Spaces, cards, scan};
use crate::Thread;
use crate::object::raw::Slot;
use crate::object::{ObjRef, root_cells};

pub fn check(spaces: &Spaces, threads: &[&Thread]) {
    let objects = || {
        objects_in(spaces.old.range()).chain(objects_in(spaces.nursery.survivors.clone())).chain(spaces.large.arrays())
    };
    let starts: FxHashSet<usize> = objects().map(ObjRef::address).collect();
    let check = |object: ObjRef| {
        assert!(starts.contains(&object.address()), "{:#x} is referred to but is not an object", object.address());
        object
    };
    let check_slot = |slot: Slot| {
        let young = |address| address >= spaces.nursery.start;
        if slot.get().map(check).is_some_and(|object| young(object.address())) && !young(slot.address()) {
            assert!(cards::is_marked(slot.address()), "the card of {:#x} is not marked", slot.address());
        }
    };
    for thread in threads {
        thread.update_roots(check);
    }
    scan::slots_in(root_cells(false), check_slot);
    scan::slots_in(root_cells(true), check_slot);
    objects().for_each(|object| scan::slots(object, &object.hub(), None, 0, check_slot));
}
