//! A write picks its place in coherence order, tells the reads that came too early for it, and may justify a guess.

use super::graph::{Clock, Event, EventId, Kind, NONE, Position};
use super::search::{Guesses, Search, State, Support};
use super::sites::Fact;
use super::tree::NodeId;
use crate::engines::cpu::{Datum, Obstacle, ThreadId, Write};

impl Search<'_, '_> {
    pub(super) fn write(&mut self, thread: ThreadId, write: Write) {
        let (node, cell) = (self.threads[thread].node, write.piece.cell);
        self.signal(thread, node, &write, None);
        let source = write.paired.map_or(NONE, |read| self.graph.threads[thread].reads[read as usize]);
        let latest = self.graph.writes(cell).len() - 1;
        let seen = (source != NONE).then(|| self.graph.position(source)).flatten();
        if let Some(seen) = seen.filter(|&seen| seen < latest)
            && self.graph.writes(cell)[seen + 1..].iter().any(|&it| !self.graph.is_foreign(it, thread))
        {
            let what = "a store between a load-exclusive and a store-exclusive of the same bytes";
            self.cut(thread, Obstacle::Unmodelled(what.to_owned()));
        }
        let (mut floor, mut placed) = (None, false);
        for after in seen.map_or(0..=latest, |seen| seen..=seen).rev() {
            if after < latest {
                if self.graph[self.graph.writes(cell)[after + 1]].glued {
                    continue;
                }
                if after
                    < *floor.get_or_insert_with(|| self.floor(thread, &write.piece, write.piece.order, true))
                {
                    break;
                }
            }
            let event = Event::access(Kind::Write, thread, node, self.tree[node].site, &write.piece);
            let position = after as u32 + 1;
            let id =
                self.push(Event { source, position, datum: write.datum, glued: seen.is_some(), ..event });
            if self.admits(id) {
                placed = true;
                self.placed(thread, id, after);
            }
            self.pop();
            if self.halted {
                return;
            }
        }
        // A read since the update's own may have let others in. They must still be seen to the end.
        if !placed && source != NONE && !write.piece.is_part && source != self.graph.last(thread) {
            self.leave_in(thread, State::Stopped);
        }
    }

    /// Tells the reads of its cell that a write is coming. If its update is just being `tried`, that has the
    /// write that it would see.
    pub(super) fn signal(&mut self, thread: ThreadId, node: NodeId, write: &Write, tried: Option<EventId>) {
        let (cell, buffers) = (write.piece.cell as usize, self.model.has_dependencies());
        if buffers && tried.is_none() {
            self.note_overtaken(thread, write);
        }
        let (last, mut support, mut exposed) = (self.graph.last(thread), None, false);
        for index in 0..self.graph.cells[cell].reads.len() {
            let id = self.graph.cells[cell].reads[index];
            let read = self.graph[id];
            if read.thread() == thread {
                continue;
            }
            let mut is_free = !self.graph.covers(self.graph.clock(last, Clock::Causal), id);
            if buffers && !self.tree.sites.has(read.site, Fact::Overtaken) {
                self.tree.sites.deny(read.site, Fact::Overtaken);
            } else if buffers {
                let support = *support.get_or_insert_with(|| self.support(thread, write, tried));
                if !self.ancestors.contains(id) {
                    // Unless the write comes after the read, waiting for it gives the same execution.
                    let is_cycle = tried.into_iter().chain([last]).any(|it| self.may_follow(it, id));
                    is_free = true;
                    let value = if write.datum.life.is_freed() {
                        Datum { bits: read.datum.bits, ..write.datum }
                    } else {
                        write.datum
                    };
                    if is_cycle {
                        self.suggest(id, value, support);
                    }
                }
            }
            self.graph[id].signalled |= is_free;
            exposed |= is_free;
        }
        if exposed {
            self.tree.sites.see(self.tree[node].site, Fact::Exposed);
        }
    }

    /// Whether program order and reads-from may lead from a read to an event. A clock stops at each guess, so that
    /// counts if its source came after the read, or is still to come.
    fn may_follow(&self, event: EventId, read: EventId) -> bool {
        let clock = self.graph.clock(event, Clock::Causal);
        let guesses = self.guessed.iter().map(|&(guess, _)| guess);
        let mut links = guesses.filter(|&guess| self.graph[guess].source > read).chain([read]);
        links.any(|link| self.graph.covers(clock, link))
    }

    /// Finds the ancestors of a thread's next write, and gives the guesses that it is worked out from.
    fn support(&mut self, thread: ThreadId, write: &Write, tried: Option<EventId>) -> Support {
        self.ancestors.of_write(&self.graph, &self.tree.world, thread, write.piece.before, tried);
        let guesses = self.guessed.iter().zip(0..Support::BITS);
        let used = guesses.filter(|((guess, _), _)| self.ancestors.contains(*guess));
        used.fold(0, |all, ((_, support), bit)| all | support | 1 << bit)
    }

    /// Gives a read a value to guess, unless that was worked out from its own guess.
    fn suggest(&mut self, read: EventId, value: Datum, support: Support) {
        let Guesses { values, earlier, .. } = &mut self.guesses[self.graph[read].guesses as usize];
        let bit = Support::unbounded_shl(1, *earlier as u32);
        if support & bit != 0 && self.guessed.get(*earlier).is_some_and(|&(guess, _)| guess == read) {
            return;
        }
        let support = support & bit.wrapping_sub(1);
        if !values.iter().any(|&(known, needs)| known == value && needs & !support == 0) {
            values.push((value, support));
        }
    }

    fn note_overtaken(&mut self, thread: ThreadId, write: &Write) {
        let reads = &self.graph.threads[thread].reads;
        for ordinal in self.tree.world.views.before(write.piece.before, true).gaps(reads.len() as u32) {
            let read = &self.graph[reads[ordinal as usize]];
            if read.kind == Kind::Read {
                self.guesses[read.guesses as usize].overtaken = true;
                self.tree.sites.see(read.site, Fact::Overtaken);
            }
        }
    }

    /// Goes on from a write that has just been put after this position.
    #[inline]
    fn placed(&mut self, thread: ThreadId, id: EventId, after: Position) {
        let writes = self.graph.writes(self.graph[id].cell);
        let (older, newer) = (writes[after], writes.get(after + 2).copied());
        let is_own = |&it: &EventId| !self.graph.is_foreign(it, thread);
        if self.graph.is_foreign(older, thread) && writes[1..after].iter().any(is_own) {
            let fact = if self.graph[id].glued { Fact::Parted } else { Fact::Interrupted };
            self.tree.see_needed(self.graph[id].site, fact);
        }
        if let Some(newer) = newer {
            self.tree.see_needed(self.graph[newer].site, Fact::Interrupted);
        }
        let races = self.check_race(id);
        if self.halted {
        } else if self.graph[older].datum.life.is_freed()
            || (newer.is_some() && self.graph[id].datum.life.is_freed())
        {
            self.leave_in(thread, State::Spoilt);
        } else {
            let next = self.tree.next(self.graph[id].node);
            self.justify(thread, id, next, 0);
        }
        self.races -= u32::from(races);
    }

    /// Lets each guess from this one on see the write or not, and goes on from `next`.
    #[inline]
    fn justify(&mut self, thread: ThreadId, write: EventId, next: NodeId, first: usize) {
        for index in (first..self.guessed.len()).take(if self.open == 0 { 0 } else { usize::MAX }) {
            let (read, _) = self.guessed[index];
            let Some(update) = self.fits(read, write) else { continue };
            self.graph.link(read, write);
            self.open -= 1;
            if !self.ancestors.closes_cycle(&self.graph, &self.tree.world, read) {
                self.tree.see_needed(self.graph[write].site, Fact::Witnessed);
                update.into_iter().for_each(|update| self.graph[update].glued = true);
                self.justify(thread, write, next, index + 1);
                update.into_iter().for_each(|update| self.graph[update].glued = false);
            }
            self.open += 1;
            self.graph.unlink(read);
            if self.halted {
                return;
            }
        }
        self.go(thread, next);
    }

    /// Whether a guess may see `write`, as far as its own cell goes. If so, it gives the guess's update.
    fn fits(&self, guess: EventId, write: EventId) -> Option<Option<EventId>> {
        let (graph, read, written) = (&self.graph, &self.graph[guess], &self.graph[write]);
        let is_same = written.datum.serves_for(read.datum);
        if read.source != NONE || read.cell != written.cell || read.thread == written.thread || !is_same {
            return None;
        }
        // Without a cycle, waiting for the write gives the same execution.
        if !self.may_follow(write, guess) {
            return None;
        }
        let (history, position, mut update) =
            (&graph.cells[read.cell as usize], written.position as usize, None);
        for &id in
            history.writes[1..].iter().chain(&history.reads).filter(|&&id| graph[id].thread == read.thread)
        {
            let Some(other) = graph.position(id) else { continue };
            let is_update = graph[id].kind == Kind::Write && graph[id].source == guess;
            let fits = match graph[id].index < read.index {
                true => other <= position,
                false => other >= position && (!is_update || other == position + 1),
            };
            if !fits {
                return None;
            }
            update = update.or(is_update.then_some(id));
        }
        Some(update)
    }
}
