//! The constant pool (JVMS 4.4).
//!
//! Parsing checks that each entry refers only to entries of the right sort, so every entry can be read.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::error::require;
use crate::reader::Reader;
use crate::{FormatError, Kind, Version, text};

/// A position in a constant pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PoolIndex(pub u16);

impl PoolIndex {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Attributes write 0 for "no entry".
    pub(crate) fn optional(index: u16) -> Option<Self> {
        (index != 0).then_some(Self(index))
    }
}

impl fmt::Display for PoolIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a str),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(&'a str),
    String(&'a str),
    Field(MemberRef<'a>),
    Method(MemberRef<'a>),
    InterfaceMethod(MemberRef<'a>),
    NameAndType { name: &'a str, descriptor: &'a str },
    MethodHandle { kind: ReferenceKind, member: PoolIndex },
    MethodType(&'a str),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(&'a str),
    Package(&'a str),
}

impl Constant<'_> {
    /// The byte with which the entry starts in a class file.
    pub fn tag(self) -> u8 {
        match self {
            Self::Utf8(_) => 1,
            Self::Integer(_) => 3,
            Self::Float(_) => 4,
            Self::Long(_) => 5,
            Self::Double(_) => 6,
            Self::Class(_) => 7,
            Self::String(_) => 8,
            Self::Field(_) => 9,
            Self::Method(_) => 10,
            Self::InterfaceMethod(_) => 11,
            Self::NameAndType { .. } => 12,
            Self::MethodHandle { .. } => 15,
            Self::MethodType(_) => 16,
            Self::Dynamic(_) => 17,
            Self::InvokeDynamic(_) => 18,
            Self::Module(_) => 19,
            Self::Package(_) => 20,
        }
    }

    /// The kind of value that `ldc` or `ldc2_w` pushes, if the constant is loadable (JVMS 4.4).
    pub fn loaded_kind(self) -> Option<Kind> {
        match self {
            Self::Integer(_) => Some(Kind::Int),
            Self::Long(_) => Some(Kind::Long),
            Self::Float(_) => Some(Kind::Float),
            Self::Double(_) => Some(Kind::Double),
            Self::Class(_) | Self::String(_) | Self::MethodHandle { .. } | Self::MethodType(_) => Some(Kind::Ref),
            Self::Dynamic(constant) => Kind::from_descriptor(constant.descriptor),
            _ => None,
        }
    }
}

/// A symbolic reference to a field or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class: PoolIndex,
    pub class_name: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
}

/// A dynamic constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// The argument for [`ClassFile::bootstrap_method`](crate::ClassFile::bootstrap_method).
    pub bootstrap: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
}

/// What a method handle does with its member (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub const ALL: [Self; 9] = {
        use ReferenceKind::*;
        [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ]
    };

    pub fn from_u8(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number).checked_sub(1)?).copied()
    }

    pub const fn is_field(self) -> bool {
        self as u8 <= Self::PutStatic as u8
    }
}

/// A constant as the file has it, with indices in place of what they lead to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry {
    /// Index 0.
    Unusable,
    /// The length and the start of a part of [`ConstantPool::text`].
    Utf8(Length, u32),
    Integer(u32),
    Float(u32),
    Long(u32),
    Double(u32),
    /// Follows a `long` or a `double`, which has the high half.
    LowHalf(u32),
    Class(PoolIndex),
    String(PoolIndex),
    Field(PoolIndex, PoolIndex),
    Method(PoolIndex, PoolIndex),
    InterfaceMethod(PoolIndex, PoolIndex),
    NameAndType(PoolIndex, PoolIndex),
    MethodHandle(u8, PoolIndex),
    MethodType(PoolIndex),
    Dynamic(u16, PoolIndex),
    InvokeDynamic(u16, PoolIndex),
    Module(PoolIndex),
    Package(PoolIndex),
}

const _: () = assert!(size_of::<Entry>() == 8);

/// Decoding at most doubles a text, so 24 bits hold its length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Length([u8; 3]);

impl Length {
    fn new(length: usize) -> Self {
        let [low, middle, high, _] = (length as u32).to_le_bytes();
        Self([low, middle, high])
    }

    #[inline]
    fn from(self, start: u32) -> Range<usize> {
        let [low, middle, high] = self.0;
        start as usize..start as usize + u32::from_le_bytes([low, middle, high, 0]) as usize
    }
}

#[derive(Clone, Debug)]
pub struct ConstantPool {
    entries: Box<[Entry]>,
    /// Holds every `CONSTANT_Utf8`, decoded.
    text: Cow<'static, str>,
}

impl ConstantPool {
    pub(crate) fn parse(reader: &mut Reader<'_>, version: Version) -> Result<Self, FormatError> {
        let count = usize::from(reader.u16()?);
        require!(count > 0, "Illegal constant pool size 0");
        let mut entries = Vec::with_capacity(count);
        let mut raw_text = Vec::with_capacity(reader.0.len().min(count * 32));
        entries.push(Entry::Unusable);
        while entries.len() < count {
            let entry = match reader.u8()? {
                1 => {
                    let (start, length) = (raw_text.len(), reader.u16()?);
                    raw_text.extend_from_slice(reader.bytes(length.into())?);
                    Entry::Utf8(Length::new(length.into()), start as u32)
                }
                3 => Entry::Integer(reader.u32()?),
                4 => Entry::Float(reader.u32()?),
                5 => Entry::Long(reader.u32()?),
                6 => Entry::Double(reader.u32()?),
                7 => Entry::Class(reader.index()?),
                8 => Entry::String(reader.index()?),
                9 => Entry::Field(reader.index()?, reader.index()?),
                10 => Entry::Method(reader.index()?, reader.index()?),
                11 => Entry::InterfaceMethod(reader.index()?, reader.index()?),
                12 => Entry::NameAndType(reader.index()?, reader.index()?),
                15 => Entry::MethodHandle(reader.u8()?, reader.index()?),
                16 => Entry::MethodType(reader.index()?),
                17 => Entry::Dynamic(reader.u16()?, reader.index()?),
                18 => Entry::InvokeDynamic(reader.u16()?, reader.index()?),
                19 => Entry::Module(reader.index()?),
                20 => Entry::Package(reader.index()?),
                tag => return Err(FormatError::malformed(format!("Unknown constant tag {tag}"))),
            };
            entries.push(entry);
            if matches!(entry, Entry::Long(_) | Entry::Double(_)) {
                entries.push(Entry::LowHalf(reader.u32()?));
            }
        }
        require!(entries.len() == count, "Invalid constant pool entry {}", count - 1);
        let text = decode_text(raw_text, &mut entries, version)
            .ok_or_else(|| FormatError::malformed("Illegal UTF8 string in constant pool".into()))?;
        let pool = Self { entries: entries.into(), text: text.into() };
        for (index, &entry) in pool.entries.iter().enumerate() {
            require!(pool.is_well_formed(entry), "Constant pool entry {index} refers to an entry of the wrong type");
        }
        Ok(pool)
    }

    fn is_well_formed(&self, entry: Entry) -> bool {
        use Entry::*;
        let is_utf8 = |index| matches!(self.entry(index), Utf8(..));
        match entry {
            Unusable | Utf8(..) | Integer(_) | Float(_) | Long(_) | Double(_) | LowHalf(_) => true,
            Class(text) | String(text) | MethodType(text) | Module(text) | Package(text) => is_utf8(text),
            NameAndType(name, descriptor) => is_utf8(name) && is_utf8(descriptor),
            Field(class, member) | Method(class, member) | InterfaceMethod(class, member) => {
                matches!((self.entry(class), self.entry(member)), (Class(_), NameAndType(..)))
            }
            Dynamic(_, site) | InvokeDynamic(_, site) => matches!(self.entry(site), NameAndType(..)),
            MethodHandle(kind, member) => ReferenceKind::from_u8(kind).is_some_and(|kind| match self.entry(member) {
                Field(..) => kind.is_field(),
                Method(..) | InterfaceMethod(..) => !kind.is_field(),
                _ => false,
            }),
        }
    }

    /// The `constant_pool_count`: one more than the highest index.
    #[expect(clippy::len_without_is_empty, reason = "index 0 always counts")]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The `CONSTANT_Utf8` entries, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (1..self.len() as u16).filter_map(|index| self.utf8(PoolIndex(index)))
    }

    /// Gives up the pool's own texts for those in `shared`, where they start at `starts`, in order.
    pub fn share_texts(&mut self, shared: &'static str, starts: impl IntoIterator<Item = u32>) {
        let own = self.entries.iter_mut().filter_map(|entry| match entry {
            Entry::Utf8(_, start) => Some(start),
            _ => None,
        });
        own.zip(starts).for_each(|(own, start)| *own = start);
        self.text = shared.into();
    }

    /// The usable entries, in order.
    pub fn iter(&self) -> impl Iterator<Item = (PoolIndex, Constant<'_>)> {
        (1..self.len() as u16).map(PoolIndex).filter_map(|index| Some((index, self.get(index)?)))
    }

    #[inline]
    pub fn get(&self, index: PoolIndex) -> Option<Constant<'_>> {
        let dynamic = |bootstrap, site| {
            self.name_and_type(site).map(|(name, descriptor)| DynamicRef { bootstrap, name, descriptor })
        };
        Some(match self.entry(index) {
            Entry::Unusable | Entry::LowHalf(_) => return None,
            Entry::Utf8(..) => Constant::Utf8(self.utf8(index)?),
            Entry::Integer(bits) => Constant::Integer(bits as i32),
            Entry::Float(bits) => Constant::Float(f32::from_bits(bits)),
            Entry::Long(high) => Constant::Long(self.with_low_half(index, high)? as i64),
            Entry::Double(high) => Constant::Double(f64::from_bits(self.with_low_half(index, high)?)),
            Entry::Class(name) => Constant::Class(self.utf8(name)?),
            Entry::String(text) => Constant::String(self.utf8(text)?),
            Entry::Field(..) => Constant::Field(self.member(index)?),
            Entry::Method(..) => Constant::Method(self.member(index)?),
            Entry::InterfaceMethod(..) => Constant::InterfaceMethod(self.member(index)?),
            Entry::NameAndType(..) => {
                let (name, descriptor) = self.name_and_type(index)?;
                Constant::NameAndType { name, descriptor }
            }
            Entry::MethodHandle(kind, member) => Constant::MethodHandle { kind: ReferenceKind::from_u8(kind)?, member },
            Entry::MethodType(descriptor) => Constant::MethodType(self.utf8(descriptor)?),
            Entry::Dynamic(bootstrap, site) => Constant::Dynamic(dynamic(bootstrap, site)?),
            Entry::InvokeDynamic(bootstrap, site) => Constant::InvokeDynamic(dynamic(bootstrap, site)?),
            Entry::Module(name) => Constant::Module(self.utf8(name)?),
            Entry::Package(name) => Constant::Package(self.utf8(name)?),
        })
    }

    #[inline]
    pub fn utf8(&self, index: PoolIndex) -> Option<&str> {
        let Entry::Utf8(length, start) = self.entry(index) else { return None };
        self.text.get(length.from(start))
    }

    #[inline]
    pub fn class_name(&self, index: PoolIndex) -> Option<&str> {
        let Entry::Class(name) = self.entry(index) else { return None };
        self.utf8(name)
    }

    /// A reference to a field, a method or an interface method.
    #[inline]
    pub fn member(&self, index: PoolIndex) -> Option<MemberRef<'_>> {
        let (Entry::Field(class, member) | Entry::Method(class, member) | Entry::InterfaceMethod(class, member)) =
            self.entry(index)
        else {
            return None;
        };
        let (name, descriptor) = self.name_and_type(member)?;
        Some(MemberRef { class, class_name: self.class_name(class)?, name, descriptor })
    }

    /// Where a member reference or a dynamic entry has its name and descriptor.
    pub fn name_and_type_index(&self, index: PoolIndex) -> Option<PoolIndex> {
        match self.entry(index) {
            Entry::Field(_, at) | Entry::Method(_, at) | Entry::InterfaceMethod(_, at) => Some(at),
            Entry::Dynamic(_, at) | Entry::InvokeDynamic(_, at) => Some(at),
            _ => None,
        }
    }

    #[inline]
    pub fn name_and_type(&self, index: PoolIndex) -> Option<(&str, &str)> {
        let (name, descriptor) = self.name_and_type_texts(index)?;
        self.utf8(name).zip(self.utf8(descriptor))
    }

    /// Where a `NameAndType` has its two texts.
    #[inline]
    pub(crate) fn name_and_type_texts(&self, index: PoolIndex) -> Option<(PoolIndex, PoolIndex)> {
        let Entry::NameAndType(name, descriptor) = self.entry(index) else { return None };
        Some((name, descriptor))
    }

    /// The text at an index that parsing has found to hold one.
    #[inline]
    pub(crate) fn text(&self, index: PoolIndex) -> &str {
        self.utf8(index).unwrap_or_default()
    }

    fn with_low_half(&self, index: PoolIndex, high: u32) -> Option<u64> {
        let &Entry::LowHalf(low) = self.entries.get(index.index() + 1)? else { return None };
        Some(u64::from(high) << 32 | u64::from(low))
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (PoolIndex, Entry)> {
        self.entries.iter().enumerate().map(|(index, &entry)| (PoolIndex(index as u16), entry))
    }

    #[inline]
    pub(crate) fn entry(&self, index: PoolIndex) -> Entry {
        self.entries.get(index.index()).copied().unwrap_or(Entry::Unusable)
    }
}

/// Decodes the joined bytes of the `Utf8` entries, moving their ranges if the decoded text is spelled differently.
fn decode_text(mut raw: Vec<u8>, entries: &mut [Entry], version: Version) -> Option<String> {
    if text::is_plain(&raw) {
        raw.shrink_to_fit();
        return String::from_utf8(raw).ok();
    }
    let mut decoded = String::with_capacity(raw.len());
    for entry in entries {
        if let Entry::Utf8(length, start) = *entry {
            let text = text::decode(&raw[length.from(start)], version.major < Version::JAVA_1_4)?;
            *entry = Entry::Utf8(Length::new(text.len()), u32::try_from(decoded.len()).ok()?);
            decoded += &text;
        }
    }
    Some(decoded)
}
