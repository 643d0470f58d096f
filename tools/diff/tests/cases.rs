//! Cases from source to verdict, with the `java` on `PATH` on both sides.

use std::fs;
use std::path::Path;
use std::time::Duration;

use cortado_diff::{BUNDLED_CASES, Case, Comparison, DiffError, Mode};
use cortado_harness::{Engine, Javac};
use tempfile::TempDir;

const MAIN: &str = r#"
public class Main {
    public static void main(String[] args) {
        System.out.println(Changed.version() + " " + Shared.name() + " " + System.getProperty("flag"));
        try {
            new Gone();
        } catch (NoClassDefFoundError e) {
            System.out.println(e.getMessage());
        }
        System.out.println(Integer.getInteger("fault", 0));
        System.exit(Integer.getInteger("fault", 0));
    }
}
class Changed { static int version() { return 1; } }
class Gone {}
"#;

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

#[test]
fn a_case_is_built_from_all_its_parts_and_a_fault_is_reported() {
    let root = folder_of(&[
        ("one/Main.java", MAIN),
        ("one/v2/Changed.java", "class Changed { static int version() { return 2; } }"),
        ("one/delete", "Gone.class\n"),
        ("one/flags", "-Dflag=set\n"),
        ("support/Shared.java", "class Shared { static String name() { return \"shared\"; } }"),
    ]);
    let [case] = &Case::discover(root.path()).unwrap()[..] else { panic!("the support folder is no case") };
    let subject = case.compile(&Javac::new("javac"), &root.path().join("classes")).unwrap();

    let java = Engine::new("java", "java");
    let faulty = java.with(["-Dfault=7"]);
    let candidates = vec![Mode::Mixed.engine(&java), Mode::Int.engine(&faulty), Mode::Batch.engine(&faulty)];
    let verdict = Comparison::new(java, candidates, Duration::from_secs(120)).run(&subject, |_| {}).unwrap();
    let report = "  in int, batch:
    exit status 7 (reference: exit status 0)
    stdout differs at line 3:
                | 2 shared set
                | Gone
      reference | 0
        cortado | 7
";
    assert_eq!(verdict.to_string(), report);
}

#[test]
fn broken_cases_are_trouble() {
    let root = folder_of(&[
        ("broken/Main.java", "class {"),
        ("outside/Main.java", "class Main {}"),
        ("outside/delete", "../kept"),
        ("kept", ""),
        ("empty/notes", ""),
    ]);
    assert!(matches!(Case::discover(&root.path().join("empty")), Err(DiffError::NoCases(_))));
    let cases = Case::discover(root.path()).unwrap();
    let error = |case: &Case| case.compile(&Javac::new("javac"), &root.path().join("classes")).unwrap_err().to_string();
    assert!(error(&cases[0]).contains("Main.java:1"));
    assert!(error(&cases[1]).contains("not one of the case's class files"));
}

#[test]
fn the_bundled_cases_are_found() {
    let cases = Case::discover(Path::new(BUNDLED_CASES)).unwrap();
    assert!(cases.iter().any(|case| case.name() == "link-lazy-errors"));
}
