//! An explanation on one screen.

use std::fmt::Write;

use cortado_harness::recording::ObstacleKind;
use cortado_reports::figures::percent;
use cortado_reports::{printable, style};

use crate::Explanation;
use crate::explanation::{Cause, HotLine, HotMethod};

const LINES: usize = 2;
const CAUSES: usize = 3;
/// Less than this is left out.
const LEAST_SHARE: f64 = 0.01;

impl HotMethod {
    pub(crate) fn notable_lines(&self) -> impl Iterator<Item = &HotLine> {
        self.lines.iter().filter(|line| line.share >= LEAST_SHARE)
    }

    /// Much of what a deoptimisation costs is on the compiler's thread, which is not sampled.
    pub(crate) fn notable_causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(|cause| cause.share >= LEAST_SHARE || cause.kind == ObstacleKind::Deoptimization)
    }
}

impl Explanation {
    pub(crate) fn notable_methods(&self) -> impl Iterator<Item = &HotMethod> {
        self.methods.iter().filter(|it| it.share >= LEAST_SHARE || it.causes.iter().any(|it| it.share >= LEAST_SHARE))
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
            for HotLine { line: number, share, source } in method.notable_lines().take(LINES) {
                let (place, source) = (method.place(Some(*number)), source.as_deref().unwrap_or_default());
                line(format_args!(
                    "  {:>6}  {}  {}",
                    percent(*share),
                    printable(&place),
                    style(printable(source)).dim()
                ));
            }
            for Cause { line: number, share, text, .. } in method.notable_causes().take(CAUSES) {
                let place = number.map_or(String::new(), |number| format!("line {number}: "));
                let cause = format!("! {:>6}  {place}{}", percent(*share), printable(text));
                line(format_args!("{}", style(cause).yellow()));
            }
        }
        if self.notable_methods().take(top).any(|method| method.notable_causes().next().is_some()) {
            line(format_args!(
                "\n{}",
                style("! marks what stood in the optimiser's way, with the share that it cost.").dim()
            ));
        }
        text
    }
}
