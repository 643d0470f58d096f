//! What a class gets when it is defined: the places of its fields, its vtable and its interface tables.

use cortado_classfile::descriptor;
use cortado_runtime::class::Field;
use cortado_runtime::link::{interface_table, lookup};
use cortado_runtime::object::HEADER_SIZE;
use cortado_runtime::{AccessFlags, ClassRef, MethodRef};
use serde::Serialize;

#[derive(Serialize)]
pub struct Layout {
    /// `None` for an interface.
    pub instance_size: Option<u32>,
    /// Every byte of an instance, in order.
    pub instance_layout: Vec<Span>,
    pub static_fields: Vec<FieldReport>,
}

#[derive(Serialize)]
pub struct Span {
    pub offset: u32,
    pub size: u32,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Content {
    Header,
    Field(FieldReport),
    Padding,
}

#[derive(Serialize)]
pub struct FieldReport {
    pub name: String,
    pub r#type: String,
    pub declaring_class: String,
}

impl FieldReport {
    fn new(field: &Field) -> Self {
        let (name, declaring_class) = (field.name().into(), field.class.to_string());
        Self { name, r#type: descriptor::java_type(field.descriptor()), declaring_class }
    }
}

impl Layout {
    pub fn of(class: ClassRef) -> Self {
        let instance_size = (!class.is_interface()).then(|| class.hub().instance_size);
        Self {
            instance_size,
            instance_layout: instance_size.map_or_else(Vec::new, |size| spans(class, size)),
            static_fields: class.fields.iter().filter(|field| field.is_static()).map(FieldReport::new).collect(),
        }
    }
}

fn spans(class: ClassRef, instance_size: u32) -> Vec<Span> {
    let fields = class.ancestry().flat_map(|class| class.get().fields.iter()).filter(|field| !field.is_static());
    let mut spans = vec![Span { offset: 0, size: HEADER_SIZE as u32, content: Content::Header }];
    spans.extend(fields.map(|field| Span {
        offset: field.offset(),
        size: field.storage.size() as u32,
        content: Content::Field(FieldReport::new(field)),
    }));
    spans.sort_by_key(|span| span.offset);
    let next_starts = spans.iter().skip(1).map(|span| span.offset).chain([instance_size]);
    let gaps = spans.iter().map(|span| span.offset + span.size).zip(next_starts).filter(|(end, next)| end < next);
    let padding: Vec<_> =
        gaps.map(|(offset, next)| Span { offset, size: next - offset, content: Content::Padding }).collect();
    spans.extend(padding);
    spans.sort_by_key(|span| span.offset);
    spans
}

#[derive(Serialize)]
pub struct Slot {
    pub slot: u32,
    pub method: String,
    /// The class whose method a call through this slot runs.
    pub declaring_class: String,
    pub r#abstract: bool,
    /// What a call throws instead, if selection fails. The slot then shows the interface's own method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Slot {
    fn new(slot: u32, method: MethodRef) -> Self {
        Self {
            slot,
            method: lookup::spell(method.name(), method.descriptor()),
            declaring_class: method.class.to_string(),
            r#abstract: method.access.contains(AccessFlags::ABSTRACT),
            error: None,
        }
    }

    pub fn vtable_of(class: ClassRef) -> Vec<Self> {
        let vtable = if class.is_interface() { &[] } else { class.hub().vtable() };
        (0..).zip(vtable).map(|(slot, &method)| Self::new(slot, method)).collect()
    }
}

#[derive(Serialize)]
pub struct InterfaceTable {
    pub interface: String,
    pub slots: Vec<Slot>,
}

impl InterfaceTable {
    /// For an interface, the shape of the table that each of its implementations has.
    pub fn all_of(class: ClassRef) -> Vec<Self> {
        let has_instances = !class.access.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE);
        let select = |slot, declared| match class.implementation_of(declared) {
            Ok(selected) if !class.is_interface() => Slot::new(slot, selected),
            Err(fault) if has_instances => {
                Slot { error: Some(descriptor::dotted(fault.exception.class_name())), ..Slot::new(slot, declared) }
            }
            _ => Slot::new(slot, declared),
        };
        let table = |&interface: &ClassRef| Self {
            interface: interface.to_string(),
            slots: interface_table(interface).map(|(slot, declared)| select(slot.0, declared)).collect(),
        };
        if class.is_interface() { vec![table(&class)] } else { class.all_interfaces.iter().map(table).collect() }
    }
}
