//! The second half of an object's header.
//!
//! ```text
//! thin       | owner: 16 | count: 13 | reserved: 1 | 00     all zeros when unlocked
//! hashed     | identity hash: 30                   | 01     unlocked
//! inflated   | the monitor's address: 30           | 10
//! ```
//!
//! A thin word that has an owner is written only by that owner, or by a thread that has stopped it, so the owner needs
//! no atomic instruction. A *reserved* word keeps its owner at count 0, which makes taking the lock again free too.
//! The same bit with no owner marks an unlocked object that threads have shared, and that is not to be reserved again.

const TAG: u32 = 0b11;
const HASHED: u32 = 0b01;
pub const INFLATED: u32 = 0b10;
pub const RESERVED: u32 = 0b100;
pub const SHARED: u32 = RESERVED;
/// A count of one.
pub const ONCE: u32 = 0b1000;
const OWNER_SHIFT: u32 = 16;
const COUNT: u32 = (1 << OWNER_SHIFT) - ONCE;
/// The bits in which a word equals its owner's reservation, up to half of the greatest count.
pub const RESERVATION_BITS: u32 = !(COUNT >> 1 & COUNT);

pub const MAX_OWNER: u32 = u32::MAX >> OWNER_SHIFT;
pub(super) const MAX_COUNT: u32 = COUNT / ONCE;
pub const HASH_SHIFT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lock {
    Free,
    Thin { owner: u32, count: u32 },
    Hashed(u32),
    Inflated(u32),
}

#[inline(always)]
pub(super) fn decode(word: u32) -> Lock {
    match word & TAG {
        HASHED => Lock::Hashed(word >> HASH_SHIFT),
        INFLATED => Lock::Inflated(word & !TAG),
        _ if word & !SHARED == 0 => Lock::Free,
        _ => Lock::Thin { owner: owner(word), count: (word & COUNT) / ONCE },
    }
}

#[inline(always)]
pub(crate) fn owner(word: u32) -> u32 {
    word >> OWNER_SHIFT
}

pub(crate) fn reservation(owner: u32) -> u32 {
    owner << OWNER_SHIFT | RESERVED
}

/// The word of an unlocked object; a hash of 0 means that it has none.
pub(crate) fn unlocked(hash: u32) -> u32 {
    if hash == 0 { 0 } else { hash << HASH_SHIFT | HASHED }
}

pub(super) fn inflated(monitor: u32) -> u32 {
    monitor | INFLATED
}
