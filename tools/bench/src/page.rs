//! A report as one HTML page.

use cortado_reports::figures::time;
use cortado_reports::{Table, page};
use maud::{Markup, PreEscaped, html};
use plotters::style::RGBColor;

use crate::plot::{engine_colour, mark_colour, marked_process, warm_up_curves};
use crate::report::MarkKind;
use crate::{Benchmark, Report};

const MARKS: [MarkKind; 3] = [MarkKind::Baseline, MarkKind::Optimized, MarkKind::Deoptimized];

impl Report {
    pub fn page(&self) -> String {
        let footnotes = html! {
            @for line in self.legend() { p.quiet { (line) } }
            @for remark in self.remarks() {
                @if remark.is_failure { pre.bad { (remark.text) } } @else { p { (remark.text) } }
            }
        };
        let has_overview = self.benchmarks.len() > 1;
        let body = html! {
            @if has_overview {
                h2 { "Time of one call in the steady state" }
                (self.overview())
                h2 { "Warm-up and memory" }
                (self.costs())
                (footnotes)
            }
            @for benchmark in &self.benchmarks {
                h2 { (benchmark.title()) }
                (benchmark.table())
                @if !has_overview { (footnotes) }
                @if !benchmark.once { (figure(benchmark)) }
            }
        };
        page("cortado bench", body)
    }
}

fn mark_name(kind: MarkKind) -> &'static str {
    match kind {
        MarkKind::Baseline => "baseline compilation",
        MarkKind::Optimized => "optimised compilation",
        MarkKind::Deoptimized => "deoptimisation",
    }
}

fn figure(benchmark: &Benchmark) -> Markup {
    let Ok(svg) = warm_up_curves(benchmark) else { return html! {} };
    let key = |RGBColor(red, green, blue), sign: &str, name: &str| {
        html! { span.key { b style={ "color: rgb(" (red) "," (green) "," (blue) ")" } { (sign) } " " (name) } }
    };
    let marks = marked_process(benchmark).map_or(&[][..], |process| &process.marks);
    let mut events = Table::new(["method", "event", "at"]);
    marks.iter().for_each(|mark| events.add(&mark.text, [mark_name(mark.kind).into(), time(mark.at)]));
    html! {
        figure.plot {
            (PreEscaped(svg))
            figcaption {
                @for (index, it) in benchmark.engines.iter().enumerate() { (key(engine_colour(benchmark, index), "━", &it.engine)) }
                @if !marks.is_empty() {
                    br;
                    span.key { "In the JIT's first process:" }
                    @for kind in MARKS { (key(mark_colour(kind), "┃", mark_name(kind))) }
                }
            }
        }
        @if !marks.is_empty() { details { summary.quiet { "What the marks are" } (events) } }
    }
}
