//! Parses and verifies Java class files (JVMS chapter 4).
//!
//! Parsing is on every program's start-up path, so it decodes the constant pool and only notes where the attributes
//! lie. No input makes an accessor panic: a malformed attribute reads as absent. A class that is not trusted goes
//! through [`ClassFile::parse_checked`] when it is defined and [`verify`] when it is linked. This crate knows no VM.

#![forbid(unsafe_code)]

mod abridge;
mod access;
mod attributes;
pub mod bytecode;
mod class;
mod code;
pub mod descriptor;
mod error;
mod format;
mod kind;
mod pool;
mod reader;
pub mod text;
mod verify;
mod version;
pub mod write;

pub use access::AccessFlags;
pub use attributes::{
    AnnotationSort, Attribute, Attributes, BootstrapMethod, EnclosingMethod, InnerClass, MethodParameter,
    RecordComponent,
};
pub use class::{ClassFile, Member};
pub use code::{Code, ExceptionHandler, LocalVariable};
pub use error::FormatError;
pub use kind::{Kind, Storage};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberRef, PoolIndex, ReferenceKind};
pub use verify::{Hierarchy, VerifyError, VerifyFailure, verify};
pub use version::{Release, Version};
