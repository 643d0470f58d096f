//! Functions that C code calls: the way into the VM, and the conversion of arguments and results.
//!
//! A JNI reference is the address of a handle's cell. A `JNIEnv` carries nothing but the function table, since the
//! thread is found through thread-local storage.

use std::ffi::{CStr, c_char, c_void};

use cortado_classfile::text;
use cortado_runtime::arch::Returned;
use cortado_runtime::{ClassRef, Exception, FieldRef, Local, MethodRef, Result, Thread, Value};

/// Declares functions that take a `JNIEnv` first. The first name in each list is bound to the current thread.
///
/// `entries! { fn JVM_Name(thread, object: Local) -> Result<i32> { … } }` exports them by name; with `unexported`
/// before the first one, they are only for a function table.
macro_rules! entries {
    (unexported $($rest:tt)*) => { $crate::jni::entry::entries!(@[inline(never)] $($rest)*); };
    (@$linkage:tt $(
        $(#[$meta:meta])*
        fn $name:ident($thread:pat $(, $arg:ident: $ty:ty)* $(,)?) -> Result<$result:ty> $body:block
    )*) => {$(
        $(#[$meta])*
        #$linkage
        #[allow(non_snake_case)]
        pub(crate) unsafe extern "C" fn $name(
            _: *mut std::ffi::c_void,
            $($arg: <$ty as $crate::jni::entry::FromC>::Raw),*
        ) -> <$result as $crate::jni::entry::IntoC>::Raw {
            $crate::jni::entry::enter::<$result>(|thread| {
                // SAFETY: the C caller passes what the function's declaration says.
                $(let $arg = unsafe { <$ty as $crate::jni::entry::FromC>::from_c(thread, $arg) }?;)*
                let $thread = thread;
                $body
            })
        }
    )*};
    ($($rest:tt)*) => { $crate::jni::entry::entries!(@[unsafe(no_mangle)] $($rest)*); };
}
pub(crate) use entries;

/// Runs `body` in the VM, with no conversion and no scope of its own.
#[inline]
pub(crate) fn in_vm<T>(body: impl FnOnce(&Thread) -> T) -> T {
    Thread::with_current(|thread| thread.in_vm(|| body(thread)))
}

/// Runs `body` in the VM and hands its result to C. Of the handles that it makes, only the result's is kept. An
/// exception that was pending before is put aside meanwhile, and stays unless `body` throws another.
#[inline]
pub(crate) fn enter<T: IntoC>(body: impl FnOnce(&Thread) -> Result<T>) -> T::Raw {
    in_vm(|thread| {
        let mark = thread.handle_mark();
        let earlier = thread.check().err().map(|thrown| thread.catch(thrown));
        let result = body(thread).and_then(|result| result.into_c(thread));
        if let (Ok(_), Some(earlier)) = (&result, earlier) {
            let _ = thread.throw_object(earlier);
        }
        let (raw, object) = result.unwrap_or_else(|_| (T::failure(), None));
        thread.release_handles(mark, object).map_or(raw, T::from_handle)
    })
}

/// An argument that comes from C.
pub(crate) trait FromC: Sized {
    type Raw;

    /// # Safety
    /// `raw` must be null or a valid reference, ID or string, as the type has it.
    unsafe fn from_c(thread: &Thread, raw: Self::Raw) -> Result<Self>;
}

/// A result that goes to C.
pub(crate) trait IntoC {
    type Raw;

    /// What C gets when an exception is thrown.
    fn failure() -> Self::Raw;

    /// The raw result, or else the object whose handle [`from_handle`](Self::from_handle) is to turn into one.
    fn into_c(self, thread: &Thread) -> Result<(Self::Raw, Option<Local>)>;

    fn from_handle(_: Local) -> Self::Raw {
        unreachable!("only references have handles")
    }
}

/// The `jint` by which some functions say whether they succeeded.
pub(crate) struct Success;

macro_rules! scalars {
    ($($(<$generic:ident>)? ($ty:ty) as $raw:ty, $failure:expr, |$value:pat_param| $convert:expr;)*) => {$(
        impl$(<$generic>)? IntoC for $ty {
            type Raw = $raw;

            fn failure() -> $raw {
                $failure
            }

            #[inline]
            fn into_c(self, _: &Thread) -> Result<($raw, Option<Local>)> {
                let $value = self;
                Ok(($convert, None))
            }
        }
    )*};
}

scalars! {
    (()) as (), (), |()| ();
    (bool) as u8, 0, |value| value.into();
    (Success) as i32, jni_sys::JNI_ERR, |_| jni_sys::JNI_OK;
    (MethodRef) as usize, 0, |method| method.address() as usize;
    (FieldRef) as usize, 0, |field| field.address() as usize;
}

macro_rules! unconverted {
    ($($(<$generic:ident>)? ($ty:ty) = $failure:expr;)*) => {$(
        scalars! { $(<$generic>)? ($ty) as $ty, $failure, |value| value; }

        impl$(<$generic>)? FromC for $ty {
            type Raw = $ty;

            #[inline]
            unsafe fn from_c(_: &Thread, raw: $ty) -> Result<$ty> {
                Ok(raw)
            }
        }
    )*};
}

unconverted! {
    (u8) = 0;
    (i32) = 0;
    (i64) = 0;
    (u64) = 0;
    (usize) = 0;
    (f32) = 0.0;
    (f64) = 0.0;
    <T>(*const T) = std::ptr::null();
    <T>(*mut T) = std::ptr::null_mut();
}

macro_rules! objects {
    ($($ty:ty, |$thread:pat_param, $value:pat_param| $object:expr;)*) => {$(
        impl IntoC for $ty {
            type Raw = *mut c_void;

            fn failure() -> *mut c_void {
                std::ptr::null_mut()
            }

            #[inline]
            fn into_c(self, $thread: &Thread) -> Result<(*mut c_void, Option<Local>)> {
                let $value = self;
                Ok((Self::failure(), $object))
            }

            fn from_handle(object: Local) -> *mut c_void {
                object.cell() as *mut c_void
            }
        }
    )*};
}

objects! {
    Local, |_, object| Some(object);
    Option<Local>, |_, object| object;
    ClassRef, |thread, class| Some(class.mirror(thread)?);
    Option<ClassRef>, |thread, class| class.map(|class| class.mirror(thread)).transpose()?;
}

/// A value of any type goes back in both result registers, so one function serves as each of a family such as
/// `Get<Type>Field`.
impl IntoC for Value {
    type Raw = Returned;

    fn failure() -> Returned {
        Returned::either(0)
    }

    #[inline]
    fn into_c(self, _: &Thread) -> Result<(Returned, Option<Local>)> {
        Ok(match self {
            Value::Ref(object) => (Self::failure(), object),
            primitive => (Returned::either(primitive.to_bits()), None),
        })
    }

    fn from_handle(object: Local) -> Returned {
        Returned::either(object.cell() as u64)
    }
}

macro_rules! arguments {
    ($($ty:ty, |$thread:pat_param, $value:ident: $raw:ty| $convert:expr;)*) => {$(
        impl FromC for $ty {
            type Raw = $raw;

            #[inline]
            unsafe fn from_c($thread: &Thread, $value: $raw) -> Result<Self> {
                // SAFETY: the caller's promise.
                #[allow(unused_unsafe)]
                unsafe { $convert }
            }
        }
    )*};
}

arguments! {
    bool, |_, raw: u8| Ok(raw != 0);
    // The copy keeps the object even if the reference is a weak one.
    Option<Local>, |thread, raw: usize| Ok(Local::from_cell(raw).map(|object| thread.duplicate(object)));
    Local, |thread, raw: usize| thread.non_null(Option::from_c(thread, raw)?);
    Option<ClassRef>, |_, raw: usize| Ok(Local::from_cell(raw).map(Local::mirrored_class));
    ClassRef, |thread, raw: usize| thread.non_null(Option::from_c(thread, raw)?);
    MethodRef, |thread, raw: usize| thread.non_null(MethodRef::from_address(raw as u32));
    FieldRef, |thread, raw: usize| thread.non_null(FieldRef::from_address(raw as u32));
    Option<String>, |_, raw: *const c_char| Ok((!raw.is_null()).then(|| decode(CStr::from_ptr(raw))));
    String, |thread, raw: *const c_char| Option::from_c(thread, raw)?.ok_or_else(|| thread.raise(Exception::NullPointer));
}

/// JNI's strings are in modified UTF-8, but libraries also pass plain UTF-8, and messages in the locale's encoding.
fn decode(string: &CStr) -> String {
    let lenient = || text::from_utf16(string.to_string_lossy().encode_utf16());
    text::from_modified_utf8(string.to_bytes()).map_or_else(lenient, Into::into)
}
