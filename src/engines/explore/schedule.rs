//! Which thread moves next. It is a function of the state alone, so no execution is built twice.

use super::machine::{Machine, Pause, Status};
use super::memory::CellMask;
use crate::engines::model::{CellId, EventId};

impl<const N: usize> Machine<'_, N> {
    /// Runs until there is something to choose, or nothing left to do.
    pub(super) fn advance(&mut self) -> Pause {
        loop {
            let current = self.progress.current;
            let running =
                current < self.plan.threads.len() && self.threads[current].status == Status::Running;
            if let Err(pause) = if running { self.run(current) } else { self.switch() } {
                return pause;
            }
        }
    }

    /// Makes the first thread that can move the current one.
    fn switch(&mut self) -> Result<(), Pause> {
        let (mut next, mut stuck) = (None, false);
        for (thread, state) in self.threads.iter().enumerate() {
            match state.status {
                Status::Postponed { cell, seen } if !self.has_new_write(cell, seen) => {
                    if !self.others_may_write(thread, cell) {
                        return Err(Pause::Dead);
                    }
                    stuck = true;
                }
                Status::Postponed { .. } => next = next.or(Some(thread)),
                Status::Running if next.is_none() && !self.held_back(thread) => next = Some(thread),
                _ => {}
            }
        }
        match next {
            Some(thread) => {
                self.progress.current = thread;
                self.threads[thread].status = Status::Running;
                Ok(())
            }
            None if !stuck => Err(Pause::Complete),
            None if self.traits.load_buffering => Err(self.run_ahead()),
            None => Err(Pause::Dead),
        }
    }

    #[inline]
    pub(super) fn has_new_write(&self, cell: CellId, seen: EventId) -> bool {
        self.graph.cells[cell].writes_end > seen
    }

    #[inline]
    pub(super) fn others_may_write(&self, thread: usize, cell: CellId) -> bool {
        self.plan.threads.iter().enumerate().any(|(other, plan)| {
            other != thread && self.may_write(other).contains(cell) && plan.ever_writes(cell)
        })
    }

    /// The cells that `thread` may yet write.
    #[inline]
    pub(super) fn may_write(&self, thread: usize) -> CellMask {
        let state = &self.threads[thread];
        match state.status {
            Status::Running | Status::Postponed { .. } => {
                self.plan.threads[thread].may_write[state.pc as usize]
            }
            _ => CellMask::default(),
        }
    }

    /// Identical threads that have not touched memory are interchangeable, so they start in order.
    fn held_back(&self, thread: usize) -> bool {
        self.plan.threads[thread].twin.is_some_and(|twin| {
            matches!(self.threads[twin].status, Status::Running | Status::Postponed { .. })
                && (self.graph.threads[twin] - self.graph.committed.fences).is_empty()
        })
    }
}
