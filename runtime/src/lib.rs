//! Loading, linking, objects, the heap, threads and the interpreter.
//!
//! This crate knows neither Cranelift nor any JDK version: it reaches the compiler and the class library through the
//! traits in [`host`]. A process has one VM, because the heap sits at a fixed address.

pub mod arch;
mod assumption;
pub mod class;
pub mod clock;
pub mod events;
mod exception;
pub mod heap;
pub mod host;
pub mod interp;
mod invoke;
mod jni;
mod known;
pub mod link;
pub mod load;
pub mod memory;
pub mod object;
mod primitives;
pub mod profile;
pub mod stack;
pub mod sync;
pub mod thread;
mod vm;

pub use assumption::Assumption;
pub use class::{ClassRef, FieldRef, MethodRef};
pub use cortado_classfile::{AccessFlags, Kind, PoolIndex, Storage};
pub use exception::{Exception, Fault, Result, Thrown};
pub use known::Known;
pub use load::LoaderRef;
pub use object::{Global, Local, Place, Value, Weak};
pub use thread::Thread;
pub use vm::{Config, StartError, Vm, fatal, vm};
