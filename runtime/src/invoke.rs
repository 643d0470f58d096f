//! Calls between Rust and Java.

use smallvec::SmallVec;

use crate::arch::{IS_WEAKLY_ORDERED, Outgoing};
use crate::host::NativeBody;
use crate::link::{Dispatch, lookup};
use crate::object::freeze;
use crate::stack::Activation;
use crate::{
    AccessFlags, ClassRef, Exception, Fault, Kind, Local, MethodRef, Result, Storage, Thread, Value, interp, vm,
};

impl Thread {
    /// Calls exactly this method, whose class must be initialised already. The receiver is the first argument.
    pub fn call(&self, method: MethodRef, args: &[Value]) -> Result<Value> {
        let signature = method.signature();
        assert!(
            args.iter().map(|arg| arg.kind()).eq(signature.parameters.iter().map(|storage| Some(storage.kind()))),
            "{method} cannot take {args:?}"
        );
        debug_assert!(self.check().is_ok(), "{method} is called with an exception pending");
        // SAFETY: the kinds match, and the addresses are taken and handed over with no safepoint in between.
        unsafe {
            let bits = interp::call(self, method, args.iter().map(|arg| arg.to_bits()))?;
            Ok(signature.result.map_or(Value::Void, |storage| Value::from_bits(self, storage.kind(), bits)))
        }
    }

    /// Calls the receiver's implementation of a method of a class or an interface.
    pub fn call_virtual(&self, method: MethodRef, args: &[Value]) -> Result<Value> {
        let receiver = self.non_null(args[0].reference())?;
        let selected = Dispatch::virtually(method).select(receiver.get().hub());
        self.call(selected.map_err(|fault| self.raise(fault))?, args)
    }

    /// Calls a method of the first argument, by name.
    pub fn call_method(&self, name: &str, descriptor: &str, args: &[Value]) -> Result<Value> {
        let class = self.non_null(args[0].reference())?.class();
        self.call_virtual(self.find_method(class, name, descriptor)?, args)
    }

    /// Calls a static method of a boot class, by name, initialising the class first.
    pub fn call_static(&self, class: &str, name: &str, descriptor: &str, args: &[Value]) -> Result<Value> {
        let method = self.find_method(self.boot_class(class)?, name, descriptor)?;
        self.initialize(method.class)?;
        self.call(method, args)
    }

    /// `new class(args…)`.
    pub fn construct(&self, class: ClassRef, descriptor: &str, args: &[Value]) -> Result<Local> {
        let constructor = self.find_method(class, "<init>", descriptor)?;
        self.initialize(class)?;
        let object = self.new_instance(class)?;
        let args: SmallVec<[Value; 8]> = std::iter::once(object.into()).chain(args.iter().copied()).collect();
        self.call(constructor, &args)?;
        Ok(object)
    }

    /// Looks a method up in a class and its supertypes, with no access check.
    pub fn find_method(&self, class: ClassRef, name: &str, descriptor: &str) -> Result<MethodRef> {
        lookup::method(class, name, descriptor)
            .ok_or_else(|| self.raise(Fault::no_such_method(class, name, descriptor)))
    }

    /// Runs a method that has no bytecode.
    ///
    /// # Safety
    /// `args` must give the method's arguments, with valid addresses for references.
    #[inline(always)]
    pub(crate) unsafe fn call_native(&self, method: MethodRef, args: impl Iterator<Item = u64>) -> Result<u64> {
        // SAFETY: the caller's promise. The call that bound the function has made the class's mirror.
        let result = unsafe {
            match method.direct_jni_function() {
                Some(function) => self.activate(Activation::Native(method), || self.call_jni(method, function, args)),
                None => self.call_with_values(method, args),
            }
        };
        // A native can fill an object with no constructor, as `clone` does.
        if IS_WEAKLY_ORDERED && method.signature().result == Some(Storage::Ref) {
            freeze();
        }
        result
    }

    #[inline]
    unsafe fn call_with_values(&self, method: MethodRef, args: impl Iterator<Item = u64>) -> Result<u64> {
        self.scope(|| {
            let mut values = SmallVec::<[Value; 8]>::new();
            for (storage, bits) in method.signature().parameters.iter().zip(args) {
                // SAFETY: the caller's promise.
                values.push(unsafe { Value::from_bits(self, storage.kind(), bits) });
            }
            if method.access.contains(AccessFlags::ABSTRACT) {
                let receiver = self.non_null(values[0].reference())?;
                return Err(self.raise(Fault::abstract_method(receiver.class(), method)));
            }
            self.activate(Activation::Native(method), || self.run_native(method, &values)).map(Value::to_bits)
        })
    }

    #[inline]
    fn run_native(&self, method: MethodRef, args: &[Value]) -> Result<Value> {
        let (NativeBody::Rust(function) | NativeBody::Jni(function)) = match method.native_body() {
            Some(body) => body,
            None => method.offer_native_body(vm().library.link_native(self, method)?),
        };
        if !method.access.contains(AccessFlags::SYNCHRONIZED) {
            return function(self, method, args);
        }
        let lock = if method.is_static() { method.class.mirror(self)? } else { self.non_null(args[0].reference())? };
        self.synchronized(lock, || function(self, method, args))
    }

    /// Enters compiled code, and returns its result or passes on its exception.
    ///
    /// # Safety
    /// The code at `entry` must take `args`, and return a `result`.
    #[inline]
    pub(crate) unsafe fn enter_compiled(&self, entry: usize, args: &Outgoing, result: Option<Kind>) -> Result<u64> {
        // SAFETY: the caller's promise.
        let returned = self.activate(Activation::Compiled, || unsafe { args.call(self, entry) });
        self.check().map(|()| returned.bits(result))
    }

    /// Runs a method's compiled code, which takes the method itself and then its arguments.
    ///
    /// # Safety
    /// As for [`call_native`](Self::call_native).
    #[inline(always)]
    pub(crate) unsafe fn call_compiled(&self, method: MethodRef, mut args: impl Iterator<Item = u64>) -> Result<u64> {
        let signature = method.signature();
        let mut outgoing;
        if signature.is_plain {
            outgoing = Outgoing::plain(|at| if at == 0 { method.address().into() } else { args.next().unwrap_or(0) });
        } else {
            outgoing = Outgoing::default();
            outgoing.push(Kind::Long, method.address().into());
            signature.parameters.iter().zip(args).for_each(|(storage, bits)| outgoing.push(storage.kind(), bits));
        }
        // SAFETY: every entry of a method follows this convention.
        unsafe { self.enter_compiled(method.compiled_entry(), &outgoing, signature.result.map(|result| result.kind())) }
    }

    /// Throws unless `class` can have instances.
    pub fn check_instantiable(&self, class: ClassRef, error: Exception) -> Result<()> {
        match class.access.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) {
            true => Err(self.throw(error, class)),
            false => Ok(()),
        }
    }
}
