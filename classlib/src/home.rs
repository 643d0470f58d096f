//! Cortado's own `java.home`: a folder of links into the real JDK, whose `bin/java` is Cortado.
//!
//! Tools start further VMs as `${java.home}/bin/java`, and those must be Cortado too. There is one folder for each pair
//! of executable and JDK. It appears whole, by a rename, and only under a folder that no other user can write to.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};

use cortado_runtime::{Exception, MethodRef, Result, Thread, Value};
use rustc_hash::FxBuildHasher;

use crate::jdk::Jdk;
use crate::{jni, library};

/// No place would take the folder. This is the fault of the last one.
#[derive(Debug, thiserror::Error)]
#[error("cannot make Cortado's java.home in {place}: {cause}. Set XDG_CACHE_HOME or TMPDIR to a folder of your own")]
pub struct HomeError {
    place: PathBuf,
    cause: io::Error,
}

/// Finds or makes the home for this executable and `jdk`: in the user's cache, or else among the temporary files.
pub fn dress(jdk: &Jdk) -> Result<PathBuf, HomeError> {
    let absolute = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    // `java.home` must be readable in every locale, and only ASCII is.
    let is_usable = |folder: &PathBuf| folder.as_os_str().is_ascii();
    if let Some(home) = cache.filter(is_usable).and_then(|cache| dress_in_cache(jdk, &cache).ok()) {
        return Ok(home);
    }
    let temporary = absolute("TMPDIR").filter(is_usable).unwrap_or_else(|| "/tmp".into());
    let place = temporary.join(format!("cortado-{}", user()));
    dress_in(jdk, &place).map_err(|cause| HomeError { place, cause })
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn dress_in_cache(jdk: &Jdk, cache: &Path) -> io::Result<PathBuf> {
    // Under `sudo`, the cache may be another user's, who could not remove what is left in it.
    if fs::metadata(cache).or_else(|_| fs::metadata(cache.parent().unwrap_or(cache)))?.uid() != user() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    make_folder(cache)?;
    dress_in(jdk, &cache.join("cortado"))
}

fn dress_in(jdk: &Jdk, place: &Path) -> io::Result<PathBuf> {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    make_folder(place)?;
    let metadata = fs::symlink_metadata(place)?;
    if !metadata.is_dir() || metadata.uid() != user() || metadata.mode() & WRITABLE_BY_OTHERS != 0 {
        return Err(io::Error::other("it is not a private folder"));
    }
    let executable = env::current_exe()?;
    let identity = FxBuildHasher.hash_one((executable.as_os_str(), jdk.home().as_os_str()));
    let home = place.join(format!("jdk-{}-{identity:016x}", jdk.feature_version()));
    if !home.exists() {
        let staged = tempfile::tempdir_in(place)?;
        complete(staged.path(), jdk, &executable)?;
        // This fails if another process has been quicker, and its folder is as good.
        let _ = fs::rename(staged.path(), &home);
    }
    // A cleaner may have taken links away, and an update of the JDK may call for more.
    complete(&home, jdk, &executable).map(|()| home)
}

/// Adds the links that `home` lacks.
fn complete(home: &Path, jdk: &Jdk, executable: &Path) -> io::Result<()> {
    make_folder(&home.join("bin"))?;
    for (folder, own) in [("", "bin"), ("bin", "java")] {
        // A runtime that is only a library has no `bin`.
        for entry in fs::read_dir(jdk.home().join(folder)).into_iter().flatten() {
            let entry = entry?;
            if entry.file_name() != own {
                link(&entry.path(), &home.join(folder).join(entry.file_name()))?;
            }
        }
    }
    link(executable, &home.join("bin/java"))
}

fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

fn link(target: &Path, name: &Path) -> io::Result<()> {
    let is_right = || fs::read_link(name).is_ok_and(|found| found == target);
    if is_right() {
        Ok(())
    } else {
        symlink(target, name).or_else(|error| if is_right() { Ok(()) } else { Err(error) })
    }
}

/// Whether the method starts child processes while `java.home` is the real JDK, and so needs [`fork_unless_java`].
pub(crate) fn needs_guard(method: MethodRef) -> bool {
    library().home.is_err() && &*method.class.name == "java/lang/ProcessImpl" && method.name() == "forkAndExec"
}

/// Starts a child process, unless that would be the JDK's own VM in Cortado's place.
pub(crate) fn fork_unless_java(thread: &Thread, method: MethodRef, args: &[Value]) -> Result<Value> {
    const PROGRAM: usize = 3;
    let program = thread.non_null(args[PROGRAM].reference())?.with_elements(thread, |bytes: &mut [u8]| bytes.to_vec());
    let program = Path::new(OsStr::from_bytes(program.strip_suffix(b"\0").unwrap_or(&program)));
    match &library().home {
        Err(error) if program == library().jdk.java() => {
            Err(thread.throw(Exception::Named("java/io/IOException"), error))
        }
        _ => jni::link(thread, method)?(thread, method, args),
    }
}
