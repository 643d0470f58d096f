//! All that the class library knows of the machine: C's variable argument lists, and the state that a signal saves.

mod x86_64;

pub(crate) use x86_64::{VaList, program_counter, variadic};
