//! JDK 25, which has no Security Manager, keeps more in `Class` objects, and describes stack frames by itself.

use cortado_runtime::{Local, Value};

use super::{Dialect, MainShape, jdk21};
use crate::builtin::{natives, vm_internals};
use crate::diagnostics::stack_walker::{Batch, Frames};
use crate::fields::{NamedFields, field};

pub(super) const DIALECT: Dialect = Dialect {
    feature_version: 25,
    common_methods: include_str!("../../training/jdk25.txt"),
    natives: &[NATIVES, jdk21::NATIVES],
    has_class_flags: true,
    checks_native_access: true,
    has_security_manager: false,
    conflicting_defaults_are_abstract: false,
    jni_version: jni_sys::JNI_VERSION_24,
    source_launcher: "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    main_shape: |thread, launcher| {
        let flag = |name| field(launcher, name).static_place().get(thread).int() != 0;
        MainShape { is_static: flag("isStaticMain"), takes_arguments: !flag("noArgMain") }
    },
    ..jdk21::DIALECT
};

natives! {
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        fn callStackWalk(
            thread, this: Local, mode: i32, skip: i32, _scope: Value, _continuation: Value, end: i32, start: i32,
            frames: Local,
        ) -> Result<Value> {
            Batch::of_length(Frames::ResolvedMethods, mode.into(), frames, start, end - start).begin(thread, this, skip)
        }

        fn fetchStackFrames(
            thread, _: Local, mode: i32, anchor: i64, _last_count: i32, end: i32, start: i32, frames: Local,
        ) -> Result<i32> {
            let batch = Batch::of_length(Frames::ResolvedMethods, mode.into(), frames, start, end - start);
            Ok(batch.resume(thread, anchor)? - start)
        }
    }

    "java/lang/StackFrameInfo" {
        fn expandStackFrameInfo(thread, this: Local) -> Result<()> {
            let method = Frames::ResolvedMethods.site(thread, this)?.method;
            this.field("name").set(thread.intern_text(method.name())?);
            // The library replaces the descriptor with a `MethodType`, which must stay.
            this.field("type").compare_exchange(thread, Value::NULL, thread.new_string(method.descriptor())?.into());
            Ok(())
        }
    }

    "java/lang/StackTraceElement" {
        fn initStackTraceElement(thread, element: Local, frame: Local) -> Result<()> {
            Frames::ResolvedMethods.site(thread, frame)?.describe(thread, element)
        }
    }

    "jdk/internal/misc/ScopedMemoryAccess" {
        fn closeScope0(thread, this: Local) -> Result<()> {
            vm_internals::await_scoped_accesses(thread, this.class());
            Ok(())
        }
    }
}
