//! Finding fields and methods in a class and its supertypes (JVMS 5.4.3.2 to 5.4.3.4, and 5.4.6).

use cortado_classfile::descriptor;

use crate::class::MemberKey;
use crate::{AccessFlags, ClassRef, Exception, Fault, FieldRef, MethodRef};

pub fn field(class: ClassRef, name: &str, descriptor: &str) -> Option<FieldRef> {
    let key = MemberKey::new(name, descriptor);
    class.ancestry().find_map(|class| {
        let direct = class.get().interfaces.iter();
        let mut interfaces =
            direct.flat_map(|interface| std::iter::once(interface).chain(&interface.get().all_interfaces));
        class.own_field(key).or_else(|| interfaces.find_map(|interface| interface.own_field(key)))
    })
}

/// Method lookup for a class, or interface method lookup for an interface.
pub fn method(class: ClassRef, name: &str, descriptor: &str) -> Option<MethodRef> {
    let key = MemberKey::new(name, descriptor);
    let declared = match class.is_interface() {
        true => class.own_method(key).or_else(|| public_method_of_object(class, key)),
        false if name == "<init>" => return class.own_method(key),
        false => class.ancestry().find_map(|class| class.own_method(key).or_else(|| polymorphic(class, name))),
    };
    declared.or_else(|| {
        let candidates = maximally_specific(class, key);
        let mut concrete = candidates.iter().filter(|method| !is_abstract(**method));
        concrete.next().or(candidates.first()).copied()
    })
}

fn is_abstract(method: MethodRef) -> bool {
    method.access.contains(AccessFlags::ABSTRACT)
}

fn public_method_of_object(interface: ClassRef, key: MemberKey) -> Option<MethodRef> {
    let method = interface.superclass?.own_method(key)?;
    (method.access.contains(AccessFlags::PUBLIC) && method.is_overridable_kind()).then_some(method)
}

fn polymorphic(class: ClassRef, name: &str) -> Option<MethodRef> {
    let methods = class.name.starts_with("java/lang/invoke/").then_some(&class.get().methods)?;
    methods
        .iter()
        .find(|method| method.is_signature_polymorphic() && method.name() == name)
        .map(|method| method.as_meta())
}

fn maximally_specific(class: ClassRef, key: MemberKey) -> Vec<MethodRef> {
    let declared = class.all_interfaces.iter().filter_map(|interface| interface.own_method(key));
    let all: Vec<_> = declared.filter(|method| method.is_overridable_kind()).collect();
    let is_hidden =
        |method: MethodRef| all.iter().any(|&other| other != method && other.class.is_subtype_of(method.class));
    all.iter().copied().filter(|&method| !is_hidden(method)).collect()
}

/// Selection that starts at `class` and takes the first declaration that `eligible` accepts, or else the one default
/// method. It serves both `invokeinterface` and `invokespecial`.
pub(super) fn select(
    class: ClassRef,
    resolved: MethodRef,
    eligible: impl Fn(MethodRef) -> bool,
) -> Result<MethodRef, Fault> {
    let key = MemberKey::new(resolved.get().name(), resolved.get().descriptor());
    let declared = match class.is_interface() {
        true => {
            class.own_method(key).filter(|&method| eligible(method)).or_else(|| public_method_of_object(class, key))
        }
        false => class.ancestry().find_map(|class| class.own_method(key).filter(|&method| eligible(method))),
    };
    let mut candidates = declared.map_or_else(|| maximally_specific(class, key), |method| vec![method]);
    candidates.retain(|&method| !is_abstract(method));
    match candidates[..] {
        [method] => Ok(method),
        [] => Err(Fault::abstract_method(class, resolved)),
        _ => {
            let names: Vec<_> = candidates.iter().map(|method| format!("{}.{}", method.class.name, key.name)).collect();
            Err(Fault::new(Exception::ConflictingDefaults, format!("Conflicting default methods: {}", names.join(" "))))
        }
    }
}

/// A method as Java source would spell it: `int Map.get(java.lang.Object)`.
pub fn spell(qualified_name: impl std::fmt::Display, method_descriptor: &str) -> String {
    let parameters: Vec<_> = descriptor::parameters(method_descriptor).map(descriptor::java_type).collect();
    format!(
        "{} {qualified_name}({})",
        descriptor::java_type(descriptor::result(method_descriptor)),
        parameters.join(", ")
    )
}

impl crate::class::Method {
    pub fn spelled(&self) -> String {
        spell(format_args!("{}.{}", self.class, self.name()), self.descriptor())
    }
}

impl Fault {
    pub fn no_such_method(class: ClassRef, name: &str, descriptor: &str) -> Self {
        Self::new(Exception::NoSuchMethod, format!("'{}'", spell(format_args!("{class}.{name}"), descriptor)))
    }

    pub fn abstract_method(receiver: ClassRef, method: MethodRef) -> Self {
        let (spelled, holder) = (spell(method.name(), method.descriptor()), method.class);
        let sort = if holder.is_interface() { "interface" } else { "abstract class" };
        let message = format!(
            "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
             'abstract {spelled}' of {sort} {holder}."
        );
        Self::new(Exception::AbstractMethod, message)
    }
}
