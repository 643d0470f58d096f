//! The conversions that `LambdaMetafactory` allows between an interface's method and its implementation.

use cortado_classfile::write::CodeWriter;
use cortado_runtime::{ClassRef, Kind, Storage, vm};

use crate::reflect::boxing::{box_name, boxed_in, widens};

/// Boxes the value on the stack, if it is a primitive.
pub(super) fn write_boxing(code: &mut CodeWriter, storage: Storage) {
    if let Some(name) = box_name(storage) {
        code.invoke("invokestatic", name, "valueOf", &format!("({})L{name};", storage.descriptor()));
    }
}

/// Casts the reference on the stack, unless it is known to fit.
pub(super) fn write_cast(code: &mut CodeWriter, from: ClassRef, to: ClassRef) {
    if from != to && to != vm().known().object {
        code.class("checkcast", &to.name);
    }
}

/// Whether a value of one class may be passed as the other as it is.
pub(super) fn is_assignable(from: ClassRef, to: ClassRef) -> bool {
    from == to || (!from.is_primitive() && !to.is_primitive() && from.is_subtype_of(to))
}

/// Converts the value on the stack, or gives `None` if that is not allowed. Only a result `may_cast`.
pub(super) fn write_conversion(code: &mut CodeWriter, from: ClassRef, to: ClassRef, may_cast: bool) -> Option<()> {
    match (from.storage()?, to.storage()?) {
        (Storage::Ref, Storage::Ref) if may_cast => write_cast(code, from, to),
        (Storage::Ref, Storage::Ref) => from.is_subtype_of(to).then_some(())?,
        (Storage::Ref, wanted) => {
            let holder = match boxed_in(from) {
                Some(found) => widens(found, wanted).then(|| box_name(found))??,
                None if !may_cast => return None,
                None if matches!(wanted, Storage::Boolean | Storage::Char) => box_name(wanted)?,
                None => "java/lang/Number",
            };
            // A `Character` has no `intValue`.
            let read = if holder == box_name(Storage::Char)? { Storage::Char } else { wanted };
            let (name, descriptor) = (format!("{}Value", read.name()), format!("(){}", read.descriptor()));
            code.class("checkcast", holder).invoke("invokevirtual", holder, &name, &descriptor);
            write_widening(code, read.kind(), wanted.kind());
        }
        (found, Storage::Ref) => {
            vm().loaders.boot().find_loaded(box_name(found)?).filter(|boxed| boxed.is_subtype_of(to))?;
            write_boxing(code, found);
        }
        (found, wanted) => widens(found, wanted).then(|| write_widening(code, found.kind(), wanted.kind()))?,
    }
    Some(())
}

fn write_widening(code: &mut CodeWriter, from: Kind, to: Kind) {
    if from != to {
        code.op(&format!("{}2{}", &from.name()[..1], &to.name()[..1]));
    }
}
