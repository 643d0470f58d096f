//! Random programs must do on every tier what they do on the reference JDK.
//!
//! `CORTADO_SEEDS=FIRST..END` chooses other programs than the quick sample.

use std::env;
use std::ops::Range;
use std::time::Duration;

use crate::support::Program;
use cortado_diff::{Comparison, Subject, random_programs};
use cortado_harness::{Engine, Status};

const SAMPLE: Range<u64> = 0..10;
/// How many programs share one run of `javac` and of each VM.
const BATCH: u64 = 50;
const COMMON_OPTIONS: [&str; 3] =
    ["-XX:+VerifyIR", "-XX:+FatalCompileErrors", "-XX:CompileCommand=dontinline,*$Apart::*"];
const CONFIGURATIONS: [&str; 6] = [
    "-Xint",
    "-Xbatch",
    "-Xcomp",
    "-Xbatch -XX:+DeoptimizeAtEveryGuard",
    "-Xbatch -XX:CollectEvery=64k",
    "-Xbatch -XX:+AssumeBacklog",
];

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("CORTADO_SEEDS") else { return SAMPLE };
    let bounds = text.split_once("..").and_then(|(first, end)| first.parse().ok().zip(end.parse().ok()));
    bounds.map(|(first, end)| first..end).expect("CORTADO_SEEDS is a range such as 0..1000")
}

fn compile(sources: &[(String, String)]) -> Program {
    Program::compile_files(&sources.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>())
}

#[test]
fn every_tier_agrees_with_the_reference() {
    let vm = Engine::new("cortado", env!("CARGO_BIN_EXE_cortado")).with(COMMON_OPTIONS);
    let reference = Engine::new("reference", crate::support::jdk().java());
    let candidates = CONFIGURATIONS.map(|options| vm.with(options.split(' ')).named(options)).into();
    let comparison = Comparison::new(reference, candidates, Duration::from_secs(600));
    let seeds = seeds();
    for first in seeds.clone().step_by(BATCH as usize) {
        let batch = first..seeds.end.min(first + BATCH);
        let program = compile(&random_programs(batch.clone()));
        let arguments = ["Main".into()].into_iter().chain(batch.map(|seed| seed.to_string().into())).collect();
        let verdict = comparison.run(&Subject { arguments, folder: Some(program.folder().into()) }, |_| {}).unwrap();
        if !verdict.agrees() || verdict.expected.status != Status::SUCCESS {
            let folder = program.folder().display().to_string();
            std::mem::forget(program);
            panic!("{verdict}The programs are kept in {folder}, where `Main SEED` runs one.");
        }
    }
}

#[test]
fn the_programs_reach_the_optimised_tier_and_leave_it() {
    let sources = random_programs(0..3);
    let events = compile(&sources).run(["-Xbatch", "-Xlog:jit", "Main", "0", "1", "2"]).succeeded().stderr;
    for event in
        ["compiled optimized P0.run(", "compiled optimized P2.run(", "entered optimized P", "deoptimized optimized P"]
    {
        assert!(events.contains(event), "no `{event}` in:\n{events}");
    }
}

/// The check after an unlock has the state from before it, from which the interpreter would unlock a second time.
#[test]
fn a_forced_deoptimisation_does_not_repeat_an_unlock() {
    let source = "
        public class Main {
            static int count;

            void visit() {
                synchronized (this) { count++; }
            }

            public static void main(String[] args) {
                Main lock = new Main();
                for (int i = 0; i < 20_000; i++) lock.visit();
                System.out.println(count + \" \" + Thread.holdsLock(lock));
            }
        }";
    let run = Program::compile(source).run(["-Xbatch", "-Xlog:jit", "-XX:+DeoptimizeAtEveryGuard", "Main"]).succeeded();
    assert_eq!(run.stdout, "20000 false\n");
    assert!(run.stderr.contains("compiled optimized Main.visit"), "{}", run.stderr);
}
