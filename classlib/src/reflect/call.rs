//! `Method.invoke` and `Constructor.newInstance`, once the library has checked access.

use cortado_runtime::{Exception, Local, MethodRef, Result, Storage, Thread, Thrown, Value};

use super::{boxing, members};
use crate::builtin::natives;
use crate::fields::NamedFields;

/// The receiver, if any, and then the arguments, unboxed to the parameter types of a `Method` or `Constructor`.
fn arguments(thread: &Thread, executable: Local, receiver: Option<Local>, given: Option<Local>) -> Result<Vec<Value>> {
    let types = thread.non_null(executable.field("parameterTypes").get(thread).reference())?;
    if given.map_or(0, Local::length) != types.length() {
        return Err(thread.throw(Exception::IllegalArgument, "wrong number of arguments"));
    }
    let convert = |(class, argument): (Local, Option<Local>)| match class.mirrored_class().storage() {
        Some(storage) if storage != Storage::Ref => boxing::unbox(thread, argument, storage),
        _ if argument.is_none_or(|argument| argument.is_instance_of(class.mirrored_class())) => Ok(argument.into()),
        _ => Err(thread.raise(boxing::type_mismatch())),
    };
    let pairs = types.references(thread).flatten().zip(given.into_iter().flat_map(|given| given.references(thread)));
    receiver.map(|receiver| Ok(receiver.into())).into_iter().chain(pairs.map(convert)).collect()
}

fn wrap(thread: &Thread, thrown: Thrown) -> Thrown {
    let target = thread.catch(thrown);
    thread
        .boot_class("java/lang/reflect/InvocationTargetException")
        .and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", &[target.into()]))
        .map_or_else(|thrown| thrown, |wrapper| thread.throw_object(wrapper))
}

fn initialized_target(thread: &Thread, executable: Local) -> Result<MethodRef> {
    let method = members::method_of(thread, executable);
    thread.initialize(method.class).map(|()| method)
}

natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        fn invoke0(thread, reflected: Local, receiver: Option<Local>, given: Option<Local>) -> Result<Option<Local>> {
            let method = initialized_target(thread, reflected)?;
            let outcome = if method.is_static() {
                thread.call(method, &arguments(thread, reflected, None, given)?)
            } else if thread.non_null(receiver)?.is_instance_of(method.class) {
                thread.call_virtual(method, &arguments(thread, reflected, receiver, given)?)
            } else {
                return Err(thread.throw(Exception::IllegalArgument, "object is not an instance of declaring class"));
            };
            boxing::to_object(thread, method.signature().result, outcome.map_err(|thrown| wrap(thread, thrown))?)
        }
    }

    "jdk/internal/reflect/NativeConstructorAccessorImpl \
     jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        fn newInstance0(thread, reflected: Local, given: Option<Local>) -> Result<Local> {
            let constructor = initialized_target(thread, reflected)?;
            thread.check_instantiable(constructor.class, Exception::InstantiationException)?;
            let object = thread.new_instance(constructor.class)?;
            let args = arguments(thread, reflected, Some(object), given)?;
            thread.call(constructor, &args).map(|_| object).map_err(|thrown| wrap(thread, thrown))
        }
    }
}
