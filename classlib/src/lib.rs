//! Hosts the class library of an installed OpenJDK.
