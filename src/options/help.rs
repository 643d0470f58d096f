//! Describes the table of options to the user: the help text, and the likely meaning of a misspelt option.

use std::fmt::Write;

use super::declaration::{Declaration, Form};
use super::table::SECTIONS;

const WIDTH: usize = 100;
/// The column at which an option's description starts.
const DESCRIPTION: usize = 38;
/// The least similarity, from 0 to 1, at which an option is worth suggesting.
const RESEMBLANCE: f64 = 0.7;

const USAGE: &str = "\
Usage: cortado [options] CLASS [args...]
       cortado [options] -jar FILE [args...]
       cortado [options] -m MODULE[/CLASS] [args...]
       cortado [options] FILE.java [args...]
       cortado bench ...    time the interpreter, the JIT and the reference JDK (see bench --help)
       cortado diff ...     compare behaviour with the reference JDK's (see diff --help)
       cortado explain ...  say why a program is slow (see explain --help)
       cortado inspect ...  show a class as the VM has linked it (see inspect --help)
       cortado home         print a JAVA_HOME whose java is Cortado
       cortado completions  print a script for a shell (see completions --help)

@FILE stands for the arguments in FILE. More options are read from JAVA_TOOL_OPTIONS and
JDK_JAVA_OPTIONS before the command line, and from _JAVA_OPTIONS after it.
";

/// The text of `--help`.
pub fn help() -> String {
    let mut text = String::from(USAGE);
    for section in SECTIONS {
        let _ = writeln!(text, "\n{}:", section.title);
        for option in section.options {
            describe(option, &mut text);
        }
    }
    text
}

fn describe(option: &Declaration, text: &mut String) {
    let mut line = String::from(" ");
    let mut spellings = option.spellings("[+-]").peekable();
    while let Some(spelling) = spellings.next() {
        if line.len() + spelling.len() + 2 > WIDTH {
            let _ = writeln!(text, "{line}");
            line.truncate(1);
        }
        let _ = write!(line, " {spelling}{}", if spellings.peek().is_some() { "," } else { "" });
    }
    if line.len() + 2 > DESCRIPTION && !option.help.is_empty() {
        let _ = writeln!(text, "{line}");
        line.clear();
    }
    let _ = writeln!(text, "{}", format!("{line:DESCRIPTION$}{}", option.help).trim_end());
}

/// The usable option that looks most like `unknown`, if any comes close.
pub(super) fn nearest_option(unknown: &str) -> Option<String> {
    let stem = |option: &str| option.split(['=', ' ', '[']).next().unwrap_or_default().to_ascii_lowercase();
    let sign = if unknown.starts_with("-XX:-") { "-" } else { "+" };
    let options = SECTIONS.iter().flat_map(|section| section.options);
    options
        .filter(|option| !matches!(option.form, Form::Unsupported))
        .flat_map(|option| option.spellings(sign))
        .map(|spelling| (strsim::normalized_damerau_levenshtein(&stem(unknown), &stem(&spelling)), spelling))
        .filter(|&(similarity, _)| similarity >= RESEMBLANCE)
        .max_by(|(left, _), (right, _)| left.total_cmp(right))
        .map(|(_, spelling)| spelling)
}
