//! A file of measurements as rows and columns: a list, a spreadsheet's export, or pgbench's output.

use itertools::Itertools;

use super::spelling::is_number;
use super::{Column, Layout};
use crate::read::input::{ErrorKind, InputError, Source, has_extension};

/// What separates the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delimiter {
    /// Each line is one number.
    None,
    Blank,
    Comma,
    Semicolon,
    Tab,
}

pub(super) struct Row<'a> {
    /// A slice of the source's text.
    pub line: &'a str,
    pub fields: Vec<String>,
}

pub(super) struct Table<'a> {
    pub source: &'a Source,
    pub delimiter: Delimiter,
    /// The columns' names, if the file has them.
    pub header: Vec<String>,
    pub rows: Vec<Row<'a>>,
}

impl<'a> Table<'a> {
    pub(super) fn read(source: &'a Source, layout: &Layout) -> Result<Table<'a>, InputError> {
        let lines = source.text().lines().filter(|line| !line.starts_with("```")).map(without_comment);
        let lines = lines.filter(|line| line.contains(|c: char| !c.is_whitespace() && !",;\"".contains(c)));
        let lines = lines.collect_vec();
        if let Some(rows) = pgbench(&lines).filter(|_| layout.delimiter.is_none() && !layout.counts_columns())
        {
            return Ok(Table { source, delimiter: Delimiter::None, header: vec!["tps".to_owned()], rows });
        }
        let delimiter = layout.delimiter.map_or_else(|| delimiter(source, &lines, layout), Ok)?;
        let mut rows = lines.iter().map(|line| Row { line, fields: delimiter.split(line) }).collect_vec();
        let widths = rows.iter().map(|row| row.fields.len()).counts();
        let usual =
            widths.into_iter().max_by_key(|&(width, rows)| (rows, width)).map_or(0, |(width, _)| width);
        // A number with a slip in it is no heading.
        let is_heading =
            |row: &&Row| !row.fields.iter().any(|field| starts_as_number(field) || is_missing(field));
        let headings = rows.drain(..rows.iter().take_while(is_heading).count()).collect_vec();
        let header = headings.into_iter().rev().map(|row| row.fields).find(|names| names.len() == usual);
        Ok(Table { source, delimiter, header: header.unwrap_or_default(), rows })
    }

    /// An error that points at `part` of a line.
    pub(super) fn error(&self, line: &str, part: &str, message: impl Into<String>) -> InputError {
        error(self.source, line, part, message.into())
    }

    pub(super) fn column(&self, index: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.fields.get(index).map_or("", String::as_str))
    }
}

fn error(source: &Source, line: &str, part: &str, message: String) -> InputError {
    let part = line.find(part).filter(|_| !part.is_empty()).map_or(line, |at| &line[at..at + part.len()]);
    let start = part.as_ptr().addr() - source.text().as_ptr().addr();
    source.error(ErrorKind::Syntax, start..start + part.len(), message)
}

/// The `#` in a heading such as `run #` starts none.
fn without_comment(line: &str) -> &str {
    match line.split_once('#') {
        Some((before, _)) if is_missing(&line[before.len()..]) => line,
        Some((before, _)) if before.trim().is_empty() || before.contains(|c: char| c.is_ascii_digit()) => {
            before
        }
        _ => line,
    }
}

/// Whether it starts as what a spreadsheet or a program writes where it has no number.
fn is_missing(text: &str) -> bool {
    const ERRORS: [&str; 6] = ["#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!"];
    ERRORS.iter().any(|error| text.starts_with(error))
        || ["nan", "inf", "n/a", "na"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn starts_as_number(text: &str) -> bool {
    text.trim_start_matches(['"', '+', '-', '−', '.', ' ']).starts_with(|c: char| c.is_ascii_digit())
}

/// Before version 14, pgbench gives each run's rate twice, and the second is the one that it gives now.
fn pgbench<'a>(lines: &[&'a str]) -> Option<Vec<Row<'a>>> {
    let row = |line: &&'a str| {
        let rate = line.trim_start().strip_prefix("tps = ")?.split_whitespace().next()?;
        Some(Row { line, fields: vec![rate.to_owned()] })
    };
    let mut rows = lines.iter().filter_map(row).collect_vec();
    if rows.iter().any(|row| row.line.contains("(excluding")) {
        rows.retain(|row| !row.line.contains("(including"));
    }
    (!rows.is_empty()).then_some(rows)
}

impl Delimiter {
    fn split(self, line: &str) -> Vec<String> {
        let byte = match self {
            Delimiter::None => return vec![line.trim().trim_matches('"').trim().to_owned()],
            Delimiter::Blank => {
                return line.split_ascii_whitespace().map(|field| field.trim().to_owned()).collect();
            }
            Delimiter::Comma => b',',
            Delimiter::Semicolon => b';',
            Delimiter::Tab => b'\t',
        };
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(byte).has_headers(false).trim(csv::Trim::All).buffer_capacity(line.len() + 1);
        let record = format.from_reader(line.as_bytes()).into_records().flatten().next().unwrap_or_default();
        record.iter().map(|field| field.trim_matches('"').to_owned()).collect()
    }
}

/// The one delimiter that the lines allow.
fn delimiter(source: &Source, lines: &[&str], layout: &Layout) -> Result<Delimiter, InputError> {
    let whole = |line: &str| Delimiter::None.split(line).remove(0);
    let (headings, data) = lines.split_at(lines.iter().take_while(|line| !starts_as_number(line)).count());
    // Each line may start with a label.
    let sample = if data.is_empty() { &lines[lines.len() / 2..] } else { data };
    let most =
        |holds: &dyn Fn(&str) -> bool| 2 * sample.iter().filter(|line| holds(line)).count() > sample.len();
    if most(&|line| line.contains(';')) {
        return Ok(Delimiter::Semicolon);
    }
    if most(&|line| line.trim().contains('\t')) {
        let aligned = !sample.iter().map(|line| line.matches('\t').count()).all_equal();
        return Ok(if aligned { Delimiter::Blank } else { Delimiter::Tab });
    }
    let has_commas = most(&|line| Delimiter::Comma.split(line).len() > 1);
    let width =
        |delimiter: Delimiter| sample.iter().map(|line| delimiter.split(line).len()).all_equal_value().ok();
    if !most(&|line| is_number(&whole(line)) && !line.trim().ends_with(',')) {
        let inside_numbers = |line: &str| {
            Delimiter::Blank
                .split(line)
                .iter()
                .all(|field| !field.contains(',') || (is_number(field) && !field.ends_with(',')))
        };
        let names_have_commas = headings
            .last()
            .is_some_and(|names| Some(Delimiter::Comma.split(names).len()) == width(Delimiter::Comma));
        return Ok(if has_commas && (names_have_commas || !most(&inside_numbers)) {
            Delimiter::Comma
        } else {
            Delimiter::Blank
        });
    }
    // Each line could be one number, such as `9 412` or `9412,5`, or else several.
    let several = |other| Some((other, width(other).filter(|&width| width > 1)?));
    let Some((other, columns)) = several(Delimiter::Blank).or_else(|| several(Delimiter::Comma)) else {
        return Ok(Delimiter::None);
    };
    let names = headings.last().map(|names| other.split(names).len());
    let wants_several = match &layout.column {
        Some(Column::Number(number)) => other == Delimiter::Blank || number.get() > 1,
        Some(Column::Name(_)) => names == Some(columns),
        None => other == Delimiter::Comma && names == Some(columns),
    };
    let firsts = sample.iter().map(|line| other.split(line).remove(0)).collect_vec();
    let ambiguous = match other {
        _ if wants_several => return Ok(other),
        _ if sample.iter().any(|line| {
            !is_number(&whole(line)) && other.split(line).iter().all(|field| is_number(field))
        }) =>
        {
            return Ok(other);
        }
        _ if names == Some(1) => false,
        Delimiter::Comma if layout.decimal.is_some() => false,
        Delimiter::Comma => has_extension(source.path(), &["csv"]) || is_counter(&firsts),
        _ => true,
    };
    if !ambiguous {
        return Ok(Delimiter::None);
    }
    let line = sample[0].trim();
    Err(error(source, line, line, format!("`{line}` could be one number, or {columns} columns"))
        .help("pass --delimiter none if it is one number, or else choose a column with --column"))
}

/// Whether these number the rows: 1, 2, 3 and so on, or from 0.
pub(super) fn is_counter(fields: &[impl AsRef<str>]) -> bool {
    [0, 1].into_iter().any(|start| {
        fields
            .iter()
            .zip(start..)
            .all(|(field, number): (_, u32)| field.as_ref().parse() == Ok(f64::from(number)))
    })
}
