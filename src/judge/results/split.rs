//! Puts the shards' parts of one search together. They are `ok` only if they are all of it.

use std::sync::Arc;

use itertools::Itertools;

use super::sum::add_engine;
use crate::program::findings::{EngineResult, Gap, SearchPart, Split, Status};

const OTHER_EXECUTABLES: &str = "the shards searched different executables, or under different models: run \
                                 them all with the same files, at the same path, and the same flags";

fn parts(result: &EngineResult) -> &[SearchPart] {
    result.split.as_ref().map_or(&[], |split| &split.parts)
}

/// The searches of one engine with one compiler, of which some ran under `--shard`.
pub(super) fn add(results: Vec<EngineResult>) -> Option<EngineResult> {
    let is_one_subject = results.iter().flat_map(|result| &result.split).map(|it| &it.subject).all_equal();
    let are_all_proved = results.iter().all(|result| result.status == Status::Ok && parts(result).is_empty());
    let (split, others): (Vec<_>, Vec<_>) = results.into_iter().partition(|it| !parts(it).is_empty());
    let split = split.into_iter().sorted_by_key(|result| std::cmp::Reverse(parts(result).len()));
    let plans =
        split.into_group_map_by(|result| (parts(result)[0].plan.clone(), parts(result)[0].shard.count));
    let has_other_plans = plans.len() > 1;
    let plans = plans.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    let mut joined = plans.filter_map(|(_, same)| same.into_iter().reduce(join)).collect_vec();
    for result in &mut joined {
        conclude(result);
        if has_other_plans && result.status == Status::Inconclusive {
            result.reason = Some(reason(&Gap::Plans));
        }
    }
    // Why a shard stopped says more than that its part is missing.
    let stopped = others.iter().find(|it| it.split.is_some() && it.status == Status::Inconclusive);
    let stopped = stopped.and_then(|it| it.reason.clone());
    let refusal = others.iter().find(|it| it.split.is_some() && it.status == Status::Skipped).cloned();
    let total = joined.into_iter().chain(others).reduce(add_engine)?;
    Some(match (total.status, refusal) {
        (Status::Broken, _) => total,
        _ if !is_one_subject && !are_all_proved => EngineResult {
            compiler: total.compiler,
            ..EngineResult::inconclusive(total.engine, OTHER_EXECUTABLES)
        },
        // One part met what the engine does not judge, as the whole search would have.
        (Status::Inconclusive, Some(refusal)) => refusal,
        (Status::Inconclusive, None) => EngineResult { reason: stopped.or(total.reason), ..total },
        _ => total,
    })
}

/// Parts of one plan. A part that is there twice is counted once.
fn join(total: EngineResult, more: EngineResult) -> EngineResult {
    let is_new = |part: &SearchPart| parts(&total).iter().all(|known| known.shard != part.shard);
    let adds = parts(&more).iter().any(is_new);
    // With several cores, two runs of one part may have seen different things.
    let all = parts(&total).iter().chain(parts(&more).iter().filter(|part| !parts(&total).contains(part)));
    let all = all.cloned().sorted_by_key(|part| part.shard.index).collect();
    let split = total.split.clone().map(|split| Split { parts: all, ..split });
    if !adds {
        return EngineResult { split, ..total };
    }
    let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
    EngineResult {
        outcomes: Arc::new(total.outcomes.plus(&more.outcomes)),
        outcomes_cut: total.outcomes_cut || more.outcomes_cut,
        executions: sum(total.executions, more.executions),
        dead_branches: sum(total.dead_branches, more.dead_branches),
        notes: total.notes.into_iter().chain(more.notes).unique().collect(),
        split,
        ..total
    }
}

/// No more parts will come, so those of this result are the whole search, or it is cut short.
pub(super) fn conclude(result: &mut EngineResult) {
    if parts(result).is_empty() || result.status == Status::Broken {
        return;
    }
    let nothing =
        (result.executions == Some(0)).then_some("no part has an execution, so nothing was checked");
    result.reason = Gap::among(parts(result)).as_ref().map(reason).or(nothing.map(str::to_owned));
    result.status = if result.reason.is_none() { Status::Ok } else { Status::Inconclusive };
}

fn reason(gap: &Gap) -> String {
    match gap {
        Gap::Plans => {
            "the shards split the search in different ways: run them all with the same litmus, the same \
                       flags and the same N"
                .to_owned()
        }
        Gap::Missing(shard) => {
            format!("the part of shard {shard} is missing: run that shard, and merge again")
        }
        Gap::Refuted => {
            "one part of the search saw what another had taken never to happen, so together they prove \
                         nothing: run it without --shard"
                .to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::{engine, result};
    use super::super::sum::add_engines;
    use super::super::{Results, Verdict};
    use super::*;
    use crate::program::findings::{Engine, Shard};

    fn whole(status: Status) -> EngineResult {
        let split = Some(Split { subject: "lock".into(), parts: Vec::new() });
        EngineResult { split, ..engine(Engine::Compiled, status) }
    }

    fn part(index: u32, change: impl FnOnce(&mut String, &mut SearchPart)) -> EngineResult {
        let (mut subject, shard) = ("lock".to_owned(), Shard { index, count: 2 });
        let mut part =
            SearchPart { shard, plan: "p".into(), seen: vec!["a".into()], denied: vec!["b".into()] };
        change(&mut subject, &mut part);
        EngineResult {
            split: Some(Split { subject, parts: vec![part] }),
            executions: Some(5),
            ..engine(Engine::Compiled, Status::Inconclusive)
        }
    }

    fn clean(index: u32) -> EngineResult {
        part(index, |_, _| ())
    }

    fn verdict(engines: Vec<EngineResult>) -> Verdict {
        Results::new(vec![result(engines)]).results[0].verdict
    }

    #[test]
    fn only_all_the_parts_of_one_plan_are_ok() {
        let seconds = [
            (clean(1), "shard 2/2 is missing"),
            (part(2, |subject, _| subject.push('2')), "different executables"),
            (part(2, |_, part| part.plan.push('2')), "different ways"),
            (part(2, |_, part| part.shard.count = 3), "different ways"),
            (part(2, |_, part| part.seen.push("b".into())), "never to happen"),
            (part(2, |_, part| part.denied.push("a".into())), "never to happen"),
            (
                EngineResult { reason: Some("out of time".into()), ..whole(Status::Inconclusive) },
                "out of time",
            ),
            (
                EngineResult {
                    split: Some(Split { subject: "other".into(), parts: Vec::new() }),
                    ..whole(Status::Ok)
                },
                "different executables",
            ),
        ];
        for (second, why) in seconds {
            for pair in [vec![clean(1), second.clone()], vec![second.clone(), clean(1)]] {
                let merged = add_engines(pair);
                assert!(merged[0].reason.as_ref().is_some_and(|it| it.contains(why)), "{why}: {merged:?}");
                assert_eq!(verdict(merged), Verdict::Inconclusive);
            }
        }
        let merged = add_engines(vec![clean(2), clean(1), clean(2)]);
        assert_eq!((merged[0].executions, verdict(merged)), (Some(10), Verdict::Ok));
    }

    #[test]
    fn a_part_can_come_late_and_a_whole_search_needs_none() {
        let stopped = EngineResult { reason: Some("out of time".into()), ..whole(Status::Inconclusive) };
        let mut early = add_engines(vec![clean(1), stopped]);
        early.push(clean(2));
        assert_eq!(verdict(add_engines(early)), Verdict::Ok);
        assert_eq!(verdict(add_engines(vec![clean(1), whole(Status::Ok)])), Verdict::Ok);
        assert_eq!(verdict(add_engines(vec![clean(1), clean(2), whole(Status::Broken)])), Verdict::Broken);
        assert_eq!(verdict(add_engines(vec![clean(1), whole(Status::Skipped)])), Verdict::Skipped);
    }

    #[test]
    fn a_shard_of_its_own_is_neither_ok_nor_fragile() {
        for status in [Status::Ok, Status::Broken] {
            assert_eq!(verdict(vec![engine(Engine::C11, status), clean(1)]), Verdict::Unseen);
        }
    }
}
