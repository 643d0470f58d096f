//! JDK 17.

use cortado_runtime::{Local, Value};

use super::{Dialect, MainShape};
use crate::builtin::{backtrace, natives, vm_internals};
use crate::diagnostics::stack_walker::{Batch, Frames};

pub(super) const DIALECT: Dialect = Dialect {
    feature_version: 17,
    common_methods: include_str!("../../training/jdk17.txt"),
    natives: &[NATIVES],
    early_classes: &[],
    has_thread_holder: false,
    groups_list_threads: true,
    has_class_flags: false,
    links_with_pool_index: true,
    checks_native_access: false,
    has_security_manager: true,
    conflicting_defaults_are_abstract: true,
    has_long_buffer_capacity: false,
    numbers_lambdas: true,
    formats_records: true,
    jni_version: jni_sys::JNI_VERSION_10,
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.Main",
    main_shape: |_, _| MainShape { is_static: true, takes_arguments: true },
};

natives! {
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        fn callStackWalk(thread, this: Local, mode: i64, skip: i32, count: i32, start: i32, frames: Local) -> Result<Value> {
            Batch::of_length(Frames::MemberNames, mode, frames, start, count).begin(thread, this, skip)
        }

        fn fetchStackFrames(thread, _: Local, mode: i64, anchor: i64, count: i32, start: i32, frames: Local) -> Result<i32> {
            Batch::of_length(Frames::MemberNames, mode, frames, start, count).resume(thread, anchor)
        }
    }

    "java/lang/StackTraceElement" {
        fn initStackTraceElement(thread, element: Local, frame: Local) -> Result<()> {
            Frames::MemberNames.site(thread, frame)?.describe(thread, element)
        }

        fn initStackTraceElements(thread, elements: Local, exception: Local) -> Result<()> {
            backtrace::describe_all(thread, backtrace::of_exception(thread, exception), elements)
        }
    }

    "jdk/internal/misc/ScopedMemoryAccess" {
        fn closeScope0(thread, this: Local) -> Result<bool> {
            vm_internals::await_scoped_accesses(thread, this.class());
            Ok(true)
        }
    }
}
