//! Program order and communication as a graph, and its strongly connected components.

use itertools::Itertools;

use super::Writes;
use super::part::partners;
use crate::engines::unfold::{Action, Trace};
use crate::program::execution::EventIndex;

/// The nodes are the events, and then each thread's start and its end.
pub(super) struct Edges {
    events: usize,
    later: Vec<Vec<usize>>,
    earlier: Vec<Vec<usize>>,
}

impl Edges {
    /// Program order, reads-from, and the creation and joining of threads.
    pub(super) fn causal(trace: &Trace) -> Edges {
        let events = trace.events.len();
        let none = vec![Vec::new(); events + 2 * trace.threads.len()];
        let mut edges = Edges { events, later: none.clone(), earlier: none };
        let start = |thread: usize| events + 2 * thread;
        let mut last = (0..trace.threads.len()).map(start).collect_vec();
        for (index, event) in trace.events.iter().enumerate() {
            edges.add(std::mem::replace(&mut last[event.thread], index), index);
            match event.action {
                Action::Read { from: Some(write), .. } => edges.add(write, index),
                Action::Spawn { thread } => edges.add(index, start(thread)),
                Action::Join { thread } => edges.add(start(thread) + 1, index),
                _ => {}
            }
        }
        last.into_iter().enumerate().for_each(|(thread, last)| edges.add(last, start(thread) + 1));
        edges
    }

    /// Those, coherence order and from-reads. The events of one atomic access or update all lead to each other.
    pub(super) fn all(trace: &Trace, writes: &Writes) -> Edges {
        let mut edges = Edges::causal(trace);
        for (index, event) in trace.events.iter().enumerate() {
            let Some(access) = event.access() else { continue };
            if let Some(&next) = writes.get(&access.address).and_then(|it| it.get(trace.position(index))) {
                edges.add(index, next);
            }
            if access.continues && index > 0 {
                edges.add(index, index - 1);
            }
        }
        partners(trace, 0..trace.events.len()).into_iter().for_each(|(write, read)| edges.add(write, read));
        edges
    }

    fn add(&mut self, from: usize, to: usize) {
        self.later[from].push(to);
        self.earlier[to].push(from);
    }

    /// The components of more than one node, in topological order, by Kosaraju's algorithm.
    pub(super) fn knots(&self) -> Vec<Vec<EventIndex>> {
        let mut seen = vec![false; self.later.len()];
        let finished = (0..seen.len()).flat_map(|node| visit(&self.later, node, &mut seen)).collect_vec();
        seen.fill(false);
        let components = finished.into_iter().rev().map(|node| visit(&self.earlier, node, &mut seen));
        let events =
            |nodes: Vec<usize>| nodes.into_iter().filter(|&node| node < self.events).sorted().collect();
        components.filter(|nodes| nodes.len() > 1).map(events).collect()
    }

    /// The two events, and those on any way from one to the other.
    pub(super) fn between(&self, a: EventIndex, b: EventIndex) -> Vec<EventIndex> {
        let reached = |edges| {
            let mut seen = vec![false; self.later.len()];
            [a, b].into_iter().for_each(|event| _ = visit(edges, event, &mut seen));
            seen
        };
        let (after, before) = (reached(&self.later), reached(&self.earlier));
        (0..self.events).filter(|&event| after[event] && before[event]).collect()
    }
}

/// The nodes not yet `seen` that `start` leads to, in post-order.
fn visit(edges: &[Vec<usize>], start: usize, seen: &mut [bool]) -> Vec<usize> {
    let (mut finished, mut path) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[start], true) {
        path.push((start, edges[start].iter()));
    }
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => path.push((next, edges[next].iter())),
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished
}
