//! The attributes of classes, members and record components (JVMS 4.7), decoded when asked for.
//!
//! An attribute that is cut short, or that is newer than its class file, reads as absent.

use crate::class::Position;
use crate::reader::{Reader, Table, Truncated};
use crate::{AccessFlags, ClassFile, Code, ConstantPool, Member, PoolIndex, Version};

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// `None` if the pool has no text at the name's index.
    pub name: Option<&'a str>,
    pub data: &'a [u8],
}

/// The attributes of one class, field, method, body or record component.
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a> {
    table: Reader<'a>,
    pool: &'a ConstantPool,
}

/// The attributes that reflection parses for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationSort {
    Declaration,
    Parameter,
    Type,
    /// The default value of an annotation interface's element.
    Default,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: PoolIndex,
    pub arguments: Vec<PoolIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    pub inner: PoolIndex,
    /// `None` for a local or anonymous class.
    pub outer: Option<PoolIndex>,
    /// `None` for an anonymous class.
    pub simple_name: Option<&'a str>,
    pub access: AccessFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    pub class: PoolIndex,
    /// The name and descriptor, or `None` for a class in an initialiser.
    pub method: Option<(&'a str, &'a str)>,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordComponent<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    /// Not checked by the format checks: reflection reports a bad index when it meets one.
    pub name: Option<PoolIndex>,
    pub access: AccessFlags,
}

impl<'a> Attributes<'a> {
    pub(crate) fn new(table: Reader<'a>, pool: &'a ConstantPool) -> Self {
        Self { table, pool }
    }

    /// Moves past a table of attributes.
    #[inline]
    pub(crate) fn skip(reader: &mut Reader<'_>) -> Result<(), Truncated> {
        (0..reader.u16()?).try_for_each(|_| reader.u16().and_then(|_| reader.block()).map(drop))
    }

    /// Takes a table of attributes from a reader.
    pub(crate) fn read(reader: &mut Reader<'a>, pool: &'a ConstantPool) -> Result<Self, Truncated> {
        let table = *reader;
        Self::skip(reader)?;
        Ok(Self { table, pool })
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Attribute<'a>> {
        let Self { mut table, pool } = self;
        let count = table.u16().unwrap_or(0);
        (0..count)
            .map_while(move |_| Some(Attribute { name: pool.utf8(table.index().ok()?), data: table.block().ok()? }))
    }

    /// The contents of the first attribute with this name.
    #[inline(always)]
    pub fn get(self, name: &str) -> Option<&'a [u8]> {
        self.iter().find(|attribute| attribute.name == Some(name)).map(|attribute| attribute.data)
    }

    /// The generic signature.
    pub fn signature(self) -> Option<&'a str> {
        self.pool.utf8(self.index("Signature")?)
    }

    /// The raw bytes of the run-time visible annotations of one sort.
    pub fn annotations(self, sort: AnnotationSort) -> Option<&'a [u8]> {
        self.get(match sort {
            AnnotationSort::Declaration => "RuntimeVisibleAnnotations",
            AnnotationSort::Parameter => "RuntimeVisibleParameterAnnotations",
            AnnotationSort::Type => "RuntimeVisibleTypeAnnotations",
            AnnotationSort::Default => "AnnotationDefault",
        })
    }

    /// The descriptors of the run-time visible annotations.
    pub fn annotation_types(self) -> impl Iterator<Item = &'a str> {
        let mut reader = Reader(self.annotations(AnnotationSort::Declaration).unwrap_or_default());
        let count = reader.u16().unwrap_or(0);
        (0..count).map_while(move |_| {
            let descriptor = self.pool.utf8(reader.index().ok()?)?;
            skip_annotation_elements(&mut reader).ok()?;
            Some(descriptor)
        })
    }

    fn index(self, name: &str) -> Option<PoolIndex> {
        Reader(self.get(name)?).index().ok()
    }

    fn table<const N: usize>(self, name: &str) -> Option<Table<'a, N>> {
        Reader(self.get(name)?).table().ok()
    }
}

/// Moves past an annotation's element-value pairs. They nest as deeply as the file likes, so this does not recurse.
fn skip_annotation_elements(reader: &mut Reader<'_>) -> Result<(), Truncated> {
    let mut enclosing = Vec::new();
    let (mut remaining, mut named) = (reader.u16()?, true);
    loop {
        while remaining == 0 {
            let Some(outer) = enclosing.pop() else { return Ok(()) };
            (remaining, named) = outer;
        }
        remaining -= 1;
        if named {
            reader.index()?;
        }
        let tag = reader.u8()?;
        let first = reader.u16()?;
        match tag {
            b'e' => _ = reader.index()?,
            b'@' | b'[' => {
                enclosing.push((remaining, named));
                (remaining, named) = if tag == b'@' { (reader.u16()?, true) } else { (first, false) };
            }
            _ => {}
        }
    }
}

impl ClassFile {
    pub fn source_file(&self) -> Option<&str> {
        self.pool.utf8(self.attributes().index("SourceFile")?)
    }

    /// The class's generic signature. Members and record components have [`Attributes::signature`].
    pub fn signature(&self) -> Option<&str> {
        self.attributes_since(Version::JAVA_5)?.signature()
    }

    pub fn nest_host(&self) -> Option<PoolIndex> {
        self.attributes_since(Version::JAVA_11)?.index("NestHost")
    }

    pub fn nest_members(&self) -> Vec<PoolIndex> {
        let members = self.attributes_since(Version::JAVA_11).and_then(|attributes| attributes.table("NestMembers"));
        members.unwrap_or_default().indices().collect()
    }

    /// `None` unless the class is sealed.
    pub fn permitted_subclasses(&self) -> Option<Vec<PoolIndex>> {
        Some(self.attributes_since(Version::JAVA_17)?.table("PermittedSubclasses")?.indices().collect())
    }

    pub fn inner_classes(&self) -> impl Iterator<Item = InnerClass<'_>> {
        let table = self.attributes().table("InnerClasses").unwrap_or_default();
        table.iter().map(|[inner, outer, name, access]| InnerClass {
            inner: PoolIndex(inner),
            outer: PoolIndex::optional(outer),
            simple_name: self.pool.utf8(PoolIndex(name)),
            access: AccessFlags::of_class(access, self.version),
        })
    }

    pub fn enclosing_method(&self) -> Option<EnclosingMethod<'_>> {
        let mut reader = Reader(self.attributes_since(Version::JAVA_5)?.get("EnclosingMethod")?);
        Some(EnclosingMethod { class: reader.index().ok()?, method: self.pool.name_and_type(reader.index().ok()?) })
    }

    /// `None` unless the class has a `Record` attribute.
    pub fn record_components(&self) -> Option<Vec<RecordComponent<'_>>> {
        let mut reader = Reader(self.attributes_since(Version::JAVA_16)?.get("Record")?);
        (0..reader.u16().ok()?).map(|_| RecordComponent::read(&mut reader, &self.pool)).collect()
    }

    pub fn bootstrap_method(&self, index: u16) -> Option<BootstrapMethod> {
        BootstrapMethod::read(&mut self.reader_at(*self.bootstrap_methods.get(usize::from(index))?)).ok()
    }

    pub(crate) fn has_bootstrap_method(&self, index: u16) -> bool {
        usize::from(index) < self.bootstrap_methods.len()
    }

    pub(crate) fn find_bootstrap_methods(&mut self) {
        let mut reader = Reader(self.attributes().get("BootstrapMethods").unwrap_or_default());
        let count = reader.u16().unwrap_or(0);
        let next = |_| {
            let position = Position::of(reader, &self.body);
            reader.index().and_then(|_| reader.table::<1>()).ok().map(|_| position)
        };
        self.bootstrap_methods = (0..count).map_while(next).collect();
    }

    /// The initial value of a static field. The attribute means nothing on other fields (JVMS 4.7.2).
    pub fn constant_value(&self, field: &Member) -> Option<PoolIndex> {
        self.member_attributes(field).index("ConstantValue").filter(|_| field.access.contains(AccessFlags::STATIC))
    }

    pub fn code(&self, method: &Member) -> Option<Code<'_>> {
        Code::read(&mut Reader(self.member_attributes(method).get("Code")?), &self.pool).ok()
    }

    /// The descriptors of a member's run-time visible annotations.
    pub fn annotation_types<'a>(&'a self, member: &Member) -> impl Iterator<Item = &'a str> + use<'a> {
        self.member_attributes(member).annotation_types()
    }

    /// The classes in a method's `throws` clause.
    pub fn exceptions(&self, method: &Member) -> Vec<PoolIndex> {
        self.member_attributes(method).table("Exceptions").unwrap_or_default().indices().collect()
    }

    pub fn method_parameters(&self, method: &Member) -> Option<Vec<MethodParameter>> {
        let mut reader = Reader(self.member_attributes(method).get("MethodParameters")?);
        let count = reader.u8().ok()?;
        let parameter = |[name, access]: [u16; 2]| MethodParameter {
            name: PoolIndex::optional(name),
            access: AccessFlags::from_bits_retain(access),
        };
        Some(reader.rows(count.into()).ok()?.iter().map(parameter).collect())
    }

    fn attributes_since(&self, major: u16) -> Option<Attributes<'_>> {
        (self.version.major >= major).then(|| self.attributes())
    }
}

impl BootstrapMethod {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Truncated> {
        Ok(Self { handle: reader.index()?, arguments: reader.table()?.indices().collect() })
    }
}

impl<'a> RecordComponent<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>, pool: &'a ConstantPool) -> Option<Self> {
        let (name, descriptor) = (pool.utf8(reader.index().ok()?)?, pool.utf8(reader.index().ok()?)?);
        Some(Self { name, descriptor, attributes: Attributes::read(reader, pool).ok()? })
    }
}
