//! Stands in for `reference::replay` until that exists. It checks nothing.

use crate::arch::MemoryModel;
use crate::execution::{EventIndex, Witness};
use crate::program::Program;

pub(crate) struct Replay;
pub(crate) type ReplayError = std::fmt::Error;

impl Replay {
    pub(crate) fn ordered(&self, _: EventIndex, _: EventIndex) -> Option<&'static str> {
        None
    }

    pub(crate) fn order(&self, event: EventIndex) -> usize {
        event
    }
}

pub(crate) fn replay(_: &Program, _: MemoryModel, _: &Witness) -> Result<Replay, ReplayError> {
    Ok(Replay)
}
