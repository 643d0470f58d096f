//! Where the boot loader looks besides the JDK's image: in a module's `--patch-module` path before it, and in
//! `-Xbootclasspath/a` for the packages of no module.
//!
//! Classes may be needed from a jar before any Java code can run, so the JDK's `libzip` reads them.

use std::ffi::{CString, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, ptr};

use libloading::Library;

use crate::library;

/// The property through which the library, too, learns of `-Xbootclasspath/a`.
pub const APPENDED: &str = "jdk.boot.class.path.append";

pub(crate) struct BootPath(Vec<Entry>);

/// A folder or a jar. One that cannot be read holds nothing.
struct Entry {
    module: Option<String>,
    path: PathBuf,
    archive: OnceLock<Option<Archive>>,
}

impl BootPath {
    pub fn of(properties: &[(OsString, OsString)]) -> Self {
        let mut entries = Vec::new();
        for (key, value) in properties {
            let mut parts = value.as_bytes().splitn(2, |&byte| byte == b'=');
            let (module, paths) = match (parts.next(), parts.next()) {
                _ if key == APPENDED => (None, value.as_os_str()),
                (Some(module), Some(paths)) if key.as_bytes().starts_with(b"jdk.module.patch.") => {
                    (Some(String::from_utf8_lossy(module).into_owned()), OsStr::from_bytes(paths))
                }
                _ => continue,
            };
            let paths = env::split_paths(paths).filter(|path| !path.as_os_str().is_empty());
            entries.extend(paths.map(|path| Entry { module: module.clone(), path, archive: OnceLock::new() }));
        }
        Self(entries)
    }

    pub fn has_entries_for(&self, module: Option<&str>) -> bool {
        self.0.iter().any(|entry| entry.module.as_deref() == module)
    }

    /// A file of a module, or of the unnamed one, and the folder or jar that has it.
    pub fn find(&self, module: Option<&str>, file: &str) -> Option<(Vec<u8>, &Path)> {
        let mut entries = self.0.iter().filter(|entry| entry.module.as_deref() == module);
        entries.find_map(|entry| Some((entry.read(file)?, &*entry.path)))
    }
}

impl Entry {
    fn read(&self, file: &str) -> Option<Vec<u8>> {
        match self.archive.get_or_init(|| Archive::open(&self.path)) {
            Some(archive) => archive.read(file),
            None => fs::read(self.path.join(file)).ok(),
        }
    }
}

type Open = unsafe extern "C" fn(path: *const c_char, error: *mut *mut c_char) -> *mut c_void;
type FindEntry =
    unsafe extern "C" fn(zip: usize, name: *const c_char, size: &mut i32, name_length: &mut i32) -> *mut c_void;
/// Also frees the entry.
type ReadEntry = unsafe extern "C" fn(zip: usize, entry: *mut c_void, contents: *mut u8, name: *mut u8) -> u8;

struct Archive {
    libzip: Library,
    handle: usize,
}

impl Archive {
    fn open(path: &Path) -> Option<Self> {
        let path = CString::new(path.is_file().then_some(path)?.as_os_str().as_bytes()).ok()?;
        // SAFETY: the library is the JDK's, and this is the function's signature in each supported version.
        unsafe {
            let libzip = Library::new(library().jdk.home().join("lib/libzip.so")).ok()?;
            let handle = libzip.get::<Open>("ZIP_Open").ok()?(path.as_ptr(), &mut ptr::null_mut());
            (!handle.is_null()).then(|| Self { libzip, handle: handle as usize })
        }
    }

    fn read(&self, file: &str) -> Option<Vec<u8>> {
        let (name, mut size, mut name_length) = (CString::new(file).ok()?, 0, 0);
        // SAFETY: as above. The library locks the archive itself, and the buffers have the sizes that it has given.
        unsafe {
            let find = self.libzip.get::<FindEntry>("ZIP_FindEntry").ok()?;
            let read = self.libzip.get::<ReadEntry>("ZIP_ReadEntry").ok()?;
            let entry = ptr::NonNull::new(find(self.handle, name.as_ptr(), &mut size, &mut name_length))?;
            let mut contents = vec![0; usize::try_from(size).ok()?];
            let mut stored_name = vec![0; usize::try_from(name_length).ok()? + 1];
            (read(self.handle, entry.as_ptr(), contents.as_mut_ptr(), stored_name.as_mut_ptr()) != 0)
                .then_some(contents)
        }
    }
}
