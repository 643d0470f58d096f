//! The compiler's part in a full collection: freeing code that has been replaced, or that names something dead.
//!
//! Whatever a unit knows of a class, it has learnt from its own method, from a profile or from a constant. So it holds
//! the keepers of the first two among its objects, and is sound to keep for as long as all of those live.
//!
//! Compiler threads carry on during a collection. Code that they have not installed yet holds its objects strongly.

use std::sync::atomic::Ordering;

use cortado_runtime::{ClassRef, Global};
use rustc_hash::FxHashSet;

use super::CompiledCode;
use crate::Jit;

impl Jit {
    /// A test for installed code that no frame is running.
    fn idleness(&self, return_addresses: &[usize]) -> impl Fn(&CompiledCode) -> bool + use<> {
        let running = return_addresses.iter().filter_map(|&address| self.arena.code_at(address));
        let running: FxHashSet<usize> = running.map(CompiledCode::entry).collect();
        move |code| code.was_installed.load(Ordering::Acquire) && !running.contains(&code.entry())
    }

    pub(crate) fn visit_idle_cells(&self, return_addresses: &[usize], visit: &mut dyn FnMut(&Global)) {
        let is_idle = self.idleness(return_addresses);
        self.arena.retain(|code| {
            code.objects.iter().filter(|_| is_idle(code)).for_each(|object| visit(&object.cell));
            true
        });
    }

    pub(crate) fn reclaim(
        &self,
        return_addresses: &[usize],
        is_dead: &dyn Fn(&Global) -> bool,
        is_unloaded: &dyn Fn(ClassRef) -> bool,
    ) {
        let (is_idle, mut policy) = (self.idleness(return_addresses), self.policy.lock());
        self.arena.retain(|code| {
            !is_idle(code) || policy.keeps(code, || code.objects.iter().any(|object| is_dead(&object.cell)))
        });
        self.arena.forget_translations();
        self.assumptions.sweep();
        policy.forget(is_unloaded);
        self.queue.forget(is_unloaded);
    }
}
