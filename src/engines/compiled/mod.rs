//! The `compiled` engine: a test becomes C, the C an executable, and its machine code a program.
//!
//! [`build`] gives each test's programs, [`explore`] judges one, and [`cause`] says whether a failure
//! is the compiler's doing.

mod batch;
mod cause;
mod compare;
mod effects;
mod error;
mod image;
mod inspect;
mod lift;
mod listing;
mod stall;
#[cfg(test)]
mod tests;
mod unit;

use std::path::PathBuf;

pub(crate) use batch::build;
pub(crate) use cause::{cause, surplus};
pub(crate) use compare::{Subject, side_by_side};
pub(crate) use effects::Locking;
pub(crate) use error::Error;
pub(crate) use image::Image;
pub(crate) use inspect::{Survey, survey};
pub(crate) use lift::Variant;
#[cfg(test)]
pub(crate) use lift::{Entry, Layout, lift};
#[cfg(test)]
pub(crate) use tests::listings::{FUZZ_SEEDS, fuzz};

use crate::base::arch::MemoryModel;
use crate::engines::checked;
use crate::engines::explore::{Exploration, Limit, Options};
use crate::program::execution::Failure;
use crate::program::{Fault, Op, Program};
use crate::translate::emit::Layer;
use crate::translate::toolchain::Toolchain;

/// What a compiler made of a test.
#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    /// One, or with outline atomics two. The test passes if each does. Locations, threads and observed
    /// values have the indices that they have in the test.
    pub variants: Vec<Variant>,
    /// Those that lean on progress which is not promised, as a CPU runs them that makes none.
    pub stalling: Vec<stall::Stalling>,
}

impl Compiled {
    /// Any one of them may run.
    pub(crate) fn into_programs(self) -> Vec<Program> {
        let ordinary = self.variants.into_iter().map(|variant| variant.program);
        ordinary.chain(self.stalling.into_iter().map(|stalling| stalling.program)).collect()
    }
}

/// Explores one variant.
///
/// A computed address that misses its location is no failure of the test, whose indices are checked: it
/// is memory that the lifter could not place. So it cuts the search short.
pub(crate) fn explore(program: &Program, model: MemoryModel, options: &Options) -> Exploration {
    let mut exploration = checked::explore(program, model, options);
    let is_check =
        |thread: usize, pc: u32| matches!(program.threads[thread].code[pc as usize].op, Op::Check { .. });
    exploration.failures.retain(|witness| match witness.failure {
        Failure::Fault { thread, pc, fault }
            if fault == Fault::BadAddress || fault == Fault::IndexOutOfRange && !is_check(thread, pc) =>
        {
            exploration.cut_short.get_or_insert(Limit::Unsupported { thread, pc });
            false
        }
        _ => true,
    });
    exploration
}

/// The file that the backend's first include turns out to be, if it has one and the compiler finds it.
pub(crate) fn header_path(layer: &Layer, toolchain: &Toolchain) -> Option<PathBuf> {
    let name = layer.section().includes.first()?.trim_matches(['<', '>', '"']);
    toolchain.locate(name, &layer.cflags())
}
