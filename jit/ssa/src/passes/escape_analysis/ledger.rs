//! Weighs what an attempt has saved against what it has allocated after all.
//!
//! Allocations whose objects have merged share one account, since they stay virtual together or not at all.

use rustc_hash::FxHashMap;

use crate::Value;

/// An allocation that escapes more often than this is not worth a copy of itself on each path.
const MAX_ESCAPE_RATE: f32 = 0.75;
/// Frequencies that should be equal are within this factor.
const ROUNDING: f32 = 1.05;

/// All figures are block frequencies.
#[derive(Clone, Copy, Default)]
struct Account {
    removed: f32,
    hottest_access: f32,
    /// `None` if the objects never escape.
    materialized: Option<f32>,
    /// The number of places at which they are allocated after all.
    copies: u32,
    allocations: u32,
    /// A handler would miss an `OutOfMemoryError` that was thrown anywhere else.
    has_handler: bool,
}

#[derive(Default)]
pub struct Ledger {
    accounts: FxHashMap<Value, Account>,
    /// For each allocation that has given up its own account, the one that it shares with.
    shares: FxHashMap<Value, Value>,
}

impl Ledger {
    fn holder(&self, origin: Value) -> Value {
        std::iter::successors(Some(origin), |origin| self.shares.get(origin).copied()).last().unwrap_or(origin)
    }

    fn post(&mut self, origin: Value, entry: Account) {
        let account = self.accounts.entry(self.holder(origin)).or_default();
        account.removed += entry.removed;
        account.hottest_access = account.hottest_access.max(entry.hottest_access);
        account.materialized = account.materialized.into_iter().chain(entry.materialized).reduce(|a, b| a + b);
        account.copies += entry.copies;
        account.allocations += entry.allocations;
        account.has_handler |= entry.has_handler;
    }

    pub fn removed(&mut self, origin: Value, frequency: f32, has_handler: bool) {
        self.post(origin, Account { removed: frequency, allocations: 1, has_handler, ..Account::default() });
    }

    pub fn accessed(&mut self, origin: Value, frequency: f32) {
        self.post(origin, Account { hottest_access: frequency, ..Account::default() });
    }

    pub fn materialized(&mut self, origin: Value, frequency: f32) {
        self.post(origin, Account { materialized: Some(frequency), copies: 1, ..Account::default() });
    }

    pub fn merged(&mut self, origin: Value, other: Value) {
        let (kept, closed) = (self.holder(origin), self.holder(other));
        if kept != closed {
            let balance = self.accounts.remove(&closed).unwrap_or_default();
            self.shares.insert(closed, kept);
            self.post(kept, balance);
        }
    }

    /// The allocations that were worth removing, and those that were not.
    pub fn settle(self) -> (Vec<Value>, Vec<Value>) {
        self.accounts.keys().chain(self.shares.keys()).partition(|&&origin| {
            let account = self.accounts[&self.holder(origin)];
            let is_rare = |cost| cost < MAX_ESCAPE_RATE * account.removed.max(account.hottest_access);
            // An object that is only allocated later gets all its fields at once, with no barriers.
            let only_moves = |cost| account.copies <= account.allocations && cost <= ROUNDING * account.removed;
            account.materialized.is_none_or(|cost| !account.has_handler && (is_rare(cost) || only_moves(cost)))
        })
    }
}
