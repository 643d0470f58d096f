//! What the VM can tell about a running program: to the program itself, and to whoever is watching it.

pub(crate) mod contention;
mod crash;
pub(crate) mod management;
pub(crate) mod memory_management;
pub(crate) mod memory_notifications;
pub(crate) mod null_pointer;
mod operands;
pub(crate) mod stack_walker;
mod thread_dump;
pub(crate) mod thread_management;
mod thread_state;

pub(crate) use crash::report_crashes;
pub(crate) use thread_dump::print_thread_dump;
