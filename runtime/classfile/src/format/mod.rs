//! The format checks (JVMS 4.8): everything about a class file that can be judged without its bytecode or other classes.
//!
//! Old versions are held to the looser rules that the reference JDK keeps for them, since such files are still in use.

mod attributes;
mod flags;
mod names;

use hashbrown::HashSet;

use crate::error::require;
use crate::pool::Entry;
use crate::{AccessFlags, ClassFile, Constant, FormatError, Member, PoolIndex, ReferenceKind, Release, Version};
use attributes::Owner;
use names::{Names, Role};

/// The most slots that a method's parameters may take, the receiver included (JVMS 4.3.3).
const MAX_PARAMETER_SLOTS: usize = 255;

type Checked<T = ()> = Result<T, FormatError>;

struct Checker<'a> {
    class: &'a ClassFile,
    major: u16,
    names: Names<'a>,
    /// The dynamic entries with their bootstrap methods, which can be looked for once the attributes are checked.
    sites: Vec<(PoolIndex, u16)>,
}

impl ClassFile {
    /// Checks what [`parse`](Self::parse) takes on trust. [`verify`](crate::verify) relies on these checks.
    pub fn check_format(&self, release: Release) -> Result<(), FormatError> {
        release.check(self.version)?;
        let major = self.version.major;
        let mut checker = Checker { class: self, major, sites: Vec::new(), names: Names::new(major, &self.pool) };
        self.pool.entries().try_for_each(|(index, entry)| checker.constant(index, entry))?;
        checker.header()?;
        self.fields.iter().try_for_each(|field| checker.field(field))?;
        checker.distinct("field", &self.fields)?;
        self.methods.iter().try_for_each(|method| checker.method(method))?;
        checker.distinct("method", &self.methods)?;
        checker.attributes(Owner::Class, self.attributes())?;
        for (index, bootstrap) in checker.sites {
            require!(self.has_bootstrap_method(bootstrap), "Constant {index} lacks its bootstrap method");
        }
        Ok(())
    }
}

impl Checker<'_> {
    #[inline]
    fn constant(&mut self, index: PoolIndex, entry: Entry) -> Checked {
        let (pool, major) = (&self.class.pool, self.major);
        let allowed = |is_allowed: bool| {
            require!(is_allowed, "Constant {index} has a tag that this class file may not use");
            Ok(())
        };
        // The descriptor's own form is checked with its `NameAndType`. Gives the name.
        let describes = |method: bool, member| {
            let (name, descriptor) = pool.name_and_type(member).unwrap_or_default();
            require!(descriptor.starts_with('(') == method, "Constant {index} has illegal signature \"{descriptor}\"");
            Ok(name)
        };
        match entry {
            Entry::Class(name) => self.names.check(Role::Class, name)?,
            Entry::NameAndType(name, descriptor) if pool.text(descriptor).starts_with('(') => {
                self.names.method(name, descriptor)?;
            }
            Entry::NameAndType(name, descriptor) => self.names.field(name, descriptor)?,
            Entry::Field(_, member) => _ = describes(false, member)?,
            Entry::InterfaceMethod(_, member) => _ = describes(true, member)?,
            Entry::Method(_, member) => {
                require!(describes(true, member)? != "<clinit>", "Constant {index} refers to a class initializer");
            }
            Entry::MethodType(descriptor) => {
                allowed(major >= Version::JAVA_7)?;
                self.names.check(Role::MethodDescriptor, descriptor)?;
            }
            Entry::MethodHandle(kind, member) => {
                allowed(major >= Version::JAVA_7)?;
                let suits = ReferenceKind::from_u8(kind).is_some_and(|kind| self.suits_handle(kind, member));
                require!(suits, "Constant {index} is a method handle of the wrong kind");
            }
            Entry::Dynamic(bootstrap, site) | Entry::InvokeDynamic(bootstrap, site) => {
                let is_call = matches!(entry, Entry::InvokeDynamic(..));
                allowed(major >= if is_call { Version::JAVA_7 } else { Version::JAVA_11 })?;
                self.sites.push((index, bootstrap));
                describes(is_call, site)?;
            }
            Entry::Module(_) | Entry::Package(_) => allowed(self.is_module())?,
            _ => {}
        }
        Ok(())
    }

    fn suits_handle(&self, kind: ReferenceKind, member: PoolIndex) -> bool {
        use ReferenceKind::*;
        match (kind, self.class.pool.get(member)) {
            (NewInvokeSpecial, Some(Constant::Method(method))) => method.name == "<init>",
            (InvokeVirtual | InvokeStatic | InvokeSpecial, Some(Constant::Method(method))) => method.name != "<init>",
            (InvokeStatic | InvokeSpecial, Some(Constant::InterfaceMethod(method))) => {
                self.major >= Version::JAVA_8 && method.name != "<init>"
            }
            (InvokeInterface, Some(Constant::InterfaceMethod(_))) => true,
            _ => kind.is_field(),
        }
    }

    fn is_module(&self) -> bool {
        self.major >= Version::JAVA_9 && self.class.access.contains(AccessFlags::MODULE)
    }

    fn is_interface(&self) -> bool {
        self.class.access.contains(AccessFlags::INTERFACE)
    }

    fn header(&self) -> Checked {
        let class = self.class;
        self.class_flags(class.access)?;
        for name in [class.name()].into_iter().chain(class.super_name()).chain(class.interface_names()) {
            require!(!name.starts_with('['), "Array type {name} is named as a class or a supertype");
        }
        match class.super_name() {
            None => require!(class.name() == "java/lang/Object", "Invalid superclass index 0"),
            Some("java/lang/Object") => {}
            Some(_) => require!(!self.is_interface(), "Interfaces must have java.lang.Object as superclass"),
        }
        let mut seen = HashSet::new();
        for name in class.interface_names() {
            require!(class.name() != "java/lang/Object", "java.lang.Object cannot implement an interface");
            require!(seen.insert(name), "Duplicate interface name \"{name}\"");
        }
        Ok(())
    }

    fn class_flags(&self, access: AccessFlags) -> Checked {
        if self.major >= Version::JAVA_9 && access.contains(AccessFlags::MODULE) {
            return Err(FormatError::module(self.class.name()));
        }
        require!(flags::suit_class(access, self.major), "Illegal class modifiers {:#X}", access.bits());
        Ok(())
    }

    fn field(&mut self, field: &Member) -> Checked {
        let (name, descriptor) = (self.class.member_name(field), self.class.member_descriptor(field));
        let legal = flags::suit_field(field.access, self.is_interface(), self.major);
        require!(legal, "Field {name} has illegal modifiers {:#X}", field.access.bits());
        self.names.field(field.name, field.descriptor)?;
        let owner =
            if field.access.contains(AccessFlags::STATIC) { Owner::StaticField(descriptor) } else { Owner::Field };
        self.attributes(owner, self.class.member_attributes(field))
    }

    fn method(&mut self, method: &Member) -> Checked {
        let name = self.class.member_name(method);
        let legal = flags::suit_method(method.access, name, self.is_interface(), self.major);
        require!(legal, "Method {name} has illegal modifiers {:#X}", method.access.bits());
        let access = self.class.method_access(method);
        let slots =
            self.names.method(method.name, method.descriptor)? + usize::from(!access.contains(AccessFlags::STATIC));
        require!(slots <= MAX_PARAMETER_SLOTS, "Too many arguments in signature of method {name}");
        let attributes = self.class.member_attributes(method);
        match (access.intersects(AccessFlags::NATIVE | AccessFlags::ABSTRACT), attributes.get("Code")) {
            (true, code) => require!(code.is_none(), "Code attribute in native or abstract method {name}"),
            (false, code) => require!(code.is_some(), "Absent Code attribute in method {name}"),
        }
        self.attributes(Owner::Method { parameter_slots: slots }, attributes)
    }

    fn distinct(&self, sort: &str, members: &[Member]) -> Checked {
        let mut seen = HashSet::with_capacity(members.len());
        for member in members {
            let (name, descriptor) = (self.class.member_name(member), self.class.member_descriptor(member));
            require!(
                seen.insert((name, descriptor)),
                "Duplicate {sort} name \"{name}\" with signature \"{descriptor}\""
            );
        }
        Ok(())
    }
}
