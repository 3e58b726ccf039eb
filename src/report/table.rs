//! The table of results: a row per result, a column per engine, and the verdict.

use anstyle::Style;
use itertools::Itertools;

use super::style::{self, BAD, DIM, GOOD, NOTE, WARN};
use super::words::{self, Length};
use crate::judge::results::{TestResult, Verdict};
use crate::program::findings::{Engine, EngineResult, Status};

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub text: String,
    pub style: Style,
}

impl Cell {
    pub(super) fn plain(text: impl Into<String>) -> Cell {
        Cell { text: text.into(), style: Style::new() }
    }
}

#[derive(Debug)]
pub(super) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

enum Column {
    Test,
    Backend,
    Arch,
    /// With a setup, when one result has several of this engine.
    Engine(Engine, Option<String>),
    Answer,
    Verdict,
}

impl Table {
    /// The columns suit `all` the results, and the rows are those `shown`.
    pub(super) fn of_results(all: &[TestResult], shown: &[&TestResult], length: Length) -> Table {
        let columns = columns(all);
        let row = |result: &&TestResult| columns.iter().map(|column| column.cell(result, length)).collect();
        Table { header: columns.iter().map(Column::heading).collect(), rows: shown.iter().map(row).collect() }
    }
}

fn columns(results: &[TestResult]) -> Vec<Column> {
    let mut columns = vec![Column::Test];
    columns.extend((!results.iter().map(|result| &result.backend).all_equal()).then_some(Column::Backend));
    columns.extend((!results.iter().map(|result| result.arch).all_equal()).then_some(Column::Arch));
    for engine in words::engines_used(results) {
        if results.iter().any(|result| result.ran(engine).nth(1).is_some()) {
            let setups = results.iter().flat_map(|result| result.ran(engine)).map(words::setup).unique();
            columns.extend(setups.map(|setup| Column::Engine(engine, Some(setup))));
        } else {
            columns.push(Column::Engine(engine, None));
        }
    }
    columns.extend(results.iter().any(|result| result.answer.is_some()).then_some(Column::Answer));
    columns.push(Column::Verdict);
    columns
}

impl Column {
    fn heading(&self) -> String {
        match self {
            Column::Test => "test".to_owned(),
            Column::Backend => "backend".to_owned(),
            Column::Arch => "arch".to_owned(),
            Column::Engine(Engine::Compiled, Some(setup)) if !setup.is_empty() => setup.clone(),
            Column::Engine(engine, Some(setup)) if !setup.is_empty() => format!("{engine} ({setup})"),
            Column::Engine(engine, _) => engine.to_string(),
            Column::Answer => "condition".to_owned(),
            Column::Verdict => "verdict".to_owned(),
        }
    }

    fn cell(&self, result: &TestResult, length: Length) -> Cell {
        let absent = || Cell { text: "-".to_owned(), style: DIM };
        match self {
            Column::Test => Cell::plain(&result.test),
            Column::Backend => result.backend.as_ref().map_or_else(absent, Cell::plain),
            Column::Arch => Cell::plain(words::arch(result)),
            Column::Engine(engine, setup) => {
                let wanted =
                    |ran: &&EngineResult| setup.as_ref().is_none_or(|setup| *setup == words::setup(ran));
                let worst = result.ran(*engine).filter(wanted).min_by_key(|ran| ran.status);
                worst.map_or_else(absent, |ran| Cell {
                    text: words::cell(ran, length),
                    style: style_of(result, ran),
                })
            }
            Column::Answer => result.answer.as_ref().map_or_else(absent, |answer| {
                Cell::plain(format!("{}, {}", answer.reply, answer.observation))
            }),
            Column::Verdict => Cell { text: words::verdict(result), style: verdict_style(result) },
        }
    }
}

/// Red is kept for what needs action.
pub(super) fn verdict_style(result: &TestResult) -> Style {
    if result.known { WARN } else { style::of_verdict(result.verdict) }
}

fn style_of(result: &TestResult, engine: &EngineResult) -> Style {
    match engine.status {
        Status::Broken if result.verdict == Verdict::Broken && !result.known => BAD,
        Status::Broken => WARN,
        _ if !engine.false_alarms.is_empty() => NOTE,
        _ if engine.is_unfinished_search() => style::of_verdict(Verdict::Inconclusive),
        Status::Ok if engine.statistics.is_none_or(|statistics| statistics.evidence) => GOOD,
        _ => DIM,
    }
}
