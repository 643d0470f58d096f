//! HotSpot's `CompileCommand`s, by which a benchmark harness says what may be compiled and inlined.
//!
//! A command is an action and a pattern: `dontinline,java/lang/String.index*` or `inline java.lang.String::charAt`.
//! The class and the method may each start and end with `*`, and the start of a descriptor may follow.

use cortado_regcode::Insn;
use cortado_runtime::MethodRef;
use cortado_runtime::class::MethodCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Inline,
    DontInline,
    /// A call of an empty static method only forces its arguments to be computed.
    Blackhole,
    Exclude,
    /// Excludes every method that no such command matches.
    CompileOnly,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileCommand {
    action: Action,
    /// In internal form.
    class: String,
    method: String,
    descriptor: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandError {
    #[error("the actions are inline, dontinline, blackhole, exclude and compileonly")]
    Action,
    #[error("a pattern is written as package/Class.method or package.Class::method")]
    Pattern,
}

impl CompileCommand {
    /// Gives `None` for a line that asks nothing of the compiler.
    pub fn parse(line: &str) -> Result<Option<Self>, CommandError> {
        let line = line.split('#').next().unwrap_or_default();
        let mut words = line.split([',', ' ', '\t']).filter(|word| !word.is_empty());
        let action = match words.next().map(str::to_ascii_lowercase).as_deref() {
            None | Some("quiet") => return Ok(None),
            Some("inline") => Action::Inline,
            Some("blackhole") => Action::Blackhole,
            Some("dontinline") => Action::DontInline,
            Some("exclude") => Action::Exclude,
            Some("compileonly") => Action::CompileOnly,
            Some(_) => return Err(CommandError::Action),
        };
        let pattern = words.collect::<Vec<_>>().join(" ");
        let (name, descriptor) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
        let name = name.trim_end();
        let parts = name.split_once("::").or_else(|| name.rsplit_once([' ', '.']));
        let (class, method) = parts.ok_or(CommandError::Pattern)?;
        Ok(Some(Self { action, class: class.replace('.', "/"), method: method.into(), descriptor: descriptor.into() }))
    }

    fn matches(&self, class: &str, method: &str, descriptor: &str) -> bool {
        fits(&self.class, class) && fits(&self.method, method) && descriptor.starts_with(&self.descriptor)
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let core = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => name.contains(core),
        (true, false) => name.ends_with(core),
        (false, true) => name.starts_with(core),
        (false, false) => name == core,
    }
}

impl crate::Options {
    fn commands_for(&self, action: Action) -> impl Iterator<Item = &CompileCommand> {
        self.commands.iter().filter(move |command| command.action == action)
    }

    fn says(&self, action: Action, method: MethodRef) -> bool {
        self.commands_for(action).any(|command| command.matches(&method.class.name, method.name(), method.descriptor()))
    }

    pub(crate) fn excludes(&self, method: MethodRef) -> bool {
        self.says(Action::Exclude, method)
            || (self.commands_for(Action::CompileOnly).next().is_some() && !self.says(Action::CompileOnly, method))
    }

    pub(crate) fn forbids_inlining(&self, method: MethodRef) -> bool {
        self.says(Action::DontInline, method) || self.says(Action::Exclude, method)
    }

    pub(crate) fn is_blackhole(&self, method: MethodRef) -> bool {
        let is_empty = |code: &MethodCode| *code.register.insns == [Insn::Return { value: None }];
        self.says(Action::Blackhole, method) && method.is_static() && method.code().is_some_and(is_empty)
    }

    pub(crate) fn forces_inlining(&self, method: MethodRef) -> bool {
        self.says(Action::Inline, method)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_pattern_matches() {
        let matches = |line| CompileCommand::parse(line).unwrap().unwrap().matches("a/b/Cat", "purr", "(I)V");
        for line in ["inline,a/b/Cat.purr", "Inline a.b.Cat::pu*", "exclude,*Cat,*ur*", "exclude *.* (I) # all"] {
            assert!(matches(line), "{line}");
        }
        for line in ["inline,Cat.purr", "inline,a/b/Cat.*pu", "inline,a/b/Cat.purr(J)V"] {
            assert!(!matches(line), "{line}");
        }
    }

    #[test]
    fn other_lines_are_skipped_or_refused() {
        assert_eq!(["quiet", "", "# note"].map(CompileCommand::parse), [Ok(None), Ok(None), Ok(None)]);
        assert_eq!(CompileCommand::parse("print,A.b"), Err(CommandError::Action));
        assert_eq!(CompileCommand::parse("inline,A"), Err(CommandError::Pattern));
    }
}
