//! The machine's graph, as an [`Execution`].

use super::machine::Machine;
use crate::engines::model::Kind;
use crate::program::execution::{Action, Event, EventIndex, Execution};

impl<const N: usize> Machine<'_, N> {
    /// A complete execution, and the index in it of each of the graph's events.
    pub(super) fn execution(&self) -> (Execution, Vec<EventIndex>) {
        let graph = &self.graph;
        let mut order: Vec<_> = (0..graph.events.len()).collect();
        order.sort_by_key(|id| {
            let site = graph.events[*id].site;
            (site.thread, graph.effects[*id].po.iter().count(), site.slot)
        });
        let mut indices = vec![0; order.len()];
        for (index, id) in order.iter().enumerate() {
            indices[*id] = index;
        }
        let event = |id: usize| {
            let event = &graph.events[id];
            let (cell, value) = (|| self.plan.memory.cells[event.cell], event.value);
            let action = match event.kind {
                Kind::Read { source } => {
                    Action::Read { cell: cell(), value, from: source.map(|write| indices[write]) }
                }
                Kind::Write => Action::Write { cell: cell(), value, position: graph.position(id) },
                Kind::Fence(_) => Action::Fence,
                Kind::FailedStoreExclusive { .. } => Action::FailedStoreExclusive,
                Kind::Spurious { happens } => Action::Spurious { happens },
            };
            Event { thread: event.site.thread, pc: event.site.pc, action }
        };
        (Execution { events: order.into_iter().map(event).collect() }, indices)
    }
}
