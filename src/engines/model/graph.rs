//! The execution graph under construction. It grows and shrinks like a stack.
//!
//! An event is *added* with its value and its place in reads-from or coherence order. It is
//! *committed* once everything before it in its thread is, and only then has an [`Effect`] and is
//! shown to the model. The two coincide unless a thread has run ahead of a read.

use smallvec::SmallVec;

use super::{Bits, EventId};
use crate::program::{Fence, Order};

/// An index into the explorer's table of cells, the pieces of memory that are accessed whole.
pub(crate) type CellId = usize;

/// A place in a cell's coherence order: 0 is the initial value, and 1 the first write.
pub(crate) type Position = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Without a source, it reads the initial value.
    Read {
        source: Option<EventId>,
    },
    Write,
    Fence(Fence),
    /// It is `spurious` if the store could have succeeded.
    FailedStoreExclusive {
        spurious: bool,
    },
    /// What an `Op::Spurious` gave.
    Spurious {
        happens: bool,
    },
}

impl Kind {
    /// Whether it happened for no reason, and so cannot go on happening for ever.
    pub(crate) fn is_spurious(self) -> bool {
        matches!(self, Kind::FailedStoreExclusive { spurious: true } | Kind::Spurious { happens: true })
    }
}

/// Where in the program's run an event is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub thread: usize,
    /// It grows along program order.
    pub slot: u32,
    pub pc: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Event<const N: usize> {
    pub site: Site,
    pub kind: Kind,
    /// Of an access.
    pub cell: CellId,
    pub value: u64,
    /// Of a write.
    position: Position,
    pub readers: Bits<N>,
}

/// The events that a value depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Taint<const N: usize> {
    /// Through arithmetic.
    pub direct: Bits<N>,
    /// Those, and the ones that only picked it among others: Arm's pick dependencies.
    pub any: Bits<N>,
}

impl<const N: usize> Taint<N> {
    pub(crate) fn from(events: Bits<N>) -> Self {
        Taint { direct: events, any: events }
    }

    /// As a pick dependency.
    pub(crate) fn picked(self) -> Self {
        Taint { direct: Bits::EMPTY, any: self.any }
    }
}

impl<const N: usize> std::ops::BitOr for Taint<N> {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Taint { direct: self.direct | other.direct, any: self.any | other.any }
    }
}

/// The kind of instruction that made an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomicity {
    Ordinary,
    /// A read-modify-write in one instruction, successful or not.
    Amo,
    /// The same, when it returns nothing.
    AmoWithoutResult,
    Exclusive,
}

/// What the model needs to know of a committed event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effect<const N: usize> {
    pub order: Order,
    pub atomicity: Atomicity,
    /// The events before it in program order. A read-modify-write's read is before its write.
    pub po: Bits<N>,
    /// All pieces of its access, itself among them.
    pub pieces: Bits<N>,
    /// For the write of a read-modify-write, the pieces of its read.
    pub paired: Bits<N>,
    pub address: Taint<N>,
    /// For a write, what its value depends on. For a read, what reaches it through memory: the address
    /// and data of its thread's last write to the cell.
    pub data: Taint<N>,
    /// What the branches before it depend on.
    pub control: Bits<N>,
    /// What the addresses of the accesses before it depend on.
    pub earlier_addresses: Bits<N>,
}

/// The committed events, by what they are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Committed<const N: usize> {
    pub all: Bits<N>,
    pub reads: Bits<N>,
    pub writes: Bits<N>,
    pub fences: Bits<N>,
    pub plain: Bits<N>,
    pub acquires: Bits<N>,
    pub releases: Bits<N>,
    pub seq_cst: Bits<N>,
    /// With or without a result.
    pub amos: Bits<N>,
    pub without_result: Bits<N>,
    pub exclusives: Bits<N>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct History<const N: usize> {
    pub initial: u64,
    /// In coherence order.
    pub writes: SmallVec<[EventId; 4]>,
    pub initial_readers: Bits<N>,
    pub accesses: Bits<N>,
    /// One more than the number of the write that was added last, or 0.
    pub writes_end: EventId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct GraphMark<const N: usize> {
    events: usize,
    committed: Committed<N>,
}

#[derive(Debug)]
pub(crate) struct Graph<const N: usize> {
    pub events: Vec<Event<N>>,
    /// By event. An entry means nothing until its event is committed.
    pub effects: Vec<Effect<N>>,
    pub committed: Committed<N>,
    pub cells: Vec<History<N>>,
    pub threads: Vec<Bits<N>>,
}

impl<const N: usize> Graph<N> {
    pub(crate) fn new(threads: usize, initial: impl Iterator<Item = u64>) -> Self {
        Graph {
            events: Vec::with_capacity(32),
            effects: Vec::with_capacity(32),
            committed: Committed::default(),
            cells: initial.map(|initial| History { initial, ..History::default() }).collect(),
            threads: vec![Bits::EMPTY; threads],
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.events.len() == Bits::<N>::CAPACITY
    }

    /// Adds an event that is no access.
    pub(crate) fn add_marker(&mut self, site: Site, kind: Kind) -> EventId {
        self.push(site, kind, 0, 0)
    }

    pub(crate) fn add_read(&mut self, site: Site, cell: CellId, from: Position) -> EventId {
        let source = self.write_at(cell, from);
        let id = self.push(site, Kind::Read { source }, cell, self.value_at(cell, from));
        self.cells[cell].accesses.insert(id);
        self.readers_mut(cell, source).insert(id);
        id
    }

    /// Adds a write directly after the one at `after`.
    pub(crate) fn add_write(&mut self, site: Site, cell: CellId, value: u64, after: Position) -> EventId {
        let id = self.push(site, Kind::Write, cell, value);
        let history = &mut self.cells[cell];
        history.accesses.insert(id);
        history.writes.insert(after, id);
        history.writes_end = id + 1;
        self.renumber(cell, after);
        id
    }

    #[inline]
    fn push(&mut self, site: Site, kind: Kind, cell: CellId, value: u64) -> EventId {
        let id = self.events.len();
        self.events.push(Event { site, kind, cell, value, position: 0, readers: Bits::EMPTY });
        self.threads[site.thread].insert(id);
        id
    }

    /// Commits `effect.pieces`. The `data` of each may be set afterwards.
    pub(crate) fn commit(&mut self, effect: Effect<N>) {
        let pieces = effect.pieces;
        let mut kind = Kind::Write;
        for piece in pieces.iter() {
            if piece >= self.effects.len() {
                self.effects.resize(piece + 1, effect);
            }
            self.effects[piece] = effect;
            kind = self.events[piece].kind;
        }
        let sets = &mut self.committed;
        sets.all |= pieces;
        match kind {
            Kind::Read { .. } => sets.reads |= pieces,
            Kind::Write => sets.writes |= pieces,
            Kind::Fence(_) => sets.fences |= pieces,
            Kind::FailedStoreExclusive { .. } | Kind::Spurious { .. } => {}
        }
        sets.plain |= pieces.when(effect.order == Order::Plain);
        sets.acquires |= pieces.when(effect.order.acquires());
        sets.releases |= pieces.when(effect.order.releases());
        sets.seq_cst |= pieces.when(effect.order == Order::SeqCst);
        sets.amos |= pieces.when(matches!(effect.atomicity, Atomicity::Amo | Atomicity::AmoWithoutResult));
        sets.without_result |= pieces.when(effect.atomicity == Atomicity::AmoWithoutResult);
        sets.exclusives |= pieces.when(effect.atomicity == Atomicity::Exclusive);
    }

    pub(crate) fn mark(&self) -> GraphMark<N> {
        GraphMark { events: self.events.len(), committed: self.committed }
    }

    pub(crate) fn undo(&mut self, mark: &GraphMark<N>) {
        self.committed = mark.committed;
        for id in (mark.events..self.events.len()).rev() {
            let Event { site, kind, cell, position, .. } = self.events[id];
            self.threads[site.thread].remove(id);
            match kind {
                Kind::Read { source } => {
                    self.cells[cell].accesses.remove(id);
                    self.readers_mut(cell, source).remove(id);
                }
                Kind::Write => {
                    let history = &mut self.cells[cell];
                    history.accesses.remove(id);
                    history.writes.remove(position - 1);
                    history.writes_end = history.writes.iter().max().map_or(0, |last| last + 1);
                    self.renumber(cell, position - 1);
                }
                Kind::Fence(_) | Kind::FailedStoreExclusive { .. } | Kind::Spurious { .. } => {}
            }
        }
        self.events.truncate(mark.events);
    }

    fn renumber(&mut self, cell: CellId, after: Position) {
        for (index, write) in self.cells[cell].writes.iter().enumerate().skip(after) {
            self.events[*write].position = index + 1;
        }
    }

    fn readers_mut(&mut self, cell: CellId, source: Option<EventId>) -> &mut Bits<N> {
        match source {
            Some(write) => &mut self.events[write].readers,
            None => &mut self.cells[cell].initial_readers,
        }
    }
}

/// Questions about reads-from and coherence order.
impl<const N: usize> Graph<N> {
    #[inline]
    pub(crate) fn write_at(&self, cell: CellId, position: Position) -> Option<EventId> {
        position.checked_sub(1).map(|index| self.cells[cell].writes[index])
    }

    #[inline]
    pub(crate) fn value_at(&self, cell: CellId, position: Position) -> u64 {
        self.write_at(cell, position).map_or(self.cells[cell].initial, |write| self.events[write].value)
    }

    #[inline]
    pub(crate) fn last_position(&self, cell: CellId) -> Position {
        self.cells[cell].writes.len()
    }

    pub(crate) fn final_value(&self, cell: CellId) -> u64 {
        self.value_at(cell, self.last_position(cell))
    }

    /// The write that a read saw. It is none for the initial value, and for other events.
    #[inline]
    pub(crate) fn source(&self, event: EventId) -> Option<EventId> {
        match self.events[event].kind {
            Kind::Read { source } => source,
            _ => None,
        }
    }

    /// A write's own position, or that of a read's source.
    #[inline]
    pub(crate) fn position(&self, access: EventId) -> Position {
        self.events[self.source(access).unwrap_or(access)].position
    }

    #[inline]
    pub(crate) fn is_write(&self, event: EventId) -> bool {
        self.events[event].kind == Kind::Write
    }

    /// Whether `write` is a committed update that comes directly after the write that it read.
    pub(crate) fn follows_its_read(&self, write: EventId) -> bool {
        self.committed.all.contains(write)
            && (self.effects[write].paired & self.same_cell(write))
                .first()
                .is_some_and(|read| self.position(read) + 1 == self.position(write))
    }

    #[inline]
    pub(crate) fn same_cell(&self, access: EventId) -> Bits<N> {
        self.cells[self.events[access].cell].accesses
    }

    #[inline]
    pub(crate) fn same_thread(&self, event: EventId) -> Bits<N> {
        self.threads[self.events[event].site.thread]
    }

    /// The furthest position that `view` has written or read in `cell`.
    #[inline]
    pub(crate) fn furthest(&self, cell: CellId, view: Bits<N>) -> Position {
        let seen = |write: &EventId| view.contains(*write) || view.meets(self.events[*write].readers);
        self.cells[cell].writes.iter().rposition(seen).map_or(0, |index| index + 1)
    }

    /// The writes after `position`: the targets of `co` from a write there, and of `fr` from its readers.
    #[inline]
    pub(crate) fn writes_after(&self, cell: CellId, position: Position) -> Bits<N> {
        self.cells[cell].writes[position..].iter().copied().collect()
    }

    /// The writes before `position` and the reads of older values: the sources of `co` and `fr` to it.
    #[inline]
    pub(crate) fn older_than(&self, cell: CellId, position: Position) -> Bits<N> {
        let Some(earlier) = position.checked_sub(1) else { return Bits::EMPTY };
        let history = &self.cells[cell];
        let with_readers = |all, write: &EventId| all | Bits::only(*write) | self.events[*write].readers;
        history.writes[..earlier].iter().fold(history.initial_readers, with_readers)
    }

    /// The last write to the cell of a committed access before it in program order.
    #[inline]
    pub(crate) fn local_write_before(&self, access: EventId) -> Option<EventId> {
        let earlier = self.effects[access].po & self.committed.writes & self.same_cell(access);
        earlier.iter().max_by_key(|write| self.events[*write].position)
    }

    /// The accesses before the fences in `po` that those order before a later read, or later write.
    #[inline]
    pub(crate) fn fenced(&self, po: Bits<N>, reads: Bits<N>, for_write: bool) -> Bits<N> {
        use crate::program::Accesses::{All, Reads, Writes};
        let writes = self.committed.writes;
        (po & self.committed.fences).union_of(|fence| {
            let ordered = match self.events[fence].kind {
                Kind::Fence(Fence::Tso) => reads | writes.when(for_write),
                Kind::Fence(Fence::Barrier { after: Reads, .. }) if for_write => Bits::EMPTY,
                Kind::Fence(Fence::Barrier { after: Writes, .. }) if !for_write => Bits::EMPTY,
                Kind::Fence(Fence::Barrier { before: Reads, .. }) => reads,
                Kind::Fence(Fence::Barrier { before: Writes, .. }) => writes,
                Kind::Fence(Fence::Barrier { before: All, .. }) => self.committed.reads | writes,
                _ => Bits::EMPTY,
            };
            self.effects[fence].po & ordered
        })
    }
}
