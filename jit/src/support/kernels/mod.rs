//! Hot spots of the class library, written over slices so that they use the processor's widest operations, and its
//! shortest native methods.
//!
//! Most stand for a private method whose callers have checked the arguments. Indexing checks them again, so a wrong
//! assumption stops the VM and corrupts nothing.

pub mod arrays;
pub mod big_integers;
mod ciphers;
mod coding;
mod digests;
mod hashes;
pub mod natives;
mod sha256;
mod text;

use cortado_runtime::object::{ObjRef, Primitive};
use cortado_ssa::{Routine, Storage, Writes};

use super::routines;

#[derive(Clone, Copy)]
pub enum Kernel {
    /// A leaf that does all that the method does.
    Whole(&'static Routine, Writes),
    /// A leaf for the common case. It gives the method's result, or 1 for `void`. If it gives 0, the method is called.
    Partial(&'static Routine, Writes),
    /// A routine that returns a new array.
    Allocating(&'static Routine),
}

const DIGESTS: [&str; 4] = ["MD5", "SHA", "SHA2", "SHA5"];
const SORTER: &str = "(Ljava/util/DualPivotQuicksort$Sorter;";

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Kernel> {
    use Kernel::{Allocating, Partial, Whole};
    use Writes::{Anything, Nothing};
    let [bytes, chars, ints, longs, doubles] =
        [Storage::Byte, Storage::Char, Storage::Int, Storage::Long, Storage::Double].map(Writes::elements);
    Some(match (class, name, descriptor) {
        ("java/lang/Object", "hashCode", _) | ("java/lang/System", "identityHashCode", _) => {
            Partial(&natives::try_hash, Nothing)
        }
        ("java/lang/Object", "clone", _) => Partial(&natives::try_clone, Nothing),
        ("java/lang/Object", "notify", _) => Partial(&natives::try_notify, Nothing),
        ("java/lang/Object", "notifyAll", _) => Partial(&natives::try_notify_all, Nothing),
        ("java/lang/System", "nanoTime", _) => Whole(&natives::nano_time, Anything),
        ("java/lang/System", "currentTimeMillis", _) => Whole(&natives::current_millis, Anything),
        ("java/lang/Thread", "onSpinWait", _) => Whole(&natives::spin_wait, Anything),
        ("java/lang/Class", "getSuperclass", _) => Partial(&natives::try_superclass, Nothing),
        ("java/lang/reflect/Array", "newArray", _) => Partial(&natives::try_new_array_of, Nothing),
        ("java/lang/reflect/Array", "getLength", _) => Partial(&natives::try_array_length, Nothing),
        ("java/lang/reflect/Array", "get", _) => Partial(&natives::try_reference_element, Nothing),
        ("jdk/internal/reflect/Reflection", "getClassAccessFlags", _) => Partial(&natives::try_access_flags, Nothing),
        ("jdk/internal/misc/Unsafe", "copyMemory0", _) => Whole(&natives::copy_memory, Anything),
        ("jdk/internal/misc/Unsafe", "copySwapMemory0", _) => Whole(&natives::copy_swapped, Anything),
        ("jdk/internal/misc/Unsafe", "setMemory0", _) => Whole(&natives::set_memory, Anything),

        ("java/lang/StringLatin1" | "java/lang/StringUTF16", "equals", "([B[B)Z") => Whole(&text::bytes_equal, Nothing),
        ("java/lang/StringLatin1", "compareTo", "([B[B)I") => Whole(&text::compare_latin1, Nothing),
        ("java/lang/StringLatin1", "indexOfChar", "([BIII)I") => Whole(&text::index_of_byte, Nothing),
        ("java/lang/StringUTF16", "compareTo", "([B[B)I") => Whole(&text::compare_utf16, Nothing),
        ("java/lang/StringLatin1", "indexOf", "([BI[BII)I") => Whole(&text::index_of_bytes, Nothing),
        ("java/lang/StringUTF16", "indexOfChar", "([BIII)I") => Whole(&text::index_of_unit, Nothing),
        ("java/lang/StringUTF16", "indexOfUnsafe", "([BI[BII)I") => Whole(&text::index_of_units, Nothing),
        ("java/lang/StringUTF16", "indexOfLatin1Unsafe", "([BI[BII)I") => Whole(&text::index_of_latin1_units, Nothing),

        ("java/lang/StringUTF16", "toBytes", "([CII)[B") => Partial(&coding::try_new_utf16, Nothing),
        ("java/lang/StringLatin1", "inflate", "([BI[CII)V") => Partial(&coding::inflate, chars),
        ("java/lang/StringLatin1", "inflate", "([BI[BII)V") => Partial(&coding::inflate, bytes),
        ("java/lang/StringUTF16", "getChars", "([BII[CI)V") => Partial(&coding::copy_utf16, chars),
        ("java/lang/StringUTF16", "compress", "([CI[BII)I" | "([BI[BII)I") => Partial(&coding::compress, bytes),
        ("java/lang/StringCoding" | "sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", _) => {
            Partial(&coding::encode_latin1, bytes)
        }
        ("java/lang/StringCoding", "implEncodeAsciiArray", _) => Partial(&coding::encode_ascii, bytes),
        ("java/lang/StringCoding", "countPositives", "([BII)I") => Partial(&coding::count_positives, Nothing),
        ("java/lang/StringCoding", "hasNegatives", "([BII)Z") => Whole(&coding::has_negatives, Nothing),
        ("java/util/Base64$Encoder", "encodeBlock", "([BII[BIZ)V") => Partial(&coding::encode_base64, bytes),
        ("java/util/Base64$Decoder", "decodeBlock", "([BII[BIZZ)I") => Partial(&coding::decode_base64, bytes),

        ("jdk/internal/util/ArraysSupport", "vectorizedMismatch", _) => Whole(&arrays::mismatch, Nothing),
        ("java/util/Arrays", "fill", "([ZZ)V" | "([BB)V") => Partial(&arrays::fill_bytes, bytes),
        ("java/util/Arrays", "fill", "([CC)V") => Partial(&arrays::fill_chars, chars),
        ("java/util/Arrays", "fill", "([II)V") => Partial(&arrays::fill_ints, ints),
        ("java/util/Arrays", "fill", "([JJ)V") => Partial(&arrays::fill_longs, longs),
        ("java/util/Arrays", "fill", "([DD)V") => Partial(&arrays::fill_doubles, doubles),
        ("java/util/DualPivotQuicksort", "sort", _) => match descriptor.strip_prefix(SORTER)? {
            "[IIII)V" => Partial(&arrays::sort_ints, ints),
            "[JIII)V" => Partial(&arrays::sort_longs, longs),
            "[DIII)V" => Partial(&arrays::sort_doubles, doubles),
            _ => return None,
        },

        ("java/lang/StringLatin1", "hashCode", "([B)I") => Whole(&hashes::latin1, Nothing),
        ("java/lang/StringUTF16", "hashCode", "([B)I") => Whole(&hashes::utf16, Nothing),
        ("java/util/Arrays", "hashCode", "([B)I") => Whole(&hashes::bytes, Nothing),
        ("java/util/Arrays", "hashCode", "([C)I") => Whole(&hashes::chars, Nothing),
        ("java/util/Arrays", "hashCode", "([I)I") => Whole(&hashes::ints, Nothing),
        ("java/util/zip/CRC32", "update", "(II)I") => Whole(&hashes::crc32_of_byte, Nothing),
        ("java/util/zip/CRC32C", "updateBytes", _) => Whole(&hashes::crc32c_of_array, Nothing),
        ("java/util/zip/CRC32C", "updateDirectByteBuffer", _) => Whole(&hashes::crc32c_of_memory, Nothing),

        (_, "implCompress0", "([BI)V") if DIGESTS.contains(&class.strip_prefix("sun/security/provider/")?) => {
            Partial(&digests::one_block, Anything)
        }
        ("sun/security/provider/DigestBase", "implCompressMultiBlock0", "([BII)I") => {
            Partial(&digests::many_blocks, Anything)
        }
        (_, _, "([BII[BI)I") if let Some(mode) = class.strip_prefix("com/sun/crypto/provider/") => match (mode, name) {
            ("ElectronicCodeBook", "implECBEncrypt") => Partial(&ciphers::encrypt_ecb, bytes),
            ("ElectronicCodeBook", "implECBDecrypt") => Partial(&ciphers::decrypt_ecb, bytes),
            ("CipherBlockChaining", "implEncrypt") => Partial(&ciphers::encrypt_cbc, bytes),
            ("CipherBlockChaining", "implDecrypt") => Partial(&ciphers::decrypt_cbc, bytes),
            ("CounterMode", "implCrypt") => Partial(&ciphers::apply_ctr, Anything),
            _ => return None,
        },
        ("com/sun/crypto/provider/GHASH", "processBlocks", "([BII[J[J)V") => Partial(&ciphers::ghash, longs),

        ("java/lang/Math", "fma", "(DDD)D") => Whole(&routines::fused_multiply_add, Nothing),
        ("java/lang/Math", "fma", "(FFF)F") => Whole(&routines::fused_multiply_add_floats, Nothing),

        ("java/math/BigInteger", "add", "([I[I)[I") => Allocating(&big_integers::add_magnitudes),
        ("java/math/BigInteger", "subtract", "([I[I)[I") => Allocating(&big_integers::subtract_magnitudes),
        ("java/math/BigInteger", "implMulAdd", "([I[IIII)I") => Whole(&big_integers::multiply_add, ints),
        ("java/math/BigInteger", "shiftLeftImplWorker", "([I[IIII)V") => Whole(&big_integers::shift_left, ints),
        ("java/math/BigInteger", "implMontgomeryMultiply", _) => Whole(&big_integers::montgomery_multiply, ints),
        ("java/math/BigInteger", "implMontgomerySquare", _) => Whole(&big_integers::montgomery_square, ints),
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

/// A part of a primitive array. A `byte[]` may be taken as UTF-16, and then positions count characters.
///
/// # Safety
/// As for [`view_mut`].
#[inline(always)]
unsafe fn part<'a, T: Primitive>(array: Option<ObjRef>, start: i32, length: i32) -> Option<&'a mut [T]> {
    // SAFETY: the caller's promise.
    let all = unsafe { &mut *array?.contents::<T>() };
    all.get_mut(usize::try_from(start).ok()?..)?.get_mut(..usize::try_from(length).ok()?)
}

/// The field of this name, looked up once for each use of the macro, so the objects there must all share it. Returns
/// `None` from the function if there is none.
macro_rules! field {
    ($object:expr, $name:literal) => {{
        static FIELD: std::sync::OnceLock<Option<cortado_runtime::FieldRef>> = std::sync::OnceLock::new();
        (*FIELD.get_or_init(|| $object.class().field_named($name)))?
    }};
}
use field;

/// The array or object in such a field. Returns `None` from the function for null.
macro_rules! follow {
    ($object:expr, $name:literal) => {
        ObjRef::from_bits(super::field!($object, $name).read($object))?
    };
}
use follow;
