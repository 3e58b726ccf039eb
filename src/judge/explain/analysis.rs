//! All that is known about one witness, ready to be shown as text or as a graph.

use super::chain::Chain;
use super::change::Remedy;
use super::story::{Story, Wording};
use super::{Case, Code};
use crate::program::execution::{Action, EventIndex, Failure};

pub(super) struct Analysis<'a> {
    pub case: &'a Case<'a>,
    pub story: Story<'a>,
    pub chain: Chain,
    pub remedy: Remedy,
}

impl Analysis<'_> {
    /// The events worth showing. Compiled code also has private ones, on its stack.
    pub(super) fn shown(&self) -> impl Iterator<Item = EventIndex> + '_ {
        let shared = match self.case.code {
            Code::Compiled(..) => self.case.c11.locations.len(),
            _ => usize::MAX,
        };
        let in_chain = |event| self.chain.links.iter().any(|link| link.from == event || link.to == event);
        (0..self.story.events.len()).filter(move |&event| {
            let is_shared = self.story.cell(event).is_none_or(|cell| cell.location < shared);
            self.story.events[event].action != Action::Spurious { happens: false }
                && (is_shared || in_chain(event))
        })
    }

    /// `producer.2`: its thread, and its place among the events shown there.
    pub(super) fn label(&self, event: EventIndex) -> String {
        let thread = self.story.events[event].thread;
        let earlier =
            self.shown().filter(|&other| other < event && self.story.events[other].thread == thread);
        format!("{}.{}", self.story.thread_name(event), earlier.count() + 1)
    }

    pub(super) fn source_line(&self, line: u32) -> &str {
        line.checked_sub(1)
            .and_then(|index| self.case.source.lines().nth(index as usize))
            .unwrap_or("")
            .trim()
    }

    pub(super) fn races(&self, event: EventIndex) -> bool {
        matches!(*self.story.failure, Failure::Race { first, second } if event == first || event == second)
    }
}
