//! A test's failure that needs no reordering, as numbered steps in order.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::deciding::Decision;
use super::layout::{self, Row};
use super::story::Story;
use super::timeline::{Step, Timeline};
use crate::base::text::counted;
use crate::program::execution::{EventIndex, Failure};

pub(super) struct Interleaving {
    pub timeline: Timeline,
    pub decision: Option<Decision>,
}

impl Interleaving {
    pub(super) fn of(story: &Story) -> Option<Interleaving> {
        let timeline = Timeline::new(story);
        let decision = Decision::find(story, &timeline);
        timeline.is_interleaving.then_some(Interleaving { timeline, decision })
    }

    /// Up to `most` steps that the failure follows from, as positions in the timeline.
    pub(super) fn shown(&self, story: &Story, most: usize) -> BTreeSet<usize> {
        let decisive = self.decision.iter().flat_map(Decision::events);
        let needed = decisive.chain(story.by_chance().tail(2)).collect_vec();
        self.timeline.excerpt(&needed, &story.ends(), most, |step| !action(story, step).is_empty())
    }

    /// The steps, how the threads that fail end, and the read that decides it.
    pub(super) fn lines(&self, story: &Story, most: usize) -> Vec<String> {
        let (shown, threads) = (self.shown(story, most), &story.program.threads);
        let row = |thread: usize, pc, action| Row {
            thread: threads[thread].name.clone(),
            place: story.whereabouts(thread, pc).unwrap_or_default(),
            action,
            how: String::new(),
        };
        let step = |&position: &usize| {
            let step = &self.timeline.steps[position];
            let races = if step.clone().any(|it| story.races(it)) { " (races)" } else { "" };
            row(self.timeline.thread(position), story.events[step.start].pc, action(story, step) + races)
        };
        let endings =
            (0..threads.len()).filter_map(|it| story.ending(it).map(|(pc, words)| row(it, pc, words)));
        let mut lines = if shown.is_empty() {
            let waits = endings.filter(|_| matches!(story.failure, Failure::Hang { .. }));
            waits.map(|row| format!("{} {}", row.thread, row.action)).collect()
        } else {
            layout::steps(&shown.iter().map(step).collect_vec(), &endings.collect_vec())
        };
        let hidden = self.shown(story, usize::MAX).len() - shown.len();
        lines.extend((hidden > 0).then(|| format!("({} left out)", counted(hidden as u64, "other step"))));
        lines.extend(self.decision.map(|it| it.sentence(story, |event| self.timeline.number(&shown, event))));
        lines
    }
}

/// `update top from 1 to 2`. It is empty for a fence, which changes nothing in an interleaving.
fn action(story: &Story, step: &Step) -> String {
    if let Some(deed) = step.clone().find_map(|it| story.gloss.deeds.get(&it)) {
        return deed.clone();
    }
    let accesses = step.clone().filter(|&it| story.cell(it).is_some() && !story.is_padding(it)).collect_vec();
    let of_cell = |&first: &EventIndex| {
        let mut later = accesses.iter().filter(|&&it| it > first && story.cell(it) == story.cell(first));
        match (later.next(), story.cell(first)) {
            (Some(&write), Some(cell)) => {
                format!(
                    "update {} from {} to {}",
                    story.place(cell),
                    story.contents(first),
                    story.contents(write)
                )
            }
            _ => story.action(first),
        }
    };
    let deed = accesses.iter().unique_by(|&&it| story.cell(it)).map(of_cell).join(", ");
    let chance = step.clone().find(|&it| story.fails_spuriously(it)).map(|it| story.action(it));
    std::iter::once(deed).filter(|it| !it.is_empty()).chain(chance).join(": ")
}
