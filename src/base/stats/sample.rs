//! A set of measurements, its summary, and the bootstrap interval for a ratio of medians.

use serde::{Deserialize, Serialize};

use super::ALPHA;

/// Enough that the ends of an interval move by a few percent of its width from seed to seed.
const RESAMPLES: usize = 4000;

/// One or more finite numbers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sample(Vec<f64>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Summary {
    pub count: usize,
    pub min: f64,
    pub max: f64,
    pub median: f64,
    /// The median absolute deviation from the median, unscaled.
    pub mad: f64,
    pub mean: f64,
    /// The sample standard deviation, and 0 for a single number.
    pub stddev: f64,
}

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Sample {
    /// `None` when there is no number, or one is not finite.
    pub(crate) fn new(values: impl IntoIterator<Item = f64>) -> Option<Sample> {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        (!values.is_empty() && values.iter().all(|value| value.is_finite())).then_some(Sample(values))
    }

    pub(super) fn sorted(&self) -> &[f64] {
        &self.0
    }

    pub(crate) fn summary(&self) -> Summary {
        let values = &self.0;
        let count = values.len();
        let middle = median(&mut values.clone());
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Summary {
            count,
            min: values[0],
            max: values[count - 1],
            median: middle,
            mad: median(&mut values.iter().map(|value| (value - middle).abs()).collect::<Vec<_>>()),
            mean,
            stddev: (squares / (count - 1).max(1) as f64).sqrt(),
        }
    }

    /// The median of as many values drawn with replacement.
    ///
    /// The values are sorted, so only the middle two of the draws are needed. Those are drawn directly,
    /// as order statistics of uniform numbers, and the cost does not grow with the sample.
    fn resampled_median(&self, rng: &mut fastrand::Rng) -> f64 {
        let count = self.0.len();
        let at = |uniform: f64| self.0[((uniform * count as f64) as usize).min(count - 1)];
        let (below, above) = (count.div_ceil(2), count / 2);
        let (left, right) = (gamma(below as f64, rng), gamma(above as f64 + 1.0, rng));
        let lower = left / (left + right);
        if count % 2 == 1 {
            return at(lower);
        }
        let upper = 1.0 - (1.0 - lower) * rng.f64().powf(1.0 / above as f64);
        at(lower).midpoint(at(upper))
    }
}

/// A draw from the gamma distribution with a shape of 1 or more, by Cheng's rejection method GB (1977).
fn gamma(shape: f64, rng: &mut fastrand::Rng) -> f64 {
    let lambda = (2.0 * shape - 1.0).sqrt();
    loop {
        let (u, v) = (rng.f64(), rng.f64());
        let logistic = (u / (1.0 - u)).ln() / lambda;
        let draw = shape * logistic.exp();
        if u > 0.0 && shape - 4f64.ln() + (shape + lambda) * logistic - draw >= (u * u * v).ln() {
            return draw;
        }
    }
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// The median of `other` over that of `base`, with its percentile bootstrap interval. The same samples
/// always give the same interval. `None` unless `base` keeps to one side of zero.
pub(crate) fn bootstrap_ratio(base: &Sample, other: &Sample) -> Option<Interval> {
    let summary = base.summary();
    if summary.min <= 0.0 && summary.max >= 0.0 {
        return None;
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let mut ratios: Vec<f64> =
        (0..RESAMPLES).map(|_| other.resampled_median(&mut rng) / base.resampled_median(&mut rng)).collect();
    ratios.sort_by(f64::total_cmp);
    let tail = (RESAMPLES as f64 * ALPHA / 2.0) as usize;
    Some(Interval {
        estimate: other.summary().median / summary.median,
        low: ratios[tail],
        high: ratios[RESAMPLES - 1 - tail],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_has_only_finite_numbers() {
        assert_eq!(Sample::new([]), None);
        assert_eq!(Sample::new([1.0, f64::NAN]), None);
        assert_eq!(Sample::new([f64::INFINITY]), None);
    }

    #[test]
    fn a_base_that_touches_zero_has_no_ratio() {
        let other = Sample::new([1.0, 2.0]).unwrap();
        assert_eq!(bootstrap_ratio(&Sample::new([0.0, 1.0, 2.0]).unwrap(), &other), None);
        assert_eq!(bootstrap_ratio(&Sample::new([-1.0, 3.0]).unwrap(), &other), None);
    }

    #[test]
    fn resampled_medians_are_distributed_as_in_plain_resampling() {
        const DRAWS: usize = 20_000;
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [1, 2, 5, 6] {
            let sample = Sample::new((0..count).map(f64::from)).unwrap();
            let mut surplus = vec![0_i32; 2 * count as usize];
            for _ in 0..DRAWS {
                let mut drawn: Vec<f64> = (0..count).map(|_| f64::from(rng.u32(0..count))).collect();
                surplus[(2.0 * median(&mut drawn)) as usize] += 1;
                surplus[(2.0 * sample.resampled_median(&mut rng)) as usize] -= 1;
            }
            assert!(surplus.iter().all(|n| n.abs() < 400), "{count} values: {surplus:?}");
        }
    }
}
