//! The executable stands in for `libjvm.so`, and shares its process with native code.

use crate::support::{Program, cortado};

#[test]
fn every_symbol_that_the_libraries_import_is_exported() {
    let program = Program::compile(
        r#"
        public class Main {
            public static void main(String[] names) {
                for (String name : names) System.loadLibrary(name);
                System.out.println("loaded " + names.length);
            }
        }"#,
    );
    // Binding every symbol at once makes a missing one an error, even if nothing would call it.
    let mut command = cortado();
    command.env("LD_BIND_NOW", "1");
    let run = program.run_with(command, ["Main", "verify", "zip", "net", "management", "management_ext", "rmi"]);
    assert_eq!(run.succeeded().stdout, "loaded 6\n");
}

#[test]
fn compiled_code_throws_for_null_though_the_parent_has_blocked_the_signal() {
    let program = Program::compile(
        r#"
        public class Main {
            int field = 1;
            static int read(Main main) { return main.field; }

            public static void main(String[] args) {
                int sum = 0;
                try {
                    for (Main main = new Main(); ; main = sum < 100_000 ? main : null) sum += read(main);
                } catch (NullPointerException e) {
                    System.out.println(sum);
                }
            }
        }"#,
    );
    let mut command = std::process::Command::new("env");
    command.args(["--block-signal=SEGV", env!("CARGO_BIN_EXE_cortado")]);
    let options =
        ["-Xbatch", "-Xlog:jit", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Main::read", "Main"];
    let run = program.run_with(command, options).succeeded();
    assert_eq!(run.stdout, "100000\n");
    assert!(run.stderr.contains("compiled optimized Main.read"), "{}", run.stderr);
}
