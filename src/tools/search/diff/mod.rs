//! Searches for a program that does something under a new backend which the old one rules out.
//!
//! [`alphabet`] sorts the operations by what each backend makes of them. [`small`] goes through the
//! small programs, [`operands`] through the edges of each width, and [`random`] draws larger programs.
//! [`causes`] groups the hits, and [`example`] writes the smallest of each group as a test. [`gaps`] and
//! [`elsewhere`] qualify an answer that has none.

mod alphabet;
mod causes;
mod compare;
mod elsewhere;
mod example;
mod gaps;
mod operands;
mod random;
mod report;
mod small;
#[cfg(test)]
mod tests;

pub(crate) use elsewhere::Neighbours;
pub(crate) use report::Comparison;

use super::Judge;
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::program::Operation;
use alphabet::Alphabet;
use causes::Causes;
use compare::Comparer;

/// The most operations in a program of the exhaustive part.
pub(crate) const MAX_SIZE: u8 = 6;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// Small programs have at most this many operations.
    pub size: usize,
    /// How many larger programs are drawn.
    pub random: usize,
    pub seed: u64,
    /// The operations that programs may use. None means all.
    pub operations: Vec<Operation>,
    /// Another comparison runs the backends' C, if this one does not.
    pub compiles_too: bool,
    pub options: Options,
}

/// `progress` is told how many programs have been checked, and how many are planned so far.
pub(crate) fn diff(
    old: &Judge,
    new: &Judge,
    settings: &Settings,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Comparison, Error> {
    let alphabet = Alphabet::probe(old, new, &settings.operations, &settings.options)?;
    let mut comparer = Comparer::new(old, new, &alphabet, settings.options, progress);
    let mut causes = Causes::new(&alphabet);
    let mut coverage = vec![small::one_location(&mut comparer, &mut causes, settings.size)?];
    let operands = operands::search(&mut comparer, &mut causes)?;
    coverage.extend(small::two_locations(&mut comparer, &mut causes, settings.size)?);
    coverage.extend([random::search(&mut comparer, &mut causes, settings)?, operands]);
    let causes = example::write_all(&mut comparer, causes)?;
    Ok(Comparison::new(&comparer, causes, coverage, settings.compiles_too))
}
