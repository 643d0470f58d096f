//! Hot spots of the class library, written over slices so that they use the processor's widest operations.
//!
//! Each stands for a private method whose callers have checked the arguments, as the JDK does for HotSpot's own
//! replacements. Indexing checks them again, so a wrong assumption stops the VM and corrupts nothing.

use cortado_runtime::object::{ObjRef, Primitive};
use cortado_ssa::{Routine, Storage};

use super::leaves;

pub struct Kernel {
    pub routine: &'static Routine,
    /// The sort of array that it writes.
    pub writes: Option<Storage>,
}

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Kernel> {
    let (routine, writes) = match (class, name, descriptor) {
        ("java/lang/StringLatin1", "equals", "([B[B)Z") => (&bytes_equal, None),
        ("java/lang/StringLatin1", "compareTo", "([B[B)I") => (&compare_latin1, None),
        ("java/lang/StringCoding", "hasNegatives", "([BII)Z") => (&has_negatives, None),
        _ => return None,
    };
    Some(Kernel { routine, writes })
}

/// # Safety
/// The result must not be used after a safepoint.
unsafe fn view<'a, T: Primitive>(array: ObjRef) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { &*array.elements() }
}

leaves! {
    fn bytes_equal(a: ObjRef, b: ObjRef) -> u32 {
        (a.length() == b.length() && view::<u8>(a) == view::<u8>(b)).into()
    }

    fn compare_latin1(a: ObjRef, b: ObjRef) -> i32 {
        let (a, b) = (view::<u8>(a), view::<u8>(b));
        let difference = a.iter().zip(b).find(|(x, y)| x != y).map(|(&x, &y)| i32::from(x) - i32::from(y));
        difference.unwrap_or(a.len() as i32 - b.len() as i32)
    }

    fn has_negatives(bytes: ObjRef, offset: i32, length: i32) -> u32 {
        (length > 0 && !view::<u8>(bytes)[offset as usize..][..length as usize].is_ascii()).into()
    }
}
