//! Compiles hot methods to native code through Cranelift.
