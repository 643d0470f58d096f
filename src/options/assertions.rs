//! What `-ea`, `-da`, `-esa` and `-dsa` say, in the shape of the JDK's `AssertionStatusDirectives`.

/// Where `assert` statements are enabled.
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
    pub(super) fn set(&mut self, scope: &str, enabled: bool) {
        let scope = match scope.strip_suffix("...") {
            Some(package) => AssertionScope::Package(package.into()),
            None if scope.is_empty() => return self.user_default = enabled,
            None => AssertionScope::Class(scope.into()),
        };
        self.rules.push(AssertionRule { scope, enabled });
    }
}
