//! x86-TSO (Owens, Sarkar and Sewell, TPHOLs 2009): only a write may be overtaken, and only by a read.

use super::global_order::Architecture;
use super::{Bits, EventId, Graph, Traits};

pub(super) struct Tso;

impl<const N: usize> Architecture<N> for Tso {
    const TRAITS: Traits = Traits::IN_ORDER;

    fn preserved(&mut self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        let (sets, po) = (&graph.committed, graph.effects[access].po);
        let is_write = graph.is_write(access);

        let after_reads = po & sets.reads;
        let before_writes = po.when(is_write);
        let mfence = graph.fenced(po, sets.reads, is_write);
        let locked = (po & sets.amos) | po.when(sets.amos.contains(access));

        after_reads | before_writes | mfence | locked
    }

    fn before_later_reads(graph: &Graph<N>, po: Bits<N>) -> Bits<N> {
        let sets = &graph.committed;
        (po & (sets.reads | sets.amos)) | graph.fenced(po, sets.reads, false)
    }
}
