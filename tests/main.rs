//! The tests that spawn the executable. They are one crate, since each crate takes long to build and to link.

mod assumptions;
mod bench;
mod conformance;
mod diagnostics;
mod diff;
mod explain;
mod image;
mod inspect;
mod java_home;
mod launcher;
mod missing_features;
mod native_libraries;
mod native_memory;
mod random_programs;
mod snapshot;
mod support;
mod tiers;
mod tools;
