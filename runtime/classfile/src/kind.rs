//! The two ways in which the machine classifies values (JVMS 2.11.1).

/// A computational type: what a local variable or an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Int, Self::Long, Self::Float, Self::Double, Self::Ref];

    /// The kind of a field descriptor, by its first character. `V` has none.
    #[inline]
    pub const fn from_descriptor(descriptor: &str) -> Option<Self> {
        match Storage::from_descriptor(descriptor) {
            Some(storage) => Some(storage.kind()),
            None => None,
        }
    }

    /// How many local variables, or words of the operand stack, a value takes in bytecode.
    #[inline]
    pub const fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    /// The storage that holds every value of this kind.
    #[inline]
    pub const fn storage(self) -> Storage {
        match self {
            Self::Int => Storage::Int,
            Self::Long => Storage::Long,
            Self::Float => Storage::Float,
            Self::Double => Storage::Double,
            Self::Ref => Storage::Ref,
        }
    }

    #[inline]
    pub const fn name(self) -> &'static str {
        self.storage().name()
    }
}

/// What a field or an array element holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Storage {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Storage {
    pub const ALL: [Self; 9] = [
        Self::Boolean,
        Self::Byte,
        Self::Char,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::Ref,
    ];

    /// The storage of a field descriptor, by its first character. `V` has none.
    #[inline]
    pub const fn from_descriptor(descriptor: &str) -> Option<Self> {
        Some(match descriptor.as_bytes() {
            [b'Z', ..] => Self::Boolean,
            [b'B', ..] => Self::Byte,
            [b'C', ..] => Self::Char,
            [b'S', ..] => Self::Short,
            [b'I', ..] => Self::Int,
            [b'J', ..] => Self::Long,
            [b'F', ..] => Self::Float,
            [b'D', ..] => Self::Double,
            [b'L' | b'[', ..] => Self::Ref,
            _ => return None,
        })
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Ref => Kind::Ref,
        }
    }

    /// The size in bytes. References are compressed to 32 bits.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float | Self::Ref => 4,
            Self::Long | Self::Double => 8,
        }
    }

    /// The first character of a descriptor, `L` for a reference.
    #[inline]
    pub const fn descriptor(self) -> char {
        b"ZBCSIJFDL"[self as usize] as char
    }

    /// The keyword of a primitive type, or `reference`.
    #[inline]
    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "reference"][self as usize]
    }
}
