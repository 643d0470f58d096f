//! Identity hashes. One lives in its object's lock word, or in the monitor while there is one.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::lock_word::{self, Lock};
use super::{monitor_at, replace};
use crate::object::ObjRef;
use crate::{Local, Thread};

impl ObjRef {
    /// The identity hash, if the object has been given one.
    #[inline]
    pub fn identity_hash(self) -> Option<i32> {
        let hash = match lock_word::decode(self.lock_word().load(Acquire)) {
            Lock::Hashed(hash) => hash,
            Lock::Inflated(monitor) => monitor_at(monitor).hash.load(Relaxed),
            Lock::Free | Lock::Thin { .. } => 0,
        };
        (hash != 0).then_some(hash as i32)
    }

    /// As [`identity_hash`](Self::identity_hash), after giving one to an object whose lock word is free.
    #[inline]
    fn offer_hash(self, fresh: impl FnOnce() -> u32) -> Option<i32> {
        let word = self.lock_word().load(Relaxed);
        if lock_word::decode(word) == Lock::Free {
            replace(self, word, lock_word::unlocked(fresh()));
        }
        self.identity_hash()
    }
}

impl Thread {
    pub fn identity_hash(&self, object: Local) -> i32 {
        self.identity_hash_or(object, || self.next_hash())
    }

    /// The object's identity hash, unless giving it one needs a safepoint.
    #[inline]
    pub fn try_identity_hash(&self, object: ObjRef) -> Option<i32> {
        object.offer_hash(|| self.next_hash())
    }

    /// The object's identity hash, which is taken from `fresh` if it has none yet.
    pub(crate) fn identity_hash_or(&self, object: Local, fresh: impl Fn() -> u32) -> i32 {
        loop {
            if let Some(hash) = object.get().offer_hash(&fresh) {
                return hash;
            }
            match lock_word::decode(object.get().lock_word().load(Acquire)) {
                Lock::Free => {}
                Lock::Thin { count: 0, owner } => self.revoke(object, owner, false),
                _ => _ = self.inflate(object).hash.compare_exchange(0, fresh(), Relaxed, Relaxed),
            }
        }
    }

    /// Starts the thread's sequence of identity hashes afresh.
    pub fn seed_hashes(&self, seed: u32) {
        self.hash_state.set(seed | 1);
    }

    /// Marsaglia's xorshift, seeded by the order in which threads start, so that runs repeat.
    fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        state >> lock_word::HASH_SHIFT
    }
}
