//! Checksums, and the polynomial hash of strings and arrays.

use cortado_runtime::object::{ObjRef, Primitive};

use super::view;
use crate::arch::with_widest_vectors;
use crate::support::leaves;

/// `initial * 31^n + items[0] * 31^(n - 1) + …`
#[inline(always)]
fn polynomial<T: Copy + Into<i32>>(initial: i32, items: &[T]) -> i32 {
    const WIDE: usize = 32;
    let step = |hash: i32, &item: &T| hash.wrapping_mul(31).wrapping_add(item.into());
    if items.len() < WIDE {
        return items.iter().fold(initial, step);
    }
    let (chunks, rest) = items.as_chunks::<WIDE>();
    rest.iter().fold(polynomial_of_chunks(initial, chunks), step)
}

/// `[31^(N - 1), …, 31, 1]`
const fn falling_powers<const N: usize>() -> [i32; N] {
    let (mut powers, mut lane) = ([1_i32; N], N - 1);
    while lane > 0 {
        powers[lane - 1] = powers[lane].wrapping_mul(31);
        lane -= 1;
    }
    powers
}

with_widest_vectors! {
    fn polynomial_of_chunks<T: Copy + Into<i32>, const N: usize>(initial: i32, chunks: &[[T; N]]) -> i32 {
        let (mut sums, mut start, factor) = ([0_i32; N], initial, const { 31_i32.wrapping_pow(N as u32) });
        for chunk in chunks {
            start = start.wrapping_mul(factor);
            sums = std::array::from_fn(|lane| sums[lane].wrapping_mul(factor).wrapping_add(chunk[lane].into()));
        }
        let weights = const { falling_powers::<N>() };
        sums.iter().zip(weights).fold(start, |hash, (sum, weight)| hash.wrapping_add(sum.wrapping_mul(weight)))
    }
}

/// `Arrays.hashCode`.
unsafe fn of_array<T: Primitive + Into<i32>>(array: Option<ObjRef>) -> i32 {
    // SAFETY: callers are leaves, which reach no safepoint.
    array.map_or(0, |array| polynomial(1, unsafe { view::<T>(array) }))
}

/// `CRC32C` keeps its sum inverted.
fn extend_crc32c(sum: u32, input: &[u8]) -> u32 {
    !crc32c::crc32c_append(!sum, input)
}

leaves! {
    fn crc32_of_byte(sum: u32, byte: i32) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(sum);
        hasher.update(&[byte as u8]);
        hasher.finalize()
    }

    fn crc32c_of_array(sum: u32, input: ObjRef, start: i32, end: i32) -> u32 {
        extend_crc32c(sum, &view(input)[start as usize..end as usize])
    }

    fn crc32c_of_memory(sum: u32, address: *const u8, start: i32, end: i32) -> u32 {
        extend_crc32c(sum, &std::slice::from_raw_parts(address, end as usize)[start as usize..])
    }

    fn latin1(text: ObjRef) -> i32 {
        polynomial(0, view::<u8>(text))
    }

    fn utf16(text: ObjRef) -> i32 {
        polynomial(0, &*text.contents::<u16>())
    }

    fn bytes(array: Option<ObjRef>) -> i32 {
        of_array::<i8>(array)
    }

    fn chars(array: Option<ObjRef>) -> i32 {
        of_array::<u16>(array)
    }

    fn ints(array: Option<ObjRef>) -> i32 {
        of_array::<i32>(array)
    }
}
