//! Groups the results that need attention by what is behind them.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::{details, words};
use crate::base::exit::Exit;
use crate::judge::results::{Gate, NoteKind, TestResult, Verdict};
use crate::program::Operation;
use crate::program::findings::{CauseKind, Engine, EngineResult, Finding, FindingKind, Status};

/// How many operations a cause names in one place.
const NAMED: usize = 3;

/// Results with one cause. One that fails with two compilers for two reasons is in two groups.
pub(super) struct Group<'a> {
    /// They differ only in the operations that they name.
    causes: Vec<String>,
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
            let key = (exit, result.known, result.failed_before(), pattern(&cause));
            let at = *places.entry(key).or_insert_with(|| {
                groups.push(Group { causes: Vec::new(), exit, members: Vec::new() });
                groups.len() - 1
            });
            if !groups[at].causes.contains(&cause) {
                groups[at].causes.push(cause);
            }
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

/// The part of an explanation that names nothing of the test. Reorderings go by why the instructions that look as if
/// they should help do not, since one such mistake lets many kinds of access pass.
fn reason(failure: &Finding) -> String {
    let explanation = failure.explanation.as_deref();
    let cause = explanation.and_then(|explanation| explanation.cause.as_ref());
    let why = explanation.and_then(|explanation| explanation.short.lines().find(|line| tells_why(line)));
    let why = why.filter(|_| cause.is_none_or(|cause| cause.kind == CauseKind::Reordering));
    let clauses = why.and_then(|line| Some(line.split_once(": ")?.1));
    let obstacle = clauses.and_then(|clauses| Some(clauses.split_once("; ")?.1));
    let of_kind = match failure.kind {
        FindingKind::Forbidden => "a forbidden outcome",
        FindingKind::Fault => "a false assertion or a fault",
        FindingKind::Race => "a data race",
        FindingKind::Hang => "a thread waits for ever",
    };
    obstacle.or(cause.map(|cause| &*cause.summary)).or(clauses).unwrap_or(of_kind).to_owned()
}

/// Whether it is the line under a reordered pair, with their instructions, the model's rule and any obstacle.
fn tells_why(line: &str) -> bool {
    line.starts_with(' ') && line.contains(", then ")
}

/// The lines of an explanation that say what was reordered and why, and the last, which says what would help.
pub(super) fn gist(short: &str) -> String {
    let lines = short.lines().collect_vec();
    let pair = lines.windows(2).find(|pair| tells_why(pair[1])).unwrap_or_default();
    pair.iter().chain(lines.last()).dedup().join("\n")
}

/// The pieces of a cause, with none in place of each operation that it names.
fn pattern(cause: &str) -> Vec<Option<String>> {
    let is_operation = |at: usize, piece: &str| at % 2 == 1 && piece.parse::<Operation>().is_ok();
    cause
        .split('`')
        .enumerate()
        .map(|(at, piece)| (!is_operation(at, piece)).then(|| piece.to_owned()))
        .collect()
}

impl Group<'_> {
    /// The cause, with each operation of which it is true.
    pub(super) fn heading(&self) -> String {
        let piece = |(at, piece): (usize, Option<String>)| match piece {
            Some(text) if at % 2 == 0 => text,
            Some(code) => format!("`{code}`"),
            None => {
                let names = self.causes.iter().filter_map(|cause| cause.split('`').nth(at)).unique();
                let mut names = names.map(|name| format!("`{name}`")).collect_vec();
                let last = match names.len() {
                    count if count > NAMED + 1 => format!("any of {} more", names.drain(NAMED..).count()),
                    _ => names.pop().unwrap_or_default(),
                };
                if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
            }
        };
        match &self.causes[..] {
            [only] => only.clone(),
            several => pattern(&several[0]).into_iter().enumerate().map(piece).collect(),
        }
    }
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
