//! Features that Cortado lacks fail with a message that names them.

use std::fs;
use std::process::Command;

use crate::support::{Program, Run, jdk};
use cortado_harness::Status;

const USES: &str = r#"
public class Main {
    @SuppressWarnings("removal")
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "record" -> new jdk.jfr.Recording().start();
            case "attach" -> com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid());
            case "manage" -> System.setSecurityManager(new SecurityManager());
            case "emit" -> new jdk.jfr.Event() {}.commit();
        }
    }
}"#;

#[track_caller]
fn assert_names(run: Run, feature: &str) {
    assert!(run.status != Status::SUCCESS && run.stderr.contains(feature), "{run:?}");
}

#[test]
fn missing_features_are_named() {
    let program = Program::compile(USES);
    assert_names(program.run(["Main", "record"]), "Flight Recorder");
    assert_names(program.run(["-Djdk.attach.allowAttachSelf=true", "Main", "attach"]), "the attach API");
    assert_names(program.run(["Main", "manage"]), "Security Manager");
    assert_names(program.run(["-Djava.security.manager=allow", "Main", "manage"]), "Security Manager");
    assert_names(program.run(["-Djava.security.manager", "Main", "nothing"]), "Security Manager");
    // Libraries emit events whether or not anything records them.
    program.run(["Main", "emit"]).succeeded();
}

#[test]
fn an_agent_in_a_manifest_is_named() {
    let program = Program::compile(USES);
    fs::write(program.folder().join("manifest"), "Main-Class: Main\nLauncher-Agent-Class: Main\n").unwrap();
    program
        .run_with(Command::new(jdk().home().join("bin/jar")), ["cfm", "app.jar", "manifest", "Main.class"])
        .succeeded();
    assert_names(program.run(["-jar", "app.jar"]), "JVMTI and agents");
}
