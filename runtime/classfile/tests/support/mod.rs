//! Makes class files for tests, by hand or with `javac`.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod assembler;

use std::path::{Path, PathBuf};
use std::process::Command;

use cortado_classfile::ClassFile;

pub fn test_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// Compiles a source file into a folder with the `javac` on the path.
pub fn javac(source: &Path, into: &Path) {
    let status = Command::new("javac")
        .args(["-J-XX:TieredStopAtLevel=1", "-g", "-parameters", "--release", "17", "-encoding", "UTF-8", "-d"])
        .args([into, source])
        .status()
        .expect("the tests need a JDK on the path");
    assert!(status.success(), "javac refused {}", source.display());
}

/// The class files of a source file in the crate's `tests` folder.
pub fn class_files(file: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    javac(&test_file(file), folder.path());
    folder.path().read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect()
}

/// The same, parsed and in order of name.
pub fn compile(file: &str) -> Vec<ClassFile> {
    let mut classes: Vec<_> =
        class_files(file).into_iter().map(|bytes| ClassFile::parse(bytes.into()).unwrap()).collect();
    classes.sort_by(|a, b| a.name().cmp(b.name()));
    classes
}
