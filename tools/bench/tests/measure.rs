//! Measurements from end to end, with the `java` on `PATH` as every engine.

use std::num::NonZeroU32;
use std::time::Duration;

use cortado_bench::{Bench, Contender, Driver, Role, Suite, Workload};
use cortado_harness::{Engine, Javac};
use cortado_reports::Progress;

#[test]
fn a_workload_is_timed_only_where_it_runs_and_gives_its_checksum() {
    let (classes, javac) = (tempfile::tempdir().unwrap(), Javac::new("javac"));
    Suite::Workloads.compile(&javac, classes.path()).unwrap();
    let java = Engine::new("java", "java");
    let contenders = [java.with(["-Xno-such-option"]), java.clone()];
    let bench = Bench {
        contenders: contenders.map(|engine| Contender { engine, role: Role::Reference }).into(),
        reference: java,
        driver: Some(Driver::compile(&javac).unwrap()),
        runs: NonZeroU32::MIN,
        time: Duration::ZERO,
        timeout: Duration::from_secs(120),
        baseline: None,
    };
    let measure =
        |workload: Workload| bench.measure(&workload.target(classes.path()), &Progress::new(0)).unwrap().engines;

    let mut workload = Suite::Workloads.select(&["Fib".into()]).unwrap()[0];
    let engines = measure(workload);
    assert!(engines[0].failure.as_ref().unwrap().starts_with("exit status 1") && engines[0].time().is_none());
    assert!(engines[1].failure.is_none() && engines[1].time().is_some(), "{engines:?}");

    workload.small.checksum += 1;
    let engines = measure(workload);
    assert!(
        engines[1].failure.as_ref().unwrap().starts_with("call 1 gave the checksum") && engines[1].time().is_none()
    );
}
