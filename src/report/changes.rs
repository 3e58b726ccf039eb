//! In words, what has changed since the baseline.

use itertools::Itertools;

use super::details::{Remark, RemarkKind};
use super::words;
use crate::base::text::{counted, thousands};
use crate::judge::results::{Baseline, Change, Results, Since, TestResult};

/// How many tests of each kind of change are named, unless all are asked for.
pub(super) const NAMED: usize = 4;

/// A remark for each kind of change, the worst first, after one that names the baseline.
pub(super) fn remarks(results: &Results, most_names: usize) -> Vec<Remark> {
    let Some(baseline) = &results.baseline else { return Vec::new() };
    let by_change =
        results.results.iter().filter_map(|result| Some((result.change()?, result))).into_group_map();
    let count = |change| by_change.get(&change).map_or(0, Vec::len) as u64;
    let backend = baseline.backend.iter().map(|backend| format!(", of backend {backend}")).format("");
    let (same, old) = (count(Change::Same) + count(Change::OldFailure), count(Change::OldFailure));
    let failing = if old > 0 { format!(", {} of them failing", thousands(old)) } else { String::new() };
    let heading = format!("{}{backend}: {} as before{failing}", baseline.file, counted(same, "result"));
    let changed = by_change.iter().sorted_by_key(|&(change, _)| *change).filter_map(|(change, some)| {
        let (label, kind) = match change {
            Change::NewFailure => ("new failure", RemarkKind::Alert),
            Change::LessChecked => ("checked less", RemarkKind::Alert),
            Change::OtherAnswer => ("other answer", RemarkKind::Prose),
            Change::Better => ("better", RemarkKind::Prose),
            Change::Added => ("added", RemarkKind::Prose),
            Change::OldFailure | Change::Same => return None,
        };
        let steps =
            some.iter().into_group_map_by(|result| (result.verdict, result.since.and_then(|it| it.was)));
        let step = |(_, some): (_, Vec<&&TestResult>)| {
            let some = some.into_iter().copied().collect_vec();
            let tests = words::tests_and_targets(&some, &results.results, most_names);
            format!("{} {} ({tests})", thousands(some.len() as u64), step(some[0]))
        };
        let text = steps.into_iter().sorted_by_key(|(step, _)| *step).map(step).join("; ");
        Some(Remark::new(label, &text).of_kind(kind))
    });
    [Remark::new("baseline", &heading)].into_iter().chain(changed).chain(gone(baseline, most_names)).collect()
}

/// `broken, was ok`.
fn step(result: &TestResult) -> String {
    match result.since {
        Some(Since { was: Some(was), change: Change::NewFailure }) if was == result.verdict => {
            format!("{was} in another way, or with another engine, compiler or text")
        }
        Some(Since { was: Some(was), change: Change::LessChecked }) if was == result.verdict => {
            format!("{was} with fewer engines or compilers")
        }
        Some(Since { was: Some(was), .. }) if was != result.verdict => {
            format!("{}, was {was}", result.verdict)
        }
        Some(Since { was: None, change: Change::NewFailure }) => {
            format!("{}, not in the baseline", result.verdict)
        }
        _ => result.verdict.to_string(),
    }
}

/// What is said under a result that the baseline speaks against.
pub(super) fn of_result(result: &TestResult) -> Option<Remark> {
    matches!(result.change()?, Change::NewFailure | Change::LessChecked)
        .then(|| Remark::new("changed", &step(result)))
}

fn gone(baseline: &Baseline, most_names: usize) -> Option<Remark> {
    let gone = &baseline.gone;
    let tests = words::some_of(gone.iter().map(|result| &result.test).unique(), most_names);
    let arches = gone.iter().filter_map(|result| result.arch).unique().join(", ");
    let on = if arches.is_empty() { arches } else { format!(" on {arches}") };
    let text = format!("{} ({tests}{on})", counted(gone.len() as u64, "result"));
    (!gone.is_empty()).then(|| Remark::new("gone", &text).of_kind(RemarkKind::Alert))
}
