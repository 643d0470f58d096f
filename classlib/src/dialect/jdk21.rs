//! JDK 21, which has virtual threads, builds reflection on method handles, and previews instance `main` methods.

use cortado_runtime::{Local, Value};

use super::{Dialect, MainShape, jdk17};
use crate::builtin::{backtrace, natives};
use crate::diagnostics::stack_walker::{Batch, Frames};
use crate::fields::field;

/// The bits of `LauncherHelper.mainType`.
const INSTANCE_MAIN: i32 = 2;
const MAIN_WITHOUT_ARGUMENTS: i32 = 1;

pub(super) const DIALECT: Dialect = Dialect {
    feature_version: 21,
    common_methods: include_str!("../../training/jdk21.txt"),
    natives: &[NATIVES, jdk17::NATIVES],
    // Reflection takes to method handles once these are ready.
    early_classes: &["java/lang/invoke/MethodHandle", "java/lang/invoke/MethodHandleNatives"],
    has_thread_holder: true,
    groups_list_threads: false,
    links_with_pool_index: false,
    has_long_buffer_capacity: true,
    numbers_lambdas: false,
    formats_records: false,
    jni_version: jni_sys::JNI_VERSION_21,
    main_shape: |thread, launcher| {
        let bits = field(launcher, "mainType").static_place().get(thread).int();
        MainShape { is_static: bits & INSTANCE_MAIN == 0, takes_arguments: bits & MAIN_WITHOUT_ARGUMENTS == 0 }
    },
    ..jdk17::DIALECT
};

natives! {
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        fn callStackWalk(
            thread, this: Local, mode: i64, skip: i32, _scope: Value, _continuation: Value, count: i32, start: i32,
            frames: Local,
        ) -> Result<Value> {
            Batch::of_length(Frames::MemberNames, mode, frames, start, count).begin(thread, this, skip)
        }
    }

    "java/lang/StackTraceElement" {
        fn initStackTraceElements(thread, elements: Local, trace: Option<Local>) -> Result<()> {
            backtrace::describe_all(thread, trace, elements)
        }
    }
}
