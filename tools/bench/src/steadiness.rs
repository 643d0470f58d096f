//! Finds where warm-up ends. All levels are medians, so that a pause of the collector or the machine moves nothing.

use serde::{Deserialize, Serialize};

use crate::report::Sample;
use crate::statistics::median;

const FEWEST_SAMPLES: usize = 4;
/// How far a level may be from the final one: three times the noise between neighbours, within these bounds.
const TOLERANCE: (f64, f64) = (0.08, 0.3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Steadiness {
    Steady,
    TooFewCalls,
    /// The time was still changing in the later half of the run.
    Unsteady,
}

/// Also gives the first sample that counts: the first steady one, or else the middle one.
pub fn warm_up(samples: &[Sample]) -> (Steadiness, usize) {
    let (times, count): (Vec<_>, _) = (samples.iter().map(|sample| sample.time).collect(), samples.len());
    let middle = count / 2;
    if count < FEWEST_SAMPLES {
        return (Steadiness::TooFewCalls, middle);
    }
    let level_of = |times: &[f64]| median(times.iter().copied()).expect("no stretch is empty");
    let apart = |one: f64, other: f64| one.max(other) / one.min(other) - 1.0;
    let later = &times[middle..];
    let noise = level_of(&later.windows(2).map(|pair| apart(pair[0], pair[1])).collect::<Vec<_>>());
    let (level, tolerance) = (level_of(later), (3.0 * noise).clamp(TOLERANCE.0, TOLERANCE.1));

    let (third, fourth) = later.split_at(later.len() / 2);
    let is_level =
        |from: usize, length: usize| apart(level_of(&times[from..count.min(from + length)]), level) <= tolerance;
    let begins = |&start: &usize| [1, 3, count.div_ceil(4)].into_iter().all(|length| is_level(start, length));
    match (1..middle + third.len()).find(begins) {
        Some(start) if apart(level_of(third), level_of(fourth)) <= 2.0 * tolerance => (Steadiness::Steady, start),
        _ => (Steadiness::Unsteady, middle),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(times: impl IntoIterator<Item = f64>) -> (Steadiness, usize) {
        warm_up(&times.into_iter().map(|time| Sample { at: 0.0, calls: 1, time }).collect::<Vec<_>>())
    }

    #[test]
    fn warm_up_ends_where_the_last_level_begins() {
        let times = [[50.0].repeat(2), [3.0].repeat(5), vec![1.0], [3.0].repeat(3), [1.0, 1.02].repeat(20)].concat();
        assert_eq!(of(times), (Steadiness::Steady, 11));
    }

    #[test]
    fn pauses_do_not_unsettle_a_run() {
        assert_eq!(of([1.0, 1.0, 1.0, 1.0, 9.0].repeat(10)), (Steadiness::Steady, 1));
    }

    #[test]
    fn a_drift_or_a_late_step_is_no_steady_state() {
        assert_eq!(of((1..100).map(f64::from)).0, Steadiness::Unsteady);
        assert_eq!(of([[2.0].repeat(80), [1.0].repeat(20)].concat()).0, Steadiness::Unsteady);
        assert_eq!(of([3.0, 1.0, 1.0]), (Steadiness::TooFewCalls, 1));
    }
}
