//! Statistics for failure counts and for timings.
//!
//! Everything here is a pure function of its input, and is tested on cases recorded from scipy and
//! ministat (`tests/data/stats`).

mod counts;
mod rank;
#[cfg(test)]
mod recorded;
mod sample;
mod student;

pub(crate) use counts::Failures;
pub(crate) use rank::{holm, mann_whitney, smallest_p};
pub(crate) use sample::{Interval, Sample, Summary, bootstrap_ratio};
pub(crate) use student::Student;

/// A p-value below this is a difference, and every interval covers `1 - ALPHA`.
pub(crate) const ALPHA: f64 = 0.05;

/// The point of `low..high` at which `is_past` turns true.
///
/// Quantiles are found this way because statrs's `Beta::inverse_cdf` hangs from about 1e7 trials.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    while high - low > high * 1e-12 {
        let middle = low.midpoint(high);
        *(if is_past(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
