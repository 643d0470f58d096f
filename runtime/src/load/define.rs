//! Deriving a class from its class file (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use cortado_classfile::{ClassFile, descriptor};
use rustc_hash::FxHashSet;

use super::supertypes::Subtype;
use crate::assumption::Standing;
use crate::class::{Class, Definition, Form, MemberIndex, Method, Prepared, package_of};
use crate::events::Event;
use crate::host::BootClass;
use crate::link::{Initialization, PoolCache, layout, vtable};
use crate::memory::{MetaBox, MetaSlice};
use crate::{AccessFlags, ClassRef, Exception, Fault, Global, LoaderRef, Local, Result, Thread, vm};

/// How a class file comes to be defined.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub loader: LoaderRef,
    /// The name that the class must have. A hidden class takes this name instead of its own.
    pub name: Option<&'a str>,
    pub hidden: bool,
    /// A hidden class that its loader does not hold on to.
    pub weak: bool,
    /// Made by the JDK itself, and so neither checked nor verified.
    pub trusted: bool,
    /// The nest that a hidden class joins.
    pub nest_host: Option<ClassRef>,
}

/// What a class file's bytes alone decide.
struct Contents {
    file: Cow<'static, ClassFile>,
    members: Cow<'static, MemberIndex>,
    prepared: Option<Prepared>,
}

impl Thread {
    pub(super) fn define_boot_class(&self, name: &str, found: BootClass) -> Result<ClassRef> {
        let origin = Origin {
            loader: vm().loaders.boot(),
            name: Some(name),
            hidden: false,
            weak: false,
            trusted: true,
            nest_host: None,
        };
        let contents = match found {
            BootClass::Bytes(bytes) => self.parse(bytes, origin)?,
            BootClass::Prepared { file, members, code } => Contents {
                file: Cow::Borrowed(file),
                members: Cow::Borrowed(members),
                prepared: Some(Prepared::new(code)),
            },
        };
        // Threads may race to define a boot class. No Java code can tell, and the first to finish wins.
        Ok(publish(self.derive(contents, origin)?).map_err(|fault| self.raise(fault))?.unwrap_or_else(|winner| winner))
    }

    /// Defines a class. `prepare` sees its `Class` object before any other thread can.
    pub fn define_class(
        &self,
        bytes: Bytes,
        origin: Origin,
        prepare: impl FnOnce(Local) -> Result<()>,
    ) -> Result<ClassRef> {
        self.make_room_for_class(bytes.len(), origin.weak || origin.loader.keeper_cell().is_some())?;
        origin.loader.serialized(self, || {
            let class = self.derive(self.parse(bytes, origin)?, origin)?;
            prepare(class.mirror(self)?)?;
            publish(class).map_err(|fault| self.raise(fault))?.map_err(|holder| {
                let (loader, origin) = (origin.loader, holder.describe_origin());
                let what = if holder.is_interface() { "interface" } else { "class" };
                let message = format!(
                    "loader {loader} attempted duplicate {what} definition for {holder}. ({holder} is in {origin})"
                );
                self.throw(Exception::Linkage, message)
            })
        })
    }

    fn derive(&self, Contents { file, members, prepared }: Contents, origin: Origin) -> Result<MetaBox<Class>> {
        let name = match origin.name {
            name if origin.hidden => hidden_name(name.unwrap_or(file.name())),
            Some(name) if name != file.name() => {
                return Err(
                    self.throw(Exception::NoClassDefFound, format_args!("{name} (wrong name: {})", file.name()))
                );
            }
            _ => file.name().into(),
        };
        if name.starts_with("java/") && !origin.loader.is_privileged() {
            let package = descriptor::dotted(package_of(&name));
            let message = format!(
                "Class loader (instance of): {} tried to load prohibited package name: {package}",
                origin.loader
            );
            return Err(self.throw(Exception::Security, message));
        }
        let subtype = Subtype { file: &file, loader: origin.loader, name: &name, trusted: origin.trusted };
        let (superclass, interfaces) = subtype.load_supertypes(self)?;

        let fields = layout::plan(&file, superclass, origin.loader.is_boot());
        // SAFETY: the members only store the pointer to their class.
        let class = unsafe {
            MetaBox::new_cyclic(|class| Class {
                fields: fields.build(class),
                methods: Method::all_of(class, &members.methods),
                members,
                interface_methods: vtable::count_interface_methods(&file),
                ..Class::memberless(name, origin.loader, file.access, superclass, interfaces, {
                    Form::Defined(Box::new(Definition {
                        pool: PoolCache::new(file.pool.len()),
                        file,
                        prepared,
                        hidden: origin.hidden,
                        is_own_keeper: origin.weak,
                        trusted: origin.trusted,
                        nest_host: origin.nest_host.map_or_else(OnceLock::new, OnceLock::from),
                        fields_end: fields.end,
                        holes: fields.holes.into(),
                        _statics: fields.statics,
                        reference_statics: fields.reference_statics.into(),
                    }))
                })
            })
        };
        vtable::build_hub(&class).map_err(|fault| self.raise(fault))?;
        self.extend_hierarchy(&class);
        Ok(class)
    }

    fn parse(&self, bytes: Bytes, origin: Origin) -> Result<Contents> {
        let parsed =
            if origin.trusted { ClassFile::parse(bytes) } else { ClassFile::parse_checked(bytes, vm().config.release) };
        let file = parsed.map_err(|error| {
            let exception = match &error {
                error if error.is_module() => return self.throw(Exception::NoClassDefFound, error),
                error if error.is_unsupported_version() => Exception::UnsupportedClassVersion,
                error if error.is_truncation() => return self.throw(Exception::ClassFormat, error),
                _ => Exception::ClassFormat,
            };
            self.throw(exception, format_args!("{error} in class file {}", origin.name.unwrap_or("<Unknown>")))
        })?;
        Ok(Contents { members: Cow::Owned(MemberIndex::new(&file)), file: Cow::Owned(file), prepared: None })
    }
}

fn hidden_name(name: &str) -> Box<str> {
    static NEXT: AtomicU64 = AtomicU64::new(0x8_0000_0000);
    format!("{name}+{:#018x}", NEXT.fetch_add(1, Ordering::Relaxed)).into()
}

/// Makes a new class known, or gives the class that already has its name.
fn publish(class: MetaBox<Class>) -> Result<Result<ClassRef, ClassRef>, Fault> {
    let loader = class.loader;
    Ok(loader.adopt(class)?.inspect(|&class| vm().events.emit(Event::Loaded { class })))
}

impl Class {
    /// A class with no members, and no hub yet.
    pub(super) fn memberless(
        name: Box<str>,
        loader: LoaderRef,
        access: AccessFlags,
        superclass: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
        form: Form,
    ) -> Self {
        let declared = interfaces.iter().flat_map(|direct| std::iter::once(direct).chain(&direct.get().all_interfaces));
        let inherited = superclass.iter().flat_map(|superclass| &superclass.get().all_interfaces);
        let mut seen = FxHashSet::default();
        Self {
            module: match form {
                Form::Defined(_) => loader.module_of(package_of(&name)),
                Form::Array { element } => element.module,
                Form::Primitive(_) => vm().loaders.base_module(),
            },
            package_len: package_of(&name).len() as u32,
            name,
            loader,
            access,
            all_interfaces: declared.chain(inherited).copied().filter(|&interface| seen.insert(interface)).collect(),
            interfaces,
            superclass,
            depth: superclass.map_or(0, |superclass| superclass.depth + 1),
            initialization: Initialization::new(!matches!(form, Form::Defined(_))),
            form,
            fields: MetaSlice::empty(),
            methods: MetaSlice::empty(),
            members: Cow::default(),
            interface_methods: 0,
            hub: OnceLock::new(),
            initialization_failure: OnceLock::new(),
            mirror: Global::empty(),
            pinned: OnceLock::new(),
            array_class: OnceLock::new(),
            linkers: Default::default(),
            revocations: Default::default(),
            modifiers: OnceLock::new(),
            is_contestable: OnceLock::new(),
            childless: Standing::new(true),
        }
    }
}
