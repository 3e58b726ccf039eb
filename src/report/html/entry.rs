//! What the page says about one result.

use itertools::Itertools;

use crate::base::text::{printable, thousands};
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult, Status};
use crate::report::details::{self, Remark};
use crate::report::table::Table;
use crate::report::words::{self, Length};
use crate::report::{footnotes, histogram, svg};

/// How much an entry shows. Each has all of the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    Headline,
    Outcomes,
    Graphs,
}

pub(super) struct Entry<'a> {
    pub result: &'a TestResult,
    pub headline: Option<String>,
    /// Each engine that ran, and what it said.
    pub engines: Vec<(String, Status, String)>,
    pub remarks: Vec<Remark>,
    /// The test's lines, and whether each is where it fails or has a step that is blamed.
    pub source: Vec<(String, bool)>,
    pub failures: Vec<Explained<'a>>,
    pub outcomes: Option<(Table, bool)>,
    pub histograms: Vec<Histogram>,
}

pub(super) struct Explained<'a> {
    pub engine: String,
    pub text: String,
    /// Markup, drawn here from the graph's data.
    pub drawn: Option<String>,
    /// The picture in a saved file that has no such data. It is only ever an image's source, where a
    /// browser runs and loads nothing.
    pub saved: &'a str,
}

pub(super) struct Histogram {
    pub machine: String,
    pub counts: String,
    pub bars: Vec<Bar>,
}

pub(super) struct Bar {
    pub outcome: String,
    pub count: String,
    pub mark: String,
    /// On a logarithmic scale, because the outcome that matters is often one in a million.
    pub percent: u32,
}

impl<'a> Entry<'a> {
    pub(super) fn new(result: &'a TestResult, depth: Depth) -> Entry<'a> {
        let ran = result.engines.iter().filter(|engine| engine.status != Status::Skipped);
        let mut entry = Entry {
            result,
            headline: words::needs_attention(result).then(|| details::headline(result)),
            engines: ran
                .map(|engine| (words::engine(engine), engine.status, words::cell(engine, Length::Long)))
                .collect(),
            remarks: Vec::new(),
            source: Vec::new(),
            failures: Vec::new(),
            outcomes: None,
            histograms: Vec::new(),
        };
        if depth >= Depth::Outcomes {
            entry.remarks = details::of(result);
            entry.remarks.extend(footnotes::of_result(result));
            entry.outcomes = histogram::table(result);
            entry.histograms = result.ran(Engine::Hardware).filter_map(hardware_histogram).collect();
        }
        if depth >= Depth::Graphs {
            entry.source = source(result);
            entry.failures = explained(result);
        }
        entry
    }
}

fn source(result: &TestResult) -> Vec<(String, bool)> {
    let failures = result.deciding_failures().flat_map(|engine| &engine.failures);
    let failures = failures.collect_vec();
    let own = failures.iter().filter(|failure| failure.file == result.source_file);
    // A step has only the name of its file.
    let name = result.source_file.as_deref().and_then(|path| path.rsplit('/').next());
    let graphs = failures.iter().filter_map(|failure| failure.explanation.as_ref()?.graph.as_ref());
    let steps = graphs.flat_map(|graph| &graph.threads).flat_map(|lane| &lane.steps);
    let blamed =
        steps.filter(|step| step.blamed && step.file.as_deref() == name).filter_map(|step| step.line);
    let failing = own.filter_map(|failure| failure.line).chain(blamed).collect_vec();
    let lines = result.source.iter().flat_map(|source| source.lines());
    lines.zip(1..).map(|(line, number)| (printable(line).into_owned(), failing.contains(&number))).collect()
}

fn explained(result: &TestResult) -> Vec<Explained<'_>> {
    let of_engine = |engine| {
        let engine: &EngineResult = engine;
        let explanations = engine.failures.iter().filter_map(|failure| failure.explanation.as_deref());
        explanations.filter(|explanation| !explanation.full.is_empty()).map(move |explanation| Explained {
            engine: words::engine(engine),
            text: printable(&explanation.full).into_owned(),
            drawn: explanation.graph.as_ref().map(svg::draw),
            saved: &explanation.svg,
        })
    };
    result.deciding_failures().flat_map(of_engine).collect()
}

fn hardware_histogram(run: &EngineResult) -> Option<Histogram> {
    let outcomes = histogram::notable(run);
    let scale = |count: u64| (count as f64).ln_1p();
    let longest = scale(outcomes.iter().map(|outcome| outcome.count).max().unwrap_or(1));
    let bars = outcomes.iter().map(|outcome| Bar {
        outcome: run.outcomes.describe(&outcome.values),
        count: thousands(outcome.count),
        mark: histogram::mark(outcome).text,
        percent: (100.0 * scale(outcome.count) / longest).ceil() as u32,
    });
    Some(Histogram { machine: words::machine(run)?, counts: words::hardware(run)?, bars: bars.collect() })
}
