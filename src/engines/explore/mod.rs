//! The exhaustive explorer: every consistent execution graph of a program, once, and none stored.
//!
//! It only ever adds events. A write picks its place in coherence order. A read picks one of the
//! writes that are there, or is *postponed*: it will see a write that is still to come, and its thread
//! waits. Each new write offers itself to the postponed reads, which take it or go on waiting. Since
//! the schedule is fixed by the state, a graph is built in exactly one way, and since nothing is ever
//! taken out of the middle, every check is incremental and going back is popping a stack.
//!
//! A read is postponed only while another thread may still write its cell (`footprint`). When all threads
//! wait, that branch is dead, unless the model has load buffering (`ahead`). Loops are `turns`' to handle.

mod ahead;
mod aims;
mod choice;
mod constants;
mod exploration;
mod footprint;
mod hang;
mod history;
mod in_order;
mod instruction;
mod machine;
mod memory;
mod meter;
mod options;
mod pairs;
mod pause;
mod plan;
mod rounds;
mod runner;
mod schedule;
mod scratch;
mod search;
mod snapshot;
mod spare;
mod spins;
mod tally;
#[cfg(test)]
mod tests;
mod trail;
mod turns;
mod walk;

pub(crate) use exploration::{Exploration, Limit, MOST_OUTCOMES, Outcome};
pub(crate) use meter::{Gauge, Meter, Reading};
pub(crate) use options::{DEFAULT_UNROLL, Dependencies, Options};

use crate::base::arch::MemoryModel;
use crate::program::Program;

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
    rounds::rounds(program, model, options).finish(program.observed.len())
}
