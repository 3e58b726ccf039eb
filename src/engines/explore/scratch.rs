//! What a thread knows while it runs ahead of a read.

use super::history::{History, Reading};
use super::runner::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    Value(u64),
    /// It needs a choice that can be made now.
    Soon,
    /// It needs a postponed read. Copies of one value have the same tag.
    Blocked(u32),
}

impl From<u64> for Known {
    fn from(value: u64) -> Known {
        Known::Value(value)
    }
}

/// How many things a walk has passed that could make a turn needed.
#[derive(Clone, Copy, Default)]
pub(super) struct Passed {
    /// Writes, but for the updates that can be put back.
    pub writes: u32,
    /// Instructions that may fail, on a value that is missing.
    pub checks: u32,
}

/// Buffers that walks reuse.
#[derive(Default)]
pub(super) struct Scratch<const N: usize> {
    pub registers: Vec<Value<Known, N>>,
    /// By loop.
    pub turns: Vec<u32>,
    pub history: History<Known, Passed, N>,
    pub readings: Vec<Reading<N>>,
}
