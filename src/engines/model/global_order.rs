//! What x86-TSO, Armv8 and RVWMO share: a write reaches all other threads at once, so one order of all
//! accesses explains an execution. That order exists when `rfe ∪ co ∪ fr ∪ ppo` is acyclic, and the
//! architectures differ only in `ppo`, the part of program order that they preserve.
//!
//! Within a thread, `co` and `fr` lead to a later write of the same cell, which all of them preserve.
//! Communication that reaches one piece of an access reaches them all (single-copy atomicity).

use super::dag::Dag;
use super::{Bits, EventId, Graph, Model, Reader, Substitution, Traits};

pub(super) trait Architecture<const N: usize> {
    const TRAITS: Traits;

    /// The accesses before `access` in program order that stay before it.
    fn preserved(&mut self, graph: &Graph<N>, access: EventId) -> Bits<N>;

    /// The accesses in `po` that stay before every later read, dependencies aside.
    fn before_later_reads(graph: &Graph<N>, po: Bits<N>) -> Bits<N>;

    /// The accesses that stay before a read because it sees `write` of its own thread, dependencies
    /// aside. It is all the same to most architectures whether that read `acquires`.
    fn before_forwarded_read(_graph: &Graph<N>, _write: EventId, _acquires: bool) -> Bits<N> {
        Bits::EMPTY
    }

    /// The accesses that stay before every other thread's write that `read` is too early to see, though
    /// they need not stay before `read` itself.
    fn hazards(_graph: &Graph<N>, _read: EventId) -> Bits<N> {
        Bits::EMPTY
    }
}

pub(super) struct GlobalOrder<const N: usize, A> {
    architecture: A,
    order: Dag<N>,
}

impl<const N: usize, A> GlobalOrder<N, A> {
    pub(super) fn new(architecture: A) -> Self {
        GlobalOrder { architecture, order: Dag::default() }
    }
}

impl<const N: usize, A: Architecture<N>> Model<N> for GlobalOrder<N, A> {
    fn traits(&self) -> Traits {
        A::TRAITS
    }

    fn view(&self, po: Bits<N>) -> Bits<N> {
        po
    }

    fn admit(&mut self, graph: &Graph<N>, pieces: Bits<N>) -> bool {
        let accesses = graph.committed.reads | graph.committed.writes;
        if !pieces.meets(accesses) {
            return true;
        }
        let others = accesses - pieces;
        let mut before = pieces.union_of(|piece| communication_to(graph, piece));
        let external = others - pieces.union_of(|piece| graph.same_thread(piece));
        before |= (before & external & graph.committed.reads).union_of(|read| A::hazards(graph, read));
        for piece in pieces.iter() {
            self.order.add(piece, (before | self.architecture.preserved(graph, piece)) & others);
        }
        pieces.iter().all(|piece| {
            let after = communication_from(graph, piece) & others;
            let whole = |targets: Bits<N>| targets.union_of(|target| graph.effects[target].pieces);
            let hazards = if graph.is_write(piece) { Bits::EMPTY } else { A::hazards(graph, piece) };
            self.order.link(Bits::only(piece), whole(after))
                && (hazards.is_empty() || self.order.link(hazards, whole(after & external)))
        })
    }

    /// The read gains an edge from the stand-in, or from what that depends on if it is of its own thread.
    /// That closes no cycle where a path was there before. Another thread's read has one through the write.
    fn can_stand_in(&self, graph: &Graph<N>, substitution: Substitution, reader: Reader<N>) -> bool {
        let Substitution { write, stand_in: Some(stand_in) } = substitution else { return true };
        let (before, may_acquire) = match reader {
            Reader::Foreign => return true,
            Reader::Own(read) => (Bits::only(read), graph.committed.acquires.contains(read)),
            Reader::OwnAfter(po) => {
                (A::before_later_reads(graph, po) | A::before_forwarded_read(graph, write, false), true)
            }
        };
        let before = self.order.up_to(before & (graph.committed.reads | graph.committed.writes));
        if before.contains(stand_in) || !graph.same_thread(write).contains(stand_in) {
            return before.contains(stand_in);
        }
        let [gained, had] =
            [stand_in, write].map(|each| graph.effects[each].address | graph.effects[each].data);
        let forwarded = A::before_forwarded_read(graph, stand_in, may_acquire);
        (((gained.direct - had.direct) | (gained.any - had.any) | forwarded) - before).is_empty()
    }

    fn mark(&self) -> usize {
        self.order.mark()
    }

    fn undo(&mut self, mark: usize) {
        self.order.undo(mark);
    }
}

/// The sources of `rfe`, `co` and `fr` to `access`.
fn communication_to<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    if graph.is_write(access) {
        graph.older_than(graph.events[access].cell, graph.position(access))
    } else {
        graph.source(access).map_or(Bits::EMPTY, Bits::only) - graph.same_thread(access)
    }
}

/// The targets of `rfe`, `co` and `fr` from `access`.
fn communication_from<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    let event = &graph.events[access];
    graph.writes_after(event.cell, graph.position(access)) | (event.readers - graph.same_thread(access))
}
