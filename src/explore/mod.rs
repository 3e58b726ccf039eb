//! The exhaustive explorer.

use std::time::Instant;

use crate::arch::MemoryModel;
use crate::execution::Witness;
use crate::program::Program;

pub(crate) const DEFAULT_UNROLL: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// How many turns of a loop, other than waits, are explored.
    pub unroll: u32,
    pub deadline: Option<Instant>,
    /// End at the first failure. The outcomes are then not all there.
    pub first_failure: bool,
    /// Explore only one of the executions that differ by swapping identical threads. It changes the
    /// counts, and never the outcomes.
    pub symmetry: bool,
    pub dependencies: Dependencies,
}

/// Whether a dependency through registers orders accesses, on the machines where it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dependencies {
    Kept,
    /// As if a compiler had removed them. What this finds is real under that assumption, but it may
    /// miss some: only one read of an execution has its value guessed.
    Removed,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            unroll: DEFAULT_UNROLL,
            deadline: None,
            first_failure: false,
            symmetry: true,
            dependencies: Dependencies::Kept,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Exploration {
    /// Sorted by their values.
    pub outcomes: Vec<Outcome>,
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
    /// A consistent execution takes more turns of the loop that starts here.
    Unroll {
        thread: usize,
        pc: u32,
    },
    /// An execution has more events than this.
    Events(usize),
}

/// Finds every outcome and every kind of failure of `program` under `model`. A long search spreads
/// over rayon's current pool.
pub(crate) fn explore(_program: &Program, _model: MemoryModel, _options: &Options) -> Exploration {
    Exploration { cut_short: Some(Limit::Events(0)), ..Exploration::default() }
}
