//! Armv8: locally-ordered-before, under the names of the Arm Architecture Reference Manual (B2.3), for
//! normal memory at user level.
//!
//! Departures:
//! 1. Where a rule and its pick twin have the same target, they are one line here.
//! 2. Hazard-ordered-before is left out where the second read has one piece: `fr` from the first gives it.
//! 3. It is also left out across an ordinary store to the second read's bytes. The manual has ordered that
//!    since AARCH-24643, and herd7 7.58 does not. Leaving it out can only allow more.
//! 4. A failed compare-and-swap never writes the old value back, which could only forbid more.

use super::dag::store;
use super::global_order::Architecture;
use super::{Bits, EventId, Graph, Kind, Traits};
use crate::program::{Fence, Order};

#[derive(Default)]
pub(super) struct Armv8<const N: usize> {
    /// By access, what is directly locally-ordered-before it.
    lob: Vec<Bits<N>>,
}

impl<const N: usize> Architecture<N> for Armv8<N> {
    const TRAITS: Traits = Traits { load_buffering: true, ..Traits::IN_ORDER };

    fn preserved(&mut self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        let (sets, effect) = (&graph.committed, &graph.effects[access]);
        let lob = local_write_successor(graph, access)
            | dependency_ordered(graph, access)
            | atomic_ordered(graph, access)
            | barrier_ordered(graph, access)
            | instruction_fetch_barrier_ordered(graph, access);
        let lob = lob & (sets.reads | sets.writes);
        store(&mut self.lob, access, lob);

        // pick-lob: a pick dependency that reaches a read through memory, then lob to a write.
        let through_memory =
            |reads: Bits<N>| (reads & sets.reads).union_of(|read| graph.effects[read].data.any);
        if graph.is_write(access) && !(through_memory(effect.po) - lob).is_empty() {
            return lob | through_memory(lob.closure(|earlier| self.lob[earlier]));
        }
        lob
    }

    /// Explicitly-hazard-ordered-before: the earlier reads that overlap any piece of this one's access.
    fn hazards(graph: &Graph<N>, read: EventId) -> Bits<N> {
        let effect = &graph.effects[read];
        if effect.pieces == Bits::only(read) {
            return Bits::EMPTY;
        }
        let sets = &graph.committed;
        let overlapping = effect.po & effect.pieces.union_of(|piece| graph.same_cell(piece));
        let stores = (overlapping & sets.writes) - sets.amos - sets.exclusives;
        (overlapping & sets.reads) - stores.union_of(|store| graph.effects[store].po)
    }

    /// Of bob.
    fn before_later_reads(graph: &Graph<N>, po: Bits<N>) -> Bits<N> {
        graph.fenced(po, graph.committed.reads - graph.committed.without_result, false)
            | (po & acquires(graph))
    }

    /// Of aob.
    fn before_forwarded_read(graph: &Graph<N>, write: EventId, acquires: bool) -> Bits<N> {
        graph.effects[write].paired.when(acquires)
    }
}

fn local_write_successor<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    let effect = &graph.effects[access];
    (effect.po & effect.pieces.union_of(|piece| graph.same_cell(piece))).when(graph.is_write(access))
}

/// dob and pob.
fn dependency_ordered<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    let effect = &graph.effects[access];
    if graph.is_write(access) {
        return effect.address.any | effect.data.any | effect.control | effect.earlier_addresses;
    }
    let local_read_successor = graph.local_write_before(access).map_or(Bits::EMPTY, |write| {
        // What an AMO computes from its own read is no data dependency.
        let within_instruction = graph.effects[write].paired.when(graph.committed.amos.contains(write));
        effect.data.direct - within_instruction
    });
    effect.address.direct | local_read_successor
}

/// aob.
fn atomic_ordered<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    let acquires_own_update = match acquires(graph).contains(access) {
        true => graph.local_write_before(access).map_or(Bits::EMPTY, |write| graph.effects[write].paired),
        false => Bits::EMPTY,
    };
    graph.effects[access].paired | acquires_own_update
}

/// bob.
fn barrier_ordered<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    let (sets, effect) = (&graph.committed, &graph.effects[access]);
    let (po, acquires, releases) = (effect.po, acquires(graph), sets.releases & sets.writes);

    let dmb = graph.fenced(po, sets.reads - sets.without_result, graph.is_write(access));
    let acquire_release_amo = po & releases & sets.acquires & (sets.amos - sets.without_result);
    let release_then_acquire =
        (po & releases).when(acquires.contains(access) && effect.order != Order::AcquirePc);
    let after_acquire = po & acquires;
    let before_release = po.when(releases.contains(access));

    dmb | acquire_release_amo | release_then_acquire | after_acquire | before_release
}

/// IFB-ob: a control dependency, or an address dependency to any access, and then an `isb`.
fn instruction_fetch_barrier_ordered<const N: usize>(graph: &Graph<N>, access: EventId) -> Bits<N> {
    (graph.effects[access].po & graph.committed.fences)
        .filter(|fence| graph.events[fence].kind == Kind::Fence(Fence::Isb))
        .union_of(|isb| graph.effects[isb].control | graph.effects[isb].earlier_addresses)
}

/// The reads with Acquire or AcquirePC semantics.
fn acquires<const N: usize>(graph: &Graph<N>) -> Bits<N> {
    (graph.committed.acquires & graph.committed.reads) - graph.committed.without_result
}
