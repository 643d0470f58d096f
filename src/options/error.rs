//! The ways in which a command line can be wrong. Each message names the cause and the cure.
//!
//! Scripts look for `java`'s words, so the cause is given in those where `java` knows the mistake.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum OptionError {
    #[error("{}. {}", unrecognized(option), match nearest {
        Some(name) => format!("Did you mean {name}?"),
        None => "--help lists the options".into(),
    })]
    Unrecognized { option: String, nearest: Option<String> },
    #[error("{option} requires {}: write {option} {placeholder}", wanted_by(option))]
    MissingValue { option: String, placeholder: &'static str },
    #[error("{}: expected {expected}", invalid(option))]
    InvalidValue { option: String, expected: &'static str },
    #[error("{option} needs {feature}, which Cortado does not support. Remove the option, or use the JDK's java")]
    Unsupported { option: String, feature: &'static str },
    #[error("Could not create the Java Virtual Machine: {option} is not supported since JDK 9. Use -cp instead")]
    Removed { option: String },
    #[error("{word} is not allowed in {variable}. Give it on the command line")]
    NotInEnvironment { word: String, variable: &'static str },
    #[error("Unmatched quote in {variable}. Close it")]
    UnmatchedQuote { variable: &'static str },
    #[error("could not open `{path}': {cause}. An argument that starts with @ is written @@")]
    ArgumentFile { path: PathBuf, cause: io::Error },
    #[error("could not open the options file {path}: {cause}. Correct or remove -XX:VMOptionsFile")]
    OptionsFile { path: PathBuf, cause: io::Error },
    #[error("Initial heap size set to a larger value than the maximum heap size. Lower -Xms or raise -Xmx")]
    HeapBounds,
    #[error("--source runs a source file, so it cannot be combined with -jar or --module")]
    SourceConflict,
}

fn unrecognized(option: &str) -> String {
    match option.strip_prefix("-XX:") {
        Some(flag) => format!("Unrecognized VM option '{}'", flag.trim_start_matches(['+', '-'])),
        None => format!("Unrecognized option: {option}"),
    }
}

fn invalid(option: &str) -> String {
    const SIZES: [(&[&str], &str); 4] = [
        (&["-Xmx", "-mx", "-XX:MaxHeapSize="], "maximum heap"),
        (&["-Xms", "-ms"], "initial heap"),
        (&["-Xmn"], "initial young generation"),
        (&["-Xss", "-ss"], "thread stack"),
    ];
    let size = SIZES.iter().find(|(names, _)| names.iter().any(|name| option.starts_with(name)));
    match (size, option.strip_prefix("-XX:")) {
        (Some((_, what)), _) => format!("Invalid {what} size: {option}"),
        (None, Some(flag)) => format!("Improperly specified VM option '{flag}'"),
        (None, None) => format!("Invalid option {option}"),
    }
}

fn wanted_by(option: &str) -> &'static str {
    match option {
        "-cp" | "-classpath" | "--class-path" => "class path specification",
        "-p" | "--module-path" | "--upgrade-module-path" => "module path specification",
        "-jar" => "jar file specification",
        "-m" | "--module" | "-d" | "--describe-module" => "module name",
        "--source" => "source version",
        _ if option.starts_with("--add-") || option.contains("-module") => "modules to be specified",
        _ => "a value",
    }
}
