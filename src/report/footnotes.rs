//! What is said once under the table, about many results at a time.

use std::collections::HashMap;

use itertools::Itertools;

use super::details::{Remark, RemarkKind};
use super::words::{self, NO_EVIDENCE};
use crate::base::arch::CModel;
use crate::base::stats::ALPHA;
use crate::base::text::counted;
use crate::judge::results::{Comparison, NoteKind, Results, TestResult, Verdict};
use crate::program::findings::{Engine, EngineResult, Statistics, Status};

/// How many tests a footnote names.
const NAMED: usize = 3;

pub(super) fn of(results: &Results) -> Vec<Remark> {
    [quiet(results), urgent(results)].concat()
}

/// All but the urgent ones.
pub(super) fn quiet(results: &Results) -> Vec<Remark> {
    [of_engines(results, about_result), super::promises::remarks(results)].concat()
}

/// The same without the promises, and with one remark for all the results that were skipped.
pub(super) fn in_brief(results: &Results, most_names: usize) -> Vec<Remark> {
    let is_skipped = |result: &TestResult| result.verdict == Verdict::Skipped;
    let about = |result: &TestResult| if is_skipped(result) { Vec::new() } else { about_result(result) };
    let skipped = results.results.iter().filter(|result| is_skipped(result)).collect_vec();
    let skipped = (!skipped.is_empty()).then(|| {
        let tests = words::some_of(skipped.iter().map(|result| &result.test).unique(), NAMED.min(most_names));
        Remark::new("skipped", &format!("{} [{tests}]", why_skipped(&skipped, most_names)))
    });
    skipped.into_iter().chain(of_engines(results, about)).collect()
}

/// All that one backend lacks is said in one sentence.
fn why_skipped(skipped: &[&TestResult], most_names: usize) -> String {
    const LACKS: &str = " has no ";
    let of_result = |result: &TestResult| {
        let reasons = result.engines.iter().filter_map(|engine| engine.reason.as_ref()?.lines().next());
        reasons.find_or_first(|reason| reason.contains(LACKS)).map(str::to_owned)
    };
    let reasons = skipped.iter().filter_map(|result| of_result(result)).unique().sorted().collect_vec();
    let parts = reasons.iter().map(|reason| reason.split_once(LACKS).unwrap_or((reason, ""))).collect_vec();
    let sentences = parts.chunk_by(|a, b| a.0 == b.0).map(|same| match same[0] {
        (whole, "") => whole.to_owned(),
        (who, _) => format!("{who}{LACKS}{}", words::some_of(same.iter().map(|(_, what)| what), most_names)),
    });
    words::some_of(sentences, most_names)
}

fn of_engines(results: &Results, about: impl Fn(&TestResult) -> Vec<(String, String)>) -> Vec<Remark> {
    let mut remarks = grouped(&results.results, about);
    remarks.extend(bounds(&results.results));
    remarks.sort_by(|a, b| a.label.cmp(&b.label));
    remarks
        .extend(results.comparisons.iter().map(|comparison| Remark::new("compared", &compared(comparison))));
    remarks
}

/// What a user must hear whatever the format is, as sentences.
pub(crate) fn alerts(results: &Results) -> Vec<String> {
    urgent(results).into_iter().map(|remark| remark.text).collect()
}

pub(super) fn urgent(results: &Results) -> Vec<Remark> {
    let stale = results.stale.iter().map(|entry| Remark::new("stale", entry));
    let contradictions = results.results.iter().flat_map(|result| {
        let notes = result.notes.iter().filter(|note| note.kind == NoteKind::Contradiction);
        notes.map(|note| {
            Remark::new("ALERT", &format!("{} ({}, {})", note.message, result.test, words::target(result)))
        })
    });
    let left_out = left_out(&results.left_out).map(|text| Remark::new("left out", &text));
    let warnings = results.warnings.iter().map(|warning| Remark::new("warning", warning));
    let remarks = stale.chain(warnings).chain(left_out).chain(contradictions);
    remarks.map(|remark| remark.of_kind(RemarkKind::Alert)).collect()
}

/// Names the tests in subdirectories that did not run, or the first of them.
pub(crate) fn left_out(paths: &[String]) -> Option<String> {
    const MOST: usize = 20;
    let (count, named) = (counted(paths.len() as u64, "test"), paths.iter().take(MOST).join(", "));
    let more = if paths.len() > MOST { format!(" and {} more", paths.len() - MOST) } else { String::new() };
    (!paths.is_empty())
        .then(|| format!("{count} in subdirectories did not run: {named}{more}. Add --recursive"))
}

/// What is true of this result, and not of the run or the machine.
pub(super) fn of_result(result: &TestResult) -> Vec<Remark> {
    let alarms = result.engines.iter().flat_map(|engine| &engine.false_alarms);
    let alarms = alarms.map(|alarm| Remark::new(Engine::Loom, alarm));
    alarms.chain(qualifications(result).map(|(label, text)| Remark::new(label, &text))).collect()
}

fn qualifications(result: &TestResult) -> impl Iterator<Item = (String, String)> {
    let notes = result.notes.iter().filter(|note| {
        use NoteKind::*;
        matches!(note.kind, Dependency | ReleaseSequence | LoadBuffering | C11Only | Surplus)
    });
    notes.map(|note| ("note".to_owned(), note.message.clone()))
}

/// The footnotes of one result, as labels and texts.
fn about_result(result: &TestResult) -> Vec<(String, String)> {
    let of_engines = result
        .engines
        .iter()
        .flat_map(|engine| about_engine(engine).into_iter().map(|text| (engine.engine.to_string(), text)));
    let fragile = (result.verdict == Verdict::Fragile).then(|| ("fragile".to_owned(), FRAGILE.to_owned()));
    of_engines.chain(qualifications(result)).chain(fragile).collect()
}

fn about_engine(result: &EngineResult) -> Vec<String> {
    let mut texts = Vec::new();
    match (&result.reason, result.engine) {
        (Some(reason), _) if result.status == Status::Skipped => {
            // A reason of several lines is an error, which is printed whole.
            texts.push(format!("not run: {}", reason.lines().next().unwrap_or_default()));
        }
        (Some(reason), Engine::Loom | Engine::Shuttle) if result.unsettled.is_empty() => {
            texts.push(format!("cut short: {reason}"));
        }
        _ => {}
    }
    if result.engine == Engine::C11 && result.c_model == Some(CModel::Cpp20) {
        texts.push("with the release sequences of C++20 and Rust".to_owned());
    }
    if !result.false_alarms.is_empty() {
        texts.push("false alarm: it reported a failure that RC11 rules out, which does not count".to_owned());
    }
    texts.extend(words::cut_list(result));
    texts.extend(words::machine(result));
    texts.extend(super::sampled::footnote(result));
    match result.statistics {
        Some(_) if result.is_emulated() => {
            texts.push("emulated runs are no evidence about ordering".to_owned())
        }
        Some(statistics) if !statistics.evidence => {
            texts.push(format!("{NO_EVIDENCE}: the test never failed even with its ordering removed"));
        }
        _ => {}
    }
    texts.extend(result.notes.iter().cloned());
    texts
}

const FRAGILE: &str = "C11 allows a failure that this architecture's code does not show: another compiler or CPU may. \
                       `litmus explain TEST` or -v tells why";

/// The loosest bound of the clean hardware results, since a narrow table has no room for each.
fn bounds(results: &[TestResult]) -> Option<Remark> {
    let runs = results.iter().flat_map(|result| result.ran(Engine::Hardware));
    let clean = runs
        .filter(|run| run.status != Status::Broken && !run.is_emulated())
        .filter_map(|run| run.statistics);
    let loosest = clean.reduce(|a, b| Statistics {
        run_upper_bound: a.run_upper_bound.max(b.run_upper_bound),
        iteration_upper_bound: a.iteration_upper_bound.max(b.iteration_upper_bound),
        ..a
    })?;
    Some(Remark::new(
        Engine::Hardware,
        &format!("where none broke, {}; -v shows each", words::bounds(loosest)),
    ))
}

/// Each remark once, with the tests that it is about unless that is all of them.
fn grouped(results: &[TestResult], about: impl Fn(&TestResult) -> Vec<(String, String)>) -> Vec<Remark> {
    let mut groups: HashMap<(String, String), (usize, Vec<&str>)> = HashMap::new();
    for result in results {
        for remark in about(result) {
            let first_seen = groups.len();
            groups.entry(remark).or_insert((first_seen, Vec::new())).1.push(&result.test);
        }
    }
    let all_tests = results.iter().map(|result| &result.test).unique().count();
    let ordered = groups.into_iter().sorted_by_key(|(_, (first_seen, _))| *first_seen);
    let remark = |((label, text), (_, tests)): ((String, String), (usize, Vec<&str>))| {
        let tests = tests.into_iter().unique().collect_vec();
        match tests.len() {
            count if count == all_tests => Remark::new(label, &text),
            ..=NAMED => Remark::new(label, &format!("{text} [{}]", tests.join(", "))),
            count => Remark::new(label, &format!("{text} [{}]", counted(count as u64, "test"))),
        }
    };
    ordered.map(remark).collect()
}

fn compared(comparison: &Comparison) -> String {
    let Comparison { test, machine, backends, broken_runs, runs, p, runs_to_settle, .. } = comparison;
    let side = |at: usize| format!("{} {}/{}", backends[at], broken_runs[at], runs[at]);
    let meaning = match runs_to_settle {
        _ if *p < ALPHA => "they differ".to_owned(),
        Some(runs) => format!("this could be chance, and --runs {runs} would settle it"),
        None => "no difference seen".to_owned(),
    };
    let p = if *p < 0.01 { format!("{p:.1e}") } else { format!("{p:.2}") };
    format!("{test} on {machine}: {} against {} broken, Fisher's exact p = {p}; {meaning}", side(0), side(1))
}
