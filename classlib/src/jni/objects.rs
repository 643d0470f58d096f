//! Classes, objects and direct buffers.

use std::ffi::c_void;

use bytes::Bytes;
use cortado_runtime::load::Origin;
use cortado_runtime::{ClassRef, Exception, LoaderRef, Local, Result, Thread, Value, vm};

use super::calls::allocate;
use super::entry::entries;
use crate::dialect::dialect;
use crate::fields::NamedFields;

/// The loader of the native method that is running. In `JNI_OnLoad` it is that of the class which loads the library,
/// and with no Java frame at all it is the system's.
fn context_loader(thread: &Thread) -> Result<LoaderRef> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    match thread.java_frames().next().map(|frame| frame.method.class) {
        Some(class) if &*class.name == LIBRARIES => {
            let loading = thread.call_static(LIBRARIES, "getFromClass", "()Ljava/lang/Class;", &[])?.reference();
            Ok(loading.map_or(class, Local::mirrored_class).loader)
        }
        Some(class) => Ok(class.loader),
        None => {
            let descriptor = "()Ljava/lang/ClassLoader;";
            let loader = thread.call_static("java/lang/ClassLoader", "getSystemClassLoader", descriptor, &[])?;
            Ok(vm().loaders.of(thread, loader.reference()))
        }
    }
}

pub(crate) fn new_direct_buffer(thread: &Thread, address: usize, capacity: i32) -> Result<Local> {
    let (descriptor, capacity) = match dialect().has_long_buffer_capacity {
        true => ("(JJ)V", Value::Long(capacity.into())),
        false => ("(JI)V", Value::Int(capacity)),
    };
    thread.construct(thread.boot_class("java/nio/DirectByteBuffer")?, descriptor, &[(address as i64).into(), capacity])
}

fn direct_buffer(thread: &Thread, object: Option<Local>) -> Result<Option<Local>> {
    let class = thread.boot_class("sun/nio/ch/DirectBuffer")?;
    Ok(object.filter(|object| object.is_instance_of(class)))
}

entries! {
    unexported

    fn DefineClass(thread, name: Option<String>, loader: Option<Local>, bytes: *const u8, length: i32) -> Result<ClassRef> {
        // SAFETY: the caller passes `length` bytes.
        let bytes = Bytes::copy_from_slice(unsafe { std::slice::from_raw_parts(bytes, length.max(0) as usize) });
        let loader = vm().loaders.of(thread, loader);
        let origin = Origin { loader, name: name.as_deref(), hidden: false, weak: false, trusted: false, nest_host: None };
        thread.define_class(bytes, origin, |_| Ok(()))
    }

    fn FindClass(thread, name: String) -> Result<ClassRef> {
        let class = thread.load_class(context_loader(thread)?, &name)?;
        thread.initialize(class).map(|()| class)
    }

    fn GetSuperclass(_, class: ClassRef) -> Result<Option<ClassRef>> {
        Ok(class.superclass.filter(|_| !class.is_interface()))
    }

    fn IsAssignableFrom(_, class: ClassRef, target: ClassRef) -> Result<bool> {
        Ok(class == target || (!class.is_primitive() && !target.is_primitive() && class.is_subtype_of(target)))
    }

    fn IsVirtualThread(_, object: Option<Local>) -> Result<bool> {
        Ok(object.is_some_and(crate::threads::is_virtual))
    }

    fn GetModule(thread, class: Local) -> Result<Option<Local>> {
        Ok(class.field("module").get(thread).reference())
    }

    fn AllocObject(thread, class: ClassRef) -> Result<Local> {
        allocate(thread, class)
    }

    fn GetObjectClass(_, object: Local) -> Result<ClassRef> {
        Ok(object.class())
    }

    fn IsInstanceOf(_, object: Option<Local>, class: ClassRef) -> Result<bool> {
        Ok(object.is_none_or(|object| !class.is_primitive() && object.is_instance_of(class)))
    }

    fn NewDirectByteBuffer(thread, address: usize, capacity: i64) -> Result<Local> {
        let too_large = |_| thread.throw(Exception::IllegalArgument, format_args!("capacity {capacity} is too large"));
        new_direct_buffer(thread, address, capacity.try_into().map_err(too_large)?)
    }

    fn GetDirectBufferAddress(thread, buffer: Option<Local>) -> Result<*mut c_void> {
        Ok(direct_buffer(thread, buffer)?.map_or(0, |buffer| buffer.field("address").get(thread).long()) as _)
    }

    fn GetDirectBufferCapacity(thread, buffer: Option<Local>) -> Result<i64> {
        Ok(direct_buffer(thread, buffer)?.map_or(-1, |buffer| buffer.field("capacity").get(thread).int().into()))
    }
}
