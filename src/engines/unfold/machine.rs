//! What x86-TSO, Armv8 and RVWMO ask of a graph: no cycle of `rfe`, `co`, `fr` and preserved program order.
//!
//! The last is in each event's view. A new access that sees or follows the latest write has no edge out of it.
//! Otherwise one search backwards from it finds the latest write that it cannot go before.

use std::ops::Range;

use super::graph::{EventId, Graph, Kind, NONE, Position};
use crate::engines::cpu::{CellId, FIRST_WRITE, ThreadId, View, World};
use crate::program::Order;

/// The edges to follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edges {
    All,
    /// Preserved program order and reads-from: those along which a value can travel.
    Dependencies,
}

/// The events that come before something.
#[derive(Default)]
pub(super) struct Ancestors {
    /// By event, the last search that found it.
    found: Vec<u64>,
    search: u64,
    waiting: Vec<EventId>,
    /// By thread: those of its reads and of its writes that some view has had.
    covered: Vec<[Covered; 2]>,
}

/// A set of ordinals. Most views are of all events up to some point, or all but a few.
#[derive(Default)]
struct Covered {
    /// It has all that are below this.
    prefix: usize,
    /// A bit for each of the others.
    words: Vec<u64>,
}

impl Covered {
    /// Adds these, and shows `each` those that are new.
    #[inline]
    fn extend(&mut self, ordinals: Range<usize>, mut each: impl FnMut(usize)) {
        let (start, end) = (ordinals.start.max(self.prefix), ordinals.end);
        if start >= end {
            return;
        } else if start == self.prefix {
            self.prefix = end;
        }
        if self.words.len() * 64 < end {
            self.words.resize(end.div_ceil(64), 0);
        }
        for index in start / 64..end.div_ceil(64) {
            let from = |ordinal: usize| u64::MAX.unbounded_shl(ordinal.saturating_sub(64 * index) as u32);
            let mut new = from(start) & !from(end) & !self.words[index];
            self.words[index] |= new;
            while new != 0 {
                each(64 * index + new.trailing_zeros() as usize);
                new &= new - 1;
            }
        }
    }
}

impl Ancestors {
    #[inline]
    pub(super) fn contains(&self, event: EventId) -> bool {
        self.found[event as usize] == self.search
    }

    fn begin(&mut self, graph: &Graph) {
        self.search += 1;
        self.found.resize(self.found.len().max(graph.events.len()), 0);
        self.waiting.clear();
        self.covered.resize_with(graph.threads.len(), Default::default);
        for covered in self.covered.as_flattened_mut() {
            covered.prefix = 0;
            covered.words.fill(0);
        }
    }

    #[inline]
    fn add(&mut self, event: EventId) {
        if !self.contains(event) {
            self.found[event as usize] = self.search;
            self.waiting.push(event);
        }
    }

    /// Adds what stays before an access of `thread` within it.
    #[inline]
    fn add_view(&mut self, graph: &Graph, world: &World, thread: ThreadId, view: View, write: bool) {
        let strand = &graph.threads[thread];
        self.add(strand.spawn);
        for (is_write, Range { start, end }) in ordinals(world, view, write) {
            let events = if is_write { &strand.writes } else { &strand.reads };
            // An update that is only being tried has no read yet.
            self.covered[thread][usize::from(is_write)].extend(start..end.min(events.len()), |ordinal| {
                if std::mem::replace(&mut self.found[events[ordinal] as usize], self.search) != self.search {
                    self.waiting.push(events[ordinal]);
                }
            });
        }
    }

    /// Keeps the search from going through a write, and through most of what stays before it in its thread.
    #[inline]
    fn pass_over(&mut self, graph: &Graph, world: &World, write: EventId) {
        self.found[write as usize] = self.search;
        for (is_write, ordinals) in ordinals(world, graph[write].before, true) {
            self.covered[graph[write].thread()][usize::from(is_write)].extend(ordinals, |_| {});
        }
    }

    /// Adds what is directly before one piece.
    #[inline]
    fn add_sources(&mut self, graph: &Graph, world: &World, id: EventId, edges: Edges) {
        let event = &graph[id];
        if !world.model.is_language() && event.kind != Kind::Initial {
            self.add_view(graph, world, event.thread(), event.before, event.kind != Kind::Read);
        }
        let orders = |source| world.model.is_language() || graph.is_foreign(source, event.thread());
        match event.kind {
            Kind::Read | Kind::Join if event.source != NONE && orders(event.source) => self.add(event.source),
            Kind::Write if edges == Edges::All => {
                let older = graph.writes(event.cell)[event.position as usize - 1];
                self.add(older);
                graph.readers(older).for_each(|read| self.add(read));
            }
            _ => {}
        }
    }

    /// Goes on until there is no more, or it has found `wanted`.
    fn spread(&mut self, graph: &Graph, world: &World, edges: Edges, wanted: EventId) {
        while let Some(id) = self.waiting.pop() {
            if wanted != NONE && self.contains(wanted) {
                return;
            }
            self.add_sources(graph, world, id, edges);
            let event = &graph[id];
            if event.is_part && !(world.model.is_language() && event.order == Order::Plain) {
                let (events, index) = (&graph.threads[event.thread()].events, event.index as usize);
                if event.continues {
                    self.add(events[index - 1]);
                }
                events.get(index + 1).filter(|&&next| graph[next].continues).inspect(|&&next| self.add(next));
            }
        }
    }

    /// Finds all that a thread's next write, which has this view, depends on. It may have `seen` one more write.
    pub(super) fn of_write(
        &mut self,
        graph: &Graph,
        world: &World,
        thread: ThreadId,
        view: View,
        seen: Option<EventId>,
    ) {
        self.begin(graph);
        seen.into_iter().for_each(|write| self.add(write));
        self.add_view(graph, world, thread, view, true);
        self.spread(graph, world, Edges::Dependencies, NONE);
    }

    /// The same for one write that stays behind all these views, each of its own thread.
    pub(super) fn of_views(&mut self, graph: &Graph, world: &World, views: &[(ThreadId, View)]) {
        self.begin(graph);
        views.iter().for_each(|&(thread, view)| self.add_view(graph, world, thread, view, true));
        self.spread(graph, world, Edges::Dependencies, NONE);
    }

    /// The position of the last write to `cell` that a thread's next access is behind.
    pub(super) fn floor(
        &mut self,
        graph: &Graph,
        world: &World,
        (thread, cell): (ThreadId, CellId),
        view: View,
        write: bool,
    ) -> Position {
        let (history, is_own) =
            (&graph.cells[cell as usize], |event: &&EventId| !graph.is_foreign(**event, thread));
        let written = history.writes.iter().rposition(|write| is_own(&write)).unwrap_or(0);
        let read = history.reads.iter().rev().filter(is_own).find_map(|&read| graph.position(read));
        let own = written.max(read.unwrap_or(0));
        if own + 1 == history.writes.len() {
            return own;
        }
        self.begin(graph);
        // With no cycle in the graph, nothing before these is behind a later write.
        for &older in history.writes[1..=own].iter().rev().take(graph.threads.len()) {
            self.pass_over(graph, world, older);
        }
        self.add_view(graph, world, thread, view, write);
        self.spread(graph, world, Edges::All, history.writes[history.writes.len() - 1]);
        own + history.writes[own..].iter().rposition(|&write| self.contains(write)).unwrap_or(0)
    }

    /// Whether there is a cycle through this access. In a language, only its cells' own orders count.
    pub(super) fn closes_cycle(&mut self, graph: &Graph, world: &World, access: EventId) -> bool {
        let pieces = pieces(graph, world, access);
        self.begin(graph);
        pieces.iter().for_each(|&piece| self.add_sources(graph, world, piece, Edges::All));
        self.spread(graph, world, Edges::All, access);
        pieces.iter().any(|&piece| self.contains(piece))
    }
}

/// The runs of reads and of writes, each by their own numbers, that stay before an access with this view.
#[inline]
fn ordinals<'w>(
    world: &'w World,
    view: View,
    write: bool,
) -> impl Iterator<Item = (bool, Range<usize>)> + 'w {
    let number = |ordinal: u32| (ordinal % FIRST_WRITE) as usize;
    let runs = world.views.before(view, write).runs().iter();
    runs.map(move |run| (run.start >= FIRST_WRITE, number(run.start)..number(run.end)))
}

/// Whether the piece that was just added, to a graph with no guess, is sure to close no cycle: its access has no
/// edge out of it, or the piece has no edge that the one before it lacks.
pub(super) fn is_harmless(graph: &Graph, world: &World, piece: EventId) -> bool {
    let newer = |piece: EventId| graph.writes(graph[piece].cell).get(graph.position(piece)? + 1).copied();
    let is_one_access = |first: EventId, second: EventId| {
        let (first, second) = (&graph[first], &graph[second]);
        // An initial value has the place of the first thread's first event.
        first.kind != Kind::Initial
            && second.continues
            && (first.thread, first.index + 1) == (second.thread, second.index)
    };
    let pieces = pieces(graph, world, piece);
    let &[.., before, _] = pieces else { return false };
    let is_like_before = || {
        let source = graph[piece].source;
        (graph[source].kind == Kind::Initial || is_one_access(graph[before].source, source))
            && newer(piece)
                .is_none_or(|second| newer(before).is_some_and(|first| is_one_access(first, second)))
    };
    (graph[piece].kind == Kind::Read && is_like_before()) || pieces.iter().all(|&it| newer(it).is_none())
}

/// The events that are one single-copy atomic access with this one.
fn pieces<'g>(graph: &'g Graph, world: &World, access: EventId) -> &'g [EventId] {
    let (events, index) = (&graph.threads[graph[access].thread()].events, graph[access].index as usize);
    if world.model.is_language() && graph[access].order == Order::Plain {
        return &events[index..=index];
    }
    let start = events[..=index].iter().rposition(|&event| !graph[event].continues).unwrap_or(0);
    let more = events[index + 1..].iter().take_while(|&&event| graph[event].continues).count();
    &events[start..=index + more]
}
