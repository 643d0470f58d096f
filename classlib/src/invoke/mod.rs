//! `java.lang.invoke`. The library builds method handles out of bytecode of its own; the VM resolves their members,
//! and asks the library for constants and for the adapters of call sites (JVMS 5.4.3.5, 5.4.3.6).

pub(crate) mod member_name;
mod spin;

use cortado_classfile::{Constant, DynamicRef, ReferenceKind, descriptor};
use cortado_runtime::host::Adapter;
use cortado_runtime::{ClassRef, Exception, Local, MethodRef, PoolIndex, Result, Storage, Thread, Value, vm};

use crate::dialect::dialect;
use crate::reflect::{boxing, class_array};

/// Calls the one static method of `MethodHandleNatives` that has this name.
fn ask_library(thread: &Thread, name: &str, args: &[Value]) -> Result<Option<Local>> {
    let natives = thread.boot_class("java/lang/invoke/MethodHandleNatives")?;
    thread.initialize(natives)?;
    let method = natives.methods.iter().find(|method| method.name() == name);
    let method = method.ok_or_else(|| thread.throw(Exception::NoSuchMethod, name))?;
    thread.call(method.as_meta(), args).map(Value::reference)
}

fn accessible_type(thread: &Thread, user: ClassRef, field_descriptor: &str) -> Result<ClassRef> {
    let class = thread.load_type(user.loader, field_descriptor)?;
    thread.check_class_access(user, class).map(|()| class)
}

/// The `MethodType` for a method descriptor, or the `Class` for a field descriptor.
fn type_object(thread: &Thread, user: ClassRef, any_descriptor: &str) -> Result<Value> {
    if !any_descriptor.starts_with('(') {
        return accessible_type(thread, user, any_descriptor)?.mirror(thread).map(Value::from);
    }
    let parameters = descriptor::parameters(any_descriptor).map(|parameter| accessible_type(thread, user, parameter));
    let parameters = class_array(thread, parameters)?;
    let result = type_object(thread, user, descriptor::result(any_descriptor))?;
    ask_library(thread, "findMethodHandleType", &[result, parameters.into()]).map(Value::from)
}

fn malformed(thread: &Thread, class: ClassRef, index: PoolIndex) -> cortado_runtime::Thrown {
    thread.throw(Exception::ClassFormat, format_args!("Bad constant pool entry {index} in class {class}"))
}

/// Resolves the method of a method handle, and the class through which it is named.
fn handle_target(
    thread: &Thread,
    user: ClassRef,
    kind: ReferenceKind,
    index: PoolIndex,
) -> Result<(ClassRef, MethodRef)> {
    let pool = &user.defined().file.pool;
    let member = pool.member(index).ok_or_else(|| malformed(thread, user, index))?;
    let holder = thread.resolve_class(user, member.class)?;
    thread.check_reference_sort(holder, matches!(pool.get(index), Some(Constant::InterfaceMethod(_))))?;
    let method = thread.find_accessible_method(Some(user), holder, member.name, member.descriptor)?;
    method.check_staticness(kind == ReferenceKind::InvokeStatic).map_err(|fault| thread.raise(fault))?;
    Ok((holder, method))
}

fn method_handle(thread: &Thread, user: ClassRef, kind: ReferenceKind, index: PoolIndex) -> Result<Value> {
    let member = user.get().defined().file.pool.member(index).ok_or_else(|| malformed(thread, user, index))?;
    let holder = thread.resolve_class(user, member.class)?;
    if kind.is_field() {
        thread.constrain_field(user, thread.find_accessible_field(None, holder, member.name, member.descriptor)?)?;
    } else {
        handle_target(thread, user, kind, index)?;
    }
    let args = [
        user.mirror(thread)?.into(),
        Value::Int(kind as i32),
        holder.mirror(thread)?.into(),
        thread.intern_text(member.name)?.into(),
        type_object(thread, user, member.descriptor)?,
    ];
    ask_library(thread, "linkMethodHandleConstant", &args).map(Value::from)
}

fn static_argument(thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Option<Local>> {
    let value = thread.load_constant(class, index)?;
    let storage = match class.defined().file.pool.get(index) {
        Some(Constant::Dynamic(constant)) => Storage::from_descriptor(constant.descriptor),
        _ => value.kind().map(|kind| kind.storage()),
    };
    boxing::to_object(thread, storage, value)
}

/// The arguments that `linkCallSite` and `linkDynamicConstant` begin with.
fn bootstrap_arguments(thread: &Thread, class: ClassRef, index: PoolIndex, site: DynamicRef) -> Result<Vec<Value>> {
    // A dynamic constant may be among its own arguments.
    thread.check_native_stack()?;
    let bootstrap =
        class.defined().file.bootstrap_method(site.bootstrap).ok_or_else(|| malformed(thread, class, index))?;
    let handle = thread.load_constant(class, bootstrap.handle)?;
    let (name, site_type) = (thread.intern_text(site.name)?, type_object(thread, class, site.descriptor)?);
    let statics = bootstrap.arguments.iter().map(|&argument| static_argument(thread, class, argument));
    let statics = statics.collect::<Result<Vec<_>>>()?;
    let statics =
        (!statics.is_empty()).then(|| thread.new_reference_array(vm().known().object, &statics)).transpose()?;
    let mut args = vec![class.mirror(thread)?.into()];
    args.extend(dialect().links_with_pool_index.then_some(Value::Int(index.0.into())));
    args.extend([handle, name.into(), site_type, statics.into()]);
    Ok(args)
}

/// Calls a method of the library that returns an adapter's `MemberName` and leaves its appendix in an array.
fn ask_for_adapter(thread: &Thread, name: &str, mut args: Vec<Value>) -> Result<Adapter> {
    let appendix = thread.new_reference_array(vm().known().object, &[None])?;
    args.push(appendix.into());
    let method = member_name::method_of(thread, thread.non_null(ask_library(thread, name, &args)?)?)?;
    thread.initialize(method.class)?;
    Ok(Adapter { method, appendix: appendix.references(thread).next().flatten() })
}

pub(crate) fn compute_constant(thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Value> {
    match class.defined().file.pool.get(index) {
        Some(Constant::MethodType(descriptor)) => type_object(thread, class, descriptor),
        Some(Constant::MethodHandle { kind, member }) => method_handle(thread, class, kind, member),
        Some(Constant::Dynamic(constant)) => {
            let args = bootstrap_arguments(thread, class, index, constant)?;
            let object = ask_library(thread, "linkDynamicConstant", &args)?;
            match Storage::from_descriptor(constant.descriptor).filter(|&storage| storage != Storage::Ref) {
                Some(storage) => boxing::unbox(thread, object, storage),
                None => Ok(object.into()),
            }
        }
        _ => Err(malformed(thread, class, index)),
    }
}

pub(crate) fn link_call_site(thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Adapter> {
    let Some(Constant::InvokeDynamic(site)) = class.defined().file.pool.get(index) else {
        return Err(malformed(thread, class, index));
    };
    match spin::link(thread, class, site)? {
        Some(adapter) => Ok(adapter),
        None => ask_for_adapter(thread, "linkCallSite", bootstrap_arguments(thread, class, index, site)?),
    }
}

pub(crate) fn link_polymorphic(
    thread: &Thread,
    class: ClassRef,
    method: MethodRef,
    descriptor: &str,
) -> Result<Adapter> {
    let args = vec![
        class.mirror(thread)?.into(),
        Value::Int(ReferenceKind::InvokeVirtual as i32),
        method.class.mirror(thread)?.into(),
        thread.intern_text(method.name())?.into(),
        type_object(thread, class, descriptor)?,
    ];
    ask_for_adapter(thread, "linkMethod", args)
}
