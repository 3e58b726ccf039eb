//! The states in which threads have passed their checkpoints, and when one repeats another.

use super::runner::{Reservation, Value};
use crate::engines::model::{Bits, EventId, Graph, Taint};
use crate::program::Order;

/// One arrival at a checkpoint. `M` says how far the thread had got.
#[derive(Clone, Copy)]
pub(super) struct Visit<M, const N: usize> {
    pub thread: usize,
    pub pc: u32,
    /// If it is live.
    pub reservation: Option<Reservation<N>>,
    pub progress: M,
}

/// It grows and shrinks like a stack.
pub(super) struct History<T, M, const N: usize> {
    /// Each with the start of its values.
    visits: Vec<(Visit<M, N>, usize)>,
    /// The live registers of each visit.
    values: Vec<Value<T, N>>,
}

impl<T, M, const N: usize> Default for History<T, M, N> {
    fn default() -> Self {
        History { visits: Vec::new(), values: Vec::new() }
    }
}

/// How a read was made.
#[derive(Clone, Copy)]
pub(super) struct Reading<const N: usize> {
    pub pieces: Bits<N>,
    pub order: Order,
    pub address: Taint<N>,
}

impl<const N: usize> Reading<N> {
    pub(super) fn committed(graph: &Graph<N>, read: EventId) -> Self {
        let effect = &graph.effects[read];
        Reading { pieces: effect.pieces, order: effect.order, address: effect.address }
    }
}

impl<T: Copy + PartialEq, M: Copy, const N: usize> History<T, M, N> {
    pub(super) fn len(&self) -> usize {
        self.visits.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        if let Some((_, start)) = self.visits.get(len) {
            self.values.truncate(*start);
            self.visits.truncate(len);
        }
    }

    /// Gives the number of the visit.
    pub(super) fn push(&mut self, visit: Visit<M, N>, live: impl Iterator<Item = Value<T, N>>) -> usize {
        self.visits.push((visit, self.values.len()));
        self.values.extend(live);
        self.visits.len() - 1
    }

    pub(super) fn progress(&self, visit: usize) -> M {
        self.visits[visit].0.progress
    }

    fn live(&self, visit: usize) -> &[Value<T, N>] {
        let end = self.visits.get(visit + 1).map_or(self.values.len(), |(_, start)| *start);
        &self.values[self.visits[visit].1..end]
    }

    /// The earlier visits that `now` repeats, the latest first: the thread would go on from each of them
    /// just as from `now`.
    pub(super) fn repeated_by(&self, now: usize) -> impl Iterator<Item = usize> {
        let place = |visit: usize| {
            let Visit { thread, pc, reservation, .. } = self.visits[visit].0;
            (thread, pc, reservation)
        };
        let numbers = |visit: usize| self.live(visit).iter().map(|value| value.number);
        (0..now).rev().filter(move |then| place(*then) == place(now) && numbers(*then).eq(numbers(now)))
    }

    /// Whether going on from `then` would order nothing that going on from `now` does not. A turn that
    /// keeps a value and drops its dependency has changed it. Reading it again has not.
    pub(super) fn keeps_dependencies(
        &self,
        then: usize,
        now: usize,
        graph: &Graph<N>,
        reading: impl Fn(EventId) -> Reading<N>,
    ) -> bool {
        let kept = |old: Bits<N>, new: Bits<N>| {
            (old - new).iter().all(|old| {
                let acquires = !graph.is_write(old) && reading(old).order.acquires();
                acquires || (new & graph.same_cell(old)).iter().any(|new| follows(graph, old, new, &reading))
            })
        };
        let mut pairs = self.live(then).iter().zip(self.live(now));
        pairs.all(|(old, new)| kept(old.taint.direct, new.taint.direct) && kept(old.taint.any, new.taint.any))
    }
}

/// For two accesses of one thread to one cell: whether all that is ordered before `old` is before `new`.
fn follows<const N: usize>(
    graph: &Graph<N>,
    old: EventId,
    new: EventId,
    reading: impl Fn(EventId) -> Reading<N>,
) -> bool {
    if graph.events[new].site.slot < graph.events[old].site.slot {
        return false;
    }
    if graph.is_write(new) {
        return true;
    }
    if graph.position(new) > graph.position(old) {
        return graph.source(new).is_some_and(|write| !graph.same_thread(new).contains(write));
    }
    !graph.is_write(old) && {
        let (old, new) = (reading(old), reading(new));
        let same_size = old.pieces.iter().count() == new.pieces.iter().count();
        same_size && !old.order.releases() && (old.address | new.address) == new.address
    }
}
