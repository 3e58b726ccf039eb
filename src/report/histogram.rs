//! One result's outcomes, with each engine's count.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::style::{BAD, DIM, NOTE};
use super::table::{Cell, Table};
use super::words;
use crate::base::text::thousands;
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult, Outcome};

/// More outcomes than this are only in the JSON.
pub(super) const MOST_OUTCOMES: usize = 32;

/// The outcomes to show: those that the test names first, and then the most frequent.
pub(super) fn notable(result: &EngineResult) -> Vec<Outcome> {
    let rank = |outcome: &Outcome| (!outcome.forbidden, !outcome.allowed, std::cmp::Reverse(outcome.count));
    result
        .outcomes
        .iter()
        .k_smallest_by_key(MOST_OUTCOMES, rank)
        .sorted_by(|a, b| a.values.cmp(&b.values))
        .collect()
}

pub(super) fn mark(outcome: &Outcome) -> Cell {
    match (outcome.forbidden, outcome.allowed) {
        (true, _) => Cell { text: "forbidden".to_owned(), style: BAD },
        (false, true) => Cell { text: "allowed".to_owned(), style: NOTE },
        (false, false) => Cell::plain(""),
    }
}

/// The table, and whether it leaves outcomes out. None if nothing was observed.
pub(super) fn table(result: &TestResult) -> Option<(Table, bool)> {
    let engines = result.engines.iter().filter(|engine| engine.outcomes.len() > 0).collect_vec();
    let first = engines.first().filter(|_| !result.observed.is_empty())?;
    let candidates =
        engines.iter().flat_map(|engine| notable(engine)).unique_by(|outcome| outcome.values.clone());
    let mut shown = candidates.sorted_by_key(|outcome| (!outcome.forbidden, !outcome.allowed)).collect_vec();
    let partial =
        shown.len() > MOST_OUTCOMES || engines.iter().any(|engine| engine.outcomes.len() > MOST_OUTCOMES);
    shown.truncate(MOST_OUTCOMES);
    shown.sort_by(|a, b| a.values.cmp(&b.values));

    let row_of: FxHashMap<&[u64], usize> =
        shown.iter().enumerate().map(|(row, o)| (&o.values[..], row)).collect();
    let mut rows = shown.iter().map(|o| vec![Cell::plain(first.outcomes.describe(&o.values))]).collect_vec();
    for (column, engine) in engines.iter().enumerate() {
        let unlisted = if engine.outcomes_cut { "?" } else { "-" };
        rows.iter_mut().for_each(|row| row.push(Cell { text: unlisted.to_owned(), style: DIM }));
        for outcome in engine.outcomes.iter() {
            if let Some(&row) = row_of.get(&outcome.values[..]) {
                rows[row][column + 1] = Cell::plain(thousands(outcome.count));
            }
        }
    }
    rows.iter_mut().zip(&shown).for_each(|(row, outcome)| row.push(mark(outcome)));

    let heading = |engine: &&EngineResult| match result.ran(engine.engine).nth(1) {
        Some(_) if engine.engine == Engine::Compiled => words::setup(engine),
        Some(_) => words::engine(engine),
        None if engine.is_emulated() => format!("{} (emulated)", engine.engine),
        None => engine.engine.to_string(),
    };
    let header = ["outcome".to_owned()].into_iter().chain(engines.iter().map(heading)).chain([String::new()]);
    Some((Table { header: header.collect(), rows }, partial))
}
