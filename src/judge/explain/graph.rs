//! An explanation as a graph: the events of each thread, and what joins them.

use std::collections::HashMap;

use super::analysis::Analysis;
use super::chain::{Link, Relation};
use super::deciding::{Decision, Pattern};
use super::gloss::Inside;
use super::text::FULL_STEPS;
use crate::program::execution::{Action, EventIndex, Failure};
use crate::program::findings::graph::{Arrow, ArrowKind, Graph, Lane, Step, StepIndex};

pub(super) fn of(analysis: &Analysis) -> Graph {
    let story = &analysis.story;
    let (mut threads, mut places) = (Vec::new(), HashMap::new());
    let order = analysis.interleaving.as_ref().map(|it| (&it.timeline, it.shown(story, FULL_STEPS)));
    let number = |event: EventIndex| {
        let (timeline, shown) = order.as_ref()?;
        shown.contains(&timeline.positions[event]).then(|| timeline.number(shown, event))
    };
    for (thread, code) in story.program.threads.iter().enumerate() {
        let mut steps = Vec::new();
        for event in analysis.shown().filter(|&event| story.events[event].thread == thread) {
            places.insert(event, StepIndex { thread, step: steps.len() });
            steps.push(Step { number: number(event), ..step(analysis, event) });
        }
        steps.extend(story.ending(thread).map(|(pc, action)| Step {
            action,
            blamed: true,
            ..located(analysis, story.gloss.inside.get(&(thread, pc)), story.line_at(thread, pc).unwrap_or(0))
        }));
        threads.push(Lane { name: code.name.clone(), steps });
    }
    let arrow = |(kind, from, to)| Some(Arrow { kind, from: *places.get(&from)?, to: *places.get(&to)? });
    Graph {
        title: analysis.case.title.to_owned(),
        headline: story.headline(),
        model: analysis.case.model(),
        threads,
        arrows: relations(analysis).into_iter().filter_map(arrow).collect(),
        legend: story.gloss.legend.clone(),
    }
}

fn step(analysis: &Analysis, event: EventIndex) -> Step {
    let story = &analysis.story;
    let initial = matches!(story.events[event].action, Action::Read { from: None, .. });
    Step {
        action: story.action(event) + if initial { " (initial)" } else { "" },
        how: story.how(event),
        blamed: analysis.blamed().any(|it| it == event),
        ..located(analysis, story.inside(event), story.instruction(event).origin.line)
    }
}

/// A step with nothing but its place: in a backend's header, or else on a line of the test.
fn located(analysis: &Analysis, inside: Option<&Inside>, line: u32) -> Step {
    let calls = inside.iter().flat_map(|it| &it.calls).map(|[call, _]| call.clone()).collect();
    let (file, line, source) = match inside.and_then(|it| it.line.clone()) {
        Some((file, line, source)) => (Some(file), Some(line), source),
        None => (None, (line != 0).then_some(line), analysis.source_line(line).to_owned()),
    };
    Step { file, line, source, calls, ..Step::default() }
}

/// Every write seen by another thread, the chain's links, and the race.
fn relations(analysis: &Analysis) -> Vec<(ArrowKind, EventIndex, EventIndex)> {
    let story = &analysis.story;
    let seen = analysis.shown().filter_map(|read| {
        let write = story.source_of(read)?;
        (story.events[write].thread != story.events[read].thread).then_some((ArrowKind::Seen, write, read))
    });
    let links = analysis.chain.links.iter().filter_map(arrow_of);
    let race = match *story.failure {
        Failure::Race { first, second } => Some((ArrowKind::Race, first, second)),
        _ => None,
    };
    let missed = analysis.interleaving.iter().filter_map(|it| missed(it.decision?));
    seen.chain(links).chain(race).chain(missed).collect()
}

/// From the read that decides an interleaving to the write that came too late for it.
pub(super) fn missed(
    Decision { read, rival, pattern, .. }: Decision,
) -> Option<(ArrowKind, EventIndex, EventIndex)> {
    matches!(pattern, Pattern::Early | Pattern::Lost { .. }).then_some((ArrowKind::Missed, read, rival))
}

/// None for a link that program order or the arrow of a read already shows.
pub(super) fn arrow_of(
    &Link { from, to, ref relation }: &Link,
) -> Option<(ArrowKind, EventIndex, EventIndex)> {
    match relation {
        Relation::Missed => Some((ArrowKind::Missed, from, to)),
        Relation::Overwritten => Some((ArrowKind::Overwritten, from, to)),
        Relation::Loose { reversed: true } => Some((ArrowKind::Reordered, to, from)),
        Relation::Loose { reversed: false } => Some((ArrowKind::Unordered, from, to)),
        Relation::Kept(_) | Relation::ReadFrom => None,
    }
}
