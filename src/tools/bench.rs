//! `cortado bench`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::time::Duration;

use clap::Args;
use cortado_bench::{Bench, Engines, Table, Workload, compile_workloads};
use cortado_harness::Javac;

use super::{Conclusion, EngineArgs, ToolError, Toolchain, program_name, seconds};

const EXAMPLES: &str = "\
Examples:
  cortado bench                          the bundled workloads, in about two minutes
  cortado bench --only NBody,objects     some of them
  cortado bench -cp classes Main 1000    your own program

The exit status is 0 if every run succeeded, 1 if one failed, and 2 for trouble.";

/// Time Cortado's interpreter, its JIT and the reference JDK side by side
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BenchArgs {
    /// Only these bundled workloads, or groups of them
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with = "program")]
    only: Vec<String>,
    /// How long each engine repeats each bundled workload
    #[arg(long, value_name = "SECONDS", default_value = "1.7", value_parser = seconds, conflicts_with = "program")]
    time: Duration,
    /// How often each engine runs your program
    #[arg(long, value_name = "N", default_value = "3", requires = "program")]
    runs: NonZeroU32,
    #[command(flatten)]
    engines: EngineArgs,
    /// Your program, as for a plain run: its options, its name and its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    program: Vec<OsString>,
}

impl BenchArgs {
    pub(super) fn run(&self) -> Result<Conclusion, ToolError> {
        let Toolchain { cortado, reference, javac } = self.engines.toolchain()?;
        let interpreter = cortado.with(["-Xint"]).named("interpreter");
        let engines = Engines { interpreter, jit: cortado.named("JIT"), reference };
        let bench = Bench { engines, timeout: self.engines.timeout };
        let all_right = if self.program.is_empty() { self.workloads(&bench, &javac) } else { self.program(&bench) }?;
        Ok(if all_right { Conclusion::Passed } else { Conclusion::Failed })
    }

    fn workloads(&self, bench: &Bench, javac: &Javac) -> Result<bool, ToolError> {
        let workloads = Workload::select(&self.only)?;
        let classes = tempfile::tempdir()?;
        compile_workloads(javac, classes.path())?;

        writeln!(io::stdout(), "Time of one iteration after warm-up. Above 1.00x, Cortado's JIT is the faster.\n")?;
        let names: Vec<&str> = workloads.iter().map(|workload| workload.name).collect();
        let mut table = Table::start(io::stdout(), &bench.engines, &names)?;
        for workload in &workloads {
            table.add(bench.workload(workload, classes.path(), self.time)?)?;
        }
        Ok(table.finish()?)
    }

    fn program(&self, bench: &Bench) -> Result<bool, ToolError> {
        let name = program_name(&self.program)?;
        writeln!(io::stdout(), "Median time of a whole run. Above 1.00x, Cortado's JIT is the faster.\n")?;
        let mut table = Table::start(io::stdout(), &bench.engines, &[&name])?;
        table.add(bench.program(&name, &self.program, self.runs)?)?;
        Ok(table.finish()?)
    }
}
