//! An explanation as one HTML page, with a flame graph.

use std::io;

use cortado_harness::recording::{Frame, Recording, Stack, Tier};
use cortado_reports::figures::percent;
use cortado_reports::{page, printable};
use inferno::flamegraph::color::{BackgroundColor, Color, PaletteMap};
use inferno::flamegraph::{self, Direction, Options};
use maud::{Markup, PreEscaped, html};

use crate::Explanation;

const COLLECTOR: (&str, Color) = ("(collector)", Color { r: 235, g: 130, b: 130 });
const TIERS: [(Tier, Color); 4] = [
    (Tier::Optimized, Color { r: 140, g: 205, b: 140 }),
    (Tier::Baseline, Color { r: 240, g: 205, b: 110 }),
    (Tier::Interpreter, Color { r: 240, g: 165, b: 105 }),
    (Tier::Native, Color { r: 165, g: 190, b: 230 }),
];

impl Explanation {
    pub fn page(&self, recording: &Recording) -> io::Result<String> {
        let flames = (self.samples > 0).then(|| flame_graph(recording)).transpose()?;
        let keys = TIERS.iter().map(|&(tier, colour)| (tier.name(), colour)).chain([("collector", COLLECTOR.1)]);
        let body = html! {
            p { @for fact in self.overview() { (fact) br; } }
            @for note in &self.notes { p.cause { (note) } }
            @if let Some(svg) = flames {
                h2 { "Flame graph" }
                figure.flames {
                    div { (PreEscaped(svg)) }
                    figcaption {
                        @for (name, Color { r, g, b }) in keys {
                            span.key { b style={ "color: rgb(" (r) "," (g) "," (b) ")" } { "■" } " " (name) }
                        }
                        "Callers are above callees. Click a frame to zoom, and scroll for deep stacks."
                    }
                }
            }
            @if self.notable_methods().next().is_some() { h2 { "Hottest methods" } }
            @for method in self.notable_methods() {
                h3.entry { (share(method.share)) span { (printable(&method.name)) " " span.quiet { (method.tier_words()) } } }
                @for line in self.notable_lines(method) {
                    div.entry {
                        (share(line.share))
                        span { (printable(&method.place(Some(line.line)))) " " code.quiet { (printable(line.source.as_deref().unwrap_or_default())) } }
                    }
                }
                @for cause in self.notable_causes(method) {
                    div.entry { (share(cause.share)) span.cause { (printable(&method.place(cause.line))) ": " (printable(&cause.text)) } }
                }
            }
        };
        Ok(page(&format!("cortado explain: {}", printable(&self.program)), body))
    }
}

fn share(share: f64) -> Markup {
    html! { span { (percent(share)) } meter value=(share) {} }
}

/// The package comes late, because a narrow frame shows only the start of its label.
fn frame_label(method: &str, tier: Tier) -> String {
    // A semicolon would part two frames.
    let (method, tier) = (printable(method).replace(';', ":"), tier.name());
    match method.rmatch_indices('.').nth(1) {
        Some((dot, _)) => format!("{} ({tier}, in {})", &method[dot + 1..], &method[..dot]),
        None => format!("{method} ({tier})"),
    }
}

/// An `svg` element. The drawing library escapes the names.
fn flame_graph(recording: &Recording) -> io::Result<String> {
    let mut palette = PaletteMap::default();
    palette.insert(COLLECTOR.0, COLLECTOR.1);
    let mut label = |frame: &Frame| {
        let label = frame_label(&recording.methods[frame.method].name, frame.tier);
        TIERS
            .iter()
            .filter(|(tier, _)| *tier == frame.tier)
            .for_each(|&(_, colour)| _ = palette.insert(&label, colour));
        label
    };
    let fold = |Stack { samples, activity }: &Stack| {
        let collector = activity.is_collecting.then(|| COLLECTOR.0.into());
        let labels: Vec<_> = activity.frames.iter().rev().map(&mut label).chain(collector).collect();
        format!("{} {samples}", labels.join(";"))
    };
    let folded: Vec<_> = recording.stacks.iter().map(fold).collect();
    palette.insert("", Color { r: 220, g: 214, b: 207 });

    let mut options = Options::default();
    options.title = String::new();
    options.name_type = String::new();
    options.direction = Direction::Inverted;
    options.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
    options.frame_height = 19;
    options.min_width = 0.1;
    options.bgcolors = Some(BackgroundColor::Flat(Color { r: 250, g: 245, b: 239 }));
    options.palette_map = Some(&mut palette);
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, folded.iter().map(String::as_str), &mut svg)?;
    let svg = String::from_utf8_lossy(&svg);
    Ok(svg[svg.find("<svg").unwrap_or(0)..].into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_begins_with_the_class() {
        assert_eq!(frame_label("java.util.HashMap.get", Tier::Baseline), "HashMap.get (baseline, in java.util)");
        assert_eq!(frame_label("Main.a;b", Tier::Native), "Main.a:b (native)");
    }
}
