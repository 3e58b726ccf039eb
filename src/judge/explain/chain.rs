//! The few events that matter in a witness, and how each leads to the next.
//!
//! An execution is an interleaving exactly when program order and communication have no cycle
//! (Shasha and Snir, 1988). Of the cycles, the one that needs the fewest reorderings is told. A race
//! in an interleaving has no cycle, so there it is the path that should have ordered the two accesses.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::story::Story;
use crate::base::arch::MemoryModel;
use crate::engines::reference::{Replay, Rule};
use crate::program::Order;
use crate::program::execution::{EventIndex, Failure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    /// Program order, which the model keeps. Under RC11 no one rule need do so.
    Kept(Option<Rule>),
    /// Program order, which the model need not keep.
    Loose {
        /// The later access took effect first in this execution.
        reversed: bool,
    },
    /// A read saw a write.
    ReadFrom,
    /// A write replaced another.
    Overwritten,
    /// A read saw a value older than a write.
    Missed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Link {
    pub from: EventIndex,
    pub to: EventIndex,
    pub relation: Relation,
}

impl Link {
    pub(super) fn is_loose(&self) -> bool {
        matches!(self.relation, Relation::Loose { .. })
    }

    /// One reordering outweighs any number of steps that need none.
    fn cost(&self) -> u64 {
        if self.is_loose() { 1 << 20 } else { 1 }
    }
}

type Cost<'a> = dyn Fn(&Link) -> u64 + 'a;
type Ordered<'a> = dyn Fn(EventIndex, EventIndex) -> Option<Rule> + 'a;

/// No links means an interleaving in which, if it has a race, nothing joins the two accesses.
#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    pub links: Vec<Link>,
    pub is_cycle: bool,
}

impl Chain {
    pub(super) fn find(story: &Story, model: MemoryModel, replay: &Replay) -> Chain {
        let events: Vec<_> = (0..story.events.len()).collect();
        Chain::among(story, model, &|a, b| replay.ordered(a, b), &events)
    }

    /// Through these events only. `ordered` gives the rule that keeps one before another.
    pub(super) fn among(
        story: &Story,
        model: MemoryModel,
        ordered: &Ordered,
        events: &[EventIndex],
    ) -> Chain {
        Chain::favouring(story, model, ordered, events, &|_| false)
    }

    /// Of the chains with the fewest reorderings, one in which those are the favoured ones.
    pub(super) fn favouring(
        story: &Story,
        model: MemoryModel,
        ordered: &Ordered,
        events: &[EventIndex],
        is_favoured: &dyn Fn(&Link) -> bool,
    ) -> Chain {
        let cost =
            &|link: &Link| link.cost() - if link.is_loose() && is_favoured(link) { 1 << 12 } else { 0 };
        let accesses: Vec<_> = events.iter().copied().filter(|&event| story.cell(event).is_some()).collect();
        let mut graph = vec![Vec::new(); story.events.len()];
        for &from in &accesses {
            let link = |&to: &EventIndex| {
                Some(Link { from, to, relation: relate(story, model, ordered, from, to)? })
            };
            graph[from] = accesses.iter().filter_map(link).collect();
        }
        // A cycle enters each of its threads from another, and is told from one such entry.
        let crossing = |link: &&Link| story.events[link.from].thread != story.events[link.to].thread;
        let entries: std::collections::BTreeSet<_> =
            graph.iter().flatten().filter(crossing).map(|link| link.to).collect();
        if let Some(mut links) =
            cheapest(entries.iter().filter_map(|&entry| path(&graph, entry, entry, cost)), cost)
        {
            if !model.is_language() {
                mark_reversed(&mut links, graph);
            }
            return Chain { links, is_cycle: true };
        }
        let &Failure::Race { first, second } = story.failure else { return Chain::default() };
        for links in &mut graph {
            links.retain(|link| can_synchronise(story, link));
        }
        let paths = [path(&graph, first, second, cost), path(&graph, second, first, cost)];
        Chain { links: cheapest(paths.into_iter().flatten(), cost).unwrap_or_default(), is_cycle: false }
    }

    pub(super) fn loose(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.is_loose())
    }

    /// The pairs that nothing orders, and first those that did take effect out of order.
    pub(super) fn loose_pairs(&self) -> impl Iterator<Item = &Link> {
        self.loose().sorted_by_key(|link| link.relation != Relation::Loose { reversed: true })
    }
}

fn relate(
    story: &Story,
    model: MemoryModel,
    ordered: &Ordered,
    from: EventIndex,
    to: EventIndex,
) -> Option<Relation> {
    let same_cell = story.cell(from) == story.cell(to);
    if story.events[from].thread == story.events[to].thread {
        return (from < to).then(|| match model {
            MemoryModel::Sc => Relation::Kept(Some(Rule::ProgramOrder)),
            MemoryModel::Rc11 | MemoryModel::Cpp20 if same_cell => Relation::Kept(Some(Rule::SameLocation)),
            // C11 orders no pair by itself: that takes both threads. The nearest change tells which lack it.
            MemoryModel::Rc11 | MemoryModel::Cpp20 => Relation::Loose { reversed: false },
            _ => match ordered(from, to) {
                Some(rule) => Relation::Kept(Some(rule)),
                None => Relation::Loose { reversed: false },
            },
        });
    }
    if ordered(from, to) == Some(Rule::Lifetime) {
        return Some(Relation::Kept(Some(Rule::Lifetime)));
    }
    if story.source_of(to) == Some(from) {
        return Some(Relation::ReadFrom);
    }
    let later_write = same_cell && story.is_write(to) && story.position(from) < story.position(to);
    later_write.then(|| if story.is_write(from) { Relation::Overwritten } else { Relation::Missed })
}

/// A machine's execution has one order in time, which need not be unique. This takes one in which
/// each loose pair stays in order unless those before it leave no way.
fn mark_reversed(cycle: &mut [Link], mut graph: Vec<Vec<Link>>) {
    graph.iter_mut().for_each(|links| links.retain(|link| !link.is_loose()));
    for link in cycle.iter_mut().filter(|link| link.is_loose()) {
        let reversed = path(&graph, link.to, link.from, &Link::cost).is_some();
        link.relation = Relation::Loose { reversed };
        let (from, to) = if reversed { (link.to, link.from) } else { (link.from, link.to) };
        graph[from].push(Link { from, to, relation: Relation::Kept(None) });
    }
}

/// Happens-before is made of program order, and of atomic reads that see atomic writes.
fn can_synchronise(story: &Story, link: &Link) -> bool {
    match link.relation {
        Relation::Kept(_) | Relation::Loose { .. } => true,
        Relation::ReadFrom => story.order(link.from) != Order::Plain && story.order(link.to) != Order::Plain,
        Relation::Overwritten | Relation::Missed => false,
    }
}

fn cheapest(paths: impl Iterator<Item = Vec<Link>>, cost: &Cost) -> Option<Vec<Link>> {
    paths.min_by_key(|links| links.iter().map(cost).sum::<u64>())
}

/// The cheapest way from `start` to `goal` that has at least one link, by Dijkstra's algorithm.
fn path(graph: &[Vec<Link>], start: EventIndex, goal: EventIndex, cost_of: &Cost) -> Option<Vec<Link>> {
    let mut best: Vec<Option<(u64, &Link)>> = vec![None; graph.len()];
    let mut queue = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((cost, event))) = queue.pop() {
        if event == goal && cost > 0 {
            break;
        }
        for link in &graph[event] {
            let total = cost + cost_of(link);
            if best[link.to].is_none_or(|(known, _)| total < known) {
                best[link.to] = Some((total, link));
                queue.push(Reverse((total, link.to)));
            }
        }
    }
    let mut links = vec![best[goal]?.1.clone()];
    while links[0].from != start {
        links.insert(0, best[links[0].from]?.1.clone());
    }
    Some(links)
}
