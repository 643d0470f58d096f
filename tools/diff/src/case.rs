//! Conformance cases: finding them and compiling them.
//!
//! A case is a folder with a `Main.java`. To make linkage fail, it can change its classes after they have been
//! compiled: sources in `v2/` are compiled over them, and the class files listed in `delete` are removed. `flags`
//! holds VM options. ASM, and the sources in a `support` folder beside the case, are there for it to use.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use cortado_harness::{HarnessError, Javac};

use crate::{DiffError, Subject};

/// The project's own cases, in the checkout that this crate was built from.
pub const BUNDLED_CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/cases");

const ASM_JAR: &str = "/usr/share/java/asm.jar";

#[derive(Clone, Debug)]
pub struct Case {
    folder: PathBuf,
}

impl Case {
    /// The case at `path`, or else the cases directly inside it, by name. There is at least one.
    pub fn discover(path: &Path) -> Result<Vec<Case>, DiffError> {
        let is_case = |folder: &PathBuf| folder.join("Main.java").is_file();
        let root = fs::canonicalize(path).map_err(at(path))?;
        if is_case(&root) {
            return Ok(vec![Case { folder: root }]);
        }
        let entries = fs::read_dir(root).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut folders: Vec<PathBuf> = entries.map_err(at(path))?;
        folders.retain(is_case);
        folders.sort();
        if folders.is_empty() {
            return Err(DiffError::NoCases(path.into()));
        }
        Ok(folders.into_iter().map(|folder| Case { folder }).collect())
    }

    /// The name of the case's folder.
    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().display().to_string()
    }

    /// Compiles the case into the folder `classes`, in which the resulting subject also runs.
    pub fn compile(&self, javac: &Javac, classes: &Path) -> Result<Subject, DiffError> {
        let classes = fs::create_dir_all(classes).and_then(|()| fs::canonicalize(classes)).map_err(at(classes))?;
        let separator = OsStr::new(":");
        let class_path = [classes.as_os_str(), ASM_JAR.as_ref()].join(separator);
        let with_support = [class_path.clone(), self.folder.with_file_name("support").into()].join(separator);

        let second_version = self.folder.join("v2");
        javac.compile(&self.folder, Some(&second_version), &with_support, &classes).map_err(blame_missing_asm)?;
        if second_version.is_dir() {
            javac.compile(&second_version, None, &with_support, &classes).map_err(blame_missing_asm)?;
        }
        for name in self.words_of("delete")? {
            remove_within(&classes, name.as_ref()).map_err(at(name.as_ref()))?;
        }

        let mut arguments = self.words_of("flags")?;
        arguments.extend(["-cp".into(), class_path, "Main".into()]);
        Ok(Subject { arguments, folder: Some(classes) })
    }

    /// The words of one of the case's optional files.
    fn words_of(&self, file: &str) -> Result<Vec<OsString>, DiffError> {
        let path = self.folder.join(file);
        match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            text => Ok(text.map_err(at(&path))?.split_whitespace().map(OsString::from).collect()),
        }
    }
}

fn remove_within(folder: &Path, file: &Path) -> io::Result<()> {
    if !file.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::Error::other("it is not one of the case's class files"));
    }
    fs::remove_file(folder.join(file))
}

fn blame_missing_asm(error: HarnessError) -> DiffError {
    let mentions_asm = matches!(&error, HarnessError::Compile { diagnostics, .. } if diagnostics.contains("objectweb"));
    if mentions_asm && !Path::new(ASM_JAR).exists() { DiffError::NoAsm(ASM_JAR) } else { error.into() }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> DiffError {
    move |cause| DiffError::File { path: path.into(), cause }
}
