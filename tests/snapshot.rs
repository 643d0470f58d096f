//! The start-up snapshot is only a cache: whatever becomes of it, a program runs as it would without.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Program, cortado};
use tempfile::TempDir;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::compile(
        r#"
        import java.util.*;

        public class Main {
            public static void main(String[] args) {
                Module sql = ModuleLayer.boot().findModule("java.sql").orElseThrow();
                System.out.println(sql.getClassLoader().getName() + " " + java.sql.Date.valueOf("2001-02-03"));
                System.out.println(Object.class.getModule().isExported("jdk.internal.misc", sql));
                if (args.length > 0) {
                    System.out.println(System.getProperty("colour") + " " + System.getenv("SHAPE"));
                    System.out.println(TimeZone.getDefault().getID() + " " + Locale.getDefault());
                    System.out.println(Runtime.getRuntime().availableProcessors());
                    System.out.println(System.getProperty("user.dir"));
                    System.out.println(new Random().nextLong());
                }
            }
        }"#,
    )
});

const OUTPUT: &str = "platform 2001-02-03\nfalse\n";
/// The library loads this class only to build the module graph.
const BUILDER: &str = "SystemModulesMap";

struct Cache(TempDir);

impl Cache {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn filled() -> Self {
        let cache = Self::empty();
        assert!(!cache.restores(cortado()));
        cache
    }

    fn confine(&self, command: &mut Command) {
        command.env("XDG_CACHE_HOME", self.0.path()).env("TMPDIR", self.0.path());
    }

    /// Checks that the program runs right, and tells whether it started from the snapshot.
    #[track_caller]
    fn restores(&self, mut command: Command) -> bool {
        self.confine(&mut command);
        let run = PROGRAM.run_with(command, ["-Xlog:class", "Main"]).succeeded();
        assert_eq!(run.stdout, OUTPUT);
        !run.stderr.contains(BUILDER)
    }

    /// The module graph's files.
    fn snapshots(&self) -> Vec<PathBuf> {
        self.files("snapshot")
    }

    fn files(&self, extension: &str) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.0.path().join("cortado")).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
    }

    fn snapshot(&self) -> PathBuf {
        let [path] = self.snapshots().try_into().expect("one snapshot");
        path
    }

    fn classes(&self) -> PathBuf {
        let [path] = self.files("classes").try_into().expect("one file of classes");
        path
    }

    /// Checks that the program runs right, and tells whether it left the file of classes as it was.
    #[track_caller]
    fn keeps_classes(&self) -> bool {
        let identity = || {
            let file = self.files("classes").pop().map(|path| fs::metadata(path).unwrap());
            file.map(|file| (file.ino(), file.ctime(), file.ctime_nsec()))
        };
        let before = identity();
        self.restores(cortado());
        before.is_some() && identity() == before
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_first_run_makes_a_private_snapshot_for_the_next() {
    let cache = Cache::filled();
    assert!(cache.restores(cortado()));
    assert!(cache.keeps_classes());
    for file in [cache.snapshot(), cache.classes()] {
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn prepared_classes_keep_their_lines_and_messages() {
    let program = Program::compile(
        r#"
        import java.nio.file.*;

        public class Main {
            public static void main(String[] args) throws Exception {
                try {
                    new java.util.HashMap<>().putAll(null);
                } catch (NullPointerException e) {
                    e.printStackTrace(System.out);
                }
                System.err.println(Files.readString(Path.of("/proc/self/maps")).contains(".classes"));
            }
        }"#,
    );
    let (cache, expected) = (Cache::filled(), program.run_reference(["Main"]).succeeded().stdout);
    for (option, is_mapped) in [("-Xshare:auto", "true\n"), ("-Xshare:off", "false\n")] {
        let mut command = cortado();
        cache.confine(&mut command);
        let run = program.run_with(command, [option, "Main"]).succeeded();
        assert_eq!((&run.stdout, &*run.stderr), (&expected, is_mapped));
    }
}

#[test]
fn damaged_classes_are_replaced() {
    let cache = Cache::filled();
    let (path, whole) = (cache.classes(), fs::read(cache.classes()).unwrap());
    let flipped = |position: usize| [&whole[..position], &[!whole[position]], &whole[position + 1..]].concat();
    // The header, the text, one of the first classes, and the index.
    let flips = [100, 100_000, whole.len() / 3, whole.len() - 1].map(flipped);
    for damaged in [&[][..], &whole[..whole.len() / 2]].into_iter().chain(flips.iter().map(Vec::as_slice)) {
        fs::write(&path, damaged).unwrap();
        assert!(!cache.keeps_classes());
    }
    cache.restores(cortado());
    assert!(cache.keeps_classes());
}

#[test]
fn share_off_neither_reads_nor_writes_one() {
    let without = || {
        let mut command = cortado();
        command.arg("-Xshare:off");
        command
    };
    let cache = Cache::empty();
    assert!(!cache.restores(without()));
    assert!(cache.snapshots().is_empty() && cache.files("classes").is_empty());
    assert!(!Cache::filled().restores(without()));
}

#[test]
fn a_damaged_snapshot_is_replaced() {
    let cache = Cache::filled();
    let whole = fs::read(cache.snapshot()).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..3], &whole[..whole.len() / 2], &flipped] {
        fs::write(cache.snapshot(), damaged).unwrap();
        assert!(!cache.restores(cortado()));
        assert!(cache.restores(cortado()));
    }
}

#[test]
fn another_build_at_the_same_path_does_not_use_it() {
    let cache = Cache::empty();
    let executable = cache.0.path().join("vm");
    for _ in 0..2 {
        // Another process writes the copy, so that no child of this one inherits it open for writing.
        assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_cortado")).arg(&executable).status().unwrap().success());
        assert!(!cache.restores(Command::new(&executable)));
        assert!(cache.restores(Command::new(&executable)));
    }
}

#[test]
fn a_read_only_cache_still_serves() {
    let cache = Cache::filled();
    let folder = cache.0.path().join("cortado");
    set_mode(&cache.snapshot(), 0o400);
    set_mode(&folder, 0o500);
    assert!(cache.restores(cortado()));
    set_mode(&folder, 0o700);
}

#[test]
fn a_snapshot_that_cannot_be_written_leaves_nothing_behind() {
    let (cache, mut on_full_disk) = (Cache::empty(), Command::new("sh"));
    on_full_disk.args(["-c", r#"ulimit -f 8; exec "$0" "$@""#, env!("CARGO_BIN_EXE_cortado")]);
    cache.confine(&mut on_full_disk);
    assert_eq!(PROGRAM.run_with(on_full_disk, ["Main"]).succeeded().stdout, OUTPUT);
    assert!(cache.snapshots().is_empty() && cache.files("classes").is_empty());

    let cache = Cache::filled();
    let path = cache.snapshot();
    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    assert!(!cache.restores(cortado()));
    assert_eq!(cache.snapshots(), [path]);
}

#[test]
fn twenty_writers_leave_one_whole_snapshot() {
    let cache = Cache::empty();
    std::thread::scope(|scope| (0..20).for_each(|_| _ = scope.spawn(|| cache.restores(cortado()))));
    assert_eq!(cache.snapshots().len(), 1);
    assert!(cache.restores(cortado()) && cache.keeps_classes());
}

#[test]
fn the_oldest_snapshots_make_way() {
    let cache = Cache::filled();
    let own = cache.snapshot();
    fs::remove_file(&own).unwrap();
    for index in 0..40 {
        let other = fs::File::create(own.with_file_name(format!("{index}.snapshot"))).unwrap();
        other.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert!(!cache.restores(cortado()));
    assert_eq!(cache.snapshots().len(), 16);
    assert!(own.exists());
}

#[test]
fn the_surroundings_are_those_of_this_run() {
    let cache = Cache::empty();
    let run = |colour: &str, shape: &str, zone: &str, language: &str, processors: u32| {
        let (folder, mut command) = (cache.0.path().join(colour), cortado());
        fs::create_dir(&folder).unwrap();
        cache.confine(&mut command);
        command.current_dir(&folder).env("SHAPE", shape).env("TZ", zone).arg("-cp").arg(PROGRAM.folder());
        command.args([format!("-Dcolour={colour}"), format!("-Duser.language={language}"), "-Duser.country=".into()]);
        command.arg(format!("-XX:ActiveProcessorCount={processors}")).args(["-Xlog:class", "Main", "all"]);
        let run = crate::support::Run::of(command).succeeded();
        let lines: Vec<&str> = run.stdout.lines().skip(2).collect();
        let folder = folder.canonicalize().unwrap().display().to_string();
        assert_eq!(
            lines[..4],
            [format!("{colour} {shape}"), format!("{zone} {language}"), processors.to_string(), folder]
        );
        (!run.stderr.contains(BUILDER), lines[4].to_owned())
    };
    let (first, second) = (run("red", "round", "Asia/Tokyo", "ja", 3), run("blue", "flat", "Europe/Paris", "fr", 5));
    assert_eq!((first.0, second.0), (false, true));
    assert_ne!(first.1, second.1, "the random seeds");
}
