//! Modules (JVMS 5.3.6): which one holds a run-time package, which others it reads, and to whom it exports.
//!
//! The library builds the module graph and reports each edge. Edges are only ever added while both ends live, so an
//! access that has been allowed stays allowed.

use std::fmt;
use std::sync::OnceLock;

use cortado_classfile::descriptor;
use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::class::Class;
use crate::memory::{Meta, MetaBox};
use crate::{ClassRef, Exception, Fault, Global, LoaderRef, Local, Thread, vm};

pub type ModuleRef = Meta<Module>;

pub struct Module {
    /// Empty until the library has made the `Module` object.
    pub(super) object: Global,
    /// `None` for a loader's unnamed module.
    name: Option<Box<str>>,
    details: OnceLock<ModuleDetails>,
    reads: RwLock<Audience>,
    /// By the internal name of the package.
    exports: RwLock<FxHashMap<Box<str>, Audience>>,
}

/// What the library says about a named module when it defines it.
pub struct ModuleDetails {
    /// An open module exports every package.
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
}

/// The other end of an edge in the module graph.
#[derive(Clone, Copy)]
pub enum Target {
    Module(ModuleRef),
    AllUnnamed,
    All,
}

/// A set of modules.
#[derive(Default)]
struct Audience {
    all: bool,
    all_unnamed: bool,
    listed: FxHashSet<ModuleRef>,
}

impl Audience {
    fn add(&mut self, target: Target) {
        match target {
            Target::Module(module) => drop(self.listed.insert(module)),
            Target::AllUnnamed => self.all_unnamed = true,
            Target::All => self.all = true,
        }
    }

    fn contains(&self, module: ModuleRef) -> bool {
        self.all || (self.all_unnamed && module.name.is_none()) || self.listed.contains(&module)
    }
}

impl Module {
    pub(super) fn new(name: Option<&str>) -> MetaBox<Self> {
        MetaBox::new(Self {
            object: Global::empty(),
            name: name.map(Box::from),
            details: OnceLock::new(),
            reads: RwLock::default(),
            exports: RwLock::default(),
        })
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// `None` for an unnamed module, and for `java.base` until the library has defined it.
    pub fn details(&self) -> Option<&ModuleDetails> {
        self.details.get()
    }

    pub fn object(&self, thread: &Thread) -> Option<Local> {
        self.object.get(thread)
    }

    pub fn set_object(&self, object: Local) {
        self.object.set(Some(object));
    }

    pub fn add_reads(&self, target: Target) {
        self.reads.write().add(target);
    }

    pub fn add_exports(&self, package: &str, target: Target) {
        self.exports.write().entry(package.into()).or_default().add(target);
    }

    pub(super) fn forget(&self, dead: &FxHashSet<ModuleRef>) {
        let forget = |audience: &mut Audience| audience.listed.retain(|module| !dead.contains(module));
        forget(&mut self.reads.write());
        self.exports.write().values_mut().for_each(forget);
    }

    fn reads(&self, other: ModuleRef) -> bool {
        self.name.is_none() || other == vm().loaders.base_module() || self.reads.read().contains(other)
    }

    fn exports(&self, package: &str, to: ModuleRef) -> bool {
        self.details().is_none_or(|details| details.is_open)
            || self.exports.read().get(package).is_some_and(|audience| audience.contains(to))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "module {name}"),
            None => f.write_str("unnamed module"),
        }
    }
}

/// One loader's modules.
pub(super) struct ModuleTable {
    pub unnamed: MetaBox<Module>,
    named: RwLock<NamedModules>,
}

#[derive(Default)]
struct NamedModules {
    all: Vec<MetaBox<Module>>,
    by_package: FxHashMap<Box<str>, ModuleRef>,
}

impl ModuleTable {
    pub fn new() -> Self {
        Self { unnamed: Module::new(None), named: RwLock::default() }
    }

    pub fn all(&self) -> Vec<ModuleRef> {
        self.named.read().all.iter().chain([&self.unnamed]).map(MetaBox::as_meta).collect()
    }
}

impl LoaderRef {
    pub fn unnamed_module(self) -> ModuleRef {
        self.modules.unnamed.as_meta()
    }

    /// The module that holds this loader's classes of a package, which is given by its internal name.
    pub fn module_of(self, package: &str) -> ModuleRef {
        let base = vm().loaders.base_module();
        if self.is_boot() && base.details().is_none() {
            return base;
        }
        self.modules.named.read().by_package.get(package).copied().unwrap_or_else(|| self.unnamed_module())
    }

    /// Defines a named module to this loader.
    pub fn define_module(
        self,
        object: Local,
        name: &str,
        details: ModuleDetails,
        packages: Vec<Box<str>>,
    ) -> Result<ModuleRef, Fault> {
        let refuse = |message| Err(Fault::new(Exception::IllegalState, message));
        let mut named = self.modules.named.write();
        if named.all.iter().any(|module| module.name() == Some(name)) {
            return refuse(format!("Module {name} is already defined"));
        }
        if let Some((package, holder)) = packages.iter().find_map(|package| named.by_package.get_key_value(package)) {
            let (package, holder) = (descriptor::dotted(package), holder.name().unwrap_or_default());
            return refuse(format!(
                "Package {package} for module {name} is already in another module, {holder}, defined to the class \
                 loader"
            ));
        }
        let base = Some(vm().loaders.base_module()).filter(|base| self.is_boot() && base.name() == Some(name));
        let module = base.unwrap_or_else(|| named.all.push_mut(Module::new(Some(name))).as_meta());
        module.set_object(object);
        named.by_package.extend(packages.into_iter().map(|package| (package, module)));
        module.details.get_or_init(|| details);
        Ok(module)
    }
}

impl ModuleRef {
    /// Why `user`, a class of this module, may not use a public class, if it may not (JVMS 5.4.4).
    pub(crate) fn refusal(self, user: &str, class: ClassRef) -> Option<String> {
        let obstacle = self.obstacle_to(class)?;
        let (user, holder) = (descriptor::dotted(user), class.module);
        Some(format!("class {user} (in {self}) cannot access class {class} (in {holder}) because {obstacle}"))
    }

    fn obstacle_to(self, class: ClassRef) -> Option<String> {
        let holder = class.module;
        if holder == self {
            None
        } else if !self.reads(holder) {
            Some(format!("{self} does not read {holder}"))
        } else if !holder.exports(class.package(), self) && !class.innermost().is_primitive() {
            Some(format!("{holder} does not export {} to {self}", descriptor::dotted(class.package())))
        } else {
            None
        }
    }
}

impl Class {
    /// Where the class lives, as the messages of linkage errors and failed casts put it.
    pub fn describe_origin(&self) -> String {
        // The version of one of the JDK's own modules would say nothing.
        let is_jdk = |details: &&ModuleDetails| details.location.as_ref().is_some_and(|at| at.starts_with("jrt:/j"));
        match self.module.details().filter(|details| !is_jdk(details)).and_then(|details| details.version.as_ref()) {
            Some(version) => format!("{}@{version} of loader {}", self.module, self.loader),
            None => format!("{} of loader {}", self.module, self.loader),
        }
    }

    /// Where two classes live, for the brackets that end such a message.
    pub fn describe_origins(&self, other: ClassRef) -> String {
        match self.module == other.module {
            true => format!("{self} and {other} are in {}", self.describe_origin()),
            false => format!("{self} is in {}; {other} is in {}", self.describe_origin(), other.describe_origin()),
        }
    }
}
