//! Boxing, unboxing and widening, as reflection and bootstrap methods apply them (JLS 5.1.2, 5.1.7, 5.1.8).

use std::sync::OnceLock;

use cortado_runtime::{ClassRef, Exception, Fault, FieldRef, Kind, Local, Result, Storage, Thread, Value};

use crate::fields::{NamedFields, field};

const BOXES: [(Storage, &str); 8] = [
    (Storage::Int, "java/lang/Integer"),
    (Storage::Long, "java/lang/Long"),
    (Storage::Double, "java/lang/Double"),
    (Storage::Boolean, "java/lang/Boolean"),
    (Storage::Float, "java/lang/Float"),
    (Storage::Char, "java/lang/Character"),
    (Storage::Byte, "java/lang/Byte"),
    (Storage::Short, "java/lang/Short"),
];

/// The class that boxes a primitive.
pub(crate) fn box_name(storage: Storage) -> Option<&'static str> {
    BOXES.iter().find(|&&(boxed, _)| boxed == storage).map(|&(_, name)| name)
}

/// The primitive that a class boxes.
pub(crate) fn boxed_in(class: ClassRef) -> Option<Storage> {
    BOXES.iter().find(|&&(_, name)| name == &*class.name && class.loader.is_boot()).map(|&(storage, _)| storage)
}

/// Whether two primitive types are the same, or the first widens to the second.
pub(crate) fn widens(from: Storage, to: Storage) -> bool {
    use Storage::{Byte, Char, Double, Float, Int, Long, Short};
    let rank = |storage| [Byte, Short, Int, Long, Float, Double].iter().position(|&other| other == storage);
    from == to || rank(if from == Char { Short } else { from }).zip(rank(to)).is_some_and(|(from, to)| from < to)
}

/// A value as an object. A primitive gets a new box, and `void` is null.
pub(crate) fn to_object(thread: &Thread, storage: Option<Storage>, value: Value) -> Result<Option<Local>> {
    static KNOWN: [OnceLock<FieldRef>; BOXES.len()] = [const { OnceLock::new() }; _];
    let Some(index) = BOXES.iter().position(|&(boxed, _)| Some(boxed) == storage) else {
        return Ok(storage.and_then(|_| value.reference()));
    };
    let contents = match KNOWN[index].get() {
        Some(known) => known,
        None => thread.boot_class(BOXES[index].1).map(|class| KNOWN[index].get_or_init(|| field(class, "value")))?,
    };
    thread.initialize(contents.class)?;
    let object = thread.new_instance(contents.class)?;
    contents.of(object).set(value);
    Ok(Some(object))
}

/// The primitive in a box, widened to `wanted`.
pub(crate) fn unbox(thread: &Thread, object: Option<Local>, wanted: Storage) -> Result<Value> {
    let object = object.ok_or_else(|| thread.raise(Exception::IllegalArgument))?;
    let storage = boxed_in(object.class()).ok_or_else(|| thread.raise(type_mismatch()))?;
    widen(object.field("value").get(thread), storage, wanted).map_err(|fault| thread.raise(fault))
}

pub(crate) fn widen(value: Value, from: Storage, to: Storage) -> Result<Value, Fault> {
    if !widens(from, to) {
        return Err(type_mismatch());
    }
    Ok(match (value, to.kind()) {
        (Value::Int(value), Kind::Long) => Value::Long(value.into()),
        (Value::Int(value), Kind::Float) => Value::Float(value as f32),
        (Value::Int(value), Kind::Double) => Value::Double(value.into()),
        (Value::Long(value), Kind::Float) => Value::Float(value as f32),
        (Value::Long(value), Kind::Double) => Value::Double(value as f64),
        (Value::Float(value), Kind::Double) => Value::Double(value.into()),
        _ => value,
    })
}

pub(crate) fn type_mismatch() -> Fault {
    Fault::new(Exception::IllegalArgument, "argument type mismatch")
}
