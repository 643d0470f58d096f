//! A cell that goes from empty to full once, and that no thread ever waits for.
//!
//! Resolving may run Java code, so no lock is held meanwhile. Racing threads may each look for the answer; the first to
//! offer one wins, and the others take it as their own.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use crate::primitives::AtomicPtr;

pub struct RaceCell<T>(AtomicPtr<T>, PhantomData<Box<T>>);

impl<T> Default for RaceCell<T> {
    fn default() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }
}

impl<T: Send> RaceCell<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        // SAFETY: a pointer in the cell is to a box that the cell owns, and Acquire makes its contents visible.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// Gives the answer that stands, as the error if it is another thread's.
    pub fn offer(&self, answer: T) -> Result<&T, &T> {
        let own = Box::into_raw(Box::new(answer));
        let outcome = self.0.compare_exchange(std::ptr::null_mut(), own, Ordering::AcqRel, Ordering::Acquire);
        // SAFETY: as in `get`. A box that has lost was never shared.
        unsafe {
            outcome.map(|_| &*own).map_err(|winner| {
                drop(Box::from_raw(own));
                &*winner
            })
        }
    }
}

impl<T> Drop for RaceCell<T> {
    fn drop(&mut self) {
        let answer = self.0.load(Ordering::Acquire);
        if !answer.is_null() {
            // SAFETY: the cell owns the box.
            drop(unsafe { Box::from_raw(answer) });
        }
    }
}
