//! `Field`, `Method`, `Constructor` and `RecordComponent` objects. The `slot` of one is its member's position in the
//! class file.

use cortado_classfile::{AnnotationSort, Attributes, ClassFile, Member, RecordComponent, descriptor};
use cortado_runtime::class::MemberKey;
use cortado_runtime::memory::Meta;
use cortado_runtime::{AccessFlags, ClassRef, Exception, FieldRef, Local, MethodRef, Result, Thread, Value};

use super::class::{file_of, is_record};
use super::{array_of, class_array, optional_bytes, optional_string};
use crate::builtin::natives;
use crate::fields::NamedFields;

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const RECORD_COMPONENT: &str = "java/lang/reflect/RecordComponent";
const PARAMETER: &str = "java/lang/reflect/Parameter";

/// The flags that JVMS 4.5 and 4.6 assign.
const FIELD_FLAGS: u16 = 0x50df;
const METHOD_FLAGS: u16 = 0x1dff;

fn declaration(thread: &Thread, reflected: Local) -> (ClassRef, usize) {
    let class = reflected.field("clazz").get(thread).reference().expect("a member has its class");
    (class.mirrored_class(), reflected.field("slot").get(thread).int() as usize)
}

/// The method that a `Method` or `Constructor` stands for.
pub(crate) fn method_of(thread: &Thread, executable: Local) -> MethodRef {
    let (class, slot) = declaration(thread, executable);
    class.methods[slot].as_meta()
}

/// The field that a `Field` stands for.
pub(crate) fn field_of(thread: &Thread, reflected: Local) -> FieldRef {
    let (class, slot) = declaration(thread, reflected);
    Meta::of(&class.fields[slot])
}

pub(crate) fn field_modifiers(field: FieldRef) -> i32 {
    (field.access.bits() & FIELD_FLAGS).into()
}

pub(crate) fn method_modifiers(method: MethodRef) -> i32 {
    (method.access.bits() & METHOD_FLAGS).into()
}

/// Whether not even reflection may write the field.
pub(crate) fn is_trusted_final(field: FieldRef) -> bool {
    field.access.contains(AccessFlags::FINAL)
        && (field.is_static() || field.class.is_hidden() || is_record(field.class))
}

/// A new object of a class of the library, made without a constructor.
fn build(thread: &Thread, class: &str, fields: &[(&str, Value)]) -> Result<Local> {
    let class = thread.boot_class(class)?;
    thread.initialize(class)?;
    let object = thread.new_instance(class)?;
    fields.iter().for_each(|&(name, value)| object.field(name).set(value));
    Ok(object)
}

/// What fields, methods and record components have alike.
fn build_member(
    thread: &Thread,
    sort: &str,
    class: ClassRef,
    attributes: Attributes,
    own: &[(&str, Value)],
) -> Result<Local> {
    let object = build(thread, sort, own)?;
    object.field("clazz").set(class.mirror(thread)?);
    object.field("signature").set(optional_string(thread, attributes.signature())?);
    object.field("annotations").set(optional_bytes(thread, attributes.annotations(AnnotationSort::Declaration))?);
    Ok(object)
}

fn type_mirror(thread: &Thread, user: ClassRef, field_descriptor: &str) -> Result<Value> {
    thread.load_type(user.loader, field_descriptor)?.mirror(thread).map(Value::from)
}

fn attributes_of<'a>(class: ClassRef, member: &Member) -> Attributes<'a> {
    class.get().defined().file.member_attributes(member)
}

/// A new `Field`.
pub(crate) fn new_field(thread: &Thread, field: FieldRef) -> Result<Local> {
    let attributes = attributes_of(field.class, field.member().expect("reflection sees no injected field"));
    let own = [
        ("name", thread.intern_text(field.name())?.into()),
        ("type", type_mirror(thread, field.class, field.descriptor())?),
        ("modifiers", field_modifiers(field).into()),
        ("trustedFinal", is_trusted_final(field).into()),
        ("slot", Value::Int(field.index as i32)),
    ];
    build_member(thread, FIELD, field.class, attributes, &own)
}

/// A new `Method` or `Constructor`.
pub(crate) fn new_executable(thread: &Thread, method: MethodRef) -> Result<Local> {
    let (class, attributes) = (method.class, attributes_of(method.class, method.member()));
    let annotations = |sort| optional_bytes(thread, attributes.annotations(sort)).map(Value::from);
    let parameters = descriptor::parameters(method.descriptor()).map(|name| thread.load_type(class.loader, name));
    let file = &class.defined().file;
    let exceptions = file.exceptions(method.member()).into_iter().filter_map(|index| file.pool.class_name(index));
    let mut own = vec![
        ("parameterTypes", class_array(thread, parameters)?.into()),
        ("exceptionTypes", class_array(thread, exceptions.map(|name| thread.load_class(class.loader, name)))?.into()),
        ("modifiers", method_modifiers(method).into()),
        ("slot", Value::Int(method.index().into())),
        ("parameterAnnotations", annotations(AnnotationSort::Parameter)?),
    ];
    if method.name() == "<init>" {
        return build_member(thread, CONSTRUCTOR, class, attributes, &own);
    }
    own.extend([
        ("name", thread.intern_text(method.name())?.into()),
        ("returnType", type_mirror(thread, class, descriptor::result(method.descriptor()))?),
        ("annotationDefault", annotations(AnnotationSort::Default)?),
    ]);
    build_member(thread, METHOD, class, attributes, &own)
}

fn new_component(thread: &Thread, class: ClassRef, component: &RecordComponent) -> Result<Local> {
    let accessor = class.own_method(MemberKey::new(component.name, &format!("(){}", component.descriptor)));
    let own = [
        ("name", thread.intern_text(component.name)?.into()),
        ("type", type_mirror(thread, class, component.descriptor)?),
        ("accessor", accessor.map(|accessor| new_executable(thread, accessor)).transpose()?.into()),
        ("typeAnnotations", optional_bytes(thread, component.attributes.annotations(AnnotationSort::Type))?.into()),
    ];
    build_member(thread, RECORD_COMPONENT, class, component.attributes, &own)
}

fn declared_methods(thread: &Thread, class: ClassRef, sort: &str, public_only: bool) -> Result<Local> {
    thread.link(class)?;
    let wanted = class.methods.iter().filter(|method| {
        (!public_only || method.access.contains(AccessFlags::PUBLIC))
            && if sort == CONSTRUCTOR { method.name() == "<init>" } else { !method.name().starts_with('<') }
    });
    array_of(thread, thread.boot_class(sort)?, wanted.map(|method| new_executable(thread, method.as_meta())))
}

fn type_annotations(thread: &Thread, class: ClassRef, member: Option<&Member>) -> Result<Option<Local>> {
    optional_bytes(thread, member.and_then(|member| attributes_of(class, member).annotations(AnnotationSort::Type)))
}

natives! {
    "java/lang/Class" {
        fn getDeclaredFields0(thread, this: ClassRef, public_only: bool) -> Result<Local> {
            thread.link(this)?;
            let declared = this.fields.iter().filter(|field| field.member().is_some());
            let wanted = declared.filter(|field| !public_only || field.access.contains(AccessFlags::PUBLIC));
            array_of(thread, thread.boot_class(FIELD)?, wanted.map(|field| new_field(thread, Meta::of(field))))
        }

        fn getDeclaredMethods0(thread, this: ClassRef, public_only: bool) -> Result<Local> {
            declared_methods(thread, this, METHOD, public_only)
        }

        fn getDeclaredConstructors0(thread, this: ClassRef, public_only: bool) -> Result<Local> {
            declared_methods(thread, this, CONSTRUCTOR, public_only)
        }

        fn getRecordComponents0(thread, this: ClassRef) -> Result<Option<Local>> {
            let Some(components) = file_of(this).and_then(ClassFile::record_components) else { return Ok(None) };
            let reflected = components.iter().map(|component| new_component(thread, this, component));
            array_of(thread, thread.boot_class(RECORD_COMPONENT)?, reflected).map(Some)
        }
    }

    "java/lang/reflect/Field" {
        fn getTypeAnnotationBytes0(thread, this: Local) -> Result<Option<Local>> {
            let field = field_of(thread, this);
            type_annotations(thread, field.class, field.member())
        }
    }

    "java/lang/reflect/Executable" {
        fn getTypeAnnotationBytes0(thread, this: Local) -> Result<Option<Local>> {
            let method = method_of(thread, this);
            type_annotations(thread, method.class, Some(method.member()))
        }

        fn getParameters0(thread, this: Local) -> Result<Option<Local>> {
            let method = method_of(thread, this);
            let file = &method.class.get().defined().file;
            let Some(parameters) = file.method_parameters(method.member()) else { return Ok(None) };
            let bad_name = || thread.throw(Exception::IllegalArgument, "Wrong type at constant pool index");
            let reflected = (0..).zip(parameters).map(|(index, parameter)| {
                let name = parameter.name.map(|name| file.pool.utf8(name).ok_or_else(bad_name)).transpose()?;
                let own = [
                    ("name", optional_string(thread, name)?.into()),
                    ("modifiers", Value::Int(parameter.access.bits().into())),
                    ("executable", this.into()),
                    ("index", Value::Int(index)),
                ];
                build(thread, PARAMETER, &own)
            });
            array_of(thread, thread.boot_class(PARAMETER)?, reflected).map(Some)
        }
    }
}
