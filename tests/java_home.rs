//! A VM that a program starts through `java.home` is Cortado too.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Program, Run, cortado, jdk};
use cortado_classlib::jdk::Jdk;
use tempfile::TempDir;

const FORKS: &str = r#"
public class Main {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println(System.getProperty("java.vm.vendor") + " " + System.getProperty("java.version"));
            return;
        }
        var child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "Main", "child").inheritIO();
        child.environment().put("JAVA_HOME", "elsewhere");
        System.exit(child.start().waitFor());
    }
}"#;

/// Cortado with its cache and its temporary files in `folder`.
fn confined(folder: &Path) -> Command {
    let mut command = cortado();
    command.env("XDG_CACHE_HOME", folder.join("cache")).env("TMPDIR", folder);
    command
}

fn home(folder: &Path) -> PathBuf {
    let mut command = confined(folder);
    command.arg("home");
    Run::of(command).succeeded().stdout.trim_end().into()
}

#[test]
fn a_forked_vm_is_cortado_on_the_same_jdk() {
    let folder = TempDir::new().unwrap();
    let run = Program::compile(FORKS).run_with(confined(folder.path()), ["Main"]).succeeded();
    assert!(run.stdout.starts_with(&format!("Cortado {}", jdk().version())), "{run:?}");
}

#[test]
fn racing_processes_agree_on_one_home_which_is_never_the_reference() {
    let folder = TempDir::new().unwrap();
    let homes =
        std::thread::scope(|scope| [(); 6].map(|()| scope.spawn(|| home(folder.path()))).map(|h| h.join().unwrap()));
    assert!(homes.iter().all(|home| *home == homes[0]));
    assert_eq!(fs::read_dir(folder.path().join("cache/cortado")).unwrap().count(), 1);
    assert_eq!(Jdk::find(Some(&homes[0])).unwrap(), jdk());
}

#[test]
fn a_damaged_home_is_mended() {
    let folder = TempDir::new().unwrap();
    let first = home(folder.path());
    fs::remove_dir_all(first.join("bin")).unwrap();
    assert_eq!(home(folder.path()), first);
    assert!(first.join("bin/java").is_file());
}

#[test]
fn a_cache_that_others_can_write_to_is_passed_over() {
    let folder = TempDir::new().unwrap();
    let open = folder.path().join("cache/cortado");
    fs::create_dir_all(&open).unwrap();
    fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
    let home = home(folder.path());
    assert!(home.starts_with(folder.path()) && !home.starts_with(open), "{home:?}");
}

#[test]
fn with_nowhere_to_write_programs_run_and_forks_fail() {
    let program = Program::compile(FORKS);
    let nowhere = || confined(&program.folder().join("Main.java"));
    assert!(program.run_with(nowhere(), ["Main", "child"]).succeeded().stdout.starts_with("Cortado"));
    let fork = program.run_with(nowhere(), ["Main"]);
    assert!(fork.stdout.is_empty() && fork.stderr.contains("cannot make Cortado's java.home"), "{fork:?}");
}
