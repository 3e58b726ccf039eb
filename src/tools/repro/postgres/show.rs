//! What was found in a tree, as text for a terminal.

use itertools::Itertools;

use super::NAME;
use super::survey::{Cell, Part, Row, Survey};
use crate::base::table::Table;
use crate::base::text::one_line;
use crate::report::style::{self, DIM, HEADING};
use crate::tools::audit;
use crate::tools::repro::wrap;

const ABOUT: &str = "A PostgreSQL tree's own locks, barriers, queues and hash join, unchanged, as processes over \
                     shared memory. The backend `postgres` is the tree's own atomics, and each other takes their place.";

/// Its entry among the scenarios.
pub(crate) fn listing(width: Option<usize>) -> String {
    format!("{HEADING}{NAME}{HEADING:#}\n{}\n", wrap(&format!("{ABOUT} It needs --source."), "  ", width))
}

/// `width` is the terminal's.
pub(crate) fn render(survey: &Survey, width: Option<usize>) -> String {
    let prose = |text: &str| wrap(text, "", width);
    let mut blocks = vec![
        format!("{HEADING}PostgreSQL {}{HEADING:#}\n{}", one_line(&survey.version), prose(ABOUT)),
        table(survey),
        survey.clients.iter().flat_map(doubts).map(|doubt| prose(&doubt)).join("\n"),
    ];
    blocks.extend(survey.clients.iter().filter_map(|part| reason(part, width)));
    if let Some(found) = &survey.audit {
        blocks.push(format!(
            "{HEADING}With a relaxed read{HEADING:#}\n{}",
            audit::render(found, width).trim_end()
        ));
    }
    let left_out =
        |name| prose(&format!("{name} is no part of the audit, since it fails whatever the read orders."));
    blocks.push(survey.unaudited.iter().map(left_out).join("\n"));
    let assumed = survey.assumptions.iter().map(|it| wrap(it, "  ", width)).join("\n");
    blocks.push(format!("{DIM}An ok holds for these clients, and takes this for granted:\n{assumed}{DIM:#}"));
    blocks.iter().filter(|block| !block.is_empty()).join("\n\n") + "\n"
}

/// Backends with the same verdicts share a row.
fn table(survey: &Survey) -> String {
    let all = survey.clients.iter().flat_map(|part| part.rows.iter().chain([&part.control]));
    let targets = all.flat_map(|row| &row.cells).map(Cell::target).unique().collect_vec();
    let verdicts = |row: &Row| {
        let cell = |target: &String| match row.cells.iter().find(|cell| cell.target() == *target) {
            Some(cell) => format!("{0}{1}{0:#}", style::of_verdict(cell.verdict), cell.verdict),
            None => "-".to_owned(),
        };
        targets.iter().map(cell).collect_vec()
    };
    let heading = |line: usize| {
        let ours = if line == 0 { ["", ""] } else { ["client", "atomics"] };
        let theirs = targets.iter().map(move |target| target.splitn(2, '\n').nth(line).unwrap_or_default());
        ours.into_iter().chain(theirs).map(|it| format!("{HEADING}{}{HEADING:#}", one_line(it))).collect_vec()
    };
    let mut lines = vec![heading(0), heading(1)];
    for part in &survey.clients {
        let counts = part.rows.iter().map(verdicts).counts();
        let most =
            part.rows.iter().rev().map(verdicts).max_by_key(|it| counts[it]).filter(|it| counts[it] > 1);
        let apart = part.rows.iter().filter(|row| Some(verdicts(row)) != most);
        let mut rows = apart.map(|row| (one_line(&row.label).into_owned(), verdicts(row))).collect_vec();
        let which = if rows.is_empty() { "all" } else { "the other" };
        rows.extend(most.map(|it| (format!("{which} {} backends", counts[&it]), it)));
        rows.push((format!("control: {}", part.control.label), verdicts(&part.control)));
        let names = [part.name].into_iter().chain(std::iter::repeat(""));
        lines.extend(
            names.zip(rows).map(|(name, (label, cells))| [vec![name.to_owned(), label], cells].concat()),
        );
    }
    Table::new(lines).lines().join("\n")
}

fn doubts(part: &Part) -> Vec<String> {
    let cells = part.rows.iter().chain([&part.control]).flat_map(|row| &row.cells);
    let open = cells.filter_map(|cell| Some(format!("{}: {}", part.name, cell.reason.as_ref()?))).unique();
    let blind = |target| {
        format!("{}: its control does not break on {target}, so an ok there shows nothing", part.name)
    };
    open.chain(part.blind.iter().map(blind)).collect()
}

fn reason(part: &Part, width: Option<usize>) -> Option<String> {
    let (row, failure) = part.rows.iter().find_map(|row| Some((row, row.failure.as_ref()?)))?;
    let about = wrap(&format!("{}: {}", part.name, part.about), "", width);
    let command = row.command.iter().map(|it| format!("\n  {DIM}in full:{DIM:#} {}", one_line(it))).join("");
    let told = audit::tell(&format!("It is broken with {}", row.label), failure, width);
    Some(format!("{HEADING}{about}{HEADING:#}\n{told}{command}"))
}
