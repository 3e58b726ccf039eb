//! Why an execution cannot go on by itself: mostly, that it can go on in more than one way.

use std::ops::Range;

use super::aims::Stray;
use super::exploration::Limit;
use crate::engines::model::{CellId, EventId, Position, Site};
use crate::program::Width;

pub(super) enum Pause {
    Choose(Choice),
    /// Every thread has ended, is parked or was stopped.
    Complete,
    /// No execution that matters starts like this.
    Dead,
    Abort(Abort),
}

/// Why a whole search ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Abort {
    /// It must start again, with this location cut into smaller cells.
    TooCoarse {
        location: usize,
        grain: Width,
    },
    /// It must start again, and expect this write.
    Stray(Stray),
    /// It must start again, with larger event sets.
    Overflow,
    /// It must start again with the back-off put back, since a fence in that could make a difference.
    BackOffOrders,
    Limit(Limit),
    FirstFailure,
}

#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub question: Question,
    pub options: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Question {
    /// Which position does a read see? The option `later` is a write that is not there yet.
    Source { read: Read, later: Position },
    /// After which position does a write go?
    Place { site: Site, cell: CellId, value: u64 },
    /// Is this slot false (0) or true (1)?
    Either { thread: usize, slot: u32 },
    /// After an idle turn, which began at visit number `since`: is the thread parked, or does it go on?
    AfterIdleTurn { thread: usize, since: usize },
    /// Which postponed thread guesses which value? Options go by thread, then by `Plan::guesses`.
    Guess,
}

impl Question {
    /// The options of [`Question::AfterIdleTurn`].
    pub(super) const PARK: usize = 0;
    pub(super) const GO_ON: usize = 1;
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub site: Site,
    pub cell: CellId,
    /// If it was postponed, how many events there were then.
    pub seen: Option<EventId>,
    pub updates: Updates,
}

/// When a read is sure to be followed by its own atomic write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Updates {
    Unsure,
    Always,
    OnValue(u64),
}

impl Choice {
    pub(super) fn either(thread: usize, slot: u32) -> Choice {
        Choice { question: Question::Either { thread, slot }, options: 0..2 }
    }
}
