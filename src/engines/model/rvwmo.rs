//! RVWMO: preserved program order, numbered as in the RISC-V unprivileged ISA manual.
//!
//! Departures, none of which changes what is allowed:
//! 1. An AMO is a read and then a write. The write stands for the whole as the first access of a rule:
//!    it counts as a load too, has both annotations, and is what the result depends on.
//! 2. Rules 1 and 2 are left out. They order two accesses of one cell, which `co`, `fr` and `rfe`
//!    already do in a coherent execution.

use super::global_order::Architecture;
use super::{Bits, EventId, Graph, Traits};

/// With `TSO` it is RVTSO: every load acquires, every store releases, and an AMO is RCsc.
pub(super) struct Rvwmo<const TSO: bool>;

impl<const N: usize, const TSO: bool> Architecture<N> for Rvwmo<TSO> {
    const TRAITS: Traits =
        Traits { load_buffering: true, results_depend_on_writes: true, ..Traits::IN_ORDER };

    fn preserved(&mut self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        let (sets, effect) = (&graph.committed, &graph.effects[access]);
        let (po, is_store) = (effect.po, graph.is_write(access));
        let atomics = sets.amos | sets.exclusives;
        let rcsc =
            (po & (sets.acquires | sets.releases)).filter(|event| graph.effects[event].order.is_rcsc());
        // An access is one memory operation, however many pieces it has.
        let forwarded_from =
            effect.pieces.union_of(|piece| graph.source(piece).map_or(Bits::EMPTY, Bits::only)) & po;

        // Overlapping addresses
        let r3 = forwarded_from & atomics;
        // Explicit synchronisation
        let r4 = graph.fenced(po, sets.reads | sets.amos, is_store);
        let r5 = po & sets.acquires;
        let r6 = po.when(sets.releases.contains(access));
        let r7 = rcsc.when(effect.order.is_rcsc());
        let r8 = effect.paired;
        // Syntactic dependencies
        let r9 = effect.address.any;
        let r10 = effect.data.any.when(is_store);
        let r11 = effect.control.when(is_store);
        // Pipeline dependencies
        let r12 =
            forwarded_from.union_of(|store| (graph.effects[store].address | graph.effects[store].data).any);
        let r13 = effect.earlier_addresses.when(is_store);

        // Rules 5 to 7, by the annotations that Ztso adds
        let ztso =
            (po & (sets.reads | sets.amos)) | po.when(is_store) | rcsc.when(sets.amos.contains(access));

        r3 | r4 | r5 | r6 | r7 | r8 | r9 | r10 | r11 | r12 | r13 | ztso.when(TSO)
    }

    /// Rules 4 and 5.
    fn before_later_reads(graph: &Graph<N>, po: Bits<N>) -> Bits<N> {
        let sets = &graph.committed;
        graph.fenced(po, sets.reads | sets.amos, false)
            | (po & (sets.acquires | (sets.reads | sets.amos).when(TSO)))
    }

    /// Rule 3.
    fn before_forwarded_read(graph: &Graph<N>, write: EventId, _: bool) -> Bits<N> {
        Bits::only(write) & (graph.committed.amos | graph.committed.exclusives)
    }
}
