//! Which registers hold a value that may still be read.
//!
//! This is the collector's map as well as the compiler's: a register is a root exactly when it is live as a reference.
//! Verified code writes a register with one kind before it reads it as that kind, so a live register always holds a
//! value of the kind reported, and a stale reference is never reported.
//!
//! Only the set that is live *across* each instruction is stored; the set before it adds the instruction's operands.

use smallvec::SmallVec;

use crate::{InsnIndex, Kind, Reg, RegisterCode, TypedReg};

/// A set of variables, one bit each.
type Set = SmallVec<[u64; 4]>;

#[derive(Clone, Debug)]
pub struct Liveness {
    /// Each pair of a register and a kind that some instruction reads, in order of register.
    variables: Box<[TypedReg]>,
    /// For each register, its first variable and a bit for each kind that it has one for.
    numbering: Box<[(u32, u8)]>,
    words: usize,
    /// `words` words for each instruction.
    across: Box<[u64]>,
}

/// A way to reach an instruction other than by falling into it.
#[derive(Clone, Copy)]
enum Edge {
    Jump(InsnIndex),
    Handler(usize),
}

impl Liveness {
    pub fn compute(code: &RegisterCode) -> Self {
        let mut liveness = Self::number_variables(code);
        let mut edges: Vec<_> =
            code.handlers.iter().enumerate().map(|(row, handler)| (handler.target, Edge::Handler(row))).collect();
        for (source, insn) in (0..).map(InsnIndex).zip(&code.insns) {
            insn.for_each_target(|target| edges.push((target, Edge::Jump(source))));
        }
        edges.sort_unstable_by_key(|&(target, _)| target);

        let mut pending: Vec<_> = (0..code.insns.len() as u32).map(InsnIndex).collect();
        let mut is_pending = vec![true; pending.len()];
        while let Some(at) = pending.pop() {
            is_pending[at.index()] = false;
            let needed = liveness.set_before(code, at);
            let mut flow_to = |source: InsnIndex, defined| {
                if liveness.add(source, &needed, defined) && !std::mem::replace(&mut is_pending[source.index()], true) {
                    pending.push(source);
                }
            };
            let first = edges.partition_point(|&(target, _)| target < at);
            for &(_, edge) in edges[first..].iter().take_while(|&&(target, _)| target == at) {
                match edge {
                    Edge::Jump(source) => flow_to(source, None),
                    Edge::Handler(row) => {
                        let handler = &code.handlers[row];
                        let exception = Some(TypedReg { reg: handler.exception, kind: Kind::Ref });
                        let covered = (handler.start.0..handler.end.0).map(InsnIndex);
                        covered
                            .filter(|&source| code[source].can_throw())
                            .for_each(|source| flow_to(source, exception));
                    }
                }
            }
            if let Some(previous) = at.0.checked_sub(1).map(InsnIndex)
                && code[previous].falls_through()
            {
                flow_to(previous, code[previous].def());
            }
        }
        liveness
    }

    /// What is live on entry to an instruction, the needs of its handlers included. Sorted by register.
    pub fn before(&self, code: &RegisterCode, at: InsnIndex) -> Vec<TypedReg> {
        self.members(&self.set_before(code, at)).collect()
    }

    /// What must survive while an instruction runs, once it has read its operands: all that is live after it except
    /// its result, and all that its handlers need. Sorted by register.
    pub fn across(&self, code: &RegisterCode, at: InsnIndex) -> Vec<TypedReg> {
        debug_assert_eq!(self.across.len(), code.insns.len() * self.words, "the liveness of another method");
        self.iter_across(at).collect()
    }

    /// The same as [`across`](Self::across), without allocating.
    pub fn iter_across(&self, at: InsnIndex) -> impl Iterator<Item = TypedReg> {
        self.members(self.set_across(at))
    }

    fn number_variables(code: &RegisterCode) -> Self {
        let mut numbering: Box<[(u32, u8)]> = vec![(0, 0); code.registers.into()].into();
        for insn in &code.insns {
            insn.for_each_use(|used| numbering[used.reg.index()].1 |= 1 << used.kind as u8);
        }
        let mut variables = Vec::with_capacity(numbering.len());
        for (reg, (first, kinds)) in (0..code.registers).map(Reg).zip(&mut numbering) {
            *first = variables.len() as u32;
            let read_as = Kind::ALL.into_iter().filter(|&kind| *kinds >> kind as u8 & 1 != 0);
            variables.extend(read_as.map(|kind| TypedReg { reg, kind }));
        }
        let words = variables.len().div_ceil(64);
        Self { variables: variables.into(), numbering, words, across: vec![0; words * code.insns.len()].into() }
    }

    /// The word and the bit of a variable. One that is never read has none.
    #[inline]
    fn bit(&self, variable: TypedReg) -> Option<(usize, u64)> {
        let (first, kinds) = self.numbering[variable.reg.index()];
        let kind = 1 << variable.kind as u8;
        let number = (first + (kinds & (kind - 1)).count_ones()) as usize;
        (kinds & kind != 0).then_some((number / 64, 1 << (number % 64)))
    }

    fn set_across(&self, at: InsnIndex) -> &[u64] {
        &self.across[at.index() * self.words..][..self.words]
    }

    fn set_before(&self, code: &RegisterCode, at: InsnIndex) -> Set {
        let mut set = Set::from_slice(self.set_across(at));
        code[at].for_each_use(|used| {
            if let Some((word, bit)) = self.bit(used) {
                set[word] |= bit;
            }
        });
        set
    }

    /// Makes all of `needed` but `defined` live across an instruction, and tells whether that is news.
    fn add(&mut self, at: InsnIndex, needed: &[u64], defined: Option<TypedReg>) -> bool {
        let (defined_word, defined_bit) = defined.and_then(|defined| self.bit(defined)).unwrap_or_default();
        let mut news = 0;
        for (word, (live, &needed)) in self.across[at.index() * self.words..].iter_mut().zip(needed).enumerate() {
            let needed = if word == defined_word { needed & !defined_bit } else { needed };
            news |= needed & !*live;
            *live |= needed;
        }
        news != 0
    }

    fn members(&self, set: &[u64]) -> impl Iterator<Item = TypedReg> {
        set.iter().zip(self.variables.chunks(64)).flat_map(|(&word, variables)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(|rest| variables[rest.trailing_zeros() as usize])
        })
    }
}
