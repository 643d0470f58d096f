//! Inlines only the base case of a recursive method, where the recursion is too deep to inline whole.
//!
//! Most calls in a branching recursion end in the base case. The instructions that choose it have no effect, so on the
//! other side the method can simply be called, and repeat them.

use cortado_regcode::{Insn, InsnIndex, RegisterCode};
use fixedbitset::FixedBitSet;

/// The most instructions that are inlined.
const MAX_SIZE: usize = 24;

/// The instructions at which to give up and call the method.
pub struct BaseCase(FixedBitSet);

fn successors(code: &RegisterCode, at: usize) -> Vec<usize> {
    let mut successors = Vec::from_iter(code.insns[at].falls_through().then_some(at + 1));
    code.insns[at].for_each_target(|target| successors.push(target.index()));
    successors
}

fn can_be_repeated(insn: &Insn) -> bool {
    use Insn::*;
    matches!(insn, Const { .. } | Move { .. } | Unary { .. } | Binary { .. } | Branch { .. } | Jump { .. })
        || matches!(insn, GetField { .. } | ArrayLength { .. } | ArrayLoad { .. })
}

impl BaseCase {
    /// `None` unless the method can soon return without a call that `recurses`.
    pub fn find(code: &RegisterCode, recurses: impl Fn(&Insn) -> bool) -> Option<Self> {
        code.handlers.is_empty().then_some(())?;
        let mut deep: FixedBitSet = (0..code.insns.len()).filter(|&at| recurses(&code.insns[at])).collect();
        deep.grow(code.insns.len());
        // A loop counts as leading to a call, so one pass backwards is enough.
        for at in (0..code.insns.len()).rev() {
            let leads_on = successors(code, at).into_iter().any(|next| next <= at || deep.contains(next));
            deep.extend(leads_on.then_some(at));
        }
        let [mut seen, mut stops] = [(); 2].map(|()| FixedBitSet::with_capacity(code.insns.len()));
        let (mut work, mut returns) = (vec![0], false);
        while let Some(at) = work.pop() {
            if deep.contains(at) && !can_be_repeated(&code.insns[at]) {
                stops.insert(at);
            } else if !seen.put(at) {
                returns |= matches!(code.insns[at], Insn::Return { .. });
                work.extend(successors(code, at));
            }
        }
        (returns && seen.count_ones(..) <= MAX_SIZE).then_some(Self(stops))
    }

    pub fn ends_at(&self, at: InsnIndex) -> bool {
        self.0.contains(at.index())
    }
}
