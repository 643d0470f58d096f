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

fn multiply(product: &mut [i32], x: &[i32], y: &[i32]) {
    let (x, y) = (limbs(x), limbs(y));
    let mut sum = vec![0u64; x.len() + y.len()];
    for (row, &factor) in x.iter().enumerate() {
        let mut carry = 0;
        for (out, &other) in sum[row..].iter_mut().zip(&y) {
            (*out, carry) = factor.carrying_mul_add(other, *out, carry);
        }
        sum[row + y.len()] = carry;
    }
    let low_first = sum.into_iter().flat_map(|limb| digits(limb).into_iter().rev());
    product.iter_mut().rev().zip(low_first).for_each(|(out, digit)| *out = digit);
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
        multiply(view_mut(product), &view(x)[..x_length as usize], &view(y)[..y_length as usize]);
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
