//! The system properties that the VM and the command line supply. The library adds the platform's.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use cortado_runtime::{Local, Result, Thread, vm};

use crate::builtin::natives;
use crate::reflect::array_of;
use crate::{OpenJdk, jni, library};

/// Where the distributions put JNI libraries.
fn library_path() -> OsString {
    let multiarch = format!("{}-linux-gnu", env::consts::ARCH);
    let standard = format!(
        "/usr/java/packages/lib:/usr/lib/{multiarch}/jni:/lib/{multiarch}:/usr/lib/{multiarch}:\
         /usr/lib/jni:/lib:/usr/lib"
    );
    env::var_os("LD_LIBRARY_PATH").into_iter().chain([standard.into()]).collect::<Vec<_>>().join(":".as_ref())
}

impl OpenJdk {
    /// A later entry overrides an earlier one with the same key.
    fn properties(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let own: [(&str, OsString); 11] = [
            ("java.home", self.home.as_deref().unwrap_or(self.jdk.home()).into()),
            ("sun.boot.library.path", self.jdk.home().join("lib").into()),
            ("java.library.path", library_path()),
            ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
            ("java.vm.specification.vendor", "Oracle Corporation".into()),
            ("java.vm.specification.version", self.jdk.feature_version().to_string().into()),
            // Tools take `OpenJDK` in the name to mean that the VM understands OpenJDK's options.
            ("java.vm.name", "Cortado 64-Bit VM for OpenJDK".into()),
            ("java.vm.vendor", "Cortado".into()),
            ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
            ("java.vm.info", self.settings.execution_mode.into()),
            ("jdk.debug", "release".into()),
        ];
        // Without this one, the library has no `CompilationMXBean`.
        let compiler = vm().compiler.map(|_| ("sun.management.compiler", "Cortado JIT".into()));
        own.into_iter()
            .chain(compiler)
            .map(|(key, value)| (key.into(), value))
            .chain(self.settings.properties.iter().cloned())
    }
}

/// A `String[]` of words from the command line or the environment.
pub(crate) fn platform_strings(thread: &Thread, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Local> {
    let strings = words.into_iter().map(|word| jni::platform_string(thread, word.as_ref().as_bytes()));
    array_of(thread, vm().known().string, strings)
}

natives! {
    "jdk/internal/misc/VM" {
        fn getRuntimeArguments(thread) -> Result<Local> {
            platform_strings(thread, &library().settings.vm_arguments)
        }
    }

    "jdk/internal/util/SystemProps$Raw" {
        fn vmProperties(thread) -> Result<Local> {
            platform_strings(thread, library().properties().flat_map(|(key, value)| [key, value]))
        }
    }
}
