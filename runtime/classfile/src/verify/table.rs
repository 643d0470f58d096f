//! The table of the classes, descriptors and members that one class mentions, each read once.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;

use super::operands::MemberOperand;
use super::types::{Name, Type};
use super::{Fault, Hierarchy, Verified};
use crate::pool::Entry;
use crate::{ClassFile, ConstantPool, PoolIndex, Storage, descriptor};

/// A descriptor as types. A field's has only a result.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    first: u32,
    end: u32,
    pub result: Option<Type>,
}

impl Signature {
    /// The arguments for [`Types::parameter`].
    pub fn parameters(self) -> Range<u32> {
        self.first..self.end
    }
}

/// The types that one class mentions.
pub(super) struct Types<'a, H: Hierarchy> {
    pub hierarchy: &'a mut H,
    pub current: Type,
    /// The current class's superclasses, nearest first.
    pub ancestors: Vec<H::Class>,
    classes: Vec<(Cow<'a, str>, Option<H::Class>)>,
    names: HashMap<&'a str, Name>,
    pub subclasses: HashMap<(Name, Name), bool>,
    /// Those of every signature.
    parameters: Vec<Type>,
    pool: &'a ConstantPool,
    /// By pool index, what each text has been read as, and the members that instructions have named.
    signatures: Vec<Option<Signature>>,
    class_types: Vec<Option<Type>>,
    pub members: Vec<Option<MemberOperand>>,
}

impl<'a, H: Hierarchy> Types<'a, H> {
    pub fn new(class: &'a ClassFile, hierarchy: &'a mut H) -> Self {
        let current = hierarchy.current();
        let ancestors =
            std::iter::successors(hierarchy.superclass(&current), |class| hierarchy.superclass(class)).collect();
        let expected = class.pool.len() / 8;
        let mut types = Self {
            hierarchy,
            current: Type::TOP,
            ancestors,
            classes: Vec::with_capacity(expected),
            names: HashMap::with_capacity(expected),
            subclasses: HashMap::new(),
            parameters: Vec::with_capacity(expected),
            pool: &class.pool,
            signatures: vec![None; class.pool.len()],
            class_types: vec![None; class.pool.len()],
            members: vec![None; class.pool.len()],
        };
        Name::WELL_KNOWN.into_iter().for_each(|name| _ = types.name(name));
        let name = if types.hierarchy.is_hidden() { types.add(class.name()) } else { types.name(class.name()) };
        types.classes[name.0 as usize].1 = Some(current);
        types.current = Type::object(0, name);
        types
    }

    fn name(&mut self, text: &'a str) -> Name {
        *self.names.entry(text).or_insert_with(|| {
            self.classes.push((text.into(), None));
            Name(self.classes.len() as u32 - 1)
        })
    }

    /// A name that no text leads to.
    fn add(&mut self, text: &'a str) -> Name {
        self.classes.push((text.into(), None));
        Name(self.classes.len() as u32 - 1)
    }

    /// The name of a class that was reached through the hierarchy. It stays apart from the same text in the pool, which
    /// the current class's loader might resolve to another class.
    pub fn name_of(&mut self, class: H::Class) -> Name {
        if self.hierarchy.superclass(&class).is_none() {
            return Name::OBJECT;
        }
        let known = self.classes.iter().position(|(_, loaded)| loaded.as_ref() == Some(&class));
        Name(known.unwrap_or_else(|| {
            self.classes.push((self.hierarchy.class_file(&class).name().to_owned().into(), Some(class)));
            self.classes.len() - 1
        }) as u32)
    }

    pub fn load(&mut self, name: Name) -> Verified<H, H::Class> {
        let (text, loaded) = &mut self.classes[name.0 as usize];
        if let Some(class) = loaded {
            return Ok(class.clone());
        }
        let class = self.hierarchy.load(text).map_err(|error| Box::new(Fault::Hierarchy(error)))?;
        Ok(loaded.insert(class).clone())
    }

    pub fn named(&mut self, class: &'a str) -> Type {
        Type::object(0, self.name(class))
    }

    /// The type that a `CONSTANT_Class` stands for.
    #[inline]
    pub fn class(&mut self, index: PoolIndex) -> Option<Type> {
        let Entry::Class(name) = self.pool.entry(index) else { return None };
        self.class_types[name.index()].or_else(|| Some(self.read_class(name)))
    }

    fn read_class(&mut self, name: PoolIndex) -> Type {
        let text = self.pool.text(name);
        let read = if text.starts_with('[') { self.parse(text).unwrap_or(Type::TOP) } else { self.named(text) };
        *self.class_types[name.index()].insert(read)
    }

    /// The types in the method's or field's descriptor that the pool has at this index.
    pub fn signature(&mut self, index: PoolIndex) -> Signature {
        if let Some(known) = self.signatures[index.index()] {
            return known;
        }
        let (text, first) = (self.pool.text(index), self.parameters.len() as u32);
        let mut rest = descriptor::parameters(text);
        for parameter in &mut rest {
            let parameter = self.parse(parameter);
            self.parameters.extend(parameter);
        }
        let result = self.parse(if text.starts_with('(') { rest.result() } else { text });
        *self.signatures[index.index()].insert(Signature { first, end: self.parameters.len() as u32, result })
    }

    #[inline]
    pub fn parameter(&self, position: u32) -> Type {
        self.parameters[position as usize]
    }

    #[inline]
    fn parse(&mut self, field_descriptor: &'a str) -> Option<Type> {
        let dimensions = u8::try_from(descriptor::dimensions(field_descriptor)).ok()?;
        let element = &field_descriptor[dimensions.into()..];
        Some(match Storage::from_descriptor(element)? {
            Storage::Ref => Type::object(dimensions, self.name(descriptor::class_name(element)?)),
            primitive if dimensions > 0 => Type::primitives(dimensions, primitive),
            primitive => Type::of(primitive.kind()),
        })
    }

    /// The type in words, for an error.
    pub fn describe(&self, described: Type) -> String {
        described.describe(|name| descriptor::dotted(&self.classes[name.0 as usize].0))
    }
}
