//! `java.lang.reflect.Array`.

use cortado_classfile::descriptor::{self, MAX_DIMENSIONS};
use cortado_runtime::Storage::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
use cortado_runtime::{ClassRef, Exception, Local, Place, Result, Storage, Thread, Value};

use super::boxing;
use crate::builtin::natives;

fn element_class(thread: &Thread, array: Local) -> Result<ClassRef> {
    array.class().element().ok_or_else(|| thread.throw(Exception::IllegalArgument, "Argument is not an array"))
}

fn element(thread: &Thread, array: Local, index: i32) -> Result<(Place, Storage)> {
    let storage = element_class(thread, array)?.storage().expect("no array holds void");
    let place = usize::try_from(index).ok().and_then(|index| Place::element(array, index));
    Ok((place.ok_or_else(|| thread.raise(Exception::ArrayIndexOutOfBounds))?, storage))
}

fn primitive_element(thread: &Thread, array: Local, index: i32) -> Result<(Place, Storage)> {
    match element_class(thread, array)?.is_primitive() {
        true => element(thread, array, index),
        false => Err(thread.throw(Exception::IllegalArgument, "Argument is not an array of primitive type")),
    }
}

fn read(thread: &Thread, array: Local, index: i32, wanted: Storage) -> Result<Value> {
    let (place, storage) = primitive_element(thread, array, index)?;
    boxing::widen(place.get(thread), storage, wanted).map_err(|fault| thread.raise(fault))
}

fn write(thread: &Thread, array: Local, index: i32, value: impl Into<Value>, given: Storage) -> Result<()> {
    let (place, storage) = primitive_element(thread, array, index)?;
    place.set(boxing::widen(value.into(), given, storage).map_err(|fault| thread.raise(fault))?);
    Ok(())
}

natives! {
    "java/lang/reflect/Array" {
        fn getLength(thread, array: Local) -> Result<i32> {
            element_class(thread, array).map(|_| array.length() as i32)
        }

        fn get(thread, array: Local, index: i32) -> Result<Option<Local>> {
            let (place, storage) = element(thread, array, index)?;
            boxing::to_object(thread, Some(storage), place.get(thread))
        }

        fn set(thread, array: Local, index: i32, value: Option<Local>) -> Result<()> {
            let class = element_class(thread, array)?;
            let (place, storage) = element(thread, array, index)?;
            if class.is_primitive() {
                place.set(boxing::unbox(thread, value, storage)?);
            } else if value.is_none_or(|value| value.is_instance_of(class)) {
                place.set(value);
            } else {
                return Err(thread.throw(Exception::IllegalArgument, "array element type mismatch"));
            }
            Ok(())
        }

        fn newArray(thread, element: ClassRef, length: i32) -> Result<Local> {
            if length < 0 {
                return Err(thread.throw(Exception::NegativeArraySize, length));
            }
            thread.new_array(element.array_class(thread)?, length)
        }

        fn multiNewArray(thread, element: ClassRef, dimensions: Local) -> Result<Local> {
            let lengths = dimensions.with_elements(thread, |lengths: &mut [i32]| lengths.to_vec());
            if lengths.is_empty() || descriptor::dimensions(&element.name) + lengths.len() > MAX_DIMENSIONS {
                return Err(thread.raise(Exception::IllegalArgument));
            }
            let class = lengths.iter().try_fold(element, |class, _| class.array_class(thread))?;
            thread.new_multi_array(class, &lengths)
        }

        fn getBoolean(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Boolean) }
        fn getByte(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Byte) }
        fn getChar(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Char) }
        fn getShort(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Short) }
        fn getInt(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Int) }
        fn getLong(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Long) }
        fn getFloat(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Float) }
        fn getDouble(thread, array: Local, at: i32) -> Result<Value> { read(thread, array, at, Double) }

        fn setBoolean(thread, array: Local, at: i32, new: i32) -> Result<()> { write(thread, array, at, new, Boolean) }
        fn setByte(thread, array: Local, at: i32, new: i32) -> Result<()> { write(thread, array, at, new, Byte) }
        fn setChar(thread, array: Local, at: i32, new: i32) -> Result<()> { write(thread, array, at, new, Char) }
        fn setShort(thread, array: Local, at: i32, new: i32) -> Result<()> { write(thread, array, at, new, Short) }
        fn setInt(thread, array: Local, at: i32, new: i32) -> Result<()> { write(thread, array, at, new, Int) }
        fn setLong(thread, array: Local, at: i32, new: i64) -> Result<()> { write(thread, array, at, new, Long) }
        fn setFloat(thread, array: Local, at: i32, new: f32) -> Result<()> { write(thread, array, at, new, Float) }
        fn setDouble(thread, array: Local, at: i32, new: f64) -> Result<()> { write(thread, array, at, new, Double) }
    }
}
