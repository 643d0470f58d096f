//! A record's `toString`, `hashCode` and `equals`, as `ObjectMethods` makes them.

use cortado_classfile::write::CodeWriter;
use cortado_classfile::{Constant, MemberRef, ReferenceKind};
use cortado_runtime::class::MemberKey;
use cortado_runtime::host::Adapter;
use cortado_runtime::{Kind, Result, Storage};

use super::{OBJECT, STRING, Site, write_array, write_entry};
use crate::dialect::dialect;
use crate::invoke::accessible_type;
use crate::reflect::boxing::box_name;

pub(super) const FACTORY: &str = "java/lang/runtime/ObjectMethods";
pub(super) const COMPONENTS: &str = "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
    [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;";
const BUILDER: &str = "java/lang/StringBuilder";
const OBJECTS: &str = "java/util/Objects";

struct Component<'a> {
    label: &'a str,
    field: MemberRef<'a>,
    storage: Storage,
}

impl Component<'_> {
    /// Pushes the component of the record in a parameter.
    fn read<'a, 'b>(&self, code: &'a mut CodeWriter<'b>, parameter: usize) -> &'a mut CodeWriter<'b> {
        code.load_parameter(parameter).field("getfield", self.field.class_name, self.field.name, self.field.descriptor)
    }

    /// The type as which the library's helpers take it.
    fn erased(&self) -> &str {
        if self.storage == Storage::Ref { OBJECT } else { self.field.descriptor }
    }
}

/// The components, if they are all instance fields of the caller.
fn components<'a>(site: &'a Site) -> Option<Vec<Component<'a>>> {
    let (Constant::Class(record), Constant::String(labels)) = (site.argument(0)?, site.argument(1)?) else {
        return None;
    };
    let labels: Vec<_> = labels.split_terminator(';').collect();
    (record == &*site.caller.name && labels.len() == site.arguments.len() - 2).then_some(())?;
    let component = |(index, label): (usize, &'a str)| {
        let Constant::MethodHandle { kind: ReferenceKind::GetField, member } = site.argument(2 + index)? else {
            return None;
        };
        let field = site.pool.member(member).filter(|field| field.class_name == record && !label.is_empty())?;
        let found = site.caller.own_field(MemberKey::new(field.name, field.descriptor))?;
        (!found.is_static()).then_some(Component { label, field, storage: found.storage })
    };
    labels.into_iter().enumerate().map(component).collect()
}

pub(super) fn link(site: &Site) -> Result<Option<Adapter>> {
    let Some((components, mut class)) = components(site).zip(site.nestmate("Record")) else { return Ok(None) };
    for component in &components {
        accessible_type(site.thread, site.caller, component.field.descriptor)?;
    }
    match (site.name, site.descriptor.strip_prefix(&format!("(L{};", site.caller.name))) {
        ("hashCode", Some(")I")) => write_entry(&mut class, site.descriptor, |code| write_hash(code, &components)),
        ("equals", Some("Ljava/lang/Object;)Z")) => {
            write_entry(&mut class, site.descriptor, |code| write_equals(code, &site.caller.name, &components));
        }
        ("toString", Some(")Ljava/lang/String;")) => {
            let mirror = site.caller.mirror(site.thread)?.into();
            let name = site.thread.call_method("getSimpleName", &format!("(){STRING}"), &[mirror])?;
            let name = site.thread.non_null(name.reference())?.text();
            write_entry(&mut class, site.descriptor, |code| write_text(code, &name, &components));
        }
        _ => return Ok(None),
    }
    site.install(class, site.caller).map(Some)
}

fn write_hash(code: &mut CodeWriter, components: &[Component]) {
    code.short(0);
    for component in components {
        let (holder, descriptor) = (box_name(component.storage).unwrap_or(OBJECTS), component.erased());
        component.read(code.short(31).op("imul"), 0);
        code.invoke("invokestatic", holder, "hashCode", &format!("({descriptor})I")).op("iadd");
    }
    code.finish(Some(Kind::Int));
}

/// The library compares the last component first.
fn write_equals(code: &mut CodeWriter, record: &str, components: &[Component]) {
    let same = code.load_parameter(0).load_parameter(1).branch("if_acmpeq");
    let mut unequal = vec![code.load_parameter(1).class("instanceof", record).branch("ifeq")];
    code.load_parameter(1).class("checkcast", record).op("pop");
    for component in components.iter().rev() {
        component.read(component.read(code, 0), 1);
        let pair = component.erased().repeat(2);
        unequal.push(match (component.storage.kind(), box_name(component.storage)) {
            (Kind::Int, _) => code.branch("if_icmpne"),
            (Kind::Long, _) => code.op("lcmp").branch("ifne"),
            (_, Some(holder)) => code.invoke("invokestatic", holder, "compare", &format!("({pair})I")).branch("ifne"),
            (_, None) => code.invoke("invokestatic", OBJECTS, "equals", &format!("({pair})Z")).branch("ifeq"),
        });
    }
    code.land(same).short(1).finish(Some(Kind::Int));
    unequal.into_iter().fold(code, CodeWriter::land).short(0).finish(Some(Kind::Int));
}

fn write_text(code: &mut CodeWriter, name: &str, components: &[Component]) {
    let append = |code: &mut CodeWriter, ty: &str| {
        code.invoke("invokevirtual", BUILDER, "append", &format!("({ty})L{BUILDER};"));
    };
    code.class("new", BUILDER).op("dup").invoke("invokespecial", BUILDER, "<init>", "()V");
    append(code.string(name), STRING);
    append(code.string("["), STRING);
    for (index, component) in components.iter().enumerate() {
        append(code.string(&format!("{}{}=", if index == 0 { "" } else { ", " }, component.label)), STRING);
        component.read(code, 0);
        if component.storage == Storage::Ref && dialect().formats_records {
            let plain = code.op("dup").class("instanceof", "java/util/Formattable").branch("ifeq");
            write_array(code.op("pop").string("%s"), 1, |code, _| _ = component.read(code, 0));
            code.invoke("invokestatic", "java/lang/String", "format", &format!("({STRING}[{OBJECT}){STRING}"));
            code.land(plain);
        }
        append(
            code,
            if matches!(component.storage, Storage::Byte | Storage::Short) { "I" } else { component.erased() },
        );
    }
    append(code.string("]"), STRING);
    code.invoke("invokevirtual", BUILDER, "toString", &format!("(){STRING}")).finish(Some(Kind::Ref));
}
