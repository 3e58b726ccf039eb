//! The difference of two means by Student's t with pooled variance, as ministat reports it.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{ALPHA, Summary, bisect};

/// From here on the t quantile changes by less than a millionth, and statrs's CDF loses digits.
const MOST_FREEDOM: f64 = 2e6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Student {
    /// The other mean less the base's.
    pub difference: f64,
    /// Half the width of the difference's 95% interval.
    pub margin: f64,
    /// The difference and the margin in percent of the base's mean, unless that is 0.
    pub percent: Option<f64>,
    pub percent_margin: Option<f64>,
    pub pooled_stddev: f64,
    /// Whether the interval leaves out 0.
    pub significant: bool,
}

impl Student {
    /// `None` when there are too few numbers to estimate a variance.
    pub(crate) fn compare(base: &Summary, other: &Summary) -> Option<Student> {
        let (m, n) = (base.count as f64, other.count as f64);
        let freedom = m + n - 2.0;
        let distribution = StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).ok()?;
        let t = bisect(1.0, 16.0, |t| distribution.sf(t) < ALPHA / 2.0);
        let squares = (m - 1.0) * base.stddev.powi(2) + (n - 1.0) * other.stddev.powi(2);
        let pooled_stddev = (squares / freedom).sqrt();
        let difference = other.mean - base.mean;
        let margin = t * pooled_stddev * (1.0 / m + 1.0 / n).sqrt();
        let in_percent = |value: f64| (base.mean != 0.0).then(|| 100.0 * value / base.mean.abs());
        Some(Student {
            difference,
            margin,
            percent: in_percent(difference),
            percent_margin: in_percent(margin),
            pooled_stddev,
            significant: difference.abs() > margin,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(count: usize, mean: f64, stddev: f64) -> Summary {
        Summary { count, min: mean, max: mean, median: mean, mad: 0.0, mean, stddev }
    }

    #[test]
    fn the_acquire_load_figures_from_freebsd() {
        let (base, other) = (summary(20, 12_190_982.0, 629_380.16), summary(20, 53_791_945.0, 322_012.74));
        let student = Student::compare(&base, &other).unwrap();
        let shown = format!("{:.3} {:.3}", student.percent.unwrap(), student.percent_margin.unwrap());
        assert_eq!(shown, "341.244 2.625");
    }

    #[test]
    fn huge_samples_get_the_normal_quantile() {
        for count in [500_000, 50_000_000] {
            let student = Student::compare(&summary(count, 1.0, 1.0), &summary(count, 2.0, 1.0)).unwrap();
            let t = student.margin / (2.0 / count as f64).sqrt();
            assert!((t - 1.959_964).abs() < 1e-5, "{t}");
        }
    }

    #[test]
    fn two_single_numbers_have_no_variance() {
        assert_eq!(Student::compare(&summary(1, 1.0, 0.0), &summary(1, 2.0, 0.0)), None);
    }
}
