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
    UnsupportedVersion,
}

impl FormatError {
    #[cold]
    pub(crate) fn malformed(message: String) -> Self {
        Self { fault: Fault::Malformed, message }
    }

    pub(crate) fn unsupported_version(message: String) -> Self {
        Self { fault: Fault::UnsupportedVersion, message }
    }

    /// Whether this is an `UnsupportedClassVersionError`.
    pub fn is_unsupported_version(&self) -> bool {
        self.fault == Fault::UnsupportedVersion
    }
}

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> Self {
        Self::malformed("Truncated class file".into())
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
