//! The features of the JDK that Cortado does not have. Each fails at its first use, with a message that names it.

use cortado_runtime::{Exception, MethodRef, Result, Thread, fatal};

use crate::dialect::dialect;
use crate::fields::field;
use crate::{launch, library};

/// The features that need native code, each with the beginnings of the names of the classes that declare it.
const MISSING: &[(&str, &[&str])] = &[
    ("JVMTI and agents", &["sun/instrument/"]),
    ("the Flight Recorder", &["jdk/jfr/"]),
    ("the attach API", &["sun/tools/attach/"]),
    ("JVMCI", &["jdk/vm/ci/"]),
    ("foreign-function calls", &["jdk/internal/foreign/abi/", "jdk/internal/invoke/NativeEntryPoint"]),
    ("desktop graphics", &["sun/awt/X11"]),
];

/// Throws if a native method of the JDK belongs to a missing feature.
pub(crate) fn check_native(thread: &Thread, method: MethodRef) -> Result<()> {
    let class = method.class;
    let declares = |prefixes: &[&str]| prefixes.iter().any(|prefix| class.name.starts_with(prefix));
    match MISSING.iter().find(|(_, prefixes)| class.module.name().is_some() && declares(prefixes)) {
        Some((feature, _)) => {
            let message = format!("Cortado does not support {feature}");
            launch::note_cause(&message);
            Err(thread.throw(Exception::UnsupportedOperation, message))
        }
        None => Ok(()),
    }
}

/// Ends the process if the command line asks for a Security Manager. `allow` passes, since scripts give it in case.
pub(crate) fn check_properties() {
    let setting = library().settings.properties.iter().rfind(|(key, _)| key == "java.security.manager");
    if setting.is_some_and(|(_, value)| value != "allow" && value != "disallow") {
        fatal("Cortado does not support the Security Manager. Remove -Djava.security.manager, or use the JDK's java");
    }
}

/// Makes `System.setSecurityManager` throw. The VM's own shortcuts, such as its linkers for lambdas, ask no manager.
pub(crate) fn forbid_security_manager(thread: &Thread) -> Result<()> {
    const NEVER: i32 = 1;
    if dialect().has_security_manager {
        field(thread.boot_class("java/lang/System")?, "allowSecurityManager").static_place().set(NEVER);
    }
    Ok(())
}
