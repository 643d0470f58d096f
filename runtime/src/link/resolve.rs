//! Resolution of symbolic references (JVMS 5.4.3), and the checks that each instruction adds to it.

use cortado_classfile::{Constant, MemberRef};
use cortado_regcode::{Element, Linker};

use super::access::modifier;
use super::{Entry, ResolvedConstant, ResolvedMethod, lookup};
use crate::class::{Class, Method};
use crate::load::constraints::constrain;
use crate::memory::MetaBox;
use crate::{
    AccessFlags, Assumption, ClassRef, Exception, Fault, FieldRef, Global, MethodRef, PoolIndex, Result, Thread, Value,
    vm,
};

/// What an instruction does with a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldUse {
    pub is_static: bool,
    pub writes: bool,
}

impl FieldUse {
    fn initializer(self) -> &'static str {
        if self.is_static { "<clinit>" } else { "<init>" }
    }

    /// Whether linking the instruction has yet to end the assumption that the field keeps its first value.
    pub fn ends_constancy(self, user: MethodRef, field: FieldRef) -> bool {
        self.writes
            && !Assumption::Unchanged(field).has_ended()
            && (user.class != field.class || user.name() != self.initializer())
    }

    /// The linking exceptions of `getfield`, `putfield`, `getstatic` and `putstatic`.
    pub fn check(self, user: MethodRef, field: FieldRef) -> Result<(), Fault> {
        let sort = if self.is_static { "static" } else { "non-static" };
        if field.is_static() != self.is_static {
            return Err(Fault::new(Exception::IncompatibleClassChange, format!("Expected {sort} field {field}")));
        }
        if !self.writes || !field.access.contains(AccessFlags::FINAL) {
            return Ok(());
        }
        let initializer = self.initializer();
        let culprit = if user.class != field.class {
            format!("a different class ({}) than the field's declaring class", user.class)
        } else if user.name() != initializer && user.class.defined().file.version.major >= 53 {
            format!("a different method ({}) than the initializer method {initializer} ", user.name())
        } else {
            return Ok(());
        };
        Err(Fault::new(
            Exception::IllegalAccess,
            format!("Update to {sort} final field {field} attempted from {culprit}"),
        ))
    }
}

impl Class {
    /// The class that a `Class` entry has been resolved to, if it has.
    pub fn resolved_class(&self, index: PoolIndex) -> Option<ClassRef> {
        match self.defined().pool.get(index)? {
            Entry::Class(class) => Some(*class),
            _ => None,
        }
    }

    /// The address of the root cell from which `ldc` of a reference can load, if the entry has been loaded before.
    pub fn constant_cell(&self, index: PoolIndex) -> Option<u32> {
        match self.defined().pool.get(index)? {
            Entry::Class(class) => class.mirror.is_set().then(|| class.mirror.address()),
            Entry::Constant(ResolvedConstant::Object(cell)) => Some(cell.address()),
            _ => None,
        }
    }

    pub fn resolved_field(&self, index: PoolIndex) -> Option<FieldRef> {
        match self.defined().pool.get(index)? {
            Entry::Field(field) => Some(*field),
            _ => None,
        }
    }
}

/// Resolves entry `$index` of `$class` with `$resolve` and takes it out of its `$variant`.
macro_rules! resolve_as {
    ($thread:expr, $class:expr, $index:expr, $variant:ident, $resolve:expr) => {
        match $class.get().defined().pool.cell($index) {
            Some(cell) => match $thread.settle($class, $index, cell, || $resolve.map(Entry::$variant))? {
                Entry::$variant(resolved) => Ok(resolved),
                _ => Err($thread.wrong_entry($class, $index)),
            },
            None => Err($thread.wrong_entry($class, $index)),
        }
    };
}

impl Thread {
    fn wrong_entry(&self, class: ClassRef, index: PoolIndex) -> crate::Thrown {
        self.throw(Exception::Verify, format_args!("Illegal type at constant pool entry {} in class {class}", index.0))
    }

    pub fn resolve_class(&self, class: ClassRef, index: PoolIndex) -> Result<ClassRef> {
        resolve_as!(self, class, index, Class, self.look_up_class(class, index)).copied()
    }

    pub fn resolve_field(&self, class: ClassRef, index: PoolIndex) -> Result<FieldRef> {
        resolve_as!(self, class, index, Field, self.look_up_field(class, index)).copied()
    }

    pub fn resolve_method<'a>(&self, class: ClassRef, index: PoolIndex) -> Result<&'a ResolvedMethod> {
        resolve_as!(self, class, index, Method, self.look_up_method(class, index))
    }

    /// Resolves an entry that `ldc` can load, other than a class.
    pub fn resolve_constant<'a>(&self, class: ClassRef, index: PoolIndex) -> Result<&'a ResolvedConstant> {
        resolve_as!(self, class, index, Constant, self.compute_constant(class, index).map(ResolvedConstant::new))
    }

    /// The value that `ldc` loads.
    pub fn load_constant(&self, class: ClassRef, index: PoolIndex) -> Result<Value> {
        match class.defined().file.pool.get(index) {
            Some(Constant::Class(_)) => self.resolve_class(class, index)?.mirror(self).map(Value::from),
            _ => Ok(self.resolve_constant(class, index)?.value(self)),
        }
    }

    /// Resolves the field of an instruction in `user`, and initialises its class if it is static.
    pub fn link_field(&self, user: MethodRef, index: PoolIndex, usage: FieldUse) -> Result<FieldRef> {
        let field = self.resolve_field(user.class, index)?;
        usage.check(user, field).map_err(|fault| self.raise(fault))?;
        if usage.is_static {
            self.initialize(field.class)?;
        }
        Ok(if usage.ends_constancy(user, field) { self.expose_field(field) } else { field })
    }

    /// The class that `newarray` or `anewarray` makes.
    pub fn resolve_array_class(&self, class: ClassRef, element: Element) -> Result<ClassRef> {
        match element {
            Element::Primitive(storage) => Ok(vm().known().array_of(storage)),
            Element::Class(index) => self.resolve_class(class, index)?.array_class(self),
        }
    }

    /// Whether a handler of `class` for the class at `index` catches the pending exception. If that class cannot be
    /// resolved, the error takes the exception's place.
    pub fn pending_is_caught_by(&self, class: ClassRef, index: PoolIndex) -> bool {
        let catches = class.resolved_class(index).or_else(|| {
            self.scope(|| {
                let exception = self.check().err().map(|thrown| self.catch(thrown))?;
                self.resolve_class(class, index).inspect(|_| _ = self.throw_object(exception)).ok()
            })
        });
        catches.zip(self.pending.get()).is_some_and(|(catches, exception)| exception.hub().is_subtype_of(catches))
    }

    /// Resolves and initialises the class of a `new` instruction.
    pub fn link_new(&self, user: MethodRef, index: PoolIndex) -> Result<ClassRef> {
        let class = self.resolve_class(user.class, index)?;
        self.check_instantiable(class, Exception::InstantiationError)?;
        self.initialize(class)?;
        Ok(class)
    }

    fn compute_constant(&self, class: ClassRef, index: PoolIndex) -> Result<Value> {
        match class.defined().file.pool.get(index) {
            Some(Constant::Integer(value)) => Ok(value.into()),
            Some(Constant::Long(value)) => Ok(value.into()),
            Some(Constant::Float(value)) => Ok(value.into()),
            Some(Constant::Double(value)) => Ok(value.into()),
            Some(Constant::String(text)) => self.intern_text(text).map(Value::from),
            Some(Constant::MethodType(_) | Constant::MethodHandle { .. } | Constant::Dynamic(_)) => {
                vm().library.compute_constant(self, class, index)
            }
            _ => Err(self.wrong_entry(class, index)),
        }
    }

    fn look_up_class(&self, user: ClassRef, index: PoolIndex) -> Result<ClassRef> {
        let file = &user.defined().file;
        let name = file.pool.class_name(index).ok_or_else(|| self.wrong_entry(user, index))?;
        // A hidden class has no name to be found by, but may refer to itself.
        let class = if index == file.this_class { user } else { self.load_class(user.loader, name)? };
        self.check_class_access(user, class).map(|()| class)
    }

    fn look_up_field(&self, user: ClassRef, index: PoolIndex) -> Result<FieldRef> {
        let Some(Constant::Field(MemberRef { class, name, descriptor, .. })) = user.defined().file.pool.get(index)
        else {
            return Err(self.wrong_entry(user, index));
        };
        let field = self.find_accessible_field(Some(user), self.resolve_class(user, class)?, name, descriptor)?;
        self.constrain_field(user, field).map(|()| field)
    }

    /// Makes the loaders of a field's user and of its class agree on its type.
    pub fn constrain_field(&self, user: ClassRef, field: FieldRef) -> Result<()> {
        constrain(user, field.class, field.descriptor())
            .map_err(|conflict| self.violation("field", field.name(), conflict))
    }

    fn violation(&self, sort: &str, member: &str, conflict: String) -> crate::Thrown {
        let message = format!("loader constraint violation: when resolving {sort} '{member}' {conflict}");
        self.throw(Exception::Linkage, message)
    }

    /// Field resolution from the point where the class is known. Without a `user`, access is not checked.
    pub fn find_accessible_field(
        &self,
        user: Option<ClassRef>,
        class: ClassRef,
        name: &str,
        descriptor: &str,
    ) -> Result<FieldRef> {
        let field = lookup::field(class, name, descriptor).ok_or_else(|| self.throw(Exception::NoSuchField, name))?;
        match user {
            Some(user) if !user.can_access_member(self, class, field.class, field.access)? => {
                let message = format!(
                    "class {user} tried to access {}field {field} ({})",
                    modifier(field.access),
                    user.describe_origins(field.class)
                );
                Err(self.throw(Exception::IllegalAccess, message))
            }
            _ => Ok(field),
        }
    }

    fn look_up_method(&self, user: ClassRef, index: PoolIndex) -> Result<ResolvedMethod> {
        let (member, wants_interface) = match user.get().defined().file.pool.get(index) {
            Some(Constant::Method(member)) => (member, false),
            Some(Constant::InterfaceMethod(member)) => (member, true),
            _ => return Err(self.wrong_entry(user, index)),
        };
        let referenced = self.resolve_class(user, member.class)?;
        self.check_reference_sort(referenced, wants_interface)?;
        let method = self.find_accessible_method(Some(user), referenced, member.name, member.descriptor)?;
        if !method.is_signature_polymorphic() {
            return Ok(ResolvedMethod { referenced, method, appendix: None, keeper: None });
        }
        let adapter = vm().library.link_polymorphic(self, user, method, member.descriptor)?;
        Ok(ResolvedMethod::adapted(referenced, adapter))
    }

    /// The first step of method resolution and of interface method resolution.
    pub fn check_reference_sort(&self, referenced: ClassRef, wants_interface: bool) -> Result<()> {
        if referenced.is_interface() == wants_interface {
            return Ok(());
        }
        let (found, wanted) = if wants_interface { ("class", "interface") } else { ("interface", "class") };
        let message = format!("Found {found} {referenced}, but {wanted} was expected");
        Err(self.throw(Exception::IncompatibleClassChange, message))
    }

    /// Method resolution from the point where the class is known. Without a `user`, access is not checked.
    pub fn find_accessible_method(
        &self,
        user: Option<ClassRef>,
        class: ClassRef,
        name: &str,
        descriptor: &str,
    ) -> Result<MethodRef> {
        let method = self.find_method(class, name, descriptor)?;
        // An array's `clone` is `Object`'s, made public.
        let access = if class.is_array() && name == "clone" { AccessFlags::PUBLIC } else { method.access };
        if let Some(user) = user
            && !user.can_access_member(self, class, method.class, access)?
        {
            let message = format!(
                "class {user} tried to access {}method '{}' ({})",
                modifier(access),
                method.spelled(),
                user.describe_origins(method.class)
            );
            return Err(self.throw(Exception::IllegalAccess, message));
        }
        if let Some(user) = user.filter(|_| !method.is_signature_polymorphic()) {
            let conflict = |conflict| self.violation("method", &method.spelled(), conflict);
            constrain(user, method.class, descriptor).map_err(conflict)?;
        }
        match linker_named(name).filter(|_| method.is_signature_polymorphic()) {
            Some(linker) => self.specialize_linker(method, linker, descriptor),
            None => Ok(method),
        }
    }

    fn specialize_linker(&self, template: MethodRef, linker: Linker, descriptor: &str) -> Result<MethodRef> {
        vm().known().load_handle_fields(self)?;
        let mut linkers = template.class.get().linkers.lock();
        let existing =
            linkers.iter().find(|other| other.index() == template.index() && other.descriptor() == descriptor);
        Ok(match existing {
            Some(existing) => existing.as_meta(),
            None => linkers.push_mut(MetaBox::new(Method::linker(template, linker, descriptor))).as_meta(),
        })
    }
}

fn linker_named(name: &str) -> Option<Linker> {
    match name {
        "invokeBasic" => Some(Linker::InvokeBasic),
        "linkToStatic" => Some(Linker::ToStatic),
        "linkToSpecial" => Some(Linker::ToSpecial),
        "linkToVirtual" => Some(Linker::ToVirtual),
        "linkToInterface" => Some(Linker::ToInterface),
        _ => None,
    }
}

impl ResolvedMethod {
    pub(super) fn adapted(referenced: ClassRef, adapter: crate::host::Adapter) -> Self {
        Self {
            referenced,
            method: adapter.method,
            appendix: Some(adapter.appendix.map_or_else(Global::empty, Global::new)),
            keeper: adapter.method.class.pin(),
        }
    }
}
