//! Every form of a [`Report`]: a table, JSON, CSV, files for ministat, and plots.

mod numbers;
mod plot;
mod table;

use std::path::Path;

use itertools::Itertools;

pub(crate) use numbers::describe;

use super::Report;
use crate::base::files::{self, WriteError};
use crate::base::stats::Interval;
use crate::base::text::one_line;

const EMULATED: &str = "emulated";
const NO_DIFFERENCE: &str = "no measurable difference";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    /// A table
    #[default]
    Human,
    /// Everything, for scripts, `litmus report` and `litmus fix`
    Json,
    /// The raw samples
    Csv,
    /// Plots of cost against threads
    Svg,
}

impl Report {
    /// Only the table has styles, and it fits into `width` columns if it can.
    pub(crate) fn render(&self, format: Format, width: Option<usize>) -> String {
        match format {
            Format::Human => table::render(self, width),
            Format::Json => json(self),
            Format::Csv => samples_csv(self),
            Format::Svg => plot::sheet(self),
        }
    }

    /// Writes every form into a directory.
    pub(crate) fn save(&self, directory: &Path) -> Result<(), WriteError> {
        let table = anstream::adapter::strip_str(&table::render(self, None)).to_string();
        files::write(&directory.join("bench.json"), json(self))?;
        files::write(&directory.join("bench.txt"), table)?;
        files::write(&directory.join("samples.csv"), samples_csv(self))?;
        for plot in self.plots() {
            files::write(&directory.join(format!("plots/{}.svg", plot.title)), plot.svg + "\n")?;
        }
        for (cell, index, cost) in self.costs() {
            let label = &self.contenders[index].label;
            let emulated = if self.emulated { format!(", {EMULATED}") } else { String::new() };
            let heading = format!("# {cell}, ns per operation{emulated}: {}", shortened(label));
            // The number puts the base first, where ministat expects it, and keeps the names apart.
            let path = format!("ministat/{cell}/{:02}-{}.txt", index + 1, file_name(label));
            files::write(
                &directory.join(path),
                format!("{heading}\n{}\n", cost.samples.iter().format("\n")),
            )?;
        }
        Ok(())
    }
}

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only string keys") + "\n"
}

fn samples_csv(report: &Report) -> String {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let mut write = |record: [&str; 10]| csv.write_record(record).expect("memory can be written to");
    write(["contender", "backend", "arch", "name", "width", "sharing", "threads", "run", "ns", EMULATED]);
    for (cell, index, cost) in report.costs() {
        let contender = &report.contenders[index];
        for (run, sample) in cost.samples.iter().enumerate() {
            write([
                &spreadsheet_text(&contender.label),
                &spreadsheet_text(&contender.backend),
                contender.arch.into(),
                &cell.kernel.name.to_string(),
                &cell.kernel.width.map(|bits| u32::from(bits).to_string()).unwrap_or_default(),
                &cell.sharing.to_string(),
                &cell.threads.to_string(),
                &(run + 1).to_string(),
                &sample.to_string(),
                &report.emulated.to_string(),
            ]);
        }
    }
    String::from_utf8_lossy(&csv.into_inner().expect("memory can be written to")).into_owned()
}

/// With an apostrophe before what a spreadsheet would take for a formula.
fn spreadsheet_text(text: &str) -> String {
    let text = one_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into_owned() }
}

/// A label on one line, and short enough for a legend or a file's name.
fn shortened(label: &str) -> String {
    const MOST: usize = 50;
    let characters = one_line(label).chars().collect_vec();
    if characters.len() <= MOST {
        return characters.into_iter().collect();
    }
    // Labels tend to differ at their ends.
    let (start, end) = (&characters[..MOST / 2 - 1], &characters[characters.len() - MOST / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

fn file_name(label: &str) -> String {
    let label = shortened(label);
    label.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).join("-")
}

/// `value` to this many significant digits, and never fewer than its whole part has.
fn significant(value: f64, digits: i32) -> String {
    // The exponent is taken after rounding, which may carry into another digit.
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let magnitude = scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok());
    let Some(magnitude @ -6..15) = magnitude else { return scientific };
    format!("{value:.*}", (digits - 1 - magnitude).max(0) as usize)
}

fn figure(value: f64) -> String {
    significant(value, 3)
}

fn interval(ratio: Interval) -> String {
    format!("[{}, {}]", figure(ratio.low), figure(ratio.high))
}

fn p_value(p: f64) -> String {
    match p {
        0.0 => "<1e-300".into(),
        ..0.001 => format!("{p:.1e}"),
        _ => significant(p, if p < 0.1 { 3 } else { 2 }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_have_three_digits() {
        let shown = [0.0, 0.9996, 0.012_34, 99.96, 12_345.6, 1e-9].map(figure);
        assert_eq!(shown, ["0.00", "1.00", "0.0123", "100", "12346", "1.00e-9"]);
    }
}
