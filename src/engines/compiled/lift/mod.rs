//! Turns the functions of an executable into the threads of a [`Program`].
//!
//! 1. `flow` follows each function through its calls, propagating constants (`known`), which gives
//!    every stack slot and global its address.
//! 2. `block` sorts the accesses of each basic block into shared and private ones (`memory`), and
//!    `computed` deals with those whose address is not a constant.
//! 3. `slots` replaces private memory with registers, so that a spin loop compiled at `-O0` writes
//!    no memory, and `tidy` removes the arithmetic that nothing uses.
//!
//! A value is folded only when every input is a constant, so no dependency is lost, and none is made.
//! Registers carry the dependencies that a store to a private slot and a load from it would. One
//! thing is lost: a private access between two different fences can chain them into a stronger one.
//! That allows more executions than the machine has, never fewer.

mod block;
mod computed;
mod flow;
mod known;
mod memory;
mod misaligned;
mod operands;
mod slots;
mod tidy;

use std::ops::Range;

use itertools::Itertools;

use super::{Error, Image};
use crate::program::{Fault, Location, Program, Thread, Width};
use memory::Memory;
pub(super) use memory::PADDING;
pub(super) use tidy::retarget;

/// Where a test lives in an executable.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// They keep their indices in the program, which may have more after them. Their addresses need
    /// not be in the executable, if the threads get them as arguments.
    pub locations: Vec<Location>,
    pub threads: Vec<Entry>,
    /// Memory besides the stack of which each thread has its own copy. It starts as zeros.
    pub private: Vec<Range<u64>>,
    /// Storing 0 at one of these addresses is that fault.
    pub checks: Vec<(u64, Fault)>,
}

/// The call that is one thread.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub function: String,
    pub arguments: Vec<u64>,
    /// Private memory to look at afterwards. The thread ends with the first in `Reg(0)`, and so on.
    pub results: Vec<(u64, Width)>,
}

impl Entry {
    /// A call without arguments or results.
    pub(crate) fn new(name: &str, function: &str) -> Entry {
        Entry {
            name: name.to_owned(),
            function: function.to_owned(),
            arguments: Vec::new(),
            results: Vec::new(),
        }
    }
}

/// Which way gcc's and clang's outline atomics go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum OutlinePath {
    #[strum(to_string = "LL/SC")]
    Exclusive,
    #[strum(to_string = "LSE")]
    Lse,
}

/// The code as one kind of CPU runs it.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    /// None if the code is the same on every CPU.
    pub path: Option<OutlinePath>,
    pub program: Program,
    /// The addresses of the instructions that it was made from, in the order of the program's listing.
    pub reached: Vec<u64>,
}

/// One variant, or two if the code asks whether the CPU has LSE. The programs observe nothing yet.
pub(crate) fn lift(image: &Image, layout: &Layout) -> Result<Vec<Variant>, Error> {
    let first = lift_path(image, layout, OutlinePath::Exclusive)?;
    let second = first.path.map(|_| lift_path(image, layout, OutlinePath::Lse)).transpose()?;
    Ok([first].into_iter().chain(second).collect())
}

fn lift_path(image: &Image, layout: &Layout, path: OutlinePath) -> Result<Variant, Error> {
    let memory = Memory::new(image, layout, path);
    let mut program = Program { locations: layout.locations.clone(), ..Program::default() };
    let mut reached = flow::Reached::new();
    for entry in &layout.threads {
        let steps = flow::follow(&memory, entry, &mut reached)?;
        let (code, registers) = tidy::tidy(slots::promote(&steps, &entry.results), entry.results.len());
        program.threads.push(Thread { name: entry.name.clone(), registers, code });
    }
    program.listing = vec![String::new(); reached.len()];
    for (&address, &index) in &reached {
        program.listing[index as usize].extend(image.listing.at(address).map(|(line, _)| line.readable()));
    }
    memory.complete(&mut program);
    Ok(Variant {
        path: memory.asked_for_lse().then_some(path),
        program,
        reached: reached.into_iter().sorted_by_key(|&(_, index)| index).map(|(address, _)| address).collect(),
    })
}
