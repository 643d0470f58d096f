//! The passes, and the order in which each tier runs them.

mod clean_up;
mod escape_analysis;
mod frequencies;
mod guards;
mod hierarchy;
mod if_conversion;
mod load_splitting;
mod loops;
mod pairing;
mod value_numbering;

use crate::{Graph, Vm};

#[derive(Clone, Copy)]
pub struct Pass {
    /// The name by which `-XX:DisablePass` and dumps know it.
    pub name: &'static str,
    pub run: fn(&mut Graph, &dyn Vm),
}

/// Removes dead nodes, needless parameters and jumps.
pub const CLEAN_UP: Pass = Pass { name: "clean-up", run: |graph, _| clean_up::run(graph) };
/// Folds, numbers values, and removes checks and loads that repeat.
pub const VALUE_NUMBERING: Pass = Pass { name: "value-numbering", run: value_numbering::run };
/// Merges the fields of objects in place of the objects.
pub const LOAD_SPLITTING: Pass = Pass { name: "load-splitting", run: load_splitting::run };
/// Allocates objects only where they escape, and takes no lock on one that has not.
pub const ESCAPE_ANALYSIS: Pass = Pass { name: "escape-analysis", run: escape_analysis::run };
/// Makes the frequencies in and after loops agree with the branches.
pub const FREQUENCIES: Pass = Pass { name: "frequencies", run: |graph, _| frequencies::run(graph) };
/// Replaces loops of a few iterations by straight code.
pub const FLATTENING: Pass = Pass { name: "flattening", run: loops::unrolling::flatten };
/// Runs the first iteration apart, if a branch singles it out.
pub const FIRST_ITERATION: Pass = Pass { name: "first-iteration", run: loops::first_iteration::run };
/// Skips the preheader of a loop that would not run.
pub const ENTRY_TESTS: Pass = Pass { name: "entry-tests", run: loops::rotation::add_entry_tests };
/// Moves invariant arithmetic, loads and guards out of loops.
pub const HOISTING: Pass = Pass { name: "hoisting", run: loops::hoisting::run };
/// Takes a branch on an invariant out of a loop, by copying the loop.
pub const UNSWITCHING: Pass = Pass { name: "unswitching", run: loops::unswitching::run };
/// Runs the first iteration apart, where hoisted guards have failed.
pub const PEELING: Pass = Pass { name: "peeling", run: loops::unrolling::peel_invariant_guards };
/// Checks the indices of a counted loop once, in front of it.
pub const RANGE_CHECKS: Pass = Pass { name: "range-checks", run: loops::range_checks::run };
/// Removes the polls of short loops.
pub const POLLS: Pass = Pass { name: "polls", run: loops::polls::run };
/// Turns small, unpredictable branches into selects.
pub const IF_CONVERSION: Pass = Pass { name: "if-conversion", run: |graph, _| if_conversion::run(graph) };
/// Runs the iterations of a loop over arrays in the lanes of vectors.
pub const VECTORIZATION: Pass = Pass { name: "vectorization", run: loops::vectorization::run };
/// Runs the inner loops of several outer iterations together.
pub const INTERLEAVING: Pass = Pass { name: "interleaving", run: loops::interleaving::run };
/// Divides by loop invariants through multiplication.
pub const DIVISION: Pass = Pass { name: "division", run: loops::division::run };
/// Runs several iterations of a counted loop for one test and one poll.
pub const UNROLLING: Pass = Pass { name: "unrolling", run: loops::unrolling::unroll };
/// Does two divisions or square roots at once.
pub const PAIRING: Pass = Pass { name: "pairing", run: |graph, _| pairing::run(graph) };
/// Moves a loop's test to its bottom.
pub const ROTATION: Pass = Pass { name: "rotation", run: loops::rotation::rotate };
/// Gives innermost loops their own copies of what they should keep in registers.
pub const LOOP_REGISTERS: Pass = Pass { name: "loop-registers", run: |graph, _| loops::registers::run(graph) };
/// Moves a cast past the tests for its object's exact class.
pub const CAST_SINKING: Pass = Pass { name: "cast-sinking", run: guards::sink_casts };
/// Checks both ends of an index's range at once.
pub const BOUNDS_FUSION: Pass = Pass { name: "bounds-fusion", run: guards::fuse_bounds };
/// Removes the guards that the classes loaded so far cannot fail.
pub const HIERARCHY: Pass = Pass { name: "hierarchy", run: hierarchy::run };
/// Gives up the states that were kept for loop passes.
pub const DROP_CHECKPOINTS: Pass = Pass { name: "drop-checkpoints", run: |graph, _| clean_up::drop_checkpoints(graph) };

pub const BASELINE: &[Pass] = &[CLEAN_UP];

pub const OPTIMIZED: &[Pass] = &[
    CLEAN_UP,
    VALUE_NUMBERING,
    CLEAN_UP,
    FREQUENCIES,
    FLATTENING,
    LOAD_SPLITTING,
    ESCAPE_ANALYSIS,
    CLEAN_UP,
    VALUE_NUMBERING,
    CLEAN_UP,
    FIRST_ITERATION,
    ENTRY_TESTS,
    HOISTING,
    UNSWITCHING,
    PEELING,
    RANGE_CHECKS,
    HOISTING,
    POLLS,
    DROP_CHECKPOINTS,
    CLEAN_UP,
    CAST_SINKING,
    BOUNDS_FUSION,
    IF_CONVERSION,
    DIVISION,
    INTERLEAVING,
    VECTORIZATION,
    UNROLLING,
    ROTATION,
    PAIRING,
    HIERARCHY,
    LOOP_REGISTERS,
    CLEAN_UP,
];
