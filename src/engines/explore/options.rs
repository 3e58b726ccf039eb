//! What a search is asked to do.

use std::time::Instant;

use super::meter::Meter;
use crate::base::arch::CModel;

pub(crate) const DEFAULT_UNROLL: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// How many turns of a loop are explored, not counting those that can be left out.
    pub unroll: u32,
    pub deadline: Option<Instant>,
    /// A limit on work that does not depend on the machine: the search stays on one core, and ends as at
    /// its deadline after about this many steps.
    pub most_steps: Option<u64>,
    /// End at the first failure. The outcomes are then not all there.
    pub first_failure: bool,
    /// Explore only one of the executions that differ by swapping identical threads. It changes the
    /// counts, and never the outcomes.
    pub symmetry: bool,
    /// Leave out the idle turns that nothing needs, and look for hangs. Without it, a wait is a loop like
    /// any other.
    pub waits: bool,
    /// Leave out the code with which a spin counts its turns and backs off.
    pub back_off: bool,
    /// In machine code, leave out an attempt at an update that came to nothing, where other code makes the next.
    pub retries: bool,
    /// Postpone a read only for the writes that the search has seen, and not for any that may come.
    pub learning: bool,
    /// In machine code, leave a branch once no write can justify a value that it has guessed.
    pub giving_up: bool,
    /// In machine code, make no events for memory that only one thread uses.
    pub private_memory: bool,
    pub dependencies: Dependencies,
    /// The model for a program in C, which the callers choose by. The search does not read it.
    pub c_model: CModel,
    /// Where a long search shows how far it is.
    pub meter: Option<&'static Meter>,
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
            most_steps: None,
            first_failure: false,
            symmetry: true,
            waits: true,
            back_off: true,
            retries: true,
            learning: true,
            giving_up: true,
            private_memory: true,
            dependencies: Dependencies::Kept,
            c_model: CModel::default(),
            meter: None,
        }
    }
}
