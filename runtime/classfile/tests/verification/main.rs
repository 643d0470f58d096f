//! Tests of the format checks and the verifier against the reference JDK.

#[path = "../support/mod.rs"]
mod support;

mod limits;
mod mutations;
mod reference;
mod rules;
