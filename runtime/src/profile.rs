//! What the interpreter and baseline code have seen a method do.
//!
//! Counters are bumped with plain loads and stores: a lost update costs a little accuracy and nothing else. They lie
//! in low memory, so that one 32-bit operand names one.

use std::sync::atomic::{AtomicU16, AtomicU32, Ordering::Relaxed};

use cortado_regcode::{Callee, Insn, InsnIndex, Operand, RegisterCode};

use crate::class::HubRef;
use crate::memory::{Meta, MetaSlice};
use crate::{ClassRef, Storage};

#[derive(Default)]
#[repr(transparent)]
pub struct Count(AtomicU32);

impl Count {
    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u32) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub fn bump(&self) -> u32 {
        let value = self.get().wrapping_add(1);
        self.set(value);
        value
    }
}

/// Counts calls of a method or trips round a loop, and says when the compiler wants to hear of them.
#[repr(C)]
pub struct Counter {
    pub count: Count,
    pub due: Count,
}

impl Counter {
    #[inline(always)]
    pub fn tick(&self) -> bool {
        self.count.bump() >= self.due.get()
    }
}

#[repr(C)]
pub struct BranchProfile {
    pub taken: Count,
    pub not_taken: Count,
}

#[repr(C)]
pub struct TypeRow {
    /// The address of a hub, or 0.
    pub hub: Count,
    pub count: Count,
}

/// The first few classes of a call's receiver, of a tested value, or of an array stored into.
#[repr(C)]
pub struct TypeProfile {
    pub rows: [TypeRow; Self::ROWS],
    pub others: Count,
    pub nulls: Count,
}

impl TypeProfile {
    pub const ROWS: usize = 6;

    #[inline(always)]
    pub fn record(&self, hub: Option<HubRef>) {
        let Some(hub) = hub else {
            self.nulls.bump();
            return;
        };
        for row in &self.rows {
            if row.hub.get() == 0 {
                row.hub.set(hub.address());
            }
            if row.hub.get() == hub.address() {
                row.count.bump();
                return;
            }
        }
        self.others.bump();
    }

    /// The calling thread must be running, and the classes may be unloaded at its next safepoint.
    pub fn seen(&self) -> impl Iterator<Item = (HubRef, u32)> {
        // SAFETY: only `record` writes a row's hub.
        self.rows.iter().filter_map(|row| Some((unsafe { HubRef::from_address(row.hub.get()) }?, row.count.get())))
    }
}

/// A majority vote among the values of a divisor that is not a constant (Boyer and Moore).
#[repr(C)]
pub struct DivisorProfile {
    halves: [Count; 2],
    /// The votes for the candidate that no other value has cancelled, and those that were cancelled.
    lead: Count,
    cancelled: Count,
}

#[derive(Clone, Copy)]
pub struct UsualDivisor {
    pub value: i64,
    /// An estimate, which is 1 only if no other value has been seen.
    pub share: f32,
}

impl DivisorProfile {
    #[inline(always)]
    fn candidate(&self) -> i64 {
        i64::from(self.halves[1].get()) << u32::BITS | i64::from(self.halves[0].get())
    }

    #[inline(always)]
    pub fn record(&self, divisor: i64) {
        match self.lead.get() {
            lead if divisor == self.candidate() => self.lead.set(lead.wrapping_add(1)),
            0 => {
                self.halves[0].set(divisor as u32);
                self.halves[1].set((divisor >> u32::BITS) as u32);
                self.lead.set(1);
            }
            lead => {
                self.lead.set(lead - 1);
                self.cancelled.bump();
            }
        }
    }

    /// A value that clearly more than half of the divisions have had.
    pub fn usual(&self) -> Option<UsualDivisor> {
        let [lead, cancelled] = [&self.lead, &self.cancelled].map(|count| count.get() as f32);
        let share = if cancelled == 0.0 { 1.0 } else { (1.0 - cancelled / (lead + 2.0 * cancelled)).min(0.99) };
        (16.0 * lead > cancelled).then(|| UsualDivisor { value: self.candidate(), share })
    }
}

const COUNTER_WORDS: usize = size_of::<Counter>() / size_of::<Count>();

pub struct Profile {
    /// The invocation counter, the loops' counters, and then each other instruction's record.
    words: MetaSlice<Count>,
    loops: u32,
    sites: Box<[Site]>,
}

struct Site {
    start: u32,
    /// Bit 0 says that the instruction has thrown. The compiler uses the rest for speculations that failed here.
    notes: AtomicU16,
}

/// What is recorded for an instruction.
pub enum Record<'a> {
    None,
    Branch(&'a BranchProfile),
    /// One count for each case, and then the default's.
    Switch(&'a [Count]),
    Loop(&'a Counter),
    Types(&'a TypeProfile),
    Divisor(&'a DivisorProfile),
}

fn profiles_types(insn: &Insn) -> bool {
    match insn {
        Insn::Invoke(call) => matches!(call.callee, Callee::Virtual(_) | Callee::Interface(_)),
        Insn::CheckCast { .. } | Insn::InstanceOf { .. } | Insn::ArrayStore { storage: Storage::Ref, .. } => true,
        _ => false,
    }
}

fn profiles_divisor(insn: &Insn) -> bool {
    matches!(insn, Insn::Binary { op, rhs: Operand::Reg(_), .. } if op.divides_integers())
}

fn words_for(insn: &Insn) -> usize {
    let bytes = match insn {
        Insn::Branch { .. } => size_of::<BranchProfile>(),
        Insn::Switch { table, .. } => (table.cases.len() + 1) * size_of::<Count>(),
        Insn::LoopHeader => size_of::<Counter>(),
        _ if profiles_types(insn) => size_of::<TypeProfile>(),
        _ if profiles_divisor(insn) => size_of::<DivisorProfile>(),
        _ => 0,
    };
    bytes / size_of::<Count>()
}

impl Profile {
    pub const THREW: u16 = 1;

    pub(crate) fn new(code: &RegisterCode) -> Self {
        let is_loop = |insn: &&Insn| matches!(insn, Insn::LoopHeader);
        let loops = code.insns.iter().filter(is_loop).count();
        let (mut counters_end, mut end) = (COUNTER_WORDS, COUNTER_WORDS * (1 + loops));
        let site = |insn| {
            let free = if is_loop(&insn) { &mut counters_end } else { &mut end };
            Site { start: std::mem::replace(free, *free + words_for(insn)) as u32, notes: AtomicU16::new(0) }
        };
        let sites = code.insns.iter().map(site).collect();
        Self { sites, loops: loops as u32, words: MetaSlice::from_fn(end, |_| Count::default()) }
    }

    fn view<T>(&self, start: u32) -> &T {
        let words = &self.words[start as usize..][..size_of::<T>() / size_of::<Count>()];
        // SAFETY: every record is a `repr(C)` struct of counts.
        unsafe { &*words.as_ptr().cast() }
    }

    pub fn invocations(&self) -> &Counter {
        self.view(0)
    }

    /// The trips round all of the method's loops.
    pub fn iterations(&self) -> u64 {
        (1..=self.loops).map(|nth| u64::from(self.view::<Counter>(nth * COUNTER_WORDS as u32).count.get())).sum()
    }

    pub fn record(&self, code: &RegisterCode, at: InsnIndex) -> Record<'_> {
        let start = self.sites[at.index()].start;
        match &code[at] {
            Insn::Branch { .. } => Record::Branch(self.view(start)),
            insn @ Insn::Switch { .. } => Record::Switch(&self.words[start as usize..][..words_for(insn)]),
            Insn::LoopHeader => Record::Loop(self.view(start)),
            insn if profiles_types(insn) => Record::Types(self.view(start)),
            insn if profiles_divisor(insn) => Record::Divisor(self.view(start)),
            _ => Record::None,
        }
    }

    /// The world must be stopped.
    pub(crate) fn forget_classes(&self, code: &RegisterCode, is_unloaded: impl Fn(ClassRef) -> bool) {
        for at in (0..self.sites.len() as u32).map(InsnIndex) {
            if let Record::Types(types) = self.record(code, at)
                && types.seen().any(|(hub, _)| is_unloaded(hub.class))
            {
                let kept: Vec<_> = types.seen().filter(|(hub, _)| !is_unloaded(hub.class)).collect();
                for (index, row) in types.rows.iter().enumerate() {
                    row.hub.set(kept.get(index).map_or(0, |(hub, _)| hub.address()));
                    row.count.set(kept.get(index).map_or(0, |&(_, count)| count));
                }
            }
        }
    }

    /// The address of an instruction's record.
    pub fn address(&self, at: InsnIndex) -> u32 {
        self.words.address() + self.sites[at.index()].start * size_of::<Count>() as u32
    }

    pub fn invocations_address(&self) -> u32 {
        Meta::of(self.invocations()).address()
    }

    pub fn notes(&self, at: InsnIndex) -> u16 {
        self.sites[at.index()].notes.load(Relaxed)
    }

    pub fn note(&self, at: InsnIndex, notes: u16) {
        if self.notes(at) & notes != notes {
            self.sites[at.index()].notes.fetch_or(notes, Relaxed);
        }
    }
}
