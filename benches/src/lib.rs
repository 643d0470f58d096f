//! Times Cortado beside a reference JDK.
//!
//! A [`Bench`] measures a user's program, or a bundled [`Workload`], on its [`Engines`]: each in fresh processes, one
//! at a time. A run that fails, or whose checksum is wrong, yields a [`Failure`] and never a time.

mod measure;
mod table;
mod workload;

pub use measure::{Bench, Engines, Failure, Row, Timing};
pub use table::Table;
pub use workload::{Input, UnknownWorkload, Workload, compile_workloads};
