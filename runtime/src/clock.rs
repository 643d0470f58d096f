//! The clocks that programs read.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// In nanoseconds.
#[inline]
pub fn read(clock: libc::clockid_t) -> Option<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0).then(|| time.tv_sec * NANOS_PER_SECOND + time.tv_nsec)
}

#[inline]
pub fn nano_time() -> i64 {
    read(libc::CLOCK_MONOTONIC).expect("Linux has a monotonic clock")
}

#[inline]
pub fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

#[inline]
pub fn current_millis() -> i64 {
    since_epoch().as_millis() as i64
}
