//! `cortado bench` as its users run it. Nothing here depends on how long anything takes.

use std::fs;

use crate::support::Program;
use cortado_harness::Status;
use serde_json::Value;

const SOURCE: &str = r#"
public class Main {
    static int calls;

    static int mix(int count) {
        int h = 0;
        for (int i = 0; i < count; i++) h = h * 31 ^ i;
        return h;
    }

    static double waves() {
        long h = 0;
        for (int i = 1; i < 5000; i++) h = h * 31 + Double.doubleToLongBits(Math.exp(i / 100.0) * Math.sin(i));
        return h;
    }

    public static void main(String[] args) {
        long start = System.nanoTime();
        System.out.println("call " + ++calls + " gave " + mix(100_000) + " at " + (System.nanoTime() - start));
        System.out.println(System.getProperty("extra"));
    }
}"#;

fn bench(program: &Program, line: &str) -> crate::support::Run {
    program.run(["bench"].into_iter().chain(line.split(' ')))
}

#[test]
fn every_engine_is_measured_though_the_program_prints_its_own_times() {
    let program = Program::compile(SOURCE);
    let run = bench(&program, "--json --html page.html --runs 2 --time 0.1 -Xbatch Main </script><b>").succeeded();
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&report["format"], &report["version"]), (&"cortado-bench".into(), &1.into()));
    let engines = report["benchmarks"][0]["engines"].as_array().unwrap();
    let roles: Vec<_> = engines.iter().map(|engine| &engine["role"]).collect();
    assert_eq!(roles, ["interpreter", "baseline", "jit", "reference", "reference-interpreter"]);
    for engine in engines {
        let summary = &engine["summary"];
        let figures = [&summary["first_call"], &summary["peak_memory_bytes"], &summary["time"]["interval"][0]];
        assert!(figures.iter().all(|it| it.as_f64() >= Some(0.0)) && summary["collecting"].is_number(), "{summary}");
    }
    let has_mark = |engine: usize, kind: &str| {
        let mut marks = engines[engine]["processes"][0]["marks"].as_array().unwrap().iter();
        marks.any(|mark| mark["kind"] == kind && mark["text"] == "Main.mix")
    };
    let marks = [has_mark(0, "baseline"), has_mark(1, "baseline"), has_mark(1, "optimized"), has_mark(2, "optimized")];
    assert_eq!(marks, [false, true, false, true]);

    let page = fs::read_to_string(program.folder().join("page.html")).unwrap();
    assert!(
        page.contains("<polyline") && page.contains("Main &lt;/script&gt;&lt;b&gt;") && !page.contains("</script>")
    );
}

#[test]
fn a_wrong_result_fails_and_the_last_bit_of_math_does_not() {
    let program = Program::compile(SOURCE);
    let common = "--engines jit,reference --runs 1 --time 0.01";
    let run =
        bench(&program, &format!("{common} --method mix --vm-option=-XX:Miscompile=polls:mix -Xbatch Main 200000"));
    assert_eq!(run.status, Status::Exited(1), "{run:?}");
    assert!(run.stdout.contains("Main mix failed on JIT: call 1 gave another result"), "{}", run.stdout);

    let run = bench(&program, &format!("{common} --method waves --vm-option=-XX:-UseLibmIntrinsic Main")).succeeded();
    assert!(run.stdout.contains("On JIT its result differs in the last bit of Math's results"), "{}", run.stdout);
}

#[test]
fn only_a_regression_from_the_baseline_fails() {
    let program = Program::compile("class Main { public static void main(String[] args) {} }");
    let common = "--once --engines interpreter --runs 3";
    let mut report: Value =
        serde_json::from_str(&bench(&program, &format!("{common} --json Main")).succeeded().stdout).unwrap();
    for (seconds, status, words) in
        [(1e-9, 1, "Main has regressed on interpreter"), (1e9, 0, "0 regressions in 1 comparison")]
    {
        report["benchmarks"][0]["engines"][0]["summary"]["time"]["value"] = seconds.into();
        fs::write(program.folder().join("old.json"), report.to_string()).unwrap();
        let run = bench(&program, &format!("{common} --baseline old.json Main"));
        assert!(run.status == Status::Exited(status) && run.stdout.contains(words), "{run:?}");
    }
    let run = bench(&program, &format!("{common} --baseline old.json Main other"));
    assert!(run.status == Status::Exited(2) && run.stderr.contains("the baseline has no time for this"), "{run:?}");
}
