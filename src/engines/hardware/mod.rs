//! The `hardware` engine: the compiled test, repeated on a real machine.
//!
//! `source` writes tests and their controls as C, `build` links them with the harness in `c/`, a
//! [`Machine`] runs that, `protocol` reads what it prints, and `result` says what that means.

mod budget;
mod build;
mod control;
mod engine;
mod error;
mod machine;
mod program;
mod protocol;
mod result;
mod source;
mod state;
#[cfg(test)]
mod tests;

pub(crate) use budget::Budget;
pub(crate) use build::{Builder, source};
pub(crate) use engine::run;
pub(crate) use error::Error as HarnessError;
pub(crate) use machine::{Choice, Machine, MachineError, MachinesConfig, PLATFORM, Words};
pub(crate) use program::{Launch, Launches};
pub(crate) use protocol::Transcript;
pub(crate) use result::{Legend, result};
pub(crate) use source::HARNESS;
#[cfg(test)]
pub(crate) use tests::output::{FUZZ_SEEDS, fuzz};

use crate::base::error::Error;
use crate::base::text::shell_word;
use crate::program::findings::EngineResult;
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::emit::{Layer, Missing, comment};
use crate::translate::toolchain::Toolchain;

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

/// A program that needs nothing but a C compiler, and runs each test and its control.
pub(crate) fn standalone(tests: &[&Test], layer: &Layer) -> Result<String, Missing> {
    tests.iter().try_for_each(|test| layer.supports(test))?;
    let flags = layer.cflags().iter().map(|flag| format!(" {}", shell_word(flag))).collect::<String>();
    let how = comment(&format!("Build it with: cc -O2 -pthread{flags} FILE.c"));
    Ok([&how, "\n", HARNESS, &source(layer, tests.iter().copied())].concat())
}
