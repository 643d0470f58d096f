//! Parses and verifies Java class files.
