//! Load buffering. When every thread waits for a write that is not there, one may run ahead of its
//! read, as far as the values that it lacks allow, to make a write that another waits for.
//!
//! On Arm and RISC-V no write overtakes a read that decides its value, a branch before it or an
//! earlier address, so a walk that ends at the first unknown branch or address misses nothing. What a
//! walk adds is only checked for coherence. The model sees it when the thread gets there in order.

use super::machine::{Machine, Slot, Status};
use super::memory::CellMask;
use super::options::Dependencies;
use super::pause::{Choice, Pause, Question};
use super::walk::{End, walk};

impl<const N: usize> Machine<'_, N> {
    pub(super) fn run_ahead(&mut self) -> Pause {
        for thread in 0..self.plan.threads.len() {
            let Some(wanted) = self.wanted_from(thread) else { continue };
            let mut scratch = std::mem::take(&mut self.scratch);
            let end = walk(self, thread, wanted, &mut scratch);
            self.scratch = scratch;
            match end {
                End::Useful(choice) => return Pause::Choose(choice),
                End::Useless => {}
                End::BeyondUnroll(limit) => self.cuts.beyond_unroll(limit),
                End::BeyondYields(limit) => self.cuts.beyond_yields(limit),
                End::Abort(abort) => return Pause::Abort(abort),
            }
        }
        let may_guess =
            self.plan.options.dependencies == Dependencies::Removed && self.progress.guess.is_none();
        if may_guess && (0..self.plan.threads.len()).any(|thread| self.wanted_from(thread).is_some()) {
            let options = 0..self.plan.threads.len() * self.plan.guesses().len();
            return Pause::Choose(Choice { question: Question::Guess, options });
        }
        Pause::Dead
    }

    /// The cells that other threads wait for, if `thread` may write one ahead of its postponed read.
    pub(super) fn wanted_from(&self, thread: usize) -> Option<CellMask> {
        let Status::Postponed { cell: own, .. } = self.threads[thread].status else { return None };
        let is_waiting = |other: &usize| {
            *other != thread && matches!(self.threads[*other].status, Status::Postponed { .. })
        };
        let mut wanted = CellMask::default();
        for slot in (0..self.plan.threads.len()).filter(is_waiting).flat_map(|other| self.open_slots(other)) {
            match *slot {
                // A write stays behind a read of its own cell.
                Slot::Postponed { cell, .. } if cell != own => wanted |= CellMask::only(cell),
                _ => {}
            }
        }
        self.may_overtake(thread).meets(wanted).then_some(wanted)
    }
}
