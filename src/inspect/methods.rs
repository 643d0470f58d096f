//! Methods: their two forms of code, their tiers, and the sites that have been patched in them.

use std::sync::Arc;

use cortado_classfile::{bytecode, descriptor};
use cortado_jit::Jit;
use cortado_regcode::{Callee, Insn, InsnIndex};
use cortado_runtime::class::MethodCode;
use cortado_runtime::events::{Event, Events, Location, Topics};
use cortado_runtime::link::lookup;
use cortado_runtime::stack::Tier;
use cortado_runtime::{AccessFlags, MethodRef, Thread};
use parking_lot::Mutex;
use serde::Serialize;

use super::pool::Resolution;

/// Follows the compiler while the program runs.
pub struct Observer {
    jit: Option<&'static Jit>,
    /// Where compiled code has called the resolver, which includes code that has since been replaced.
    patched: Arc<Mutex<Vec<Location>>>,
}

impl Observer {
    pub fn new(events: &mut Events, jit: Option<&'static Jit>) -> Self {
        let patched = Arc::<Mutex<Vec<_>>>::default();
        let record = patched.clone();
        events.subscribe(Topics::JIT, move |event| {
            if let Event::SitePatched { at, .. } = event {
                record.lock().push(*at);
            }
        });
        Self { jit, patched }
    }
}

#[derive(Serialize)]
pub struct MethodReport {
    #[serde(skip)]
    method: MethodRef,
    pub name: String,
    pub descriptor: String,
    pub signature: String,
    pub bytecode: Vec<Bytecode>,
    pub register_code: Vec<RegisterInsn>,
    pub handlers: Vec<Handler>,
    #[serde(flatten)]
    pub execution: Option<Execution>,
}

#[derive(Serialize)]
pub struct Bytecode {
    pub offset: u16,
    pub text: String,
}

#[derive(Serialize)]
pub struct RegisterInsn {
    pub index: u32,
    pub bytecode_offset: u16,
    pub text: String,
}

/// In bytecode offsets.
#[derive(Serialize)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    pub catches: Option<String>,
}

#[derive(Serialize)]
pub struct Execution {
    pub tier: String,
    pub compiled_loops: Vec<CompiledLoop>,
    pub patched_sites: Vec<PatchedSite>,
    pub call_sites: Vec<CallSite>,
}

#[derive(Serialize)]
pub struct CompiledLoop {
    pub offset: u16,
    pub tier: String,
}

/// An instruction that no longer goes to the resolver, in the interpreter or in compiled code or both.
#[derive(Serialize)]
pub struct PatchedSite {
    pub offset: u16,
    pub instruction: String,
    pub interpreter: bool,
    pub compiled: bool,
}

/// An `invokedynamic` instruction.
#[derive(Serialize)]
pub struct CallSite {
    pub offset: u16,
    #[serde(flatten)]
    pub resolution: Resolution,
}

impl MethodReport {
    pub fn new(thread: &Thread, method: MethodRef, observer: Option<&Observer>) -> Self {
        let file = &method.class.defined().file;
        let code = method.bytecode();
        let instructions = code.iter().flat_map(|code| bytecode::instructions(code.bytecode)).map_while(Result::ok);
        let handlers = code.iter().flat_map(|code| code.exception_table()).map(|row| Handler {
            start: row.start,
            end: row.end,
            target: row.target,
            catches: row.catches.and_then(|class| file.pool.class_name(class)).map(descriptor::dotted),
        });
        let modifier = if method.is_static() { "static " } else { "" };
        Self {
            method,
            name: method.name().into(),
            descriptor: method.descriptor().into(),
            signature: modifier.to_owned() + &lookup::spell(method.name(), method.descriptor()),
            bytecode: instructions.map(|insn| Bytecode { offset: insn.offset, text: insn.to_string() }).collect(),
            register_code: Vec::new(),
            handlers: handlers.collect(),
            execution: observer.map(|observer| observer.execution_of(thread, method)),
        }
    }

    /// The method's class must be linked.
    pub fn add_register_code(&mut self) {
        if let Ok(Some(code)) = self.method.translate() {
            let line = |(at, insn): (InsnIndex, &Insn)| RegisterInsn {
                index: at.0,
                bytecode_offset: code.bytecode_offset(at),
                text: insn.to_string(),
            };
            self.register_code = instructions_of(code).map(line).collect();
        }
    }
}

fn instructions_of(code: &MethodCode) -> impl Iterator<Item = (InsnIndex, &Insn)> {
    (0..).map(InsnIndex).zip(&code.register.insns)
}

impl Observer {
    fn execution_of(&self, thread: &Thread, method: MethodRef) -> Execution {
        let (tier, mut loops) = self.jit.map_or((Tier::Interpreter, Vec::new()), |jit| jit.tiers_of(method));
        loops.sort_by_key(|unit| unit.osr);
        let compiled_loop = |unit: &cortado_runtime::events::Unit| {
            Some(CompiledLoop { offset: unit.osr?, tier: unit.tier.to_string() })
        };
        Execution {
            tier: match method.code() {
                Some(_) => tier.to_string(),
                None if method.access.contains(AccessFlags::NATIVE) => "native".into(),
                None if method.access.contains(AccessFlags::ABSTRACT) => "abstract".into(),
                None => "not called".into(),
            },
            compiled_loops: loops.iter().filter_map(compiled_loop).collect(),
            patched_sites: method.code().map_or_else(Vec::new, |code| self.patched_sites(method, code)),
            call_sites: method.code().map_or_else(Vec::new, |code| call_sites(thread, code)),
        }
    }

    fn patched_sites(&self, method: MethodRef, code: &MethodCode) -> Vec<PatchedSite> {
        let compiled: Vec<_> =
            self.patched.lock().iter().filter(|at| at.method == method).map(|at| at.offset).collect();
        let sites = instructions_of(code).filter(|(_, insn)| names_an_entry(insn)).filter_map(|(at, _)| {
            let offset = code.bytecode_offset(at);
            let (interpreter, compiled) = (code.is_quickened(at), compiled.contains(&offset));
            let instruction = Location { method, offset }.instruction()?.to_string();
            (interpreter || compiled).then_some(PatchedSite { offset, instruction, interpreter, compiled })
        });
        sites.collect()
    }
}

fn names_an_entry(insn: &Insn) -> bool {
    use Insn::*;
    matches!(
        insn,
        LoadConstant { .. }
            | GetField { .. }
            | PutField { .. }
            | GetStatic { .. }
            | PutStatic { .. }
            | New { .. }
            | NewArray { element: cortado_regcode::Element::Class(_), .. }
            | NewMultiArray { .. }
            | CheckCast { .. }
            | InstanceOf { .. }
            | Invoke(_)
    )
}

fn call_sites(thread: &Thread, code: &MethodCode) -> Vec<CallSite> {
    let site = |(at, insn): (InsnIndex, &Insn)| {
        let Insn::Invoke(call) = insn else { return None };
        let Callee::Dynamic { site, .. } = call.callee else { return None };
        Some(CallSite { offset: code.bytecode_offset(at), resolution: Resolution::of(thread, code.call_site(site)) })
    };
    instructions_of(code).filter_map(site).collect()
}
