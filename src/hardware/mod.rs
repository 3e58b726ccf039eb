//! The `hardware` engine: the compiled test, repeated on a real machine.

mod budget;
mod machine;

pub(crate) use budget::Budget;
pub(crate) use machine::{Choice, Machine, MachineError, MachinesConfig, PLATFORM, Words};

use crate::backend::Backend;
use crate::error::Error;
use crate::lang::Test;
use crate::results::{Engine, EngineResult};
use crate::toolchain::Toolchain;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Job<'a> {
    pub test: &'a Test,
    pub backend: &'a Backend,
    pub toolchain: &'a Toolchain,
    pub machine: &'a Machine,
}

#[derive(Debug)]
pub(crate) struct Measured {
    /// One for each job, in their order. It is `ok` only if every run asked for finished.
    pub results: Vec<EngineResult>,
    /// The compilers and machines that failed, each once.
    pub errors: Vec<Error>,
}

/// Builds and runs every job, and calls `done` as each ends. It needs this machine's cores to itself.
pub(crate) fn run(jobs: &[Job<'_>], _budget: &Budget, _done: &(dyn Fn() + Sync)) -> Measured {
    let skipped = |_| EngineResult::skipped(Engine::Hardware, "the harness is not built yet");
    Measured { results: jobs.iter().map(skipped).collect(), errors: Vec::new() }
}
