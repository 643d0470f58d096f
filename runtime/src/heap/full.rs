//! Full collection: [marks](super::mark) everything reachable, then [compacts](super::compact) it into the old space.

use super::compact::Compaction;
use super::mark::Marker;
use super::mark_bitmap::Marks;
use super::references::{PendingList, Reachability};
use super::workers::Tracer;
use super::{Outcome, Spaces, cards, scan};
use crate::load::Ownership;
use crate::object::root_cells;
use crate::{Thread, vm};

/// Leaves the nursery empty, and up to `slack` dead bytes where they are.
pub fn collect(
    spaces: &mut Spaces,
    threads: &[&Thread],
    pending: &PendingList,
    clear_soft: bool,
    slack: usize,
) -> Outcome {
    let movable = [spaces.old.range(), spaces.nursery.survivors.clone(), spaces.nursery.eden()];
    let large = spaces.large.floor..spaces.nursery.start;
    let marks = Marks::new(&movable);
    let ownership = Ownership::survey(threads);

    let mut marker = Marker::new(&marks, &ownership, large.clone(), clear_soft);
    for thread in threads {
        thread.update_roots(|object| {
            marker.push(Some(object));
            object
        });
    }
    marker.work().items.extend(ownership.roots());
    marker.drain();
    pending.process(&mut marker);
    scan::slots_in(root_cells(true), |slot| slot.set_unmarked(slot.get().filter(|&object| marker.is_live(object))));
    vm().strings.sweep();
    ownership.unload(|object| marker.is_live(object));
    spaces.large.sweep(true);

    let compaction = Compaction::plan(&marks, &spaces.old, movable, large, slack);
    let moved = threads.iter().map(|thread| thread.update_roots(|object| compaction.destination(object))).sum();
    let arrays = spaces.large.arrays().filter(|array| array.hub().is_reference_array());
    let slots = arrays.map(scan::elements).chain([root_cells(false), root_cells(true)]);
    compaction.run(slots.inspect(|slots| cards::clear(slots.clone())));

    let [old_end, survivors_end, end] = compaction.ends;
    cards::clear(spaces.old.range());
    spaces.old.set_top(end);
    spaces.nursery.survivors.end = spaces.nursery.survivors.start;
    Outcome {
        young_live: end - old_end,
        survived_again: survivors_end - old_end,
        searched: 0,
        moved_from_compiled_frames: moved,
    }
}
