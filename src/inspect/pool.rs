//! The constant pool: each entry as Java source would spell it, and what has become of it.

use cortado_classfile::{ClassFile, Constant, DynamicRef, descriptor};
use cortado_runtime::link::{Dispatch, Entry, lookup};
use cortado_runtime::{ClassRef, PoolIndex, Thread};
use serde::Serialize;

use super::report::describe_throwable;

#[derive(Serialize)]
pub struct PoolEntry {
    pub index: u16,
    /// The name that JVMS 4.4 gives the tag.
    pub tag: &'static str,
    pub value: String,
    #[serde(flatten)]
    pub resolution: Option<Resolution>,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Resolution {
    Unresolved,
    Resolved(Target),
    Failed { error: String },
}

/// What an entry has been resolved to: in words, and in the parts that apply.
#[derive(Serialize)]
pub struct Target {
    pub to: String,
    /// The class itself, or the one that declares the member.
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    slot: Option<u32>,
}

impl Resolution {
    pub fn of(thread: &Thread, entry: Option<&Entry>) -> Self {
        let Some(entry) = entry else { return Self::Unresolved };
        let (class, offset, slot) = match entry {
            Entry::Failed(error) => {
                let describe = || error.get(thread).map(|error| describe_throwable(thread, error));
                return Self::Failed { error: thread.scope(describe).unwrap_or_default() };
            }
            Entry::Class(class) => (Some(*class), None, None),
            Entry::Field(field) => (Some(field.class), (!field.is_static()).then(|| field.offset()), None),
            Entry::Method(resolved) if resolved.appendix.is_none() => match resolved.dispatch() {
                Dispatch::Direct { method } => (Some(method.class), None, None),
                Dispatch::Virtual { method, slot } => (Some(method.class), None, Some(slot.0)),
                Dispatch::Interface { method, slot, .. } => (Some(method.class), None, Some(slot.0)),
            },
            Entry::Method(_) | Entry::Constant(_) => (None, None, None),
        };
        let to = match entry {
            Entry::Class(class) => format!("{entry} of loader {}", class.loader),
            _ => entry.to_string(),
        };
        Self::Resolved(Target { to, class: class.map(|class| class.to_string()), offset, slot })
    }
}

impl PoolEntry {
    /// With a thread, the entries have their states.
    pub fn all_of(class: ClassRef, thread: Option<&Thread>) -> Vec<Self> {
        let definition = class.defined();
        let entry = |(index, constant): (PoolIndex, Constant)| {
            let (tag, value) = spell(&definition.file, constant);
            let resolution = thread.filter(|_| is_resolved_once(constant));
            let resolution = resolution.map(|thread| Resolution::of(thread, definition.pool.get(index)));
            Self { index: index.0, tag, value, resolution }
        };
        definition.file.pool.iter().map(entry).collect()
    }
}

/// Whether the entry is a symbolic reference with one state. An `InvokeDynamic` has one for each of its instructions.
fn is_resolved_once(constant: Constant) -> bool {
    use Constant::*;
    matches!(
        constant,
        Class(_)
            | String(_)
            | Field(_)
            | Method(_)
            | InterfaceMethod(_)
            | MethodHandle { .. }
            | MethodType(_)
            | Dynamic(_)
    )
}

fn spell_class(name: &str) -> String {
    if name.starts_with('[') { descriptor::java_type(name) } else { descriptor::dotted(name) }
}

fn spell_member(name: &str, any_descriptor: &str) -> String {
    match any_descriptor.starts_with('(') {
        true => lookup::spell(name, any_descriptor),
        false => format!("{} {name}", descriptor::java_type(any_descriptor)),
    }
}

fn spell_dynamic(file: &ClassFile, site: DynamicRef) -> String {
    let bootstrap = file.bootstrap_method(site.bootstrap).map(|bootstrap| {
        let arguments: String = bootstrap.arguments.iter().map(|argument| format!(" {argument}")).collect();
        format!(" from {}{}{arguments}", bootstrap.handle, if arguments.is_empty() { "" } else { " with" })
    });
    spell_member(site.name, site.descriptor) + &bootstrap.unwrap_or_default()
}

/// An entry's tag and value.
fn spell(file: &ClassFile, constant: Constant) -> (&'static str, String) {
    let member = |member: cortado_classfile::MemberRef| {
        spell_member(&format!("{}.{}", spell_class(member.class_name), member.name), member.descriptor)
    };
    match constant {
        Constant::Utf8(text) => ("Utf8", format!("{text:?}")),
        Constant::Integer(value) => ("Integer", value.to_string()),
        Constant::Float(value) => ("Float", format!("{value:?}")),
        Constant::Long(value) => ("Long", value.to_string()),
        Constant::Double(value) => ("Double", format!("{value:?}")),
        Constant::Class(name) => ("Class", spell_class(name)),
        Constant::String(text) => ("String", format!("{text:?}")),
        Constant::Field(field) => ("Fieldref", member(field)),
        Constant::Method(method) => ("Methodref", member(method)),
        Constant::InterfaceMethod(method) => ("InterfaceMethodref", member(method)),
        Constant::NameAndType { name, descriptor } => ("NameAndType", spell_member(name, descriptor)),
        Constant::MethodHandle { kind, member: index } => {
            ("MethodHandle", format!("{kind:?} {}", file.pool.member(index).map(member).unwrap_or_default()))
        }
        Constant::MethodType(descriptor) => ("MethodType", lookup::spell("", descriptor)),
        Constant::Dynamic(constant) => ("Dynamic", spell_dynamic(file, constant)),
        Constant::InvokeDynamic(site) => ("InvokeDynamic", spell_dynamic(file, site)),
        Constant::Module(name) => ("Module", name.into()),
        Constant::Package(name) => ("Package", spell_class(name)),
    }
}
