//! Class file versions (JVMS 4.1).

use std::fmt;

use crate::FormatError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    pub const JAVA_1: u16 = 45;
    pub const JAVA_1_4: u16 = 48;
    pub const JAVA_5: u16 = 49;
    pub const JAVA_6: u16 = 50;
    pub const JAVA_7: u16 = 51;
    pub const JAVA_8: u16 = 52;
    pub const JAVA_9: u16 = 53;
    pub const JAVA_11: u16 = 55;
    pub const JAVA_12: u16 = 56;
    pub const JAVA_16: u16 = 60;
    pub const JAVA_17: u16 = 61;
    /// The newest major version that this crate reads: Java 25's.
    pub const LATEST: u16 = 69;

    /// Whether the class depends on the preview features of its release.
    pub const fn is_preview(self) -> bool {
        self.major >= Self::JAVA_12 && self.minor == u16::MAX
    }

    pub(crate) fn is_known(self) -> bool {
        (Self::JAVA_1..=Self::LATEST).contains(&self.major)
            && (self.major < Self::JAVA_12 || self.minor == 0 || self.is_preview())
    }
}

/// The class files that a VM accepts: those of the Java release whose library it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    /// The release's own major version, such as 61 for Java 17.
    pub major: u16,
    /// Whether its preview features are enabled.
    pub preview: bool,
}

impl Release {
    pub(crate) fn check(self, version: Version) -> Result<(), FormatError> {
        let newest = self.major;
        let message = if version.major > newest {
            format!("Class file version {version} is newer than {newest}.0, the newest that this runtime recognizes")
        } else if version.is_preview() && version.major != newest {
            format!("Class file version {version} uses the preview features of a release other than {newest}")
        } else if version.is_preview() && !self.preview {
            format!(
                "Preview features are not enabled for class file version {version}. Try running with '--enable-preview'"
            )
        } else {
            return Ok(());
        };
        Err(FormatError::unsupported_version(message))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
