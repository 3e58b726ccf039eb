//! The format for a terminal: the table, then each failure, then footnotes, then one summary line. What would
//! not fit a screen that way is folded by `digest`.

use std::collections::HashMap;

use itertools::Itertools;
use strum::VariantArray;

use super::details::{self, Remark};
use super::page::{Page, SCREEN, shown};
use super::style::{self, DIM, HEADING};
use super::table::{self, Table};
use super::words::{self, Length};
use super::{Verbosity, View, changes, digest, footnotes, histogram};
use crate::base::exit::Exit;
use crate::base::table as columns;
use crate::base::text::{one_line, printable, thousands};
use crate::judge::results::{Results, TestResult, Verdict};
use crate::program::findings::{Engine, Status};

/// With this few results, each shows its outcomes.
const FEW_RESULTS: usize = 2;
/// With more fragile results than this, their explanations would bury those of the broken ones.
const FEW_FRAGILE: usize = 5;
/// More results than this that are inconclusive for one reason are told as one.
const FEW_ALIKE: usize = 5;
/// So few results are never folded: one test on every architecture is among them.
const FEWEST_FOLDED: usize = 11;
/// More results than this always are.
const MOST_ROWS: usize = 40;

pub(super) fn render(results: &Results, view: &View) -> String {
    let mut page = Page::new(view);
    for benchmark in view.benchmarks {
        page.line(&printable(&benchmark.table));
        page.paragraph();
    }
    if results.results.is_empty() && !(results.errors.is_empty() && view.benchmarks.is_empty()) {
        // The errors or the benchmarks say all that there is to say.
        return page.text;
    }
    let is_shown = |result: &&TestResult| {
        view.verbosity != Verbosity::Quiet || results.gate.exit(result) != Exit::Success
    };
    let shown = results.results.iter().filter(is_shown).collect_vec();
    // A herd file's row is the answer that was asked for.
    let stays_whole = view.verbosity == Verbosity::Verbose
        || shown.len() < FEWEST_FOLDED
        || shown.iter().any(|result| result.answer.is_some());
    let whole = (stays_whole || shown.len() <= MOST_ROWS).then(|| in_full(results, &shown, view));
    let report = whole.filter(|whole| stays_whole || whole.height() <= SCREEN);
    page.text + &report.map_or_else(|| digest::render(results, &shown, view), |whole| whole.text)
}

fn in_full(results: &Results, shown: &[&TestResult], view: &View) -> Page {
    let mut listing = Listing {
        page: Page::new(view),
        counts_searches: view.verbosity == Verbosity::Verbose,
        explained: HashMap::new(),
    };
    let quiet = view.verbosity == Verbosity::Quiet;
    let fails = |result: &TestResult| results.gate.exit(result) != Exit::Success;
    listing.results(&results.results, shown);

    let verbose = view.verbosity == Verbosity::Verbose || (!quiet && shown.len() <= FEW_RESULTS);
    let fragile = |result: &TestResult| result.verdict == Verdict::Fragile;
    let many_fragile = shown.iter().filter(|result| fragile(result)).count() > FEW_FRAGILE;
    let told = |result: &TestResult| words::needs_attention(result) && !(many_fragile && fragile(result));
    let detailed = shown.iter().filter(|result| verbose || told(result) || fails(result));
    // What fails the run comes last, where the eye is when the output ends.
    let detailed = detailed.sorted_by_key(|result| (fails(result), std::cmp::Reverse(result.verdict)));
    let why_unfinished = |result: &TestResult| {
        (!verbose && result.verdict == Verdict::Inconclusive).then(|| details::of(result))
    };
    let detailed = detailed.map(|result| (result, why_unfinished(result))).collect_vec();
    let mut alike = detailed.iter().filter_map(|(_, why)| why.as_ref()).counts();
    for (result, why) in &detailed {
        match why.as_ref().map(|why| (why, alike.get(why).copied())) {
            Some((_, None)) => {}
            Some((why, Some(count))) if count > FEW_ALIKE => {
                alike.remove(why);
                listing.title(result, &format!(" and {} more", thousands(count as u64 - 1)));
                listing.page.remarks("  ", why);
                listing.page.paragraph();
            }
            _ => listing.details(result, verbose),
        }
    }
    listing.page.remarks("", &if quiet { footnotes::urgent(results) } else { footnotes::of(results) });
    listing.page.paragraph();
    if !quiet {
        listing.tallies(&results.results);
    }
    let most_names = if view.verbosity == Verbosity::Verbose { usize::MAX } else { changes::NAMED };
    listing.page.remarks("", &changes::remarks(results, most_names));
    listing.page.paragraph();
    listing.page.summary(results, view);
    listing.page
}

/// A page with a row for each result.
struct Listing {
    page: Page,
    /// Whether it says how much each search of machine code took.
    counts_searches: bool,
    /// For each test and explanation that has been shown, the backend and architecture that it was shown for.
    explained: HashMap<(String, String), String>,
}

impl Listing {
    /// The table, with the longest cells that fit.
    fn results(&mut self, all: &[TestResult], shown: &[&TestResult]) {
        if shown.is_empty() || words::engines_used(all).is_empty() {
            return;
        }
        let tables = Length::VARIANTS.iter().map(|&length| Table::of_results(all, shown, length));
        if let Some(table) = tables.find_or_last(|table| self.page.has_room_for(table)) {
            self.page.table("", &table);
        }
        self.page.paragraph();
    }

    fn details(&mut self, result: &TestResult, verbose: bool) {
        let mut remarks = details::of(result);
        for remark in remarks.iter_mut().filter(|remark| !remark.block.is_empty()) {
            let target = words::target(result);
            let first =
                self.explained.entry((result.test.clone(), remark.block.clone())).or_insert(target.clone());
            if *first != target {
                remark.block = format!("for the same reason as {}, above", one_line(first));
            }
        }
        if verbose {
            let searches = result.engines.iter().filter(|_| self.counts_searches);
            remarks.extend(
                searches.filter_map(|search| Some(Remark::new(search.engine, &words::search(search)?))),
            );
            let alarms = result.engines.iter().flat_map(|engine| &engine.false_alarms);
            remarks.extend(alarms.map(|alarm| Remark::new(Engine::Loom, alarm)));
            let clean = result.ran(Engine::Hardware).filter(|run| run.status != Status::Broken);
            remarks
                .extend(clean.filter_map(|run| Some(Remark::new(Engine::Hardware, &words::hardware(run)?))));
        }
        let hardware_broke = result.ran(Engine::Hardware).any(|run| run.status == Status::Broken);
        let outcomes = (verbose || hardware_broke).then(|| histogram::table(result)).flatten();
        if remarks.is_empty() && outcomes.is_none() {
            return;
        }
        self.title(result, "");
        self.page.remarks("  ", &remarks);
        if let Some((table, partial)) = outcomes {
            if !remarks.is_empty() {
                self.page.paragraph();
            }
            self.page.table("  ", &table);
            if partial {
                let cut = result.engines.iter().any(|engine| engine.outcomes_cut);
                let more = if cut {
                    "and more: --format json lists those that were kept"
                } else {
                    "and more: --format json lists every outcome"
                };
                self.page.wrapped("  ", 2, &self.page.paint(DIM, more));
            }
        }
        self.page.paragraph();
    }

    fn title(&mut self, result: &TestResult, end: &str) {
        let title = format!(
            "{} {} {}{end}",
            self.page.paint(table::verdict_style(result).bold(), &format!("{}:", words::verdict(result))),
            self.page.paint(HEADING, &result.test),
            self.page.paint(DIM, &format!("({})", words::target(result))),
        );
        self.page.wrapped("", 2, &title);
    }

    /// A line for each backend and architecture, when the table is too long to see that at a glance.
    fn tallies(&mut self, results: &[TestResult]) {
        let mut targets = results.iter().into_group_map_by(|result| (&result.backend, result.arch));
        if targets.len() < 2 || targets.len() == results.len() {
            return;
        }
        let in_order = results.iter().filter_map(|result| targets.remove(&(&result.backend, result.arch)));
        let rows = in_order.map(|group| {
            let (target, tally) = (words::target(group[0]), words::tally(group));
            let mut counts =
                tally.iter().map(|(verdict, text)| self.page.paint(style::of_verdict(*verdict), text));
            [shown(&target), counts.join(", ")]
        });
        for line in columns::Table::new(rows).lines() {
            self.page.wrapped("", 2, &line);
        }
        self.page.paragraph();
    }
}
