//! Where the writes with computed addresses go, as learnt from the searches so far.
//!
//! A search takes it that they go nowhere else, and starts again if one does. `docs/models.md` has the argument.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::memory::Span;
use crate::engines::model::CellId;
use crate::program::Program;

/// Once the searches that were given up have taken so many steps, a write is taken to go anywhere.
const MOST_STEPS: u64 = 1 << 19;

#[derive(Default)]
pub(super) struct Aims {
    /// By thread and instruction.
    seen: FxHashMap<(usize, u32), Range<CellId>>,
    steps: u64,
}

impl Aims {
    pub(super) fn of(&self, thread: usize, pc: u32) -> Range<CellId> {
        self.seen.get(&(thread, pc)).cloned().unwrap_or_default()
    }

    /// Adds what a search of so many `steps` has found. Nothing is left if learning has cost too much.
    pub(super) fn with(mut self, program: &Program, stray: Stray, steps: u64) -> Option<Aims> {
        let (cells, known) = (stray.span.cells(), self.of(stray.thread, stray.pc));
        let all =
            if known.is_empty() { cells } else { cells.start.min(known.start)..cells.end.max(known.end) };
        // A search may see only one of some identical threads do what each can.
        for twin in (0..program.threads.len()).filter(|&other| program.are_twins(other, stray.thread)) {
            self.seen.insert((twin, stray.pc), all.clone());
        }
        self.seen.insert((stray.thread, stray.pc), all);
        self.steps += steps + program.threads.iter().map(|thread| thread.code.len() as u64).sum::<u64>();
        (self.steps <= MOST_STEPS).then_some(self)
    }
}

/// A write that goes where its instruction has not been seen to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stray {
    pub thread: usize,
    pub pc: u32,
    pub span: Span,
}
