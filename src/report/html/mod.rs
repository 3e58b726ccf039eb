//! One self-contained HTML page. It reads without scripts; with them it filters, and shows a page at a time.

mod entry;

use std::collections::HashMap;
use std::io::{self, Write};

use askama::Template;
use itertools::Itertools;
use strum::VariantArray;

use super::details::Remark;
use super::{Benchmark, changes, footnotes, words};
use crate::base::exit::Exit;
use crate::base::text::printable;
use crate::judge::results::{Results, TestResult, Verdict, fingerprint};
use entry::{Depth, Entry};

// A browser slows down on a page of many megabytes, so the results after these, the worst first, say less.
const MOST_GRAPHS: usize = 500;
const MOST_ENTRIES: usize = 3000;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml", whitespace = "minimize")]
struct Page<'a> {
    version: &'a str,
    passed: bool,
    summary: String,
    /// Lets the page's own script run, and no other.
    nonce: String,
    problems: Vec<String>,
    verdicts: Vec<(Verdict, usize)>,
    backends: Vec<&'a str>,
    arches: Vec<String>,
    tags: Vec<&'a str>,
    columns: Vec<Column>,
    rows: Vec<Row<'a>>,
    entries: Vec<Entry<'a>>,
    notes: Vec<Remark>,
    benchmarks: Vec<Benchmark>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Column {
    backend: String,
    arch: String,
}

impl Column {
    fn of(result: &TestResult) -> Column {
        Column { backend: result.backend.clone().unwrap_or_default(), arch: words::arch(result) }
    }
}

struct Row<'a> {
    /// Any one of the test's results.
    test: &'a TestResult,
    cells: Vec<Option<Cell<'a>>>,
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    result: &'a TestResult,
    /// An index into the page's entries.
    entry: Option<usize>,
}

impl Cell<'_> {
    /// The compilers whose code fails, where there were several.
    fn compilers(&self) -> Vec<&str> {
        let failing = self.result.deciding_failures().filter_map(|engine| engine.compiler.as_ref());
        let all = self.result.engines.iter().filter_map(|engine| engine.compiler.as_ref());
        let is_one = all.map(|compiler| &compiler.label).all_equal();
        failing.filter(|_| !is_one).map(|compiler| compiler.label.as_str()).unique().collect()
    }
}

pub(super) fn write(results: &Results, benchmarks: &[Benchmark], out: &mut dyn Write) -> io::Result<()> {
    let all = &results.results;
    let fails = |result: &TestResult| results.gate.exit(result) != Exit::Success;
    let worst_first =
        all.iter().sorted_by_cached_key(|result| (!fails(result), result.verdict)).collect_vec();
    let entries = entries(&worst_first);
    let columns = all.iter().map(Column::of).unique().collect_vec();
    let counts = all.iter().map(|result| result.verdict).counts();
    let problems = results.problems().into_iter().map(|problem| format!("error: {}", problem.message));
    let problems = problems
        .chain(footnotes::alerts(results))
        .chain(results.test_warnings().map(|(_, warning)| format!("warning: {warning}")).take(MOST_GRAPHS));
    let inert = |benchmark: &Benchmark| Benchmark {
        table: printable(&benchmark.table).into_owned(),
        plots: benchmark.plots.clone(),
    };
    let graphs =
        entries.iter().flat_map(|entry| &entry.failures).filter_map(|failure| failure.drawn.as_deref());
    let page = Page {
        version: &results.litmus,
        passed: results.exit() == Exit::Success,
        summary: words::summary(results, |_, text| text),
        nonce: fingerprint(graphs),
        problems: problems.map(|problem| printable(&problem).into_owned()).collect(),
        verdicts: Verdict::VARIANTS
            .iter()
            .filter_map(|&verdict| Some((verdict, *counts.get(&verdict)?)))
            .collect(),
        backends: all.iter().filter_map(|result| result.backend.as_deref()).unique().collect(),
        arches: columns.iter().map(|column| column.arch.clone()).unique().collect(),
        tags: all
            .iter()
            .flat_map(|result| &result.test_file.tags)
            .map(String::as_str)
            .unique()
            .sorted()
            .collect(),
        rows: rows(&worst_first, &columns, entries.len()),
        columns,
        entries,
        notes: [changes::remarks(results, changes::NAMED), footnotes::quiet(results)].concat(),
        benchmarks: benchmarks.iter().map(inert).collect(),
    };
    page.write_into(out)
}

fn entries<'a>(worst_first: &[&'a TestResult]) -> Vec<Entry<'a>> {
    let failing =
        worst_first.iter().rposition(|result| words::needs_attention(result)).map_or(0, |last| last + 1);
    let depth = |at| match at {
        ..MOST_GRAPHS => Depth::Graphs,
        MOST_GRAPHS..MOST_ENTRIES => Depth::Outcomes,
        _ => Depth::Headline,
    };
    let shown = worst_first.iter().take(failing.max(MOST_ENTRIES));
    shown.enumerate().map(|(at, result)| Entry::new(result, depth(at))).collect()
}

fn rows<'a>(worst_first: &[&'a TestResult], columns: &[Column], entries: usize) -> Vec<Row<'a>> {
    let column_of: HashMap<&Column, usize> = columns.iter().zip(0..).collect();
    let mut row_of = HashMap::new();
    let mut rows: Vec<Row> = Vec::new();
    for (at, &result) in worst_first.iter().enumerate() {
        let column = column_of[&Column::of(result)];
        let same_test: &mut Vec<usize> = row_of.entry((&result.test, &result.test_file.version)).or_default();
        // Two files may hold the very same test.
        let free = same_test.iter().copied().find(|&row| rows[row].cells[column].is_none());
        let row = free.unwrap_or_else(|| {
            same_test.push(rows.len());
            rows.push(Row { test: result, cells: vec![None; columns.len()] });
            rows.len() - 1
        });
        rows[row].cells[column] = Some(Cell { result, entry: (at < entries).then_some(at) });
    }
    rows
}
