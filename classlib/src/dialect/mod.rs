//! What the supported JDKs expect differently of their VM. No other module asks for a version's number.
//!
//! Each version has a file, which states how it departs from the one before. A native method that only some versions
//! declare needs no entry here, since builtins are found by name.

mod jdk17;
mod jdk21;
mod jdk25;

use cortado_runtime::{ClassRef, Thread};

use crate::builtin::table::Table;
use crate::library;

/// Oldest first.
pub(crate) const DIALECTS: [&Dialect; 3] = [&jdk17::DIALECT, &jdk21::DIALECT, &jdk25::DIALECT];

pub(crate) struct Dialect {
    pub feature_version: u32,
    /// The builtins whose name is the same in several versions, and whose signature is not. The first match counts.
    pub natives: &'static [Table],
    /// The classes and methods that the snapshot has ready.
    pub common_methods: &'static str,
    /// The classes to initialise between the first two phases of booting.
    pub early_classes: &'static [&'static str],
    /// Whether a `Thread` keeps its status, priority and the like in a `FieldHolder`.
    pub has_thread_holder: bool,
    /// Whether a `ThreadGroup` keeps a list of its threads.
    pub groups_list_threads: bool,
    /// Whether a `Class` keeps its modifiers, and whether it is primitive, in fields.
    pub has_class_flags: bool,
    /// Whether `linkCallSite` and `linkDynamicConstant` take the entry's index in the constant pool.
    pub links_with_pool_index: bool,
    /// Whether `ClassLoader.findNative` is told which method it is to bind.
    pub checks_native_access: bool,
    /// Whether a program may install a Security Manager, unless the VM forbids it.
    pub has_security_manager: bool,
    /// Whether `invokeinterface` throws `AbstractMethodError` where default methods conflict.
    pub conflicting_defaults_are_abstract: bool,
    /// Whether the constructor of a `DirectByteBuffer` for native memory takes the capacity as a `long`.
    pub has_long_buffer_capacity: bool,
    /// Whether the name of a lambda's class has a serial number.
    pub numbers_lambdas: bool,
    /// Whether a record's `toString` goes through `String.format`, and so lets a `Formattable` format itself.
    pub formats_records: bool,
    pub jni_version: i32,
    /// The module and class that run a source file.
    pub source_launcher: &'static str,
    /// Reads from `LauncherHelper` which `main` it has chosen.
    pub main_shape: fn(&Thread, ClassRef) -> MainShape,
}

/// The kind of a program's `main` method (JLS 12.1.4).
pub(crate) struct MainShape {
    pub is_static: bool,
    pub takes_arguments: bool,
}

impl Dialect {
    pub fn of(feature_version: u32) -> Option<&'static Self> {
        DIALECTS.into_iter().find(|dialect| dialect.feature_version == feature_version)
    }
}

/// The dialect of the process's class library.
pub(crate) fn dialect() -> &'static Dialect {
    library().dialect
}
