//! Class loaders as the VM sees them: a name space, and the owner of the classes defined in it.

use std::fmt;

use cortado_classfile::descriptor;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::UnloadingTotals;
use super::constraints::Constraints;
use super::modules::{Module, ModuleRef, ModuleTable};
use crate::class::Class;
use crate::events::Topics;
use crate::memory::{Meta, MetaBox};
use crate::object::ObjRef;
use crate::{ClassRef, Exception, Fault, Global, Local, Result, Thread, Value, vm};

pub type LoaderRef = Meta<Loader>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Provenance {
    /// The boot or the platform loader.
    Jdk,
    ClassPath,
    /// The only sort that can die.
    Program,
}

pub struct Loader {
    /// Empty for the boot loader.
    object: Global,
    /// As `ClassLoader.nameAndId` has it.
    name: String,
    provenance: Provenance,
    parallel_capable: bool,
    /// Every class for which this loader has been recorded as an initiating loader.
    classes: RwLock<FxHashMap<&'static str, ClassRef>>,
    defined: Mutex<Vec<MetaBox<Class>>>,
    pub(super) modules: ModuleTable,
}

/// All the loaders there are.
pub struct Loaders {
    boot: MetaBox<Loader>,
    others: Mutex<Vec<MetaBox<Loader>>>,
    base_module: MetaBox<Module>,
    pub(super) constraints: Constraints,
    pub totals: UnloadingTotals,
}

impl Loaders {
    pub(crate) fn new() -> Self {
        let boot = Loader::new(Global::empty(), "'bootstrap'".into(), Provenance::Jdk, true);
        Self {
            boot: MetaBox::new(boot),
            others: Mutex::default(),
            base_module: Module::new(Some("java.base")),
            constraints: Constraints::default(),
            totals: UnloadingTotals::default(),
        }
    }

    #[inline]
    pub fn boot(&self) -> LoaderRef {
        self.boot.as_meta()
    }

    /// `java.base`, which holds every boot class until the library has defined the other modules.
    pub fn base_module(&self) -> ModuleRef {
        self.base_module.as_meta()
    }

    pub fn all(&self) -> Vec<LoaderRef> {
        std::iter::once(&self.boot).chain(self.others.lock().iter()).map(MetaBox::as_meta).collect()
    }

    /// Frees loaders with all that they own.
    pub(super) fn remove(&self, dead: &FxHashSet<LoaderRef>) {
        self.constraints.forget(dead);
        self.others.lock().retain(|loader| !dead.contains(&loader.as_meta()));
    }

    /// The loader behind a `ClassLoader` object; `null` is the boot loader.
    pub fn of(&self, thread: &Thread, object: Option<Local>) -> LoaderRef {
        let Some(object) = object else { return self.boot() };
        let field = vm().known().loader_data;
        let mut others = self.others.lock();
        // SAFETY: only this function writes the field.
        if let Some(loader) = unsafe { LoaderRef::from_address(field.of(object).get(thread).int() as u32) } {
            return loader;
        }
        let read = |name| field.class.field_named(name).and_then(|field| field.of(object).get(thread).reference());
        let loader = MetaBox::new(Loader::new(
            Global::new(object),
            read("nameAndId").map_or_else(|| object.class().to_string(), Local::text),
            match object.class().name.strip_prefix("jdk/internal/loader/ClassLoaders$") {
                Some("PlatformClassLoader") => Provenance::Jdk,
                Some("AppClassLoader") => Provenance::ClassPath,
                _ => Provenance::Program,
            },
            read("parallelLockMap").is_some(),
        ));
        let pointer = loader.as_meta();
        read("unnamedModule").inspect(|&module| pointer.unnamed_module().set_object(module));
        field.of(object).set(pointer.address() as i32);
        others.push(loader);
        pointer
    }
}

impl Loader {
    fn new(object: Global, name: String, provenance: Provenance, parallel_capable: bool) -> Self {
        Self {
            object,
            name,
            provenance,
            parallel_capable,
            classes: RwLock::default(),
            defined: Mutex::default(),
            modules: ModuleTable::new(),
        }
    }

    pub fn is_boot(&self) -> bool {
        Meta::of(self) == vm().loaders.boot()
    }

    /// Whether this is the boot or the platform loader, whose classes may use the VM's own annotations.
    pub fn is_privileged(&self) -> bool {
        self.provenance == Provenance::Jdk
    }

    /// The cell of the object on which this loader's life depends, if on any.
    pub(crate) fn keeper_cell(&self) -> Option<&Global> {
        (self.provenance == Provenance::Program).then_some(&self.object)
    }

    pub(super) fn keeper(&self) -> Option<ObjRef> {
        self.keeper_cell()?.slot().get()
    }

    pub(super) fn for_each_cell(&self, visit: &mut impl FnMut(&Global)) {
        visit(&self.object);
        self.modules.all().iter().for_each(|module| visit(&module.object));
    }

    /// The classes that this loader has had from others.
    pub(super) fn foreign_classes(&self) -> Vec<ClassRef> {
        self.classes.read().values().copied().filter(|class| class.loader != Meta::of(self)).collect()
    }

    /// Frees classes, which must be hidden ones.
    pub(super) fn remove_classes(&self, is_unloaded: impl Fn(ClassRef) -> bool) {
        self.defined.lock().retain(|class| !is_unloaded(class.as_meta()));
    }

    pub fn object(&self, thread: &Thread) -> Option<Local> {
        self.object.get(thread)
    }

    /// The class that this loader already has for a name that is not an array's.
    pub fn find_loaded(&self, name: &str) -> Option<ClassRef> {
        self.classes.read().get(name).copied()
    }

    /// The classes that this loader defined, in order, hidden ones included.
    pub fn defined_classes(&self) -> Vec<ClassRef> {
        self.defined.lock().iter().map(MetaBox::as_meta).collect()
    }

    /// Records this loader as an initiating loader of `class`. If it already has a class of that name, that one stays,
    /// and is returned.
    fn record(&self, class: ClassRef) -> Result<ClassRef, Fault> {
        let insert = || *self.classes.write().entry(&class.get().name).or_insert(class);
        vm().loaders.constraints.admit(Meta::of(self), class, insert).map_err(|other| {
            let message = format!(
                "loader constraint violation: loader {self} wants to load class {class}. A different class with the \
                 same name was previously loaded by {}. ({other} is in {})",
                other.loader,
                other.describe_origin(),
            );
            Fault::new(Exception::Linkage, message)
        })
    }

    /// Takes ownership of a new class, unless its name is taken: then the class that has it is the inner error.
    pub(super) fn adopt(&self, class: MetaBox<Class>) -> Result<Result<ClassRef, ClassRef>, Fault> {
        let new = class.as_meta();
        let holder = if class.is_hidden() { new } else { self.record(new)? };
        if holder != new {
            return Ok(Err(holder));
        }
        self.defined.lock().push(class);
        Ok(Ok(new))
    }

    /// Calls `loadClass` (JVMS 5.3.2).
    pub(super) fn ask(&self, thread: &Thread, object: Local, name: &str) -> Result<Option<ClassRef>> {
        let load = || {
            if let Some(class) = self.find_loaded(name) {
                return Ok(Some(class));
            }
            let args = [Value::from(object), thread.new_string(&descriptor::dotted(name))?.into()];
            let mirror = thread.call_method("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &args)?.reference();
            let class =
                mirror.map(Local::mirrored_class).filter(|class| &*class.name == name && class.definition().is_some());
            class.map(|class| self.record(class)).transpose().map_err(|fault| thread.raise(fault))
        };
        let cause = vm().events.wants(Topics::LOADS).then(|| thread.cause()).flatten();
        let outer = thread.loading_for.replace(cause);
        let loaded = self.serialized(thread, load);
        thread.loading_for.set(outer);
        loaded
    }

    /// Runs `body` under the loader's own lock, unless the loader has declared that it needs none.
    pub(super) fn serialized<T>(&self, thread: &Thread, body: impl FnOnce() -> Result<T>) -> Result<T> {
        match self.object(thread).filter(|_| !self.parallel_capable) {
            Some(object) => thread.synchronized(object, body),
            None => body(),
        }
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
