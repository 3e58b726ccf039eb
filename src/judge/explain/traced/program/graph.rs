//! A program's failure as a graph: the steps that its text shows, and what joins them.

use std::collections::HashMap;

use itertools::Itertools;

use super::text::Account;
use super::{ending, steps};
use crate::engines::unfold::Failure;
use crate::judge::explain::graph::{arrow_of, missed};
use crate::program::findings::graph::{Arrow, ArrowKind, Graph, Lane, Step, StepIndex};

pub(super) fn of(account: &Account, title: &str) -> Graph {
    let Account { scene, timeline, chain, .. } = account;
    let (trace, shown) = (scene.trace, account.shown());
    let step = |calls: &[u64], action, how, blamed| {
        let line = scene.sources.telling(calls).map(|(line, _)| line);
        let source = line.as_ref().map(|line| scene.sources.text(line)).unwrap_or_default();
        let (file, line) = line.map_or((None, None), |line| (line.file_name(), line.number()));
        let calls = scene.sources.calls(calls).into_iter().map(|[call, _]| call).collect();
        Step { action, file, line, source, how, blamed, calls, number: None }
    };
    // A thread that has no part in it gets no lane.
    let acting = shown.iter().map(|&position| trace.events[timeline.steps[position].start].thread);
    let threads = acting.chain(account.endings.iter().map(|it| it.thread)).sorted().dedup().collect_vec();
    let (mut lanes, mut places) = (Vec::new(), HashMap::new());
    for thread in threads {
        let mut lane = Lane { name: scene.names.threads[thread].clone(), steps: Vec::new() };
        for &position in shown.iter().filter(|&&it| trace.events[timeline.steps[it].start].thread == thread) {
            let own = &timeline.steps[position];
            let blamed = account.races(own)
                || account.decision.is_some_and(|it| own.contains(&it.read))
                || chain.loose().any(|it| own.contains(&it.from) || own.contains(&it.to));
            let how = if chain.links.is_empty() { String::new() } else { steps::how(scene, own) };
            places.insert(position, StepIndex { thread: lanes.len(), step: lane.steps.len() });
            let told = step(&trace.events[own.start].calls, steps::action(scene, own), how, blamed);
            let number = timeline.is_interleaving.then(|| timeline.number(&shown, own.start));
            lane.steps.push(Step { number, ..told });
        }
        let endings = account.endings.iter().filter(|it| it.thread == thread);
        lane.steps
            .extend(endings.map(|it| step(it.calls, it.action.clone(), String::new(), !it.is_bystander)));
        lanes.push(lane);
    }
    let seen = shown.iter().flat_map(|&position| timeline.steps[position].clone()).filter_map(|read| {
        let write = trace.source(read).filter(|&it| trace.events[it].thread != trace.events[read].thread)?;
        Some((ArrowKind::Seen, write, read))
    });
    let race = match trace.failure {
        Failure::Race { first, second } => Some((ArrowKind::Race, first, second)),
        _ => None,
    };
    let place = |event| places.get(&timeline.positions[event]).copied();
    let arrow = |(kind, from, to)| Some(Arrow { kind, from: place(from)?, to: place(to)? });
    let arrows = seen.chain(chain.links.iter().filter_map(arrow_of)).chain(race);
    let arrows = arrows.chain(account.decision.and_then(missed)).filter_map(arrow);
    let arrows = arrows.filter(|it| it.from != it.to).dedup().collect();
    Graph {
        title: title.to_owned(),
        headline: ending::headline(scene),
        model: scene.job.model,
        threads: lanes,
        arrows,
        legend: account.full_legend(&shown),
    }
}
