//! Hot spots of the class library, written over slices so that they use the processor's widest operations.
//!
//! Most stand for a private method whose callers have checked the arguments. Indexing checks them again, so a wrong
//! assumption stops the VM and corrupts nothing.

pub mod arrays;
pub mod big_integers;
mod hashes;
mod text;

use cortado_runtime::object::{ObjRef, Primitive};
use cortado_ssa::{Routine, Storage};

use super::routines;

#[derive(Clone, Copy)]
pub enum Kernel {
    /// A leaf that does all that the method does, and writes at most one sort of array.
    Whole(&'static Routine, Option<Storage>),
    /// A leaf for a `void` method. It gives 0, having done nothing, where the method has to throw.
    Partial(&'static Routine, Storage),
    /// A leaf for a digest's `implCompress0`. It takes the receiver's `state` in place of the receiver.
    Digest(&'static Routine),
    /// A routine that returns a new array.
    Allocating(&'static Routine),
}

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Kernel> {
    use Kernel::{Allocating, Digest, Partial, Whole};
    Some(match (class, name, descriptor) {
        ("java/lang/StringLatin1" | "java/lang/StringUTF16", "equals", "([B[B)Z") => Whole(&text::bytes_equal, None),
        ("java/lang/StringLatin1", "compareTo", "([B[B)I") => Whole(&text::compare_latin1, None),
        ("java/lang/StringLatin1", "indexOfChar", "([BIII)I") => Whole(&text::index_of_byte, None),
        ("java/lang/StringLatin1", "indexOf", "([BI[BII)I") => Whole(&text::index_of_bytes, None),
        ("java/lang/StringLatin1", "inflate", "([BI[CII)V") => Partial(&text::inflate, Storage::Char),
        ("java/lang/StringCoding", "hasNegatives", "([BII)Z") => Whole(&text::has_negatives, None),

        ("jdk/internal/util/ArraysSupport", "vectorizedMismatch", _) => Whole(&arrays::mismatch, None),
        ("java/util/Arrays", "fill", "([ZZ)V" | "([BB)V") => Partial(&arrays::fill_bytes, Storage::Byte),
        ("java/util/Arrays", "fill", "([CC)V") => Partial(&arrays::fill_chars, Storage::Char),
        ("java/util/Arrays", "fill", "([II)V") => Partial(&arrays::fill_ints, Storage::Int),
        ("java/util/Arrays", "fill", "([JJ)V") => Partial(&arrays::fill_longs, Storage::Long),
        ("java/util/Arrays", "fill", "([DD)V") => Partial(&arrays::fill_doubles, Storage::Double),

        ("java/lang/StringLatin1", "hashCode", "([B)I") => Whole(&hashes::latin1, None),
        ("java/util/Arrays", "hashCode", "([B)I") => Whole(&hashes::bytes, None),
        ("java/util/Arrays", "hashCode", "([C)I") => Whole(&hashes::chars, None),
        ("java/util/Arrays", "hashCode", "([I)I") => Whole(&hashes::ints, None),
        ("sun/security/provider/MD5", "implCompress0", "([BI)V") => Digest(&hashes::md5),
        ("sun/security/provider/SHA", "implCompress0", "([BI)V") => Digest(&hashes::sha1),
        ("sun/security/provider/SHA2", "implCompress0", "([BI)V") => Digest(&hashes::sha256),
        ("sun/security/provider/SHA5", "implCompress0", "([BI)V") => Digest(&hashes::sha512),

        ("java/lang/Math", "fma", "(DDD)D") => Whole(&routines::fused_multiply_add, None),
        ("java/lang/Math", "fma", "(FFF)F") => Whole(&routines::fused_multiply_add_floats, None),

        ("java/math/BigInteger", "add", "([I[I)[I") => Allocating(&big_integers::add_magnitudes),
        ("java/math/BigInteger", "subtract", "([I[I)[I") => Allocating(&big_integers::subtract_magnitudes),
        ("java/math/BigInteger", "implMulAdd", "([I[IIII)I") => Whole(&big_integers::multiply_add, Some(Storage::Int)),
        ("java/math/BigInteger", "shiftLeftImplWorker", "([I[IIII)V") => {
            Whole(&big_integers::shift_left, Some(Storage::Int))
        }
        _ => return None,
    })
}

/// # Safety
/// The result must not be used after a safepoint.
unsafe fn view<'a, T: Primitive>(array: ObjRef) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { &*array.elements() }
}

/// # Safety
/// As for [`view`], and there must be no other view of the array.
unsafe fn view_mut<'a, T: Primitive>(array: ObjRef) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe { &mut *array.elements() }
}
