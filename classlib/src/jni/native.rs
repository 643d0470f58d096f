//! Binding native methods to C functions, and calling them.

use std::ffi::c_char;
use std::sync::atomic::Ordering;

use cortado_runtime::class::MemberKey;
use cortado_runtime::host::NativeFn;
use cortado_runtime::link::lookup;
use cortado_runtime::{AccessFlags, ClassRef, Exception, MethodRef, Result, Thread, Value};
use jni_sys::JNINativeMethod;

use super::entry::{FromC, Success, entries};
use super::{libraries, mangle};
use crate::dialect::dialect;

pub(crate) fn link(thread: &Thread, method: MethodRef) -> Result<NativeFn> {
    method.class.mirror(thread)?;
    function_of(thread, method).map(|_| call as NativeFn)
}

#[inline]
fn function_of(thread: &Thread, method: MethodRef) -> Result<usize> {
    match method.jni_function().load(Ordering::Acquire) {
        0 => search(thread, method).inspect(|&function| method.jni_function().store(function, Ordering::Release)),
        function => Ok(function),
    }
}

/// Looks through the libraries that the method's class loader has loaded.
#[cold]
fn search(thread: &Thread, method: MethodRef) -> Result<usize> {
    let (loader, names) = (method.class.loader, mangle::names(&method.class.name, method.name(), method.descriptor()));
    if let Some(function) = names.iter().filter(|_| loader.is_boot()).find_map(|name| libraries::system_symbol(name)) {
        return Ok(function);
    }
    for name in &names {
        match ask_loader(thread, method, name)? {
            0 => {}
            function => return Ok(function),
        }
    }
    Err(thread.throw(Exception::UnsatisfiedLink, format_args!("'{}'", method.spelled())))
}

/// The address of `symbol`, or 0.
fn ask_loader(thread: &Thread, method: MethodRef, symbol: &str) -> Result<usize> {
    let (loader, symbol) = (method.class.loader.object(thread).into(), thread.new_string(symbol)?.into());
    let find = |descriptor, args: &[Value]| thread.call_static("java/lang/ClassLoader", "findNative", descriptor, args);
    let address = if dialect().checks_native_access {
        let args = [loader, method.class.mirror(thread)?.into(), symbol, thread.new_string(method.name())?.into()];
        find("(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J", &args)
    } else {
        find("(Ljava/lang/ClassLoader;Ljava/lang/String;)J", &[loader, symbol])
    };
    Ok(address?.long() as usize)
}

fn call(thread: &Thread, method: MethodRef, args: &[Value]) -> Result<Value> {
    let function = function_of(thread, method)?;
    // SAFETY: a library that names a function after a method promises that it has the method's signature. The result
    // is rooted before any safepoint.
    unsafe {
        let bits = thread.call_jni(method, function, args.iter().map(|arg| arg.to_bits()))?;
        Ok(method.signature().result.map_or(Value::Void, |result| Value::from_bits(thread, result.kind(), bits)))
    }
}

entries! {
    unexported

    fn RegisterNatives(thread, class: ClassRef, methods: *const JNINativeMethod, count: i32) -> Result<Success> {
        // SAFETY: the caller passes C strings.
        let text = |string: *mut c_char| unsafe { String::from_c(thread, string) };
        for index in 0..usize::try_from(count).unwrap_or(0) {
            // SAFETY: the caller passes `count` entries.
            let entry = unsafe { methods.add(index).read() };
            let (name, descriptor) = (text(entry.name)?, text(entry.signature)?);
            let key = MemberKey::new(&name, &descriptor);
            let problem = match class.ancestry().find_map(|class| class.own_method(key)) {
                Some(method) if method.access.contains(AccessFlags::NATIVE) => {
                    method.jni_function().store(entry.fnPtr as usize, Ordering::Release);
                    continue;
                }
                Some(_) => "is not declared as native",
                None => "name or signature does not match",
            };
            let spelled = lookup::spell(format_args!("{class}.{name}"), &descriptor);
            return Err(thread.throw(Exception::NoSuchMethod, format_args!("Method '{spelled}' {problem}")));
        }
        Ok(Success)
    }

    fn UnregisterNatives(_, class: ClassRef) -> Result<Success> {
        let natives = class.methods.iter().filter(|method| method.access.contains(AccessFlags::NATIVE));
        natives.for_each(|method| method.jni_function().store(0, Ordering::Release));
        Ok(Success)
    }
}
