//! `BigInteger`'s magnitudes: arrays of 32-bit digits, the most significant first. Two digits at a time make a limb.

use cortado_runtime::object::ObjRef;
use cortado_runtime::{Local, Result, Storage, Thread, Value, vm};

use super::{view, view_mut};
use crate::support::{declare_routines, leaves};

#[inline]
fn limb([high, low]: [i32; 2]) -> u64 {
    u64::from(high as u32) << 32 | u64::from(low as u32)
}

#[inline]
fn digits(limb: u64) -> [i32; 2] {
    [(limb >> 32) as i32, limb as i32]
}

/// The limbs of a magnitude, the least significant first.
fn limbs(magnitude: &[i32]) -> Vec<u64> {
    let (odd, pairs) = magnitude.as_rchunks();
    pairs.iter().rev().map(|&pair| limb(pair)).chain(odd.iter().map(|&digit| limb([0, digit]))).collect()
}

/// `result = long ± short`, where `result` is as long as `long`. Gives the carry or borrow out of the top.
#[inline]
fn combine(result: &mut [i32], long: &[i32], short: &[i32], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let (odd, pairs) = short.as_rchunks::<2>();
    let split = long.len() - 2 * pairs.len();
    let mut carry = false;
    for ((out, &a), &b) in
        result[split..].as_chunks_mut().0.iter_mut().zip(long[split..].as_chunks().0).zip(pairs).rev()
    {
        let sum;
        (sum, carry) = step(limb(a), limb(b), carry);
        *out = digits(sum);
    }
    let mut other = odd.first().copied().unwrap_or(0);
    result[..split].copy_from_slice(&long[..split]);
    for digit in result[..split].iter_mut().rev() {
        if other == 0 && !carry {
            break;
        }
        let (sum, _) = step(limb([0, *digit]), limb([0, std::mem::take(&mut other)]), carry);
        (*digit, carry) = (sum as i32, sum >> 32 != 0);
    }
    carry
}

/// A new magnitude as long as `long`, made by [`combine`], and its carry.
fn combined(
    thread: &Thread,
    long: ObjRef,
    short: ObjRef,
    step: impl Fn(u64, u64, bool) -> (u64, bool),
) -> Result<(Local, bool)> {
    let (long, short) = (thread.root(long), thread.root(short));
    let result = thread.new_array(vm().known().array_of(Storage::Int), long.length() as i32)?;
    // SAFETY: the result is new, and no safepoint follows.
    Ok((result, unsafe { combine(view_mut(result.raw()), view(long.raw()), view(short.raw()), step) }))
}

/// Adds `factor` times `other` to the start of `sum`, and gives the carry.
#[inline]
fn add_multiple(sum: &mut [u64], other: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    for (out, &limb) in sum.iter_mut().zip(other) {
        (*out, carry) = factor.carrying_mul_add(limb, *out, carry);
    }
    carry
}

fn multiply(x: &[i32], y: &[i32]) -> Vec<u64> {
    let (x, y) = (limbs(x), limbs(y));
    let mut sum = vec![0u64; x.len() + y.len()];
    for (row, &factor) in x.iter().enumerate() {
        sum[row + y.len()] = add_multiple(&mut sum[row..], &y, factor);
    }
    sum
}

fn write_limbs(magnitude: &mut [i32], limbs: &[u64]) {
    let low_first = limbs.iter().flat_map(|&limb| digits(limb).into_iter().rev());
    magnitude.iter_mut().rev().zip(low_first).for_each(|(out, digit)| *out = digit);
}

/// Montgomery's reduction: divides `value`, modulo `modulus`, by the radix to the number of the modulus's limbs.
/// `inverse` is that of the modulus's negation, modulo the radix.
fn reduce<'a>(value: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let (length, mut overflows) = (modulus.len(), false);
    for row in 0..length {
        let factor = value[row].wrapping_mul(inverse);
        let carry = add_multiple(&mut value[row..], modulus, factor);
        (value[row + length], overflows) = value[row + length].carrying_add(carry, overflows);
    }
    let result = &mut value[length..];
    while overflows || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (out, &limb) in result.iter_mut().zip(modulus) {
            (*out, borrow) = out.borrowing_sub(limb, borrow);
        }
        overflows &= !borrow;
    }
    result
}

/// Each number is the first `length` digits of its array, which is an even count. `product` may be any of the others.
unsafe fn montgomery_product([x, y, modulus, product]: [ObjRef; 4], length: i32, inverse: u64) -> ObjRef {
    // SAFETY: callers are leaves, which reach no safepoint, and the reading is over before the writing starts.
    unsafe {
        let number = |array| &view::<i32>(array)[..length as usize];
        let (mut value, modulus) = (multiply(number(x), number(y)), limbs(number(modulus)));
        write_limbs(&mut view_mut(product)[..length as usize], reduce(&mut value, &modulus, inverse));
    }
    product
}

declare_routines! {
    fn add_magnitudes(thread, x: ObjRef, y: ObjRef) {
        let (long, short) = if x.length() < y.length() { (y, x) } else { (x, y) };
        let (mut sum, carry) = combined(thread, long, short, u64::carrying_add)?;
        if carry {
            sum = thread.new_primitive_array(&[&[1], view::<i32>(sum.raw())].concat())?;
        }
        Ok(Value::from(sum).to_bits())
    }

    fn subtract_magnitudes(thread, big: ObjRef, little: ObjRef) {
        combined(thread, big, little, u64::borrowing_sub).map(|(difference, _)| Value::from(difference).to_bits())
    }
}

leaves! {
    /// Fills `product`, which is new and exactly long enough.
    fn multiply_into(x: ObjRef, x_length: i32, y: ObjRef, y_length: i32, product: ObjRef) {
        write_limbs(view_mut(product), &multiply(&view(x)[..x_length as usize], &view(y)[..y_length as usize]));
    }

    fn montgomery_multiply(x: ObjRef, y: ObjRef, modulus: ObjRef, length: i32, inverse: u64, product: ObjRef) -> ObjRef {
        montgomery_product([x, y, modulus, product], length, inverse)
    }

    fn montgomery_square(x: ObjRef, modulus: ObjRef, length: i32, inverse: u64, product: ObjRef) -> ObjRef {
        montgomery_product([x, x, modulus, product], length, inverse)
    }

    /// Adds `factor` times the first `length` digits of `input` to `output`, `offset` digits up, and gives the carry.
    fn multiply_add(output: ObjRef, input: ObjRef, offset: i32, length: i32, factor: u32) -> i32 {
        assert!(output != input);
        let (end, length) = (output.length() - offset as usize, length.max(0) as usize);
        let (odd_out, pairs_out) = view_mut::<i32>(output)[end - length..end].as_rchunks_mut::<2>();
        let (odd_in, pairs_in) = view::<i32>(input)[..length].as_rchunks::<2>();
        let mut carry = 0;
        for (out, &pair) in pairs_out.iter_mut().zip(pairs_in).rev() {
            let low;
            (low, carry) = limb(pair).carrying_mul_add(factor.into(), limb(*out), carry);
            *out = digits(low);
        }
        if let ([out], &[digit]) = (odd_out, odd_in) {
            let sum = limb([0, digit]) * u64::from(factor) + limb([0, *out]) + carry;
            (*out, carry) = (sum as i32, sum >> 32);
        }
        carry as i32
    }

    /// The two arrays may be one, in which case `start` is 0.
    fn shift_left(output: ObjRef, input: ObjRef, start: i32, bits: i32, count: i32) {
        let shift = |high: i32, low: i32| digits(limb([high, low]) << bits)[0];
        let count = count.max(0) as usize;
        if output == input {
            let all = view_mut::<i32>(output);
            (0..count).for_each(|index| all[start as usize + index] = shift(all[index], all[index + 1]));
        } else if count > 0 {
            let (output, input) = (&mut view_mut::<i32>(output)[start as usize..][..count], view::<i32>(input));
            output.iter_mut().zip(input.iter().zip(&input[1..=count])).for_each(|(out, (&high, &low))| *out = shift(high, low));
        }
    }
}
