//! `MethodHandleNatives`: resolving a `MemberName`. A resolved one keeps the address of its method or field in the
//! injected field `vmtarget`.

use cortado_classfile::ReferenceKind;
use cortado_runtime::class::Hints;
use cortado_runtime::link::Dispatch;
use cortado_runtime::memory::Meta;
use cortado_runtime::{AccessFlags, ClassRef, Exception, Fault, FieldRef, Local, MethodRef, Result, Thread, Value, vm};

use crate::builtin::natives;
use crate::fields::NamedFields;
use crate::reflect::{boxing, members};

/// The parts of `MemberName.flags` above the modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const HIDDEN_MEMBER: i32 = 1 << 22;
/// The mode of `MethodHandles.publicLookup`.
const UNCONDITIONAL: i32 = 1 << 5;
const KIND_SHIFT: i32 = 24;

fn flags(thread: &Thread, name: Local) -> i32 {
    name.field("flags").get(thread).int()
}

fn reference_kind(thread: &Thread, name: Local) -> Option<ReferenceKind> {
    ReferenceKind::from_u8((flags(thread, name) >> KIND_SHIFT & 0xf) as u8)
}

/// The address in `vmtarget`, or 0 if the member is of none of the sorts.
fn target(thread: &Thread, name: Local, sorts: i32) -> u32 {
    if flags(thread, name) & sorts == 0 { 0 } else { name.field("vmtarget").get(thread).int() as u32 }
}

pub(crate) fn method_of(thread: &Thread, name: Local) -> Result<MethodRef> {
    // SAFETY: `bind` writes the address and the sort together.
    let method = unsafe { MethodRef::from_address(target(thread, name, IS_METHOD | IS_CONSTRUCTOR)) };
    method.ok_or_else(|| thread.throw(Exception::Internal, "the member is not a resolved method"))
}

fn field_of(thread: &Thread, name: Local) -> Result<FieldRef> {
    // SAFETY: as in `method_of`.
    let field = unsafe { FieldRef::from_address(target(thread, name, IS_FIELD)) };
    field.ok_or_else(|| thread.throw(Exception::Internal, "the member is not a resolved field"))
}

fn bind(thread: &Thread, name: Local, holder: ClassRef, flags: i32, kind: ReferenceKind, address: u32) -> Result<()> {
    name.field("clazz").set(holder.mirror(thread)?);
    name.field("flags").set(flags | (kind as i32) << KIND_SHIFT);
    name.field("vmtarget").set(address as i32);
    Ok(())
}

fn bind_field(thread: &Thread, name: Local, field: FieldRef, writes: bool) -> Result<()> {
    let kind = match (field.is_static(), writes) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::PutField,
        (true, false) => ReferenceKind::GetStatic,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trust = if members::is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    bind(thread, name, field.class, IS_FIELD | trust | members::field_modifiers(field), kind, field.address())
}

/// Binds `name` to a method that was found through `referenced`. The kind says how the library is to call it.
fn bind_method(thread: &Thread, name: Local, referenced: ClassRef, dispatch: Dispatch) -> Result<()> {
    let method = dispatch.method();
    let (holder, kind) = match dispatch {
        _ if method.is_static() => (method.class, ReferenceKind::InvokeStatic),
        Dispatch::Direct { .. } => (method.class, ReferenceKind::InvokeSpecial),
        Dispatch::Virtual { .. } => (method.class, ReferenceKind::InvokeVirtual),
        Dispatch::Interface { .. } if referenced.is_interface() => (method.class, ReferenceKind::InvokeInterface),
        Dispatch::Interface { .. } => (referenced, ReferenceKind::InvokeVirtual),
    };
    bind(thread, name, holder, method_flags(method), kind, method.address())
}

fn method_flags(method: MethodRef) -> i32 {
    let sort = if method.name() == "<init>" { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitive = if method.hints().contains(Hints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    sort | sensitive | members::method_modifiers(method)
}

/// A stack frame's `flags`, with the bits that it shares with a `MemberName` set for `method`.
pub(crate) fn with_frame_flags(flags: i32, method: MethodRef) -> i32 {
    let hidden = if method.hints().contains(Hints::HIDDEN) { HIDDEN_MEMBER } else { 0 };
    flags >> KIND_SHIFT << KIND_SHIFT | hidden | method_flags(method)
}

/// Binds `name` to this very method, as a stack frame has it.
pub(crate) fn bind_exactly(thread: &Thread, name: Local, method: MethodRef) -> Result<()> {
    bind_method(thread, name, method.class, Dispatch::Direct { method })
}

/// The descriptor for a `Class`, a `MethodType` or a `String`.
fn descriptor_of(thread: &Thread, member_type: Local) -> Result<String> {
    let known = vm().known();
    if member_type.class() == known.class {
        return Ok(member_type.mirrored_class().descriptor());
    } else if member_type.class() == known.string {
        return Ok(member_type.text());
    }
    let part = |name| thread.non_null(member_type.field(name).get(thread).reference());
    let parameters = part("ptypes")?.references(thread).flatten().map(|class| class.mirrored_class().descriptor());
    Ok(format!("({}){}", parameters.collect::<String>(), part("rtype")?.mirrored_class().descriptor()))
}

fn resolve_member(thread: &Thread, name: Local, caller: Option<ClassRef>) -> Result<()> {
    let unresolvable = || thread.throw(Exception::IllegalArgument, "nothing to resolve");
    let part = |field| name.field(field).get(thread).reference().ok_or_else(unresolvable);
    let (class, text) = (part("clazz")?.mirrored_class(), part("name")?.text());
    let descriptor = descriptor_of(thread, part("type")?)?;
    let kind = reference_kind(thread, name).ok_or_else(unresolvable)?;
    thread.link(class)?;
    if kind.is_field() {
        // The library checks access to fields itself.
        let field = thread.find_accessible_field(None, class, &text, &descriptor)?;
        caller.map_or(Ok(()), |caller| thread.constrain_field(caller, field))?;
        return bind_field(thread, name, field, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
    }
    if matches!(kind, ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface) {
        thread.check_reference_sort(class, kind == ReferenceKind::InvokeInterface)?;
    }
    let method = thread.find_accessible_method(caller, class, &text, &descriptor)?;
    if method.is_signature_polymorphic() || text == "<clinit>" {
        return Err(thread.raise(Fault::no_such_method(class, &text, &descriptor)));
    }
    method.check_staticness(kind == ReferenceKind::InvokeStatic).map_err(|fault| thread.raise(fault))?;
    let dispatch = match kind {
        ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface => Dispatch::virtually(method),
        _ if method.access.contains(AccessFlags::ABSTRACT) => {
            return Err(thread.throw(Exception::AbstractMethod, format_args!("'{}'", method.spelled())));
        }
        _ => Dispatch::Direct { method },
    };
    bind_method(thread, name, class, dispatch)
}

natives! {
    "java/lang/invoke/VarHandles" {
        /// A static field has no base, and its address tells it from all others.
        fn getStaticFieldFromBaseAndOffset(thread, _base: Value, address: i64) -> Result<Local> {
            let classes = vm().loaders.all().into_iter().flat_map(|loader| loader.defined_classes());
            let mut fields = classes.flat_map(|class| class.get().fields.iter());
            let field = fields.find(|field| field.is_static() && i64::from(field.offset()) == address);
            members::new_field(thread, Meta::of(thread.non_null(field)?))
        }
    }

    "java/lang/invoke/MethodHandleNatives" {
        fn registerNatives(thread) -> Result<()> {
            vm().known().load_handle_fields(thread).map(drop)
        }

        fn init(thread, name: Local, reflected: Local) -> Result<()> {
            if &*reflected.class().name == "java/lang/reflect/Field" {
                let field = members::field_of(thread, reflected);
                for part in ["name", "type"] {
                    name.field(part).set(reflected.field(part).get(thread));
                }
                return bind_field(thread, name, field, false);
            }
            match members::method_of(thread, reflected) {
                // The library has its own way with these, and takes it when `clazz` stays null.
                method if method.is_signature_polymorphic() => Ok(()),
                method => bind_method(thread, name, method.class, Dispatch::virtually(method)),
            }
        }

        fn expand(thread, name: Local) -> Result<()> {
            let (text, descriptor) = match flags(thread, name) & IS_FIELD {
                0 => method_of(thread, name).map(|method| (method.get().name(), method.get().descriptor()))?,
                _ => field_of(thread, name).map(|field| (field.get().name(), field.get().descriptor()))?,
            };
            for (part, text) in [("name", text), ("type", descriptor)] {
                if name.field(part).get(thread) == Value::NULL {
                    name.field(part).set(thread.intern_text(text)?);
                }
            }
            Ok(())
        }

        fn resolve(thread, name: Local, caller: Option<ClassRef>, mode: i32, speculative: bool) -> Result<Option<Local>> {
            // A public lookup names `Object` as its caller, but stands for no class and no loader.
            let caller = caller.filter(|_| mode != UNCONDITIONAL);
            if name.field("vmtarget").get(thread).int() != 0 && flags(thread, name) & IS_FIELD == 0 {
                return Ok(Some(name));
            }
            match resolve_member(thread, name, caller) {
                Err(thrown) if speculative => thread.catch_only(thrown, Exception::Linkage).map(|_| None),
                outcome => outcome.map(|()| Some(name)),
            }
        }

        fn objectFieldOffset | staticFieldOffset(thread, name: Local) -> Result<i64> {
            field_of(thread, name).map(|field| thread.expose_field(field).offset().into())
        }

        // A static field's offset is its address.
        fn staticFieldBase(thread, name: Local) -> Result<Value> {
            // A method handle holds the `MemberName`. A `VarHandle` trusts the base to keep the class loaded.
            if thread.java_frames().nth(1).is_none_or(|caller| &*caller.method.class.name != "java/lang/invoke/DirectMethodHandle") {
                field_of(thread, name)?.class.never_unload();
            }
            Ok(Value::NULL)
        }

        // The library's assertions want an index that is negative for a direct call, and the member or its class.
        fn getMemberVMInfo(thread, name: Local) -> Result<Local> {
            let (index, target) = match reference_kind(thread, name) {
                Some(kind) if kind.is_field() => (0, name.field("clazz").get(thread).reference()),
                Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface) => (0, Some(name)),
                _ => (-1, Some(name)),
            };
            let index = boxing::to_object(thread, Some(cortado_runtime::Storage::Long), Value::Long(index))?;
            thread.new_reference_array(vm().known().object, &[index, target])
        }

        // The library asks for the VM's copies of its constants until it is given no name.
        fn getNamedCon(_thread, _which: i32, _name: Local) -> Result<i32> {
            Ok(0)
        }

        fn setCallSiteTargetNormal(thread, site: Local, target: Option<Local>) -> Result<()> {
            site.field("target").set(target);
            thread.note_new_target(site);
            Ok(())
        }

        fn setCallSiteTargetVolatile(thread, site: Local, target: Option<Local>) -> Result<()> {
            use std::sync::atomic::{Ordering, fence};
            fence(Ordering::SeqCst);
            site.field("target").set(target);
            thread.note_new_target(site);
            Ok(())
        }

        // The compiler forgets a call site along with the code that depends on it.
        fn clearCallSiteContext(_thread, _context: Local) -> Result<()> {
            Ok(())
        }
    }
}
