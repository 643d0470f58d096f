//! Strings. C always gets a copy of the characters.

use cortado_classfile::text;
use cortado_runtime::{Exception, Local, Result, Thread};

use super::arrays::lend_copy;
use super::entry::entries;

fn modified_utf8(units: &[u16]) -> Vec<u8> {
    text::to_modified_utf8(&text::from_utf16(units.iter().copied())).into_owned()
}

fn region(thread: &Thread, string: Local, start: i32, count: i32) -> Result<Vec<u16>> {
    let units = string.utf16();
    let region = ((start | count) >= 0).then(|| units.get(start as usize..start as usize + count as usize));
    let out_of_bounds = || thread.raise(Exception::Named("java/lang/StringIndexOutOfBoundsException"));
    region.flatten().map(<[u16]>::to_vec).ok_or_else(out_of_bounds)
}

fn terminated<T: Default>(mut units: Vec<T>) -> Vec<T> {
    units.push(T::default());
    units
}

entries! {
    unexported

    fn NewString(thread, units: *const u16, length: i32) -> Result<Local> {
        // SAFETY: the caller passes `length` units.
        thread.new_string_utf16(if length > 0 { unsafe { std::slice::from_raw_parts(units, length as usize) } } else { &[] })
    }

    fn NewStringUTF(thread, text: Option<String>) -> Result<Option<Local>> {
        text.map(|text| thread.new_string(&text)).transpose()
    }

    fn GetStringLength(_, string: Local) -> Result<i32> {
        Ok(string.utf16().len() as i32)
    }

    fn GetStringUTFLength(_, string: Local) -> Result<i32> {
        Ok(modified_utf8(&string.utf16()).len() as i32)
    }

    fn GetStringUTFLengthAsLong(_, string: Local) -> Result<i64> {
        Ok(modified_utf8(&string.utf16()).len() as i64)
    }

    /// Also `GetStringCritical`.
    fn GetStringChars(thread, string: Local, is_copy: *mut u8) -> Result<*mut u16> {
        // SAFETY: the caller passes null or a flag to set.
        unsafe { lend_copy(thread, &terminated(string.utf16()), is_copy) }
    }

    fn GetStringUTFChars(thread, string: Local, is_copy: *mut u8) -> Result<*mut u8> {
        // SAFETY: the caller passes null or a flag to set.
        unsafe { lend_copy(thread, &terminated(modified_utf8(&string.utf16())), is_copy) }
    }

    /// Also `ReleaseStringUTFChars` and `ReleaseStringCritical`.
    fn ReleaseStringChars(_, _string: usize, copy: *mut libc::c_void) -> Result<()> {
        // SAFETY: the copy came from `lend_copy`.
        unsafe { libc::free(copy) };
        Ok(())
    }

    fn GetStringRegion(thread, string: Local, start: i32, count: i32, buffer: *mut u16) -> Result<()> {
        let units = region(thread, string, start, count)?;
        // SAFETY: the caller passes room for `count` units.
        unsafe { buffer.copy_from(units.as_ptr(), units.len()) };
        Ok(())
    }

    fn GetStringUTFRegion(thread, string: Local, start: i32, count: i32, buffer: *mut u8) -> Result<()> {
        let bytes = terminated(modified_utf8(&region(thread, string, start, count)?));
        if !buffer.is_null() {
            // SAFETY: the caller passes room for the encoded region and a terminator.
            unsafe { buffer.copy_from(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }
}
