//! The ways to keep two accesses in order, and the choice of the weakest that are enough.

use super::chain::{Chain, Link, Relation};
use super::edit::Edit;
use super::story::Story;
use crate::program::Order;

/// Two accesses to keep in order, and the ways to do it from weakest to strongest.
pub(super) struct Gap<S> {
    pub sites: (S, S),
    ladder: Vec<Edit<S>>,
    /// None once it has turned out to need nothing.
    rung: Option<usize>,
}

impl<S: Copy> Gap<S> {
    /// At its strongest. `stronger` adds an order to an access, if it can.
    pub(super) fn new(
        story: &Story,
        link: &Link,
        (earlier, later): (S, S),
        stronger: impl Fn(S, Order) -> Option<Edit<S>>,
    ) -> Gap<S> {
        let (loads_first, stores_last) = (!story.is_write(link.from), story.is_write(link.to));
        let fence = |order| Edit::Fence { before: later, order };
        let acquire = stronger(earlier, Order::Acquire).filter(|_| loads_first);
        let release = stronger(later, Order::Release).filter(|_| stores_last);
        let seq_cst = [stronger(later, Order::SeqCst), stronger(earlier, Order::SeqCst)];
        let mut ladder: Vec<_> = [acquire, release].into_iter().chain(seq_cst).flatten().collect();
        // A one-way fence is nearer than a seq_cst access.
        let one_way = [(loads_first, Order::Acquire), (stores_last, Order::Release)];
        ladder.extend(one_way.into_iter().filter(|(fits, _)| *fits).map(|(_, order)| fence(order)));
        ladder.sort_by_key(|edit| edit.order() == Order::SeqCst);
        ladder.push(fence(Order::SeqCst));
        Gap { sites: (earlier, later), rung: Some(ladder.len() - 1), ladder }
    }

    pub(super) fn edit(&self) -> Option<Edit<S>> {
        Some(self.ladder[self.rung?])
    }
}

pub(super) fn edits<S: Copy>(gaps: &[Gap<S>]) -> Vec<Edit<S>> {
    gaps.iter().filter_map(Gap::edit).collect()
}

/// Drops each edit, or makes it as weak as it can be. Later gaps go first, so that the first are the ones to stay.
pub(super) fn weaken<S: Copy>(gaps: &mut [Gap<S>], is_enough: impl Fn(&[Edit<S>]) -> bool) {
    let count = gaps.len();
    let mut settle = |index: usize, rungs: &dyn Fn(usize) -> Vec<Option<usize>>| {
        let Some(current) = gaps[index].rung else { return };
        let works = |rung: &Option<usize>| {
            gaps[index].rung = *rung;
            is_enough(&edits(gaps))
        };
        gaps[index].rung = rungs(current).into_iter().find(works).unwrap_or(Some(current));
    };
    for index in (0..count).rev() {
        settle(index, &|_| vec![None]);
    }
    for index in 0..count {
        settle(index, &|current| (0..current).map(Some).collect());
    }
}

/// Under RC11: marks as kept the links that needed no change, if some did.
pub(super) fn acquit(chain: &mut Chain, is_needed: impl Fn(&Link) -> bool) {
    if chain.loose().any(&is_needed) {
        for link in chain.links.iter_mut().filter(|link| link.is_loose() && !is_needed(link)) {
            link.relation = Relation::Kept(None);
        }
    }
}
