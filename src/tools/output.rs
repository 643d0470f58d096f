//! Where reports go: stdout, and files that the command line names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ToolError;

pub fn print_json(report: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_string_pretty(report)?;
    writeln!(io::stdout(), "{text}")
}

/// A file that is known to be writable, so that a long run does not end in finding that it is not.
pub struct ReportFile(PathBuf);

impl ReportFile {
    /// Leaves the file as it is. A forgotten file name would make the program the report, which `extension` prevents.
    pub fn check(path: Option<&Path>, extension: &'static str) -> Result<Option<Self>, ToolError> {
        let Some(path) = path else { return Ok(None) };
        if path.extension().is_some_and(|found| ["java", "jar", "class"].iter().any(|code| found == *code)) {
            return Err(ToolError::ReportOverProgram { path: path.into(), extension });
        }
        let probe = match File::options().append(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                File::create_new(path).and_then(|_| fs::remove_file(path))
            }
            opened => opened.map(drop),
        };
        probe.map(|()| Some(Self(path.into()))).map_err(|cause| ToolError::Unwritable(path.into(), cause))
    }

    pub fn write(self, contents: impl AsRef<[u8]>) -> Result<(), ToolError> {
        fs::write(&self.0, contents).map_err(|cause| ToolError::Unwritable(self.0, cause))
    }
}
