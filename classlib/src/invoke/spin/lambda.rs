//! Lambdas and method references, as `LambdaMetafactory` specifies them.

use std::iter;
use std::sync::atomic::{AtomicU32, Ordering};

use cortado_classfile::write::{ClassWriter, CodeWriter};
use cortado_classfile::{Constant, MemberRef, ReferenceKind, descriptor};
use cortado_runtime::class::Hints;
use cortado_runtime::host::Adapter;
use cortado_runtime::{AccessFlags, ClassRef, Kind, MethodRef, PoolIndex, Result, Storage, vm};

use super::conversion::{is_assignable, write_boxing, write_cast, write_conversion};
use super::{OBJECT, STRING, Shape, Site, write_array, write_entry};
use crate::dialect::dialect;
use crate::invoke::handle_target;
use crate::library;
use crate::reflect::boxing::box_name;

pub(super) const FACTORY: &str = "java/lang/invoke/LambdaMetafactory";
pub(super) const PLAIN: &str = "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;\
    Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;";

/// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const MARKERS: i32 = 2;
const BRIDGES: i32 = 4;

/// What `altMetafactory` takes beyond `metafactory`.
#[derive(Default)]
struct Extras<'a> {
    is_serializable: bool,
    markers: &'a [PoolIndex],
    bridges: &'a [PoolIndex],
}

/// The method or constructor that a lambda runs.
struct Implementation<'a> {
    kind: ReferenceKind,
    named: MemberRef<'a>,
    referenced: ClassRef,
    method: MethodRef,
    /// As a method handle's: with the receiver first, and with a constructor's class as its result.
    shape: Shape,
}

struct Lambda<'a> {
    site: &'a Site<'a>,
    /// From the captured values to the interface.
    factory: Shape,
    /// The interface's method first, and then its bridges.
    methods: Vec<(&'a str, Shape)>,
    /// The interface's method with its type arguments filled in.
    instantiated: (&'a str, Shape),
    implementation: Implementation<'a>,
    interfaces: Vec<ClassRef>,
    is_serializable: bool,
}

pub(super) fn link_plain(site: &Site) -> Result<Option<Adapter>> {
    if site.arguments.len() == 3 { link(site, Extras::default()) } else { Ok(None) }
}

pub(super) fn link_flagged(site: &Site) -> Result<Option<Adapter>> {
    extras(site).map_or(Ok(None), |extras| link(site, extras))
}

fn extras<'a>(site: &Site<'a>) -> Option<Extras<'a>> {
    let mut rest = site.arguments.get(3..)?;
    let number = |rest: &mut &[PoolIndex]| match site.pool.get(*rest.split_off_first()?)? {
        Constant::Integer(number) => Some(number),
        _ => None,
    };
    let flags = number(&mut rest)?;
    let mut list = |flag| {
        let length = if flags & flag == 0 { 0 } else { usize::try_from(number(&mut rest)?).ok()? };
        rest.split_off(..length)
    };
    let (markers, bridges) = (list(MARKERS)?, list(BRIDGES)?);
    rest.is_empty().then_some(Extras { is_serializable: flags & SERIALIZABLE != 0, markers, bridges })
}

/// Whether the command line sets one of the library's switches for its own lambda classes, such as to dump them.
fn is_factory_configured() -> bool {
    const PREFIXES: [&[u8]; 2] = [b"jdk.internal.lambda.", b"jdk.invoke.LambdaMetafactory."];
    let mut keys = library().settings.properties.iter().map(|(key, _)| key.as_encoded_bytes());
    keys.any(|key| PREFIXES.iter().any(|prefix| key.starts_with(prefix)))
}

fn link(site: &Site, extras: Extras) -> Result<Option<Adapter>> {
    if is_factory_configured() {
        return Ok(None);
    }
    let Some(lambda) = Lambda::resolve(site, extras)? else { return Ok(None) };
    let Some(class) = lambda.write() else { return Ok(None) };
    let mut adapter = site.install(class, site.caller)?;
    if lambda.factory.parameters.is_empty() {
        adapter.appendix = Some(site.thread.construct(adapter.method.class, "()V", &[])?);
    }
    Ok(Some(adapter))
}

impl<'a> Implementation<'a> {
    fn resolve(site: &'a Site) -> Result<Option<Self>> {
        let Some(Constant::MethodHandle { kind, member }) = site.argument(1) else { return Ok(None) };
        let Some(named) = site.pool.member(member).filter(|_| !kind.is_field()) else { return Ok(None) };
        let (referenced, method) = handle_target(site.thread, site.caller, kind, member)?;
        let mut shape = site.shape(named.descriptor)?;
        match kind {
            ReferenceKind::InvokeStatic => {}
            ReferenceKind::NewInvokeSpecial => shape.result = referenced,
            _ => shape.parameters.insert(0, referenced),
        }
        // Whether a box fits a type is asked of its class.
        for storage in shape.parameters.iter().chain([&shape.result]).filter_map(|class| class.storage()) {
            box_name(storage).map(|name| site.thread.boot_class(name)).transpose()?;
        }
        let resolved = Self { kind, named, referenced, method, shape };
        Ok(resolved.is_ordinary(site.caller).then_some(resolved))
    }

    /// Whether an instruction in a nestmate of `caller` does just what the method handle would.
    fn is_ordinary(&self, caller: ClassRef) -> bool {
        let Self { kind, referenced, method, .. } = *self;
        let is_reachable = match kind {
            ReferenceKind::InvokeSpecial => method.access.contains(AccessFlags::PRIVATE) && referenced == caller,
            ReferenceKind::NewInvokeSpecial => method.class == referenced,
            _ => !referenced.is_array(),
        };
        is_reachable
            && (!method.access.contains(AccessFlags::PROTECTED) || caller.shares_package(method.class))
            && !method.class.name.starts_with("java/lang/invoke/")
            && !method.hints().contains(Hints::CALLER_SENSITIVE)
    }

    fn write_call(&self, code: &mut CodeWriter) {
        let MemberRef { class_name, name, descriptor, .. } = self.named;
        match (self.kind, self.referenced.is_interface()) {
            (ReferenceKind::NewInvokeSpecial, _) => code.invoke("invokespecial", class_name, name, descriptor),
            (ReferenceKind::InvokeStatic, false) => code.invoke("invokestatic", class_name, name, descriptor),
            (ReferenceKind::InvokeStatic, true) => code.invoke_through("invokestatic", class_name, name, descriptor),
            (_, false) => code.invoke("invokevirtual", class_name, name, descriptor),
            (_, true) => code.invoke_through("invokeinterface", class_name, name, descriptor),
        };
    }
}

impl<'a> Lambda<'a> {
    fn resolve(site: &'a Site, extras: Extras) -> Result<Option<Self>> {
        let method_type = |&index: &PoolIndex| match site.pool.get(index) {
            Some(Constant::MethodType(descriptor)) => site.shape(descriptor).map(|shape| Some((descriptor, shape))),
            _ => Ok(None),
        };
        let factory = site.shape(site.descriptor)?;
        let Some(erased) = method_type(&site.arguments[0])? else { return Ok(None) };
        let Some(implementation) = Implementation::resolve(site)? else { return Ok(None) };
        let Some(instantiated) = method_type(&site.arguments[2])? else { return Ok(None) };

        let mut interfaces = vec![factory.result];
        for &marker in extras.markers {
            if site.pool.class_name(marker).is_none() {
                return Ok(None);
            }
            let marker = site.thread.resolve_class(site.caller, marker)?;
            interfaces.extend((!interfaces.contains(&marker)).then_some(marker));
        }
        let bridges = extras.bridges.iter().map(method_type).collect::<Result<Option<Vec<_>>>>()?;
        Ok(bridges.map(|bridges| {
            let methods = iter::once(erased).chain(bridges).collect();
            let is_serializable = extras.is_serializable;
            Self { site, factory, methods, instantiated, implementation, interfaces, is_serializable }
        }))
    }

    fn captures(&self) -> impl Iterator<Item = (String, &'a str)> + use<'a> {
        (1..).map(|number| format!("arg${number}")).zip(descriptor::parameters(self.site.descriptor))
    }

    /// Whether all but the conversions is in order.
    fn is_well_formed(&self) -> bool {
        let (captured, target) = (&self.factory.parameters, &self.implementation);
        let has_receiver = !matches!(target.kind, ReferenceKind::InvokeStatic | ReferenceKind::NewInvokeSpecial);
        let capture_fits = |(index, (&given, &wanted))| match index == 0 && has_receiver {
            true => is_assignable(given, wanted),
            false => given == wanted,
        };
        let instantiated = &self.instantiated.1;
        let method_fits = |(index, (descriptor, shape)): (usize, &(&str, Shape))| {
            shape.parameters.len() == instantiated.parameters.len()
                && iter::zip(&instantiated.parameters, &shape.parameters).all(|(&from, &to)| is_assignable(from, to))
                && is_assignable(instantiated.result, shape.result)
                && self.methods[..index].iter().all(|earlier| earlier.0 != *descriptor)
        };
        let is_serializable = self.interfaces.iter().any(|it| it.is_subtype_of(vm().known().serializable));
        descriptor::is_unqualified_name(self.site.name)
            && !self.site.name.contains(['<', '>'])
            && self.interfaces.iter().all(|it| it.is_interface() && it.defined().file.permitted_subclasses().is_none())
            && target.shape.parameters.len() == captured.len() + instantiated.parameters.len()
            && iter::zip(captured, &target.shape.parameters).enumerate().all(capture_fits)
            && self.methods.iter().enumerate().all(method_fits)
            && match self.is_serializable {
                // The serial form would name a kind of call other than the handle's.
                true => target.method.class.is_interface() == target.referenced.is_interface(),
                false => !is_serializable,
            }
    }

    fn write(&self) -> Option<ClassWriter> {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        self.is_well_formed().then_some(())?;
        let mut class = self.site.nestmate(&match dialect().numbers_lambdas {
            true => format!("Lambda${}", COUNT.fetch_add(1, Ordering::Relaxed)),
            false => "Lambda".into(),
        })?;
        let own = class.name().to_owned();
        self.interfaces.iter().for_each(|interface| class.implement(&interface.name));

        let constructor = format!("({})V", descriptor::parameters(self.site.descriptor).collect::<String>());
        self.captures().for_each(|(name, ty)| class.field(AccessFlags::PRIVATE | AccessFlags::FINAL, &name, ty));
        class.method(AccessFlags::PRIVATE, "<init>", &constructor, |code| {
            for (index, (name, ty)) in self.captures().enumerate() {
                code.load_parameter(0).load_parameter(1 + index).field("putfield", &own, &name, ty);
            }
            code.finish(None);
        });
        for (index, (descriptor, shape)) in self.methods.iter().enumerate() {
            let access = if index == 0 { AccessFlags::PUBLIC } else { AccessFlags::PUBLIC | AccessFlags::BRIDGE };
            class.method(access, self.site.name, descriptor, |code| self.write_forwarding(code, &own, shape))?;
        }
        if self.is_serializable {
            self.write_serial_form(&mut class, &own);
        }
        write_entry(&mut class, self.site.descriptor, |code| {
            match self.factory.parameters.len() {
                0 => code.load_parameter(0),
                count => (0..count).fold(code.class("new", &own).op("dup"), CodeWriter::load_parameter).invoke(
                    "invokespecial",
                    &own,
                    "<init>",
                    &constructor,
                ),
            }
            .finish(Some(Kind::Ref));
        });
        Some(class)
    }

    fn write_forwarding(&self, code: &mut CodeWriter, own: &str, shape: &Shape) -> Option<()> {
        let (target, instantiated) = (&self.implementation, &self.instantiated.1);
        if target.kind == ReferenceKind::NewInvokeSpecial {
            code.class("new", target.named.class_name).op("dup");
        }
        self.captures().for_each(|(name, ty)| _ = code.load_parameter(0).field("getfield", own, &name, ty));
        for (index, &wanted) in target.shape.parameters[self.factory.parameters.len()..].iter().enumerate() {
            let is_receiver = index + self.factory.parameters.len() == 0 && !target.method.is_static();
            let given = instantiated.parameters[index];
            if is_receiver && target.kind != ReferenceKind::NewInvokeSpecial && given.is_primitive() {
                return None;
            }
            write_cast(code.load_parameter(1 + index), shape.parameters[index], given);
            write_conversion(code, given, wanted, false)?;
        }
        target.write_call(code);
        let (result, kind) = (target.shape.result, shape.result.storage().map(Storage::kind));
        match (result.is_primitive(), kind) {
            (_, None) => {}
            // The cast is to the erased type alone.
            (false, Some(Kind::Ref)) => write_cast(code, result, shape.result),
            _ => write_conversion(code, result, instantiated.result, true)?,
        }
        code.finish(kind);
        Some(())
    }

    fn write_serial_form(&self, class: &mut ClassWriter, own: &str) {
        const FORM: &str = "java/lang/invoke/SerializedLambda";
        if !self.interfaces.iter().any(|interface| interface.is_subtype_of(vm().known().serializable)) {
            class.implement(&vm().known().serializable.name);
        }
        let (target, captures) = (&self.implementation, self.captures().collect::<Vec<_>>());
        class.method(AccessFlags::PRIVATE | AccessFlags::FINAL, "writeReplace", &format!("(){OBJECT}"), |code| {
            code.class("new", FORM).op("dup").class("ldc_w", &self.site.caller.name);
            code.string(&self.factory.result.name).string(self.site.name).string(self.methods[0].0);
            code.short(target.kind as i16).string(&target.method.class.name);
            code.string(target.named.name).string(target.named.descriptor).string(self.instantiated.0);
            write_array(code, captures.len(), |code, index| {
                let (name, ty) = &captures[index];
                code.load_parameter(0).field("getfield", own, name, ty);
                Storage::from_descriptor(ty).inspect(|&storage| write_boxing(code, storage));
            });
            let constructor = format!("(Ljava/lang/Class;{}I{}[{OBJECT})V", STRING.repeat(3), STRING.repeat(4));
            code.invoke("invokespecial", FORM, "<init>", &constructor).finish(Some(Kind::Ref));
        });
    }
}
