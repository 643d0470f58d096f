//! What compiled code calls at run time.

mod deoptimize;
pub mod kernels;
mod link_site;
pub mod routines;

use cortado_runtime::arch::{ArgumentRegisters, Incoming, Returned};
use cortado_runtime::class::Signature;
use cortado_runtime::object::ObjRef;
use cortado_runtime::stack::FrameRecord;
use cortado_runtime::{Kind, MethodRef, Result, Thread, interp, vm};
pub use deoptimize::{ExitFrame, ExitPoint, ExitState, Source, VirtualObject};
pub use link_site::{LinkSite, VOLATILE_FLAG};

use crate::arch::SavedRegisters;
use crate::jit;

/// Declares leaf functions, and a [`Routine`](cortado_ssa::Routine) of the same name for each.
macro_rules! leaves {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[expect(non_upper_case_globals)]
        pub static $name: cortado_ssa::Routine = {
            #[allow(unused_unsafe, improper_ctypes_definitions)]
            unsafe extern "C" fn function($($arg: $ty),*) $(-> $result)? {
                // SAFETY: compiled code passes what the parameters say, and objects stay put until a safepoint.
                unsafe { $body }
            }
            cortado_ssa::Routine { name: stringify!($name), address: || function as *const () as usize }
        };
    )*};
}
use leaves;

/// Declares routines. Each takes the thread and up to three operands, and gives a `Result` of raw bits.
macro_rules! declare_routines {
    ($($(#[$doc:meta])* fn $name:ident($thread:ident $(, $arg:ident: $ty:ty)*) $body:block)*) => {
        $crate::support::leaves! {$(
            $(#[$doc])*
            fn $name($thread: &Thread $(, $arg: $ty)*) -> u64 {
                $thread.scope(|| -> Result<u64> { $body }).unwrap_or(0)
            }
        )*}
    };
}
use declare_routines;

/// Runs a method for compiled code, which has passed it and then its arguments.
pub unsafe extern "C" fn interpret(thread: &Thread, registers: &mut ArgumentRegisters, stack: *const u64) -> Returned {
    // SAFETY: that is the convention of compiled calls.
    let result = unsafe {
        let method = MethodRef::from_address(registers.integer[0] as u32).unwrap_unchecked();
        // A hash table's one call of `hashCode` sees too many classes to become a kernel.
        if method == vm().known().object_hash_code
            && let Some(hash) = ObjRef::from_bits(registers.integer[1]).and_then(|it| thread.try_identity_hash(it))
        {
            return Returned::either(hash as u64);
        }
        thread.forward_to_jni(method, registers).unwrap_or_else(|| call_interpreter(thread, method, registers, stack))
    };
    Returned::either(result.unwrap_or(0))
}

#[inline(never)]
unsafe fn call_interpreter(
    thread: &Thread,
    method: MethodRef,
    registers: &mut ArgumentRegisters,
    stack: *const u64,
) -> Result<u64> {
    let Signature { parameters, is_plain, .. } = method.signature();
    // SAFETY: as in `interpret`.
    unsafe {
        if *is_plain {
            return interp::call(thread, method, registers.integer[1..].iter().copied().take(parameters.len()));
        }
        let mut incoming = Incoming::new(registers, stack);
        incoming.take(Kind::Long);
        interp::call(thread, method, parameters.iter().map(|storage| incoming.take(storage.kind())))
    }
}

#[repr(C)]
pub struct Landing {
    record: *const FrameRecord,
    address: usize,
}

/// Finds where an exception lands: at the first compiled frame that has a landing pad for its call, or else back in
/// the trampoline that entered the activation. Restores the registers that the frames on the way had saved.
pub unsafe extern "C" fn find_landing(mut record: *const FrameRecord, registers: &mut SavedRegisters) -> Landing {
    // SAFETY: compiled code keeps the chain of frame pointers, and saves registers where its unwind data says.
    unsafe {
        loop {
            let FrameRecord { caller, return_address } = record.read();
            let Some(code) = jit().arena.code_at(return_address) else {
                return Landing { record, address: return_address };
            };
            if let Some(address) = code.landing_pad(return_address) {
                return Landing { record, address };
            }
            for &(register, offset) in &code.saved_registers {
                registers[usize::from(register)] = caller.cast::<u64>().byte_offset(offset as isize).read();
            }
            record = caller;
        }
    }
}
