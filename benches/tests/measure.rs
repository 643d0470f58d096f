//! Measurements from end to end, with the `java` on `PATH` as every engine.

use std::time::Duration;

use cortado_bench::{Bench, Engines, Failure, Workload, compile_workloads};
use cortado_harness::{Engine, Javac, Status};

#[test]
fn workloads_and_programs_are_timed_and_checked() {
    let classes = tempfile::tempdir().unwrap();
    compile_workloads(&Javac::new("javac"), classes.path()).unwrap();
    let java = Engine::new("java", "java");
    let engines = Engines { interpreter: java.with(["-Xno-such-option"]), jit: java.clone(), reference: java };
    let bench = Bench { engines, timeout: Duration::from_secs(120) };

    let mut workload = Workload::select(&["Fib".into()]).unwrap()[0];
    let timings = bench.workload(&workload, classes.path(), Duration::ZERO).unwrap().timings;
    assert!(timings.jit.is_ok() && timings.reference.is_ok(), "{timings:?}");
    assert!(matches!(timings.interpreter, Err(Failure::Ended { status: Status::Exited(1), .. })));

    workload.small.checksum += 1;
    let timings = bench.workload(&workload, classes.path(), Duration::ZERO).unwrap().timings;
    assert!(matches!(timings.jit, Err(Failure::WrongChecksum { iteration: 1, .. })));

    let arguments = ["-cp".into(), classes.path().into(), "Fib".into(), "1".into()];
    let row = bench.program("Fib", &arguments, 2.try_into().unwrap()).unwrap();
    assert_eq!(row.timings.each().map(Result::is_ok), [false, true, true]);
    assert!(!row.output_varied);
}
