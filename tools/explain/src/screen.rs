//! An explanation on one screen.

use std::fmt::Write;

use cortado_harness::recording::ObstacleKind;
use cortado_reports::figures::percent;
use cortado_reports::{printable, style};

use crate::Explanation;
use crate::explanation::{Cause, HotLine, HotMethod};

const LINES: usize = 2;
const CAUSES: usize = 3;
/// What has a smaller share, or fewer samples, is left out. A sample or two fall on code that ran only once.
const LEAST_SHARE: f64 = 0.01;
const LEAST_SAMPLES: f64 = 3.0;

impl Explanation {
    fn is_notable(&self, share: f64) -> bool {
        share >= LEAST_SHARE && (share * self.samples as f64).round() >= LEAST_SAMPLES
    }

    pub(crate) fn notable_methods(&self) -> impl Iterator<Item = &HotMethod> {
        let has_costly_cause = |method: &HotMethod| method.causes.iter().any(|cause| self.is_notable(cause.share));
        self.methods.iter().filter(move |method| self.is_notable(method.share) || has_costly_cause(method))
    }

    pub(crate) fn notable_lines<'a>(&self, method: &'a HotMethod) -> impl Iterator<Item = &'a HotLine> {
        method.lines.iter().filter(|line| self.is_notable(line.share))
    }

    /// Much of what a deoptimisation costs is on the compiler's thread, which is not sampled.
    pub(crate) fn notable_causes<'a>(&self, method: &'a HotMethod) -> impl Iterator<Item = &'a Cause> {
        method.causes.iter().filter(|cause| self.is_notable(cause.share) || cause.kind == ObstacleKind::Deoptimization)
    }

    /// Shows the `top` costliest methods.
    pub fn screen(&self, top: usize) -> String {
        let mut text = format!("{}\n", style(printable(&self.program)).bold());
        let mut line = |line: std::fmt::Arguments| _ = writeln!(text, "{}", line.to_string().trim_end());
        self.overview().iter().for_each(|fact| line(format_args!("{fact}")));
        self.notes.iter().for_each(|note| line(format_args!("{}", style(note).yellow())));
        for method in self.notable_methods().take(top) {
            let heading = format!("{:>6}  {}", percent(method.share), printable(&method.name));
            line(format_args!("\n{}  {}", style(heading).bold(), style(method.tier_words()).dim()));
            for HotLine { line: number, share, source } in self.notable_lines(method).take(LINES) {
                let (place, source) = (method.place(Some(*number)), source.as_deref().unwrap_or_default());
                line(format_args!(
                    "  {:>6}  {}  {}",
                    percent(*share),
                    printable(&place),
                    style(printable(source)).dim()
                ));
            }
            for Cause { line: number, share, text, .. } in self.notable_causes(method).take(CAUSES) {
                let place = number.map_or(String::new(), |number| format!("line {number}: "));
                let cause = format!("! {:>6}  {place}{}", percent(*share), printable(text));
                line(format_args!("{}", style(cause).yellow()));
            }
        }
        if self.notable_methods().take(top).any(|method| self.notable_causes(method).next().is_some()) {
            line(format_args!(
                "\n{}",
                style("! marks what stood in the optimiser's way, with the share that it cost.").dim()
            ));
        }
        text
    }
}
