//! Draws warm-up curves: the time of a call against the time since the first began.
//!
//! Both axes are logarithmic. Engines are orders of magnitude apart, and most compiling is done in the first moments.

use std::error::Error;
use std::ops::Range;

use cortado_reports::figures::time;
use plotters::coord::combinators::WithKeyPoints;
use plotters::prelude::*;

use crate::report::{MarkKind, Process, Sample, mean_time};
use crate::{Benchmark, Role};

const SIZE: (u32, u32) = (990, 340);
/// A curve is thinned to about this many points for each tenfold of time.
const POINTS_PER_DECADE: f64 = 100.0;
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(102, 61, 153),
];
const TEXT: RGBColor = RGBColor(111, 101, 92);

pub fn engine_colour(benchmark: &Benchmark, index: usize) -> RGBColor {
    match benchmark.engines[index].role {
        Role::Interpreter => RGBColor(130, 122, 114),
        Role::Baseline => RGBColor(230, 175, 60),
        Role::Jit => RGBColor(190, 85, 10),
        _ => COLOURS[benchmark.engines[..index].iter().filter(|it| !it.role.is_cortado()).count() % COLOURS.len()],
    }
}

pub fn mark_colour(kind: MarkKind) -> RGBColor {
    match kind {
        MarkKind::Baseline => RGBColor(160, 160, 160),
        MarkKind::Optimized => RGBColor(20, 120, 60),
        MarkKind::Deoptimized => RGBColor(210, 20, 40),
    }
}

/// The process whose compilations are marked.
pub fn marked_process(benchmark: &Benchmark) -> Option<&Process> {
    benchmark.engines.iter().find(|it| it.role == Role::Jit && it.failure.is_none())?.processes.first()
}

/// Each point is at the end of a sample, and is the mean of those since the point before.
fn curve(process: &Process) -> Vec<(f64, f64)> {
    let end = |sample: &Sample| sample.at + sample.time * sample.calls as f64;
    let slot = |sample: &Sample| (end(sample).log10() * POINTS_PER_DECADE).floor();
    let groups = process.samples.chunk_by(|one, other| slot(one) == slot(other));
    groups.map(|group| (end(&group[group.len() - 1]), mean_time(group))).collect()
}

/// Round numbers that are about evenly spread: the powers of ten, and in a narrow range their doubles and halves.
fn ticks(range: &Range<f64>) -> Vec<f64> {
    let steps = if range.end / range.start < 1000.0 { &[1.0, 2.0, 5.0][..] } else { &[1.0] };
    let decades = range.start.log10().floor() as i32..=range.end.log10().floor() as i32;
    let round = decades.flat_map(|decade| steps.iter().map(move |step| step * 10f64.powi(decade)));
    round.filter(|tick| range.contains(tick)).collect()
}

fn axis(range: Range<f64>) -> WithKeyPoints<LogCoord<f64>> {
    let ticks = ticks(&range);
    range.log_scale().with_key_points(ticks)
}

/// An SVG image, with no text of the user's in it.
pub fn warm_up_curves(benchmark: &Benchmark) -> Result<String, Box<dyn Error>> {
    let measured = benchmark.engines.iter().enumerate().filter(|(_, it)| it.failure.is_none());
    let curves: Vec<_> =
        measured.flat_map(|(index, it)| it.processes.iter().map(move |process| (index, curve(process)))).collect();
    let span = |coordinate: fn(&(f64, f64)) -> f64| {
        let values = || curves.iter().flat_map(|(_, points)| points).map(coordinate);
        values().reduce(f64::min).zip(values().reduce(f64::max)).ok_or("there is nothing to draw")
    };
    let ((earliest, latest), (fastest, slowest)) = (span(|point| point.0)?, span(|point| point.1)?);
    let (left, bottom, top) =
        ((earliest / 4.0).min(latest / 100.0), fastest / 2.5, (slowest * 1.5).max(fastest * 10.0));

    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(8)
        .x_label_area_size(40)
        .y_label_area_size(80)
        .build_cartesian_2d(axis(left..latest * 1.2), axis(bottom..top))?;
    chart
        .configure_mesh()
        .x_desc("time since the first call began")
        .y_desc("time of one call")
        .x_label_formatter(&|&seconds| time(seconds))
        .y_label_formatter(&|&seconds| time(seconds))
        .label_style(("sans-serif", 15).into_font().color(&TEXT))
        .axis_style(TEXT)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;

    // Each kind of mark has a lane at the foot, and a deoptimisation has a line through the curves too.
    let height = |part: f64| bottom * (top / bottom).powf(part);
    let marks = marked_process(benchmark).into_iter().flat_map(|process| &process.marks);
    for mark in marks.filter(|mark| mark.at <= latest) {
        let (at, lane, colour) = (mark.at.max(left), f64::from(mark.kind as u8) * 0.03, mark_colour(mark.kind));
        let tick = PathElement::new([(at, height(lane + 0.005)), (at, height(lane + 0.03))], colour.stroke_width(2));
        let line = PathElement::new([(at, height(lane)), (at, top)], colour.mix(0.25));
        chart.draw_series([tick].into_iter().chain((mark.kind == MarkKind::Deoptimized).then_some(line)))?;
    }
    for (index, points) in &curves {
        let colour = engine_colour(benchmark, *index).mix(0.8);
        chart.draw_series(LineSeries::new(points.iter().copied(), colour.stroke_width(2)))?;
        chart.draw_series(points.first().map(|&first| Circle::new(first, 3, colour.filled())))?;
    }
    area.present()?;
    drop((chart, area));
    Ok(svg)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_is_labelled_from_end_to_end_without_crowding() {
        let labels = |range| ticks(&range).into_iter().map(time).collect::<Vec<_>>();
        assert_eq!(labels(0.017..1.2), ["20.0 ms", "50.0 ms", "100 ms", "200 ms", "500 ms", "1.00 s"]);
        assert_eq!(labels(0.0005..3.0), ["1.00 ms", "10.0 ms", "100 ms", "1.00 s"]);
    }
}
