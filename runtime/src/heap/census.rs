//! Finding objects by their class, for diagnostics.

use super::Effort;
use super::old::objects_in;
use crate::{ClassRef, Local, Thread, vm};

impl Thread {
    /// The instances of a class that is not an array's, and of its subclasses. Some may be unreachable already.
    pub fn instances_of(&self, class: ClassRef) -> Vec<Local> {
        let heap = &vm().heap;
        self.stop_world(|threads| {
            // Eden has gaps that cannot be walked over, so it is emptied first.
            let spaces = &mut *heap.spaces.lock();
            heap.collect(spaces, threads, Effort::Minor);
            let objects = objects_in(spaces.old.range()).chain(objects_in(spaces.nursery.survivors.clone()));
            objects.filter(|object| object.hub().is_subtype_of(class)).map(|object| self.root(object)).collect()
        })
    }
}
