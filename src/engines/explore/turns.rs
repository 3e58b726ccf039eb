//! Loops: which turns are waits, and which states are hangs.
//!
//! A turn that changes nothing can be cut out of an execution, and what is left is consistent and has
//! the same outcome. So a thread is parked after one such turn, and the execution then counts only
//! for its failures, a hang among them.
//!
//! Some turns leave everything as it was, and may matter all the same: another thread can see a value
//! that the turn wrote and took back, put a write between two of its equal ones, or race with it.
//! An execution may go past `Plan::extra_turns` of those. If one is found in which all that it went
//! past do matter, the search starts again with one more.

use super::Limit;
use super::choice::{Choice, Question};
use super::machine::{Machine, Pause, Status};
use crate::engines::model::{Bits, CellId, EventId, Position, Taint};
use crate::program::Reg;

impl<const N: usize> Machine<'_, N> {
    /// The thread has come to the header of loop `index` from the instruction `from`.
    pub(super) fn reach_loop(&mut self, thread: usize, index: usize, from: u32) -> Result<(), Pause> {
        if !self.plan.threads[thread].flow.loops[index].latches.contains(&from) {
            self.begin_turn(thread, index, 0);
            return Ok(());
        }
        self.tick()?;
        let turn = self.turn(thread, index);
        if !(self.uncommitted(thread).is_empty()
            && self.same_locals(thread, index)
            && self.restores_memory(turn))
        {
            return self.next_turn(thread, index);
        }
        if self.can_be_cut_out(thread, turn) || self.extra_turns.len() == self.plan.extra_turns {
            return self.park(thread, index);
        }
        Err(Pause::Choose(Choice { question: Question::Turn { thread, index }, options: 0..2 }))
    }

    pub(super) fn take_extra_turn(&mut self, thread: usize, index: usize) -> Result<(), Pause> {
        self.extra_turns.push(self.turn(thread, index));
        self.next_turn(thread, index)
    }

    fn next_turn(&mut self, thread: usize, index: usize) -> Result<(), Pause> {
        let turns = self.get(thread, self.plan.threads[thread].loop_registers[index].into()).number;
        if turns >= u64::from(self.plan.options.unroll) {
            self.stop_at_limit(thread, Limit::Unroll { thread, pc: self.threads[thread].pc })?;
        } else {
            self.begin_turn(thread, index, turns + 1);
        }
        Ok(())
    }

    /// The loop's counter keeps the events before the turn as its taint.
    fn begin_turn(&mut self, thread: usize, index: usize, turns: u64) {
        let plan = &self.plan.threads[thread];
        self.set(thread, plan.loop_registers[index], turns, Taint::from(self.threads[thread].po));
        for (live, copy) in plan.copies(index) {
            let value = self.get(thread, live.into());
            self.set(thread, copy, value.number, value.taint);
        }
    }

    /// The events of the current turn.
    pub(super) fn turn(&self, thread: usize, index: usize) -> Bits<N> {
        self.threads[thread].po
            - self.get(thread, self.plan.threads[thread].loop_registers[index].into()).taint.direct
    }

    /// A turn that keeps a value and drops its dependency has changed it. Reading it again has not.
    fn same_locals(&self, thread: usize, index: usize) -> bool {
        let unchanged = |(live, copy): (Reg, Reg)| {
            let (now, then) = (self.get(thread, live.into()), self.get(thread, copy.into()));
            let renewed = |source| self.graph.same_cell(source).meets(now.taint.any);
            now.number == then.number && (then.taint.any - now.taint.any).iter().all(renewed)
        };
        self.plan.threads[thread].copies(index).all(unchanged)
    }

    /// For each cell that `turn` writes: the cell, and the positions of its first and last write there.
    fn written(&self, turn: Bits<N>) -> impl Iterator<Item = (CellId, Position, Position)> {
        let mut writes = turn & self.graph.committed.writes;
        std::iter::from_fn(move || {
            let any = writes.first()?;
            let positions =
                || (writes & self.graph.same_cell(any)).iter().map(|write| self.graph.position(write));
            let range = (self.graph.events[any].cell, positions().min()?, positions().max()?);
            writes -= self.graph.same_cell(any);
            Some(range)
        })
    }

    fn restores_memory(&self, turn: Bits<N>) -> bool {
        self.written(turn).all(|(cell, first, last)| {
            self.graph.value_at(cell, first - 1) == self.graph.value_at(cell, last)
        })
    }

    /// Whether every write of `turn` has the value that was there.
    pub(super) fn is_quiet(&self, turn: Bits<N>) -> bool {
        (turn & self.graph.committed.writes).iter().all(|write| {
            let event = &self.graph.events[write];
            event.value == self.graph.value_at(event.cell, self.graph.position(write) - 1)
        })
    }

    /// Whether nothing that the other threads may do can make `turn` matter.
    fn can_be_cut_out(&self, thread: usize, turn: Bits<N>) -> bool {
        let (sets, others) = (&self.graph.committed, &self.plan.threads[thread].others);
        let matters = |access: EventId| {
            let (cell, writes) = (self.graph.events[access].cell, sets.writes.contains(access));
            let racing = match (sets.plain.contains(access), writes) {
                (true, true) => others.accesses,
                (true, false) => others.writes,
                (false, true) => others.plain_accesses,
                (false, false) => others.plain_writes,
            };
            let can_overwrite =
                writes && self.graph.effects[access].paired.is_empty() && others.writes.contains(cell);
            can_overwrite || self.traits.data_races && racing.contains(cell)
        };
        self.is_quiet(turn) && !(turn & (sets.reads | sets.writes)).iter().any(matters)
    }

    /// Ends the thread in a wait. A quiet turn can always come last and see the latest values, and
    /// whatever goes wrong while it sees older ones goes wrong then too.
    pub(super) fn park(&mut self, thread: usize, index: usize) -> Result<(), Pause> {
        let (turn, graph) = (self.turn(thread, index), &self.graph);
        if turn.iter().any(|event| graph.events[event].kind.is_spurious()) {
            return Err(Pause::Dead);
        }
        let watched = (turn & graph.committed.reads).when(self.is_quiet(turn));
        let is_outdated = |read: EventId| {
            let later = graph.writes_after(graph.events[read].cell, graph.position(read));
            later.iter().any(|write| graph.events[write].value != graph.events[read].value)
        };
        if watched.iter().any(is_outdated) {
            return Err(Pause::Dead);
        }
        self.progress.watched |= watched;
        let state = &mut self.threads[thread];
        (state.status, state.turn) = (Status::Parked, turn);
        Ok(())
    }

    /// Whether writing `value` after `position` leaves a parked thread looking at an old value.
    #[inline]
    pub(super) fn outdates_a_wait(&self, cell: CellId, position: Position, value: u64) -> bool {
        (self.progress.watched & self.graph.cells[cell].accesses)
            .iter()
            .any(|read| self.graph.position(read) <= position && self.graph.events[read].value != value)
    }

    /// Whether `turn`, run again on the final values, would do just the same.
    pub(super) fn repeats_for_ever(&self, turn: Bits<N>) -> bool {
        let graph = &self.graph;
        let sees_the_end = |read: EventId| {
            graph.source(read).is_some_and(|write| turn.contains(write))
                || graph.events[read].value == graph.final_value(graph.events[read].cell)
        };
        (turn & graph.committed.reads).iter().all(sees_the_end)
            && self.written(turn).all(|(cell, _, last)| graph.value_at(cell, last) == graph.final_value(cell))
    }

    /// Whether this execution has used up its extra turns, and none of them could be cut out of it.
    pub(super) fn needs_more_turns(&self) -> bool {
        if self.extra_turns.len() < self.plan.extra_turns {
            return false;
        }
        let graph = &self.graph;
        let parked = self.threads.iter().fold(Bits::EMPTY, |all, state| all | state.turn);
        let matters = |turn: &Bits<N>| {
            self.written(*turn).any(|(cell, first, last)| {
                let (restored, writes) =
                    (graph.value_at(cell, last), &graph.cells[cell].writes[first - 1..last]);
                let shows = |write: &EventId| {
                    let event = &graph.events[*write];
                    let intrudes = !(*turn | parked).contains(*write);
                    intrudes || event.value != restored && !(event.readers - *turn - parked).is_empty()
                };
                graph.value_at(cell, first - 1) != restored || writes.iter().any(shows)
            })
        };
        self.extra_turns.iter().all(matters)
    }
}
