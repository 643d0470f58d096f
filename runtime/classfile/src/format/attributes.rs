//! Checks the standard attributes (JVMS 4.7). One that is out of place, or newer than its class file, is ignored.
//!
//! The contents of annotations are left to reflection, and those of `StackMapTable` to the verifier (JVMS 4.8).

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::names::Role;
use super::{Checked, Checker};
use crate::error::require;
use crate::reader::Reader;
use crate::{AccessFlags, Attributes, Code, Constant, FormatError, Kind, PoolIndex, RecordComponent, Version};

/// What a table of attributes belongs to.
#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Class,
    Field,
    /// With its descriptor.
    StaticField(&'a str),
    Method {
        parameter_slots: usize,
    },
    Body(&'a Code<'a>),
    RecordComponent,
}

/// For an attribute that means something on its owner: since which version, and whether it may appear twice.
fn rule(name: &str, owner: Owner<'_>) -> Option<(u16, bool)> {
    use Owner::*;
    let (once, repeatable) = (|since| Some((since, false)), |since| Some((since, true)));
    match (name, owner) {
        ("LineNumberTable" | "LocalVariableTable", Body(_)) => repeatable(Version::JAVA_1),
        ("LocalVariableTypeTable", Body(_)) => repeatable(Version::JAVA_5),
        ("StackMapTable", Body(_)) => once(Version::JAVA_6),
        (_, Body(_)) => None,
        ("Code" | "MethodParameters", Method { .. }) | ("ConstantValue", StaticField(_)) => once(Version::JAVA_1),
        ("Exceptions", Method { .. }) => repeatable(Version::JAVA_1),
        ("Synthetic" | "Deprecated", Class | Field | StaticField(_) | Method { .. }) => repeatable(Version::JAVA_1),
        ("Signature" | "RuntimeVisibleAnnotations" | "RuntimeInvisibleAnnotations", _)
        | ("RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations", _)
        | ("RuntimeVisibleParameterAnnotations" | "RuntimeInvisibleParameterAnnotations", Method { .. })
        | ("AnnotationDefault", Method { .. })
        | ("EnclosingMethod", Class) => once(Version::JAVA_5),
        ("SourceFile" | "SourceDebugExtension" | "InnerClasses", Class) => once(Version::JAVA_1),
        ("BootstrapMethods", Class) => once(Version::JAVA_7),
        ("NestHost" | "NestMembers", Class) => once(Version::JAVA_11),
        ("Record", Class) => once(Version::JAVA_16),
        ("PermittedSubclasses", Class) => once(Version::JAVA_17),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn attributes(&mut self, owner: Owner<'_>, attributes: Attributes<'a>) -> Checked {
        let mut seen = SmallVec::<[_; 8]>::new();
        for attribute in attributes.iter() {
            let name = attribute.name.ok_or_else(|| FormatError::malformed("Invalid attribute name".into()))?;
            let Some((_, repeatable)) = rule(name, owner).filter(|&(since, _)| self.major >= since) else { continue };
            if !repeatable {
                require!(!seen.contains(&name), "Multiple {name} attributes");
                seen.push(name);
            }
            let mut contents = Reader(attribute.data);
            self.contents(name, owner, &mut contents).map_err(|error| error.within(name))?;
            require!(contents.0.is_empty(), "Wrong {name} attribute length {}", attribute.data.len());
        }
        require!(
            !(seen.contains(&"NestHost") && seen.contains(&"NestMembers")),
            "Conflicting NestHost and NestMembers attributes"
        );
        Ok(())
    }

    /// Reads as much as the attribute should hold.
    fn contents(&mut self, name: &str, owner: Owner<'_>, data: &mut Reader<'a>) -> Checked {
        let pool = &self.class.pool;
        match (name, owner) {
            ("Synthetic" | "Deprecated", _) => {}
            ("Signature" | "SourceFile", _) => _ = self.utf8(data.u16()?)?,
            ("ConstantValue", Owner::StaticField(descriptor)) => {
                let suits = match pool.get(data.index()?) {
                    Some(Constant::String(_)) => descriptor == "Ljava/lang/String;",
                    Some(
                        number @ (Constant::Integer(_) | Constant::Long(_) | Constant::Float(_) | Constant::Double(_)),
                    ) => number.loaded_kind() == Kind::from_descriptor(descriptor),
                    _ => false,
                };
                require!(suits, "Inconsistent constant value type");
            }
            ("Code", Owner::Method { parameter_slots }) => self.code(&Code::read(data, pool)?, parameter_slots)?,
            ("MethodParameters", _) => {
                let count = data.u8()?;
                data.rows::<2>(count.into())?;
            }
            ("LineNumberTable", Owner::Body(code)) => {
                let inside = data.table()?.iter().all(|[start, _line]| usize::from(start) < code.bytecode.len());
                require!(inside, "Invalid pc");
            }
            ("LocalVariableTable" | "LocalVariableTypeTable", Owner::Body(code)) => {
                let generic = name == "LocalVariableTypeTable";
                data.table()?.iter().try_for_each(|row| self.local_variable(code, row, generic))?;
            }
            ("Exceptions" | "NestMembers" | "PermittedSubclasses", _) => {
                require!(
                    name != "PermittedSubclasses" || !self.class.access.contains(AccessFlags::FINAL),
                    "Final class"
                );
                data.table()?.iter().try_for_each(|[class]| self.class_name(class).map(drop))?;
            }
            ("NestHost", _) => _ = self.class_name(data.u16()?)?,
            ("EnclosingMethod", _) => {
                self.class_name(data.u16()?)?;
                let method = PoolIndex::optional(data.u16()?);
                require!(method.is_none_or(|method| pool.name_and_type(method).is_some()), "Invalid method index");
            }
            ("InnerClasses", _) => self.inner_classes(data)?,
            ("BootstrapMethods", _) => {
                for _ in 0..data.u16()? {
                    require!(matches!(pool.get(data.index()?), Some(Constant::MethodHandle { .. })), "Invalid method");
                    let is_loadable = |argument| pool.get(argument).and_then(Constant::loaded_kind).is_some();
                    require!(data.table()?.indices().all(is_loadable), "Invalid argument");
                }
            }
            ("Record", _) => {
                for _ in 0..data.u16()? {
                    let mut texts = *data;
                    let component = RecordComponent::read(data, pool);
                    let component = component.ok_or_else(|| FormatError::malformed("Invalid component".into()))?;
                    self.names.field(texts.index()?, texts.index()?)?;
                    self.attributes(Owner::RecordComponent, component.attributes)?;
                }
            }
            _ => *data = Reader::default(),
        }
        Ok(())
    }

    fn code(&mut self, code: &Code<'a>, parameter_slots: usize) -> Checked {
        let length = code.bytecode.len();
        require!((1..=u16::MAX.into()).contains(&length), "Invalid method Code length {length}");
        require!(parameter_slots <= code.max_locals.into(), "Arguments can't fit into locals");
        for handler in code.exception_table() {
            require!(
                handler.start < handler.end && usize::from(handler.end) <= length,
                "Illegal exception table range"
            );
            require!(usize::from(handler.target) < length, "Illegal exception table handler");
            handler.catches.map(|class| self.class_name(class.0)).transpose()?;
        }
        self.attributes(Owner::Body(code), code.attributes)?;
        if self.major < Version::JAVA_5 {
            return Ok(());
        }
        let [variables, generic] = ["LocalVariableTable", "LocalVariableTypeTable"].map(|table| {
            let mut identities = SmallVec::<[u64; 16]>::new();
            code.rows(table).for_each(|[start, length, name, _, slot]| {
                identities
                    .push([start, length, name, slot].into_iter().fold(0, |all, part| all << 16 | u64::from(part)));
            });
            identities.sort_unstable();
            identities
        });
        let are_distinct = |sorted: &[u64]| sorted.is_sorted_by(|earlier, later| earlier < later);
        require!(are_distinct(&variables), "Duplicated LocalVariableTable entry");
        let are_matched = || are_distinct(&generic) && generic.iter().all(|it| variables.binary_search(it).is_ok());
        require!(
            variables.is_empty() || are_matched(),
            "LocalVariableTypeTable entry without a LocalVariableTable entry of its own"
        );
        Ok(())
    }

    fn local_variable(
        &mut self,
        code: &Code<'_>,
        [start, length, name, descriptor, slot]: [u16; 5],
        generic: bool,
    ) -> Checked {
        let (start, end) = (usize::from(start), usize::from(start) + usize::from(length));
        require!(start < code.bytecode.len() && end <= code.bytecode.len(), "Invalid range {start} to {end}");
        let (_, types) = (self.utf8(name)?, self.utf8(descriptor)?);
        self.names.check(Role::Field, PoolIndex(name))?;
        let mut slots = 1;
        if !generic {
            self.names.check(Role::FieldDescriptor, PoolIndex(descriptor))?;
            slots = Kind::from_descriptor(types).map_or(1, Kind::slots);
        }
        require!(usize::from(slot) + slots <= code.max_locals.into(), "Invalid index {slot}");
        Ok(())
    }

    fn inner_classes(&self, data: &mut Reader<'_>) -> Checked {
        /// The flags that an inner class can have.
        const MEANINGFUL: u16 = 0x763F;
        let mut seen = HashSet::new();
        for [inner, outer, name, access] in data.table()?.iter() {
            self.class_name(inner)?;
            require!(outer == 0 || !self.class_name(outer)?.starts_with('['), "Outer class is an array class");
            require!(inner != outer, "Class is both outer and inner class");
            if name != 0 {
                self.utf8(name)?;
            }
            self.class_flags(AccessFlags::from_bits_retain(access))?;
            require!(
                seen.insert([inner, outer, name, access & MEANINGFUL]) || self.major < Version::JAVA_5,
                "Duplicate entry"
            );
        }
        if self.major < Version::JAVA_5 {
            *data = Reader::default();
        }
        Ok(())
    }

    fn utf8(&self, index: u16) -> Checked<&'a str> {
        self.class
            .pool
            .utf8(PoolIndex(index))
            .ok_or_else(|| FormatError::malformed(format!("Constant #{index} is not text")))
    }

    fn class_name(&self, index: u16) -> Checked<&'a str> {
        let name = self.class.pool.class_name(PoolIndex(index));
        name.ok_or_else(|| FormatError::malformed(format!("Constant #{index} is not a class")))
    }
}
