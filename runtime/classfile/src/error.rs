//! Why bytes are not a class file.

use crate::reader::Truncated;

/// A `ClassFormatError`, or one of the other errors that defining a class raises for its bytes alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormatError {
    fault: Fault,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    Malformed,
    Truncated,
    UnsupportedVersion,
    Module,
}

impl FormatError {
    #[cold]
    pub(crate) fn malformed(message: String) -> Self {
        Self { fault: Fault::Malformed, message }
    }

    pub(crate) fn unsupported_version(message: String) -> Self {
        Self { fault: Fault::UnsupportedVersion, message }
    }

    pub(crate) fn module(name: &str) -> Self {
        Self { fault: Fault::Module, message: format!("{name} is not a class because access_flag ACC_MODULE is set") }
    }

    /// Names the attribute in which the fault lies.
    pub(crate) fn within(mut self, attribute: &str) -> Self {
        self.message += &format!(" in {attribute} attribute");
        self
    }

    /// Whether the bytes describe a module rather than a class, which is a `NoClassDefFoundError`.
    pub fn is_module(&self) -> bool {
        self.fault == Fault::Module
    }

    /// Whether the bytes end too early.
    pub fn is_truncation(&self) -> bool {
        self.fault == Fault::Truncated
    }

    /// Whether this is an `UnsupportedClassVersionError`.
    pub fn is_unsupported_version(&self) -> bool {
        self.fault == Fault::UnsupportedVersion
    }
}

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> Self {
        Self { fault: Fault::Truncated, message: "Truncated class file".into() }
    }
}

/// Returns a [`FormatError`] with the given message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::FormatError::malformed(format!($($message)+)));
        }
    };
}
pub(crate) use require;
