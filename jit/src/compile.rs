//! One compilation, from register code to code that can be entered.

use std::io::Write;

use cortado_runtime::Thread;
use cortado_runtime::stack::{CompiledSite, Tier};
use cortado_ssa::{Graph, passes};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedMachExceptionHandler};

use crate::arch::REGISTERS_IN_CLASS;
use crate::build::{self, Plan};
use crate::code::{CallSite, CompiledCode, Placement};
use crate::queries::{Queries, method_of_id};
use crate::{Jit, Options, lower, remarks};

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error("the IR is invalid after {pass}: {problem}")]
    InvalidIr { pass: &'static str, problem: String },
    #[error("Cranelift refused it: {0:?}")]
    Backend(cranelift_codegen::CodegenError),
    #[error("it could not be installed: {0}")]
    Install(#[from] Box<cranelift_module::ModuleError>),
}

pub fn host_isa(options: &Options) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    let settings = [
        ("opt_level", "none"),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "true"),
        ("enable_verifier", if options.verify_ir { "true" } else { "false" }),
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
        isa: &OwnedTargetIsa,
        plan: Plan,
        speculates: bool,
    ) -> Result<&'static CompiledCode, CompileError> {
        let queries = Queries::new(thread, speculates);
        queries.depend_on(plan.method.class);
        let (mut graph, link_sites) = build::build(plan, &queries);
        let mut context = Context::new();
        let generated = self.optimize(&mut graph, plan, &queries).and_then(|()| {
            let lowered =
                lower::lower(&graph, plan, &queries, &**isa, &mut context.func, self.options.deoptimize_at_every_guard);
            context.set_disasm(is_selected(&self.options.print_code, plan));
            context.compile(&**isa, &mut Default::default()).map_err(|error| CompileError::Backend(error.inner))?;
            Ok((lowered, self.arena.place(isa.clone(), &context)?))
        });
        let objects = queries.objects.take();
        let (lowered, placement) = match generated {
            Ok(generated) => generated,
            Err(error) => {
                thread.in_vm(|| drop(objects));
                return Err(error);
            }
        };

        let machine = context.compiled_code().expect("the function has been compiled");
        if let Some(text) = &machine.vcode {
            eprintln!("{} at {:#x}:\n{text}", plan.unit(), placement.start);
        }
        if self.options.perf_map {
            write_perf_map(plan, placement);
        }
        remarks::keep(&graph, &queries, plan.tier, machine, placement);
        Ok(self.arena.register(CompiledCode {
            plan,
            placement,
            calls: call_sites(machine, &graph, &lowered.calls, plan.tier),
            landing_pads: machine.buffer.call_sites().filter_map(landing_pad).collect(),
            saved_registers: saved_registers(machine),
            exits: lowered.exits.into(),
            link_sites,
            objects,
            was_installed: false.into(),
        }))
    }

    fn optimize(&self, graph: &mut Graph, plan: Plan, queries: &Queries) -> Result<(), CompileError> {
        let inspect = |graph: &Graph, pass: &'static str| {
            if is_selected(&self.options.print_ir, plan) {
                eprintln!("{} after {pass}:\n{}", plan.unit(), graph.print(queries));
            }
            let checked = if self.options.verify_ir { cortado_ssa::validate(graph) } else { Ok(()) };
            checked.map_err(|problem| CompileError::InvalidIr { pass, problem })
        };
        inspect(graph, "building")?;
        let pipeline = if plan.tier == Tier::Optimized { passes::OPTIMIZED } else { passes::BASELINE };
        for pass in pipeline.iter().filter(|pass| !self.options.disabled_passes.iter().any(|name| name == pass.name)) {
            (pass.run)(graph, queries);
            self.options.planted_fault.iter().for_each(|fault| fault.follow(pass.name, plan, graph));
            inspect(graph, pass.name)?;
        }
        Ok(())
    }
}

fn is_selected(filter: &Option<String>, plan: Plan) -> bool {
    filter.as_ref().is_some_and(|text| plan.unit().to_string().contains(text))
}

/// Pairs each call that the lowering marked with its return address and stack map.
fn call_sites(
    machine: &cranelift_codegen::CompiledCode,
    graph: &Graph,
    marked: &[Option<cortado_ssa::Site>],
    tier: Tier,
) -> Box<[CallSite]> {
    let (locations, maps) = (machine.buffer.get_srclocs_sorted(), machine.buffer.user_stack_maps());
    let describe = |call: cranelift_codegen::FinalizedMachCallSite| {
        let offset = call.ret_addr;
        let location = locations.get(locations.partition_point(|location| location.end < offset))?;
        let site = *marked.get(location.loc.bits() as usize).filter(|_| location.start < offset)?;
        let map = maps.binary_search_by_key(&offset, |map| map.0).ok().map(|index| &maps[index].2);
        let positions =
            site.into_iter().flat_map(|site| graph.call_chain(site)).map(|site| (method_of_id(site.method), site.at));
        let roots = map.into_iter().flat_map(|map| map.entries()).map(|(_, offset)| offset).collect();
        Some(CallSite { offset, frame: CompiledSite { tier, positions: positions.collect(), roots } })
    };
    machine.buffer.call_sites().filter_map(describe).collect()
}

fn landing_pad(call: cranelift_codegen::FinalizedMachCallSite) -> Option<(u32, u32)> {
    call.exception_handlers.iter().find_map(|handler| match *handler {
        FinalizedMachExceptionHandler::Default(pad) => Some((call.ret_addr, pad)),
        _ => None,
    })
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
