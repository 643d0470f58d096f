//! Says where a program's time goes on Cortado, and why.
//!
//! An [`Explanation`] is worked out from a child's recording. It is plain data, which prints as one screen, as a page
//! with a flame graph, and as JSON. The cost of a cause is measured: it is the samples that fell on its instructions.

#![forbid(unsafe_code)]

mod explanation;
mod page;
mod screen;
mod sources;

pub use explanation::Explanation;
pub use sources::Sources;
