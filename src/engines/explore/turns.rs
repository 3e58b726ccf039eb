//! Loops: counting their turns, and what a thread does after an idle one.
//!
//! An *idle turn* takes a thread from a checkpoint back to the same state there, and leaves the values in
//! memory as it found them. The thread may then be *parked* for good, which is how an execution that never
//! ends is represented (`hang`). Or it goes on, unless the turn is sure to be *spare* (`spare`): the same
//! execution without that turn then does all that this one could. docs/waits.md has the argument.

use super::exploration::Limit;
use super::history::{Reading, Visit};
use super::machine::{IdleTurn, Machine, Status};
use super::pause::{Choice, Pause, Question};
use crate::engines::model::{Bits, CellId, EventId, Position};
use crate::program::Checkpoint;

impl<const N: usize> Machine<'_, N> {
    /// The thread has come to its current instruction from the one at `from`, or is starting.
    pub(super) fn arrive(&mut self, thread: usize, from: Option<u32>) -> Result<(), Pause> {
        let (plan, pc) = (&self.plan.threads[thread], self.threads[thread].cursor.pc);
        if from.is_some_and(|from| plan.jumps_over_fences.contains(&from)) {
            self.threads[thread].left_out_a_fence = true;
        }
        if let Some(index) = plan.flow.loop_at(pc) {
            self.tick()?;
            if self.threads[thread].overdue.is_some() {
                return self.stop_if_overdue(thread);
            }
            let turns = &mut self.turns[plan.first_loop + index];
            *turns = plan.turns_on_arrival(index, from, *turns);
            if *turns > self.plan.options.unroll {
                // It may yet turn out to have been idle.
                self.threads[thread].overdue = Some(pc);
            }
        }
        let has_failed = self.threads[thread].has_failed;
        match plan.flow.checkpoint_at(pc) {
            Some(_) if has_failed && self.uncommitted(thread).is_empty() => self.stop(thread),
            Some(_) if has_failed => self.stop_if_overdue(thread),
            Some(checkpoint) if self.plan.options.waits => self.reach_checkpoint(thread, checkpoint),
            Some(_) => self.stop_if_overdue(thread),
            None => Ok(()),
        }
    }

    pub(super) fn finish(&mut self, thread: usize) -> Result<(), Pause> {
        self.threads[thread].status = Status::Finished;
        self.stop_if_overdue(thread)
    }

    /// The limit is noted at once. Whether the rest of this branch is worth exploring may depend on what
    /// the thread would have done next.
    fn stop_if_overdue(&mut self, thread: usize) -> Result<(), Pause> {
        let Some(pc) = self.threads[thread].overdue else { return Ok(()) };
        self.cuts.beyond_unroll(Limit::Unroll { thread, pc });
        if !self.uncommitted(thread).is_empty() {
            return Err(Pause::Dead);
        }
        self.progress.limit.get_or_insert(Limit::Unroll { thread, pc });
        self.stop(thread)
    }

    fn reach_checkpoint(&mut self, thread: usize, checkpoint: &Checkpoint) -> Result<(), Pause> {
        let now = self.remember(thread, checkpoint);
        let is_idle = |then: &usize| self.restores_memory(self.events_since(thread, *then));
        let Some(since) = self.history.repeated_by(now).find(is_idle) else {
            return self.stop_if_overdue(thread);
        };
        let turn = self.events_since(thread, since);
        let first = if self.can_park(thread, turn) { Question::PARK } else { Question::GO_ON };
        let is_spare = self.can_be_left_out(since, now) && self.is_spare(&IdleTurn { thread, events: turn });
        let options = first..Question::GO_ON + usize::from(!is_spare);
        Err(Pause::Choose(Choice { question: Question::AfterIdleTurn { thread, since }, options }))
    }

    fn remember(&mut self, thread: usize, checkpoint: &Checkpoint) -> usize {
        let (state, mut history) = (&self.threads[thread], std::mem::take(&mut self.history));
        let reservation = state.cursor.reservation.filter(|_| checkpoint.reservation_is_live);
        let visit = Visit { thread, pc: state.cursor.pc, reservation, progress: state.po };
        let now = history.push(visit, checkpoint.live.iter().map(|reg| self.register(thread, *reg)));
        self.history = history;
        now
    }

    fn events_since(&self, thread: usize, visit: usize) -> Bits<N> {
        self.threads[thread].po - self.history.progress(visit)
    }

    /// Whether the thread's own later events are as free without the turn as with it.
    fn can_be_left_out(&self, then: usize, now: usize) -> bool {
        self.history.keeps_dependencies(then, now, &self.graph, |read| Reading::committed(&self.graph, read))
    }

    fn restores_memory(&self, turn: Bits<N>) -> bool {
        let graph = &self.graph;
        let writes = turn & graph.committed.writes;
        writes.iter().all(|write| {
            let positions = || (writes & graph.same_cell(write)).iter().map(|write| graph.position(write));
            let value =
                |position: Option<Position>| position.map(|at| graph.value_at(graph.events[write].cell, at));
            value(positions().min().map(|first| first - 1)) == value(positions().max())
        })
    }

    /// Whether the only writes of `turn` are updates that put back what they read.
    fn is_quiet(&self, turn: Bits<N>) -> bool {
        let graph = &self.graph;
        (turn & graph.committed.writes).iter().all(|write| {
            let event = &graph.events[write];
            graph.follows_its_read(write)
                && event.value == graph.value_at(event.cell, graph.position(write) - 1)
        })
    }

    /// A quiet turn can always be the last thing that happens, and see the final values. So only those
    /// executions are kept in which it does.
    fn can_park(&self, thread: usize, turn: Bits<N>) -> bool {
        let graph = &self.graph;
        let is_outdated = |read: EventId| {
            let later = &graph.cells[graph.events[read].cell].writes[graph.position(read)..];
            later.iter().any(|write| graph.events[*write].value != graph.events[read].value)
        };
        self.uncommitted(thread).is_empty()
            && !turn.iter().any(|event| graph.events[event].kind.is_spurious())
            && !self.watched(turn).iter().any(is_outdated)
    }

    fn watched(&self, turn: Bits<N>) -> Bits<N> {
        (turn & self.graph.committed.reads).when(self.is_quiet(turn))
    }

    pub(super) fn park(&mut self, thread: usize, since: usize) {
        let turn = self.events_since(thread, since);
        self.progress.watched |= self.watched(turn);
        self.threads[thread].status = Status::Parked { turn_events: turn.iter().count() };
    }

    /// Whether writing `value` after `position` leaves a parked thread looking at an old value.
    #[inline]
    pub(super) fn outdates_a_wait(&self, cell: CellId, position: Position, value: u64) -> bool {
        (self.progress.watched & self.graph.cells[cell].accesses)
            .iter()
            .any(|read| self.graph.position(read) <= position && self.graph.events[read].value != value)
    }

    /// Goes on after an idle turn, which the rest of the execution now has to need. If others can see the
    /// turn, they move first, which mostly settles that before this thread makes another.
    pub(super) fn go_on(&mut self, thread: usize, since: usize) -> Result<(), Pause> {
        let now = self.history.len() - 1;
        let turns: Vec<IdleTurn<N>> = (self.history.repeated_by(now))
            .filter(|then| self.can_be_left_out(*then, now))
            .map(|then| IdleTurn { thread, events: self.events_since(thread, then) })
            .filter(|turn| self.restores_memory(turn.events))
            .collect();
        self.idle_turns.extend(turns);
        if self.has_spare_turn() {
            return Err(Pause::Dead);
        }
        if !self.is_quiet(self.events_since(thread, since)) {
            let state = &mut self.threads[thread];
            (state.status, state.yields) = (Status::Yielded, state.yields + 1);
        }
        self.stop_if_overdue(thread)
    }
}
