//! The exhaustive explorer: every consistent execution graph of a program, once, and none stored.
//!
//! It only ever adds events. A write picks its place in coherence order. A read picks one of the
//! writes that are there, or is *postponed*: it will see a write that is still to come, and its thread
//! waits. Each new write offers itself to the postponed reads, which take it or go on waiting. Since
//! the schedule is fixed by the state, a graph is built in exactly one way, and since nothing is ever
//! taken out of the middle, every check is incremental and going back is popping a stack.
//!
//! A read is postponed only while another thread may still write its cell (`plan`). When all threads
//! wait, that branch is dead, unless the model has load buffering (`ahead`).

mod access;
mod ahead;
mod choice;
mod constants;
mod machine;
mod memory;
mod plan;
mod schedule;
mod search;
mod snapshot;
mod step;
mod tally;
#[cfg(test)]
mod tests;
mod trail;
mod turns;

use std::time::Instant;

use crate::base::arch::{CModel, MemoryModel};
use crate::engines::execution::Witness;
use crate::program::Program;
use machine::Abort;
use plan::Plan;
use search::search;
use tally::Tally;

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
    /// The model for those who explore a C11 program. The search itself takes the one that it is given.
    pub c_model: CModel,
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
            c_model: CModel::default(),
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
    /// The search finished without a single execution. Only `checked` gives this and the next.
    NoExecution,
    /// The reference refuses a failure that the search found.
    Unreplayed(crate::engines::reference::ReplayError),
}

/// Finds every outcome and every kind of failure of `program` under `model`. A long search spreads
/// over rayon's current pool.
pub(crate) fn explore(program: &Program, model: MemoryModel, options: &Options) -> Exploration {
    let (exploration, outcomes) = streamed(program, model, options);
    Exploration { outcomes: outcomes.collect(), ..exploration }
}

/// As [`explore`], with the outcomes apart and one at a time. All at once, they can take several times
/// the memory of the search.
pub(crate) fn streamed(
    program: &Program,
    model: MemoryModel,
    options: &Options,
) -> (Exploration, impl Iterator<Item = Outcome> + use<>) {
    let mut grains: Vec<_> = program.locations.iter().map(|location| location.width).collect();
    let (mut size, mut extra_turns) = (0, 1);
    // What an abandoned search found is real, and is kept in case the next one is cut short.
    let mut abandoned = Tally::default();
    loop {
        let (capacity, search) = SEARCHES[size];
        let plan = Plan::new(program, model, options, &grains, extra_turns);
        let mut tally = search(&plan);
        let limit = match plan.abort.into_inner() {
            None | Some(Abort::FirstFailure) => return tally.finish(program.observed.len()),
            Some(Abort::Limit(limit)) => limit,
            Some(Abort::Overflow) if size + 1 == SEARCHES.len() => Limit::Events(capacity),
            Some(restart) => {
                match restart {
                    Abort::TooCoarse { location, grain } => grains[location] = grain,
                    Abort::Overflow => size += 1,
                    _ => extra_turns += 1,
                }
                abandoned.merge(tally.into_failures());
                continue;
            }
        };
        tally.merge(abandoned);
        tally.cut_short(limit);
        return tally.finish(program.observed.len());
    }
}

/// The search is compiled for a few sizes of event set, and moves up when an execution needs it.
type SizedSearch = (usize, fn(&Plan) -> Tally);
const SEARCHES: [SizedSearch; 3] = [(64, search::<1>), (256, search::<4>), (2048, search::<32>)];
