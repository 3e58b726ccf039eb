//! What RC11 asks of a graph, with clocks. `model/rc11.rs` has the same rules over sets, and their source.
//!
//! Events are added along `sb ∪ rf`, and a new one happens before nothing. So only an access that goes before
//! an existing write can close a cycle, and each axiom gives the latest write that it cannot go before.

use super::graph::{Clock, EventId, Graph, Kind, NONE, Position};
use crate::base::arch::MemoryModel;
use crate::engines::cpu::{CellId, ThreadId};
use crate::program::Order;

/// Works out the clocks of the event that was just added.
#[inline]
pub(super) fn synchronise(graph: &mut Graph, model: MemoryModel, id: EventId) {
    let event = graph[id];
    match event.kind {
        Kind::Read if event.order.acquires() => graph.join(id, Clock::Happens, event.source, Clock::Released),
        Kind::Join => graph.join(id, Clock::Happens, event.source, Clock::Happens),
        Kind::Fence => {
            for index in (0..event.index as usize).rev().take_while(|_| event.order.acquires()) {
                let earlier = graph[graph.threads[event.thread()].events[index]];
                match earlier.kind {
                    Kind::Fence if earlier.order.acquires() => break,
                    Kind::Read if earlier.order != Order::Plain => {
                        graph.join(id, Clock::Happens, earlier.source, Clock::Released);
                    }
                    _ => {}
                }
            }
            if event.order.releases() {
                graph[id].fence = id;
            }
        }
        Kind::Write => {
            graph.clear(id, Clock::Released);
            if event.order == Order::Plain {
                return;
            }
            let earlier = &graph.writes(event.cell)[1..event.position as usize];
            let releases =
                |&&write: &&EventId| graph[write].thread == event.thread && graph[write].order.releases();
            let head = match model {
                _ if event.order.releases() => Some(id),
                MemoryModel::Rc11 => earlier.iter().rfind(releases).copied(),
                _ => None,
            };
            for head in head.into_iter().chain((event.fence != NONE).then_some(event.fence)) {
                graph.join(id, Clock::Released, head, Clock::Happens);
            }
            if event.source != NONE {
                graph.join(id, Clock::Released, graph[event.source].source, Clock::Released);
            }
        }
        _ => {}
    }
}

/// An access that races with the one that was just added.
#[inline]
pub(super) fn race(graph: &Graph, id: EventId) -> Option<EventId> {
    let (event, clock) = (&graph[id], graph.clock(id, Clock::Happens));
    let history = Some(&graph.cells[event.cell as usize]).filter(|history| history.plain > 0)?;
    let reads = if event.kind == Kind::Write { &history.reads[..] } else { &[] };
    let races = |&other: &EventId| {
        !graph.covers(clock, other) && (event.order == Order::Plain || graph[other].order == Order::Plain)
    };
    history.writes[1..].iter().chain(reads).copied().find(races)
}

/// COHERENCE: the position of the last write to `cell` that is among `clock`, or is seen by a read that is.
#[inline]
pub(super) fn seen(graph: &Graph, cell: CellId, clock: &[u32]) -> Position {
    let is_seen = |&write: &EventId| {
        graph.covers(clock, write) || graph.readers(write).any(|it| graph.covers(clock, it))
    };
    graph.writes(cell)[1..].iter().rposition(is_seen).map_or(0, |index| index + 1)
}

/// A prefix of each thread, and how much of that has been looked at.
#[derive(Default)]
struct Frontier {
    ends: Vec<u32>,
    done: Vec<u32>,
}

impl Frontier {
    fn reset(&mut self, threads: usize) {
        for lanes in [&mut self.ends, &mut self.done] {
            lanes.clear();
            lanes.resize(threads, 0);
        }
    }

    #[inline]
    fn include(&mut self, graph: &Graph, event: EventId) {
        self.ends
            .iter_mut()
            .zip(graph.clock(event, Clock::Happens))
            .for_each(|(end, &other)| *end = other.max(*end));
    }

    #[inline]
    fn include_alone(&mut self, graph: &Graph, event: EventId) {
        let end = &mut self.ends[graph[event].thread()];
        *end = (graph[event].index + 1).max(*end);
    }

    /// The events of a thread that are new in it.
    #[inline]
    fn take<'g>(&mut self, graph: &'g Graph, thread: ThreadId) -> &'g [EventId] {
        let start = std::mem::replace(&mut self.done[thread], self.ends[thread]);
        &graph.threads[thread].events[start as usize..self.ends[thread] as usize]
    }
}

/// SC: a search backwards along `psc`.
///
/// ```text
/// scb      = sb ∪ sb|≠loc; hb; sb|≠loc ∪ hb|loc ∪ mo ∪ rb
/// psc_base = ([Esc] ∪ [Fsc]; hb?); scb; ([Esc] ∪ hb?; [Fsc])
/// psc_F    = [Fsc]; (hb ∪ hb; eco; hb); [Fsc]
/// ```
#[derive(Default)]
pub(super) struct Psc {
    /// Every seq_cst event among these has been found.
    found: Frontier,
    /// So has every seq_cst fence among these.
    fences: Frontier,
    /// These happen before a fence that has been found.
    fenced: Frontier,
}

impl Psc {
    /// The position of the last write to `cell` that a thread's next access cannot go before.
    pub(super) fn floor(
        &mut self,
        graph: &Graph,
        thread: ThreadId,
        cell: CellId,
        is_seq_cst: bool,
    ) -> Position {
        for frontier in [&mut self.found, &mut self.fences, &mut self.fenced] {
            frontier.reset(graph.threads.len());
        }
        self.fences.include(graph, graph.last(thread));
        self.spread(graph);
        let behind_fences = seen(graph, cell, &self.fenced.ends);
        if is_seq_cst {
            let next = graph.threads[thread].events.len();
            self.before_access(graph, (thread, next), cell, graph.last(thread));
            self.spread(graph);
        }
        let is_behind = |&write: &EventId| {
            graph.covers(&self.fenced.ends, write)
                || (graph[write].order == Order::SeqCst && graph.covers(&self.found.ends, write))
        };
        behind_fences.max(graph.writes(cell)[1..].iter().rposition(is_behind).map_or(0, |index| index + 1))
    }

    fn spread(&mut self, graph: &Graph) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for thread in 0..graph.threads.len() {
                let is_fence =
                    |&&it: &&EventId| graph[it].kind == Kind::Fence && graph[it].order == Order::SeqCst;
                if let Some(&fence) = self.fences.take(graph, thread).iter().rfind(is_fence) {
                    self.found.include_alone(graph, fence);
                }
                for &id in
                    self.found.take(graph, thread).iter().filter(|&&it| graph[it].order == Order::SeqCst)
                {
                    changed = true;
                    let event = &graph[id];
                    if event.kind == Kind::Fence {
                        self.fenced.include(graph, id);
                        self.fences.include(graph, id);
                    } else {
                        self.before_access(graph, (thread, event.index as usize), event.cell, id);
                        self.older(graph, id, false);
                    }
                }
                let fenced = self.fenced.take(graph, thread);
                for &id in fenced.iter().filter(|&&it| matches!(graph[it].kind, Kind::Read | Kind::Write)) {
                    self.older(graph, id, true);
                    // A release that is the last of its thread here: `hb|loc`.
                    let source = graph[id].source;
                    if graph[id].kind == Kind::Read && graph.is_foreign(source, thread) {
                        self.same_cell(graph, graph[id].cell, id, id);
                    }
                }
                // All but the last are `sb`-before another.
                if !fenced.is_empty() {
                    changed = true;
                    self.found.ends[thread] = self.found.ends[thread].max(self.fenced.ends[thread] - 1);
                }
            }
        }
    }

    /// `event` is `scb`-before one that has been found.
    #[inline]
    fn precedes(&mut self, graph: &Graph, event: EventId) {
        self.fences.include(graph, event);
        if graph[event].order == Order::SeqCst {
            self.found.include_alone(graph, event);
        }
    }

    /// `mo` and `rb` to a write. Before a fence, all of `eco` to any access leads on to other fences.
    #[inline]
    fn older(&mut self, graph: &Graph, access: EventId, is_fenced: bool) {
        let is_write = graph[access].kind == Kind::Write;
        let Some(position) = graph.position(access).filter(|_| is_write || is_fenced) else { return };
        let writes = graph.writes(graph[access].cell);
        if !is_write {
            self.fences.include(graph, writes[position]);
        }
        for &write in writes[..position].iter().rev() {
            for event in graph.readers(write).chain([write]) {
                if is_write { self.precedes(graph, event) } else { self.fences.include(graph, event) }
            }
            // That one's turn has come or will, for the rest.
            if graph.covers(&self.fenced.ends, write) {
                break;
            }
        }
    }

    /// `hb|loc`, from the accesses of `cell` that are `latest` or happen before it.
    fn same_cell(&mut self, graph: &Graph, cell: CellId, latest: EventId, except: EventId) {
        let (history, clock) = (&graph.cells[cell as usize], graph.clock(latest, Clock::Happens));
        for &event in history.writes[1..].iter().chain(&history.reads) {
            if event != except && graph.covers(clock, event) {
                self.precedes(graph, event);
            }
        }
    }

    /// `scb` to the access at this index of a thread, but for `mo` and `rb`. `latest` is it, or else the event before.
    fn before_access(
        &mut self,
        graph: &Graph,
        (thread, index): (ThreadId, usize),
        cell: CellId,
        latest: EventId,
    ) {
        let strand = &graph.threads[thread];
        let earlier = &strand.events[..index];
        self.found.ends[thread] = self.found.ends[thread].max(index as u32);
        self.fences.include(graph, earlier.last().copied().unwrap_or(strand.spawn));
        self.same_cell(graph, cell, latest, strand.events.get(index).copied().unwrap_or(NONE));
        let apart = earlier.iter().copied().rfind(|&event| graph[event].cell != cell).unwrap_or(strand.spawn);
        for (other, &end) in
            graph.clock(apart, Clock::Happens).iter().enumerate().filter(|(_, end)| **end > 0)
        {
            let events = &graph.threads[other].events[..end as usize];
            let last = graph[events[events.len() - 1]].cell;
            let differs = |&event: &EventId| last == CellId::MAX || graph[event].cell != last;
            let end = events[..events.len() - 1].iter().rposition(differs).map_or(0, |index| index + 1);
            self.found.ends[other] = self.found.ends[other].max(end as u32);
        }
    }
}
