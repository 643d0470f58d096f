//! All that the runtime knows of the machine: how the C calling convention passes arguments, a call by it, and the state
//! that a signal saves.
//!
//! Compiled Java methods and JNI functions both follow that convention, so one trampoline enters both.

#[cfg(not(all(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_os = "linux",
    target_env = "gnu",
    target_pointer_width = "64",
    target_endian = "little"
)))]
compile_error!("Cortado builds only for x86_64-unknown-linux-gnu and aarch64-unknown-linux-gnu");

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "x86_64.rs")]
mod machine;

use machine::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, trampoline};
pub(crate) use machine::{count_ones, prefetch, stack_pointer};
use smallvec::SmallVec;

use crate::{Kind, Storage, Thread};

/// Whether other processors may see this one's loads, or its stores, out of order. If not, a plain load acquires and a
/// plain store releases.
pub const IS_WEAKLY_ORDERED: bool = machine::IS_WEAKLY_ORDERED;

/// Where a signal found a thread.
#[derive(Clone, Copy)]
pub struct Interruption {
    pub address: usize,
    pub stack_pointer: usize,
    pub frame_pointer: usize,
    /// On a machine whose calls leave their return address in a register.
    pub link_register: Option<usize>,
}

fn is_floating(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

/// Whether a method and then these parameters all go in general registers.
pub(crate) fn is_plain_call(parameters: &[Storage]) -> bool {
    parameters.len() < INTEGER_ARGUMENTS && !parameters.iter().any(|storage| is_floating(storage.kind()))
}

/// A bit for each general register that holds a reference in a call with a method and then these parameters, provided
/// that they all go in registers and leave `spare` general ones.
pub(crate) fn references_in_registers(parameters: &[Storage], spare: usize) -> Option<u8> {
    let general = || parameters.iter().filter(|storage| !is_floating(storage.kind()));
    let count = general().count();
    let fit = count + spare < INTEGER_ARGUMENTS && parameters.len() - count <= FLOAT_ARGUMENTS;
    fit.then(|| general().zip(1..).map(|(&storage, register)| u8::from(storage == Storage::Ref) << register).sum())
}

/// The registers that carry arguments.
#[derive(Default)]
#[repr(C)]
pub struct ArgumentRegisters {
    pub integer: [u64; INTEGER_ARGUMENTS],
    pub float: [u64; FLOAT_ARGUMENTS],
}

impl ArgumentRegisters {
    /// # Safety
    /// `function` must take these arguments and no others.
    #[inline]
    pub(crate) unsafe fn call(&self, thread: &Thread, function: usize) -> Returned {
        // SAFETY: the caller's promise.
        unsafe { trampoline(function, self, std::ptr::null(), 0, thread) }
    }
}

/// The two registers that a result may come back in.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Returned {
    integer: u64,
    float: f64,
}

impl Returned {
    /// A result for a caller that will read whichever register it expects.
    pub fn either(bits: u64) -> Self {
        Self { integer: bits, float: f64::from_bits(bits) }
    }

    /// The raw result. Bits beyond the result's own width are arbitrary.
    pub fn bits(self, kind: Option<Kind>) -> u64 {
        if kind.is_some_and(is_floating) { self.float.to_bits() } else { self.integer }
    }
}

/// Counts the registers used so far.
#[derive(Default)]
struct Cursor {
    integer: usize,
    float: usize,
}

impl Cursor {
    /// The register of the next argument, or `None` if it goes on the stack.
    #[inline]
    fn next<'a>(&mut self, kind: Kind, registers: &'a mut ArgumentRegisters) -> Option<&'a mut u64> {
        let (used, bank) = match is_floating(kind) {
            true => (&mut self.float, &mut registers.float[..]),
            false => (&mut self.integer, &mut registers.integer[..]),
        };
        *used += 1;
        bank.get_mut(*used - 1)
    }
}

/// The arguments of a call that is about to be made. Pointers are of `Kind::Ref`.
#[derive(Default)]
pub struct Outgoing {
    registers: ArgumentRegisters,
    cursor: Cursor,
    stack: SmallVec<[u64; 8]>,
}

impl Outgoing {
    /// Fills all the general registers, and no others.
    #[inline(always)]
    pub(crate) fn plain(argument: impl FnMut(usize) -> u64) -> Self {
        let registers = ArgumentRegisters { integer: std::array::from_fn(argument), ..Default::default() };
        Self { registers, ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, kind: Kind, bits: u64) {
        match self.cursor.next(kind, &mut self.registers) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
    }

    /// Calls `function`, with `thread` in the register where compiled code expects it.
    ///
    /// # Safety
    /// `function` must take these arguments.
    #[inline]
    pub unsafe fn call(&self, thread: &Thread, function: usize) -> Returned {
        // SAFETY: the caller's promise.
        unsafe { trampoline(function, &self.registers, self.stack.as_ptr(), self.stack.len(), thread) }
    }
}

/// The arguments of a call that a stub has received.
pub struct Incoming<'a> {
    registers: &'a mut ArgumentRegisters,
    cursor: Cursor,
    stack: *const u64,
}

impl<'a> Incoming<'a> {
    pub fn new(registers: &'a mut ArgumentRegisters, stack: *const u64) -> Self {
        Self { registers, cursor: Cursor::default(), stack }
    }

    /// # Safety
    /// The caller must have passed a further argument of this kind.
    #[inline]
    pub unsafe fn take(&mut self, kind: Kind) -> u64 {
        match self.cursor.next(kind, self.registers) {
            Some(register) => *register,
            // SAFETY: the argument is in no register, so it is the next on the stack.
            None => unsafe {
                self.stack = self.stack.add(1);
                self.stack.sub(1).read()
            },
        }
    }
}
