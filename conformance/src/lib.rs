//! Compares Cortado with a reference JDK.
