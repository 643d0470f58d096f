//! Declaring builtins: native methods written in Rust, with typed arguments and results.

use cortado_runtime::host::NativeFn;
use cortado_runtime::{ClassRef, Local, Result, Thread, Value};

/// For each class, its builtins by name.
pub(crate) type Table = &'static [(&'static str, Builtins)];
pub(crate) type Builtins = &'static [(&'static str, NativeFn)];

/// Declares a module's builtins as its `NATIVES`. The first name in each list is bound to the current thread; a
/// receiver is an ordinary argument, and arguments at the end may be left out. `fn a | b(…)` gives two methods one body,
/// and a space between class names gives them the same builtins.
///
/// `natives! { "java/lang/Object" { fn hashCode(thread, this: Local) -> Result<i32> { … } } }`
macro_rules! natives {
    ($($class:literal {$(
        $(#[doc = $doc:literal])*
        fn $($name:ident)|+ ($thread:pat $(, $arg:tt: $ty:ty)* $(,)?) -> Result<$result:ty> $body:block
    )*})*) => {
        pub(crate) const NATIVES: $crate::builtin::table::Table = &[$(($class, &[$((
            concat!($(stringify!($name), " "),+),
            |thread, _, _args| {
                #[inline(always)]
                #[allow(clippy::too_many_arguments)]
                fn body($thread: &cortado_runtime::Thread $(, $arg: $ty)*) -> cortado_runtime::Result<$result> $body
                let mut _args = _args.iter().copied();
                let result = body(thread $(, <$ty as $crate::builtin::table::FromValue>::from_value(
                    thread,
                    _args.next().expect("a builtin takes no more arguments than its method"),
                )?)*)?;
                $crate::builtin::table::IntoValue::into_value(result, thread)
            },
        )),*])),*];
    };
}
pub(crate) use natives;

/// An argument of a builtin. Where the type has no room for `null`, that is a `NullPointerException`.
pub(crate) trait FromValue: Sized {
    fn from_value(thread: &Thread, value: Value) -> Result<Self>;
}

/// A result of a builtin.
pub(crate) trait IntoValue {
    fn into_value(self, thread: &Thread) -> Result<Value>;
}

macro_rules! conversions {
    ($($ty:ty: |$thread:pat_param, $value:ident| $from:expr, $into:expr;)*) => {$(
        impl FromValue for $ty {
            #[inline]
            fn from_value($thread: &Thread, $value: Value) -> Result<Self> {
                Ok($from)
            }
        }

        impl IntoValue for $ty {
            #[inline]
            fn into_value(self, $thread: &Thread) -> Result<Value> {
                let $value = self;
                Ok($into)
            }
        }
    )*};
}

conversions! {
    Value: |_, value| value, value;
    bool: |_, value| value.int() != 0, value.into();
    i32: |_, value| value.int(), value.into();
    i64: |_, value| value.long(), value.into();
    f32: |_, value| value.float(), value.into();
    f64: |_, value| value.double(), value.into();
    Local: |_thread, value| _thread.non_null(value.reference())?, value.into();
    ClassRef: |thread, value| Local::from_value(thread, value)?.mirrored_class(), value.mirror(thread)?.into();
    String: |thread, value| Local::from_value(thread, value)?.text(), thread.new_string(&value)?.into();
}

impl IntoValue for () {
    #[inline]
    fn into_value(self, _: &Thread) -> Result<Value> {
        Ok(Value::Void)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    #[inline]
    fn from_value(thread: &Thread, value: Value) -> Result<Self> {
        value.reference().map(|_| T::from_value(thread, value)).transpose()
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    #[inline]
    fn into_value(self, thread: &Thread) -> Result<Value> {
        self.map_or(Ok(Value::NULL), |result| result.into_value(thread))
    }
}
