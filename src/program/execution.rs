//! One execution of a program, as plain data that can be saved, explained and checked again.

use serde::{Deserialize, Serialize};

use super::{Fault, Location, Width};

/// An index into [`Execution::events`].
pub(crate) type EventIndex = usize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Execution {
    /// By thread, and in program order within each. A read-modify-write is a read and then a write.
    /// Where accesses of different sizes overlap, each is cut into pieces, lowest address first.
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Event {
    pub thread: usize,
    /// The index of its instruction in the thread's code.
    pub pc: u32,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    /// `from` is the write that it saw, or none for the initial value.
    Read {
        cell: Cell,
        value: u64,
        from: Option<EventIndex>,
    },
    /// `position` is its place among the cell's writes in coherence order, from 1.
    Write {
        cell: Cell,
        value: u64,
        position: usize,
    },
    Fence,
    FailedStoreExclusive,
    /// A point where something can happen for no reason, such as the failure of a weak compare-and-swap.
    Spurious {
        happens: bool,
    },
}

/// Bytes of one location that every access touches wholly or not at all.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
pub(crate) struct Cell {
    /// An index into `Program::locations`.
    pub location: usize,
    /// In bytes, from the location's start.
    pub offset: u64,
    pub width: Width,
}

impl Cell {
    pub(crate) fn initial_value(self, locations: &[Location]) -> u64 {
        let location = &locations[self.location];
        let size = location.width.bytes();
        self.width.cut(location.initial[(self.offset / size) as usize] >> (self.offset % size * 8))
    }
}

/// An execution that fails, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Witness {
    pub failure: Failure,
    pub execution: Execution,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Failure {
    /// The outcome satisfies `forbid`.
    Forbidden {
        outcome: Vec<u64>,
    },
    Fault {
        thread: usize,
        pc: u32,
        fault: Fault,
    },
    Race {
        first: EventIndex,
        second: EventIndex,
    },
    /// Every unfinished thread waits for ever.
    Hang {
        waiting: Vec<Waiter>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Waiter {
    pub thread: usize,
    /// The first instruction of its loop.
    pub pc: u32,
    /// How many of the thread's last events make up the turn that repeats.
    pub turn_events: usize,
}
