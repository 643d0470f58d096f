//! Where `assert` statements are enabled: what `-ea`, `-da`, `-esa` and `-dsa` say.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    /// The status of classes that no rule covers, outside the bootstrap loader.
    pub user_default: bool,
    /// The same for the bootstrap loader's classes.
    pub system_default: bool,
    /// In the order given. A class's rule beats a package's, an inner package's beats an outer one's, and between
    /// rules of the same scope the last wins.
    pub rules: Vec<AssertionRule>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionRule {
    pub scope: AssertionScope,
    pub enabled: bool,
}

/// Names are binary names, with dots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssertionScope {
    Class(String),
    /// A package and those below it. The empty name is the unnamed package.
    Package(String),
}

impl Assertions {
    /// Applies `-ea:scope` or `-da:scope`, where an empty scope sets the default.
    pub fn set(&mut self, scope: &str, enabled: bool) {
        let scope = match scope.strip_suffix("...") {
            Some(package) => AssertionScope::Package(package.into()),
            None if scope.is_empty() => return self.user_default = enabled,
            None => AssertionScope::Class(scope.into()),
        };
        self.rules.push(AssertionRule { scope, enabled });
    }

    /// The status of the class with this binary name.
    pub fn are_enabled(&self, class: &str, is_system: bool) -> bool {
        let package = class.rsplit_once('.').map_or("", |(package, _)| package);
        let closeness = |rule: &AssertionRule| match &rule.scope {
            AssertionScope::Class(name) => (name == class).then_some(usize::MAX),
            AssertionScope::Package(name) => {
                let rest = package.strip_prefix(name)?;
                (rest.is_empty() || rest.starts_with('.')).then_some(name.len())
            }
        };
        let applicable = self.rules.iter().filter_map(|rule| Some((closeness(rule)?, rule.enabled)));
        let default = if is_system { self.system_default } else { self.user_default };
        applicable.max_by_key(|&(closeness, _)| closeness).map_or(default, |(_, enabled)| enabled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_rule_wins_and_then_the_last() {
        let mut assertions = Assertions::default();
        for (scope, enabled) in [("a.b.C", true), ("a.b...", true), ("a.b...", false), ("a...", true), ("...", true)] {
            assertions.set(scope, enabled);
        }
        let statuses = ["a.b.C", "a.b.D", "a.bc.D", "Main", "z.Main"].map(|name| assertions.are_enabled(name, false));
        assert_eq!(statuses, [true, false, true, true, false]);
    }
}
