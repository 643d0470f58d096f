//! Field and method IDs, which are the addresses of the members' metadata, and access to fields.

use cortado_runtime::link::lookup;
use cortado_runtime::{ClassRef, Exception, FieldRef, Kind, Local, MethodRef, Place, Result, Thread, Value};

use super::entry::entries;
use crate::reflect;

fn method_id(thread: &Thread, class: ClassRef, name: &str, descriptor: &str, is_static: bool) -> Result<MethodRef> {
    thread.initialize(class)?;
    lookup::method(class, name, descriptor).filter(|method| method.is_static() == is_static).ok_or_else(|| {
        let prefix = if is_static { "static " } else { "" };
        thread.throw(Exception::NoSuchMethod, format_args!("{prefix}{}.{name}{descriptor}", class.descriptor()))
    })
}

fn field_id(thread: &Thread, class: ClassRef, name: &str, descriptor: &str, is_static: bool) -> Result<FieldRef> {
    thread.initialize(class)?;
    let field = lookup::field(class, name, descriptor).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| match is_static {
        true => thread.throw(Exception::NoSuchField, name),
        false => thread.throw(Exception::NoSuchField, format_args!("{class}.{name} {descriptor}")),
    })
}

fn place(field: FieldRef, holder: Local) -> Place {
    if field.is_static() { field.static_place() } else { field.of(holder) }
}

entries! {
    unexported

    fn GetMethodID(thread, class: ClassRef, name: String, descriptor: String) -> Result<MethodRef> {
        method_id(thread, class, &name, &descriptor, false)
    }

    fn GetStaticMethodID(thread, class: ClassRef, name: String, descriptor: String) -> Result<MethodRef> {
        method_id(thread, class, &name, &descriptor, true)
    }

    fn GetFieldID(thread, class: ClassRef, name: String, descriptor: String) -> Result<FieldRef> {
        field_id(thread, class, &name, &descriptor, false)
    }

    fn GetStaticFieldID(thread, class: ClassRef, name: String, descriptor: String) -> Result<FieldRef> {
        field_id(thread, class, &name, &descriptor, true)
    }

    /// Every `Get<Type>Field` and `GetStatic<Type>Field`.
    fn GetField(thread, holder: Local, field: FieldRef) -> Result<Value> {
        Ok(place(field, holder).get(thread))
    }

    /// Every `Set<Type>Field` and `SetStatic<Type>Field`: the value comes in one of two registers.
    fn SetField(thread, holder: Local, field: FieldRef, integer: u64, float: f64) -> Result<()> {
        let bits = if matches!(field.storage.kind(), Kind::Float | Kind::Double) { float.to_bits() } else { integer };
        // SAFETY: the caller passes a value of the field's type.
        let value = unsafe { Value::from_jni(thread, field.storage, bits) };
        place(thread.expose_field(field), holder).set(value);
        Ok(())
    }

    fn FromReflectedMethod(thread, executable: Local) -> Result<MethodRef> {
        let method = reflect::method_of(thread, executable);
        thread.initialize(method.class).map(|()| method)
    }

    fn FromReflectedField(thread, reflected: Local) -> Result<FieldRef> {
        let field = reflect::field_of(thread, reflected);
        thread.initialize(field.class).map(|()| field)
    }

    fn ToReflectedMethod(thread, _class: usize, method: MethodRef) -> Result<Local> {
        reflect::new_executable(thread, method)
    }

    fn ToReflectedField(thread, _class: usize, field: FieldRef) -> Result<Local> {
        reflect::new_field(thread, field)
    }
}
