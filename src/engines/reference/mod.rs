//! The plain, slow checker. It shares no logic with the explorer: it runs each thread alone, puts the
//! traces together, and asks the whole model, written as relations, whether the result can happen.
//!
//! The product uses it to check every witness before showing it. Tests use it to enumerate all
//! candidate executions of small programs, as herd7 does, and hold the explorer against that.

#![expect(
    clippy::precedence,
    reason = "relations read as in the specifications: `*` composes, and binds tighter than `|`"
)]

mod axioms;
mod candidate;
#[cfg(test)]
mod enumerate;
mod interleavings;
#[cfg(test)]
mod loops;
#[cfg(test)]
mod programs;
#[cfg(test)]
mod properties;
mod relation;
mod replay;
#[cfg(test)]
mod sharded;
#[cfg(test)]
mod simulated;
mod stepper;
mod trace;
pub(crate) mod traced;
#[cfg(test)]
mod unfolded;

pub(crate) use axioms::Rule;
pub(crate) use replay::{Replay, ReplayError, replay};
pub(crate) use stepper::Stepper;

use crate::program::execution::Cell;
use crate::program::{LocationId, Observable, Program, Width};
use candidate::Candidate;
use trace::Trace;

/// The observed values, if every thread ran to its end.
fn outcome(
    program: &Program,
    grains: &[Width],
    traces: &[&Trace],
    candidate: &Candidate,
) -> Option<Vec<u64>> {
    let registers: Vec<_> = traces.iter().map(|trace| trace.registers.as_ref()).collect::<Option<_>>()?;
    let element = |location: LocationId, index: usize| {
        let (location, size) = (location.index(), program.locations[location.index()].width.bytes());
        let width = grains[location];
        (0..size).step_by(width.bytes() as usize).fold(0, |value, byte| {
            value
                | candidate.final_value(program, Cell { location, offset: index as u64 * size + byte, width })
                    << (8 * byte)
        })
    };
    let values = program.observed.iter().map(|observed| match observed.what {
        Observable::Register { thread, reg } => registers[thread][reg.index()],
        Observable::Memory { location, index } => element(location, index),
        Observable::Changed { location, index } => {
            u64::from(element(location, index) != program.locations[location.index()].initial[index])
        }
    });
    Some(values.collect())
}
