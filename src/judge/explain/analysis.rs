//! All that is known about one witness, ready to be shown as text or as a graph.

use super::chain::Chain;
use super::change::Remedy;
use super::gloss::Comparison;
use super::interleaving::Interleaving;
use super::story::Story;
use super::tear::Tear;
use super::{Case, cause};
use crate::program::execution::{Action, EventIndex};
use crate::program::findings::{Cause, CauseKind};

pub(super) struct Analysis<'a> {
    pub case: &'a Case<'a>,
    pub story: Story<'a>,
    pub chain: Chain,
    pub remedy: Remedy,
    /// If there is no chain, and nothing is reordered.
    pub interleaving: Option<Interleaving>,
    pub comparison: Comparison,
    /// It is told in place of a failure that had a reordering by the way, and has another headline.
    pub is_another: bool,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(case: &'a Case<'a>, story: Story<'a>, chain: Chain, remedy: Remedy) -> Analysis<'a> {
        let interleaving = if chain.links.is_empty() { Interleaving::of(&story) } else { None };
        Analysis {
            case,
            story,
            chain,
            remedy,
            interleaving,
            comparison: Comparison::default(),
            is_another: false,
        }
    }

    /// The events worth showing.
    pub(super) fn shown(&self) -> impl Iterator<Item = EventIndex> + '_ {
        let in_chain = |event| self.chain.links.iter().any(|link| link.from == event || link.to == event);
        (0..self.story.events.len()).filter(move |&event| {
            self.story.events[event].action != Action::Spurious { happens: false }
                && (!self.story.is_padding(event) || in_chain(event))
        })
    }

    /// The accesses that race, the pairs that nothing orders, and the read that decides an interleaving.
    pub(super) fn blamed(&self) -> impl Iterator<Item = EventIndex> + '_ {
        let pairs = self.chain.loose_pairs().flat_map(|link| [link.from, link.to]);
        let decisive = self.interleaving.iter().filter_map(|it| Some(it.decision?.read));
        (0..self.story.events.len()).filter(|&it| self.story.races(it)).chain(pairs).chain(decisive)
    }

    pub(super) fn tear(&self) -> Option<Tear> {
        Tear::find(&self.story, true)
    }

    pub(super) fn cause(&self) -> Option<Cause> {
        if let Some(summary) = self.comparison.summary.clone() {
            return Some(Cause { kind: CauseKind::Emitted, summary });
        }
        let story = &self.story;
        let name = |event| match (story.instruction(event).origin.operation, story.cell(event)) {
            (Some(operation), _) => format!("`{operation}`"),
            (None, None) => "a weak compare-and-swap".to_owned(),
            _ if story.is_update(event) => "a read-modify-write".to_owned(),
            _ => if story.is_write(event) { "a store" } else { "a load" }.to_owned(),
        };
        cause::of(
            story,
            &self.chain,
            self.interleaving.as_ref().and_then(|it| it.decision.as_ref()),
            self.tear(),
            &name,
        )
    }

    /// `producer.2`: its thread, and its place among the events shown there.
    pub(super) fn label(&self, event: EventIndex) -> String {
        let thread = self.story.events[event].thread;
        let earlier =
            self.shown().filter(|&other| other < event && self.story.events[other].thread == thread);
        format!("{}.{}", self.story.program.threads[thread].name, earlier.count() + 1)
    }

    pub(super) fn source_line(&self, line: u32) -> &str {
        line.checked_sub(1)
            .and_then(|index| self.case.source.lines().nth(index as usize))
            .unwrap_or("")
            .trim()
    }
}
