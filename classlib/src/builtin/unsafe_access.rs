//! `Unsafe`: access by offset and by address. A static field has no base object, and its address as its offset.
//!
//! As the class's name says, it is the Java caller who promises that a base and an offset name valid memory.

use std::sync::atomic::{Ordering, fence};

use cortado_runtime::memory::Meta;
use cortado_runtime::object::ELEMENTS_OFFSET;
use cortado_runtime::object::raw;
use cortado_runtime::{ClassRef, Exception, Local, Place, Result, Storage, Thread, Value};

use super::natives;
use crate::{jni, reflect};

#[inline]
fn place(base: Option<Local>, offset: i64, storage: Storage, volatile: bool) -> Place {
    // SAFETY: see the module's comment.
    unsafe { Place::new(base, offset as usize, storage, volatile) }
}

/// Valid until the next safepoint.
pub(super) fn pointer(base: Option<Local>, offset: i64) -> *mut u8 {
    place(base, offset, Storage::Byte, false).address() as *mut u8
}

fn element_storage(thread: &Thread, class: ClassRef) -> Result<Storage> {
    class.element_storage().ok_or_else(|| thread.throw(Exception::IllegalArgument, format_args!("{class} is no array")))
}

macro_rules! with_accessors {
    (
        plain { $($storage:ident: $get:ident $put:ident $get_volatile:ident $put_volatile:ident,)* }
        atomic { $($atomic:ident: $set:ident $exchange:ident,)* }
        $($rest:tt)*
    ) => {
        natives! {
            "jdk/internal/misc/Unsafe" {
                $(
                    fn $get(thread, _: Value, base: Option<Local>, offset: i64) -> Result<Value> {
                        Ok(place(base, offset, Storage::$storage, false).get(thread))
                    }

                    fn $get_volatile(thread, _: Value, base: Option<Local>, offset: i64) -> Result<Value> {
                        Ok(place(base, offset, Storage::$storage, true).get(thread))
                    }

                    fn $put(_, _: Value, base: Option<Local>, offset: i64, value: Value) -> Result<()> {
                        place(base, offset, Storage::$storage, false).set(value);
                        Ok(())
                    }

                    fn $put_volatile(_, _: Value, base: Option<Local>, offset: i64, value: Value) -> Result<()> {
                        place(base, offset, Storage::$storage, true).set(value);
                        Ok(())
                    }
                )*
                $(
                    fn $set(thread, _: Value, base: Option<Local>, offset: i64, old: Value, new: Value) -> Result<bool> {
                        Ok(place(base, offset, Storage::$atomic, true).compare_exchange(thread, old, new) == old)
                    }

                    fn $exchange(thread, _: Value, base: Option<Local>, offset: i64, old: Value, new: Value) -> Result<Value> {
                        Ok(place(base, offset, Storage::$atomic, true).compare_exchange(thread, old, new))
                    }
                )*
                $($rest)*
            }
        }
    };
}

with_accessors! {
    plain {
        Boolean: getBoolean putBoolean getBooleanVolatile putBooleanVolatile,
        Byte: getByte putByte getByteVolatile putByteVolatile,
        Char: getChar putChar getCharVolatile putCharVolatile,
        Short: getShort putShort getShortVolatile putShortVolatile,
        Int: getInt putInt getIntVolatile putIntVolatile,
        Long: getLong putLong getLongVolatile putLongVolatile,
        Float: getFloat putFloat getFloatVolatile putFloatVolatile,
        Double: getDouble putDouble getDoubleVolatile putDoubleVolatile,
        Ref: getReference putReference getReferenceVolatile putReferenceVolatile,
    }
    atomic {
        Int: compareAndSetInt compareAndExchangeInt,
        Long: compareAndSetLong compareAndExchangeLong,
        Ref: compareAndSetReference compareAndExchangeReference,
    }

    fn registerNatives(_) -> Result<()> {
        Ok(())
    }

    fn loadFence(_) -> Result<()> {
        fence(Ordering::Acquire);
        Ok(())
    }

    fn storeFence(_) -> Result<()> {
        fence(Ordering::Release);
        Ok(())
    }

    fn fullFence(_) -> Result<()> {
        fence(Ordering::SeqCst);
        Ok(())
    }

    fn allocateInstance(thread, _: Value, class: ClassRef) -> Result<Local> {
        jni::allocate(thread, class)
    }

    fn throwException(thread, _: Value, exception: Local) -> Result<()> {
        Err(thread.throw_object(exception))
    }

    fn allocateMemory0(_, _: Value, size: i64) -> Result<i64> {
        // SAFETY: `malloc` has no preconditions.
        Ok(unsafe { libc::malloc(size as usize) } as i64)
    }

    fn reallocateMemory0(_, _: Value, address: i64, size: i64) -> Result<i64> {
        // SAFETY: see the module's comment.
        Ok(unsafe { libc::realloc(address as _, size as usize) } as i64)
    }

    fn freeMemory0(_, _: Value, address: i64) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { libc::free(address as _) };
        Ok(())
    }

    fn setMemory0(_, _: Value, base: Option<Local>, offset: i64, size: i64, value: i32) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { pointer(base, offset).write_bytes(value as u8, size as usize) };
        Ok(())
    }

    fn copyMemory0(_, _: Value, source: Option<Local>, from: i64, target: Option<Local>, to: i64, size: i64) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { pointer(source, from).copy_to(pointer(target, to), size as usize) };
        Ok(())
    }

    fn copySwapMemory0(
        _, _: Value, source: Option<Local>, from: i64, target: Option<Local>, to: i64, size: i64, element_size: i64,
    ) -> Result<()> {
        // SAFETY: see the module's comment.
        let copy = unsafe {
            pointer(source, from).copy_to(pointer(target, to), size as usize);
            std::slice::from_raw_parts_mut(pointer(target, to), size as usize)
        };
        raw::swap_bytes(copy, element_size as usize);
        Ok(())
    }

    fn objectFieldOffset0(thread, _: Value, field: Local) -> Result<i64> {
        offset_of(thread, field, false)
    }

    fn staticFieldOffset0(thread, _: Value, field: Local) -> Result<i64> {
        offset_of(thread, field, true)
    }

    fn staticFieldBase0(thread, _: Value, field: Local) -> Result<Value> {
        // Reflection holds the `Field`. Others trust the base to keep the class loaded.
        if thread.java_frames().nth(2).is_none_or(|caller| caller.method.class.package() != "jdk/internal/reflect") {
            reflect::field_of(thread, field).class.never_unload();
        }
        offset_of(thread, field, true).map(|_| Value::NULL)
    }

    fn objectFieldOffset1(thread, _: Value, class: ClassRef, name: String) -> Result<i64> {
        let field = class.get().fields.iter().find(|field| field.name() == name);
        let field = field.ok_or_else(|| thread.throw(Exception::Internal, name))?;
        Ok(thread.expose_field(Meta::of(field)).offset().into())
    }

    fn shouldBeInitialized0(_, _: Value, class: ClassRef) -> Result<bool> {
        Ok(!class.is_initialized())
    }

    fn ensureClassInitialized0(thread, _: Value, class: ClassRef) -> Result<()> {
        thread.initialize(class)
    }

    fn arrayBaseOffset0(thread, _: Value, class: ClassRef) -> Result<i32> {
        element_storage(thread, class).map(|_| ELEMENTS_OFFSET as i32)
    }

    fn arrayIndexScale0(thread, _: Value, class: ClassRef) -> Result<i32> {
        element_storage(thread, class).map(|storage| storage.size() as i32)
    }

    fn getLoadAverage0(thread, _: Value, averages: Local, count: i32) -> Result<i32> {
        // SAFETY: the Java caller has checked that the array has `count` elements.
        Ok(averages.with_elements(thread, |room: &mut [f64]| unsafe { libc::getloadavg(room.as_mut_ptr(), count) }))
    }
}

fn offset_of(thread: &Thread, reflected: Local, is_static: bool) -> Result<i64> {
    let field = reflect::field_of(thread, reflected);
    if field.is_static() == is_static {
        Ok(thread.expose_field(field).offset().into())
    } else {
        Err(thread.raise(Exception::IllegalArgument))
    }
}
