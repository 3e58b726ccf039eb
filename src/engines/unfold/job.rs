//! What a search of machine code is asked to do.

use std::ops::Range;

use crate::base::arch::MemoryModel;
use crate::engines::explore::Options;
use crate::program::{Fault, Width};
use crate::translate::executable::Executable;

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub executable: &'a Executable,
    pub start: &'a Start,
    /// The machine's own, or a language's for an executable that calls the thread sanitizer's hooks.
    pub model: MemoryModel,
    pub options: &'a Options,
}

/// What runs after the constructors.
#[derive(Clone, Debug)]
pub(crate) enum Start {
    /// `main`, with these arguments. The first is the program's name.
    Main(Vec<String>),
    Threads(Threads),
}

/// Functions that run side by side, with nothing to order them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Threads {
    pub functions: Vec<u64>,
    /// Written to memory first: address, width and value. Each counts as shared, so a trace has its accesses.
    pub initial: Vec<(u64, Width, u64)>,
    pub read_only: Vec<Range<u64>>,
    /// A store of 0 to one of these addresses is that fault. It is no access, and orders nothing.
    pub checks: Vec<(u64, Fault)>,
    /// Each thread has its own copy of these addresses, and a store there is no access.
    pub results: Range<u64>,
    /// An outcome is the final value of each, in this order.
    pub observed: Vec<Watch>,
    /// An outcome that satisfies it is a failure.
    pub forbid: Option<crate::program::Condition>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Watch {
    /// A word among `results`.
    Result {
        thread: usize,
        address: u64,
    },
    Memory {
        address: u64,
        width: Width,
    },
    /// 1 if the value is not the initial one, else 0.
    Changed {
        address: u64,
        width: Width,
    },
}
