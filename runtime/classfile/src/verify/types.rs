//! Verification types (JVMS 4.10.1.2), and the table of the class names in them.

use std::borrow::Cow;
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::operands::MemberOperand;
use super::{Fault, Hierarchy, Verified};
use crate::{ClassFile, Kind, Storage, descriptor};

/// What one slot holds. A `long` or a `double` is followed by its [`Type::SecondHalf`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this offset.
    Uninitialized(u16),
    /// From the subroutine at this offset.
    ReturnAddress(u16),
    /// A class, or an array with this many dimensions.
    Object(u8, Name),
    /// An array of a primitive type, with this many dimensions.
    Primitives(u8, Storage),
}

/// A class or an interface: a position in [`Types::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(u32);

impl Name {
    pub const OBJECT: Self = Self(0);
    pub const THROWABLE: Self = Self(1);
    const CLONEABLE: Self = Self(2);
    const SERIALIZABLE: Self = Self(3);
    const WELL_KNOWN: [&str; 4] =
        ["java/lang/Object", "java/lang/Throwable", "java/lang/Cloneable", "java/io/Serializable"];

    pub fn is_array_interface(self) -> bool {
        matches!(self, Self::CLONEABLE | Self::SERIALIZABLE)
    }
}

impl Type {
    pub const OBJECT: Self = Self::Object(0, Name::OBJECT);
    pub const THROWABLE: Self = Self::Object(0, Name::THROWABLE);

    /// The type of a number, or for references `null`, which all of them accept.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Ref => Self::Null,
        }
    }

    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    /// The contents of the one or two slots that a value of this type fills.
    pub fn halves(self) -> impl Iterator<Item = Self> {
        [self, Self::SecondHalf].into_iter().take(self.slots())
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    pub fn is_initialized_reference(self) -> bool {
        matches!(self, Self::Null | Self::Object(..) | Self::Primitives(..))
    }

    pub fn dimensions(self) -> u8 {
        if let Self::Object(dimensions, _) | Self::Primitives(dimensions, _) = self { dimensions } else { 0 }
    }

    /// `None` if that would be too many dimensions.
    pub fn array(self) -> Option<Self> {
        match self {
            Self::Object(dimensions, name) => Some(Self::Object(dimensions.checked_add(1)?, name)),
            Self::Primitives(dimensions, element) => Some(Self::Primitives(dimensions.checked_add(1)?, element)),
            _ => None,
        }
    }

    /// The elements of an array of references.
    pub fn component(self) -> Option<Self> {
        match self {
            Self::Null => Some(Self::Null),
            Self::Object(dimensions @ 1.., name) => Some(Self::Object(dimensions - 1, name)),
            Self::Primitives(dimensions @ 2.., element) => Some(Self::Primitives(dimensions - 1, element)),
            _ => None,
        }
    }
}

/// A descriptor as types. A field's has only a result.
pub(super) struct Signature {
    pub parameters: SmallVec<[Type; 4]>,
    pub result: Option<Type>,
}

/// The types that one class mentions.
pub(super) struct Types<'a, H: Hierarchy> {
    pub hierarchy: &'a mut H,
    pub current: Type,
    /// The current class's superclasses, nearest first.
    pub ancestors: Vec<H::Class>,
    classes: Vec<(Cow<'a, str>, Option<H::Class>)>,
    names: HashMap<&'a str, Name>,
    /// Keyed by the address of the text in the pool, so that long text is read once.
    signatures: HashMap<usize, Rc<Signature>>,
    class_types: HashMap<usize, Type>,
    pub subclasses: HashMap<(Name, Name), bool>,
    /// By pool index, the members that instructions have named.
    pub members: Vec<Option<Rc<MemberOperand<'a>>>>,
}

impl<'a, H: Hierarchy> Types<'a, H> {
    pub fn new(class: &'a ClassFile, hierarchy: &'a mut H) -> Self {
        let current = hierarchy.current();
        let ancestors =
            std::iter::successors(hierarchy.superclass(&current), |class| hierarchy.superclass(class)).collect();
        let expected = class.pool.len() / 8;
        let mut types = Self {
            hierarchy,
            current: Type::Top,
            ancestors,
            classes: Vec::with_capacity(expected),
            names: HashMap::with_capacity(expected),
            signatures: HashMap::with_capacity(expected),
            class_types: HashMap::with_capacity(expected),
            subclasses: HashMap::new(),
            members: vec![None; class.pool.len()],
        };
        Name::WELL_KNOWN.into_iter().for_each(|name| _ = types.name(name));
        let name = if types.hierarchy.is_hidden() { types.add(class.name()) } else { types.name(class.name()) };
        types.classes[name.0 as usize].1 = Some(current);
        types.current = Type::Object(0, name);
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

    /// The type that a `CONSTANT_Class` with this text stands for.
    pub fn class(&mut self, text: &'a str) -> Type {
        if let Some(&known) = self.class_types.get(&text.as_ptr().addr()) {
            return known;
        }
        let parsed = if text.starts_with('[') {
            self.parse(text).unwrap_or(Type::Top)
        } else {
            Type::Object(0, self.name(text))
        };
        self.class_types.insert(text.as_ptr().addr(), parsed);
        parsed
    }

    /// The types in a method's or a field's descriptor.
    pub fn signature(&mut self, text: &'a str) -> Rc<Signature> {
        if let Some(known) = self.signatures.get(&text.as_ptr().addr()) {
            return known.clone();
        }
        let mut rest = descriptor::parameters(text);
        let parameters = rest.by_ref().filter_map(|parameter| self.parse(parameter)).collect();
        let result = self.parse(if text.starts_with('(') { rest.result() } else { text });
        let signature = Rc::new(Signature { parameters, result });
        self.signatures.insert(text.as_ptr().addr(), signature.clone());
        signature
    }

    pub fn field(&mut self, descriptor: &'a str) -> Type {
        match Kind::from_descriptor(descriptor) {
            Some(Kind::Ref) | None => self.signature(descriptor).result.unwrap_or(Type::Top),
            Some(number) => Type::of(number),
        }
    }

    fn parse(&mut self, field_descriptor: &'a str) -> Option<Type> {
        let dimensions = u8::try_from(descriptor::dimensions(field_descriptor)).ok()?;
        let element = &field_descriptor[dimensions.into()..];
        Some(match Storage::from_descriptor(element)? {
            Storage::Ref => Type::Object(dimensions, self.name(descriptor::class_name(element)?)),
            primitive if dimensions > 0 => Type::Primitives(dimensions, primitive),
            primitive => Type::of(primitive.kind()),
        })
    }

    /// The type in words, for an error.
    pub fn describe(&self, described: Type) -> String {
        let brackets = "[]".repeat(described.dimensions().into());
        match described {
            Type::Top => "an unusable value".into(),
            Type::Int | Type::Float | Type::Long | Type::Double | Type::Null => format!("{described:?}").to_lowercase(),
            Type::SecondHalf => "half of a long or double".into(),
            Type::UninitializedThis => "uninitialized this".into(),
            Type::Uninitialized(offset) => format!("the uninitialized object from offset {offset}"),
            Type::ReturnAddress(_) => "a return address".into(),
            Type::Object(_, name) => self.classes[name.0 as usize].0.replace('/', ".") + &brackets,
            Type::Primitives(_, element) => element.name().to_owned() + &brackets,
        }
    }
}
