//! Facts about a graph's shape. Each is a snapshot: a pass that changes edges computes them again.

mod cfg;
mod loops;

pub use cfg::Cfg;
pub use loops::{Loop, Loops, Written};
