//! Times Cortado beside a reference JDK.
