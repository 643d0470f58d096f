//! The outline of a class file (JVMS 4.1): its header, its members and where their attributes lie.
//!
//! Parsing checks that the outline fills the bytes exactly and that each index in it names an entry of the right sort.

use bytes::Bytes;

use crate::error::require;
use crate::reader::Reader;
use crate::{AccessFlags, Attributes, ConstantPool, FormatError, PoolIndex, Release, Version};

const MAGIC: u32 = 0xCAFE_BABE;

#[derive(Clone, Debug)]
pub struct ClassFile {
    pub version: Version,
    pub pool: ConstantPool,
    pub access: AccessFlags,
    pub this_class: PoolIndex,
    pub super_class: Option<PoolIndex>,
    pub fields: Box<[Member]>,
    pub methods: Box<[Member]>,
    /// What follows the constant pool. The pool has its own copy of the rest.
    pub(crate) body: Box<[u8]>,
    size: u32,
    interfaces: Position,
    pub(crate) attributes: Position,
    /// Where each bootstrap method starts.
    pub(crate) bootstrap_methods: Box<[Position]>,
}

/// A field or a method.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub access: AccessFlags,
    pub name: PoolIndex,
    pub descriptor: PoolIndex,
    pub(crate) attributes: Position,
}

/// An offset into a class's body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position(pub u32);

impl Position {
    /// Where a reader of some part of `bytes` stands.
    pub fn of(reader: Reader<'_>, bytes: &[u8]) -> Self {
        Self((reader.0.as_ptr().addr() - bytes.as_ptr().addr()) as u32)
    }
}

impl ClassFile {
    pub fn parse(bytes: Bytes) -> Result<Self, FormatError> {
        require!(u32::try_from(bytes.len()).is_ok(), "Class file of {} bytes is too large", bytes.len());
        let mut reader = Reader(&bytes);
        let version = parse_header(&mut reader)?;
        let pool = ConstantPool::parse(&mut reader, version)?;
        let body = reader.0;
        let access = AccessFlags::of_class(reader.u16()?, version);
        let this_class = reader.index()?;
        let super_class = PoolIndex::optional(reader.u16()?);
        let interfaces = Position::of(reader, body);
        for class in [this_class].into_iter().chain(super_class).chain(reader.table()?.indices()) {
            require!(pool.class_name(class).is_some(), "Constant pool entry {} is not a class", class.0);
        }
        let fields = parse_members(&mut reader, &pool, body)?;
        let methods = parse_members(&mut reader, &pool, body)?;
        let attributes = Position::of(reader, body);
        Attributes::skip(&mut reader)?;
        require!(reader.0.is_empty(), "Extra bytes at the end of class file");
        let mut class = Self {
            version,
            pool,
            access,
            this_class,
            super_class,
            fields,
            methods,
            body: body.into(),
            size: bytes.len() as u32,
            interfaces,
            attributes,
            bootstrap_methods: Box::default(),
        };
        class.find_bootstrap_methods();
        Ok(class)
    }

    /// Parses untrusted bytes and [checks their format](Self::check_format). A version that the release does not
    /// support is reported before anything else, as its format is unknown.
    pub fn parse_checked(bytes: Bytes, release: Release) -> Result<Self, FormatError> {
        release.check(parse_header(&mut Reader(&bytes))?)?;
        let class = Self::parse(bytes)?;
        class.check_format(release)?;
        Ok(class)
    }

    /// The number of bytes that the class was parsed from.
    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// Where in those bytes some code or an attribute of this class lies.
    pub fn offset_of(&self, part: &[u8]) -> usize {
        self.size() - (self.body.as_ptr_range().end.addr() - part.as_ptr().addr())
    }

    pub fn name(&self) -> &str {
        self.pool.class_name(self.this_class).unwrap_or_default()
    }

    /// Whether a `CONSTANT_Class` has this class's own name.
    pub fn names_itself(&self, index: PoolIndex) -> bool {
        self.pool.class_name(index) == Some(self.name())
    }

    pub fn super_name(&self) -> Option<&str> {
        self.pool.class_name(self.super_class?)
    }

    pub fn interfaces(&self) -> impl ExactSizeIterator<Item = PoolIndex> {
        self.reader_at(self.interfaces).table().unwrap_or_default().indices()
    }

    pub fn interface_names(&self) -> impl Iterator<Item = &str> {
        self.interfaces().filter_map(|interface| self.pool.class_name(interface))
    }

    #[inline]
    pub fn member_name(&self, member: &Member) -> &str {
        self.pool.text(member.name)
    }

    #[inline]
    pub fn member_descriptor(&self, member: &Member) -> &str {
        self.pool.text(member.descriptor)
    }

    /// A method's flags, without those that a class initialiser ignores (JVMS 4.6).
    #[inline]
    pub fn method_access(&self, method: &Member) -> AccessFlags {
        if self.member_name(method) == "<clinit>" { AccessFlags::STATIC } else { method.access }
    }

    /// The attributes of the class itself.
    pub fn attributes(&self) -> Attributes<'_> {
        Attributes::new(self.reader_at(self.attributes), &self.pool)
    }

    #[inline]
    pub fn member_attributes(&self, member: &Member) -> Attributes<'_> {
        Attributes::new(self.reader_at(member.attributes), &self.pool)
    }

    #[inline]
    pub(crate) fn reader_at(&self, position: Position) -> Reader<'_> {
        Reader(self.body.get(position.0 as usize..).unwrap_or_default())
    }
}

fn parse_header(reader: &mut Reader<'_>) -> Result<Version, FormatError> {
    let (magic, minor, major) = (reader.u32()?, reader.u16()?, reader.u16()?);
    require!(magic == MAGIC, "Incompatible magic value {magic}");
    let version = Version { major, minor };
    if !version.is_known() {
        return Err(FormatError::unsupported_version(format!("Unsupported class file version {version}")));
    }
    Ok(version)
}

fn parse_members(reader: &mut Reader<'_>, pool: &ConstantPool, bytes: &[u8]) -> Result<Box<[Member]>, FormatError> {
    let count = reader.u16()?;
    let mut members = Vec::with_capacity(count.into());
    for _ in 0..count {
        let access = AccessFlags::from_bits_retain(reader.u16()?);
        let (name, descriptor) = (reader.index()?, reader.index()?);
        for index in [name, descriptor] {
            require!(pool.utf8(index).is_some(), "Constant pool entry {} is not a name or a descriptor", index.0);
        }
        members.push(Member { access, name, descriptor, attributes: Position::of(*reader, bytes) });
        Attributes::skip(reader)?;
    }
    Ok(members.into())
}
