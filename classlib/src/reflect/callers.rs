//! Who is calling: the natives that read classes off the stack.

use cortado_runtime::class::Hints;
use cortado_runtime::{ClassRef, Local, MethodRef, Thread};

use super::{class_array, optional_mirror};
use crate::builtin::natives;

pub(crate) fn passes_on_reflective_calls(method: MethodRef) -> bool {
    let is = |class: ClassRef, name| class.loader.is_boot() && &*class.name == name;
    (is(method.class, "java/lang/reflect/Method") && method.name() == "invoke")
        || method.class.ancestry().any(|class| is(class, "jdk/internal/reflect/MethodAccessorImpl"))
}

/// The methods on the stack, without the innermost `skip` and then without go-betweens.
pub(super) fn callers(thread: &Thread, skip: usize) -> impl Iterator<Item = MethodRef> {
    thread
        .java_frames()
        .skip(skip)
        .map(|frame| frame.method)
        .filter(|method| !method.hints().contains(Hints::GO_BETWEEN))
}

natives! {
    "jdk/internal/reflect/Reflection" {
        fn getCallerClass(thread) -> Result<Option<Local>> {
            // The first two frames are this method's and that of the one that asks.
            let caller = callers(thread, 2).next();
            optional_mirror(thread, caller.map(|method| method.class))
        }
    }

    "java/lang/SecurityManager" {
        fn getClassContext(thread, _this: Local) -> Result<Local> {
            let classes: Vec<_> = callers(thread, 1).map(|method| Ok(method.class)).collect();
            class_array(thread, classes)
        }
    }
}
