//! The execution under construction. It grows and shrinks like a stack.

use super::sites::Site;
use super::tree::NodeId;
use crate::engines::cpu::{CellId, Datum, Piece, ThreadId, View};
use crate::program::Order;

/// An index into [`Graph::events`]. The first are the cells' initial values, and one that comes before all.
pub(super) type EventId = u32;
/// It is above every event.
pub(super) const NONE: EventId = EventId::MAX;

/// A place in a cell's coherence order. 0 is the initial value.
pub(super) type Position = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Initial,
    Read,
    Write,
    Fence,
    Spawn,
    Join,
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub kind: Kind,
    pub thread: u8,
    pub order: Order,
    /// Its access has other pieces, and one of them is the event before it in its thread.
    pub is_part: bool,
    pub continues: bool,
    /// Of a write: it is an update, so nothing may come between it and the write before.
    pub glued: bool,
    /// Of a read: there is a write that it might have waited for.
    pub signalled: bool,
    /// How many events its thread has before it.
    pub index: u32,
    pub node: NodeId,
    pub site: Site,
    pub cell: CellId,
    pub datum: Datum,
    pub before: View,
    /// What a read sees, which a guess does not know yet; the read of an update; or the end that a join follows.
    pub source: EventId,
    /// Of a write.
    pub position: u32,
    /// A write's last reader, and the reader before a read.
    pub readers: EventId,
    /// Of a read: where the search collects values that it might guess.
    pub guesses: u32,
    /// Its thread's last release fence so far.
    pub fence: EventId,
}

impl Event {
    #[inline]
    pub(super) fn new(kind: Kind, thread: ThreadId, node: NodeId) -> Event {
        Event {
            kind,
            thread: thread as u8,
            order: Order::Relaxed,
            is_part: false,
            continues: false,
            glued: false,
            signalled: false,
            index: 0,
            node,
            site: Site::default(),
            cell: CellId::MAX,
            datum: Datum::default(),
            before: View::EMPTY,
            source: NONE,
            position: 0,
            readers: NONE,
            guesses: 0,
            fence: NONE,
        }
    }

    #[inline]
    pub(super) fn access(kind: Kind, thread: ThreadId, node: NodeId, site: Site, piece: &Piece) -> Event {
        let Piece { cell, order, before, continues, is_part, .. } = *piece;
        Event {
            cell,
            order,
            before,
            site,
            is_part,
            continues: continues && is_part,
            ..Event::new(kind, thread, node)
        }
    }

    #[inline]
    pub(super) fn thread(&self) -> ThreadId {
        self.thread.into()
    }
}

#[derive(Debug, Default)]
pub(super) struct History {
    /// In coherence order, from the initial value on.
    pub writes: Vec<EventId>,
    pub reads: Vec<EventId>,
    /// How many of those accesses are plain.
    pub plain: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Strand {
    pub events: Vec<EventId>,
    /// By ordinal. A join is among the reads, and a spawn among the writes.
    pub reads: Vec<EventId>,
    pub writes: Vec<EventId>,
    /// The event that creates it.
    pub spawn: EventId,
}

/// For each thread, how many of its events come before something.
#[derive(Clone, Copy)]
pub(super) enum Clock {
    /// By program order and reads-from.
    Causal,
    /// In a language: by happens-before, and what happens before a read that acquires a write.
    Happens,
    Released,
}

pub(super) struct Graph {
    pub events: Vec<Event>,
    pub cells: Vec<History>,
    pub threads: Vec<Strand>,
    clocks: Vec<u32>,
    /// The length of one clock, and of all that an event has.
    lanes: usize,
    stride: usize,
}

impl std::ops::Index<EventId> for Graph {
    type Output = Event;

    #[inline]
    fn index(&self, event: EventId) -> &Event {
        &self.events[event as usize]
    }
}

impl std::ops::IndexMut<EventId> for Graph {
    #[inline]
    fn index_mut(&mut self, event: EventId) -> &mut Event {
        &mut self.events[event as usize]
    }
}

/// Clocks are copied and joined so many lanes at a time.
const LANES: usize = 4;

impl Graph {
    pub(super) fn new(threads: usize, initial: Vec<Datum>, is_language: bool) -> Graph {
        let lanes = threads.next_multiple_of(LANES);
        let cells = (0..initial.len() as EventId)
            .map(|id| History { writes: vec![id], ..History::default() })
            .collect();
        let strand = Strand { spawn: initial.len() as EventId, ..Strand::default() };
        let first = |(datum, cell)| Event { datum, cell, ..Event::new(Kind::Initial, 0, NodeId::NONE) };
        let events: Vec<Event> = initial.into_iter().chain([Datum::default()]).zip(0..).map(first).collect();
        let stride = lanes * if is_language { 3 } else { 1 };
        Graph {
            clocks: vec![0; events.len() * stride],
            events,
            cells,
            threads: vec![strand; threads],
            lanes,
            stride,
        }
    }

    #[inline]
    pub(super) fn next_id(&self) -> EventId {
        self.events.len() as EventId
    }

    /// A thread's last event, or the one that created it.
    #[inline]
    pub(super) fn last(&self, thread: ThreadId) -> EventId {
        let strand = &self.threads[thread];
        strand.events.last().copied().unwrap_or(strand.spawn)
    }

    /// Adds an event with the clocks of the one before it. A write goes to its `position`.
    #[inline]
    pub(super) fn push(&mut self, mut event: Event) -> EventId {
        let (id, thread, last) = (self.next_id(), event.thread(), self.last(event.thread()));
        let strand = &mut self.threads[thread];
        event.index = strand.events.len() as u32;
        event.fence = if event.index == 0 { NONE } else { self.events[last as usize].fence };
        strand.events.push(id);
        match event.kind {
            Kind::Read | Kind::Join => strand.reads.push(id),
            Kind::Write | Kind::Spawn => strand.writes.push(id),
            _ => {}
        }
        self.events.push(event);

        let (from, to) = (last as usize * self.stride, id as usize * self.stride);
        if self.clocks.len() < to + self.stride {
            self.clocks.resize(to + 16 * self.stride, 0);
        }
        let (old, new) = self.clocks.split_at_mut(to);
        let pairs =
            new[..self.stride].as_chunks_mut::<LANES>().0.iter_mut().zip(old[from..].as_chunks::<LANES>().0);
        pairs.for_each(|(new, old)| *new = *old);
        new[thread] = event.index + 1;
        if self.stride > self.lanes {
            new[self.lanes + thread] = event.index + 1;
        }
        if let Kind::Read | Kind::Write = event.kind {
            let history = &mut self.cells[event.cell as usize];
            history.plain += u32::from(event.order == Order::Plain);
            if event.kind == Kind::Write {
                history.writes.insert(event.position as usize, id);
                self.renumber(event.cell, event.position as usize + 1);
                return id;
            }
            history.reads.push(id);
        }
        if event.source != NONE {
            if event.kind == Kind::Read {
                self.link(id, event.source);
            }
            self.join(id, Clock::Causal, event.source, Clock::Causal);
        }
        id
    }

    /// Takes the last event away again, and says whether it was signalled.
    #[inline]
    pub(super) fn pop(&mut self) -> bool {
        let id = self.next_id() - 1;
        let Event { kind, cell, position, source, order, signalled, thread, .. } = self[id];
        let strand = &mut self.threads[usize::from(thread)];
        strand.events.pop();
        match kind {
            Kind::Read | Kind::Join => _ = strand.reads.pop(),
            Kind::Write | Kind::Spawn => _ = strand.writes.pop(),
            _ => {}
        }
        if let Kind::Read | Kind::Write = kind {
            let history = &mut self.cells[cell as usize];
            history.plain -= u32::from(order == Order::Plain);
            if kind == Kind::Write {
                history.writes.remove(position as usize);
                self.renumber(cell, position as usize);
            } else {
                history.reads.pop();
                if source != NONE {
                    self.unlink(id);
                }
            }
        }
        self.events.pop();
        signalled
    }

    #[inline]
    fn renumber(&mut self, cell: CellId, from: Position) {
        for (position, &write) in self.cells[cell as usize].writes.iter().enumerate().skip(from) {
            self.events[write as usize].position = position as u32;
        }
    }

    #[inline]
    pub(super) fn link(&mut self, read: EventId, write: EventId) {
        (self[read].source, self[read].readers) = (write, self[write].readers);
        self[write].readers = read;
    }

    /// For the read that was linked to its write last.
    #[inline]
    pub(super) fn unlink(&mut self, read: EventId) {
        let write = std::mem::replace(&mut self[read].source, NONE);
        self[write].readers = self[read].readers;
    }

    #[inline]
    pub(super) fn readers(&self, write: EventId) -> impl Iterator<Item = EventId> + '_ {
        let after = |&event: &EventId| Some(self[event].readers).filter(|&next| next != NONE);
        std::iter::successors(after(&write), after)
    }

    #[inline]
    pub(super) fn writes(&self, cell: CellId) -> &[EventId] {
        &self.cells[cell as usize].writes
    }

    pub(super) fn final_value(&self, cell: CellId) -> Datum {
        let writes = self.writes(cell);
        self[writes[writes.len() - 1]].datum
    }

    /// A write's own position, or that of a read's source. A guess has none.
    #[inline]
    pub(super) fn position(&self, access: EventId) -> Option<Position> {
        let write = if self[access].kind == Kind::Read { self[access].source } else { access };
        (write != NONE).then(|| self[write].position as usize)
    }

    #[inline]
    pub(super) fn clock(&self, event: EventId, clock: Clock) -> &[u32] {
        &self.clocks[event as usize * self.stride + clock as usize * self.lanes..][..self.lanes]
    }

    pub(super) fn clear(&mut self, event: EventId, clock: Clock) {
        self.clocks[event as usize * self.stride + clock as usize * self.lanes..][..self.lanes].fill(0);
    }

    /// Adds to a clock of the last event one that is stored before it.
    #[inline]
    pub(super) fn join(&mut self, event: EventId, clock: Clock, earlier: EventId, other: Clock) {
        let at = |event: EventId, clock: Clock| event as usize * self.stride + clock as usize * self.lanes;
        let (to, from) = (at(event, clock), at(earlier, other));
        let (old, new) = self.clocks.split_at_mut(to);
        for (new, old) in
            new[..self.lanes].as_chunks_mut::<LANES>().0.iter_mut().zip(old[from..].as_chunks::<LANES>().0)
        {
            *new = std::array::from_fn(|lane| new[lane].max(old[lane]));
        }
    }

    #[inline]
    pub(super) fn covers(&self, clock: &[u32], event: EventId) -> bool {
        clock[self[event].thread()] > self[event].index
    }

    /// Whether `event` is of a thread, and not of this one.
    #[inline]
    pub(super) fn is_foreign(&self, event: EventId, thread: ThreadId) -> bool {
        self[event].thread() != thread && self[event].kind != Kind::Initial
    }
}
