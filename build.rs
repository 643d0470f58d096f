//! Makes the executable stand in for `libjvm.so`, which the JDK's native libraries link against.

use std::path::PathBuf;
use std::{env, fs, io};

const EXPORTS: [&str; 3] = ["JVM_*", "JNI_*", "jio_*"];

fn main() -> io::Result<()> {
    let script = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("libjvm.map");
    fs::write(&script, format!("SUNWprivate_1.1 {{ global: {}; }};\n", EXPORTS.join("; ")))?;
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    println!("cargo::rustc-link-arg-bins=-Wl,--version-script={}", script.display());
    for pattern in EXPORTS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
