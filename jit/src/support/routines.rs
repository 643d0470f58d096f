//! The slow paths of compiled code.
//!
//! A *routine* is called through a stub, with the frame walkable: it may collect and throw. It must root any object
//! that it was passed before it does either. A *leaf* is called directly, and does neither.

use cortado_regcode::{Callee, Insn, InsnIndex, Linker, PoolIndex};
use cortado_runtime::class::{HubRef, MethodCode};
use cortado_runtime::link::{Dispatch, LinkedCall};
use cortado_runtime::object::{ObjRef, raw};
use cortado_runtime::profile::{DivisorProfile, Profile, TypeProfile};
use cortado_runtime::stack::FrameRecord;
use cortado_runtime::{ClassRef, Exception, Fault, Local, MethodRef, Result, Storage, Thread};

use super::{LinkSite, declare_routines, leaves};
use crate::code::CompiledCode;
use crate::jit;

fn bits(object: Local) -> u64 {
    cortado_runtime::Value::from(object).to_bits()
}

fn caller(record: &FrameRecord) -> &'static CompiledCode {
    jit().arena.code_at(record.return_address).expect("compiled code called the routine")
}

/// The method and instruction that called the routine.
fn current_position(thread: &Thread) -> (MethodRef, &'static MethodCode, InsnIndex) {
    let frame = thread.java_frames().next().expect("compiled code called the routine");
    let (code, at) = frame.method.get().code().zip(frame.position).expect("compiled frames have code");
    (frame.method, code, at)
}

fn current_instruction(thread: &Thread) -> (MethodRef, &'static Insn) {
    let (method, code, at) = current_position(thread);
    (method, &code.register[at])
}

fn raise<T>(thread: &Thread, outcome: Result<T, Fault>) -> Result<T> {
    outcome.map_err(|fault| thread.raise(fault))
}

declare_routines! {
    /// A check that is left to a fault is slow to fail, so its code is retired, and the next has a branch there.
    fn throw_null_pointer(thread, _object: u64, _null: u64, _unused: u64, record: &FrameRecord) {
        let code = caller(record);
        let (_, method, at) = current_position(thread);
        if !code.null_checks.is_empty() && method.profile().notes(at) & Profile::THREW == 0 {
            method.profile().note(at, Profile::THREW);
            jit().retire(code);
        }
        Err(thread.raise(Exception::NullPointer))
    }

    fn throw_division_by_zero(thread) {
        Err(thread.raise(Fault::division_by_zero()))
    }

    fn throw_out_of_bounds(thread, index: i32, length: i32) {
        Err(thread.raise(Fault::out_of_bounds(index, length as usize)))
    }

    fn throw_negative_size(thread, length: i32) {
        Err(thread.throw(Exception::NegativeArraySize, length))
    }

    fn throw_array_store(thread, _array: ObjRef, value: ObjRef) {
        Err(thread.raise(Fault::array_store(value.class())))
    }

    fn throw_not_owner(thread) {
        Err(thread.not_owner())
    }

    fn throw_class_cast(thread, object: ObjRef) {
        let (from, (method, insn)) = (object.class(), current_instruction(thread));
        let &Insn::CheckCast { class, .. } = insn else { unreachable!("only a cast fails this way") };
        Err(thread.raise(Fault::class_cast(from, thread.resolve_class(method.class, class)?)))
    }

    fn throw_not_implemented(thread, receiver: ObjRef) {
        let (method, insn) = current_instruction(thread);
        let callee: Option<Callee> = if let Insn::Invoke(call) = insn { Some(call.callee) } else { None };
        let linked = callee.and_then(|callee| LinkedCall::peek(method, callee)).expect("the call was compiled as linked");
        raise(thread, linked.select(|| Some(receiver))).map(|_| 0)
    }

    fn resolve(thread, site: &LinkSite) {
        site.resolve(thread)
    }

    fn fail_at_site(thread, site: &LinkSite, receiver: Option<ObjRef>) {
        raise(thread, site.call().select(|| receiver)).map(|method| method.address().into())
    }

    fn fail_by_linker(thread, linker: usize, carrier: ObjRef, receiver: Option<ObjRef>) {
        raise(thread, LinkedCall::of_linker(Linker::ALL[linker], carrier).select(|| receiver)).map(|method| method.address().into())
    }

    fn select_interface_method(thread, receiver: ObjRef, interface: ClassRef, method: MethodRef) {
        raise(thread, Dispatch::through(interface, method).select(receiver.hub())).map(|method| method.address().into())
    }

    /// Leaves the exception pending, or the error that took its place.
    fn is_caught_by(thread, exception: ObjRef, class: ClassRef, index: u32) {
        let _ = thread.throw_raw(exception);
        Ok(thread.pending_is_caught_by(class, PoolIndex(index as u16)).into())
    }

    fn new_instance(thread, class: ClassRef) {
        thread.new_instance(class).map(bits)
    }

    fn new_array(thread, class: ClassRef, length: i32) {
        thread.new_array(class, length).map(bits)
    }

    fn new_multi_array(thread, class: ClassRef, lengths: ObjRef) {
        let lengths: Vec<i32> = (*lengths.elements()).to_vec();
        thread.new_multi_array(class, &lengths).map(bits)
    }

    fn clone_array(thread, array: ObjRef) {
        thread.clone_object(thread.root(array)).map(bits)
    }

    fn mirror_of_class(thread, class: ClassRef) {
        class.mirror(thread).map(bits)
    }

    fn mirror_of_object(thread, object: ObjRef) {
        thread.root(object).class().mirror(thread).map(bits)
    }

    fn lock(thread, object: ObjRef) {
        thread.monitor_enter(thread.root(object));
        Ok(0)
    }

    fn unlock(thread, object: ObjRef) {
        Ok(thread.try_unlock(object).into())
    }

    fn is_subtype(_thread, hub: HubRef, class: ClassRef) {
        Ok(hub.is_subtype_of(class).into())
    }

    fn record_type(_thread, profile: &TypeProfile, object: Option<ObjRef>) {
        profile.record(object.map(ObjRef::hub));
        Ok(0)
    }

    fn poll(thread) {
        thread.poll();
        Ok(0)
    }

    fn poll_at_entry(thread) {
        thread.poll();
        if thread.native_stack_exhausted() { Err(thread.overflow_stack()) } else { Ok(0) }
    }

    fn invocations_due(thread, method: MethodRef) {
        jit().method_is_hot(thread, method);
        Ok(0)
    }

    /// Says whether better code is ready for the loop.
    fn iterations_due(thread, method: MethodRef, header: u32, _unused: u64, record: &FrameRecord) {
        Ok(jit().compiled_loop_is_hot(thread, caller(record).plan, method, InsnIndex(header)).into())
    }

    fn deoptimize(thread, words: *const u64, point: u32, _unused: u64, record: &FrameRecord) {
        let code = caller(record);
        code.exits[point as usize].take(thread, code, words)
    }
}

leaves! {
    fn select_at_site(site: &LinkSite, receiver: Option<ObjRef>) -> Option<MethodRef> {
        site.call().select(|| receiver).ok()
    }

    fn appendix_at_site(site: &LinkSite) -> u64 {
        site.call().appendix.map_or(0, |cell| raw::load(cell as usize, Storage::Ref, false))
    }

    fn select_by_linker(linker: usize, carrier: ObjRef, receiver: Option<ObjRef>) -> Option<MethodRef> {
        LinkedCall::of_linker(Linker::ALL[linker], carrier).select(|| receiver).ok()
    }

    fn record_divisor(profile: &DivisorProfile, divisor: i64) {
        profile.record(divisor);
    }

    fn is_instance(object: ObjRef, class: ClassRef) -> u32 {
        object.hub().is_subtype_of(class).into()
    }

    fn call_unary_math(function: extern "C" fn(usize, usize, f64) -> f64, x: f64) -> f64 {
        function(0, 0, x)
    }

    fn call_binary_math(function: extern "C" fn(usize, usize, f64, f64) -> f64, x: f64, y: f64) -> f64 {
        function(0, 0, x, y)
    }

    fn fused_multiply_add(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }

    fn fused_multiply_add_floats(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
}
