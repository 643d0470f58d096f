//! Calls from C to Java. Each sort of call takes its arguments in three ways, and gives results of every type.

use cortado_runtime::{ClassRef, Exception, Local, MethodRef, Result, Storage, Thread, Value};
use smallvec::SmallVec;

use super::entry::entries;
use crate::arch::{VaList, variadic};

enum Arguments {
    List(*mut VaList),
    /// An array of `jvalue`s.
    Array(*const u64),
}

impl Arguments {
    /// The receiver, if there is one, and then the method's declared arguments.
    fn read(self, thread: &Thread, method: MethodRef, receiver: Option<Local>) -> SmallVec<[Value; 8]> {
        let declared = method.signature().parameters.iter().skip(receiver.iter().len());
        // SAFETY: the C caller passes the arguments that the method takes.
        let values = declared.enumerate().map(|(index, &storage)| unsafe {
            match self {
                Self::List(list) if storage == Storage::Float => {
                    Value::Float(f64::from_bits((*list).next(true)) as f32)
                }
                Self::List(list) => Value::from_jni(thread, storage, (*list).next(storage == Storage::Double)),
                Self::Array(array) => Value::from_jni(thread, storage, array.add(index).read()),
            }
        });
        receiver.map(Value::from).into_iter().chain(values).collect()
    }
}

fn call_virtual(thread: &Thread, receiver: Local, method: MethodRef, args: Arguments) -> Result<Value> {
    thread.call_virtual(method, &args.read(thread, method, Some(receiver)))
}

fn call_nonvirtual(thread: &Thread, receiver: Local, _: usize, method: MethodRef, args: Arguments) -> Result<Value> {
    thread.call(method, &args.read(thread, method, Some(receiver)))
}

fn call_static(thread: &Thread, _: usize, method: MethodRef, args: Arguments) -> Result<Value> {
    thread.call(method, &args.read(thread, method, None))
}

fn new_object(thread: &Thread, class: ClassRef, constructor: MethodRef, args: Arguments) -> Result<Value> {
    let object = allocate(thread, class)?;
    thread.call(constructor, &args.read(thread, constructor, Some(object))).map(|_| object.into())
}

/// An instance on which no constructor has run.
pub(crate) fn allocate(thread: &Thread, class: ClassRef) -> Result<Local> {
    thread.check_instantiable(class, Exception::InstantiationException)?;
    if class == cortado_runtime::vm().known().class {
        return Err(thread.throw(Exception::Named("java/lang/IllegalAccessException"), class));
    }
    thread.initialize(class)?;
    thread.new_instance(class)
}

macro_rules! forms {
    ($($dots:ident, $list:ident, $array:ident = $call:ident[$named:literal]($($arg:ident: $ty:ty),*);)*) => {$(
        variadic!(fn $dots($named, ...) => $list);

        entries! {
            unexported

            fn $list(thread $(, $arg: $ty)*, method: MethodRef, list: *mut VaList) -> Result<Value> {
                $call(thread $(, $arg)*, method, Arguments::List(list))
            }

            fn $array(thread $(, $arg: $ty)*, method: MethodRef, array: *const u64) -> Result<Value> {
                $call(thread $(, $arg)*, method, Arguments::Array(array))
            }
        }
    )*};
}

forms! {
    CallMethod, CallMethodV, CallMethodA = call_virtual[3](receiver: Local);
    CallNonvirtual, CallNonvirtualV, CallNonvirtualA = call_nonvirtual[4](receiver: Local, class: usize);
    CallStatic, CallStaticV, CallStaticA = call_static[3](class: usize);
    NewObject, NewObjectV, NewObjectA = new_object[3](class: ClassRef);
}
