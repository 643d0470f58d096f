//! The shape of a row in the table of options, and how an argument is matched against one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::settings::{Outcome, Settings};

/// Applies an option's value.
pub type Setter = fn(&mut Settings, &OsStr) -> Outcome;

/// A heading of the help text, with its options.
pub struct Section {
    pub title: &'static str,
    pub audience: Audience,
    pub options: &'static [Declaration],
}

/// Whom an option addresses, which decides where it may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// It says what the launcher is to do: the command line only.
    Command,
    /// The command line or `JDK_JAVA_OPTIONS`.
    Launcher,
    /// Anywhere. These are the VM's input arguments.
    Vm,
}

/// One option.
pub struct Declaration {
    /// Its spellings, separated by spaces. The last is the one that the VM's input arguments show.
    pub names: &'static str,
    pub form: Form,
    pub help: &'static str,
}

/// How an option is written, and what it does. The strings stand for the value in the help text.
#[derive(Clone, Copy)]
pub enum Form {
    /// The name alone: `-Xint`.
    Switch(fn(&mut Settings)),
    /// `-XX:+Name` or `-XX:-Name`. The names leave out the prefix.
    Toggle(fn(&mut Settings, bool)),
    /// The value follows the name directly: `-Xmx1g`.
    Joined(&'static str, Setter),
    /// The name alone, or with a colon and a value: `-ea:app...`.
    Qualified(&'static str, Setter),
    /// The value is the next argument, or follows `=` if the name has two dashes: `-cp lib`.
    Separate(&'static str, Setter),
    /// Anything that starts with the name is refused. The help is the name of the feature.
    Unsupported,
}

/// What an argument holds besides an option's name.
pub enum Payload<'a> {
    Nothing,
    Sign(bool),
    Value(&'a OsStr),
}

impl Declaration {
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &'static str> {
        self.names.split(' ')
    }

    /// Whether `argument` is this option, and if so, what else it holds.
    pub fn matches<'a>(&self, argument: &'a OsStr) -> Option<Payload<'a>> {
        let argument = argument.as_bytes();
        if let Form::Toggle(_) = self.form {
            let (&sign @ (b'+' | b'-'), given) = argument.strip_prefix(b"-XX:")?.split_first()? else { return None };
            return self.names().any(|name| name.as_bytes() == given).then_some(Payload::Sign(sign == b'+'));
        }
        self.names().find_map(|name| {
            let value = |bytes| Some(Payload::Value(OsStr::from_bytes(bytes)));
            match (self.form, argument.strip_prefix(name.as_bytes())?) {
                (Form::Joined(..) | Form::Unsupported, rest) | (Form::Qualified(..), [b':', rest @ ..]) => value(rest),
                (Form::Separate(..), [b'=', rest @ ..]) if name.starts_with("--") => value(rest),
                (_, []) => Some(Payload::Nothing),
                _ => None,
            }
        })
    }

    /// Each spelling in full, with a placeholder for any value. `sign` goes before a toggle's name.
    pub fn spellings(&self, sign: &str) -> impl Iterator<Item = String> {
        self.names().map(move |name| match self.form {
            Form::Switch(_) | Form::Unsupported => name.into(),
            Form::Toggle(_) => format!("-XX:{sign}{name}"),
            Form::Joined(value, _) => format!("{name}{value}"),
            Form::Qualified(value, _) => format!("{name}[:{value}]"),
            Form::Separate(value, _) => format!("{name} {value}"),
        })
    }
}
