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

/// loom's own `try_lock` blocks if another thread takes the lock first. So the two plain fields, which loom does not
/// see, settle that race.
#[derive(Default)]
pub struct Mutex<T> {
    inner: loom::sync::Mutex<T>,
    /// The threads that hold the lock or want it.
    users: std::sync::atomic::AtomicU32,
    is_promised: std::sync::atomic::AtomicBool,
}

/// Empty only during a wait.
pub struct MutexGuard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>, &'a Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self { inner: loom::sync::Mutex::new(value), users: 0.into(), is_promised: false.into() }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.users.fetch_add(1, Ordering::Relaxed);
        while self.is_promised.load(Ordering::Relaxed) {
            yield_now();
        }
        MutexGuard(self.inner.lock().ok(), self)
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.users.compare_exchange(0, 1, Ordering::Relaxed, Ordering::Relaxed).ok()?;
        self.is_promised.store(true, Ordering::Relaxed);
        let guard = MutexGuard(self.inner.lock().ok(), self);
        self.is_promised.store(false, Ordering::Relaxed);
        Some(guard)
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        self.1.users.fetch_sub(1, Ordering::Relaxed);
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
    pub fn wait_while_until<T>(&self, _: &mut MutexGuard<T>, _: impl FnMut(&mut T) -> bool, _: Instant) -> bool {
        true
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
