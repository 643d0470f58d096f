//! One compilation, from register code to code that can be entered.

use std::io::Write;

use cortado_runtime::Thread;
use cortado_runtime::stack::{CompiledSite, Tier};
use cortado_ssa::{Graph, passes};
use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::settings::{self, Configurable};

use crate::arch::REGISTERS_IN_CLASS;
use crate::build::{self, Built, Plan};
use crate::code::{CompiledCode, Placement};
use crate::machine_code::{Call, MachineCode, Role};
use crate::queries::{Queries, method_of_id};
use crate::{Jit, Options, arch, lower, remarks};

/// The name of the pass over optimised machine code.
pub const POLISH: &str = "polish";

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error("the IR is invalid after {pass}: {problem}")]
    InvalidIr { pass: &'static str, problem: String },
    #[error("Cranelift refused it: {0:?}")]
    Backend(cranelift_codegen::CodegenError),
    #[error("it could not be installed: {0}")]
    Install(#[from] Box<cranelift_module::ModuleError>),
}

/// Cranelift, with the memory that it keeps from one compilation to the next.
pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
}

impl Backend {
    pub fn new(options: &Options) -> Self {
        Self { isa: host_isa(options), context: Context::new() }
    }

    pub fn release_memory(&mut self) {
        self.context = Context::new();
    }
}

fn host_isa(options: &Options) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    let settings = [
        ("opt_level", "none"),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "true"),
        ("enable_verifier", if options.debugging.verify_ir { "true" } else { "false" }),
    ];
    settings.iter().for_each(|(name, value)| flags.set(name, value).expect("Cranelift has this setting"));
    let builder = cranelift_native::builder().expect("Cranelift supports the machines that the VM builds for");
    builder.finish(settings::Flags::new(flags)).expect("the settings agree with each other")
}

impl Jit {
    /// `thread` must be in the native state.
    pub(crate) fn compile(
        &'static self,
        thread: &Thread,
        Backend { isa, context }: &mut Backend,
        mut plan: Plan,
        speculates: bool,
    ) -> Result<&'static CompiledCode, CompileError> {
        let queries = Queries::new(thread, speculates);
        queries.depend_on(plan.method.class);
        let mut built = build::build(plan, &queries);
        // There would be nothing to gain from compiling it again.
        if plan.is_provisional && !built.is_over_budget {
            plan.is_provisional = false;
            built = build::build(plan, &queries);
        }
        let Built { mut graph, link_sites, .. } = built;
        context.clear();
        let generated = self.optimize(&mut graph, plan, &queries).and_then(|()| {
            let lowered = lower::lower(
                &graph,
                plan,
                &queries,
                &**isa,
                &mut context.func,
                self.options.debugging.deoptimize_at_every_guard,
            );
            context.set_disasm(is_selected(&self.options.debugging.print_code, plan));
            let compiled = context.compile(&**isa, &mut Default::default());
            let compiled = compiled.map_err(|error| CompileError::Backend(error.inner))?;
            let (mut machine, saved) = (MachineCode::new(compiled, &lowered.marks), saved_registers(compiled));
            if plan.tier == Tier::Optimized && self.runs_pass(POLISH) {
                machine = arch::polish(machine);
            }
            let placement = self.arena.place(isa.clone(), &context.func, &machine)?;
            Ok((lowered, machine, saved, placement))
        });
        let objects = queries.objects.take();
        let (lowered, machine, saved_registers, placement) = match generated {
            Ok(generated) => generated,
            Err(error) => {
                thread.in_vm(|| drop(objects));
                return Err(error);
            }
        };

        if let Some(text) = &machine.listing {
            eprintln!("{} at {:#x}:\n{text}", plan.unit(), placement.start);
        }
        if self.options.debugging.perf_map {
            write_perf_map(plan, placement);
        }
        remarks::keep(&graph, &queries, plan.tier, &machine, placement);
        Ok(self.arena.register(CompiledCode {
            plan,
            placement,
            landing_pads: machine
                .calls
                .iter()
                .filter_map(|call| Some((call.return_offset, call.landing_pad?)))
                .collect(),
            calls: machine.calls.into_iter().filter_map(|call| call_site(call, &graph, plan.tier)).collect(),
            null_checks: machine.null_checks.into(),
            saved_registers,
            exits: lowered.exits.into(),
            link_sites,
            objects,
            validity: queries.validity.into_inner(),
            was_installed: false.into(),
        }))
    }

    fn runs_pass(&self, name: &str) -> bool {
        !self.options.debugging.disabled_passes.iter().any(|disabled| disabled == name)
    }

    fn optimize(&self, graph: &mut Graph, plan: Plan, queries: &Queries) -> Result<(), CompileError> {
        let inspect = |graph: &Graph, pass: &'static str| {
            if is_selected(&self.options.debugging.print_ir, plan) {
                eprintln!("{} after {pass}:\n{}", plan.unit(), graph.print(queries));
            }
            let checked = if self.options.debugging.verify_ir { cortado_ssa::validate(graph) } else { Ok(()) };
            checked.map_err(|problem| CompileError::InvalidIr { pass, problem })
        };
        inspect(graph, "building")?;
        let pipeline = if plan.tier == Tier::Optimized { passes::OPTIMIZED } else { passes::BASELINE };
        for pass in pipeline.iter().filter(|pass| self.runs_pass(pass.name)) {
            (pass.run)(graph, queries);
            self.options.debugging.planted_fault.iter().for_each(|fault| fault.follow(pass.name, plan, graph));
            inspect(graph, pass.name)?;
        }
        Ok(())
    }
}

fn is_selected(filter: &Option<String>, plan: Plan) -> bool {
    filter.as_ref().is_some_and(|text| plan.unit().to_string().contains(text))
}

/// What the stack walker needs of a call in which it may find the frame.
fn call_site(call: Call, graph: &Graph, tier: Tier) -> Option<(u32, CompiledSite)> {
    let site = match call.role {
        Role::Stub(site) => site,
        Role::Method { site, .. } => Some(site),
        _ => return None,
    };
    let positions =
        site.into_iter().flat_map(|site| graph.call_chain(site)).map(|site| (method_of_id(site.method), site.at));
    Some((call.return_offset, CompiledSite { tier, positions: positions.collect(), roots: call.roots }))
}

fn saved_registers(machine: &cranelift_codegen::CompiledCode) -> Box<[(u8, i32)]> {
    let mut area = 0;
    let save = |(_, step): &(_, UnwindInst)| match *step {
        UnwindInst::DefineNewFrame { offset_downward_to_clobbers, .. } => {
            area = -(offset_downward_to_clobbers as i32);
            None
        }
        UnwindInst::SaveReg { clobber_offset, reg } => {
            Some((reg.class() as u8 * REGISTERS_IN_CLASS as u8 + reg.hw_enc(), area + clobber_offset as i32))
        }
        _ => None,
    };
    machine.buffer.unwind_info.iter().filter_map(save).collect()
}

/// `perf` looks for the names of generated code in this file.
fn write_perf_map(plan: Plan, Placement { start, size }: Placement) {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let line = format!("{start:x} {size:x} {}\n", plan.unit());
    if let Err(error) = std::fs::File::options()
        .create(true)
        .append(true)
        .open(&path)
        .and_then(|mut file| file.write_all(line.as_bytes()))
    {
        eprintln!("Warning: cannot write {path}: {error}");
    }
}
