//! Links the call sites that `javac` writes without running their bootstrap methods.
//!
//! The library's bootstrap methods take tens of milliseconds to start. So for lambdas, concatenation, record methods
//! and pattern switches, the VM writes one small hidden class for the site. Each linker takes only the sites for which
//! it knows that the bootstrap method would succeed, and gives `None` for the rest, which then get the library's own
//! behaviour and errors.

mod concatenation;
mod conversion;
mod lambda;
mod record;
mod type_switch;

use cortado_classfile::write::{ClassWriter, CodeWriter};
use cortado_classfile::{Constant, ConstantPool, DynamicRef, ReferenceKind, descriptor};
use cortado_runtime::host::Adapter;
use cortado_runtime::load::Origin;
use cortado_runtime::{AccessFlags, ClassRef, PoolIndex, Result, Thread, vm};

use crate::fields::NamedFields;

const OBJECT: &str = "Ljava/lang/Object;";
const STRING: &str = "Ljava/lang/String;";
/// The method that a site calls. Reflection shows no method whose name starts with `<`.
const ENTRY: &str = "<site>";
/// Keeps a generated class far within the limits of its format.
const MAX_ARGUMENTS: usize = 200;

/// An `invokedynamic` instruction that is being linked.
struct Site<'a> {
    thread: &'a Thread,
    caller: ClassRef,
    pool: &'a ConstantPool,
    name: &'a str,
    descriptor: &'a str,
    /// The bootstrap method's static arguments.
    arguments: &'a [PoolIndex],
}

pub(super) fn link(thread: &Thread, caller: ClassRef, site: DynamicRef) -> Result<Option<Adapter>> {
    let file = &caller.get().defined().file;
    let Some(bootstrap) = file.bootstrap_method(site.bootstrap) else { return Ok(None) };
    let Some(Constant::MethodHandle { kind: ReferenceKind::InvokeStatic, member }) = file.pool.get(bootstrap.handle)
    else {
        return Ok(None);
    };
    let Some(Constant::Method(method)) = file.pool.get(member) else { return Ok(None) };
    const LOOKUP: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    let linker = match (method.class_name, method.name, method.descriptor.strip_prefix(LOOKUP)) {
        (lambda::FACTORY, "metafactory", Some(lambda::PLAIN)) => lambda::link_plain,
        (lambda::FACTORY, "altMetafactory", Some(VARIADIC)) => lambda::link_flagged,
        (concatenation::FACTORY, "makeConcatWithConstants", Some(concatenation::RECIPE)) => concatenation::link,
        (record::FACTORY, "bootstrap", Some(record::COMPONENTS)) => record::link,
        (type_switch::FACTORY, "typeSwitch", Some(VARIADIC)) => type_switch::link,
        _ => return Ok(None),
    };
    if bootstrap.arguments.len() > MAX_ARGUMENTS {
        return Ok(None);
    }
    let (pool, arguments) = (&file.pool, &bootstrap.arguments[..]);
    linker(&Site { thread, caller, pool, name: site.name, descriptor: site.descriptor, arguments })
}

/// How the descriptor of a bootstrap method ends if it takes any arguments.
const VARIADIC: &str = "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";

/// The classes of a method descriptor.
struct Shape {
    parameters: Vec<ClassRef>,
    result: ClassRef,
}

impl Site<'_> {
    fn argument(&self, index: usize) -> Option<Constant<'_>> {
        self.pool.get(*self.arguments.get(index)?)
    }

    /// Resolves a method descriptor as a `MethodType` constant would be.
    fn shape(&self, method_descriptor: &str) -> Result<Shape> {
        let class = |field_descriptor| super::accessible_type(self.thread, self.caller, field_descriptor);
        let parameters = descriptor::parameters(method_descriptor).map(class).collect::<Result<_>>()?;
        Ok(Shape { parameters, result: class(descriptor::result(method_descriptor))? })
    }

    /// A class that is to be a nestmate of the caller, or `None` if it could not name the caller.
    fn nestmate(&self, suffix: &str) -> Option<ClassWriter> {
        let name = format!("{}$${suffix}", self.caller.name);
        (!self.caller.is_hidden() && name.len() < usize::from(u16::MAX) / 3).then(|| final_class(&name))
    }

    /// Defines and initialises a class beside `host`, whose private members it may use. The site's appendix is the
    /// class itself, which so lasts as long as the site.
    fn install(&self, class: ClassWriter, host: ClassRef) -> Result<Adapter> {
        let thread = self.thread;
        let nest_host = Some(host.nest_host(thread)?);
        let weak = self.caller.keeper(thread).is_some();
        let origin = Origin { loader: host.loader, name: None, hidden: true, weak, trusted: true, nest_host };
        let domain = host.mirror(thread)?.field("protectionDomain").get(thread);
        let class = thread.define_class(class.finish().into(), origin, |mirror| {
            mirror.field("protectionDomain").set(domain);
            Ok(())
        })?;
        thread.initialize(class)?;
        let entry = class.get().methods.last().expect("the entry is written last");
        Ok(Adapter { method: entry.as_meta(), appendix: Some(class.mirror(thread)?) })
    }

    /// As [`install`](Self::install), in `java.lang`.
    fn install_in_library(&self, class: ClassWriter) -> Result<Adapter> {
        self.install(class, vm().known().string)
    }
}

fn final_class(name: &str) -> ClassWriter {
    ClassWriter::new(AccessFlags::FINAL | AccessFlags::SUPER | AccessFlags::SYNTHETIC, name)
}

/// Adds the method that the site calls. It takes the site's arguments and then the appendix.
fn write_entry<T>(class: &mut ClassWriter, site_descriptor: &str, body: impl FnOnce(&mut CodeWriter) -> T) -> T {
    let parameters: String = descriptor::parameters(site_descriptor).collect();
    let descriptor = format!("({parameters}{OBJECT}){}", descriptor::result(site_descriptor));
    class.method(AccessFlags::PRIVATE | AccessFlags::STATIC, ENTRY, &descriptor, body)
}

/// Pushes an `Object[]`. `item` pushes each element.
fn write_array(code: &mut CodeWriter, length: usize, mut item: impl FnMut(&mut CodeWriter, usize)) {
    code.short(length as i16).class("anewarray", "java/lang/Object");
    for index in 0..length {
        item(code.op("dup").short(index as i16), index);
        code.op("aastore");
    }
}
