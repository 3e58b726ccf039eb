//! The `compiled` engine: a test becomes C, the C an executable, and its machine code a program.
//!
//! [`build`] gives each test's programs, [`explore`] judges one, and [`cause`] says whether a failure
//! is the compiler's doing.

mod batch;
mod cause;
mod error;
mod image;
mod lift;
mod listing;
mod unit;

use itertools::Itertools;
use strum::Display;

pub(crate) use batch::build;
pub(crate) use cause::cause;
pub(crate) use error::Error;
pub(crate) use image::Image;
pub(crate) use lift::{Entry, Layout, Variant, lift};

use crate::arch::Isa;
use crate::execution::Failure;
use crate::explore::{self, Exploration, Limit, Options};
use crate::program::{Fault, Op, Program};

/// What a compiler made of a test.
#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    /// One, or with outline atomics two. The test passes if each does. Locations, threads and observed
    /// values have the indices that they have in the test.
    pub variants: Vec<Variant>,
}

/// How code for aarch64 makes its read-modify-writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum Flavour {
    #[strum(to_string = "LL/SC")]
    Exclusive,
    #[strum(to_string = "LSE")]
    Lse,
    #[strum(to_string = "LL/SC and LSE")]
    Both,
    #[strum(to_string = "outline atomics")]
    Outline,
}

impl Flavour {
    /// None if the code has no read-modify-write.
    fn of<'a>(variants: impl IntoIterator<Item = &'a Variant>) -> Option<Flavour> {
        let variants = variants.into_iter().collect_vec();
        if variants.iter().any(|variant| variant.path.is_some()) {
            return Some(Flavour::Outline);
        }
        let code =
            variants.iter().flat_map(|variant| &variant.program.threads).flat_map(|thread| &thread.code);
        let flavours = code.filter_map(|instruction| match instruction.op {
            Op::LoadExclusive { .. } => Some(Flavour::Exclusive),
            Op::Rmw { .. } | Op::Cas { .. } => Some(Flavour::Lse),
            _ => None,
        });
        flavours.reduce(|a, b| if a == b { a } else { Flavour::Both })
    }
}

/// Explores one variant under its architecture's model.
///
/// A computed address outside every location is no failure of the test, whose indices are checked: it
/// is memory that the lifter could not place. So it cuts the search short.
pub(crate) fn explore(program: &Program, isa: Isa, options: &Options) -> Exploration {
    let mut exploration = explore::explore(program, isa.model(), options);
    exploration.failures.retain(|witness| match witness.failure {
        Failure::Fault { thread, pc, fault: Fault::BadAddress } => {
            exploration.cut_short.get_or_insert(Limit::Unsupported { thread, pc });
            false
        }
        _ => true,
    });
    exploration
}
