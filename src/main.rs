//! The `cortado` executable: a launcher that takes `java`'s command line, and the tools built around it.

mod inspect;
mod options;
mod record;
mod run;
mod tools;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use options::{Environment, Request, Stream};

fn main() -> ExitCode {
    let mut arguments = env::args_os().peekable();
    // Under the name `java`, no word is taken away from the main classes.
    let is_java = arguments.next().is_some_and(|executable| Path::new(&executable).ends_with("java"));
    if !is_java && arguments.peek().is_some_and(|word| tools::is_tool(word)) {
        return tools::main(arguments);
    } else if !is_java && arguments.next_if(|word| word == "inspect").is_some() {
        return inspect::main(arguments);
    }

    let recording = if is_java { None } else { record::Request::take(&mut arguments) };

    let print_line = |line: &str| Stream::Stderr.print(&format!("{line}\n"));
    match options::parse(arguments, &Environment::of_process(), print_line) {
        Ok(Request::Launch(options)) => match recording {
            Some(recording) => recording.run(*options),
            None => run::run(*options),
        },
        Ok(Request::Help(stream)) => {
            stream.print(&options::help());
            ExitCode::SUCCESS
        }
        Ok(Request::Usage) => {
            Stream::Stderr.print(&options::help());
            ExitCode::FAILURE
        }
        Err(error) => {
            print_line(&format!("Error: {error}"));
            ExitCode::FAILURE
        }
    }
}
