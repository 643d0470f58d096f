//! Gets rid of `jsr` and `ret` by cloning.
//!
//! Bytecode can move a return address from the stack to a local variable and nowhere else, so translation can follow
//! it. A [`Context`] is the set of return addresses in hand, and code is translated once for each context that reaches
//! it. An address is forgotten as soon as no `ret` can use it: code that leaves a subroutine by a jump or an exception
//! thus rejoins its caller's copy.

use std::collections::{BTreeMap, BTreeSet};

use cortado_classfile::Code;
use cortado_classfile::bytecode::{self, Op};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::frame::{Source, Value};
use super::{Budget, Result, TranslateError};
use crate::{Kind, RegisterCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Context(u32);

impl Context {
    /// No return address is in hand.
    pub const MAIN: Self = Self(0);

    pub fn nth(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Addresses {
    /// Pairs of a local variable and its address, the outermost call first.
    stored: Vec<(u16, u16)>,
    on_stack: Vec<u16>,
}

#[derive(Default)]
pub(super) struct Subroutines {
    /// For each local variable that a `ret` names, the offsets at which its value may still reach one.
    live: BTreeMap<u16, FixedBitSet>,
    /// Empty if the method has no `jsr`.
    contexts: Vec<Addresses>,
    numbers: BTreeMap<Addresses, Context>,
}

impl Subroutines {
    /// Also adds the leaders at which the context can change.
    pub fn analyse(code: &Code<'_>, leaders: &mut SmallVec<[u16; 32]>) -> Result<Self> {
        let length = code.bytecode.len();
        let mut predecessors = vec![SmallVec::<[u16; 4]>::new(); length + 1];
        let mut stores = vec![None; length];
        let mut returns = BTreeMap::<u16, Vec<u16>>::new();
        for instruction in bytecode::instructions(code.bytecode) {
            let bytecode::Instruction { offset, next, op, .. } = instruction?;
            op.for_each_target(|target| predecessors[usize::from(target)].push(offset));
            if op.falls_through() || matches!(op, Op::Jsr(_)) {
                predecessors[usize::from(next)].push(offset);
            }
            match op {
                Op::Store(_, slot) => stores[usize::from(offset)] = Some(slot),
                Op::Ret(slot) => returns.entry(slot).or_default().push(offset),
                _ => {}
            }
            if matches!(op, Op::Jsr(_) | Op::Store(Kind::Ref, _)) && usize::from(next) < length {
                leaders.push(next);
            }
        }
        let handlers: BTreeSet<_> = code.exception_table().map(|row| (row.target, row.start, row.end)).collect();
        let mut budget = Budget(64 * RegisterCode::MAX_SIZE);
        let mut live = BTreeMap::new();
        for (slot, mut pending) in returns {
            let mut offsets = FixedBitSet::with_capacity(length);
            while let Some(offset) = pending.pop() {
                if offsets.put(offset.into()) {
                    continue;
                }
                let before = pending.len();
                pending.extend(
                    predecessors[usize::from(offset)].iter().filter(|&&from| stores[usize::from(from)] != Some(slot)),
                );
                for &(_, start, end) in handlers.range((offset, 0, 0)..=(offset, u16::MAX, u16::MAX)) {
                    pending.extend(
                        (start..end.min(length as u16)).filter(|&from| stores[usize::from(from)] != Some(slot)),
                    );
                    budget.spend(pending.len() - before)?;
                }
                budget.spend(1)?;
            }
            live.insert(slot, offsets);
        }
        let mut subroutines = Self { live, ..Self::default() };
        subroutines.number(Addresses::default());
        Ok(subroutines)
    }

    /// The context in which to translate `target` when control comes from `context` with the given operands.
    #[inline]
    pub fn context_at(&mut self, context: Context, target: u16, stack: &[Value]) -> Context {
        let Some(addresses) = self.contexts.get(context.index()) else { return Context::MAIN };
        let address =
            |value: &Value| if let Source::ReturnAddress(address) = value.source { Some(address) } else { None };
        let on_stack: Vec<_> = stack.iter().filter_map(address).collect();
        // An outer address is needed for as long as an inner subroutine can return to the outer one.
        let is_live = |(slot, _): &(u16, u16)| {
            !on_stack.is_empty() || self.live.get(slot).is_some_and(|offsets| offsets.contains(target.into()))
        };
        let kept = addresses.stored.iter().rposition(is_live).map_or(0, |innermost| innermost + 1);
        self.number(Addresses { stored: addresses.stored[..kept].to_vec(), on_stack })
    }

    /// The context after a return address is stored in a local variable.
    pub fn store(&mut self, context: Context, slot: u16, address: u16) -> Context {
        let mut addresses = self.contexts[context.index()].clone();
        addresses.stored.retain(|&(other, _)| other != slot);
        addresses.stored.push((slot, address));
        self.number(addresses)
    }

    /// The context after a `ret`, and where it leads.
    pub fn take(&mut self, context: Context, slot: u16) -> Result<(Context, u16)> {
        let mut addresses = self.contexts.get(context.index()).cloned().unwrap_or_default();
        let position = addresses.stored.iter().position(|&(other, _)| other == slot);
        let (_, address) = addresses.stored.remove(position.ok_or(TranslateError::ReturnAddress)?);
        Ok((self.number(addresses), address))
    }

    /// How many addresses a context has in local variables.
    pub fn depth(&self, context: Context) -> usize {
        self.contexts[context.index()].stored.len()
    }

    fn number(&mut self, addresses: Addresses) -> Context {
        *self.numbers.entry(addresses).or_insert_with_key(|addresses| {
            self.contexts.push(addresses.clone());
            Context::nth(self.contexts.len() - 1)
        })
    }
}
