//! Loading the supertypes of a class that is being defined, and checking that it may have them (JVMS 5.3.5).

use cortado_classfile::{ClassFile, descriptor};

use crate::class::package_of;
use crate::{AccessFlags, ClassRef, Exception, Fault, LoaderRef, Result, Thread};

/// A class that does not exist yet.
pub(super) struct Subtype<'a> {
    pub file: &'a ClassFile,
    pub loader: LoaderRef,
    pub name: &'a str,
    pub trusted: bool,
}

impl Subtype<'_> {
    /// The superclass and the direct superinterfaces.
    pub fn load_supertypes(&self, thread: &Thread) -> Result<(Option<ClassRef>, Box<[ClassRef]>)> {
        let check_acyclic = |name: &str| {
            let is_pending = |(loader, pending): &(LoaderRef, Box<str>)| *loader == self.loader && **pending == *name;
            let is_cycle = thread.defining.borrow().iter().any(is_pending) && self.loader.find_loaded(name).is_none();
            if is_cycle { Err(thread.throw(Exception::ClassCircularity, name)) } else { Ok(()) }
        };
        check_acyclic(self.name)?;
        thread.check_native_stack()?;
        let load = |name: &str, as_interface| {
            check_acyclic(name)?;
            let supertype = thread.load_class(self.loader, name)?;
            self.check(supertype, as_interface).map(|()| supertype).map_err(|fault| thread.raise(fault))
        };
        thread.defining.borrow_mut().push((self.loader, self.name.into()));
        let interfaces = self.file.interface_names().map(|name| load(name, true)).collect::<Result<_>>();
        let loaded = interfaces
            .and_then(|interfaces| Ok((self.file.super_name().map(|name| load(name, false)).transpose()?, interfaces)));
        thread.defining.borrow_mut().pop();
        loaded
    }

    fn check(&self, supertype: ClassRef, as_interface: bool) -> Result<(), Fault> {
        let fault =
            |exception, problem| Fault::new(exception, format!("class {} {problem}", descriptor::dotted(self.name)));
        if let Some(problem) = self.incompatibility(supertype, as_interface) {
            return Err(fault(Exception::IncompatibleClassChange, problem));
        }
        let role = if as_interface { "superinterface" } else { "superclass" };
        let refusal =
            match supertype.access.contains(AccessFlags::PUBLIC) {
                true => self.loader.module_of(package_of(self.name)).refusal(self.name, supertype).map(|refusal| {
                    Fault::new(Exception::IllegalAccess, format!("{role} access check failed: {refusal}"))
                }),
                false => (!self.shares_package(supertype))
                    .then(|| fault(Exception::IllegalAccess, format!("cannot access its {role} {supertype}"))),
            };
        refusal.filter(|_| !(self.trusted && supertype.is_reflection_accessor())).map_or(Ok(()), Err)
    }

    fn incompatibility(&self, supertype: ClassRef, as_interface: bool) -> Option<String> {
        Some(match (as_interface, supertype.is_interface()) {
            (true, false) => format!(
                "can not implement {supertype}, because it is not an interface ({supertype} is in {})",
                supertype.describe_origin()
            ),
            (false, true) => format!("has interface {supertype} as super class"),
            _ if supertype.access.contains(AccessFlags::FINAL) => {
                format!("cannot inherit from final class {supertype}")
            }
            _ if self.is_permitted_by(supertype) => return None,
            (false, _) => format!("cannot inherit from sealed class {supertype}"),
            _ if self.file.access.contains(AccessFlags::INTERFACE) => {
                format!("cannot extend sealed interface {supertype}")
            }
            _ => format!("cannot implement sealed interface {supertype}"),
        })
    }

    fn is_permitted_by(&self, supertype: ClassRef) -> bool {
        let file = &supertype.defined().file;
        file.permitted_subclasses().is_none_or(|permitted| {
            supertype.module == self.loader.module_of(package_of(self.name))
                && (self.file.access.contains(AccessFlags::PUBLIC) || self.shares_package(supertype))
                && permitted.into_iter().any(|index| file.pool.class_name(index) == Some(self.name))
        })
    }

    fn shares_package(&self, other: ClassRef) -> bool {
        other.loader == self.loader && other.package() == package_of(self.name)
    }
}
