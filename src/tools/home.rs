//! `cortado home`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use cortado_classlib::home;
use cortado_classlib::jdk::Jdk;

use super::{Conclusion, ToolError};

/// Print a lasting folder that serves as JAVA_HOME, and whose bin/java is Cortado
#[derive(Args)]
pub struct HomeArgs {
    /// The JDK that Cortado is to run on [default: JAVA_HOME, then java on PATH]
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
}

impl HomeArgs {
    pub(super) fn run(self) -> Result<Conclusion, ToolError> {
        let home = home::dress(&Jdk::find(self.jdk.as_deref())?)?;
        writeln!(io::stdout(), "{}", home.display())?;
        Ok(Conclusion::Passed)
    }
}
