//! Sharing a collection's work among the machine's cores.
//!
//! The thread that asked for the collection starts alone, and most collections end that way. Helpers are threads that
//! last for one phase, started only when the phase has proved long enough to repay them. They are not VM threads.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::vm;

/// About how many objects a tracer visits between two looks at the other threads.
pub const QUANTUM: usize = 512;
/// A few milliseconds' work.
const QUANTA_ALONE: usize = 512;
/// More threads than this only wait for memory.
const MAX_THREADS: usize = 16;

/// How many threads may work on one phase, the caller included.
pub fn available() -> usize {
    vm().config.heap.threads.map_or_else(|| vm().processors(), NonZeroUsize::get).min(MAX_THREADS)
}

/// Runs `own` here and each of `helpers` on a thread of its own. A helper that the system refuses is left out, so `own`
/// must be able to do everything.
pub fn run<T: Send>(helpers: impl Iterator<Item = impl FnOnce() -> T + Send>, own: impl FnOnce()) -> Vec<T> {
    std::thread::scope(|scope| {
        let start = |helper| std::thread::Builder::new().name("collector".into()).spawn_scoped(scope, helper).ok();
        let started: Vec<_> = helpers.map_while(start).collect();
        own();
        started.into_iter().map(|helper| helper.join().expect("a panic ends the process")).collect()
    })
}

/// Waits for another of the collection's threads. Sleepers poll, so that those at work never pay to wake one.
pub fn wait_until(mut is_ready: impl FnMut() -> bool) {
    for attempt in (0..).take_while(|_| !is_ready()) {
        match attempt {
            0..2000 => std::hint::spin_loop(),
            2000..2200 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(100)),
        }
    }
}

/// Memory that has yet to be searched for references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// Nothing but slots.
    Slots,
    /// Nothing but slots, of which only those in marked cards matter.
    MarkedSlots,
    /// Objects of the old space, of which only the slots in marked cards matter.
    MarkedObjects,
}

/// What a tracer has still to do.
pub struct Work<T> {
    pub items: Vec<T>,
    pub areas: Vec<(Area, Range<usize>)>,
}

impl<T> Work<T> {
    pub fn new() -> Self {
        Self { items: Vec::with_capacity(QUANTUM), areas: Vec::new() }
    }

    fn is_empty(&self) -> bool {
        self.items.is_empty() && self.areas.is_empty()
    }

    /// A piece of an area, small enough to search in one go. Areas are cut only between cards.
    pub fn next_area(&mut self) -> Option<(Area, Range<usize>)> {
        let (area, mut range) = self.areas.pop()?;
        let piece = if area == Area::Slots { 16 << 10 } else { 1 << 20 };
        while range.len() > 2 * piece {
            let middle = range.start.midpoint(range.end) / piece * piece;
            self.areas.push((area, middle..range.end));
            range.end = middle;
        }
        Some((area, range))
    }

    /// Gives away the older half, which tends to lead to more.
    fn split(&mut self) -> Option<Self> {
        let areas = if self.items.is_empty() { self.areas.len() / 2 } else { self.areas.len().div_ceil(2) };
        let half = self.items.len() / 2;
        (areas + half > 0)
            .then(|| Self { items: self.items.drain(..half).collect(), areas: self.areas.drain(..areas).collect() })
    }
}

/// One thread's part in finding the objects that are reachable.
pub trait Tracer: Send + Sized {
    type Item: Send;

    fn work(&mut self) -> &mut Work<Self::Item>;
    /// Does about a [`QUANTUM`] of the work.
    fn advance(&mut self);
    /// A tracer for a helper. From now on, both must expect races.
    fn fork(&mut self) -> Self;
    /// Takes over a helper's results.
    fn join(&mut self, helper: Self);

    /// Does all the work, and all that it leads to.
    fn drain(&mut self) {
        // The stress mode brings the helpers in for small heaps too.
        let alone = if vm().config.heap.collect_every.is_some() { 16 } else { QUANTA_ALONE };
        for _ in 0..alone {
            if self.work().is_empty() {
                return;
            }
            self.advance();
        }
        let exchange = &Exchange {
            offers: Mutex::default(),
            offered: AtomicUsize::new(0),
            unfinished: AtomicUsize::new(1),
            idle: AtomicUsize::new(0),
        };
        let helpers: Vec<_> = (1..available()).map(|_| self.fork()).collect();
        let help = |mut helper: Self| {
            move || {
                exchange.serve(&mut helper);
                helper
            }
        };
        let helpers = run(helpers.into_iter().map(help), || {
            exchange.finish(self);
            exchange.serve(self);
        });
        helpers.into_iter().for_each(|helper| self.join(helper));
    }
}

/// Where busy tracers leave work for idle ones.
struct Exchange<T> {
    offers: Mutex<Vec<Work<T>>>,
    /// The offers that nobody has claimed.
    offered: AtomicUsize,
    /// The offers and the busy tracers. Only a busy tracer adds to it, so 0 is final.
    unfinished: AtomicUsize,
    idle: AtomicUsize,
}

impl<T> Exchange<T> {
    fn finish(&self, tracer: &mut impl Tracer<Item = T>) {
        while !tracer.work().is_empty() {
            tracer.advance();
            if self.idle.load(Ordering::Relaxed) > self.offered.load(Ordering::Relaxed)
                && let Some(offer) = tracer.work().split()
            {
                self.unfinished.fetch_add(1, Ordering::Relaxed);
                self.offers.lock().push(offer);
                self.offered.fetch_add(1, Ordering::Release);
            }
        }
        self.unfinished.fetch_sub(1, Ordering::Relaxed);
    }

    fn serve(&self, tracer: &mut impl Tracer<Item = T>) {
        loop {
            let mut offer = None;
            self.idle.fetch_add(1, Ordering::Relaxed);
            wait_until(|| {
                let claim =
                    self.offered.fetch_update(Ordering::Acquire, Ordering::Relaxed, |count| count.checked_sub(1));
                offer = claim.ok().and_then(|_| self.offers.lock().pop());
                offer.is_some() || self.unfinished.load(Ordering::Relaxed) == 0
            });
            self.idle.fetch_sub(1, Ordering::Relaxed);
            let Some(offer) = offer else { return };
            *tracer.work() = offer;
            self.finish(tracer);
        }
    }
}
