//! The format for a terminal: the table, then each failure, then footnotes, then one summary line.

use std::collections::{HashMap, HashSet};

use anstyle::Style;
use itertools::Itertools;
use strum::VariantArray;

use super::details::{self, Remark, RemarkKind};
use super::style::{self, BAD, DIM, GOOD, HEADING, NOTE};
use super::table::{self, Cell, Table};
use super::words::{self, Length};
use super::{Verbosity, View, footnotes, histogram};
use crate::base::exit::Exit;
use crate::base::table::{self as columns, GAP};
use crate::base::text::{inert_in_logs, one_line, printable, thousands};
use crate::judge::results::{Results, TestResult, Verdict};
use crate::program::findings::{Engine, Status};
use crate::read::suite;

/// A table whose first column would get less than this is printed as lists.
const NARROWEST_NAME: usize = 12;
/// One very long name gets a line of its own, and does not push every row to the right.
const WIDEST_NAME: usize = 64;
/// With this few results, each shows its outcomes.
const FEW_RESULTS: usize = 2;
/// With more fragile results than this, their explanations would bury those of the broken ones.
const FEW_FRAGILE: usize = 5;
/// More results than this that are inconclusive for one reason are told as one.
const FEW_ALIKE: usize = 5;
/// A table of more rows than this leaves out the variants that say nothing new.
const FEW_ROWS: usize = 40;

pub(super) fn render(results: &Results, view: &View) -> String {
    let mut page = Page {
        text: String::new(),
        width: view.width,
        colour: view.colour,
        counts_searches: view.verbosity == Verbosity::Verbose,
        explained: HashMap::new(),
    };
    for benchmark in view.benchmarks {
        page.line(&printable(&benchmark.table));
        page.paragraph();
    }
    if results.results.is_empty() && !(results.errors.is_empty() && view.benchmarks.is_empty()) {
        // The errors or the benchmarks say all that there is to say.
        return page.text;
    }
    let quiet = view.verbosity == Verbosity::Quiet;
    let fails = |result: &TestResult| results.gate.exit(result) != Exit::Success;
    let shown = results.results.iter().filter(|result| !quiet || fails(result)).collect_vec();
    let (shown, folded) =
        if view.verbosity == Verbosity::Verbose { (shown, 0) } else { fold_variants(shown) };
    page.results(&results.results, &shown);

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
                page.title(result, &format!(" and {} more", thousands(count as u64 - 1)));
                page.remarks("  ", why);
                page.paragraph();
            }
            _ => page.details(result, verbose),
        }
    }
    let variants = (folded > 0).then(|| {
        let count = thousands(folded as u64);
        Remark::new(
            "variants",
            &format!("{count} more results have the verdict of their test: -v lists them"),
        )
    });
    let notes = if quiet { footnotes::urgent(results) } else { footnotes::of(results) };
    page.remarks("", &variants.into_iter().chain(notes).collect_vec());
    page.paragraph();
    if !quiet {
        page.tallies(&results.results);
    }
    page.summary(results, view);
    page.text
}

/// Of a built-in test and its variants, keeps the first with each verdict. It also gives how many it left out.
fn fold_variants(results: Vec<&TestResult>) -> (Vec<&TestResult>, usize) {
    let (count, mut seen) = (results.len(), HashSet::new());
    let is_news = |result: &&'_ TestResult| {
        let family = suite::family(&result.test).to_owned();
        result.test_file.path.is_some()
            || seen.insert((family, result.backend.clone(), result.arch, result.verdict, result.known))
            || !result.test.contains('.')
    };
    let kept = if count > FEW_ROWS { results.into_iter().filter(is_news).collect() } else { results };
    let folded = count - kept.len();
    (kept, folded)
}

struct Page {
    text: String,
    width: Option<usize>,
    colour: bool,
    /// Whether it says how much each search of machine code took.
    counts_searches: bool,
    /// For each test and explanation that has been shown, the backend and architecture that it was shown for.
    explained: HashMap<(String, String), String>,
}

impl Page {
    fn paint(&self, style: Style, text: &str) -> String {
        let text = shown(text);
        if self.colour { format!("{style}{text}{style:#}") } else { text }
    }

    fn line(&mut self, line: &str) {
        self.text += &inert_in_logs(line.trim_end());
        self.text.push('\n');
    }

    /// Ends a paragraph with one empty line.
    fn paragraph(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// `text` after `start`, with further lines indented by `hang`.
    fn wrapped(&mut self, start: &str, hang: usize, text: &str) {
        let Some(width) = self.width else { return self.line(&format!("{start}{text}")) };
        let indent = " ".repeat(hang.min(width / 3));
        let options = textwrap::Options::new(width)
            .initial_indent(start)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(text, options).iter().for_each(|line| self.line(line));
    }

    /// The table, with the longest cells that fit.
    fn results(&mut self, all: &[TestResult], shown: &[&TestResult]) {
        if shown.is_empty() || words::engines_used(all).is_empty() {
            return;
        }
        let fits = |table: &Table| {
            let needed: usize = column_widths(table).iter().map(|width| width + GAP).sum();
            self.width.is_none_or(|width| needed <= width + GAP)
        };
        let tables = Length::VARIANTS.iter().map(|&length| Table::of_results(all, shown, length));
        if let Some(table) = tables.find_or_last(fits) {
            self.table("", &table);
        }
        self.paragraph();
    }

    fn table(&mut self, indent: &str, table: &Table) {
        let mut widths = column_widths(table);
        let rest: usize = indent.len() + widths[1..].iter().map(|width| width + GAP).sum::<usize>();
        let room = self.width.unwrap_or(usize::MAX).min(columns::WIDEST).saturating_sub(rest);
        if room < widths[0].min(NARROWEST_NAME) {
            return self.lists(indent, table);
        }
        widths[0] = widths[0].min(room);
        let header =
            table.header.iter().map(|text| Cell { text: text.clone(), style: HEADING }).collect_vec();
        let rows = [&header].into_iter().chain(&table.rows).collect_vec();
        let stands_alone = |name: &Cell| width_of(&name.text) > widths[0];
        let paint = |(column, cell): (usize, &Cell)| {
            if column == 0 && stands_alone(cell) { String::new() } else { self.paint(cell.style, &cell.text) }
        };
        let painted = columns::Table::new(rows.iter().map(|row| row.iter().enumerate().map(paint)));
        for (row, line) in rows.iter().zip(painted.second_from(widths[0] + GAP).lines()) {
            if stands_alone(&row[0]) {
                self.wrapped(indent, indent.len(), &self.paint(row[0].style, &row[0].text));
            }
            self.line(&format!("{indent}{line}"));
        }
    }

    /// A table for a narrow terminal: each row's first and last cells, and the others under them.
    fn lists(&mut self, indent: &str, table: &Table) {
        for row in &table.rows {
            let [first, middle @ .., last] = &row[..] else { continue };
            let title =
                format!("{} {}", self.paint(HEADING, &first.text), self.paint(last.style, &last.text));
            self.wrapped(indent, indent.len() + 2, &title);
            let pair = |(heading, cell): (&String, &Cell)| {
                format!("{} {}", self.paint(DIM, heading), self.paint(cell.style, &cell.text))
            };
            let pairs = table.header[1..].iter().zip(middle).map(pair).join(", ");
            self.wrapped(&format!("{indent}  "), indent.len() + 2, &pairs);
        }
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
        self.remarks("  ", &remarks);
        if let Some((table, partial)) = outcomes {
            if !remarks.is_empty() {
                self.paragraph();
            }
            self.table("  ", &table);
            if partial {
                let cut = result.engines.iter().any(|engine| engine.outcomes_cut);
                let more = if cut {
                    "and more: --format json lists those that were kept"
                } else {
                    "and more: --format json lists every outcome"
                };
                self.wrapped("  ", 2, &self.paint(DIM, more));
            }
        }
        self.paragraph();
    }

    fn title(&mut self, result: &TestResult, end: &str) {
        let title = format!(
            "{} {} {}{end}",
            self.paint(table::verdict_style(result).bold(), &format!("{}:", words::verdict(result))),
            self.paint(HEADING, &result.test),
            self.paint(DIM, &format!("({})", words::target(result))),
        );
        self.wrapped("", 2, &title);
    }

    fn remarks(&mut self, indent: &str, remarks: &[Remark]) {
        let label_width = remarks.iter().map(|remark| remark.label.len()).max().unwrap_or(0);
        let hang = indent.len() + label_width + GAP;
        for Remark { label, text, kind, block } in remarks {
            let label_style = if *kind == RemarkKind::Alert { BAD } else { NOTE };
            let padding = " ".repeat(label_width - label.len() + GAP);
            let start = format!("{indent}{}{padding}", self.paint(label_style, label));
            match kind {
                RemarkKind::Prose => self.wrapped(&start, hang, text),
                RemarkKind::Alert => self.wrapped(&start, hang, &self.paint(HEADING, text)),
                RemarkKind::Command => self.line(&format!("{start}{}", self.paint(DIM, text))),
            }
            for line in block.lines() {
                let own_indent = line.len() - line.trim_start().len();
                let start = " ".repeat(self.width.map_or(hang, |width| hang.min(width / 3)) + own_indent);
                self.wrapped(&start, hang + own_indent + 2, line.trim_start());
            }
        }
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
                tally.iter().map(|(verdict, text)| self.paint(style::of_verdict(*verdict), text));
            [shown(&target), counts.join(", ")]
        });
        for line in columns::Table::new(rows).lines() {
            self.wrapped("", 2, &line);
        }
        self.paragraph();
    }

    fn summary(&mut self, results: &Results, view: &View) {
        let label = self.paint(if results.exit() == Exit::Success { GOOD.bold() } else { BAD }, "Summary");
        let time = view.elapsed.map(|time| self.paint(DIM, &format!("[{:.2} s]", time.as_secs_f64())) + " ");
        let summary = words::summary(results, |verdict, text| self.paint(style::of_verdict(verdict), &text));
        self.wrapped("", 2, &format!("{label} {}{summary}", time.unwrap_or_default()));
    }
}

fn shown(text: &str) -> String {
    inert_in_logs(&one_line(text)).into_owned()
}

fn width_of(text: &str) -> usize {
    columns::width(&shown(text))
}

fn column_widths(table: &Table) -> Vec<usize> {
    let width = |(column, heading): (usize, &String)| {
        let cells = table.rows.iter().map(|row| width_of(&row[column].text));
        cells.filter(|&width| column > 0 || width <= WIDEST_NAME).fold(width_of(heading), usize::max)
    };
    table.header.iter().enumerate().map(width).collect()
}
