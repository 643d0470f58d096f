//! The passes, and the order in which each tier runs them.

mod clean_up;
mod escape_analysis;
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
/// Allocates objects only where they escape, and takes no lock on one that has not.
pub const ESCAPE_ANALYSIS: Pass = Pass { name: "escape-analysis", run: escape_analysis::run };
/// Gives up the states that were kept for loop passes.
pub const DROP_CHECKPOINTS: Pass = Pass { name: "drop-checkpoints", run: |graph, _| clean_up::drop_checkpoints(graph) };

pub const BASELINE: &[Pass] = &[CLEAN_UP];

pub const OPTIMIZED: &[Pass] = &[
    CLEAN_UP,
    VALUE_NUMBERING,
    CLEAN_UP,
    ESCAPE_ANALYSIS,
    CLEAN_UP,
    VALUE_NUMBERING,
    CLEAN_UP,
    DROP_CHECKPOINTS,
    CLEAN_UP,
];
