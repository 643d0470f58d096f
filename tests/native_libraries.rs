//! The executable stands in for `libjvm.so`.

mod support;

use support::{Program, cortado};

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
