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
    pub tuning: Tuning,
}

/// HotSpot's flags that change what the library is told or may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// `System.gc` does nothing.
    pub ignores_explicit_gc: bool,
    /// No `finalize` method is ever called.
    pub omits_finalization: bool,
    /// A `NullPointerException` does not say what was null.
    pub omits_null_details: bool,
    /// The most frames in a stack trace, if not the usual number.
    pub max_trace_depth: Option<usize>,
    /// Exceptions record no stack trace.
    pub omits_traces: bool,
    /// Stack traces include the frames of lambdas and method handles.
    pub shows_hidden_frames: bool,
}
