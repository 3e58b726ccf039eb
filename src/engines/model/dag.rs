//! A relation that must stay acyclic, kept edge by edge.

use super::{Bits, EventId};

#[derive(Debug, Default)]
pub(super) struct Dag<const N: usize> {
    predecessors: Vec<Bits<N>>,
    trail: Vec<(EventId, Bits<N>)>,
}

impl<const N: usize> Dag<N> {
    /// Adds a node that nothing follows yet, which cannot close a cycle.
    #[inline]
    pub(super) fn add(&mut self, node: EventId, predecessors: Bits<N>) {
        store(&mut self.predecessors, node, predecessors);
    }

    /// Puts all of `sources` before all of `targets`, unless that closes a cycle.
    #[inline]
    pub(super) fn link(&mut self, sources: Bits<N>, targets: Bits<N>) -> bool {
        if targets.is_empty() {
            return true;
        }
        if self.up_to(sources).meets(targets) {
            return false;
        }
        for target in targets.iter() {
            self.trail.push((target, self.predecessors[target]));
            self.predecessors[target] |= sources;
        }
        true
    }

    /// `nodes`, and all that is before them.
    pub(super) fn up_to(&self, nodes: Bits<N>) -> Bits<N> {
        nodes.closure(|node| self.predecessors[node])
    }

    pub(super) fn mark(&self) -> usize {
        self.trail.len()
    }

    pub(super) fn undo(&mut self, mark: usize) {
        for (node, predecessors) in self.trail.drain(mark..).rev() {
            self.predecessors[node] = predecessors;
        }
    }
}

/// Sets an entry of a table by event, which grows as needed.
#[inline]
pub(super) fn store<const N: usize>(table: &mut Vec<Bits<N>>, event: EventId, value: Bits<N>) {
    if event >= table.len() {
        table.resize((event + 1).next_multiple_of(64), Bits::EMPTY);
    }
    table[event] = value;
}
