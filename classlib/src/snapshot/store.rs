//! The snapshot's file, beside Cortado's `java.home` in a folder that only its user can write to.
//!
//! It is a key, the contents, and a checksum of both. It appears whole, by a rename. Any fault in reading or writing
//! it only means that the run does without.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::library;

const EXTENSION: &str = "snapshot";
/// Each pair of executable and JDK has a snapshot. The oldest beyond this many are removed.
const MAX_SNAPSHOTS: usize = 16;
/// Many times the size of a real one.
const MAX_SIZE: u64 = 16 << 20;

pub(super) struct Store {
    path: PathBuf,
    /// Tells this build of Cortado, and this JDK's classes, from any others at the same paths.
    key: Vec<u8>,
}

fn identity(file: &Path) -> Option<impl Iterator<Item = u8>> {
    let file = fs::metadata(file).ok()?;
    let numbers = [file.ino(), file.size(), file.ctime() as u64, file.ctime_nsec() as u64];
    Some(numbers.into_iter().flat_map(u64::to_le_bytes))
}

impl Store {
    pub fn find() -> Option<Self> {
        let key = identity("/proc/self/exe".as_ref())?.chain(identity(&library().jdk.runtime_image())?).collect();
        Some(Self { path: library().home.as_ref().ok()?.with_extension(EXTENSION), key })
    }

    pub fn read(&self) -> Option<bytes::Bytes> {
        fs::metadata(&self.path).ok().filter(|file| file.is_file() && file.size() <= MAX_SIZE)?;
        let file = bytes::Bytes::from(fs::read(&self.path).ok()?);
        let (checked, checksum) = file.split_last_chunk()?;
        let contents = checked.strip_prefix(&self.key[..])?;
        (crc32fast::hash(checked) == u32::from_le_bytes(*checksum)).then(|| file.slice_ref(contents))
    }

    pub fn write(&self, contents: &[u8]) {
        let write = |folder| -> io::Result<()> {
            let checked = [&self.key, contents].concat();
            let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
            file.write_all(&checked)?;
            file.write_all(&crc32fast::hash(&checked).to_le_bytes())?;
            file.persist(&self.path)?;
            evict(folder)
        };
        let _ = self.path.parent().map(write);
    }
}

/// Also takes away, in time, what a killed process has left half written.
fn evict(folder: &Path) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut snapshots: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION)).collect();
    snapshots.sort_by_cached_key(|path| std::cmp::Reverse(fs::metadata(path).and_then(|file| file.modified()).ok()));
    snapshots.iter().skip(MAX_SNAPSHOTS).try_for_each(fs::remove_file)
}
