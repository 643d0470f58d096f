//! Classes and their members at run time.

mod field;
pub mod hub;
mod members;
mod method;
mod mirror;

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;
use cortado_classfile::{ClassFile, Code, InnerClass, Member};
pub use field::{Field, FieldOffset, FieldRef, Location};
pub use hub::{Hub, HubRef, ItableSlot, Layout, ReferenceStrength, TypeTest, VtableSlot};
pub(crate) use members::MethodSummary;
pub use members::{MemberIndex, MemberKey};
pub use method::{Hints, Method, MethodCode, MethodRef, Signature};
use parking_lot::Mutex;

use crate::assumption::Standing;
use crate::host::PreparedCode;
use crate::known::injected_fields;
use crate::link::{Initialization, PoolCache};
use crate::load::ModuleRef;
use crate::memory::{Meta, MetaBox, MetaSlice};
use crate::sync::Revocations;
use crate::{AccessFlags, Global, LoaderRef, Storage};

pub type ClassRef = Meta<Class>;

pub enum Form {
    /// A class or interface.
    Defined(Box<Definition>),
    Array {
        element: ClassRef,
    },
    /// A primitive type, or `void` for `None`.
    Primitive(Option<Storage>),
}

/// What a class or interface has beyond what arrays and primitive types have.
pub struct Definition {
    /// It may be abridged: a method's code is had from [`Method::bytecode`].
    pub file: Cow<'static, ClassFile>,
    pub(crate) prepared: Option<Prepared>,
    pub pool: PoolCache,
    /// Defined by `Lookup.defineHiddenClass`: no name resolves to it.
    pub hidden: bool,
    /// Hidden, and unloaded as soon as it is unreachable, whatever becomes of its loader.
    pub(crate) is_own_keeper: bool,
    /// From the JDK's own image, and so neither verified nor checked.
    pub trusted: bool,
    pub(crate) nest_host: OnceLock<ClassRef>,
    /// Where the instance fields end, before rounding.
    pub(crate) fields_end: u32,
    /// The unused ranges between instance fields, which a subclass may fill.
    pub(crate) holes: Box<[std::ops::Range<u32>]>,
    /// The storage of the primitive static fields, 8 bytes each.
    pub(crate) _statics: MetaSlice<AtomicU64>,
    pub(crate) reference_statics: Box<[Global]>,
}

/// Where the code of a class that was parsed ahead of time comes from.
pub(crate) struct Prepared {
    code: &'static dyn PreparedCode,
    original: OnceLock<Bytes>,
}

impl Prepared {
    pub fn new(code: &'static dyn PreparedCode) -> Self {
        Self { code, original: OnceLock::new() }
    }
}

impl Definition {
    fn bytecode(&self, method: &Member) -> Option<Code<'_>> {
        match &self.prepared {
            Some(Prepared { code, original }) => {
                self.file.code_in(method, || original.get_or_init(|| code.read_original()))
            }
            None => self.file.code(method),
        }
    }
}

pub struct Class {
    /// The internal name: `java/lang/String`, `[I`, `int`. A hidden class has `+` and a number after its file's name.
    pub name: Box<str>,
    /// How much of the name is the package's.
    pub(crate) package_len: u32,
    pub loader: LoaderRef,
    pub module: ModuleRef,
    pub access: AccessFlags,
    pub superclass: Option<ClassRef>,
    /// The direct superinterfaces.
    pub interfaces: Box<[ClassRef]>,
    /// Every superinterface, each once.
    pub all_interfaces: Box<[ClassRef]>,
    /// The number of superclasses.
    pub depth: u32,
    pub form: Form,
    /// In the class file's order, and then the injected ones.
    pub fields: MetaSlice<Field>,
    /// In the class file's order.
    pub methods: MetaSlice<Method>,
    pub(crate) members: Cow<'static, MemberIndex>,
    /// The number of methods that this interface gives a slot of their own.
    pub(crate) interface_methods: u32,
    pub(crate) hub: OnceLock<MetaBox<Hub>>,
    pub(crate) initialization: Initialization,
    /// What to give as the cause when the class is erroneous.
    pub(crate) initialization_failure: OnceLock<Global>,
    pub(crate) mirror: Global,
    /// A strong cell for the class's keeper.
    pub(crate) pinned: OnceLock<Option<Global>>,
    pub(crate) array_class: OnceLock<MetaBox<Class>>,
    /// The `invokeBasic` and `linkTo…` methods of this class, one for each descriptor in use.
    pub(crate) linkers: Mutex<Vec<MetaBox<Method>>>,
    pub(crate) revocations: Revocations,
    pub(crate) modifiers: OnceLock<AccessFlags>,
    /// Whether overriding one of its methods from another loader can impose a constraint.
    pub(crate) is_contestable: OnceLock<bool>,
    pub(crate) childless: Standing,
}

/// The package of an internal name.
pub(crate) fn package_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(package, _)| package)
}

impl Class {
    #[inline]
    pub fn as_meta(&self) -> ClassRef {
        Meta::of(self)
    }

    #[inline]
    pub fn hub(&self) -> HubRef {
        self.hub.get().expect("a class has its hub before it is published").as_meta()
    }

    #[inline]
    pub fn definition(&self) -> Option<&Definition> {
        match &self.form {
            Form::Defined(definition) => Some(definition),
            _ => None,
        }
    }

    /// # Panics
    /// For an array class or a primitive type.
    #[inline]
    pub fn defined(&self) -> &Definition {
        self.definition().expect("the class has a class file")
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.access.contains(AccessFlags::INTERFACE)
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.form, Form::Array { .. })
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self.form, Form::Primitive(_))
    }

    pub fn is_hidden(&self) -> bool {
        self.definition().is_some_and(|definition| definition.hidden)
    }

    /// The flags that the source gave the class, which for a nested class differ from those that the VM enforces.
    pub fn modifiers(&self) -> AccessFlags {
        const VISIBILITY: AccessFlags = AccessFlags::PUBLIC.union(AccessFlags::PROTECTED).union(AccessFlags::PRIVATE);
        *self.modifiers.get_or_init(|| match self.element() {
            Some(element) => (element.modifiers() & VISIBILITY) | AccessFlags::ABSTRACT | AccessFlags::FINAL,
            None => self.inner_class_entry().map_or(self.access, |entry| entry.access) - AccessFlags::SUPER,
        })
    }

    /// What the class's `InnerClasses` attribute says about the class itself.
    pub fn inner_class_entry(&self) -> Option<InnerClass<'_>> {
        let file = &*self.definition()?.file;
        file.inner_classes().find(|entry| file.names_itself(entry.inner))
    }

    /// The superclass as reflection has it, which gives an interface none.
    pub fn declared_superclass(&self) -> Option<ClassRef> {
        self.superclass.filter(|_| !self.is_interface())
    }

    /// Whether no other class can be a subtype of this one.
    pub fn is_leaf(&self) -> bool {
        self.innermost().access.contains(AccessFlags::FINAL)
    }

    #[inline]
    pub fn element(&self) -> Option<ClassRef> {
        match self.form {
            Form::Array { element } => Some(element),
            _ => None,
        }
    }

    /// The class with all array dimensions taken off.
    pub fn innermost(&self) -> ClassRef {
        self.element().map_or_else(|| self.as_meta(), |element| element.innermost())
    }

    /// How a value of this type is stored, or `None` for `void`.
    #[inline]
    pub fn storage(&self) -> Option<Storage> {
        match self.form {
            Form::Primitive(storage) => storage,
            _ => Some(Storage::Ref),
        }
    }

    #[inline]
    pub fn element_storage(&self) -> Option<Storage> {
        self.element()?.storage()
    }

    #[inline]
    pub fn is_subtype_of(&self, other: ClassRef) -> bool {
        self.hub().is_subtype_of(other)
    }

    /// This class and then its superclasses.
    pub fn ancestry(&self) -> impl Iterator<Item = ClassRef> + use<> {
        std::iter::successors(Some(self.as_meta()), |class| class.superclass)
    }

    /// The internal name of the package; for an array, its innermost element's.
    pub fn package(&self) -> &str {
        let class = self.innermost().get();
        &class.name[..class.package_len as usize]
    }

    /// Whether both are in one run-time package (JVMS 5.3).
    pub fn shares_package(&self, other: ClassRef) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    /// The field descriptor of this type, or `V`.
    pub fn descriptor(&self) -> String {
        match self.form {
            Form::Defined(_) => format!("L{};", self.name),
            Form::Array { .. } => self.name.to_string(),
            Form::Primitive(storage) => storage.map_or('V', |storage| storage.descriptor()).into(),
        }
    }

    pub fn own_method(&self, key: MemberKey) -> Option<MethodRef> {
        let mut candidates = self.members.candidates(key.hash, &self.methods);
        candidates.find(|method| method.name() == key.name && method.descriptor() == key.descriptor).map(Meta::of)
    }

    /// This class's method with the name and descriptor that another class's method is declared with.
    pub(crate) fn own_namesake(&self, other: &Method) -> Option<MethodRef> {
        let hash = other.class.members.methods[usize::from(other.index())].hash;
        let mut candidates = self.members.candidates(hash, &self.methods);
        candidates
            .find(|method| method.name() == other.name() && method.descriptor() == other.descriptor())
            .map(Meta::of)
    }

    pub fn own_field(&self, key: MemberKey) -> Option<FieldRef> {
        let mut candidates = self.members.candidates(key.hash, &self.fields);
        candidates.find(|field| field.name() == key.name && field.descriptor() == key.descriptor).map(Meta::of)
    }

    /// A field of this class or a superclass, injected ones included, whatever its type.
    pub fn field_named(&self, name: &str) -> Option<FieldRef> {
        self.ancestry().find_map(|class| {
            let file = &*class.definition()?.file;
            let declared = file.fields.iter().map(|field| file.member_name(field));
            let injected = injected_fields(&class.name).iter().map(|&(name, _)| name);
            class.fields.get(declared.chain(injected).position(|other| other == name)?).map(Meta::of)
        })
    }
}

/// The name that `Class.getName` gives.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dotted = cortado_classfile::descriptor::dotted(&self.name);
        match dotted.rsplit_once('+').filter(|_| self.innermost().is_hidden()) {
            Some((name, suffix)) => write!(f, "{name}/{suffix}"),
            None => f.write_str(&dotted),
        }
    }
}
