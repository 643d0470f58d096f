//! Loading (JVMS 5.3): from a name to a class, through its loader.

mod arrays;
pub(crate) mod constraints;
mod define;
mod loader;
mod modules;
mod supertypes;
mod unload;

use cortado_classfile::descriptor;
pub use define::Origin;
pub use loader::{Loader, LoaderRef, Loaders};
pub use modules::{Module, ModuleDetails, ModuleRef, Target};
pub(crate) use unload::Ownership;
pub use unload::UnloadingTotals;

use crate::{ClassRef, Exception, Fault, Result, Storage, Thread, vm};

impl Thread {
    /// Loads a class of the boot loader by its internal name.
    pub fn boot_class(&self, name: &str) -> Result<ClassRef> {
        self.load_class(vm().loaders.boot(), name)
    }

    /// Loads a class as resolution does: one that cannot be found is a `NoClassDefFoundError`.
    pub fn load_class(&self, loader: LoaderRef, name: &str) -> Result<ClassRef> {
        let cause = match self.try_load_class(loader, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(self.catch_only(thrown, Exception::ClassNotFound)?),
        };
        Err(self.raise_caused(Fault::new(Exception::NoClassDefFound, name), cause))
    }

    /// Loads a class or array class by its internal name. What a Java loader throws is passed on as it is.
    pub fn try_load_class(&self, loader: LoaderRef, name: &str) -> Result<Option<ClassRef>> {
        if let Some(element) = name.strip_prefix('[') {
            return self.try_load_array(loader, element);
        }
        if let Some(class) = loader.find_loaded(name) {
            return Ok(Some(class));
        }
        self.scope(|| match loader.object(self) {
            None => vm().library.find_boot_class(name).map(|found| self.define_boot_class(name, found)).transpose(),
            Some(object) => loader.ask(self, object, name),
        })
    }

    /// Loads the type that a field descriptor, or `V`, names.
    pub fn load_type(&self, loader: LoaderRef, field_descriptor: &str) -> Result<ClassRef> {
        match descriptor::class_name(field_descriptor) {
            Some(name) => self.load_class(loader, name),
            None => Ok(vm().known().primitive(Storage::from_descriptor(field_descriptor))),
        }
    }
}
