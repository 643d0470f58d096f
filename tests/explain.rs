//! `cortado explain` on the examples, each of which is slow for a reason of its own.

use std::fs;
use std::path::Path;

use crate::support::Program;
use cortado_harness::Status;
use serde_json::Value;

fn example(name: &str) -> Program {
    let file = format!("{name}.java");
    let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/explain/examples").join(&file));
    Program::compile_files(&[(&file, &source.unwrap())])
}

/// The costliest cause in `method` must be of this kind, and be told in these words.
#[track_caller]
fn assert_cause(class: &str, method: &str, kind: &str, words: &[&str]) {
    let run = example(class).run(["explain", "--json", "-Xbatch", class]).succeeded();
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let mut methods = report["methods"].as_array().unwrap().iter();
    let cause = &methods.find(|it| it["name"] == format!("{class}.{method}")).expect(&run.stdout)["causes"][0];
    assert_eq!(cause["kind"], kind, "{}", run.stdout);
    assert!(words.iter().all(|words| cause["text"].as_str().unwrap().contains(words)), "{cause}");
}

#[test]
fn a_call_that_was_not_inlined_is_named_with_the_reason() {
    assert_cause("Mixer", "sum", "not-inlined", &["Mixer.mix was not inlined", "too large"]);
}

#[test]
fn a_megamorphic_call_is_named_with_its_receivers() {
    assert_cause("Shapes", "corners", "megamorphic", &["receivers are Shapes$", "others"]);
}

#[test]
fn a_check_in_a_loop_is_named() {
    assert_cause("Gather", "gather", "check-in-loop", &["bounds check"]);
}

#[test]
fn a_lock_is_named() {
    assert_cause("Ledger", "add", "lock", &["other threads may see"]);
}

#[test]
fn a_deoptimisation_is_named_with_its_cause() {
    assert_cause("Phases", "step", "deoptimization", &["times", "untaken-path"]);
}

#[test]
fn an_escape_is_named_on_the_screen_and_on_the_page() {
    let program = example("Walk");
    let screen = program.run(["explain", "--html", "page.html", "-Xbatch", "Walk.java"]).succeeded().stdout;
    let page = fs::read_to_string(program.folder().join("page.html")).unwrap();
    for words in ["Walk.walk", "Walk.java:9", "latest = new Point(", "Walk$Point escapes", "stored in Walk.latest"] {
        assert!(screen.contains(words) && page.contains(words), "no `{words}` in:\n{screen}");
    }
    assert!(!screen.contains('\x1b') && screen.lines().count() < 40, "{screen}");
    assert!(page.contains("<title>Walk.walk (optimized)"), "the flame graph has no frame for the method");
}

#[test]
fn a_program_that_fails_is_explained_and_one_that_is_missing_is_not() {
    let program = Program::compile("class Main { public static void main(String[] a) { throw new Error(\"oops\"); } }");
    let run = program.run(["explain", "Main"]);
    assert_eq!(run.status, Status::Exited(1));
    assert!(run.stdout.contains("exit status 1") && run.stderr.contains("java.lang.Error: oops"), "{run:?}");
    let run = program.run(["explain", "Mian"]);
    assert_eq!((run.status, &*run.stdout), (Status::Exited(2), ""));
    assert!(run.stderr.contains("Could not find or load main class Mian"), "{run:?}");
}

#[test]
fn an_endless_program_is_explained_up_to_the_time_out() {
    let program = Program::compile("class Main { public static void main(String[] a) { while (true) {} } }");
    // A machine may be so slow that the VM has not started by the first limit.
    let mut runs = ["1", "10", "100"].into_iter().map(|limit| program.run(["explain", "--timeout", limit, "Main"]));
    let run = runs.find(|run| run.stdout.contains("Main.main")).expect("no run was explained");
    assert!(run.status == Status::Exited(1) && run.stdout.contains("timed out"), "{run:?}");
}
