//! Which thread moves next. It is a function of the state alone, so no execution is built twice.

use smallvec::SmallVec;

use super::exploration::Limit;
use super::footprint::Future;
use super::machine::{Machine, Slot, Status};
use super::memory::CellMask;
use super::pause::Pause;
use crate::engines::model::{CellId, EventId};

impl<const N: usize> Machine<'_, N> {
    pub(super) fn start(&mut self) -> Result<(), Pause> {
        self.tick()?;
        (0..self.plan.threads.len()).try_for_each(|thread| self.arrive(thread, None))
    }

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

    /// Makes the first thread that can move the current one. One that has yielded comes last.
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
        if !self.idle_turns.is_empty() && self.has_spare_turn() {
            return Err(Pause::Dead);
        }
        if next.is_none() {
            next = self.yielded()?;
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

    /// Of the threads that have yielded, the one that has done so least often.
    fn yielded(&mut self) -> Result<Option<usize>, Pause> {
        let states = self.threads.iter().enumerate().filter(|(_, state)| state.status == Status::Yielded);
        let Some((thread, state)) = states.min_by_key(|(_, state)| state.yields) else { return Ok(None) };
        let pc = state.cursor.pc;
        if !self.all_may_wake() {
            return Err(Pause::Dead);
        }
        if self.threads.iter().map(|state| state.yields).sum::<u32>() > self.plan.yields {
            self.cuts.beyond_yields(Limit::Wait { thread, pc });
            return Err(Pause::Dead);
        }
        Ok(Some(thread))
    }

    /// Whether a write may come for each postponed read. Threads that wait only for each other get none,
    /// however many turns the rest make.
    fn all_may_wake(&self) -> bool {
        let (mut awake, mut asleep): (SmallVec<[usize; 8]>, SmallVec<[usize; 8]>) =
            self.unfinished().partition(|thread| self.threads[*thread].status == Status::Yielded);
        let may_wake = |thread: usize, awake: &[usize]| match self.threads[thread].status {
            Status::Postponed { cell, .. } => {
                self.unfinished().filter(|other| *other != thread).any(|other| {
                    let overtakes = self.traits.load_buffering && self.may_overtake(other).contains(cell);
                    self.may_write(other, cell) && (overtakes || awake.contains(&other))
                })
            }
            _ => self.plan.threads[thread].twin.is_some_and(|twin| awake.contains(&twin)),
        };
        while let Some(index) = asleep.iter().position(|thread| may_wake(*thread, &awake)) {
            awake.push(asleep.swap_remove(index));
        }
        asleep.is_empty()
    }

    #[inline]
    pub(super) fn has_new_write(&self, cell: CellId, seen: EventId) -> bool {
        self.graph.cells[cell].writes_end > seen
    }

    /// Whether the thread's next access is a read of `cell` that sees none of the writes so far.
    pub(super) fn awaits(&self, thread: usize, cell: CellId) -> bool {
        let next = match self.threads[thread].status {
            Status::Postponed { cell, seen } => Slot::Postponed { cell, seen },
            Status::Running if self.held_back(thread) => self.slot(thread, 0),
            _ => return false,
        };
        matches!(next, Slot::Postponed { cell: awaited, seen } if awaited == cell && !self.has_new_write(cell, seen))
    }

    /// The threads that may make more events.
    pub(super) fn unfinished(&self) -> impl Iterator<Item = usize> {
        (0..self.plan.threads.len()).filter(|thread| self.is_unfinished(*thread))
    }

    #[inline]
    fn is_unfinished(&self, thread: usize) -> bool {
        matches!(self.threads[thread].status, Status::Running | Status::Postponed { .. } | Status::Yielded)
    }

    #[inline]
    pub(super) fn others_may_write(&self, thread: usize, cell: CellId) -> bool {
        (0..self.plan.threads.len()).any(|other| other != thread && self.may_write(other, cell))
    }

    #[inline]
    pub(super) fn may_write(&self, thread: usize, cell: CellId) -> bool {
        self.is_unfinished(thread)
            && self.plan.threads[thread].footprint.may_write(self.threads[thread].cursor.pc, cell)
    }

    /// The cells that `thread` may write ahead of a read that it makes now.
    pub(super) fn may_overtake(&self, thread: usize) -> CellMask {
        self.plan.threads[thread].footprint.may_overtake[self.threads[thread].cursor.pc as usize]
    }

    pub(super) fn future(&self, thread: usize) -> &Future {
        self.plan.threads[thread].footprint.future(self.threads[thread].cursor.pc)
    }

    /// Identical threads that have not touched memory are interchangeable, so they start in order.
    pub(super) fn held_back(&self, thread: usize) -> bool {
        self.plan.threads[thread].twin.is_some_and(|twin| {
            matches!(self.threads[twin].status, Status::Running | Status::Postponed { .. })
                && (self.graph.threads[twin] - self.graph.committed.fences).is_empty()
        })
    }
}
