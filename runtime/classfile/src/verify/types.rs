//! Verification types (JVMS 4.10.1.2).

use std::num::NonZeroU64;

use crate::{Kind, Storage};

/// What one slot holds. A `long` or a `double` is followed by its [`Type::SECOND_HALF`].
///
/// The verifier mostly copies and compares these, so each is one word: a [`Sort`], the number of dimensions in the
/// next byte, and in the high half the detail that the sort calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Type(NonZeroU64);

#[derive(Clone, Copy)]
enum Sort {
    /// With a position in [`PLAIN_NAMES`].
    Plain = 1,
    /// With the offset of the `new`.
    Uninitialized,
    UninitializedThis,
    /// With the offset of the subroutine.
    ReturnAddress,
    Null,
    /// A class or an array of one, with its [`Name`].
    Object,
    /// An array of a primitive type, with its [`Storage`].
    Primitives,
}

const PLAIN_NAMES: [&str; 6] = ["long", "double", "int", "float", "half of a long or double", "an unusable value"];

/// A class or an interface: a position in a class's [`Types`](super::table::Types).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(pub u32);

impl Name {
    pub const OBJECT: Self = Self(0);
    pub const THROWABLE: Self = Self(1);
    const CLONEABLE: Self = Self(2);
    const SERIALIZABLE: Self = Self(3);
    pub const WELL_KNOWN: [&str; 4] =
        ["java/lang/Object", "java/lang/Throwable", "java/lang/Cloneable", "java/io/Serializable"];

    pub fn is_array_interface(self) -> bool {
        matches!(self, Self::CLONEABLE | Self::SERIALIZABLE)
    }
}

impl Type {
    pub const LONG: Self = Self::new(Sort::Plain, 0, 0);
    pub const DOUBLE: Self = Self::new(Sort::Plain, 0, 1);
    pub const INT: Self = Self::new(Sort::Plain, 0, 2);
    pub const FLOAT: Self = Self::new(Sort::Plain, 0, 3);
    pub const SECOND_HALF: Self = Self::new(Sort::Plain, 0, 4);
    pub const TOP: Self = Self::new(Sort::Plain, 0, 5);
    pub const NULL: Self = Self::new(Sort::Null, 0, 0);
    pub const UNINITIALIZED_THIS: Self = Self::new(Sort::UninitializedThis, 0, 0);
    pub const OBJECT: Self = Self::object(0, Name::OBJECT);
    pub const THROWABLE: Self = Self::object(0, Name::THROWABLE);

    #[inline]
    const fn new(sort: Sort, dimensions: u8, detail: u32) -> Self {
        Self(NonZeroU64::new(sort as u64 | (dimensions as u64) << 8 | (detail as u64) << 32).expect("no sort is 0"))
    }

    #[inline]
    fn detail(self, sort: Sort) -> Option<u32> {
        (self.0.get() as u8 == sort as u8).then_some((self.0.get() >> 32) as u32)
    }

    /// A class, or an array of it with this many dimensions.
    #[inline]
    pub const fn object(dimensions: u8, name: Name) -> Self {
        Self::new(Sort::Object, dimensions, name.0)
    }

    #[inline]
    pub fn name(self) -> Option<Name> {
        self.detail(Sort::Object).map(Name)
    }

    #[inline]
    pub fn primitives(dimensions: u8, element: Storage) -> Self {
        Self::new(Sort::Primitives, dimensions, element as u32)
    }

    #[inline]
    pub fn uninitialized(made_at: u16) -> Self {
        Self::new(Sort::Uninitialized, 0, made_at.into())
    }

    /// The offset of the `new` that made an uninitialised object.
    #[inline]
    pub fn made_at(self) -> Option<u16> {
        self.detail(Sort::Uninitialized).map(|offset| offset as u16)
    }

    pub fn return_address(subroutine: u16) -> Self {
        Self::new(Sort::ReturnAddress, 0, subroutine.into())
    }

    /// The offset of the subroutine that a return address is from.
    #[inline]
    pub fn subroutine(self) -> Option<u16> {
        self.detail(Sort::ReturnAddress).map(|offset| offset as u16)
    }

    /// The type of a number, or for references `null`, which all of them accept.
    #[inline]
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::INT,
            Kind::Long => Self::LONG,
            Kind::Float => Self::FLOAT,
            Kind::Double => Self::DOUBLE,
            Kind::Ref => Self::NULL,
        }
    }

    #[inline]
    pub fn slots(self) -> usize {
        if matches!(self, Self::LONG | Self::DOUBLE) { 2 } else { 1 }
    }

    /// The contents of the one or two slots that a value of this type fills.
    #[inline]
    pub fn halves(self) -> impl Iterator<Item = Self> {
        [self, Self::SECOND_HALF].into_iter().take(self.slots())
    }

    #[inline]
    pub fn is_uninitialized(self) -> bool {
        self == Self::UNINITIALIZED_THIS || self.made_at().is_some()
    }

    #[inline]
    pub fn is_initialized_reference(self) -> bool {
        self.0.get() as u8 >= Sort::Null as u8
    }

    #[inline]
    pub fn dimensions(self) -> u8 {
        (self.0.get() >> 8) as u8
    }

    fn with_dimensions(self, dimensions: u8) -> Option<Self> {
        match self.name() {
            Some(name) => Some(Self::object(dimensions, name)),
            None => self
                .detail(Sort::Primitives)
                .filter(|_| dimensions > 0)
                .map(|it| Self::new(Sort::Primitives, dimensions, it)),
        }
    }

    /// `None` if that would be too many dimensions.
    pub fn array(self) -> Option<Self> {
        self.with_dimensions(self.dimensions().checked_add(1)?)
    }

    /// The elements of an array of references.
    pub fn component(self) -> Option<Self> {
        if self == Self::NULL { Some(self) } else { self.with_dimensions(self.dimensions().checked_sub(1)?) }
    }

    /// The type in words, for an error.
    pub fn describe(self, class_name: impl FnOnce(Name) -> String) -> String {
        let element = match self {
            Type::NULL => "null".into(),
            Type::UNINITIALIZED_THIS => "uninitialized this".into(),
            _ if let Some(name) = self.name() => class_name(name),
            _ if let Some(offset) = self.made_at() => format!("the uninitialized object from offset {offset}"),
            _ if let Some(plain) = self.detail(Sort::Plain) => PLAIN_NAMES[plain as usize].into(),
            _ if let Some(element) = self.detail(Sort::Primitives) => Storage::ALL[element as usize].name().into(),
            _ => "a return address".into(),
        };
        element + &"[]".repeat(self.dimensions().into())
    }
}
