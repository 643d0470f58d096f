//! The cells through which compiled code reaches entries that were unresolved when it was compiled.
//!
//! A cell starts at 0, which sends its instruction to the resolver. The resolver stores the answer with one atomic
//! write, and the code carries on. While the class that the entry needs is still being initialised, the answer is
//! given but not stored, so that other threads come here and wait.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use cortado_regcode::{Insn, InsnIndex};
use cortado_runtime::events::{Event, Location};
use cortado_runtime::link::{FieldUse, LinkedCall, ResolvedConstant};
use cortado_runtime::{MethodRef, Result, Thread, vm};

/// Set in a field's cell, above its offset.
pub const VOLATILE_FLAG: u64 = 1 << 32;

#[repr(C)]
pub struct LinkSite {
    /// A field's offset, a class, a method, or the address of a constant. It comes first, at the site's own address.
    cell: AtomicU64,
    method: MethodRef,
    at: InsnIndex,
    /// Set before the cell of a call is.
    call: OnceLock<LinkedCall>,
}

impl LinkSite {
    pub fn new(method: MethodRef, at: InsnIndex) -> Self {
        Self { cell: AtomicU64::new(0), method, at, call: OnceLock::new() }
    }

    pub fn call(&self) -> &LinkedCall {
        self.call.get().expect("the site has been resolved")
    }

    pub fn resolve(&self, thread: &Thread) -> Result<u64> {
        let (user, class) = (self.method, self.method.class);
        let code = user.get().code().expect("the method is running");
        let patch = |answer: u64, is_final: bool, subject: &dyn std::fmt::Display| {
            if is_final && self.cell.compare_exchange(0, answer, Ordering::Release, Ordering::Relaxed).is_ok() {
                vm().events.emit(Event::SitePatched {
                    at: Location { method: user, offset: code.bytecode_offset(self.at) },
                    subject,
                });
            }
            answer
        };
        let field = |index, is_static, writes| {
            let field = thread.link_field(user, index, FieldUse { is_static, writes })?;
            let answer = u64::from(field.offset()) | if field.is_volatile() { VOLATILE_FLAG } else { 0 };
            Ok(patch(answer, !is_static || field.class.is_initialized_for(user), &format_args!("field {field}")))
        };
        let found = |found: cortado_runtime::ClassRef, is_final| {
            patch(found.address().into(), is_final, &format_args!("class {found}"))
        };
        match code.register[self.at] {
            Insn::GetField { field: index, .. } => field(index, false, false),
            Insn::PutField { field: index, .. } => field(index, false, true),
            Insn::GetStatic { field: index, .. } => field(index, true, false),
            Insn::PutStatic { field: index, .. } => field(index, true, true),
            Insn::New { class, .. } => thread.link_new(user, class).map(|new| found(new, new.is_initialized_for(user))),
            Insn::NewArray { element, .. } => Ok(found(thread.resolve_array_class(class, element)?, true)),
            Insn::NewMultiArray { class: index, .. }
            | Insn::CheckCast { class: index, .. }
            | Insn::InstanceOf { class: index, .. } => Ok(found(thread.resolve_class(class, index)?, true)),
            Insn::LoadConstant { constant, .. } => {
                thread.load_constant(class, constant)?;
                let address = match class.constant_cell(constant) {
                    Some(cell) => cell.into(),
                    None => match thread.resolve_constant(class, constant)? {
                        ResolvedConstant::Number(_, bits) => std::ptr::from_ref(bits) as u64,
                        ResolvedConstant::Object(cell) => cell.address().into(),
                    },
                };
                Ok(patch(address, true, &format_args!("constant {constant}")))
            }
            Insn::Invoke(ref call) => {
                let linked = thread.link_call(user, call.callee)?;
                let method = self.call.get_or_init(|| linked).dispatch.method();
                Ok(patch(method.address().into(), linked.is_settled_for(user), &format_args!("method {method}")))
            }
            ref insn => unreachable!("{insn} names no entry"),
        }
    }
}
