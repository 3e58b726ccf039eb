//! The report for people: who ran where, each contender's verdict, and a table of costs per comparison.

use itertools::Itertools;

use super::{EMULATED, NO_DIFFERENCE, figure, interval, p_value};
use crate::base::table::Table;
use crate::base::text::{counted, one_line};
use crate::report::style::{self, BAD, DIM, GOOD, HEADING, WARN};
use crate::tools::bench::report::{Comparison, Contender, Cost, Difference, Report, Row};

pub(super) fn render(report: &Report, width: Option<usize>) -> String {
    let mut parts = vec![setting(report)];
    match report.contenders.len() {
        1 => parts.push(costs(report, None, width)),
        count => parts.extend((1..count).map(|other| costs(report, Some(other), width))),
    }
    // The verdicts come last, where the eye is when a long table has scrolled by.
    parts.push(standings(report));
    parts.join("\n")
}

fn setting(report: &Report) -> String {
    let (machine, method) = (&report.machine, &report.method);
    let emulated =
        if report.emulated { format!("{BAD}{}{BAD:#} ", EMULATED.to_uppercase()) } else { String::new() };
    let pinned = match method.cpus.len() {
        0 => "not pinned".to_owned(),
        _ => format!("{} placement", method.placement),
    };
    let cores = counted(machine.cores.into(), "core");
    format!(
        "{emulated}{}: {}, {cores}, {}\n{DIM}Nanoseconds per operation in each thread: median ± MAD of {} of {} ms, {pinned}.\n\
         The ratio is of the medians, and p is corrected for the number of cells.{DIM:#}\n",
        one_line(&machine.name),
        one_line(&machine.cpu),
        one_line(&machine.kernel),
        counted(method.runs.into(), "run"),
        method.sample_seconds * 1e3,
    )
}

/// How much of each line there is room for.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Full,
    /// Without the MAD and the p-value, and with a short conclusion.
    Brief,
}

/// The base's costs, and beside them those of `other`.
fn costs(report: &Report, other: Option<usize>, width: Option<usize>) -> String {
    let lay_out = |detail| {
        let lines = report.cells.iter().map(|row| line(row, other, detail, undecided(report)));
        Table::new([heading(report, other, detail)].into_iter().chain(lines))
            .right_aligned(|column| (2..=5).contains(&column))
    };
    let full = lay_out(Detail::Full);
    let table = if full.fits(width) { full } else { lay_out(Detail::Brief) };
    table.to_string() + &other.map(|other| tally(report, other)).unwrap_or_default()
}

fn heading(report: &Report, other: Option<usize>, detail: Detail) -> Vec<String> {
    let label = |index: usize| match detail {
        Detail::Full => one_line(&report.contenders[index].label).into_owned(),
        Detail::Brief => format!("#{}", index + 1),
    };
    let name = if report.emulated { EMULATED } else { "operation" };
    let mut titles = vec![name.into(), "sharing".into(), "threads".into(), label(0)];
    if let Some(other) = other {
        titles.extend([label(other), "ratio".into()]);
        if detail == Detail::Full {
            titles.extend(["95% interval".into(), "p".into()]);
        }
    }
    titles.iter().map(|title| format!("{HEADING}{title}{HEADING:#}")).collect()
}

/// What is said where no difference was found.
fn undecided(report: &Report) -> &'static str {
    if report.can_tell() { NO_DIFFERENCE } else { "too few runs to tell" }
}

fn line(row: &Row, other: Option<usize>, detail: Detail, undecided: &str) -> Vec<String> {
    let cost = |cost: &Option<Cost>| match (cost, detail) {
        (None, _) => format!("{DIM}lacking{DIM:#}"),
        (Some(cost), Detail::Brief) => figure(cost.summary.median),
        (Some(cost), Detail::Full) => {
            let median = figure(cost.summary.median);
            let decimals = median.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            format!("{median} {DIM}± {:<5.decimals$}{DIM:#}", cost.summary.mad)
        }
    };
    let cell = row.cell;
    let mut cells = vec![
        cell.kernel.to_string(),
        cell.sharing.to_string(),
        cell.threads.to_string(),
        cost(&row.costs[0]),
    ];
    if let Some(other) = other.map(|index| &row.costs[index]) {
        cells.push(cost(other));
        cells.extend(
            other
                .iter()
                .filter_map(|cost| cost.comparison)
                .flat_map(|found| compared(found, detail, undecided)),
        );
    }
    cells
}

fn compared(comparison: Comparison, detail: Detail, undecided: &str) -> Vec<String> {
    let (style, conclusion) = match (comparison.difference, detail) {
        (Difference::Slower, _) => (WARN, "slower"),
        (Difference::Faster, _) => (GOOD, "faster"),
        (Difference::None, Detail::Full) => (DIM, undecided),
        (Difference::None, Detail::Brief) => (DIM, "~"),
    };
    let mut cells = vec![figure(comparison.ratio.estimate)];
    if detail == Detail::Full {
        cells.extend([interval(comparison.ratio), p_value(comparison.corrected_p)]);
    }
    cells.push(format!("{style}{conclusion}{style:#}"));
    cells
}

fn tally(report: &Report, other: usize) -> String {
    let own = report.comparisons().filter(|&(_, index, _)| index == other);
    let found = own.map(|(_, _, comparison)| comparison.difference).collect_vec();
    let count = |difference| found.iter().filter(|&&found| found == difference).count();
    let cells = counted(found.len() as u64, "cell");
    let outcome = match (count(Difference::Slower), count(Difference::Faster), count(Difference::None)) {
        (0, 0, 0) => "no cell that both can run".to_owned(),
        (0, 0, _) => format!("{} in {cells}", undecided(report)),
        (slower, faster, none) => {
            format!("of {cells}, {slower} slower, {faster} faster, {none} with {NO_DIFFERENCE}")
        }
    };
    let label = |index: usize| one_line(&report.contenders[index].label);
    format!("{HEADING}{} against {}:{HEADING:#} {outcome}\n", label(other), label(0))
}

fn standings(report: &Report) -> String {
    let line = |(index, contender): (usize, &Contender)| {
        let built = format!("{}, {}", contender.arch, one_line(&contender.compiler.label));
        vec![format!("#{}", index + 1), one_line(&contender.backend).into_owned(), built, standing(contender)]
    };
    Table::new(report.contenders.iter().enumerate().map(line)).to_string()
}

fn standing(contender: &Contender) -> String {
    let Some(suite) = &contender.suite else { return format!("{DIM}not checked on the suite{DIM:#}") };
    let style = style::of_verdict(suite.verdict);
    format!("{style}{suite}{style:#}")
}
