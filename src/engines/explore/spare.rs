//! Which idle turns can be left out.
//!
//! Leaving a turn out gives each reader of one of its writes a *stand-in*: the last write before that one,
//! in coherence order, that is not the turn's own. The turn is *spare* if every such stand-in has the same
//! value and orders no more, the final values stay, and the turn has no part in the execution's failure.
//! What is left is then a shorter execution with the same end, so a branch of the search is dead as soon as
//! every way to finish it has a spare turn.

use smallvec::SmallVec;

use super::machine::{IdleTurn, Machine};
use super::plan::ThreadPlan;
use super::spins::{OldWrite, Past};
use crate::engines::model::{Bits, CellId, EventId, Position, Reader, Substitution};

/// What could still make a turn needed. With nothing, it is spare.
#[derive(Default)]
struct Prospects {
    /// A thread's later accesses to a cell.
    observers: SmallVec<[(usize, CellId); 4]>,
    race: bool,
}

/// How far back in a cell's coherence order a thread's later accesses can reach.
#[derive(Clone, Copy)]
struct Reach {
    /// It reads this position or a later one, and writes after it.
    from: Position,
    /// It does not read that position itself, since it waits for a write that is still to come.
    only_new_writes: bool,
}

impl<const N: usize> Machine<'_, N> {
    pub(super) fn is_spare(&self, turn: &IdleTurn<N>) -> bool {
        self.prospects(turn).is_some_and(|prospects| prospects.observers.is_empty() && !prospects.race)
    }

    /// Whether one of the idle turns that threads went on from will be spare, however the execution goes on.
    /// A later access makes at most one of them needed, among those that do not overlap. So does the
    /// race, since its second access comes later too.
    pub(super) fn has_spare_turn(&self) -> bool {
        let (mut counted, mut turns, mut all) = (Bits::EMPTY, 0, Prospects::default());
        for turn in &self.idle_turns {
            let Some(Prospects { observers, race }) = self.prospects(turn) else { continue };
            if observers.is_empty() && !race {
                return true;
            }
            let are_few = observers.iter().all(|(thread, cell)| self.accesses_left(*thread, *cell).is_some());
            if are_few && !turn.events.meets(counted) {
                (counted, turns) = (counted | turn.events, turns + 1);
                all.race |= race;
                all.observers.extend(observers);
            }
        }
        all.observers.sort_unstable();
        all.observers.dedup();
        let accesses = all.observers.iter().filter_map(|(thread, cell)| self.accesses_left(*thread, *cell));
        turns > accesses.sum::<usize>() + usize::from(all.race)
    }

    fn accesses_left(&self, thread: usize, cell: CellId) -> Option<usize> {
        self.plan.threads[thread].footprint.accesses_left(self.threads[thread].cursor.pc, cell)
    }

    /// Gives none if the turn is needed as things stand.
    fn prospects(&self, turn: &IdleTurn<N>) -> Option<Prospects> {
        let mut prospects = Prospects::default();
        match self.progress.race {
            Some((first, second)) if turn.events.contains(first) || turn.events.contains(second) => {
                return None;
            }
            None if self.traits.data_races => prospects.race = self.may_race(turn),
            _ => {}
        }
        for write in (turn.events & self.graph.committed.writes).iter() {
            self.weigh_write(turn, write, &mut prospects)?;
        }
        Some(prospects)
    }

    fn may_race(&self, turn: &IdleTurn<N>) -> bool {
        let (graph, sets) = (&self.graph, &self.graph.committed);
        (turn.events & (sets.reads | sets.writes)).iter().any(|access| {
            let (cell, plain) = (graph.events[access].cell, sets.plain.contains(access));
            self.unfinished()
                .filter(|other| *other != turn.thread)
                .any(|other| self.future(other).may_race(cell, graph.is_write(access), plain))
        })
    }

    /// Adds who could yet need `write`. Gives none if somebody does.
    fn weigh_write(&self, turn: &IdleTurn<N>, write: EventId, prospects: &mut Prospects) -> Option<()> {
        let graph = &self.graph;
        let (cell, position) = (graph.events[write].cell, graph.position(write));
        let is_own = |position: &Position| {
            graph.write_at(cell, *position).is_some_and(|write| turn.events.contains(write))
        };
        let earlier = (0..position).rfind(|position| !is_own(position)).unwrap_or(0);
        let substitution = Substitution { write, stand_in: graph.write_at(cell, earlier) };
        let same_value = graph.value_at(cell, earlier) == graph.events[write].value;
        let serves = |thread: usize, read: Option<EventId>| {
            let reader = match read {
                _ if thread != turn.thread => Reader::Foreign,
                Some(read) if graph.committed.all.contains(read) => Reader::Own(read),
                _ => Reader::OwnAfter(self.threads[thread].po),
            };
            same_value && self.model.can_stand_in(graph, substitution, reader)
        };

        let (readers, is_final) =
            (graph.events[write].readers - turn.events, position == graph.last_position(cell));
        if is_final && !same_value
            || readers.iter().any(|read| !serves(graph.events[read].site.thread, Some(read)))
        {
            return None;
        }
        let known_observers = prospects.observers.len();
        let mut may_be_seen = is_final || !readers.is_empty();
        for thread in self.unfinished().filter(|thread| self.future(*thread).reads.contains(cell)) {
            let Reach { from, only_new_writes } = self.reach(thread, cell);
            if from + usize::from(only_new_writes) <= position {
                may_be_seen = true;
                prospects.observers.extend((!serves(thread, None)).then_some((thread, cell)));
            }
        }
        // A later write can still become the stand-in, unless only updates lead from that to `write`.
        let has_room_before = |position: &Position| {
            graph.write_at(cell, *position).is_some_and(|write| !graph.follows_its_read(write))
        };
        if let Some(gap) = (earlier + 1..=position).rfind(has_room_before).filter(|_| may_be_seen) {
            let writers = self.unfinished().filter(|thread| self.may_write(*thread, cell));
            let intruders = writers.filter(|thread| self.reach(*thread, cell).from < gap);
            prospects.observers.extend(intruders.map(|thread| (thread, cell)));
        }
        if prospects.observers.len() > known_observers
            && self.all_stay_out(write, |thread| serves(thread, None))
        {
            prospects.observers.truncate(known_observers);
        }
        Some(())
    }

    /// Whether the threads' code keeps them from writing before `write`, and from going on after reading
    /// it unless its stand-in `serves` them. The first to do so would find only the writes that are there.
    fn all_stay_out(&self, write: EventId, serves: impl Fn(usize) -> bool) -> bool {
        let graph = &self.graph;
        let (cell, position) = (graph.events[write].cell, graph.position(write));
        let may_race = |plan: &ThreadPlan| plan.footprint.future(0).may_race(cell, true, false);
        let stays_out = |thread: usize| {
            let old = |at: Position| OldWrite {
                value: graph.value_at(cell, at),
                claimed: graph.cells[cell].writes.get(at).is_some_and(|next| graph.follows_its_read(*next)),
                telling: at == position,
            };
            let positions = self.reach(thread, cell).from..position + usize::from(!serves(thread));
            let mut writes: SmallVec<_> = positions.map(old).collect();
            writes.sort_unstable();
            writes.dedup();
            let past = Past { thread, pc: self.threads[thread].cursor.pc, cell, writes };
            let mut known = self.out_of_reach.borrow_mut();
            past.writes.is_empty()
                || *known.entry(past).or_insert_with_key(|past| past.is_out_of_reach(self.plan, self.traits))
        };
        !(self.traits.data_races && self.plan.threads.iter().any(may_race))
            && self.unfinished().all(|thread| self.awaits(thread, cell) || stays_out(thread))
    }

    fn reach(&self, thread: usize, cell: CellId) -> Reach {
        let seen = |thread: usize| self.graph.furthest(cell, self.model.view(self.threads[thread].po));
        if !self.awaits(thread, cell) {
            return Reach { from: seen(thread), only_new_writes: false };
        }
        // The first new write comes from a thread that does not wait for one, and the others follow it.
        let writers =
            self.unfinished().filter(|other| self.may_write(*other, cell) && !self.awaits(*other, cell));
        let first_new = writers.map(seen).min().unwrap_or(self.graph.last_position(cell));
        Reach { from: seen(thread).max(first_new), only_new_writes: true }
    }
}
