//! Whether reserving the locks of a class's objects still pays. Taking one back stops its owner, so that must be rare.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// A class may have one revocation in each such period, and this many at once.
const PERIOD_MILLIS: u128 = 50;
const BURST: u32 = 8;

/// The period by which the revocations so far will have been paid for.
#[derive(Default)]
pub(crate) struct Revocations(AtomicU32);

impl Revocations {
    /// Counts one, and says whether the class can afford more.
    pub(super) fn admit(&self) -> bool {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        let now = (START.elapsed().as_millis() / PERIOD_MILLIS) as u32;
        let paid_by = self.0.load(Relaxed).max(now) + 1;
        self.0.store(paid_by, Relaxed);
        paid_by - now < BURST
    }
}
