//! The start-up snapshot: work that every run on one JDK would repeat, done once and kept in the user's cache.
//!
//! It has two independent parts, each in a file of its own: the common [`classes`] of `java.base`, parsed and
//! translated, and the graph of [`modules`]. Neither holds anything of the run that made it, and a run that lacks
//! either loses only time.

pub(crate) mod classes;
mod frozen;
pub(crate) mod list;
pub(crate) mod modules;
mod store;
