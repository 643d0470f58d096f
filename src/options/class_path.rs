//! Expands the wildcards of a class path, which the JDK's class loaders do not know.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Replaces each entry `folder/*` by the jars in that folder. As with `java`, they come in the folder's own order,
/// and an entry that matches nothing stays as it is.
pub fn expand_wildcards(class_path: &OsStr) -> OsString {
    let mut entries = Vec::new();
    for entry in class_path.as_bytes().split(|&byte| byte == b':').map(OsStr::from_bytes) {
        let jars = jars_matching(entry).filter(|jars| !jars.is_empty());
        entries.extend(jars.unwrap_or_else(|| vec![entry.into()]));
    }
    entries.join(OsStr::new(":"))
}

fn jars_matching(entry: &OsStr) -> Option<Vec<OsString>> {
    let folder = entry.as_bytes().strip_suffix(b"*").filter(|folder| folder.is_empty() || folder.ends_with(b"/"))?;
    if Path::new(entry).exists() {
        return None;
    }
    let folder = Path::new(OsStr::from_bytes(folder));
    let names = fs::read_dir(Path::new(".").join(folder)).ok()?.flatten().map(|file| file.file_name());
    let is_jar = |name: &[u8]| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':');
    Some(names.filter(|name| is_jar(name.as_bytes())).map(|name| folder.join(name).into()).collect())
}
