//! SHA-256's compression function (FIPS 180-4, 6.2.2), for processors that have no instructions for it.
//!
//! The `sha2` crate's portable one uses no vectors, and runs at half of HotSpot's speed.

use std::array::from_fn;

use crate::arch::with_widest_vectors;

/// The first 32 bits of the fractional parts of the cube roots of the first primes.
const ROUND_CONSTANTS: [u32; 64] = {
    let (mut constants, mut found, mut candidate) = ([0; 64], 0, 2_u128);
    while found < constants.len() {
        let mut divisor = 2;
        while candidate % divisor != 0 {
            divisor += 1;
        }
        if divisor == candidate {
            let (mut root, mut bit) = (0_u128, 1 << 35);
            while bit > 0 {
                root |= if (root | bit).pow(3) <= candidate << 96 { bit } else { 0 };
                bit >>= 1;
            }
            (constants[found], found) = (root as u32, found + 1);
        }
        candidate += 1;
    }
    constants
};

/// The schedules of so many blocks are worked out together, one in each lane of a vector.
const LANES: usize = 8;

/// For each round, its constant plus its word of each block's schedule.
#[inline(always)]
fn schedules(blocks: &[[u8; 64]]) -> [[u32; LANES]; 64] {
    let mut words = [[0; LANES]; 64];
    for (lane, block) in blocks.iter().enumerate().take(LANES) {
        block.as_chunks().0.iter().zip(&mut words).for_each(|(&word, row)| row[lane] = u32::from_be_bytes(word));
    }
    for round in 16..64 {
        words[round] = from_fn(|lane| {
            let (early, late): (u32, u32) = (words[round - 15][lane], words[round - 2][lane]);
            (words[round - 16][lane].wrapping_add(words[round - 7][lane]))
                .wrapping_add(early.rotate_right(7) ^ early.rotate_right(18) ^ early >> 3)
                .wrapping_add(late.rotate_right(17) ^ late.rotate_right(19) ^ late >> 10)
        });
    }
    for (row, constant) in words.iter_mut().zip(ROUND_CONSTANTS) {
        *row = row.map(|word| word.wrapping_add(constant));
    }
    words
}

#[inline(always)]
fn round([a, b, c, d, e, f, g, h]: [u32; 8], word: u32) -> [u32; 8] {
    let first = (h.wrapping_add(word).wrapping_add(e & f ^ !e & g))
        .wrapping_add(e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25));
    let second = (a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22)).wrapping_add((a ^ b) & (b ^ c) ^ b);
    [first.wrapping_add(second), a, b, c, d.wrapping_add(first), e, f, g]
}

with_widest_vectors! {
    pub fn compress(state: &mut [u32; 8], blocks: &[[u8; 64]]) {
        for group in blocks.chunks(LANES) {
            let words = schedules(group);
            for lane in 0..group.len() {
                let mut variables = *state;
                // After eight rounds each variable is back in its register.
                for rows in words.as_chunks::<8>().0 {
                    for row in rows {
                        variables = round(variables, row[lane]);
                    }
                }
                *state = from_fn(|index| state[index].wrapping_add(variables[index]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_crate() {
        let blocks: [[u8; 64]; 11] = from_fn(|block| from_fn(|at| (at * 37 + block * 101) as u8));
        let (mut own, mut expected) = ([1, 2, 3, u32::MAX, 5, 6, 7, 8], [1, 2, 3, u32::MAX, 5, 6, 7, 8]);
        compress(&mut own, &blocks);
        sha2::block_api::compress256(&mut expected, &blocks);
        assert_eq!(own, expected);
    }
}
