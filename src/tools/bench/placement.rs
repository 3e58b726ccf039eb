//! Which CPU each thread is pinned to.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum Placement {
    /// A core for each thread, filling one NUMA node before the next
    #[default]
    Compact,
    /// A core for each thread, taking the NUMA nodes in turn
    Spread,
    /// The hardware threads of one core before the next core
    Siblings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cpu {
    pub id: u32,
    pub core: i64,
    pub socket: i64,
    pub node: i64,
}

impl Placement {
    /// Indices into `cpus`, in the order that threads take them.
    pub(super) fn order(self, cpus: &[Cpu]) -> Vec<usize> {
        let (mut in_core, mut in_node) = (HashMap::new(), HashMap::new());
        let by_place =
            cpus.iter().enumerate().sorted_by_key(|(_, cpu)| (cpu.node, cpu.socket, cpu.core, cpu.id));
        let ranked = by_place.map(|(index, cpu)| {
            let sibling = *in_core.entry((cpu.socket, cpu.core)).and_modify(|seen| *seen += 1).or_insert(0);
            let turn = *in_node.entry((cpu.node, sibling)).and_modify(|seen| *seen += 1).or_insert(0);
            let rank = match self {
                Placement::Compact => (sibling, 0),
                Placement::Spread => (sibling, turn),
                Placement::Siblings => (0, 0),
            };
            (rank, index)
        });
        ranked.sorted_by_key(|&(rank, _)| rank).map(|(_, index)| index).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_sockets_of_two_cores_with_two_threads_each() {
        // Numbered as Linux does: every core once, and then their siblings.
        let cpu = |id: u32| {
            let place = i64::from(id % 4);
            Cpu { id, core: place % 2, socket: place / 2, node: place / 2 }
        };
        let cpus = (0..8).map(cpu).collect_vec();
        assert_eq!(Placement::Compact.order(&cpus), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(Placement::Spread.order(&cpus), [0, 2, 1, 3, 4, 6, 5, 7]);
        assert_eq!(Placement::Siblings.order(&cpus), [0, 4, 1, 5, 2, 6, 3, 7]);
    }
}
