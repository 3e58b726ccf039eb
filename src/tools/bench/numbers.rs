//! `bench compare`: the statistics of a benchmark, for any two files of numbers.

use std::num::NonZeroUsize;

use serde::Serialize;

use crate::base::stats::{self, Interval, Sample, Student, Summary};
use crate::base::text::counted;
use crate::read::input::{ErrorKind, InputError, Source};

/// As in ministat: fewer say nothing about their spread.
const FEWEST: usize = 3;
/// Sums of squares stay finite below this.
const LARGEST: f64 = 1e150;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Numbers {
    pub file: String,
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(skip)]
    sample: Sample,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Compared {
    pub compare_schema: u32,
    pub a: Numbers,
    pub b: Numbers,
    /// The median of `b` over that of `a`. Null when `a` reaches zero.
    pub ratio: Option<Interval>,
    /// Of the Mann-Whitney test.
    pub p: f64,
    pub student: Option<Student>,
}

impl Numbers {
    /// One column of each line. Blanks separate the columns, and `#` starts a comment.
    pub(crate) fn parse(source: &Source, column: NonZeroUsize) -> Result<Numbers, InputError> {
        let mut values = Vec::new();
        for line in source.text().lines() {
            let data = line.split('#').next().unwrap_or(line).trim();
            if !data.is_empty() {
                values.push(number(source, data, column)?);
            }
        }
        let count = values.len();
        let sample = Sample::new(values).filter(|_| count >= FEWEST).ok_or_else(|| {
            InputError::new(ErrorKind::Syntax, format!("found {}", counted(count as u64, "number")))
                .in_file(source.path())
                .help(format!("give at least {FEWEST}, one on each line"))
        })?;
        Ok(Numbers { file: source.path().display().to_string(), summary: sample.summary(), sample })
    }
}

/// `line` is a slice of the source's text.
fn number(source: &Source, line: &str, column: NonZeroUsize) -> Result<f64, InputError> {
    let error = |part: &str, message: String| {
        let start = part.as_ptr().addr() - source.text().as_ptr().addr();
        source.error(ErrorKind::Syntax, start..start + part.len(), message)
    };
    let field = line.split_whitespace().nth(column.get() - 1).ok_or_else(|| {
        error(line, format!("this line has no column {column}")).help("blanks separate the columns")
    })?;
    field.parse().ok().filter(|value: &f64| value.abs() < LARGEST).ok_or_else(|| {
        error(field, "this is not a number that can be compared".into())
            .help("write it as 1234.5, choose another column with --column, or start the line with #")
    })
}

impl Compared {
    pub(crate) fn new(a: Numbers, b: Numbers) -> Compared {
        Compared {
            compare_schema: 1,
            ratio: stats::bootstrap_ratio(&a.sample, &b.sample),
            p: stats::mann_whitney(&a.sample, &b.sample),
            student: Student::compare(&a.summary, &b.summary),
            a,
            b,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, column: usize) -> Result<Summary, InputError> {
        Numbers::parse(&Source::new("n.txt", text), column.try_into().unwrap()).map(|numbers| numbers.summary)
    }

    #[test]
    fn comments_blank_lines_and_columns() {
        let summary = parse("# tps\n\ntps = 1e1 (x)\r\n tps = 30\t# best\ntps\t=\t-4.0", 3).unwrap();
        assert_eq!((summary.count, summary.min, summary.median, summary.max), (3, -4.0, 10.0, 30.0));
    }

    #[test]
    fn nothing_is_skipped_silently() {
        for bad in ["1,234", "nan", "inf", "1e200", "12ms"] {
            let error = parse(&format!("1\n2\n{bad}\n4\n"), 1).unwrap_err();
            assert_eq!(error.position().unwrap().line, 3, "{bad}");
        }
        assert_eq!(parse("1 2\n3\n4 5\n6 7", 2).unwrap_err().message(), "this line has no column 2");
        assert_eq!(parse("1\n2\n", 1).unwrap_err().message(), "found 2 numbers");
    }
}
