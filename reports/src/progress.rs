//! A progress bar on stderr. It shows only on a terminal, and leaves nothing behind.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::printable;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(steps: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed:>3}  {wide_msg}");
        let bar = ProgressBar::new(steps as u64).with_style(style.expect("the template is well formed"));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Says what is going on now.
    pub fn show(&self, activity: &str) {
        self.0.set_message(printable(activity));
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    /// Adds a step that was not foreseen.
    pub fn lengthen(&self) {
        self.0.inc_length(1);
    }

    /// Prints on stdout, above the bar.
    pub fn print(&self, text: &str) -> io::Result<()> {
        self.0.suspend(|| io::stdout().write_all(text.as_bytes()))
    }
}
