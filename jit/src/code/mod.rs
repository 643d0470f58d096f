//! Compiled code, and what the stack walker, the unwinder and deoptimisation need to know of it.

mod arena;
mod reclaim;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use arena::{Arena, Placement};
use cortado_runtime::events::Unit;
use cortado_runtime::memory::MetaBox;
use cortado_runtime::stack::CompiledSite;
use rustc_hash::FxHashMap;

use crate::assumptions::Validity;
use crate::build::Plan;
use crate::queries::KnownObject;
use crate::support::{ExitPoint, LinkSite};

pub struct CompiledCode {
    pub plan: Plan,
    pub placement: Placement,
    /// By the offset of its return address, each call that the frame may be seen waiting in.
    pub calls: FxHashMap<u32, CompiledSite>,
    /// By the offset of a return address, where an exception from that call lands.
    pub landing_pads: FxHashMap<u32, u32>,
    /// The accesses that stand in for a null check, by offset, each with where to go on if it faults.
    pub null_checks: Box<[(u32, u32)]>,
    /// The callee-saved registers that the frame keeps, each with its offset from the frame pointer.
    pub saved_registers: Box<[(u8, i32)]>,
    pub exits: Box<[ExitPoint]>,
    pub link_sites: Vec<MetaBox<LinkSite>>,
    pub objects: Vec<KnownObject>,
    /// `None` if the code assumes nothing.
    pub validity: Option<Arc<Validity>>,
    /// Set once the compiler's thread is done with the code.
    pub was_installed: AtomicBool,
}

impl Plan {
    pub fn unit(self) -> Unit {
        let osr = self.osr.zip(self.method.code()).map(|(header, code)| code.bytecode_offset(header));
        Unit { method: self.method, tier: self.tier, osr, is_provisional: self.is_provisional }
    }
}

impl CompiledCode {
    pub fn entry(&self) -> usize {
        self.placement.start
    }

    pub fn unit(&self) -> Unit {
        self.plan.unit()
    }

    pub fn is_valid(&self) -> bool {
        self.validity.as_ref().is_none_or(|validity| validity.holds())
    }

    pub fn call_at(&self, return_address: usize) -> Option<&CompiledSite> {
        self.calls.get(&((return_address - self.entry()) as u32))
    }

    pub fn null_check_exit(&self, access: usize) -> Option<usize> {
        let index = self.null_checks.binary_search_by_key(&((access - self.entry()) as u32), |check| check.0).ok()?;
        Some(self.entry() + self.null_checks[index].1 as usize)
    }

    pub fn landing_pad(&self, return_address: usize) -> Option<usize> {
        self.landing_pads.get(&((return_address - self.entry()) as u32)).map(|&pad| self.entry() + pad as usize)
    }
}
