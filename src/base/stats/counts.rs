//! What "2 of 20 failed" says: a bound on the rate, and whether another count differs from it.

use std::ops::RangeInclusive;

use statrs::distribution::{ContinuousCDF, Normal};

use super::{ALPHA, bisect};

/// The chance of finding a real difference that [`Failures::runs_to_settle`] plans for.
const POWER: f64 = 0.8;

/// How many of some independent trials (runs or iterations) failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Failures {
    failed: u64,
    trials: u64,
}

impl Failures {
    /// More failures than trials count as every trial failing.
    pub(crate) fn new(failed: u64, trials: u64) -> Failures {
        Failures { failed: failed.min(trials), trials }
    }

    /// The upper end of the exact (Clopper-Pearson) 95% interval for the failure rate, which is a
    /// one-sided 97.5% bound. Without trials it is 1.
    pub(crate) fn upper_bound(self) -> f64 {
        let Failures { failed, trials } = self;
        if failed == trials {
            return 1.0;
        }
        bisect(self.rate(), 1.0, |rate| {
            let odds = rate / (1.0 - rate);
            let mode = (rate * (trials as f64 + 1.0)) as u64;
            let binomial = Unimodal {
                support: 0..=trials,
                mode,
                step: |k: u64| (trials - k) as f64 / (k + 1) as f64 * odds,
            };
            // Beyond ten deviations the answer is known, and the sum would be long.
            let deviation = (trials as f64 * rate * (1.0 - rate)).sqrt();
            mode.saturating_sub(failed) as f64 > 10.0 * deviation + 10.0
                || binomial.probability(|k, _| k <= failed) < ALPHA / 2.0
        })
    }

    /// The two-sided p-value of Fisher's exact test that both counts have one rate.
    pub(crate) fn fisher_p(self, other: Failures) -> f64 {
        let failed = self.failed.saturating_add(other.failed);
        let (ours, theirs) = (self.trials as f64, other.trials as f64);
        let hypergeometric = Unimodal {
            support: failed.saturating_sub(other.trials)..=failed.min(self.trials),
            mode: ((failed as f64 + 1.0) * (ours + 1.0) / (ours + theirs + 2.0)) as u64,
            step: |k: u64| {
                let rest = failed - k;
                (self.trials - k) as f64 / (k + 1) as f64 * rest as f64 / (other.trials - (rest - 1)) as f64
            },
        };
        let seen = hypergeometric.weights().find(|&(k, _)| k == self.failed).map_or(0.0, |(_, w)| w);
        // The slack keeps rounding from splitting two tables that are equally likely.
        hypergeometric.probability(|_, weight| weight <= seen * (1.0 + 1e-9))
    }

    /// How many trials of each side would show a difference (p below 0.05) four times in five, if the
    /// true rates are the ones seen. `None` when those are equal or a side has no trials.
    ///
    /// This is the sample size of Casagrande, Pike and Smith (Biometrics, 1978) for Fisher's test. It
    /// errs on the side of more trials.
    pub(crate) fn runs_to_settle(self, other: Failures) -> Option<u64> {
        let (a, b) = (self.rate(), other.rate());
        let gap = (a - b).abs();
        if gap.is_nan() || gap == 0.0 {
            return None;
        }
        let z = |probability| Normal::standard().inverse_cdf(probability);
        let variance = |rate: f64| rate * (1.0 - rate);
        let spread = z(1.0 - ALPHA / 2.0) * (2.0 * variance(a.midpoint(b))).sqrt()
            + z(POWER) * (variance(a) + variance(b)).sqrt();
        let plain = (spread / gap).powi(2);
        Some((plain / 4.0 * (1.0 + (1.0 + 4.0 / (plain * gap)).sqrt()).powi(2)).ceil() as u64)
    }

    fn rate(self) -> f64 {
        self.failed as f64 / self.trials as f64
    }
}

/// A distribution over integers with one peak, known by the ratio of each probability to the last.
///
/// Walking out from the peak needs no factorials, whose logarithms lose their digits at 1e9 trials.
struct Unimodal<Step> {
    support: RangeInclusive<u64>,
    mode: u64,
    /// `P(k + 1) / P(k)`.
    step: Step,
}

impl<Step: Fn(u64) -> f64> Unimodal<Step> {
    /// Each value with its probability relative to the mode's, as far as that is above 1e-300.
    fn weights(&self) -> impl Iterator<Item = (u64, f64)> {
        let (first, last) = (*self.support.start(), *self.support.end());
        let peak = Some((self.mode.clamp(first, last), 1.0));
        let counts = |&(_, weight): &(u64, f64)| weight > 1e-300;
        let up = std::iter::successors(peak, move |&(k, w)| (k < last).then(|| (k + 1, w * (self.step)(k))));
        let down =
            std::iter::successors(peak, move |&(k, w)| (k > first).then(|| (k - 1, w / (self.step)(k - 1))));
        up.take_while(counts).chain(down.skip(1).take_while(counts))
    }

    fn probability(&self, event: impl Fn(u64, f64) -> bool) -> f64 {
        let (inside, total) = self.weights().fold((0.0, 0.0), |(inside, total), (k, weight)| {
            (if event(k, weight) { inside + weight } else { inside }, total + weight)
        });
        inside / total
    }
}

#[cfg(test)]
mod tests {
    use super::Failures;

    #[test]
    fn no_trials_say_nothing() {
        let (none, some) = (Failures::new(0, 0), Failures::new(2, 20));
        assert_eq!(none.upper_bound(), 1.0);
        assert_eq!(none.fisher_p(some), 1.0);
        assert_eq!(some.fisher_p(none), 1.0);
        assert_eq!(none.runs_to_settle(some), None);
    }

    #[test]
    fn equal_rates_are_never_settled() {
        assert_eq!(Failures::new(0, 20).runs_to_settle(Failures::new(0, 50)), None);
        assert_eq!(Failures::new(2, 20).runs_to_settle(Failures::new(4, 40)), None);
    }

    #[test]
    fn more_failures_than_trials_are_all_of_them() {
        assert_eq!(Failures::new(30, 20), Failures::new(20, 20));
    }
}
