//! The JNI function table, in the order that the specification gives it.

use std::ffi::c_void;
use std::sync::LazyLock;

use super::arrays::*;
use super::calls::*;
use super::invocation::{GetJavaVM, GetVersion};
use super::members::*;
use super::native::{RegisterNatives, UnregisterNatives};
use super::objects::*;
use super::references::*;
use super::strings::*;
use super::{calls, members};
use crate::arch::use_with_any_result;

use_with_any_result!(calls::{CallMethodV, CallMethodA, CallNonvirtualV, CallNonvirtualA, CallStaticV, CallStaticA});
use_with_any_result!(members::{GetField});

const RESERVED: usize = 4;
/// The numbers of functions in a family: one for each type of element, of field, and of result.
const PRIMITIVES: usize = 8;
const VALUES: usize = PRIMITIVES + 1;
const RESULTS: usize = VALUES + 1;

/// Lists functions in runs, each of which may be repeated.
macro_rules! runs {
    ($([$($function:expr),* $(,)?] $(* $times:expr)?,)*) => {
        [vec![0; RESERVED], $([$($function as *const () as usize),*].repeat(1 $(* $times)?)),*].concat()
    };
}

static FUNCTIONS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    runs! {
        [GetVersion, DefineClass, FindClass, FromReflectedMethod, FromReflectedField, ToReflectedMethod],
        [GetSuperclass, IsAssignableFrom, ToReflectedField],
        [Throw, ThrowNew, ExceptionOccurred, ExceptionDescribe, ExceptionClear, FatalError],
        [PushLocalFrame, PopLocalFrame, NewGlobalRef, DeleteGlobalRef, DeleteLocalRef, IsSameObject, NewLocalRef],
        [EnsureLocalCapacity, AllocObject, NewObject, NewObjectV, NewObjectA, GetObjectClass, IsInstanceOf],
        [GetMethodID],
        [CallMethod, CallMethodV, CallMethodA] * RESULTS,
        [CallNonvirtual, CallNonvirtualV, CallNonvirtualA] * RESULTS,
        [GetFieldID],
        [GetField] * VALUES,
        [SetField] * VALUES,
        [GetStaticMethodID],
        [CallStatic, CallStaticV, CallStaticA] * RESULTS,
        [GetStaticFieldID],
        [GetField] * VALUES,
        [SetField] * VALUES,
        [NewString, GetStringLength, GetStringChars, ReleaseStringChars],
        [NewStringUTF, GetStringUTFLength, GetStringUTFChars, ReleaseStringChars],
        [GetArrayLength, NewObjectArray, GetObjectArrayElement, SetObjectArrayElement],
        [new_array::<0>, new_array::<1>, new_array::<2>, new_array::<3>],
        [new_array::<4>, new_array::<5>, new_array::<6>, new_array::<7>],
        [GetArrayElements] * PRIMITIVES,
        [ReleaseArrayElements] * PRIMITIVES,
        [GetArrayRegion] * PRIMITIVES,
        [SetArrayRegion] * PRIMITIVES,
        [RegisterNatives, UnregisterNatives, MonitorEnter, MonitorExit, GetJavaVM],
        [GetStringRegion, GetStringUTFRegion, GetPrimitiveArrayCritical, ReleasePrimitiveArrayCritical],
        [GetStringChars, ReleaseStringChars, NewWeakGlobalRef, DeleteGlobalRef, ExceptionCheck],
        [NewDirectByteBuffer, GetDirectBufferAddress, GetDirectBufferCapacity, GetObjectRefType, GetModule],
        [IsVirtualThread, GetStringUTFLengthAsLong],
    }
});

thread_local! {
    /// Libraries tell threads apart by their `JNIEnv`s, so each thread has its own pointer to the one table.
    static ENV: *const usize = FUNCTIONS.as_ptr();
}

/// The current thread's `JNIEnv *`.
#[inline]
pub(crate) fn env() -> *mut c_void {
    ENV.with(|env| std::ptr::from_ref(env).cast_mut().cast())
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use jni_sys::JNINativeInterface__24 as Interface;

    use super::*;

    #[test]
    fn functions_lie_where_the_header_has_them() {
        macro_rules! check {
            ($($slot:ident = $function:expr),* $(,)?) => {$(
                let found = FUNCTIONS[offset_of!(Interface, $slot) / size_of::<usize>()];
                assert_eq!(found, $function as *const () as usize, stringify!($slot));
            )*};
        }
        check!(
            GetVersion = GetVersion,
            NewObjectA = NewObjectA,
            CallVoidMethodV = CallMethodV,
            CallNonvirtualObjectMethod = CallNonvirtual,
            SetDoubleField = SetField,
            CallStaticVoidMethodA = CallStaticA,
            GetStaticObjectField = GetField,
            NewCharArray = new_array::<2>,
            SetBooleanArrayRegion = SetArrayRegion,
            ExceptionCheck = ExceptionCheck,
            GetModule = GetModule,
            GetStringUTFLengthAsLong = GetStringUTFLengthAsLong,
        );
    }
}
