//! What a search finds.

use crate::engines::reference::ReplayError;
use crate::program::execution::Witness;

/// The most outcomes that a search lists. It still judges all the others.
pub(crate) const MOST_OUTCOMES: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Exploration {
    /// Sorted by their values.
    pub outcomes: Vec<Outcome>,
    /// Whether there are more than [`MOST_OUTCOMES`]. Forbidden ones are then listed before any other,
    /// and `failures` is as complete as ever.
    pub outcomes_cut: bool,
    /// The smallest execution found for each kind of failure, the smallest first.
    pub failures: Vec<Witness>,
    /// Why some executions were not seen. Without it, the search was complete.
    pub cut_short: Option<Limit>,
    /// The consistent executions seen, failing ones included.
    pub executions: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Outcome {
    /// In the order of `Program::observed`.
    pub values: Vec<u64>,
    /// The executions that end in it.
    pub count: u64,
    /// Whether one of them has a data race.
    pub racy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    Interrupted,
    Timeout,
    /// A consistent execution reaches this instruction, which is not modelled.
    Unsupported {
        thread: usize,
        pc: u32,
    },
    /// An execution takes more turns of the loop that has this instruction.
    Unroll {
        thread: usize,
        pc: u32,
    },
    /// Other threads keep needing the idle turns of the loop that has this instruction, or it is not known
    /// whether that loop can end.
    Wait {
        thread: usize,
        pc: u32,
    },
    /// An execution has more events than this.
    Events(usize),
    /// The search finished without a single execution. Only `checked` gives this and the next.
    NoExecution,
    /// The reference refuses a failure that the search found.
    Unreplayed(ReplayError),
}
