//! `cortado completions`.

use std::io::{self, Write};

use clap::{Arg, ArgAction, Args, Command, CommandFactory};
use clap_complete::Shell;

use super::{Conclusion, Tool, ToolError};

const EXAMPLES: &str = "\
Examples:
  cortado completions bash > ~/.local/share/bash-completion/completions/cortado
  cortado completions zsh > ~/.zfunc/_cortado
  cortado completions fish > ~/.config/fish/completions/cortado.fish";

/// Print a script with which a shell completes the tools' names and options
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArgs {
    shell: Shell,
}

impl CompletionsArgs {
    pub(super) fn run(self) -> Result<Conclusion, ToolError> {
        // `inspect` reads its own command line, since its options stand among the launcher's.
        let inspect = Command::new("inspect")
            .about("Show a class as the VM has linked it")
            .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON"))
            .arg(Arg::new("after").long("after").value_name("MAIN").help("Run a program first"));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Tool::command().subcommand(inspect), "cortado", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Conclusion::Passed)
    }
}
