//! Two files of numbers, compared, for people.

use super::{NO_DIFFERENCE, figure, interval, p_value, significant};
use crate::base::stats::{ALPHA, Student};
use crate::base::table::Table;
use crate::base::text::one_line;
use crate::report::style::{DIM, HEADING};
use crate::tools::bench::{Compared, Numbers};

pub(crate) fn describe(compared: &Compared) -> String {
    let heading = ["", "N", "Min", "Max", "Median", "MAD", "Mean", "Stddev"];
    let heading = heading.map(|title| format!("{HEADING}{title}{HEADING:#}")).to_vec();
    let table = Table::new([heading, row(&compared.a), row(&compared.b)]).right_aligned(|column| column > 0);
    let ratio = match compared.ratio {
        Some(ratio) => format!("{} {} {DIM}(bootstrap, 95%){DIM:#}", figure(ratio.estimate), interval(ratio)),
        None => "none, since the first file reaches zero".into(),
    };
    let conclusion = if compared.p < ALPHA { "they differ" } else { NO_DIFFERENCE };
    let student = compared.student.map(student).unwrap_or_default();
    format!(
        "{table}\nRatio of medians: {ratio}\nMann-Whitney p = {}: {conclusion}\n\n{student}",
        p_value(compared.p)
    )
}

fn row(numbers: &Numbers) -> Vec<String> {
    let s = numbers.summary;
    let figures = [s.min, s.max, s.median, s.mad, s.mean, s.stddev].map(|value| plain(value, 8));
    [one_line(&numbers.file).into_owned(), s.count.to_string()].into_iter().chain(figures).collect()
}

/// In the form that ministat's users know.
fn student(student: Student) -> String {
    let verdict = if student.significant { "Difference" } else { "No difference proven" };
    let mut text = format!("{verdict} at 95.0% confidence\n");
    text += &format!("    {} +/- {}\n", plain(student.difference, 6), plain(student.margin, 6));
    if let (Some(percent), Some(margin)) = (student.percent, student.percent_margin) {
        text += &format!("    {percent:.3}% +/- {margin:.3}%\n");
    }
    text + &format!("    (Student's t, pooled s = {})\n", plain(student.pooled_stddev, 6))
}

/// Without zeros at the end of the fraction.
fn plain(value: f64, digits: i32) -> String {
    let text = significant(value, digits);
    if text.contains('.') && !text.contains('e') {
        return text.trim_end_matches('0').trim_end_matches('.').to_owned();
    }
    text
}
