//! The exhaustive search of machine code: every consistent execution graph of a program, and none stored.
//!
//! Like `explore` it only ever adds events, but it knows nothing of the code beforehand. It unfolds each thread
//! into a `tree` as the interpreter runs it, and learns which memory is shared, which reads must wait and which
//! turns of a loop are idle from the executions themselves. `docs/machine-code.md` has the arguments.

#[cfg(test)]
pub(crate) mod as_image;
mod crew;
mod graph;
mod hang;
mod helpers;
mod hopes;
mod job;
mod language;
mod leaves;
mod machine;
mod past;
mod patch;
mod plan;
mod prologue;
mod reads;
mod report;
mod retries;
mod rounds;
mod search;
mod sites;
mod split;
mod tally;
mod trace;
mod tree;
mod turns;
mod way;
mod witness;
mod writes;

pub(crate) use crate::engines::cpu::{Crash, Form, GARBAGE, HEADER_BYTES, Obstacle, behind_kernel_word};
pub(crate) use job::{Job, Start, Threads, Watch};
pub(crate) use prologue::{Task, first_threads};
pub(crate) use report::{Access, Action, Awaited, Block, Cut, Event, Failure, Report, Strand, Trace, Waiter};
pub(crate) use split::Share;

pub(crate) fn search(job: &Job) -> Report {
    rounds::run(Task::of(job))
}

/// One shard's part of the search, or all of it where that cannot be split.
pub(crate) fn search_part(job: &Job, shard: crate::program::findings::Shard) -> (Report, Share) {
    rounds::run_shard(Task::of(job), Some(shard))
}

/// As if each of these ops came before the instruction at its address.
pub(crate) fn search_patched(job: &Job, patches: &[(u64, crate::program::Op)]) -> Report {
    rounds::run(Task { image: &patch::Patched { executable: job.executable, patches }, ..Task::of(job) })
}
