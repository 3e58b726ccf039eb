//! A read sees a write that is there, or is postponed, or has its value guessed.
//!
//! It is postponed only once the search below it has met a write that it might have waited for, or if the
//! latest write gets its thread nowhere. `docs/machine-code.md` says why that misses nothing.

use super::graph::{Event, EventId, Kind, NONE, Position};
use super::search::{Guesses, Search, State};
use super::sites::Fact;
use super::tree::{NodeId, Step};
use super::way::Way;
use crate::engines::cpu::{Action, Choice, Datum, Form, Read, ThreadId};
use crate::program::{Chance, Order};

/// One read, while its options are tried.
struct Reading {
    thread: ThreadId,
    node: NodeId,
    read: Read,
    guesses: u32,
    /// The floor with the order that it has if it writes nothing, and if it does.
    floors: [Option<Position>; 2],
    /// It has tried to update a write that another update follows.
    collided: bool,
}

/// What came of one option.
#[derive(PartialEq, Eq)]
enum Tried {
    Explored,
    Skipped,
    /// So is every older write.
    TooOld,
}

impl Search<'_, '_> {
    pub(super) fn read(&mut self, thread: ThreadId, read: Read) {
        let (node, cell) = (self.threads[thread].node, read.piece.cell);
        let (since, guesses) = match self.threads[thread].state {
            State::Postponed { since, guesses } => (since, guesses),
            _ => (0, self.guesses.len() as u32),
        };
        let may_guess = since == 0 && self.model.has_dependencies();
        if may_guess {
            let values = self.path.planned_guesses().collect();
            self.guesses.push(Guesses { values, earlier: self.guessed.len(), ..Guesses::default() });
        }
        if read.piece.order == Order::Plain && self.model.is_language() {
            self.tell_of_plain_read(thread, &read);
        }
        let mut reading = Reading { thread, node, read, guesses, floors: [None; 2], collided: false };
        let latest = self.graph.writes(cell).len() - 1;
        let stale =
            self.probe.as_mut().and_then(|random| (random.u8(..4) == 0).then(|| random.usize(..=latest)));
        if let Some(position) = stale {
            self.offer(&mut reading, position);
        }
        let mut waits = true;
        for position in (0..=latest).rev() {
            let write = self.graph.writes(cell)[position];
            if self.halted {
                break;
            } else if write < since {
                continue;
            } else if since > 0 && self.graph.is_foreign(write, thread) {
                self.tree.sites.see(self.graph[write].site, Fact::Exposed);
            }
            match self.offer(&mut reading, position) {
                Tried::Explored => waits &= position != latest,
                Tried::Skipped => {}
                Tried::TooOld => break,
            }
        }
        if (waits || *self.path.signalled() || !self.tree.world.options.learning) && !self.halted {
            self.leave_in(thread, State::Postponed { since: self.graph.next_id(), guesses });
        }
        if may_guess {
            self.guess(&reading);
            self.guesses.pop();
        }
    }

    /// Tries the write at `position`.
    #[inline]
    fn offer(&mut self, reading: &mut Reading, position: Position) -> Tried {
        let (writes, thread) = (self.graph.writes(reading.read.piece.cell), reading.thread);
        let (source, newer) = (writes[position], writes.get(position + 1).copied());
        let datum = self.graph[source].datum;
        // The floor costs a search, and a branch of the tree that is known to lead nowhere saves that.
        let known = self.tree.known_child(reading.node, datum);
        if newer.is_some() && known.is_some_and(|next| self.is_futile(reading, next, newer)) {
            return Tried::Skipped;
        }
        if newer.is_some() && position < self.floor_of(reading, false) {
            return Tried::TooOld;
        }
        if let Some(newer) = newer.filter(|&newer| self.graph.is_foreign(newer, thread)) {
            self.tree.sites.see(self.graph[newer].site, Fact::Exposed);
        }
        if datum.life.is_freed() {
            return self.take(reading, source, reading.read.failure, None);
        }
        let next = known.unwrap_or_else(|| self.tree.child(reading.node, datum));
        if self.is_futile(reading, next, newer) {
            return Tried::Skipped;
        }
        match self.model.is_language() && reading.read.piece.form != Form::Ordinary {
            true => self.take_for_update(reading, source, next),
            false => self.take(reading, source, reading.read.piece.order, Some(next)),
        }
    }

    fn floor_of(&mut self, reading: &mut Reading, writes: bool) -> Position {
        let order = if writes { reading.read.piece.order } else { reading.read.failure };
        let writes = writes && order == Order::SeqCst && reading.read.failure != order;
        *reading.floors[usize::from(writes)]
            .get_or_insert_with(|| self.floor(reading.thread, &reading.read.piece, order, false))
    }

    /// Whether the thread gets nowhere from `next`, having seen the write before `newer`.
    #[inline]
    fn is_futile(&mut self, reading: &mut Reading, next: NodeId, newer: Option<EventId>) -> bool {
        let piece = &reading.read.piece;
        let may_race = self.model.is_language()
            && (piece.order == Order::Plain || self.graph.cells[piece.cell as usize].plain > 0);
        if self.tree.dies(next) {
            if let Some(newer) = newer.filter(|&newer| self.graph.is_foreign(newer, reading.thread)) {
                self.tree.sites.see(self.graph[newer].site, Fact::Exposed);
            }
            return !may_race;
        }
        let is_taken = piece.form != Form::Ordinary && newer.is_some_and(|newer| self.graph[newer].glued);
        let Some((node, write)) = is_taken.then(|| self.tree.sure_update(next)).flatten() else {
            return false;
        };
        if !std::mem::replace(&mut reading.collided, true) || self.model.has_dependencies() {
            let seen =
                newer.map(|newer| self.graph.writes(piece.cell)[self.graph[newer].position as usize - 1]);
            self.signal(reading.thread, node, &write, seen);
        }
        true
    }

    /// In a language, the order of an update's read depends on whether it writes.
    fn take_for_update(&mut self, reading: &mut Reading, source: EventId, next: NodeId) -> Tried {
        let own = Some(self.tree[reading.node].reads);
        let is_weak =
            matches!(self.tree[next].step, Step::Act(Action::Choose(Choice::Spurious(Chance::Failure))))
                && self.tree[next].call_site == self.tree[reading.node].call_site;
        let ways = if is_weak {
            [0, 1].map(|answer| Some(self.tree.child(next, answer.into())))
        } else {
            [Some(next), None]
        };
        let mut tried = Tried::Skipped;
        for (index, next) in ways.into_iter().flatten().enumerate() {
            let paired = |read| read <= own && reading.read.piece.is_part || read == own;
            let writes = matches!(self.tree[next].step, Step::Act(Action::Write(write)) if write.paired.is_some() && paired(write.paired));
            let (position, order) = (
                self.graph[source].position as usize,
                if writes { reading.read.piece.order } else { reading.read.failure },
            );
            let is_stale = position + 1 < self.graph.writes(reading.read.piece.cell).len();
            let is_idle = index > 0
                && self.tree.dies(next)
                && self.graph.cells[reading.read.piece.cell as usize].plain == 0;
            if self.halted || is_idle || (is_stale && position < self.floor_of(reading, writes)) {
                continue;
            }
            if self.take(reading, source, order, Some(next)) == Tried::Explored && index == 0 {
                tried = Tried::Explored;
            }
        }
        tried
    }

    /// Adds the read, and explores from `next`. There is none if it saw what was freed.
    #[inline]
    fn take(&mut self, reading: &mut Reading, source: EventId, order: Order, next: Option<NodeId>) -> Tried {
        let Reading { thread, node, guesses, .. } = *reading;
        let event = Event::access(Kind::Read, thread, node, self.tree[node].site, &reading.read.piece);
        let id = self.push(Event { source, order, guesses, datum: self.graph[source].datum, ..event });
        let mut tried = Tried::Skipped;
        if self.admits(id) {
            let races = self.check_race(id);
            match next {
                _ if self.halted => {}
                Some(next) if self.tree.dies(next) => self.check_idle_races(thread, id, next),
                Some(next) => {
                    if self.graph.is_foreign(source, thread) {
                        self.tree.see_needed(self.graph[source].site, Fact::Witnessed);
                    }
                    self.go(thread, next);
                    tried = Tried::Explored;
                }
                None => {
                    self.leave_in(thread, State::Spoilt);
                    tried = Tried::Explored;
                }
            }
            self.races -= u32::from(races);
        }
        *self.path.signalled() |= self.pop();
        tried
    }

    /// The update of a turn that is left out must be in the graph after all, if a plain read may race with it.
    fn check_idle_races(&mut self, thread: ThreadId, read: EventId, next: NodeId) {
        let is_plain =
            |&it: &EventId| self.graph[it].order == Order::Plain && self.graph.is_foreign(it, thread);
        if self.graph.cells[self.graph[read].cell as usize].reads.iter().any(is_plain) {
            self.expose_update(next);
        }
    }

    /// The same, for the threads that are waiting when a plain read comes.
    fn tell_of_plain_read(&mut self, reader: ThreadId, plain: &Read) {
        for thread in (0..self.threads.len()).filter(|&thread| thread != reader) {
            let (node, cell) = (self.threads[thread].node, plain.piece.cell);
            if matches!(self.threads[thread].state, State::Postponed { .. })
                && matches!(self.tree[node].step, Step::Act(Action::Read(read)) if read.piece.cell == cell)
                && let Some(next) = self.tree.known_child(node, self.graph.final_value(cell))
            {
                self.expose_update(next);
            }
        }
    }

    fn expose_update(&mut self, next: NodeId) {
        if let Some((node, _)) = self.tree.sure_update(next) {
            self.tree.sites.see(self.tree[node].site, Fact::PlainlyRead);
        }
    }

    /// Load buffering: goes on with each value that a write might justify later.
    fn guess(&mut self, reading: &Reading) {
        let Reading { thread, node, guesses, .. } = *reading;
        let mut index = 0;
        while let Some(&(datum, support)) = self.guesses[guesses as usize].values.get(index) {
            // Below an open read, it may be another worker that sees it overtaken.
            if self.halted || !(self.guesses[guesses as usize].overtaken || self.path.is_open()) {
                return;
            }
            index += 1;
            // A thread that has read what was freed goes on as if it had not.
            let next = self.tree.child(node, Datum::from(datum.bits));
            if self.tree.dies(next) {
                continue;
            }
            let event = Event::access(Kind::Read, thread, node, self.tree[node].site, &reading.read.piece);
            let id = self.push(Event { source: NONE, guesses, datum, ..event });
            self.guessed.push((id, support));
            self.open += 1;
            self.go_by(Way::Guess(datum, support), thread, next);
            self.open -= 1;
            self.guessed.pop();
            self.pop();
        }
    }
}
