//! The snapshot's files, beside Cortado's `java.home` in a folder that only its user can write to.
//!
//! A file appears whole, by a rename, and is never changed afterwards. Any fault in reading or writing one only means
//! that the run does without.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bytes::Bytes;
use memmap2::Mmap;

use crate::library;

/// Each pair of executable and JDK has a snapshot. The oldest beyond this many are removed.
const MAX_SNAPSHOTS: usize = 16;
/// Many times the size of any real contents that are read whole.
const MAX_SIZE: u64 = 16 << 20;

/// Tells this build of Cortado, and this JDK's classes, from any others at the same paths.
static KEY: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    Some(identity("/proc/self/exe".as_ref())?.chain(identity(&library().jdk.runtime_image())?).collect())
});

fn identity(file: &Path) -> Option<impl Iterator<Item = u8> + use<>> {
    let file = fs::metadata(file).ok()?;
    let numbers = [file.ino(), file.size(), file.ctime() as u64, file.ctime_nsec() as u64];
    Some(numbers.into_iter().flat_map(u64::to_le_bytes))
}

/// One of the files.
pub(super) struct Store {
    path: PathBuf,
    extension: &'static str,
    key: &'static [u8],
}

impl Store {
    /// Gives `None` if this run is to do without a snapshot.
    pub fn find(extension: &'static str) -> Option<Self> {
        let home = library().home.as_ref().ok().filter(|_| !library().settings.without_snapshot)?;
        Some(Self { path: home.with_extension(extension), extension, key: KEY.as_deref()? })
    }

    /// Puts the key before `contents`, and a checksum of both behind.
    pub fn seal(&self, contents: &[u8]) -> Vec<u8> {
        let checksum = crc32fast::hash(&[self.key, contents].concat());
        [self.key, contents, &checksum.to_le_bytes()].concat()
    }

    /// The file and its size.
    pub fn open(&self) -> Option<(File, u64)> {
        // Opening a pipe would wait for ever.
        fs::metadata(&self.path).ok().filter(|file| file.is_file())?;
        let file = File::open(&self.path).ok()?;
        let size = file.metadata().ok()?.size();
        Some((file, size))
    }

    /// The contents of a file that is sealed as a whole.
    pub fn read(&self) -> Option<Bytes> {
        let (file, _) = self.open().filter(|&(_, size)| size <= MAX_SIZE)?;
        // SAFETY: the file is never changed.
        self.unseal(Bytes::from_owner(unsafe { Mmap::map(&file) }.ok()?))
    }

    /// The sealed contents, of a known size, with which a file starts.
    pub fn read_start(&self, file: &File, size: usize) -> Option<Bytes> {
        let mut sealed = vec![0; self.key.len() + size + size_of::<u32>()];
        file.read_exact_at(&mut sealed, 0).ok()?;
        self.unseal(sealed.into())
    }

    fn unseal(&self, sealed: Bytes) -> Option<Bytes> {
        let (checked, checksum) = sealed.split_last_chunk()?;
        let contents = checked.strip_prefix(self.key)?;
        (crc32fast::hash(checked) == u32::from_le_bytes(*checksum)).then(|| sealed.slice_ref(contents))
    }

    /// Replaces the file with what `fill` writes. Where no file can be made, `fill` is not called.
    pub fn write(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) {
        let write = |folder| -> io::Result<()> {
            let mut file = tempfile::Builder::new().suffix(&format!(".{}", self.extension)).tempfile_in(folder)?;
            fill(file.as_file_mut())?;
            file.persist(&self.path)?;
            self.evict(folder)
        };
        let _ = self.path.parent().map(write);
    }

    /// Leaves it to the next run to make the file again.
    pub fn discard(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// Also takes away, in time, what a killed process has left half written.
    fn evict(&self, folder: &Path) -> io::Result<()> {
        let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == self.extension)).collect();
        files.sort_by_cached_key(|path| std::cmp::Reverse(fs::metadata(path).and_then(|file| file.modified()).ok()));
        files.iter().skip(MAX_SNAPSHOTS).try_for_each(fs::remove_file)
    }
}
