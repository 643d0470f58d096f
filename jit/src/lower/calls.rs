//! Calls of Java methods, of routines and of leaves.

use cortado_runtime::class::Method;
use cortado_runtime::thread::offsets;
use cortado_ssa::{Op, Routine, Site, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, BlockArg, BlockCall, ExceptionTableData, ExceptionTableItem, InstBuilder};
use cranelift_codegen::isa::CallConv;

use super::roots::Spilled;
use super::{Lowering, TRUSTED, signature, type_of};
use crate::arch;
use crate::machine_code::Role;
use crate::support::routines;

impl Lowering<'_> {
    fn signature_for(&mut self, convention: CallConv, args: &[ir::Value], result: Option<ir::Type>) -> ir::SigRef {
        let wanted = signature(convention, args.iter().map(|&arg| self.f.func.dfg.value_type(arg)), result);
        *self.signatures.entry(wanted).or_insert_with_key(|wanted| self.f.import_signature(wanted.clone()))
    }

    fn count_integers(&self, args: &[ir::Value]) -> usize {
        args.iter().filter(|&&arg| self.f.func.dfg.value_type(arg).is_int()).count()
    }

    /// Calls a routine through one of the stubs. Nothing is spilled.
    pub(super) fn call_stub(
        &mut self,
        unwinds: bool,
        site: Option<Site>,
        routine: &Routine,
        args: &[ir::Value],
    ) -> ir::Inst {
        let stub = if unwinds { arch::call_routine_or_unwind as *const () } else { arch::call_routine as *const () };
        args.iter().enumerate().for_each(|(position, &arg)| self.pass_operand(position, arg));
        let routine = self.long((routine.address)() as i64);
        self.store_to_thread(offsets::SCRATCH, routine);
        let (signature, stub) = (self.signature_for(CallConv::PreserveAll, &[], None), self.long(stub as i64));
        self.in_role(Role::Stub(site), |this| this.f.ins().call_indirect(signature, stub, &[]))
    }

    /// Sets an operand of the next routine that is called.
    pub(super) fn pass_operand(&mut self, position: usize, operand: ir::Value) {
        self.store_to_thread(offsets::SCRATCH + (1 + position) * size_of::<u64>(), operand);
    }

    pub(super) fn routine_result(&mut self, ty: ir::Type) -> ir::Value {
        self.load_from_thread(ty, offsets::SCRATCH)
    }

    /// A copy that the register allocator takes for another value. A calling convention fixes the register of an
    /// argument or a result, and the allocator meets that by splitting and spilling the value over its whole life.
    pub(super) fn detach(&mut self, value: ir::Value) -> ir::Value {
        if self.f.func.dfg.value_type(value).is_int() { self.f.ins().iadd_imm_u(value, 0) } else { value }
    }

    /// A constant is made anew anyway, and so can a value that has a home be.
    pub(super) fn get_detached(&mut self, value: Value) -> ir::Value {
        self.load_from_home(value).unwrap_or_else(|| {
            let lowered = self.get(value);
            if self.graph.is_constant(value) { lowered } else { self.detach(lowered) }
        })
    }

    /// Must follow the spills. Otherwise the arguments' fixed registers would be taken from values that are still live.
    fn get_arguments(&mut self, args: &[Value]) -> Vec<ir::Value> {
        args.iter().map(|&arg| self.get_detached(arg)).collect()
    }

    /// Calls a routine that reaches no safepoint.
    pub(super) fn call_quietly(&mut self, routine: &Routine, args: &[ir::Value], result: ir::Type) -> ir::Value {
        self.call_stub(false, None, routine, args);
        self.routine_result(result)
    }

    /// Calls a routine as the current node's safepoint, and gives its result as the node's kind.
    pub(super) fn call_routine(&mut self, routine: &Routine, args: &[ir::Value], throws: bool) -> ir::Value {
        let (node, spilled) = (&self.graph[self.node], self.spill());
        let call = self.call_stub(throws && self.catch.is_none(), Some(node.site), routine, args);
        self.attach_stack_map(call, &spilled);
        self.reload(&spilled);
        if let Some(catch) = self.catch {
            let pending = self.load_from_thread(I64, offsets::PENDING);
            self.leave_if(pending, catch, &[]);
        }
        self.routine_result(node.kind.map_or(I64, type_of))
    }

    pub(super) fn call_leaf(
        &mut self,
        address: usize,
        args: &[ir::Value],
        result: Option<ir::Type>,
    ) -> Option<ir::Value> {
        let (signature, address) = (self.signature_for(self.convention, args, result), self.long(address as i64));
        let role = Role::Leaf { integers: self.count_integers(args) };
        let call = self.in_role(role, |this| this.f.ins().call_indirect(signature, address, args));
        self.f.inst_results(call).first().copied()
    }

    fn call_method(&mut self, method: impl FnOnce(&mut Self) -> ir::Value, args: &[Value]) -> Option<ir::Value> {
        let node = &self.graph[self.node];
        let (spilled, result) = (self.spill(), node.kind.map(type_of));
        let method = method(self);
        let args = [vec![method], self.get_arguments(args)].concat();
        let signature = self.signature_for(self.convention, &args, result);
        let entry = self.f.ins().load(I64, TRUSTED, method, Method::COMPILED_ENTRY as i32);
        let role = Role::Method { site: node.site, integers: self.count_integers(&args) };
        let Some(catch) = self.catch else {
            let call = self.in_role(role, |this| this.f.ins().call_indirect(signature, entry, &args));
            self.attach_stack_map(call, &spilled);
            return self.come_back(self.f.inst_results(call).first().copied(), &spilled);
        };

        let (normal, pad) = (self.new_block(), self.cold_block());
        let value = result.map(|ty| self.f.append_block_param(normal, ty));
        let dfg = &mut self.f.func.dfg;
        let on_return = BlockCall::new(normal, value.map(|_| BlockArg::TryCallRet(0)), &mut dfg.value_lists);
        let on_throw = ExceptionTableItem::Default(BlockCall::new(pad, None, &mut dfg.value_lists));
        let table = dfg.exception_tables.push(ExceptionTableData::new(signature, on_return, [on_throw]));
        let call = self.in_role(role, |this| this.f.ins().try_call_indirect(entry, &args, table));
        self.attach_stack_map(call, &spilled);
        self.f.switch_to_block(pad);
        self.reload(&spilled);
        self.jump(catch, &[]);
        self.f.switch_to_block(normal);
        self.come_back(value, &spilled)
    }

    /// Takes a call's result out of its fixed register, before anything else needs one.
    fn come_back(&mut self, result: Option<ir::Value>, spilled: &Spilled) -> Option<ir::Value> {
        let result = result.map(|result| self.detach(result));
        self.reload(spilled);
        result
    }

    pub(super) fn call_node(&mut self, op: Op, args: &[Value]) -> Option<ir::Value> {
        match op {
            Op::Call(method) => self.call_method(|this| this.long(method.0), args),
            Op::CallIndirect => self.call_method(|this| this.get_address(args[0]), &args[1..]),
            Op::Routine { routine, throws } => {
                let args = self.get_all(args);
                Some(self.call_routine(routine, &args, throws))
            }
            Op::OrElse(routine) => {
                let value = self.get(args[0]);
                let (slow, (done, result)) = (self.cold_block(), self.join_block(self.f.func.dfg.value_type(value)));
                self.f.ins().brif(value, done, &[value.into()], slow, &[]);
                self.f.switch_to_block(slow);
                let args = self.get_all(&args[1..]);
                let found = self.call_routine(routine, &args, true);
                self.jump(done, &[found]);
                self.f.switch_to_block(done);
                Some(result)
            }
            Op::Leaf(routine, _) => {
                let (spilled, args) = (self.spill(), self.get_arguments(args));
                let result = self.call_leaf((routine.address)(), &args, self.graph[self.node].kind.map(type_of));
                self.come_back(result, &spilled)
            }
            Op::Throw => {
                let exception = self.get(args[0]);
                self.store_to_thread(offsets::PENDING, exception);
                self.call_leaf(arch::unwind as *const () as usize, &[], None)
            }
            // A leaf's frame fits in the reserve below the limit, and it returns or polls soon enough.
            Op::Poll { entry: true } if self.roots.is_leaf => None,
            Op::Poll { entry } => {
                let limit = self.load_from_thread(I64, offsets::STACK_LIMIT);
                // A request sets the limit to all ones.
                let pointer = self.f.ins().get_stack_pointer(I64);
                let tripped = self.f.ins().icmp(IntCC::UnsignedLessThan, pointer, limit);
                let (slow, done) = (self.cold_block(), self.new_block());
                self.f.ins().brif(tripped, slow, &[], done, &[]);
                self.f.switch_to_block(slow);
                let loaded = self.homes.loaded.clone();
                self.call_routine(if entry { &routines::poll_at_entry } else { &routines::poll }, &[], entry);
                let gate = self.gates[self.block].filter(|_| self.previous.is_none());
                let args = self.get_all(if gate.is_some() { &self.graph[self.block].params } else { &[] });
                self.jump(gate.unwrap_or(done), &args);
                if gate.is_some() {
                    self.homes.loaded = loaded;
                }
                self.f.switch_to_block(done);
                None
            }
            _ => unreachable!("{op:?} is no call"),
        }
    }
}
