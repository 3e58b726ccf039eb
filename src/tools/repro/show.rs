//! A scenario's table as text for a terminal.

use anstyle::Style;
use itertools::Itertools;

use super::join::ROWS;
use super::machines::Counts;
use super::scenario::Scenario;
use super::table::{Line, Part, Table};
use crate::base::table;
use crate::base::text::{counted, one_line};
use crate::report::style::{self, BAD, DIM, HEADING};

/// Prose is no wider than this, however wide the terminal.
const MEASURE: usize = 100;
/// How many of a row's bad joins are listed.
const BAD_JOINS: usize = 3;

type Cell = (String, Style);

/// `width` is the terminal's.
pub(crate) fn render(table: &Table, width: Option<usize>) -> String {
    let prose = |text: &str| wrap(text, "", width);
    let mut blocks = vec![format!("{HEADING}{}{HEADING:#}\n{}", table.scenario, prose(&table.about))];
    for part in &table.sections {
        blocks.push(grid(&cells(table, part), width));
        blocks.push(part.rows.iter().flat_map(bad_joins).join("\n"));
    }
    if let Some(reason) = &table.reason {
        let (label, failure) = (one_line(reason.label.trim()), &reason.failure);
        let lines = reason.explanation.lines().map(|line| wrap(line, "  ", width)).join("\n");
        let heading = prose(&format!("Why \"{label}\" is broken on {}: {failure}", reason.arch));
        blocks.push(format!("{heading}\n{lines}\n  {DIM}in full:{DIM:#} {}", reason.command));
    }
    blocks.extend(table.note.as_deref().map(prose));
    let remarks = legend(table).into_iter().chain(table.remarks.iter().cloned());
    blocks.push(remarks.map(|remark| format!("{DIM}{}{DIM:#}", prose(&remark))).join("\n"));
    blocks.iter().filter(|block| !block.is_empty()).join("\n\n") + "\n"
}

/// Each scenario's name and what it is about.
pub(crate) fn listing(scenarios: &[Scenario], width: Option<usize>) -> String {
    let entry = |scenario: &Scenario| {
        format!("{HEADING}{}{HEADING:#}\n{}\n", scenario.name, wrap(&scenario.about, "  ", width))
    };
    scenarios.iter().map(entry).join("")
}

/// A line that goes on keeps its own indent, and `indent` as well.
pub(crate) fn wrap(text: &str, indent: &str, width: Option<usize>) -> String {
    let text = one_line(text);
    let hang = " ".repeat(indent.len() + text.len() - text.trim_start().len());
    let options = textwrap::Options::new(width.map_or(MEASURE, |width| width.min(MEASURE)))
        .initial_indent(indent)
        .subsequent_indent(&hang)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&text, options)
}

/// The heading, and then a row of cells for each line.
fn cells(table: &Table, part: &Part) -> Vec<Vec<Cell>> {
    let setups = part.rows.iter().flat_map(|line| &line.hardware).map(setup).unique().collect_vec();
    let compiled = part.rows.iter().any(|line| !line.compilers.is_empty());
    let heading = [part.heading.clone()].into_iter().chain(part.reported.clone());
    let heading = heading.chain(compiled.then(|| "compiler".to_owned()));
    let simulated =
        part.rows.iter().flat_map(|line| &line.simulated).map(|joins| joins.arch).unique().collect_vec();
    let heading = heading.chain(table.arches.iter().map(ToString::to_string));
    let heading =
        heading.chain(simulated.iter().map(|arch| format!("{arch} simulated"))).chain(setups.iter().cloned());
    let row = |line: &Line| {
        let absent = || ("-".to_owned(), DIM);
        let mut cells = vec![(line.label.clone(), Style::new())];
        cells.extend(
            part.reported.as_ref().map(|_| line.reported.clone().map_or_else(absent, |text| (text, DIM))),
        );
        cells.extend(compiled.then(|| (line.compilers.join(", "), DIM)));
        let verdicts = table.arches.iter().map(|arch| line.verdicts.get(arch));
        cells.extend(
            verdicts.map(|verdict| verdict.map_or_else(absent, |&v| (v.to_string(), style::of_verdict(v)))),
        );
        let joins = simulated.iter().map(|&arch| line.simulated.iter().find(|joins| joins.arch == arch));
        cells.extend(
            joins.map(|joins| {
                joins.map_or_else(absent, |it| count_cell(it.broken_runs, it.runs, it.cut_short))
            }),
        );
        let counts = setups.iter().map(|wanted| line.hardware.iter().find(|counts| setup(counts) == *wanted));
        cells.extend(counts.map(|counts| {
            counts.map_or_else(absent, |it| count_cell(it.broken_runs, it.runs, it.cut_short))
        }));
        cells
    };
    [heading.map(|text| (text, HEADING)).collect()].into_iter().chain(part.rows.iter().map(row)).collect()
}

fn setup(counts: &Counts) -> String {
    match counts.machine.as_str() {
        _ if counts.emulated => format!("{} emulated", counts.arch),
        "local" => format!("{} hardware", counts.arch),
        machine => format!("{} on {machine}", counts.arch),
    }
}

fn count_cell(broken_runs: u64, runs: u64, cut_short: bool) -> Cell {
    let cut = if cut_short { ", cut short" } else { "" };
    let style = if broken_runs > 0 { BAD } else { Style::new() };
    (format!("{broken_runs}/{runs} broken{cut}"), style)
}

/// Where the columns do not fit, each row becomes a list.
fn grid(rows: &[Vec<Cell>], width: Option<usize>) -> String {
    let paint = |(text, style): &Cell| format!("{style}{}{style:#}", one_line(text));
    let table = table::Table::new(rows.iter().map(|row| row.iter().map(paint)));
    if !table.fits(width) {
        let list = |row: &Vec<Cell>| {
            let fields = rows[0]
                .iter()
                .zip(row)
                .skip(1)
                .map(|(name, cell)| format!("\n  {}: {}", one_line(&name.0), paint(cell)));
            format!("{} {}{}", paint(&rows[0][0]), paint(&row[0]), fields.collect::<String>())
        };
        return rows[1..].iter().map(list).join("\n");
    }
    table.lines().join("\n")
}

fn bad_joins(line: &Line) -> Vec<String> {
    let mut told = Vec::new();
    for joins in &line.simulated {
        let bad = joins.rows.iter().filter(|&&rows| rows != u64::from(ROWS)).minmax().into_option();
        told.extend(bad.map(|(fewest, most)| {
            let rows = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
            format!("{}, {} simulated: {BAD}{rows} of {ROWS} rows{BAD:#}", one_line(&line.label), joins.arch)
        }));
    }
    for counts in &line.hardware {
        let start = one_line(&format!("{}, {}", line.label, setup(counts))).into_owned();
        let mut bad = counts.rows.iter().enumerate().filter(|(_, rows)| **rows != ROWS);
        let tell = |(run, rows): (usize, &u32)| {
            format!("{start}, run {}: {BAD}{rows} of {ROWS} rows{BAD:#}", run + 1)
        };
        told.extend(bad.by_ref().take(BAD_JOINS).map(tell));
        let more = bad.count() as u64;
        told.extend((more > 0).then(|| format!("{start}: {}", counted(more, "more bad run"))));
    }
    told
}

/// What the columns are worth.
fn legend(table: &Table) -> Vec<String> {
    let lines = || table.sections.iter().flat_map(|part| &part.rows);
    let counts = || lines().flat_map(|line| &line.hardware);
    let mut legend = Vec::new();
    if lines().any(|line| line.reported.is_some()) {
        legend.push("The reported figures are other people's: litmus did not measure them.".to_owned());
    }
    if let Some(first) = lines().flat_map(|line| &line.simulated).next() {
        legend.push(format!(
            "A simulated run is a whole join of {ROWS} rows under the architecture's model, chosen to provoke, so \
             its counts are no machine's. Clean ones prove nothing, and load buffering is not simulated. Seed {}.",
            first.seed
        ));
    }
    if let Some(first) = counts().next() {
        let whole = counts().any(|counts| !counts.rows.is_empty());
        let joins =
            if whole { format!("A run of a join is a whole join of {ROWS} rows. ") } else { String::new() };
        legend.push(format!(
            "{joins}Clean runs prove nothing; the verdicts come from the models. Seed {}.",
            first.seed
        ));
    }
    if counts().any(|counts| counts.emulated) {
        legend.push("An emulated run is no evidence about ordering.".to_owned());
    }
    legend
}
