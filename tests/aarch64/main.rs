//! The aarch64 build under qemu-user. Only Cortado is emulated: `javac` and the reference run natively.
//!
//! The tests need `.ci/with-aarch64`, so a plain `cargo test` ignores them. `make test-aarch64` runs them all, and CI
//! all but those called `every_…`.

mod barriers;
mod emulated;
#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "../support/mod.rs"]
mod support;
mod system;

use std::collections::BTreeMap;
use std::path::PathBuf;

use support::{Program, Run, cortado};

fn launcher() -> PathBuf {
    support::emulated().expect("the test is run by .ci/with-aarch64")
}

/// A run in which each method of `Main` but `main` is compiled as soon as it is hot, and nothing else is.
struct Traced {
    stdout: String,
    /// Each compiled unit's address and instructions, by its tier and name: `optimized Main.read`.
    code: BTreeMap<String, (u64, Vec<String>)>,
    /// qemu's log of system calls, and of instructions as they are first reached.
    log: String,
}

impl Traced {
    /// `settings` are qemu's variables.
    fn of(program: &Program, settings: &[(&str, &str)]) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = cortado();
        command.env("QEMU_LOG_FILENAME", log.path()).envs(settings.iter().copied());
        let selection = ["-XX:CompileCommand=compileonly,Main*.*", "-XX:CompileCommand=exclude,Main.main"];
        command.args(["-Xbatch", "-XX:+FatalCompileErrors", "-XX:PrintCode=Main."]).args(selection);
        let Run { stdout, stderr, .. } = program.run_with(command, ["Main"]).succeeded();

        let (mut code, mut lines) = (BTreeMap::new(), stderr.lines());
        while let Some((unit, address)) = lines.find_map(|line| line.strip_suffix(':')?.split_once(" at 0x")) {
            let instructions = lines.by_ref().take_while(|line| !line.is_empty()).map(|line| line.trim().into());
            let name = unit.split('(').next().unwrap().to_owned();
            code.insert(name, (u64::from_str_radix(address, 16).unwrap(), instructions.collect()));
        }
        Self { stdout, code, log: String::from_utf8_lossy(&std::fs::read(log).unwrap()).into_owned() }
    }
}
