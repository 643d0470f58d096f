//! `cortado diff` as its users run it.

use std::fs;
use std::process::Command;

use crate::support::{Program, Run};
use cortado_harness::Status;
use serde_json::Value;

#[test]
fn a_miscompilation_is_traced_to_its_method_and_pass() {
    let program = Program::compile(
        "public class Main {
            static int sum(int h) { for (int i = 0; i < 50; i++) h = h * 31 + i; return h; }
            static int mix(int h) { for (int i = 0; i < 50; i++) h = h * 31 ^ i; return h; }
            public static void main(String[] args) {
                int h = 0;
                for (int i = 0; i < 3000; i++) h = mix(sum(h));
                System.out.println(h);
            }
        }",
    );
    let run =
        program.run(["diff", "--json", "--modes", "int,batch", "--vm-option=-XX:Miscompile=polls:Main.mix", "Main"]);
    assert_eq!(run.status, Status::Exited(1), "{run:?}");
    let case = &serde_json::from_str::<Value>(&run.stdout).unwrap()["cases"][0];
    assert_eq!([&case["modes"]["int"]["result"], &case["modes"]["batch"]["result"]], ["agrees", "differs"]);
    let found = &case["bisection"];
    assert_eq!([&found["method"], &found["tier"], &found["pass"]], ["Main.mix(I)I", "optimized", "polls"]);

    let reproduced = program.run_with(Command::new("sh"), ["-c", found["command"].as_str().unwrap()]).succeeded();
    assert_ne!(reproduced.stdout, program.run(["-Xbatch", "Main"]).succeeded().stdout);
}

#[test]
fn modes_that_differ_alike_are_reported_together() {
    let program = Program::compile(
        "public class Main {
            static int mix(int h) { return h * 31 ^ 5; }
            public static void main(String[] args) {
                int h = 0;
                for (int i = 0; i < 100_000; i++) h = mix(i);
                System.out.println(h);
            }
        }",
    );
    let run = program.run([
        "diff",
        "--no-bisect",
        "--modes=batch,int,comp",
        "--vm-option=-XX:Miscompile=polls:Main.",
        "Main",
    ]);
    assert!(run.stdout.contains("  in batch, comp:\n"), "{run:?}");
}

#[test]
fn what_varies_on_the_reference_is_neither_passed_nor_blamed() {
    let program = Program::compile(
        r#"public class Main {
            public static void main(String[] args) {
                long start = System.nanoTime();
                System.out.println(new Object());
                System.out.println("stable");
                System.out.println(java.util.Set.of("a", "b", "c", "d", "e", "f", "g", "h").toString());
                System.out.println(System.nanoTime() - start);
            }
        }"#,
    );
    let stdout = program.run(["diff", "--modes", "int", "Main"]).succeeded().stdout;
    assert!(
        stdout.starts_with("Main: unstable") && stdout.contains("in lines 1, ") && !stdout.contains("1, 2"),
        "{stdout}"
    );
}

#[test]
fn the_last_bit_of_math_is_named() {
    let program = Program::compile(
        "public class Main {
            public static void main(String[] args) {
                long h = 0;
                for (int i = 1; i < 5000; i++) h = h * 31 + Double.doubleToLongBits(Math.exp(i / 100.0) * Math.sin(i));
                System.out.println(h);
            }
        }",
    );
    let stdout =
        program.run(["diff", "--modes", "int", "--vm-option=-XX:-UseLibmIntrinsic", "Main"]).succeeded().stdout;
    assert!(stdout.starts_with("Main: differs only in the last bit of Math's results"), "{stdout}");
}

#[test]
fn a_folder_of_cases_is_reported_in_order_and_as_junit() {
    let folder = tempfile::tempdir().unwrap();
    let main =
        |body: &str| format!("class Main {{ public static void main(String[] a) throws Exception {{ {body} }} }}");
    for (name, source) in [
        ("a", main("System.out.println(1);")),
        ("b<&>", main(r#"throw new Error("</failure>\1" + System.getProperty("who"));"#)),
        ("c", "class {".into()),
    ] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("Main.java"), source).unwrap();
    }
    let mut command = crate::support::cortado();
    command.current_dir(&folder).args([
        "diff",
        "--modes=int",
        "--jobs=3",
        "--junit=r.xml",
        "--vm-option=-Dwho=me",
        ".",
    ]);
    let run = Run::of(command);
    assert_eq!(run.status, Status::Exited(2), "{run:?}");
    let headings: Vec<_> = run.stdout.lines().filter(|line| !line.is_empty() && !line.starts_with(' ')).collect();
    assert_eq!(headings, ["a: agrees", "b<&>: DIFFERS", "c: TROUBLE", "1 of 3 cases agree, 1 different, 1 in trouble"]);
    assert!(run.stdout.contains("the uncaught exception differs"), "{}", run.stdout);

    let xml = fs::read_to_string(folder.path().join("r.xml")).unwrap();
    for part in [r#"tests="3" failures="1" errors="1""#, r#"name="b&lt;&amp;&gt;""#, r"&lt;/failure&gt;\u{1}me"] {
        assert!(xml.contains(part), "no `{part}` in:\n{xml}");
    }
}
