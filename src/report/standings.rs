//! Which promises a backend keeps and breaks on each target.
//!
//! Each result speaks for one kind of promise, and for one operation or else for its test. What it speaks for is
//! as good as the worst of its results.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use strum::{Display, VariantArray};

use super::details::{Remark, RemarkKind};
use super::{promises, words};
use crate::judge::results::{Results, TestResult, Verdict};
use crate::program::Operation;
use crate::read::suite;

/// Where a promise is kept only in part, up to this many of the operations that keep it are named.
const MOST_KEPT: usize = 3;

/// Targets of one backend of which the same is true.
pub(super) struct Standing<'a> {
    /// The results of each.
    pub targets: Vec<Vec<&'a TestResult>>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    #[strum(to_string = "atomicity and values")]
    Values,
    #[strum(to_string = "full barrier")]
    FullBarrier,
    #[strum(to_string = "acquire and release")]
    OneWay,
    #[strum(to_string = "read and write barriers")]
    Barriers,
    #[strum(to_string = "compiler barrier")]
    Compiler,
    #[strum(to_string = "classic shapes")]
    Classic,
    Scenarios,
    #[strum(to_string = "your tests")]
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Subject<'a> {
    Operation(Operation),
    Test(&'a str),
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "lowercase")]
enum Stance {
    Breaks,
    Inconclusive,
    #[strum(to_string = "breaks (known)")]
    BreaksKnown,
    Fragile,
    #[strum(to_string = "fragile (known)")]
    FragileKnown,
    Unseen,
    Keeps,
}

/// `most_names` bounds each list of operations and tests. Targets are together if they break the same.
pub(super) fn of(results: &Results, most_names: usize) -> Vec<Standing<'_>> {
    let backends = results.results.iter().map(|result| &result.backend).unique().collect_vec();
    let targets = results.results.iter().into_group_map_by(|result| (&result.backend, result.arch));
    let in_order = targets
        .into_iter()
        .sorted_by_key(|((backend, arch), _)| (backends.iter().position(|other| other == backend), *arch));
    let mut standings: Vec<(Vec<Remark>, Standing)> = Vec::new();
    for ((backend, _), target) in in_order {
        // Lists that are cut may look alike and differ.
        let whole = remarks(&target, usize::MAX);
        let is_alike = |(theirs, other): &&mut (Vec<Remark>, Standing)| {
            *theirs == whole && other.targets[0][0].backend == *backend
        };
        match standings.iter_mut().find(is_alike) {
            Some((_, standing)) => standing.targets.push(target),
            None => standings
                .push((whole, Standing { remarks: remarks(&target, most_names), targets: vec![target] })),
        }
    }
    standings.into_iter().map(|(_, standing)| standing).collect()
}

fn remarks(target: &[&TestResult], most_names: usize) -> Vec<Remark> {
    let judged = target.iter().filter_map(|&result| Some((claim(result), (stance(result)?, result))));
    let mut subjects: BTreeMap<(Stance, Kind, Option<String>), Vec<Subject>> = BTreeMap::new();
    for ((kind, subject), results) in judged.into_group_map() {
        let worst = results.into_iter().min_set_by_key(|&(stance, _)| stance);
        let compilers = only_compilers(worst.iter().map(|&(_, result)| result));
        subjects.entry((worst[0].0, kind, compilers)).or_default().push(subject);
    }
    let kinds = subjects.keys().map(|&(_, kind, _)| kind).counts();
    let phrase = |((stance, kind, compilers), subjects): (&(Stance, Kind, Option<String>), &Vec<Subject>)| {
        if *stance >= Stance::Unseen && kinds[kind] == 1 {
            return kind.to_string();
        }
        if *stance == Stance::Keeps && subjects.len() > MOST_KEPT.min(most_names) {
            return format!("{kind} (the rest)");
        }
        let with = compilers.iter().map(|compilers| format!(" with {compilers}")).format("");
        format!("{kind}{with} ({})", words::some_of(names(subjects), most_names))
    };
    let by_stance = subjects.iter().chunk_by(|((stance, ..), _)| *stance);
    let remark = |(stance, phrases): (Stance, Vec<String>)| {
        let kind = if stance <= Stance::Inconclusive { RemarkKind::Alert } else { RemarkKind::Prose };
        Remark::new(stance, &phrases.join("; ")).of_kind(kind)
    };
    by_stance.into_iter().map(|(stance, group)| (stance, group.map(phrase).collect())).map(remark).collect()
}

fn names(subjects: &[Subject]) -> Vec<String> {
    let (operations, tests): (Vec<_>, Vec<_>) =
        subjects.iter().sorted().partition_map(|subject| match *subject {
            Subject::Operation(operation) => itertools::Either::Left((operation, BTreeSet::new())),
            Subject::Test(name) => itertools::Either::Right(name.to_owned()),
        });
    [promises::each_name(operations.into_iter(), &BTreeSet::new()), tests].concat()
}

/// The compilers with which these results fail, if they pass with the others and under no model but that.
fn only_compilers<'a>(results: impl Iterator<Item = &'a TestResult> + Clone) -> Option<String> {
    let failed = results.clone().flat_map(TestResult::deciding_failures);
    let failed: BTreeSet<&String> =
        failed.map(|engine| Some(&engine.compiler.as_ref()?.label)).collect::<Option<_>>()?;
    let mut tried = results.flat_map(|result| &result.engines).filter_map(|engine| engine.compiler.as_ref());
    (!failed.is_empty() && tried.any(|compiler| !failed.contains(&compiler.label)))
        .then(|| failed.iter().join(", "))
}

/// None for a result that was skipped, which says nothing.
fn stance(result: &TestResult) -> Option<Stance> {
    Some(match (result.verdict, result.known) {
        (Verdict::Skipped, _) => return None,
        _ if result.is_known_but_unfinished() => Stance::Inconclusive,
        (Verdict::Broken, false) => Stance::Breaks,
        (Verdict::Broken, true) => Stance::BreaksKnown,
        (Verdict::Inconclusive, _) => Stance::Inconclusive,
        (Verdict::Fragile, false) => Stance::Fragile,
        (Verdict::Fragile, true) => Stance::FragileKnown,
        (Verdict::Unseen, _) => Stance::Unseen,
        (Verdict::Ok, _) => Stance::Keeps,
    })
}

/// A contract test is called `OPERATION-PROMISE`, which results of any release tell.
fn claim(result: &TestResult) -> (Kind, Subject<'_>) {
    let has_tag = |tag: &str| result.test_file.tags.iter().any(|own| own == tag);
    let family = suite::family(&result.test);
    if result.test_file.path.is_some() || result.backend.is_none() {
        return (Kind::Own, Subject::Test(&result.test));
    }
    if !has_tag("contract") {
        return (if has_tag("classic") { Kind::Classic } else { Kind::Scenarios }, Subject::Test(family));
    }
    let name = family.replace('-', "_");
    let starts_it = |operation: &Operation| {
        name.strip_prefix(<&str>::from(*operation)).is_some_and(|rest| rest.starts_with('_'))
    };
    let operation =
        Operation::VARIANTS.iter().copied().filter(starts_it).max_by_key(|&it| <&str>::from(it).len());
    // `read-write-values` is about two.
    let operation = operation.filter(|_| !family.starts_with("read-write-"));
    let kind = match operation {
        _ if has_tag("full-barrier") => Kind::FullBarrier,
        _ if has_tag("values")
            || ["-values", "-spin", "-returns"].iter().any(|end| family.ends_with(end)) =>
        {
            Kind::Values
        }
        _ if family.contains("-keeps-") => Kind::Compiler,
        Some(Operation::CompilerBarrier) => Kind::Compiler,
        Some(Operation::ReadBarrier | Operation::WriteBarrier) => Kind::Barriers,
        Some(operation) if operation.weakened().is_some() => Kind::OneWay,
        _ if has_tag("one-way") || family.starts_with("acquire-release-") => Kind::OneWay,
        _ => Kind::FullBarrier,
    };
    (kind, operation.map_or(Subject::Test(family), Subject::Operation))
}
