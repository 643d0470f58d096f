//! A progress bar on stderr. It shows only on a terminal, and leaves nothing behind.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::printable;

/// Seldom enough not to disturb a program that is being timed.
const TICK: Duration = Duration::from_millis(500);

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(steps: usize) -> Self {
        Self::start(ProgressBar::new(steps as u64), "{bar:30} {pos}/{len} {elapsed:>3}  {wide_msg}")
    }

    /// For work whose steps cannot be counted beforehand.
    pub fn spinner() -> Self {
        Self::start(ProgressBar::new_spinner(), "{spinner} {elapsed:>3}  {wide_msg}")
    }

    fn start(bar: ProgressBar, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(TICK);
        Self(bar)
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
