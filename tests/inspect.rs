//! `cortado inspect` and `-Xlog:link`, and the transcripts in `docs/linking.md`.

use std::path::Path;
use std::process::Command;

use crate::support::{Program, Run};
use cortado_harness::Status;
use serde_json::{Value, json};

/// The contents of the fenced blocks of one language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Whether `output` is `shown`, in which a line of three dots stands for any lines.
fn matches(shown: &[&str], output: &[&str]) -> bool {
    match shown {
        [] => output.is_empty(),
        [gap, rest @ ..] if gap.trim() == "..." => (0..=output.len()).any(|skip| matches(rest, &output[skip..])),
        [line, rest @ ..] => output.first() == Some(line) && matches(rest, &output[1..]),
    }
}

#[test]
fn the_page_on_linking_shows_what_the_commands_print() {
    let page = include_str!("../docs/linking.md");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Main.java"), blocks(page, "java").next().unwrap()).unwrap();
    let programs =
        [Path::new(env!("CARGO_BIN_EXE_cortado")).parent().unwrap().into(), crate::support::jdk().home().join("bin")];
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(programs.into_iter().chain(std::env::split_paths(&inherited))).unwrap();

    let transcript: String = blocks(page, "console").flat_map(|block| ["\n", block.trim_end()]).collect();
    let steps: Vec<Vec<_>> = transcript.split("\n$ ").skip(1).map(|step| step.lines().collect()).collect();
    assert!(steps.len() > 4, "the page has lost its transcripts");
    for step in steps {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1; {}", step[0])).current_dir(folder.path()).env("PATH", &path);
        shell.env_remove("CLASSPATH");
        let output = Run::of(shell).succeeded().stdout;
        assert!(matches(&step[1..], &output.lines().collect::<Vec<_>>()), "$ {}\n{output}", step[0]);
    }
}

const SOURCE: &str = r#"
public class Main {
    static class Base { long wide; byte small; }
    static class Subject extends Base {
        short half;
        static { System.out.println("initialised"); }
        static Runnable site() { return () -> {}; }
    }
    static class Failing { static int x = 1 / Integer.parseInt("0"); }
    static class Idle {}

    public static void main(String[] args) throws Exception {
        Subject.site();
        try { Failing.x++; } catch (ExceptionInInitializerError expected) {}
        Class.forName("Main$Subject", false, new ClassLoader() {});
        java.net.URL[] here = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
        Class.forName("Main$Subject", false, new java.net.URLClassLoader("second", here, null));
        System.exit(Integer.parseInt(args[0]));
    }
}"#;

fn classes(run: &Run) -> Value {
    serde_json::from_str::<Value>(&run.stdout).unwrap_or_else(|error| panic!("{error}: {run:?}"))["classes"].take()
}

#[test]
fn the_static_view_runs_nothing_and_accounts_for_every_byte() {
    let run = Program::compile(SOURCE).run(["inspect", "--json", "Main$Subject"]).succeeded();
    let class = &classes(&run)[0];
    let spans = class["instance_layout"].as_array().unwrap().iter();
    let spans: Value = spans.map(|span| json!([span["offset"], span["size"], span["kind"], span["name"]])).collect();
    let expected = json!([
        [0, 8, "header", null],
        [8, 8, "field", "wide"],
        [16, 1, "field", "small"],
        [17, 1, "padding", null],
        [18, 2, "field", "half"],
        [20, 4, "padding", null]
    ]);
    assert_eq!((spans, &class["instance_size"]), (expected, &json!(24)));
    assert_eq!((run.stderr.as_str(), class.get("state")), ("", None));
}

#[test]
fn the_live_view_outlasts_an_exit_and_tells_loaders_apart() {
    let program = Program::compile(SOURCE);
    let after = |class| program.run(["inspect", "--json", "-Xint", class, "--after", "Main", "7"]);
    let run = after("Main$Subject");
    assert_eq!((run.status, run.stderr.as_str()), (Status::Exited(7), "initialised\n"));
    let both = classes(&run);
    assert_eq!([&both[0]["state"], &both[1]["state"]], ["initialized", "loaded"]);
    assert_eq!(both[0]["initiating_loaders"].as_array().unwrap().len(), 2);
    assert!(both[1]["defining_loader"].as_str().unwrap().starts_with("'second'"));
    let sites = both[0]["methods"].as_array().unwrap().iter().find(|method| method["name"] == "site").unwrap();
    assert_eq!([&sites["tier"], &sites["call_sites"][0]["state"]], ["interpreter", "resolved"]);
    assert_eq!(classes(&after("Main$Failing"))[0]["state"], "erroneous");
    assert_eq!(classes(&after("Main$Idle"))[0]["state"], "not loaded");
}

#[test]
fn a_class_that_fails_verification_keeps_its_bytecode() {
    let program = Program::compile("class Main { static int answer() { return 12345; } }");
    let file = program.folder().join("Main.class");
    let mut bytes = std::fs::read(&file).unwrap();
    let at = bytes.windows(4).position(|code| code == b"\x11\x30\x39\xAC").unwrap();
    bytes[at + 3] = 0xB0;
    std::fs::write(file, bytes).unwrap();
    let class = &classes(&program.run(["inspect", "--json", "Main"]).succeeded())[0];
    assert!(class["link_error"].as_str().unwrap().starts_with("java.lang.VerifyError"));
    let method = &class["methods"][1];
    assert_eq!((&method["bytecode"][1]["text"], &method["register_code"]), (&json!("areturn"), &json!([])));
}

#[test]
fn mistakes_are_named() {
    let program = Program::compile("class Main {}");
    std::fs::write(program.folder().join("Torn.class"), b"\xCA\xFE").unwrap();
    for (words, complaint) in [
        ("", "no class to inspect"),
        ("--after Main", "no class to inspect"),
        ("Main --after", "--after needs a program"),
        ("Main -cp .", "-cp follows it"),
        ("Main.class", "not the name of a class"),
        ("[I", "not the name of a class"),
        ("Absent", "there is no class Absent"),
        ("Torn", "ClassFormatError"),
    ] {
        let run = program.run(["inspect"].into_iter().chain(words.split_whitespace()));
        assert!(run.status == Status::Exited(2) && run.stderr.contains(complaint), "{words}: {run:?}");
    }
}
