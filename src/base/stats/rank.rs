//! The Mann-Whitney test, and the correction for running many tests at once.
//!
//! statrs has the test too, but its exact p-values are wrong.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Sample;

/// Without ties, the p-value is exact when one sample is no larger than this, as in scipy.
const EXACT_UP_TO: usize = 8;

/// The two-sided p-value of the Mann-Whitney U test that neither sample tends to be the larger.
pub(crate) fn mann_whitney(a: &Sample, b: &Sample) -> f64 {
    let (m, n) = (a.sorted().len(), b.sorted().len());
    let beaten = |&x: &f64| {
        let below = b.sorted().partition_point(|&y| y < x);
        let up_to = b.sorted().partition_point(|&y| y <= x);
        (below + up_to) as f64 / 2.0
    };
    let u: f64 = a.sorted().iter().map(beaten).sum();
    let pooled = a.sorted().iter().merge(b.sorted());
    let ties = pooled.dedup_with_count().map(|(t, _)| (t as f64).powi(3) - t as f64).sum();
    p_value(u.min(m as f64 * n as f64 - u), m, n, ties)
}

/// The p-value of two samples of this size that do not overlap at all.
pub(crate) fn smallest_p(size: usize) -> f64 {
    p_value(0.0, size, size, 0.0)
}

/// `u` is the smaller of the two statistics, and `ties` the sum of `t³ - t` over groups of equal values.
fn p_value(u: f64, m: usize, n: usize, ties: f64) -> f64 {
    let tail = if ties == 0.0 && m.min(n) <= EXACT_UP_TO {
        exact_tail(u as usize, m.min(n), m.max(n))
    } else {
        normal_tail(u, m as f64, n as f64, ties)
    };
    (2.0 * tail).min(1.0)
}

/// `P(U <= u)`. The generating function of U is the Gaussian binomial coefficient, built here one
/// factor `(1 - q^(large + i)) / (1 - q^i)` at a time.
fn exact_tail(u: usize, small: usize, large: usize) -> f64 {
    let mut ways = vec![0.0; u + 1];
    ways[0] = 1.0;
    let mut orderings = 1.0;
    for i in 1..=small {
        for k in (large + i..=u).rev() {
            ways[k] -= ways[k - large - i];
        }
        for k in i..=u {
            ways[k] += ways[k - i];
        }
        orderings *= (large + i) as f64 / i as f64;
    }
    ways.iter().sum::<f64>() / orderings
}

/// `P(U <= u)` by the normal approximation, corrected for ties and for continuity.
fn normal_tail(u: f64, m: f64, n: f64, ties: f64) -> f64 {
    let total = m + n;
    let variance = m * n / 12.0 * (total + 1.0 - ties / (total * (total - 1.0)));
    if variance <= 0.0 {
        return 1.0;
    }
    Normal::standard().cdf((u + 0.5 - m * n / 2.0) / variance.sqrt())
}

/// Holm's correction: the chance that any corrected p-value is below a level by luck is at most that
/// level, however the tests depend on each other.
pub(crate) fn holm(p_values: &[f64]) -> Vec<f64> {
    let ascending = (0..p_values.len()).sorted_by(|&i, &j| p_values[i].total_cmp(&p_values[j]));
    let mut corrected = vec![1.0; p_values.len()];
    let mut floor: f64 = 0.0;
    for (rank, index) in ascending.enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - rank) as f64);
        corrected[index] = floor.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_steps_down_and_never_reorders() {
        assert_eq!(holm(&[0.25, 0.03125, 0.5, 0.0625]), [0.5, 0.125, 0.5, 0.1875]);
        assert_eq!(holm(&[0.125, 0.125, 0.75]), [0.375, 0.375, 0.75]);
        assert_eq!(holm(&[0.75, 0.875]), [1.0, 1.0]);
        assert!(holm(&[]).is_empty());
    }

    #[test]
    fn the_smallest_p_is_that_of_disjoint_samples() {
        for size in [1, 3, 8, 9, 20] {
            let from = |start: u32| Sample::new((start..start + size).map(f64::from)).unwrap();
            assert_eq!(smallest_p(size as usize), mann_whitney(&from(0), &from(100)));
        }
    }
}
