//! Calls to JNI functions. The class library finds the functions, and implements the interface that they call back.
//!
//! A JNI reference is the address of a handle's cell.

use crate::arch::{ArgumentRegisters, Outgoing, Returned};
use crate::object::{ObjRef, freeze, raw};
use crate::stack::Activation;
use crate::{Kind, Local, MethodRef, Result, Storage, Thread, Value, vm};

impl Value {
    /// The value of a C argument or result. Bits beyond the type's own width are arbitrary.
    ///
    /// # Safety
    /// For `Storage::Ref`, `bits` must be null or a JNI reference.
    #[inline]
    pub unsafe fn from_jni(thread: &Thread, storage: Storage, bits: u64) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::from_bits(thread, storage.kind(), register_from_jni(storage, bits)) }
    }
}

/// As [`Value::from_jni`], but gives the contents of a register.
#[inline(always)]
unsafe fn register_from_jni(storage: Storage, bits: u64) -> u64 {
    match storage {
        // SAFETY: the caller's promise.
        Storage::Ref => ObjRef::to_bits(unsafe { Local::from_cell(bits as usize) }.map(Local::get)),
        Storage::Boolean => (bits as u8 != 0).into(),
        Storage::Char => (bits as u16).into(),
        _ => raw::widen(storage, bits),
    }
}

impl Thread {
    /// Calls a method's JNI function in a local frame of its own, and returns its raw result.
    ///
    /// # Safety
    /// `function` must have the method's signature, and `args` must give its arguments, with valid addresses for
    /// references. The class of a static method must have its mirror.
    #[inline(always)]
    pub unsafe fn call_jni(&self, method: MethodRef, function: usize, args: impl Iterator<Item = u64>) -> Result<u64> {
        let (mark, mut outgoing) = (self.handle_mark(), Outgoing::default());
        outgoing.push(Kind::Ref, vm().library.jni_env() as u64);
        if method.is_static() {
            outgoing.push(Kind::Ref, self.jni_class(method));
        }
        // SAFETY: the caller's promise.
        unsafe {
            for (&storage, bits) in method.signature().parameters.iter().zip(args) {
                outgoing.push(storage.kind(), if storage == Storage::Ref { self.jni_reference(bits) } else { bits });
            }
            self.in_local_frame(mark, method, || outgoing.call(self, function))
        }
    }

    /// Passes a call from compiled code on to the method's JNI function, with the arguments left in their registers.
    /// Gives `None`, having done nothing, where that is not possible.
    ///
    /// # Safety
    /// `registers` must hold the method and its arguments.
    #[inline(always)]
    pub unsafe fn forward_to_jni(&self, method: MethodRef, registers: &mut ArgumentRegisters) -> Option<Result<u64>> {
        let function = method.direct_jni_function().filter(|_| !self.native_stack_exhausted())?;
        let (mut references, mark) = (method.signature().jni_references?, self.handle_mark());
        let general = &mut registers.integer;
        while references != 0 {
            let register = &mut general[references.trailing_zeros() as usize];
            // SAFETY: the signature says that the register holds a reference.
            *register = unsafe { self.jni_reference(*register) };
            references &= references - 1;
        }
        if method.is_static() {
            general[1..].iter_mut().fold(self.jni_class(method), |moved, register| std::mem::replace(register, moved));
        }
        general[0] = vm().library.jni_env() as u64;
        // SAFETY: the function was bound to the method, and the registers now hold its arguments.
        let call = || unsafe { self.in_local_frame(mark, method, || registers.call(self, function)) };
        Some(self.activate(Activation::Native(method), call).inspect(|_| freeze()))
    }

    #[inline(always)]
    fn jni_class(&self, method: MethodRef) -> u64 {
        method.class.existing_mirror(self).map_or(0, Local::cell) as u64
    }

    /// # Safety
    /// `bits` must be 0 or the address of an object.
    #[inline(always)]
    unsafe fn jni_reference(&self, bits: u64) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { ObjRef::from_bits(bits) }.map_or(0, |object| self.root(object).cell() as u64)
    }

    /// Runs `call` in the native state, and then releases the handles made since `mark`.
    ///
    /// # Safety
    /// `call` must return what the method's JNI function does.
    #[inline(always)]
    unsafe fn in_local_frame(&self, mark: usize, method: MethodRef, call: impl FnOnce() -> Returned) -> Result<u64> {
        let outer = self.local_frame.replace(mark);
        let returned = self.in_native(call);
        self.local_frame.set(outer);
        // SAFETY: the caller's promise.
        let convert = |result: Storage| unsafe { register_from_jni(result, returned.bits(Some(result.kind()))) };
        let result = self.check().map(|()| method.signature().result.map_or(0, convert));
        self.release_handles(mark, None);
        result
    }
}
