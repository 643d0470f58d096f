//! Hosts the class library of an installed OpenJDK.

pub mod jdk;
pub mod jimage;
