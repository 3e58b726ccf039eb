//! Sequential consistency: all of program order is preserved.

use super::global_order::Architecture;
use super::{Bits, EventId, Graph, Traits};

pub(super) struct Sc;

impl<const N: usize> Architecture<N> for Sc {
    const TRAITS: Traits = Traits::IN_ORDER;

    fn preserved(&mut self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        graph.effects[access].po
    }

    fn before_later_reads(_: &Graph<N>, po: Bits<N>) -> Bits<N> {
        po
    }
}
