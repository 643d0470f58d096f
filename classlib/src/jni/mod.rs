//! The Java Native Interface, and the other symbols that native libraries expect of `libjvm.so`.

mod arrays;
mod calls;
pub(crate) mod entry;
mod host;
mod invocation;
mod libraries;
mod mangle;
mod members;
mod native;
mod objects;
mod references;
mod strings;
mod table;
mod unsupported;

pub(crate) use calls::allocate;
pub(crate) use libraries::{load_system_libraries, platform_string};
pub(crate) use native::link;
pub(crate) use objects::new_direct_buffer;
pub(crate) use table::env;
