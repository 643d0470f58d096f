//! The passes over natural loops.
//!
//! Loops stay tested at the top, as javac makes them, until the last of these passes. A pass that has changed the graph
//! numbers values again, which folds what it has made redundant.

mod copy;
pub mod division;
pub mod first_iteration;
pub mod hoisting;
mod induction;
pub mod interleaving;
mod lanes;
mod main_loop;
pub mod polls;
mod preheader;
pub mod range_checks;
mod region;
pub mod registers;
pub mod rotation;
#[cfg(test)]
mod tests;
pub mod unrolling;
pub mod unswitching;
pub mod vectorization;

pub(super) use induction::{Comparison, int_guard};

use super::{clean_up, value_numbering};
use crate::{Graph, Vm};

fn simplify(graph: &mut Graph, vm: &dyn Vm) {
    clean_up::run(graph);
    value_numbering::run(graph, vm);
    clean_up::run(graph);
}
