//! An explanation as a graph: the events of each thread, and what joins them.

use std::collections::HashMap;

use super::analysis::Analysis;
use super::chain::{Link, Relation};
use crate::program::execution::{Action, EventIndex, Failure};
use crate::program::findings::graph::{Arrow, ArrowKind, Graph, Lane, Step, StepIndex};

pub(super) fn of(analysis: &Analysis) -> Graph {
    let story = &analysis.story;
    let (mut threads, mut places) = (Vec::new(), HashMap::new());
    for (thread, code) in story.program.threads.iter().enumerate() {
        let mut steps = Vec::new();
        for event in analysis.shown().filter(|&event| story.events[event].thread == thread) {
            places.insert(event, StepIndex { thread, step: steps.len() });
            steps.push(step(analysis, event));
        }
        steps.extend(story.ending(thread).map(|(line, action)| Step {
            action,
            file: None,
            line,
            source: analysis.source_line(line.unwrap_or(0)).to_owned(),
            how: String::new(),
            blamed: true,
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
    }
}

fn step(analysis: &Analysis, event: EventIndex) -> Step {
    let story = &analysis.story;
    let initial = matches!(story.events[event].action, Action::Read { from: None, .. });
    let line = story.instruction(event).origin.line;
    Step {
        action: story.action(event) + if initial { " (initial)" } else { "" },
        file: None,
        line: (line != 0).then_some(line),
        source: analysis.source_line(line).to_owned(),
        how: story.how(event),
        blamed: analysis.races(event)
            || analysis.chain.loose().any(|link| link.from == event || link.to == event),
    }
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
    seen.chain(links).chain(race).collect()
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
