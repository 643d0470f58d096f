//! `ClassLoader` and `BootLoader`: defining classes, and finding those that a loader has.

use std::collections::BTreeMap;

use bytes::Bytes;
use cortado_classfile::descriptor;
use cortado_runtime::load::Origin;
use cortado_runtime::{ClassRef, Exception, Local, Result, Thread, vm};

use super::{internal_name, optional_mirror, string_array};
use crate::assertions::AssertionScope;
use crate::builtin::natives;
use crate::fields::NamedFields;
use crate::jni::new_direct_buffer;
use crate::library;

/// The flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

/// A class file that a program has handed over, and what its `Class` object is to hold.
#[derive(Default)]
struct Request {
    loader: Option<Local>,
    name: Option<Local>,
    bytes: Bytes,
    domain: Option<Local>,
    /// Where the loader says that it found the bytes.
    source: Option<Local>,
    data: Option<Local>,
    hidden: bool,
    weak: bool,
    nest_host: Option<ClassRef>,
}

impl Request {
    /// Whether the class comes from the JDK's image, or is one that the JDK has generated for itself.
    fn is_the_jdks_own(&self) -> bool {
        let Some(loader_class) = self.loader.map(Local::class) else { return true };
        let from_image = || self.source.is_some_and(|source| source.text().starts_with("jrt:"));
        loader_class.loader.is_boot()
            && (&*loader_class.name == "jdk/internal/reflect/DelegatingClassLoader"
                || (loader_class.package() == "jdk/internal/loader" && from_image()))
    }

    fn define(self, thread: &Thread) -> Result<ClassRef> {
        let (loader, name) = (vm().loaders.of(thread, self.loader), self.name.map(internal_name));
        let trusted = self.is_the_jdks_own();
        let origin = Origin {
            loader,
            name: name.as_deref(),
            hidden: self.hidden,
            weak: self.weak,
            trusted,
            nest_host: self.nest_host,
        };
        thread.define_class(self.bytes, origin, |mirror| {
            mirror.field("protectionDomain").set(self.domain);
            mirror.field("classData").set(self.data);
            Ok(())
        })
    }
}

fn copy_range(thread: &Thread, array: Local, start: i32, length: i32) -> Result<Bytes> {
    let range =
        usize::try_from(start).ok().zip(usize::try_from(length).ok()).map(|(start, length)| start..start + length);
    let bytes = array.with_elements(thread, |bytes: &mut [u8]| bytes.get(range?).map(Bytes::copy_from_slice));
    bytes.ok_or_else(|| thread.raise(Exception::ArrayIndexOutOfBounds))
}

/// The rules for classes or for packages, as the two parallel arrays of `AssertionStatusDirectives`.
fn assertion_rules(thread: &Thread, select: fn(&AssertionScope) -> Option<&String>) -> Result<(Local, Local)> {
    let rules = library().settings.assertions.rules.iter();
    let (names, statuses): (Vec<_>, Vec<_>) =
        rules.filter_map(|rule| Some((select(&rule.scope)?, rule.enabled))).unzip();
    let enabled = thread.new_array(vm().known().array_of(cortado_runtime::Storage::Boolean), statuses.len() as i32)?;
    enabled.with_elements(thread, |flags: &mut [u8]| {
        flags.iter_mut().zip(statuses).for_each(|(flag, on)| *flag = on.into())
    });
    Ok((string_array(thread, names)?, enabled))
}

/// The boot classes that make a package known.
fn packaged_boot_classes() -> Vec<ClassRef> {
    vm().loaders
        .boot()
        .defined_classes()
        .into_iter()
        .filter(|class| !class.is_hidden() && !class.package().is_empty())
        .collect()
}

/// The module's location, or else the folder or jar, that a boot class came from. A generated class may have neither.
fn location_of(class: ClassRef) -> Option<String> {
    match class.module.details() {
        Some(details) => details.location.clone(),
        None => Some(library().boot_path.find(None, &format!("{}.class", class.name))?.1.display().to_string()),
    }
}

natives! {
    "java/lang/ClassLoader" {
        fn registerNatives(_thread) -> Result<()> {
            Ok(())
        }

        fn defineClass0(
            thread, loader: Option<Local>, lookup: ClassRef, name: Option<Local>, array: Local, start: i32, length: i32,
            domain: Option<Local>, initialize: bool, flags: i32, data: Option<Local>
        ) -> Result<Local> {
            let bytes = copy_range(thread, array, start, length)?;
            let nest_host = (flags & NESTMATE != 0).then(|| lookup.nest_host(thread)).transpose()?;
            let (hidden, weak) = (flags & HIDDEN != 0, flags & (HIDDEN | STRONG) == HIDDEN);
            let request = Request { loader, name, bytes, domain, source: None, data, hidden, weak, nest_host };
            let class = request.define(thread)?;
            if initialize { thread.initialize(class)? } else { thread.link(class)? }
            class.mirror(thread)
        }

        fn defineClass1(
            thread, loader: Option<Local>, name: Option<Local>, array: Local, start: i32, length: i32,
            domain: Option<Local>, source: Option<Local>
        ) -> Result<Local> {
            let bytes = copy_range(thread, array, start, length)?;
            Request { loader, name, bytes, domain, source, ..Request::default() }.define(thread)?.mirror(thread)
        }

        fn defineClass2(
            thread, loader: Option<Local>, name: Option<Local>, buffer: Local, start: i32, length: i32,
            domain: Option<Local>, source: Option<Local>
        ) -> Result<Local> {
            let address = buffer.field("address").get(thread).long() + i64::from(start);
            // SAFETY: the library passes a direct buffer with its own position and remaining length.
            let bytes = unsafe { std::slice::from_raw_parts(address as *const u8, length as usize) }.to_vec().into();
            Request { loader, name, bytes, domain, source, ..Request::default() }.define(thread)?.mirror(thread)
        }

        fn findBootstrapClass(thread, name: Local) -> Result<Option<ClassRef>> {
            let name = internal_name(name);
            if descriptor::is_class_name(&name) { thread.try_load_class(vm().loaders.boot(), &name) } else { Ok(None) }
        }

        fn findLoadedClass0(thread, this: Local, name: Option<Local>) -> Result<Option<Local>> {
            let loader = vm().loaders.of(thread, Some(this));
            optional_mirror(thread, name.and_then(|name| loader.find_loaded(&internal_name(name))))
        }

        fn retrieveDirectives(thread) -> Result<Local> {
            let directives = thread.construct(thread.boot_class("java/lang/AssertionStatusDirectives")?, "()V", &[])?;
            let (classes, class_enabled) = assertion_rules(thread, |scope| match scope {
                AssertionScope::Class(name) => Some(name),
                AssertionScope::Package(_) => None,
            })?;
            let (packages, package_enabled) = assertion_rules(thread, |scope| match scope {
                AssertionScope::Package(name) => Some(name),
                AssertionScope::Class(_) => None,
            })?;
            directives.field("classes").set(classes);
            directives.field("classEnabled").set(class_enabled);
            directives.field("packages").set(packages);
            directives.field("packageEnabled").set(package_enabled);
            directives.field("deflt").set(library().settings.assertions.user_default);
            Ok(directives)
        }
    }

    "jdk/internal/misc/Unsafe" {
        fn defineClass0(
            thread, _this: Local, name: Option<Local>, array: Local, start: i32, length: i32, loader: Option<Local>,
            domain: Option<Local>
        ) -> Result<Local> {
            let bytes = copy_range(thread, array, start, length)?;
            Request { loader, name, bytes, domain, ..Request::default() }.define(thread)?.mirror(thread)
        }
    }

    "jdk/internal/jimage/NativeImageBuffer" {
        /// Spares the library from mapping the image a second time. It makes the buffer read-only.
        fn getNativeMap(thread, path: String) -> Result<Option<Local>> {
            let mapping = library().image.mapping_of(path.as_ref()).filter(|it| i32::try_from(it.len()).is_ok());
            mapping.map(|mapping| new_direct_buffer(thread, mapping.as_ptr() as usize, mapping.len() as i32)).transpose()
        }
    }

    "jdk/internal/loader/BootLoader" {
        fn getSystemPackageNames(thread) -> Result<Local> {
            let classes = packaged_boot_classes();
            let samples: BTreeMap<_, _> = classes.iter().map(|class| (class.package(), *class)).collect();
            string_array(thread, samples.into_iter().filter_map(|(package, class)| location_of(class).and(Some(package))))
        }

        fn getSystemPackageLocation(_, package: String) -> Result<Option<String>> {
            Ok(packaged_boot_classes().into_iter().find(|class| class.package() == package).and_then(location_of))
        }
    }
}
