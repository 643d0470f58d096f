//! The ways in which a command line can be wrong. Each message names the cause and the cure.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum OptionError {
    #[error("Unrecognized option: {option}. {}", match nearest {
        Some(name) => format!("Did you mean {name}?"),
        None => "--help lists the options".into(),
    })]
    Unrecognized { option: String, nearest: Option<String> },
    #[error("{option} needs a value: write {option} {placeholder}")]
    MissingValue { option: String, placeholder: &'static str },
    #[error("Invalid option {option}: expected {expected}")]
    InvalidValue { option: String, expected: &'static str },
    #[error("{option} needs {feature}, which Cortado does not support. Remove the option, or use the JDK's java")]
    Unsupported { option: String, feature: &'static str },
    #[error("Could not create the Java Virtual Machine: {option} is not supported since JDK 9. Use -cp instead")]
    Removed { option: String },
    #[error("{word} is not allowed in {variable}. Give it on the command line")]
    NotInEnvironment { word: String, variable: &'static str },
    #[error("Unmatched quote in {variable}. Close it")]
    UnmatchedQuote { variable: &'static str },
    #[error("could not open the argument file {path}: {cause}. An argument that starts with @ is written @@")]
    ArgumentFile { path: PathBuf, cause: io::Error },
    #[error("could not open the options file {path}: {cause}. Correct or remove -XX:VMOptionsFile")]
    OptionsFile { path: PathBuf, cause: io::Error },
    #[error("The initial heap size is larger than the maximum heap size. Lower -Xms or raise -Xmx")]
    HeapBounds,
    #[error("--source runs a source file, so it cannot be combined with -jar or --module")]
    SourceConflict,
}
