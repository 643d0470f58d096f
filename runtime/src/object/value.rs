//! A Java value as Rust code holds it.

use super::ObjRef;
use crate::{Kind, Local, Thread};

/// An argument, a result, or the contents of a field. `boolean`, `byte`, `char` and `short` are `Int`s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ref(Option<Local>),
}

macro_rules! conversions {
    ($($accessor:ident: $variant:ident($ty:ty);)*) => {$(
        impl From<$ty> for Value {
            #[inline]
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        }

        impl Value {
            /// # Panics
            /// If the value is of another kind.
            #[inline]
            #[track_caller]
            pub fn $accessor(self) -> $ty {
                match self {
                    Self::$variant(value) => value,
                    other => panic!("expected {}, found {other:?}", stringify!($variant)),
                }
            }
        }
    )*};
}

conversions! {
    int: Int(i32);
    long: Long(i64);
    float: Float(f32);
    double: Double(f64);
    reference: Ref(Option<Local>);
}

impl From<Local> for Value {
    #[inline]
    fn from(object: Local) -> Self {
        Self::Ref(Some(object))
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        Self::Int(value.into())
    }
}

impl From<()> for Value {
    #[inline]
    fn from((): ()) -> Self {
        Self::Void
    }
}

impl Value {
    pub const NULL: Self = Self::Ref(None);

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Void => None,
            Self::Int(_) => Some(Kind::Int),
            Self::Long(_) => Some(Kind::Long),
            Self::Float(_) => Some(Kind::Float),
            Self::Double(_) => Some(Kind::Double),
            Self::Ref(_) => Some(Kind::Ref),
        }
    }

    /// The value in a register.
    ///
    /// # Safety
    /// For `Kind::Ref`, `bits` must be 0 or an object's present address.
    #[inline]
    pub unsafe fn from_bits(thread: &Thread, kind: Kind, bits: u64) -> Self {
        match kind {
            Kind::Int => Self::Int(bits as i32),
            Kind::Long => Self::Long(bits as i64),
            Kind::Float => Self::Float(f32::from_bits(bits as u32)),
            Kind::Double => Self::Double(f64::from_bits(bits)),
            // SAFETY: the caller's promise.
            Kind::Ref => Self::Ref(unsafe { ObjRef::from_bits(bits) }.map(|object| thread.root(object))),
        }
    }

    /// The contents of a register that holds the value. An object's address lasts until the next safepoint.
    #[inline]
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => u64::from(value as u32),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Ref(object) => ObjRef::to_bits(object.map(Local::get)),
        }
    }
}
