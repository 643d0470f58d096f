//! The conformance case `jit-assumptions` shows that results stay right. This shows that it is invalidation that keeps
//! them so.

use std::fs;
use std::path::Path;

use crate::support::Program;
use cortado_diff::BUNDLED_CASES;

#[test]
fn each_kind_of_assumption_invalidates_code_and_its_running_frame() {
    let source = fs::read_to_string(Path::new(BUNDLED_CASES).join("jit-assumptions/Main.java")).unwrap();
    let options = ["-Xbatch", "-Xlog:jit", "-XX:+VerifyIR", "-XX:CompileCommand=dontinline,Main::disturb", "Main"];
    let log = Program::compile(&source).run(options).succeeded().stderr;
    let is_logged = |event: &str, method: &str, detail: &str| {
        let start = format!("[jit] {event} optimized Main.{method}(");
        log.lines().any(|line| line.starts_with(&start) && line.contains(detail))
    };
    for (method, ended) in [
        ("statics", "Main.assigned can change"),
        ("statics", "Main.reflected can change"),
        ("statics", "Main.handled can change"),
        ("statics", "Main.invoked can change"),
        ("finals", "Main$Table.cells can change"),
        ("chain", "Main$Cell has a subclass"),
        ("stores", "Main$Item has a subclass"),
    ] {
        assert!(is_logged("invalidated", method, ended), "{ended}:\n{log}");
        assert!(is_logged("deoptimized", method, ": invalidated at"), "{method}:\n{log}");
    }
}
