//! Finds the installed JDK whose class library Cortado runs.
//!
//! A [`Jdk`] always names a real JDK of a supported version, never a folder that only dresses Cortado as one: its
//! `java` can serve as the reference that Cortado is compared with.

use std::env::consts::ARCH;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io, iter};

use cortado_classfile::{Release, Version};

use crate::dialect::{DIALECTS, Dialect};

const LAUNCHER: &str = "bin/java";
const RUNTIME_IMAGE: &str = "lib/modules";

/// An installed JDK of a supported version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    home: PathBuf,
    version: String,
    feature_version: u32,
}

/// What pointed at a JDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JdkOrigin {
    Option,
    Launcher,
    JavaHome,
    SearchPath,
}

impl fmt::Display for JdkOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Option => "--jdk",
            Self::Launcher => "the path that Cortado was started by",
            Self::JavaHome => "JAVA_HOME",
            Self::SearchPath => "the java on PATH",
        })
    }
}

/// Why there is no JDK to run on. Each message ends with the cure.
#[derive(Debug, thiserror::Error)]
pub enum JdkError {
    #[error("no JDK found: JAVA_HOME is not set and no JDK's java is on PATH. {Cure}")]
    NotFound,
    #[error("{home} (from {origin}) is not a JDK's home: cannot read {file}: {cause}. {Cure}")]
    NotAJdk { home: PathBuf, origin: JdkOrigin, file: PathBuf, cause: io::Error },
    #[error("{home} (from {origin}) has no valid JAVA_VERSION in its release file. {Cure}")]
    NoVersion { home: PathBuf, origin: JdkOrigin },
    #[error("{home} (from {origin}) is JDK {feature_version}, which Cortado does not support. {Cure}")]
    Unsupported { home: PathBuf, origin: JdkOrigin, feature_version: u32 },
    #[error("{home} (from {origin}) is a JDK for {machine}, and this Cortado is for {ARCH}. {Cure}")]
    OtherMachine { home: PathBuf, origin: JdkOrigin, machine: String },
}

/// The advice that every [`JdkError`] ends with.
struct Cure;

impl fmt::Display for Cure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [older @ .., newest] = DIALECTS.map(|dialect| dialect.feature_version.to_string());
        write!(
            f,
            "Name the home of an OpenJDK {} or {newest} with --jdk or JAVA_HOME (on Debian and Ubuntu: apt-get \
             install default-jdk-headless)",
            older.join(", ")
        )
    }
}

impl Jdk {
    /// Takes the JDK that `explicit` (the value of `--jdk`) names, else the one as whose `bin/java` Cortado was
    /// started, else `JAVA_HOME`'s, else that of the first `java` on `PATH` that is not Cortado. A place that is given
    /// but unusable is an error: the search does not go on.
    pub fn find(explicit: Option<&Path>) -> Result<Jdk, JdkError> {
        if let Some(home) = launching_home().filter(|_| explicit.is_none()) {
            return Self::open(&home, JdkOrigin::Launcher);
        }
        Self::search(explicit, env::var_os("JAVA_HOME").as_deref(), env::var_os("PATH").as_deref())
    }

    fn search(explicit: Option<&Path>, java_home: Option<&OsStr>, path: Option<&OsStr>) -> Result<Jdk, JdkError> {
        if let Some(home) = explicit {
            return Self::open(home, JdkOrigin::Option);
        }
        if let Some(home) = java_home.filter(|home| !home.is_empty()) {
            return Self::open(Path::new(home), JdkOrigin::JavaHome);
        }
        let home = path
            .into_iter()
            .flat_map(env::split_paths)
            .map(|folder| folder.join("java"))
            .filter(|java| is_executable(java) && !is_cortado(java))
            .find_map(|java| home_around(&java));
        Self::open(&home.ok_or(JdkError::NotFound)?, JdkOrigin::SearchPath)
    }

    fn open(given: &Path, origin: JdkOrigin) -> Result<Jdk, JdkError> {
        let unreadable = |file: PathBuf| move |cause| JdkError::NotAJdk { home: given.into(), origin, file, cause };
        let mut home = fs::canonicalize(given).map_err(unreadable(given.into()))?;
        if is_cortado(&home.join(LAUNCHER)) || home.join("lib").is_symlink() && home.join("release").is_symlink() {
            // The folder dresses this or another Cortado as a JDK, with links into the real one.
            home = home_around(&home.join(RUNTIME_IMAGE)).unwrap_or(home);
        }

        let release = fs::read_to_string(home.join("release")).map_err(unreadable("release".into()))?;
        let Some((version, feature_version)) = parse_release(&release) else {
            return Err(JdkError::NoVersion { home, origin });
        };
        if Dialect::of(feature_version).is_none() {
            return Err(JdkError::Unsupported { home, origin, feature_version });
        }
        // Some builds call x86-64 by Debian's name for it.
        let machine = release_entry(&release, "OS_ARCH").map(|name| name.replace("amd64", "x86_64"));
        if let Some(machine) = machine.filter(|machine| machine != ARCH) {
            return Err(JdkError::OtherMachine { home, origin, machine });
        }
        fs::metadata(home.join(RUNTIME_IMAGE)).map_err(unreadable(RUNTIME_IMAGE.into()))?;
        Ok(Jdk { home, version: version.into(), feature_version })
    }

    /// The JDK's folder: absolute, and free of symbolic links.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The whole version, such as `17.0.9`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The first number of the version, such as 17.
    pub fn feature_version(&self) -> u32 {
        self.feature_version
    }

    /// The class files that this JDK runs.
    pub fn release(&self, preview: bool) -> Release {
        Release { major: Version::JAVA_1 - 1 + self.feature_version as u16, preview }
    }

    /// The JDK's own launcher.
    pub fn java(&self) -> PathBuf {
        self.home.join(LAUNCHER)
    }

    /// The JDK's compiler. A bare runtime has no such file.
    pub fn javac(&self) -> PathBuf {
        self.home.join("bin/javac")
    }

    /// The jimage that holds the class library.
    pub fn runtime_image(&self) -> PathBuf {
        self.home.join(RUNTIME_IMAGE)
    }
}

fn release_entry<'a>(release: &'a str, key: &str) -> Option<&'a str> {
    Some(release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?.trim().trim_matches('"'))
}

/// The version in a `release` file, and its feature number.
fn parse_release(release: &str) -> Option<(&str, u32)> {
    let version = release_entry(release, "JAVA_VERSION")?;
    // Up to JDK 8 the feature number came second, as in 1.8.0.
    let numbers = version.strip_prefix("1.").unwrap_or(version);
    let feature = numbers.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    Some((version, feature))
}

/// The home that really holds `file`, which lies one folder deep in it.
fn home_around(file: &Path) -> Option<PathBuf> {
    fs::canonicalize(file).ok()?.ancestors().nth(2).map(Path::to_path_buf)
}

/// The home whose `bin/java` this process was started as, directly or through further links.
fn launching_home() -> Option<PathBuf> {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    // SAFETY: the entry is 0, or the address of the C string that was passed to `execve`.
    let started = unsafe { CStr::from_ptr((libc::getauxval(libc::AT_EXECFN) as *const c_char).as_ref()?) };
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let paths = iter::successors(Some(OsStr::from_bytes(started.to_bytes()).into()), follow).take(MAX_LINKS);
    let folders = paths.filter(|path| path.ends_with("java")).filter_map(|java| Some(java.parent()?.join("..")));
    { folders }.find(|home| home.join(RUNTIME_IMAGE).is_file())
}

fn is_executable(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Whether `java` is the running executable, or a link to another installation of Cortado.
fn is_cortado(java: &Path) -> bool {
    let identity = |file: &Path| fs::metadata(file).ok().map(|metadata| (metadata.dev(), metadata.ino()));
    identity(java).is_some_and(|java| Some(java) == identity(Path::new("/proc/self/exe")))
        || fs::read_link(java).is_ok() && fs::canonicalize(java).is_ok_and(|target| target.ends_with("cortado"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;

    /// The empty shell of a JDK.
    fn install(version: &str) -> TempDir {
        let home = TempDir::new().unwrap();
        for file in [LAUNCHER, RUNTIME_IMAGE].map(|file| home.path().join(file)) {
            fs::create_dir(file.parent().unwrap()).unwrap();
            fs::write(&file, "").unwrap();
            fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        fs::write(home.path().join("release"), format!("OS_NAME=\"Linux\"\nJAVA_VERSION=\"{version}\"\n")).unwrap();
        home
    }

    fn folder_with_java(target: &Path) -> TempDir {
        let folder = TempDir::new().unwrap();
        symlink(target, folder.path().join("java")).unwrap();
        folder
    }

    #[test]
    fn the_option_precedes_java_home_which_precedes_the_path() {
        let (first, second, third) = (install("17.0.1"), install("17.0.2"), install("17.0.3"));
        let bin = folder_with_java(&third.path().join(LAUNCHER));
        let version = |explicit, home| Jdk::search(explicit, home, Some(bin.path().as_os_str())).unwrap().version;
        assert_eq!(version(Some(first.path()), Some(second.path().as_os_str())), "17.0.1");
        assert_eq!(version(None, Some(second.path().as_os_str())), "17.0.2");
        assert_eq!(version(None, Some(OsStr::new(""))), "17.0.3");
    }

    #[test]
    fn cortado_on_the_path_is_skipped() {
        let real = install("17");
        let own = folder_with_java(&env::current_exe().unwrap());
        assert!(matches!(Jdk::search(None, None, Some(own.path().as_os_str())), Err(JdkError::NotFound)));
        let path = env::join_paths([own.path(), &real.path().join("bin")]).unwrap();
        assert_eq!(Jdk::search(None, None, Some(&path)).unwrap().home(), real.path().canonicalize().unwrap());
    }

    #[test]
    fn a_home_that_dresses_cortado_leads_to_the_real_one() {
        let (real, dressed) = (install("17.0.1"), install("17.0.2"));
        for (file, target) in
            [(LAUNCHER, env::current_exe().unwrap()), (RUNTIME_IMAGE, real.path().join(RUNTIME_IMAGE))]
        {
            fs::remove_file(dressed.path().join(file)).unwrap();
            symlink(target, dressed.path().join(file)).unwrap();
        }
        assert_eq!(Jdk::find(Some(dressed.path())).unwrap().version(), "17.0.1");
    }

    #[test]
    fn errors_name_the_cause_and_the_cure() {
        let no_image = install("17-ea");
        fs::remove_file(no_image.path().join(RUNTIME_IMAGE)).unwrap();
        let homes = [
            (install("1.8.0_392"), "is JDK 8,"),
            (install("soon"), "no valid JAVA_VERSION"),
            (TempDir::new().unwrap(), "cannot read release"),
            (no_image, "cannot read lib/modules"),
        ];
        for (home, cause) in homes {
            let message = Jdk::find(Some(home.path())).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("with --jdk or JAVA_HOME"), "{message}");
        }
    }
}
