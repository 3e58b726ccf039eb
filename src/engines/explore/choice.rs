//! The options that keep each cell coherent and each read-modify-write atomic, and taking one of them.

use super::machine::{Guess, Machine, Slot, Status};
use super::pause::{Choice, Pause, Question, Read, Updates};
use crate::engines::model::{Bits, CellId, EventId, Position, Site};

impl<const N: usize> Machine<'_, N> {
    pub(super) fn source_choice(&self, read: Read) -> Choice {
        let Read { site, cell, .. } = read;
        let (before, after) = self.neighbours(site, cell);
        let limit = |next| self.graph.position(next) + usize::from(!self.graph.is_write(next));
        let end = after.iter().map(limit).min().unwrap_or(self.graph.last_position(cell) + 1);
        let mut options = self.graph.furthest(cell, before)..end;
        let mut may_be_to_come = true;
        if let Some(low) = self.low_half(site, cell) {
            let only = match self.graph.source(low) {
                Some(write) => self.high_half(write).map(|write| self.graph.position(write)),
                None => Some(0),
            };
            options = only.filter(|only| options.contains(only)).map_or(0..0, |only| only..only + 1);
            may_be_to_come = only.is_none();
        }
        while !options.is_empty() && !self.may_read(&read, options.start) {
            options.start += 1;
        }
        while !options.is_empty() && !self.may_read(&read, options.end - 1) {
            options.end -= 1;
        }

        let later = options.end.max(options.start);
        let is_ahead = self.threads[site.thread].status != Status::Running;
        let may_wait =
            self.others_may_write(site.thread, cell) || is_ahead && self.may_write(site.thread, cell);
        Choice {
            question: Question::Source { read, later },
            options: options.start..later + usize::from(may_wait && may_be_to_come),
        }
    }

    /// The write of a read-modify-write is `atomic`: it has only one place, if its read is there.
    pub(super) fn place_choice(&self, site: Site, cell: CellId, value: u64, atomic: bool) -> Choice {
        let (before, after) = self.neighbours(site, cell);
        let mut start = self.graph.furthest(cell, before);
        // Of identical threads that begin with a write, the first's is first in coherence order.
        if let (0, Some(twin)) = (site.slot, self.plan.threads[site.thread].twin)
            && let Slot::Event(write) = self.slot(twin, 0)
        {
            start = start.max(self.graph.position(write));
        }
        let end = after
            .iter()
            .map(|next| self.graph.position(next))
            .min()
            .unwrap_or(self.graph.last_position(cell) + 1);
        let mut end = if atomic { end.min(start + 1) } else { end };
        if let Some(low) = self.low_half(site, cell) {
            let earlier = &self.graph.cells[cell - 1].writes[..self.graph.position(low) - 1];
            let only = earlier.iter().filter(|write| self.high_half(**write).is_some()).count();
            (start, end) = (start.max(only), end.min(only + 1));
        }
        Choice { question: Question::Place { site, cell, value }, options: start..end }
    }

    /// The event that an access at `site` goes along with, if `cell` is the high one of a [pair](super::pairs).
    #[inline]
    fn low_half(&self, site: Site, cell: CellId) -> Option<EventId> {
        self.plan.pairs.follows(cell).then(|| self.event_at(site.thread, site.slot - 1))?
    }

    /// The other half of a write to the low cell of a pair, once it is there.
    fn high_half(&self, write: EventId) -> Option<EventId> {
        let site = self.graph.events[write].site;
        self.event_at(site.thread, site.slot + 1)
    }

    fn event_at(&self, thread: usize, slot: u32) -> Option<EventId> {
        if let Slot::Event(event) = self.slot(thread, slot) { Some(event) } else { None }
    }

    /// The events that an access at `site` must follow in coherence order, and those it must precede.
    #[inline]
    fn neighbours(&self, site: Site, cell: CellId) -> (Bits<N>, Bits<N>) {
        let ahead = self.uncommitted(site.thread) & self.graph.cells[cell].accesses;
        let after = ahead.filter(|event| self.graph.events[event].site.slot > site.slot);
        (self.model.view(self.threads[site.thread].po) | (ahead - after), after)
    }

    fn may_read(&self, read: &Read, position: Position) -> bool {
        let write = self.graph.write_at(read.cell, position);
        if read.seen.is_some_and(|seen| write.is_none_or(|write| write < seen)) {
            return false;
        }
        let value = self.graph.value_at(read.cell, position);
        let updates = read.updates == Updates::Always || read.updates == Updates::OnValue(value);
        self.guess_at(read.site).is_none_or(|guess| guess == value)
            && !(updates && self.splits_update(read.site.thread, read.cell, position))
    }

    pub(super) fn guess_at(&self, site: Site) -> Option<u64> {
        self.progress
            .guess
            .filter(|guess| (guess.thread, guess.slot) == (site.thread, site.slot))
            .map(|guess| guess.value)
    }

    /// Whether a write by `thread` after `position` would come between the halves of another's update.
    #[inline]
    fn splits_update(&self, thread: usize, cell: CellId, position: Position) -> bool {
        let graph = &self.graph;
        let later = &graph.cells[cell].writes[position..];
        let Some(owner) = later.first().map(|next| graph.same_thread(*next)) else { return false };
        owner != graph.threads[thread]
            && later.iter().take_while(|write| owner.contains(**write)).any(|&write| {
                graph.committed.all.contains(write)
                    && (graph.effects[write].paired & graph.same_cell(write))
                        .first()
                        .is_some_and(|read| graph.position(read) <= position)
            })
    }

    pub(super) fn answer(&mut self, question: &Question, option: usize) -> Result<(), Pause> {
        self.tick()?;
        match *question {
            Question::Source { read: Read { site, cell, .. }, later } if option == later => {
                self.postpone(site, Slot::Postponed { cell, seen: self.graph.events.len() });
            }
            Question::Source { read, .. } => {
                if !self.may_read(&read, option) {
                    return Err(Pause::Dead);
                }
                self.make_room()?;
                let event = self.graph.add_read(read.site, read.cell, option);
                self.set_slot(read.site.thread, read.site.slot, Slot::Event(event));
            }
            Question::Place { site, cell, value } => {
                if self.splits_update(site.thread, cell, option) || self.outdates_a_wait(cell, option, value)
                {
                    return Err(Pause::Dead);
                }
                self.make_room()?;
                let event = self.graph.add_write(site, cell, value, option);
                self.set_slot(site.thread, site.slot, Slot::Event(event));
            }
            Question::Either { thread, slot } => self.set_slot(thread, slot, Slot::Chosen(option == 1)),
            Question::AfterIdleTurn { thread, since } if option == Question::PARK => self.park(thread, since),
            Question::AfterIdleTurn { thread, since } => self.go_on(thread, since)?,
            Question::Guess => {
                let values = self.plan.guesses();
                let (thread, value) = (option / values.len(), values[option % values.len()]);
                if self.wanted_from(thread).is_none() {
                    return Err(Pause::Dead);
                }
                self.progress.guess = Some(Guess { thread, slot: self.threads[thread].cursor.slot, value });
            }
        }
        Ok(())
    }

    /// If one of some identical threads reads a write that is there, it can as well be the first of them.
    /// So where that one does not, neither do those that it holds back.
    fn postpone(&mut self, site: Site, postponed: Slot) {
        self.set_slot(site.thread, site.slot, postponed);
        let mut last = site.thread;
        for thread in (site.thread + 1..self.plan.threads.len()).filter(|_| site.slot == 0) {
            if self.plan.threads[thread].twin == Some(last) && self.held_back(thread) {
                self.set_slot(thread, site.slot, postponed);
                last = thread;
            }
        }
    }
}
