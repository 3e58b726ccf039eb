//! `bench compare`: the statistics of a benchmark, for any two files of numbers.

mod spelling;
mod table;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;

use itertools::Itertools;
use serde::Serialize;

pub(crate) use spelling::Decimal;
pub(crate) use table::Delimiter;

use crate::base::stats::{self, Interval, Sample, Student, Summary};
use crate::base::text::counted;
use crate::read::input::{ErrorKind, InputError, Source, suggestion};
use spelling::is_number;
use table::{Row, Table, is_counter};

/// As in ministat: fewer say nothing about their spread.
const FEWEST: usize = 3;
/// Labels of a row that a spreadsheet works out from the others.
const TOTALS: [&str; 10] =
    ["total", "sum", "mean", "average", "avg", "median", "min", "max", "stddev", "stdev"];
const UNITS: [&str; 7] = ["s", "ms", "us", "µs", "ns", "k", "M"];

/// Where a file's numbers are and how they are written, as far as the user has said.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub column: Option<Column>,
    pub delimiter: Option<Delimiter>,
    pub decimal: Option<Decimal>,
}

#[derive(Clone, Debug)]
pub(crate) enum Column {
    Number(NonZeroUsize),
    Name(String),
}

impl Layout {
    fn counts_columns(&self) -> bool {
        matches!(self.column, Some(Column::Number(_)))
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Numbers {
    pub file: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// How the file was read, unless it is a plain list or the user said.
    #[serde(skip)]
    pub reading: Option<String>,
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
    /// One column of a file. What `layout` leaves open is worked out, and is an error if it cannot be.
    pub(crate) fn parse(source: &Source, layout: &Layout) -> Result<Numbers, InputError> {
        let table = Table::read(source, layout)?;
        let column = column(&table, layout)?;
        check_rows(&table, column)?;
        let values = values(&table, column, layout.decimal)?;
        let reading = reading(&table, column, &values);
        let count = values.len();
        let sample = Sample::new(values).filter(|_| count >= FEWEST).ok_or_else(|| {
            InputError::new(ErrorKind::Syntax, format!("found {}", counted(count as u64, "number")))
                .in_file(source.path())
                .help(format!(
                    "give at least {FEWEST}: one on each line, or the output of as many runs of pgbench"
                ))
        })?;
        let reading = reading.filter(|_| layout.column.is_none() && layout.decimal.is_none());
        Ok(Numbers { file: source.path().display().to_string(), summary: sample.summary(), reading, sample })
    }
}

/// The index of the column that is asked for, or else of the only one that looks like measurements.
fn column(table: &Table, layout: &Layout) -> Result<usize, InputError> {
    let error = |message: String| InputError::new(ErrorKind::Invalid, message).in_file(table.source.path());
    match &layout.column {
        Some(Column::Number(number)) => return Ok(number.get() - 1),
        Some(Column::Name(name)) => {
            let named = table.header.iter().positions(|its| its.eq_ignore_ascii_case(name)).collect_vec();
            return match named[..] {
                [only] => Ok(only),
                [] if !table.header.is_empty() => {
                    Err(error(format!("no column is called `{name}`")).help(suggestion(name, &table.header)))
                }
                _ => Err(error(format!("no one column is called `{name}`")).help("give --column its number")),
            };
        }
        None => {}
    }
    let width = table.rows.first().map_or(0, |row| row.fields.len());
    let is_numeric =
        |&index: &usize| 2 * table.column(index).filter(|field| is_number(field)).count() > table.rows.len();
    let numeric = (0..width).filter(is_numeric).collect_vec();
    let mut measured = numeric.clone();
    measured.retain(|&index| !is_counter(&table.column(index).collect_vec()));
    if measured.iter().any(|&index| !table.column(index).all_equal()) {
        measured.retain(|&index| !table.column(index).all_equal());
    }
    match measured[..] {
        [] if numeric.is_empty() || table.rows.len() < FEWEST || (width == 1 && table.header.is_empty()) => {
            Ok(numeric.first().copied().unwrap_or(0))
        }
        [] => Err(error(format!(
            "column {} only counts the rows, and no other has numbers",
            name(table, numeric[0])
        ))
        .help("check the file, or choose that column with --column")),
        [only] => Ok(only),
        // As ministat does.
        [0, ..]
            if table.header.is_empty() && matches!(table.delimiter, Delimiter::Blank | Delimiter::Tab) =>
        {
            Ok(0)
        }
        _ => {
            let names = measured.iter().map(|&index| name(table, index)).join(", ");
            Err(error(format!("several columns have numbers: {names}")).help("choose one with --column"))
        }
    }
}

fn name(table: &Table, column: usize) -> String {
    let named = table.header.get(column).filter(|name| !name.is_empty());
    named.map_or((column + 1).to_string(), |name| format!("`{name}`"))
}

/// Refuses rows whose numbers would parse, and mean something else than the others.
fn check_rows(table: &Table, column: usize) -> Result<(), InputError> {
    let is_total =
        |field: &&String| TOTALS.iter().any(|word| field.trim_end_matches(':').eq_ignore_ascii_case(word));
    let unit = |row: &Row| row.fields.get(column + 1).filter(|unit| UNITS.contains(&unit.as_str())).cloned();
    let Some(first) = table.rows.first() else { return Ok(()) };
    for row @ Row { line, fields } in &table.rows {
        if let Some(label) = fields.iter().filter(is_total).find(|label| !first.fields.contains(label)) {
            let error = table.error(line, label, "this row sums up the others, and is no measurement");
            return Err(error.help("remove it, or start the line with #"));
        }
        if let (Some(usual), Some(its)) = (unit(first), unit(row))
            && usual != its
        {
            return Err(table
                .error(line, &its, format!("the first number is in {usual}, and this one is not"))
                .help("use one unit"));
        }
        if column >= fields.len() {
            let error = table.error(line, "", format!("this line has no column {}", column + 1));
            return Err(error.help("choose another with --column, or start the line with #"));
        }
        let width = table.header.len().max(first.fields.len() * usize::from(table.header.is_empty()));
        if table.delimiter == Delimiter::Comma && fields.iter().skip(width).any(|field| !field.is_empty()) {
            let error =
                table.error(line, "", format!("this line has more than {}", counted(width as u64, "column")));
            return Err(error.help("put quotes around a number that has a comma in it"));
        }
    }
    Ok(())
}

/// The column's numbers, by the one decimal mark that suits them all.
fn values(table: &Table, column: usize, decimal: Option<Decimal>) -> Result<Vec<f64>, InputError> {
    let marks = Decimal::BOTH.into_iter().filter(|&mark| decimal.is_none_or(|chosen| chosen == mark));
    let read = |mark: Decimal| table.column(column).map_while(|field| mark.read(field)).collect_vec();
    let mut readings = marks.map(read).max_set_by_key(Vec::len);
    let at = |index: usize| (table.rows[index].line, table.rows[index].fields[column].as_str());
    if readings[0].len() < table.rows.len() {
        let (line, field) = at(readings[0].len());
        return Err(table.error(line, field, "this is not a number that can be compared").help(
            "write it as the others are, choose another column with --column, or start the line with #",
        ));
    }
    // 1.234 is a fraction, but in the countries whose spreadsheets put semicolons between columns.
    if let [point, comma] = &readings[..]
        && let Some(index) = (0..point.len()).find(|&index| {
            point[index] != comma[index]
                && (at(index).1.contains(',') || table.delimiter == Delimiter::Semicolon)
        })
    {
        let (line, field) = at(index);
        return Err(table
            .error(line, field, format!("`{field}` could be {} or {}", point[index], comma[index]))
            .help("pass --decimal point for the first, or --decimal comma for the second"));
    }
    Ok(readings.swap_remove(0))
}

fn reading(table: &Table, column: usize, values: &[f64]) -> Option<String> {
    let chose = !table.header.is_empty() || table.rows.first()?.fields.len() > 1;
    let respelt = table.column(column).zip(values).find(|(field, _)| field.parse::<f64>().is_err());
    let parts = [
        chose.then(|| format!("the numbers are column {}", name(table, column))),
        respelt.map(|(field, value)| format!("`{field}` is read as {value}")),
    ];
    Some(parts.into_iter().flatten().join(", and ")).filter(|reading| !reading.is_empty())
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
