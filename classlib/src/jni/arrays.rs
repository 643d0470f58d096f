//! Arrays. An array knows the type of its elements, so one function serves all eight primitive types.

use std::ffi::c_void;

use cortado_runtime::object::ELEMENTS_OFFSET;
use cortado_runtime::{ClassRef, Exception, Fault, Local, Place, Result, Storage, Thread, vm};

use super::entry::{enter, entries};

/// A copy for C to keep until it gives it back to be freed.
///
/// # Safety
/// `is_copy` must be null or writable.
pub(super) unsafe fn lend_copy<T: Copy>(thread: &Thread, items: &[T], is_copy: *mut u8) -> Result<*mut T> {
    // SAFETY: the copy has room for the items; the rest is the caller's promise.
    unsafe {
        let copy = libc::malloc(size_of_val(items).max(1)).cast::<T>();
        if copy.is_null() {
            return Err(thread.throw(Exception::OutOfMemory, "C heap space"));
        }
        copy.copy_from_nonoverlapping(items.as_ptr(), items.len());
        if let Some(flag) = is_copy.as_mut() {
            *flag = 1;
        }
        Ok(copy)
    }
}

/// The bytes of some elements of a primitive array, valid until the next safepoint.
fn region(thread: &Thread, array: Local, start: i32, count: i32) -> Result<*mut [u8]> {
    let (length, end) = (array.length() as i64, i64::from(start) + i64::from(count));
    if count < 0 {
        return Err(thread.throw(Exception::ArrayIndexOutOfBounds, format_args!("Length {count} is negative")));
    }
    if start < 0 || end > length {
        let message = format_args!("Array region {start}..{end} out of bounds for length {length}");
        return Err(thread.throw(Exception::ArrayIndexOutOfBounds, message));
    }
    let size = array.class().element_storage().map_or(0, Storage::size);
    // SAFETY: the result is documented to last only until the next safepoint.
    let address = unsafe { array.raw() }.address() + ELEMENTS_OFFSET + start as usize * size;
    Ok(std::ptr::slice_from_raw_parts_mut(address as *mut u8, count as usize * size))
}

fn contents(thread: &Thread, array: Local) -> Result<*mut [u8]> {
    region(thread, array, 0, array.length() as i32)
}

fn element(thread: &Thread, array: Local, index: i32) -> Result<Place> {
    Place::element(array, index as usize).ok_or_else(|| thread.raise(Fault::out_of_bounds(index, array.length())))
}

/// `New<Type>Array`, for the type at this position in `Storage::ALL`.
pub(super) extern "C" fn new_array<const TYPE: usize>(_: usize, length: i32) -> *mut c_void {
    enter(|thread| thread.new_array(vm().known().array_of(Storage::ALL[TYPE]), length))
}

entries! {
    unexported

    fn GetArrayLength(_, array: Local) -> Result<i32> {
        Ok(array.length() as i32)
    }

    fn NewObjectArray(thread, length: i32, class: ClassRef, initial: Option<Local>) -> Result<Local> {
        let array = thread.new_array(class.array_class(thread)?, length)?;
        if initial.is_some() {
            (0..).map_while(|index| Place::element(array, index)).for_each(|place| place.set(initial));
        }
        Ok(array)
    }

    fn GetObjectArrayElement(thread, array: Local, index: i32) -> Result<Option<Local>> {
        Ok(element(thread, array, index)?.get(thread).reference())
    }

    fn SetObjectArrayElement(thread, array: Local, index: i32, value: Option<Local>) -> Result<()> {
        let place = element(thread, array, index)?;
        if let Some((value, wanted)) = value.zip(array.class().element())
            && !value.is_instance_of(wanted)
        {
            let message = format_args!("type mismatch: can not store {} to {wanted}[{index}]", value.class());
            return Err(thread.throw(Exception::ArrayStore, message));
        }
        place.set(value);
        Ok(())
    }

    fn GetArrayElements(thread, array: Local, is_copy: *mut u8) -> Result<*mut u8> {
        // SAFETY: copying reaches no safepoint, and the caller passes null or a flag to set.
        unsafe { lend_copy(thread, &*contents(thread, array)?, is_copy) }
    }

    fn ReleaseArrayElements(thread, array: Local, copy: *mut u8, mode: i32) -> Result<()> {
        let elements = contents(thread, array)?;
        // SAFETY: the copy came from `GetArrayElements` for this array.
        unsafe {
            if mode != jni_sys::JNI_ABORT {
                copy.copy_to(elements.cast(), elements.len());
            }
            if mode != jni_sys::JNI_COMMIT {
                libc::free(copy.cast());
            }
        }
        Ok(())
    }

    fn GetArrayRegion(thread, array: Local, start: i32, count: i32, buffer: *mut u8) -> Result<()> {
        // SAFETY: the caller passes room for `count` elements.
        region(thread, array, start, count).map(|bytes| unsafe { buffer.copy_from(bytes.cast(), bytes.len()) })
    }

    fn SetArrayRegion(thread, array: Local, start: i32, count: i32, buffer: *const u8) -> Result<()> {
        // SAFETY: the caller passes `count` elements.
        region(thread, array, start, count).map(|bytes| unsafe { buffer.copy_to(bytes.cast(), bytes.len()) })
    }

    fn GetPrimitiveArrayCritical(thread, array: Local, is_copy: *mut u8) -> Result<*mut u8> {
        let elements = contents(thread, array)?;
        thread.enter_critical();
        // SAFETY: the caller passes null or a flag to set.
        if let Some(flag) = unsafe { is_copy.as_mut() } {
            *flag = 0;
        }
        Ok(elements.cast())
    }

    fn ReleasePrimitiveArrayCritical(thread) -> Result<()> {
        thread.exit_critical();
        Ok(())
    }
}
