//! What all the tools have in common.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Program, Run, cortado};
use cortado_harness::Status;

fn run(line: &str) -> Run {
    let mut command = cortado();
    command.args(line.split(' '));
    Run::of(command)
}

#[test]
fn each_tool_has_examples_and_completions() {
    let script = run("completions bash").succeeded().stdout;
    for tool in ["bench", "diff", "explain", "inspect"] {
        assert!(run(&format!("{tool} --help")).succeeded().stdout.contains(&format!("Examples:\n  cortado {tool}")));
    }
    let mut bash = Command::new("bash");
    let complete = "COMP_WORDS=(cortado diff --ju) COMP_CWORD=2; _cortado cortado --ju diff; echo ${COMPREPLY[*]}";
    bash.args(["-c", &format!("{script}\n{complete}")]);
    assert_eq!(Run::of(bash).succeeded().stdout, "--junit\n");
}

#[test]
fn a_mistake_gets_its_fix() {
    for (line, fix) in [
        ("bench --jsno Main", "Did you mean --json?"),
        ("bench --json out.json Main", "--json ... > out.json"),
        ("bench --only Fob", "NBody, SpectralNorm"),
        ("bench --baseline /dev/null", "Make one with"),
        ("diff -cp classes --junit r.xml Main", "Put it before"),
        ("diff --modes fast Main", "mixed, int, comp, batch"),
        ("diff Mian", "Check its name and -cp"),
        ("explain app.jar", "-jar app.jar"),
        ("explain Missing.java", "Check the path"),
        ("explain --html Prog.java 10", "Name a file for it first"),
        ("explain --html /no/such/page.html Main", "cannot write /no/such/page.html"),
        ("explain -cp classes", "Give a main class"),
    ] {
        let run = run(line);
        assert!(run.status == Status::Exited(2) && run.stderr.contains(fix), "{line}: {run:?}");
    }
}

#[test]
fn an_interruption_ends_the_children_and_a_closed_pipe_is_quiet() {
    let program = Program::compile(
        r#"public class Main {
            public static void main(String[] args) throws Exception {
                if (args.length == 0) return;
                java.nio.file.Files.createSymbolicLink(java.nio.file.Path.of("self"), java.nio.file.Path.of("/proc/self").toRealPath());
                Thread.sleep(600_000);
            }
        }"#,
    );
    let spawn = |arguments: &[&str], stdout: Stdio| {
        cortado().current_dir(program.folder()).args(arguments).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap()
    };
    let finish = |mut tool: std::process::Child| {
        let mut stderr = String::new();
        tool.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        (tool.wait().unwrap().code(), stderr)
    };

    let (mut tool, child) = (spawn(&["diff", "Main", "sleep"], Stdio::null()), program.folder().join("self"));
    while fs::read_link(&child).is_err() {
        assert_eq!(tool.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&tool), Signal::INT).unwrap();
    assert_eq!(finish(tool), (Some(130), String::new()));
    assert!(!child.exists());

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(finish(spawn(&["explain", "Main"], writer.into())), (Some(141), String::new()));
}
