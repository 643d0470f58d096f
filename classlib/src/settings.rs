//! What the launcher tells the class library about one run.

use std::ffi::OsString;

use crate::assertions::Assertions;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// System properties. They take precedence over the VM's own.
    pub properties: Vec<(OsString, OsString)>,
    pub assertions: Assertions,
    /// How code runs, for `java.vm.info`: `mixed mode`, say.
    pub execution_mode: &'static str,
    /// `-Xshare:off`.
    pub without_snapshot: bool,
    /// The VM's own options, as `RuntimeMXBean.getInputArguments` lists them.
    pub vm_arguments: Vec<OsString>,
}
