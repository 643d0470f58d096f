//! The properties that are checked.

mod linking;
mod monitors;
mod safepoints;

use loom::cell::Cell;

use crate::stand_ins::{vm, with_vm};

/// Nearly every fault shows with this few. `LOOM_MAX_PREEMPTIONS` asks for a deeper search.
const PREEMPTIONS: usize = 2;

fn check(model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(PREEMPTIONS);
    builder.check(move || with_vm(&model));
}

/// Plain memory, for a protocol to protect.
#[derive(Clone, Copy)]
struct Counter(&'static Cell<u32>);

impl Counter {
    fn new() -> Self {
        Self(vm().keep(Cell::new(0)))
    }

    fn bump(self) {
        self.0.set(self.get() + 1);
    }

    fn get(self) -> u32 {
        self.0.get()
    }
}
