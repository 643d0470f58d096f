//! The bundled cases and workloads, each in a mode or two. `make diff` runs all cases in all modes.

use std::fs;

use crate::support::{Run, cortado, jdk};
use cortado_bench::Suite;
use cortado_diff::BUNDLED_CASES;
use cortado_harness::Javac;

/// Runs `cortado diff` on the cases whose names start with one of `prefixes`.
fn assert_cases_agree(prefixes: &[&str], modes: &str, options: &[&str]) {
    let mut command = cortado();
    command.args(["diff", "--modes", modes, "--vm-option=-XX:+FatalCompileErrors"]);
    command.args(options.iter().map(|option| format!("--vm-option={option}")));
    let mut count = 0;
    for entry in fs::read_dir(BUNDLED_CASES).unwrap().map(Result::unwrap) {
        if prefixes.iter().any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix)) {
            command.arg(entry.path());
            count += 1;
        }
    }
    let run = Run::of(command).succeeded();
    assert!(run.stdout.contains(&format!("{count} of {count} cases agree")), "{}", run.stdout);
}

#[test]
fn linking_agrees_with_the_reference() {
    assert_cases_agree(&["link-"], "batch", &[]);
}

#[test]
fn the_language_and_library_agree_with_the_reference() {
    assert_cases_agree(&["lang-", "lib-"], "batch", &[]);
}

#[test]
fn exhaustion_and_threads_agree_with_the_reference() {
    assert_cases_agree(&["stress-"], "batch", &[]);
}

#[test]
fn compiled_code_agrees_with_the_reference() {
    assert_cases_agree(&["jit-"], "int,batch", &["-XX:+VerifyIR"]);
}

#[test]
fn code_compiled_at_its_first_call_agrees_with_the_reference() {
    assert_cases_agree(&["link-hot-unresolved", "link-lazy-errors", "lang-lambdas"], "comp", &[]);
}

fn assert_checksums(suite: Suite, configurations: &[&[&str]]) {
    let classes = tempfile::tempdir().unwrap();
    suite.compile(&Javac::new(jdk().javac()), classes.path()).unwrap();
    for workload in suite.workloads() {
        for &options in configurations {
            let mut command = cortado();
            command.current_dir(classes.path()).arg("-XX:+FatalCompileErrors").args(options);
            command.args([workload.name, &workload.small.size.to_string()]);
            let expected = format!("{}\n", workload.small.checksum);
            assert_eq!(Run::of(command).succeeded().stdout, expected, "{} with {options:?}", workload.name);
        }
    }
}

#[test]
fn every_workload_gives_its_checksum() {
    let under_stress = ["-Xbatch", "-Xmx128m", "-XX:+VerifyIR", "-XX:+VerifyHeap", "-XX:CollectEvery=1m"];
    assert_checksums(Suite::Workloads, &[&["-Xint"], &under_stress]);
}

#[test]
fn every_feature_and_further_workload_gives_its_checksum() {
    assert_checksums(Suite::Features, &[&[]]);
    assert_checksums(Suite::Further, &[&[]]);
}
