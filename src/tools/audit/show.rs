//! An audit as text for a terminal.

use anstyle::Style;
use itertools::Itertools;

use super::findings::{Audit, Audited, Examined, Failure, Finding, Standing, Status};
use crate::base::table::Table;
use crate::base::text::{counted, one_line};
use crate::judge::results::Verdict;
use crate::report::style::{self, DIM, HEADING};
use crate::tools::repro::wrap;

/// `width` is the terminal's.
pub(crate) fn render(audit: &Audit, width: Option<usize>) -> String {
    let heading = ["call", "in", "verdict", "programs"].map(|it| format!("{HEADING}{it}{HEADING:#}"));
    let rows = [heading].into_iter().chain(audit.calls.iter().map(row));
    let mut blocks = vec![Table::new(rows).lines().join("\n")];
    blocks.extend(audit.calls.iter().flat_map(|call| needs(call, width)));
    blocks.extend(audit.programs.iter().filter_map(|program| trouble(program, width)));
    blocks.push(doubts(audit).iter().map(|doubt| wrap(doubt, "", width)).join("\n"));
    blocks.push(summary(audit).iter().map(|line| wrap(line, "", width)).join("\n"));
    blocks.iter().filter(|block| !block.is_empty()).join("\n\n") + "\n"
}

/// A failure under its heading.
pub(crate) fn tell(heading: &str, failure: &Failure, width: Option<usize>) -> String {
    let first = wrap(&format!("{heading}, on {}: {}", failure.target, failure.message), "", width);
    [first].into_iter().chain(failure.explanation.lines().map(|line| wrap(line, "  ", width))).join("\n")
}

fn words(status: Status) -> (&'static str, Style) {
    match status {
        Status::NeedsMore => ("needs more", style::BAD),
        Status::Undecided => ("undecided", style::of_verdict(Verdict::Inconclusive)),
        Status::Safe => ("safe", style::GOOD),
        Status::NotReached => ("not reached", DIM),
    }
}

fn row(call: &Audited) -> [String; 4] {
    let (verdict, style) = words(call.status);
    let with = |status: Status| {
        let programs = call.programs.iter().filter(|it| it.finding.status() == status);
        programs.map(|it| one_line(&it.program)).join(", ")
    };
    let programs = match (call.status, with(Status::Safe)) {
        (Status::NotReached, _) => String::new(),
        (status, safe) if status == Status::Safe || safe.is_empty() => with(status),
        (status, safe) => format!("{} (safe in {safe})", with(status)),
    };
    let place = format!("{}:{}", one_line(&call.file), call.line);
    [place, one_line(&call.function).into_owned(), format!("{style}{verdict}{style:#}"), programs]
}

fn needs(call: &Audited, width: Option<usize>) -> Vec<String> {
    let told = call.programs.iter().filter_map(|it| {
        let Finding::NeedsMore { repair, is_weakest, failure } = &it.finding else { return None };
        let doubt = if *is_weakest { "" } else { " Less may do: a search of that gave no answer." };
        let needs = format!("{}:{} needs {repair} in {}.{doubt}", call.file, call.line, it.program);
        let (needs, code) = (wrap(&needs, "", width), one_line(&call.code));
        Some(format!("{HEADING}{needs}{HEADING:#}\n    {code}\n{}", tell("Without that", failure, width)))
    });
    told.collect()
}

fn trouble(examined: &Examined, width: Option<usize>) -> Option<String> {
    let program = &examined.program;
    match &examined.standing {
        Standing::BeyondRepair { failure } => {
            Some(tell(&format!("{program} fails even with seq_cst fences around every call"), failure, width))
        }
        Standing::Inconclusive { failure: Some(failure), .. } => {
            Some(tell(&format!("{program} fails"), failure, width))
        }
        _ => None,
    }
}

fn doubts(audit: &Audit) -> Vec<String> {
    let of_calls = audit.calls.iter().flat_map(|call| &call.programs).filter_map(|it| match &it.finding {
        Finding::Undecided { reason } => Some((&it.program, reason)),
        _ => None,
    });
    let of_programs = audit.programs.iter().filter_map(|it| match &it.standing {
        Standing::Inconclusive { reason, .. } => Some((&it.program, reason)),
        _ => None,
    });
    of_calls
        .chain(of_programs)
        .unique()
        .map(|(program, why)| format!("Undecided in {program}: {why}"))
        .collect()
}

fn summary(audit: &Audit) -> Vec<String> {
    let counts = audit.calls.iter().map(|call| call.status).sorted().dedup_with_count();
    let counts = counts.map(|(count, status)| format!("{count} {}", words(status).0)).join(", ");
    let calls = counted(audit.calls.len() as u64, "call");
    let backend = audit.programs.iter().find_map(|it| it.backend.as_ref());
    let backend = backend.map(|name| format!(", with the backend {name}")).unwrap_or_default();
    let mut lines = vec![format!("{calls} of {}{backend}: {counts}.", audit.operation.join(" and "))];
    if audit.calls.iter().any(|call| call.status == Status::Safe) {
        let is_repaired = audit.programs.iter().any(|it| matches!(it.standing, Standing::Repaired));
        let given = if is_repaired { ", given the fences above" } else { "" };
        let targets = audit.programs.iter().flat_map(|it| &it.targets).unique().join(", ");
        lines.push(format!(
            "Safe means that no execution of these programs fails{given}. Searched: {targets}."
        ));
        lines.extend(audit.programs.iter().flat_map(|it| &it.notes).unique().map(|it| format!("Note: {it}")));
    }
    lines
}
