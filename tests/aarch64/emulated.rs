//! The conformance cases and the workloads.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use cortado_bench::{Suite, Workload};
use cortado_diff::{BUNDLED_CASES, Case, Comparison, Grade, Mode};
use cortado_harness::recording::{RECORD_SAMPLES, Recording, Tier};
use cortado_harness::{Engine, Javac};
use cortado_reports::Progress;

use crate::launcher;
use crate::support::{Run, jdk};

const TIMEOUT: Duration = Duration::from_secs(3600);
const MODES: [Mode; 3] = [Mode::Mixed, Mode::Int, Mode::Comp];

/// qemu lets an `ldar` pass an earlier `stlr`, as no Arm processor does. On one core, nothing can see that.
const NEEDS_ONE_CORE: &str = "stress-memory-model";

fn emulated() -> Engine {
    with_options(Engine::new("aarch64", launcher()))
}

fn emulated_on_one_core() -> Engine {
    // SAFETY: the call has no preconditions.
    let core = unsafe { libc::sched_getcpu() }.to_string();
    with_options(Engine::new("aarch64", "taskset").with(["--cpu-list", &core]).with([launcher()]))
}

fn with_options(engine: Engine) -> Engine {
    // The JDK would start children through an aarch64 helper, which the kernel cannot run.
    engine.with(["-XX:+FatalCompileErrors", "-Djdk.lang.Process.launchMechanism=FORK"])
}

fn assert_cases_agree(folders: impl IntoIterator<Item = PathBuf>, candidates: Vec<Engine>) {
    let cases: Vec<Case> = folders.into_iter().flat_map(|folder| Case::discover(&folder).unwrap()).collect();
    let java = std::env::var_os("CORTADO_REFERENCE").expect("the test is run by .ci/with-aarch64");
    let comparison = Comparison::new(Engine::new("reference", java), candidates, TIMEOUT);
    let (javac, progress) = (Javac::new(jdk().javac()), Progress::new(cases.len()));
    let jobs = std::thread::available_parallelism().unwrap();
    let report = comparison.run_cases(&cases, &javac, jobs, &progress, |entry| progress.print(&entry.to_string()));
    let report = report.unwrap();
    assert!(!matches!(report.grade(), Grade::Differs | Grade::Trouble), "{}", report.summary());
}

fn cases<const N: usize>(names: [&str; N]) -> [PathBuf; N] {
    names.map(|name| Path::new(BUNDLED_CASES).join(name))
}

/// Checks a workload's result, and gives the tiers in which the profiler found the processor running its code.
fn tiers_of(workload: &Workload, engine: &Engine) -> BTreeSet<Tier> {
    static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
        let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("aarch64-workloads");
        fs::create_dir_all(&classes).unwrap();
        Suite::Workloads.compile(&Javac::new(jdk().javac()), &classes).unwrap();
        classes
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    let recorded = Recording::engine(engine, RECORD_SAMPLES, file.path());
    let mut command = recorded.command([workload.name, &workload.small.size.to_string()]);
    command.current_dir(&*CLASSES);
    let stdout = Run::within(command, TIMEOUT).succeeded().stdout;
    assert_eq!(stdout, format!("{}\n", workload.small.checksum), "{} in {}", workload.name, engine.name());
    let stacks = Recording::read(file.path()).unwrap().stacks;
    stacks.iter().map(|stack| stack.activity.frames[0].tier).filter(|&tier| tier != Tier::Native).collect()
}

fn assert_runs_in_each_mode(workload: &Workload) {
    for mode in MODES {
        let tiers = tiers_of(workload, &mode.engine(&emulated()));
        let ran_natively = tiers.contains(&Tier::Baseline) || tiers.contains(&Tier::Optimized);
        // In mixed mode a short run may end before the compiler does. `tests/tiers.rs` waits for it.
        let is_right = mode == Mode::Mixed || ran_natively == (mode == Mode::Comp);
        assert!(is_right && !tiers.is_empty(), "{} in {mode:?}: {tiers:?}", workload.name);
    }
}

#[test]
#[ignore = "needs qemu"]
fn every_case_agrees_with_the_reference() {
    let folders = fs::read_dir(BUNDLED_CASES).unwrap().map(|entry| entry.unwrap().path());
    let others = folders.filter(|folder| folder.join("Main.java").exists() && !folder.ends_with(NEEDS_ONE_CORE));
    assert_cases_agree(others, MODES.map(|mode| mode.engine(&emulated())).into());
}

#[test]
#[ignore = "needs qemu"]
fn every_litmus_test_agrees_with_the_reference() {
    assert_cases_agree(cases([NEEDS_ONE_CORE]), MODES.map(|mode| mode.engine(&emulated_on_one_core())).into());
}

#[test]
#[ignore = "needs qemu"]
fn every_workload_gives_its_checksum_in_native_code() {
    Suite::Workloads.workloads().into_iter().for_each(|workload| assert_runs_in_each_mode(&workload));
}

#[test]
#[ignore = "needs qemu"]
fn a_workload_gives_its_checksum_in_native_code() {
    assert_runs_in_each_mode(
        &Suite::Workloads.workloads().into_iter().find(|workload| workload.name == "Fib").unwrap(),
    );
}

#[test]
#[ignore = "needs qemu"]
fn some_cases_agree_with_the_reference() {
    let names = ["jit-float-edges", "lib-jni", "lib-stack-traces"];
    assert_cases_agree(cases(names), vec![Mode::Batch.engine(&emulated())]);
}
