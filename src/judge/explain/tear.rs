//! A 128-bit load that has one half from a store, and the other half from before that store.

use super::story::{Story, Wording};
use crate::engines::unfold::Form;
use crate::program::Width;
use crate::program::execution::EventIndex;

#[derive(Clone, Copy)]
pub(super) struct Tear {
    /// The read that sees the store, and the one that does not.
    pub new: EventIndex,
    old: EventIndex,
    store: EventIndex,
}

impl Tear {
    /// A program also moves pairs merely to copy them. So without `is_test`, one side must be an atomic instruction.
    pub(super) fn find(story: &Story, is_test: bool) -> Option<Tear> {
        let is_atomic = |event: EventIndex| {
            is_test
                || story
                    .trace
                    .and_then(|it| it.events[event].access())
                    .is_some_and(|it| it.form != Form::Ordinary)
        };
        let tear = |[new, old]: [EventIndex; 2]| {
            let store = story.source_of(new)?;
            let (low, other) =
                if new < old { (store, store + 1) } else { (store.checked_sub(1)?, store - 1) };
            (is_pair(story, low)
                && story.position(old) < story.position(other)
                && (is_atomic(new) || is_atomic(store)))
            .then_some(Tear { new, old, store })
        };
        let loads = (0..story.events.len()).rev().filter(|&low| !story.is_write(low) && is_pair(story, low));
        loads.flat_map(|low| [[low, low + 1], [low + 1, low]]).find_map(tear)
    }

    pub(super) fn sentence(&self, words: &dyn Wording) -> String {
        format!(
            "a pair tears: one instruction reads both halves, and {} saw {} while its {} did not",
            words.whose_access(self.new),
            words.whose_access(self.store),
            words.access(self.old)
        )
    }
}

/// Whether an event and the next are the halves of one load, or of one store.
fn is_pair(story: &Story, low: EventIndex) -> bool {
    let (Some(first), Some(second)) = (story.events.get(low), story.events.get(low + 1)) else {
        return false;
    };
    if first.thread != second.thread || story.is_write(low) != story.is_write(low + 1) {
        return false;
    }
    let Some([first, second]) = story.trace.map(|it| [&it.events[low], &it.events[low + 1]]) else {
        let is_wide = story.instruction(low).op.access().is_some_and(|(_, width)| width == Width::U128);
        let cells = story.cell(low).zip(story.cell(low + 1));
        return is_wide
            && first.pc == second.pc
            && cells.is_some_and(|(low, high)| low.offset + 8 == high.offset);
    };
    let halves = first.access().zip(second.access()).filter(|_| first.calls == second.calls);
    halves.is_some_and(|(low, high)| {
        low.width == Width::U64 && low.address % 16 == 0 && high.address == low.address + 8
    })
}
