//! The `loom` and `shuttle` engines: a C11-level program, interpreted on those crates' threads and
//! atomics.
//!
//! Neither is complete. shuttle sees interleavings only. loom approximates C11 in both directions,
//! so what it finds counts only once RC11 confirms it. Budgets are counted in steps and not in
//! seconds, so that a result is the same on every machine.

mod atomics;
mod confirm;
mod export;
mod machine;
mod on_loom;
mod on_shuttle;
mod quiet;
mod schedule;
mod sighting;
mod tally;
#[cfg(test)]
mod tests;
mod token;
mod trace;
mod world;

use std::fmt;

use crate::engines::explore::{Limit, Outcome};
use crate::program::execution::Witness;

pub(crate) use confirm::{Alarm, Standing};
pub(crate) use export::loom_test;
pub(crate) use on_loom::loom;
pub(crate) use on_shuttle::{replay, shuttle};
pub(crate) use token::Token;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Search {
    /// Sorted by their values. loom's may include some that C11 forbids.
    pub outcomes: Vec<Outcome>,
    /// One for each kind of real failure that was seen.
    pub failures: Vec<Found>,
    /// What loom reported and RC11 did not confirm.
    pub alarms: Vec<Alarm>,
    pub cut_short: Option<Cut>,
    pub executions: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    pub witness: Witness,
    /// The schedule that shuttle took.
    pub token: Option<Token>,
}

/// Why a search did not see all that its engine could have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    /// There are more executions than the budget covers.
    Budget,
    Limit(Limit),
    /// Every execution was given up as one that another covers, and loom never came to that other.
    NoneEnded,
    /// The engine's own crate panicked, with this message.
    Crashed(String),
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cut::Budget => f.write_str("there are more executions than its budget covers"),
            Cut::Limit(Limit::Interrupted) => f.write_str("it was interrupted"),
            Cut::Limit(Limit::Timeout) => f.write_str("it ran out of time (--timeout)"),
            Cut::Limit(Limit::Unsupported { .. }) => f.write_str("it reached an instruction that C11 lacks"),
            Cut::Limit(Limit::Unroll { .. } | Limit::Wait { .. }) => {
                f.write_str("a loop takes more turns than --unroll")
            }
            Cut::Limit(Limit::Events(most)) => write!(f, "an execution takes more than {most} steps"),
            Cut::Limit(Limit::Unreplayed(cause)) => write!(f, "a failure does not replay: {cause}"),
            Cut::NoneEnded | Cut::Limit(Limit::NoExecution) => f.write_str("it took no execution to its end"),
            Cut::Crashed(message) => write!(f, "its runtime failed ({message})"),
        }
    }
}

/// Why an engine cannot take a program at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unsuited {
    #[error("{engine} runs at most {most} threads, and this test has {threads}")]
    Threads { engine: &'static str, most: usize, threads: usize },
    #[error("loom and shuttle run C11 programs, and this is machine code")]
    MachineCode,
    #[error("loom and shuttle have no atomics of 128 bits")]
    Wide,
}
