//! The launcher's reports, which the library prints once it has booted.

use cortado_runtime::{Result, Thread, Value, vm};

use crate::launch::LAUNCHER;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// `-XshowSettings`, with the section that it names, or else an empty one.
    Settings(String),
    /// `--list-modules`.
    Modules,
    /// `--describe-module`. The process ends with status 1 if there is no such module.
    Module(String),
}

impl Report {
    pub fn print(&self, thread: &Thread) -> Result<()> {
        let call = |name, descriptor, args: &[Value]| thread.call_static(LAUNCHER, name, descriptor, args).map(drop);
        match self {
            Self::Settings(section) => {
                let option = format!("-XshowSettings{}{section}", if section.is_empty() { "" } else { ":" });
                let (heap, stack_size) = (&vm().config.heap, vm().config.stack_size);
                let [initial, max, stack] =
                    [heap.initial_size, heap.max_size, stack_size].map(|size| (size as i64).into());
                let args = [true.into(), thread.new_string(&option)?.into(), initial, max, stack];
                call("showSettings", "(ZLjava/lang/String;JJJ)V", &args)
            }
            Self::Modules => call("listModules", "()V", &[]),
            Self::Module(name) => call("describeModule", "(Ljava/lang/String;)V", &[thread.new_string(name)?.into()]),
        }
    }
}
