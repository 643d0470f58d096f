//! The runtime's module of this name, over loom.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

pub use loom::hint::spin_loop;
pub use loom::sync::atomic::{AtomicPtr, AtomicU32};
pub use loom::thread::yield_now;

/// One spin reaches every state that more would.
pub const fn spins(_wanted: u32) -> u32 {
    1
}

pub fn sleep(_time: Duration) {
    yield_now();
}

/// loom takes `SeqCst` accesses for `AcqRel` ones, but knows the fence. So these are such accesses as x86-64 compiles
/// them: a fence follows each store.
macro_rules! sequentially_consistent {
    ($($name:ident: $ty:ty),*) => {$(
        #[derive(Default)]
        pub struct $name(loom::sync::atomic::$name);

        impl $name {
            #[allow(dead_code)]
            pub fn new(value: $ty) -> Self {
                Self(loom::sync::atomic::$name::new(value))
            }

            pub fn store(&self, value: $ty, order: Ordering) {
                self.0.store(value, order);
                if order == Ordering::SeqCst {
                    loom::sync::atomic::fence(order);
                }
            }
        }

        impl Deref for $name {
            type Target = loom::sync::atomic::$name;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

sequentially_consistent!(AtomicBool: bool, AtomicU8: u8, AtomicUsize: usize);

#[derive(Default)]
pub struct Mutex<T>(loom::sync::Mutex<T>);

/// Empty only during a wait.
pub struct MutexGuard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard(self.0.lock().ok())
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock().ok().map(|guard| MutexGuard(Some(guard)))
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().unwrap()
    }
}

#[derive(Default)]
pub struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn wait<T>(&self, guard: &mut MutexGuard<T>) {
        guard.0 = self.0.wait(guard.0.take().unwrap()).ok();
    }

    pub fn wait_while<T>(&self, guard: &mut MutexGuard<T>, mut condition: impl FnMut(&mut T) -> bool) {
        while condition(guard) {
            self.wait(guard);
        }
    }

    /// The time is always up. A signal that would have come in time is one that came before the call.
    pub fn wait_while_until<T>(&self, _: &mut MutexGuard<T>, _: impl FnMut(&mut T) -> bool, _: Instant) {}

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

#[derive(Default)]
pub struct BareLock {
    is_locked: Mutex<bool>,
    released: Condvar,
}

impl BareLock {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn lock(&self) {
        let mut is_locked = self.is_locked.lock();
        self.released.wait_while(&mut is_locked, |is_locked| *is_locked);
        *is_locked = true;
    }

    pub fn try_lock(&self) -> bool {
        !std::mem::replace(&mut *self.is_locked.lock(), true)
    }

    pub fn is_locked(&self) -> bool {
        *self.is_locked.lock()
    }

    /// # Safety
    /// As for the real one, though here a breach is only a failure.
    pub unsafe fn unlock(&self) {
        assert!(std::mem::take(&mut *self.is_locked.lock()), "a lock was released that nobody held");
        self.released.notify_one();
    }
}
