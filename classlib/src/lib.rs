//! Hosts the class library of an installed OpenJDK.
//!
//! [`OpenJdk`] answers the runtime's questions about the library. [`boot`] starts the library, and [`launch`] runs a
//! program on it.

mod arch;
pub mod assertions;
mod boot;
pub mod boot_path;
mod builtin;
mod diagnostics;
mod dialect;
mod fields;
pub mod home;
mod invoke;
pub mod jdk;
pub mod jimage;
mod jni;
pub mod launch;
mod missing_features;
mod properties;
mod reflect;
pub mod reports;
mod settings;
mod snapshot;
mod threads;

use std::path::PathBuf;
use std::sync::OnceLock;

pub use boot::boot;
use boot_path::BootPath;
use cortado_runtime::class::Hints;
use cortado_runtime::host::{Activity, Adapter, BootClass, ClassLibrary, NativeBody};
use cortado_runtime::{ClassRef, Local, MethodRef, PoolIndex, Result, Thread, Value, fatal, vm};
use dialect::Dialect;
use home::HomeError;
use jdk::Jdk;
use jimage::{ImageError, JImage};
pub use settings::{Settings, Tuning};
pub use snapshot::list::touched_methods;

static LIBRARY: OnceLock<OpenJdk> = OnceLock::new();

/// The process's class library.
pub(crate) fn library() -> &'static OpenJdk {
    LIBRARY.get().expect("the library has been opened")
}

pub struct OpenJdk {
    pub(crate) jdk: Jdk,
    pub(crate) dialect: &'static Dialect,
    /// Without a home of its own, Cortado gives the JDK's as `java.home`.
    pub(crate) home: Result<PathBuf, HomeError>,
    pub(crate) image: JImage,
    pub(crate) boot_path: BootPath,
    pub(crate) settings: Settings,
}

impl OpenJdk {
    /// Opens the library of a JDK. A process has one library: the first that is opened.
    pub fn open(jdk: Jdk, settings: Settings) -> Result<&'static Self, ImageError> {
        let image = JImage::open(&jdk.runtime_image())?;
        let dialect = Dialect::of(jdk.feature_version()).expect("a Jdk is of a supported version");
        let boot_path = BootPath::of(&settings.properties);
        Ok(LIBRARY.get_or_init(|| Self { home: home::dress(&jdk), jdk, dialect, image, boot_path, settings }))
    }
}

/// Whether the method only loads `libjimage`, whose one native method is built in. That would bring in C++'s library.
fn is_needless(method: MethodRef) -> bool {
    &*method.class.name == "jdk/internal/jimage/NativeImageBuffer"
        && method.class.loader.is_boot()
        && method.name() == "<clinit>"
}

impl ClassLibrary for OpenJdk {
    fn find_boot_class(&self, name: &str) -> Option<BootClass> {
        let module = vm().loaders.boot().module_of(name.rsplit_once('/').map_or("", |(package, _)| package));
        let file = || format!("{name}.class");
        if self.boot_path.has_entries_for(module.name())
            && let Some((bytes, _)) = self.boot_path.find(module.name(), &file())
        {
            return Some(BootClass::Bytes(bytes.into()));
        }
        let module = module.name()?;
        snapshot::classes::find(module, name).or_else(|| {
            let place = self.image.place_of(module, file()).transpose()?;
            Some(BootClass::Bytes(place.and_then(|place| self.image.read(place)).unwrap_or_else(|error| fatal(error))))
        })
    }

    fn initialize_mirror(&self, thread: &Thread, class: ClassRef, mirror: Local) -> Result<()> {
        reflect::class::initialize_mirror(thread, class, mirror)
    }

    fn link_native(&self, thread: &Thread, method: MethodRef) -> Result<NativeBody> {
        match builtin::find(method) {
            Some(_) if snapshot::modules::records(method) => Ok(NativeBody::Rust(snapshot::modules::record_and_call)),
            Some(builtin) => Ok(NativeBody::Rust(builtin)),
            None if is_needless(method) => Ok(NativeBody::Rust(|_, _, _| Ok(Value::Void))),
            None if home::needs_guard(method) => Ok(NativeBody::Rust(home::fork_unless_java)),
            None => missing_features::check_native(thread, method)
                .and_then(|()| jni::link(thread, method))
                .map(NativeBody::Jni),
        }
    }

    fn jni_env(&self) -> usize {
        jni::env() as usize
    }

    fn replaces(&self, method: MethodRef) -> bool {
        // The one method of the library that takes a static field's base to be its class.
        (&*method.class.name == "java/lang/invoke/VarHandles" && builtin::find(method).is_some()) || is_needless(method)
    }

    fn implied_hints(&self, method: MethodRef) -> Hints {
        let mut hints = Hints::empty();
        hints.set(Hints::OBSERVED, reflect::access_control::is_privileged_frame(method));
        hints.set(Hints::GO_BETWEEN, reflect::callers::passes_on_reflective_calls(method));
        hints
    }

    fn conflicting_defaults_are_abstract(&self) -> bool {
        self.dialect.conflicting_defaults_are_abstract
    }

    fn register_finalizer(&self, thread: &Thread, object: Local) -> Result<()> {
        builtin::register_finalizer(thread, object)
    }

    fn note_activity(&self, thread: &Thread, activity: Activity) {
        threads::note_activity(thread, activity);
    }

    fn compute_constant(&self, thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Value> {
        invoke::compute_constant(thread, class, index)
    }

    fn link_call_site(&self, thread: &Thread, class: ClassRef, index: PoolIndex) -> Result<Adapter> {
        invoke::link_call_site(thread, class, index)
    }

    fn link_polymorphic(
        &self,
        thread: &Thread,
        class: ClassRef,
        method: MethodRef,
        descriptor: &str,
    ) -> Result<Adapter> {
        invoke::link_polymorphic(thread, class, method, descriptor)
    }
}
