//! Groups the results that need attention by what is behind them.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::{details, words};
use crate::base::exit::Exit;
use crate::judge::results::{Gate, NoteKind, TestResult, Verdict};
use crate::program::findings::{CauseKind, Engine, EngineResult, Finding, FindingKind, Status};

/// Results with one cause. One that fails with two compilers for two reasons is in two groups.
pub(super) struct Group<'a> {
    pub cause: String,
    /// What the results make of the exit code.
    pub exit: Exit,
    /// The one to show as an example comes first.
    pub members: Vec<Member<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub result: &'a TestResult,
    /// The engine whose failure has this cause.
    pub failed: Option<&'a EngineResult>,
}

/// Those that fail the run come first, and then the worst and the largest. Skipped results are in none.
pub(super) fn groups<'a>(results: &[&'a TestResult], gate: Gate) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places = HashMap::new();
    for &result in results {
        let exit = gate.exit(result);
        if result.verdict == Verdict::Skipped || (exit == Exit::Success && !words::needs_attention(result)) {
            continue;
        }
        for (cause, failed) in causes(result, exit) {
            let key = (exit, result.known, result.failed_before(), cause.clone());
            let at = *places.entry(key).or_insert_with(|| {
                groups.push(Group { cause, exit, members: Vec::new() });
                groups.len() - 1
            });
            groups[at].members.push(Member { result, failed });
        }
    }
    for group in &mut groups {
        group.members.sort_by_key(|member| (member.result.verdict, member.result.test.contains('.')));
    }
    groups.sort_by_key(|group| {
        let first = group.members[0].result;
        (Reverse(group.exit), first.failed_before(), first.verdict, Reverse(group.members.len()))
    });
    groups
}

fn causes(result: &TestResult, exit: Exit) -> Vec<(String, Option<&EngineResult>)> {
    if result.notes.iter().any(|note| note.kind == NoteKind::Contradiction)
        && result.verdict == Verdict::Broken
    {
        return vec![("the engines contradict each other".to_owned(), result.deciding_failures().next())];
    }
    let blamed =
        result.deciding_failures().filter(|failed| result.known || failed.known.is_none()).collect_vec();
    // The others show the same fault in other words.
    let telling = [Engine::Isa, Engine::Compiled, Engine::C11]
        .into_iter()
        .find(|&engine| blamed.iter().any(|failed| failed.engine == engine))
        .or(blamed.first().map(|failed| failed.engine));
    match telling {
        Some(engine) if exit != Exit::Inconclusive => {
            let failures = blamed.into_iter().filter(|failed| failed.engine == engine);
            failures.map(|failed| (of_failure(result, failed), Some(failed))).collect()
        }
        _ => vec![(without_places(&why_unfinished(result)), None)],
    }
}

fn of_failure(result: &TestResult, failed: &EngineResult) -> String {
    if let Some(why) = failed.known.as_ref().filter(|why| !why.trim().is_empty()) {
        return why.split_whitespace().join(" ");
    }
    let reason = failed.failures.first().map_or_else(|| format!("{} found a failure", failed.engine), reason);
    let is_the_code =
        failed.engine == Engine::Compiled && result.notes.iter().any(|it| it.kind == NoteKind::Compiler);
    if is_the_code { format!("{reason}. The standard mapping passes") } else { reason }
}

/// The part of an explanation that names nothing of the test.
fn reason(failure: &Finding) -> String {
    let cause = failure.explanation.as_ref().and_then(|explanation| explanation.cause.as_ref());
    if let Some(cause) = cause.filter(|cause| cause.kind != CauseKind::Reordering) {
        return cause.summary.clone();
    }
    let short = failure.explanation.as_ref().map_or("", |explanation| &explanation.short);
    let why = short.lines().find(|line| is_why(line)).and_then(|line| line.split_once(": "));
    match (why, short.lines().next_back()) {
        // After the model's rule comes why the instructions that look as if they should help do not.
        (Some((_, clauses)), _) => match clauses.split_once("; ") {
            Some((_, obstacle)) => obstacle.to_owned(),
            None => format!("{clauses}, and nothing there keeps their order"),
        },
        (None, Some(last)) if last.starts_with("no ") => last.to_owned(),
        _ => match failure.kind {
            FindingKind::Forbidden => "a forbidden outcome",
            FindingKind::Fault => "a false assertion or a fault",
            FindingKind::Race => "a data race",
            FindingKind::Hang => "a thread waits for ever",
        }
        .to_owned(),
    }
}

/// The line under a reordering is indented. So are some of an interleaving's steps.
fn is_why(line: &str) -> bool {
    line.starts_with(' ') && !line.contains(" | ")
}

/// The lines of an explanation that say what was reordered, why, and what would stop it.
pub(super) fn gist(short: &str) -> String {
    let lines = short.lines().collect_vec();
    let Some(why) = lines.iter().position(|line| is_why(line)).filter(|&at| at > 0) else {
        return lines.iter().tail(3).join("\n");
    };
    [why - 1, why, lines.len() - 1].into_iter().dedup().map(|at| lines[at]).join("\n")
}

fn why_unfinished(result: &TestResult) -> String {
    let counts = |ran: &&EngineResult| {
        ran.status == Status::Inconclusive && !matches!(ran.engine, Engine::Loom | Engine::Shuttle)
    };
    let cut_short = result.engines.iter().filter(counts).find_map(|ran| ran.reason.clone());
    let unjudged =
        || result.notes.iter().find(|it| it.kind == NoteKind::UnjudgedC).map(|it| it.message.clone());
    let less =
        || (result.verdict != Verdict::Inconclusive).then(|| "checked less than in the baseline".to_owned());
    cut_short.or_else(unjudged).or_else(less).unwrap_or_else(|| details::headline(result))
}

/// Without what is in brackets after a word and has a number, such as ` (a, line 12)`.
fn without_places(text: &str) -> String {
    let mut pieces = text.split(" (");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| match piece.split_once(')') {
        Some((place, rest)) if place.contains(|c: char| c.is_ascii_digit()) => text + rest,
        _ => format!("{text} ({piece}"),
    })
}
