//! Estimates of times and of their ratios, with 95% confidence intervals.
//!
//! Noise scales a time rather than adding to it, so all is worked out on logarithms, by Student's and Welch's rules.

use distrs::StudentsT;
use serde::{Deserialize, Serialize};

const QUANTILE: f64 = 0.975;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The geometric mean of the observations.
    pub value: f64,
    /// `None` for a single observation.
    pub interval: Option<[f64; 2]>,
    pub observations: usize,
    /// The standard deviation of their logarithms.
    pub deviation: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ratio {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
    /// Whether the measurements fail to show that it is not 1.
    pub is_within_noise: bool,
}

impl Estimate {
    /// `None` if there are no observations.
    pub fn of(times: &[f64]) -> Option<Self> {
        let (value, count) = (geometric_mean(times.iter().copied())?, times.len() as f64);
        let squares: f64 = times.iter().map(|time| (time / value).ln().powi(2)).sum();
        let deviation = (squares / (count - 1.0).max(1.0)).sqrt();
        let interval = (count > 1.0).then(|| interval(value, deviation.powi(2) / count, count - 1.0));
        Some(Self { value, interval, observations: times.len(), deviation })
    }

    /// The variance of the logarithm of the value.
    pub fn variance(self) -> f64 {
        self.deviation.powi(2) / self.observations as f64
    }

    pub fn over(self, other: Self) -> Ratio {
        let (value, variance) = (self.value / other.value, self.variance() + other.variance());
        let interval = (self.observations > 1 && other.observations > 1).then(|| {
            let weight = |it: Self| it.variance().powi(2) / (it.observations - 1) as f64;
            interval(value, variance, (variance.powi(2) / (weight(self) + weight(other))).max(1.0))
        });
        Ratio { value, interval, is_within_noise: interval.is_none_or(|[low, high]| (low..=high).contains(&1.0)) }
    }
}

fn interval(value: f64, variance: f64, freedom: f64) -> [f64; 2] {
    let factor = (StudentsT::ppf(QUANTILE, freedom.floor()) * variance.sqrt()).exp();
    [value / factor, value * factor]
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    (count > 0.0).then(|| (sum / count).exp())
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(times: &[f64]) -> Estimate {
        Estimate::of(times).unwrap()
    }

    #[test]
    fn an_interval_is_students() {
        // The logarithms -1, 0 and 1 have the deviation 1, and t is 4.303 for two degrees of freedom.
        let found = estimate(&[-1.0, 0.0, 1.0].map(f64::exp));
        assert!((found.value - 1.0).abs() < 1e-12);
        assert!((found.interval.unwrap()[1].ln() - 4.303 / 3f64.sqrt()).abs() < 1e-3);
        assert_eq!(estimate(&[2.0]).interval, None);
    }

    #[test]
    fn a_ratio_is_real_only_beyond_the_noise() {
        let base = estimate(&[1.0, 1.1, 0.9]);
        assert!(estimate(&[1.1, 1.2, 1.0]).over(base).is_within_noise);
        assert!(!estimate(&[2.0, 2.1, 1.9]).over(base).is_within_noise);
        assert!(estimate(&[9.0]).over(base).is_within_noise);
        assert_eq!(estimate(&[4.0, 4.0]).over(estimate(&[1.0, 1.0])).interval, Some([4.0, 4.0]));
    }
}
