//! Calls to JNI functions. The class library finds the functions, and implements the interface that they call back.
//!
//! A JNI reference is the address of a handle's cell.

use crate::arch::Outgoing;
use crate::object::{ObjRef, raw};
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
        let (signature, mark) = (method.signature(), self.handle_mark());
        let mut outgoing = Outgoing::default();
        outgoing.push(Kind::Ref, vm().library.jni_env() as u64);
        if method.is_static() {
            outgoing.push(Kind::Ref, method.class.existing_mirror(self).map_or(0, Local::cell) as u64);
        }
        for (&storage, bits) in signature.parameters.iter().zip(args) {
            // SAFETY: the caller's promise.
            let reference = || unsafe { ObjRef::from_bits(bits) }.map_or(0, |object| self.root(object).cell() as u64);
            outgoing.push(storage.kind(), if storage == Storage::Ref { reference() } else { bits });
        }
        let outer = self.local_frame.replace(mark);
        // SAFETY: the caller's promise.
        let returned = self.in_native(|| unsafe { outgoing.call(self, function) });
        self.local_frame.set(outer);
        let result = self.check().map(|()| {
            // SAFETY: the function returns what the method does.
            signature
                .result
                .map_or(0, |result| unsafe { register_from_jni(result, returned.bits(Some(result.kind()))) })
        });
        self.release_handles(mark, None);
        result
    }
}
