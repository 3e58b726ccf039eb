//! Each thread's behaviour, as a tree of its actions with a branch for each answer.
//!
//! The interpreter runs only when a branch is taken for the first time. After that a thread's state is a
//! node, and going back to it costs nothing. The tree is a cache: whatever is dropped is made again.

use std::collections::VecDeque;
use std::iter::successors;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::sites::{Site, Sites};
use crate::engines::cpu::{
    Action, Choice, Context, Datum, Life, Obstacle, Ordinal, Runner, View, World, Write,
};
use crate::program::Chance;

/// The most events in an execution.
pub(super) const MOST_EVENTS: usize = 250_000;
/// Past these, the oldest states and the branches that the search is not in are dropped. Tests have even small
/// searches do so.
const KEPT_STATES: usize = if cfg!(test) { 8 } else { 4096 };
const KEPT_NODES: usize = if cfg!(test) { 128 } else { 1 << 18 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeId(u32);

impl NodeId {
    pub(super) const NONE: NodeId = NodeId(u32::MAX);
}

/// The branch from a spawn to the new thread.
const OFFSPRING: Datum = Datum { bits: 0, life: Life::Freed };

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// Before the first action of a thread that nobody creates.
    Start,
    Act(Action),
    /// The thread is as it was at `head`. It `parks` if the writes since must be in the graph.
    Idle {
        head: NodeId,
        parks: bool,
    },
    /// The thread could have got here, with the same writes since its last read, without an attempt that was in vain.
    Retried,
}

pub(super) struct Node {
    pub step: Step,
    pub site: Site,
    /// The answer to its parent's action.
    pub answer: Datum,
    pub parent: NodeId,
    first_child: NodeId,
    next_sibling: NodeId,
    /// How many actions, and how many reads, its thread has made before it.
    pub depth: u32,
    pub reads: Ordinal,
    /// What stays before every write of its thread from here on.
    pub before_writes: View,
    pub context: Context,
    pub call_site: Context,
    pub turns: Turns,
    dies: Option<bool>,
    state: Option<Rc<Runner>>,
}

/// The turns of a loop that have led to a node, and could not be left out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Turns {
    /// A hash of the last one's events.
    pub last: u32,
    pub all: u32,
    /// Those that were the same as the one before.
    pub repeated: u32,
}

pub(super) struct Tree<'a> {
    pub world: World<'a>,
    pub sites: Sites,
    /// This round has had many leaves.
    pub is_long: bool,
    /// The heads of the loops whose back-off has been tried in this round.
    pub rehearsed: FxHashSet<Context>,
    nodes: Vec<Node>,
    unused: Vec<NodeId>,
    /// How many nodes were left when branches were last dropped.
    needed: usize,
    with_state: VecDeque<NodeId>,
}

impl std::ops::Index<NodeId> for Tree<'_> {
    type Output = Node;

    #[inline]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0 as usize]
    }
}

impl Node {
    fn new(step: Step, parent: NodeId, answer: Datum) -> Node {
        Node {
            step,
            site: Site::default(),
            answer,
            parent,
            first_child: NodeId::NONE,
            next_sibling: NodeId::NONE,
            depth: 0,
            reads: 0,
            before_writes: View::EMPTY,
            context: Context::default(),
            call_site: Context::default(),
            turns: Turns::default(),
            dies: None,
            state: None,
        }
    }
}

impl<'a> Tree<'a> {
    pub(super) fn new(world: World<'a>) -> Tree<'a> {
        Tree {
            world,
            sites: Sites::default(),
            is_long: false,
            rehearsed: FxHashSet::default(),
            nodes: Vec::new(),
            unused: Vec::new(),
            needed: 0,
            with_state: VecDeque::new(),
        }
    }

    pub(super) fn has_learnt(&self) -> bool {
        self.world.has_learnt() || self.sites.learnt
    }

    /// Starts a round, with no nodes and all that has been learnt.
    pub(super) fn settle(&mut self) {
        self.world.settle();
        self.sites.settle();
        self.is_long = false;
        self.rehearsed.clear();
        self.nodes.clear();
        self.unused.clear();
        self.needed = 0;
        self.with_state.clear();
    }

    /// The first action of a thread that nobody creates.
    pub(super) fn root(&mut self, runner: Runner) -> NodeId {
        let start =
            Node { state: Some(Rc::new(runner)), ..Node::new(Step::Start, NodeId::NONE, Datum::default()) };
        let start = self.insert(start);
        self.next(start)
    }

    /// The first action of the thread that this one creates.
    pub(super) fn offspring(&mut self, spawn: NodeId) -> NodeId {
        self.child(spawn, OFFSPRING)
    }

    /// After an action that has only one answer.
    #[inline]
    pub(super) fn next(&mut self, node: NodeId) -> NodeId {
        self.child(node, Datum::default())
    }

    #[inline]
    pub(super) fn child(&mut self, node: NodeId, answer: Datum) -> NodeId {
        self.known_child(node, answer).unwrap_or_else(|| self.grow(node, answer))
    }

    #[inline]
    pub(super) fn known_child(&self, node: NodeId, answer: Datum) -> Option<NodeId> {
        let mut child = self[node].first_child;
        while child != NodeId::NONE && self[child].answer != answer {
            child = self[child].next_sibling;
        }
        (child != NodeId::NONE).then_some(child)
    }

    /// Adds a child, and with it the actions that follow whatever the search does.
    fn grow(&mut self, node: NodeId, answer: Datum) -> NodeId {
        let mut runner = Runner::clone(&self.state(node));
        let first = self.extend(node, answer, &mut runner);
        let mut last = first;
        while let Step::Act(Action::Write(_) | Action::Fence(_)) = self[last].step {
            last = self.extend(last, Datum::default(), &mut runner);
        }
        if let Step::Act(Action::Read(_) | Action::Choose(_) | Action::Spawn { .. } | Action::Join { .. }) =
            self[last].step
        {
            self.keep(last, Rc::new(runner));
        }
        // What follows a compare-and-swap's own choice may show it to be loose, even if its write finds no place.
        if last != first
            && let Step::Act(Action::Choose(Choice::Among(count))) = self[last].step
            && matches!(self[self[last].parent].step, Step::Act(Action::Write(write)) if write.paired.is_some())
        {
            (0..count.min(2)).for_each(|answer| _ = self.child(last, answer.into()));
        }
        first
    }

    fn resume(&mut self, node: NodeId, answer: Datum, runner: &mut Runner) {
        match self[node].step {
            Step::Start => {}
            Step::Act(Action::Spawn { thread, .. }) if answer == OFFSPRING => {
                *runner = runner.child(&self.world, thread)
            }
            _ => runner.answer(answer),
        }
    }

    fn extend(&mut self, parent: NodeId, answer: Datum, runner: &mut Runner) -> NodeId {
        self.resume(parent, answer, runner);
        let arrival = runner.advance(&mut self.world);
        let mut node = Node::new(Step::Start, parent, answer);
        if let (Step::Act(before), false) = (&self[parent].step, answer == OFFSPRING) {
            node.depth = self[parent].depth + 1;
            node.reads =
                self[parent].reads + u32::from(matches!(before, Action::Read(_) | Action::Join { .. }));
        }
        (node.context, node.call_site) = (runner.context(&self.world), runner.call_site(&self.world));
        node.before_writes = runner.before_writes(&self.world);
        if let Some(piece) = arrival.action.piece() {
            node.site = self.sites.site(node.context, self.world.cells()[piece.cell as usize].address);
        }
        node.step = match arrival.action {
            _ if node.depth as usize >= MOST_EVENTS => {
                Step::Act(Action::Obstacle(Box::new(Obstacle::Events(MOST_EVENTS))))
            }
            action => Step::Act(action),
        };
        node.next_sibling = self[parent].first_child;
        let id = self.insert(node);
        self.nodes[parent.0 as usize].first_child = id;
        let (step, turns) = self.close_turn(id, runner);
        // The runner has taken in a shadow with less order, and no longer shows that.
        let step = step.or_else(|| arrival.weaker.is_none().then(|| self.close_retry(id, runner))?);
        let node = &mut self.nodes[id.0 as usize];
        node.turns = turns;
        match (step, arrival.weaker) {
            (Some(step), _) => node.step = step,
            (None, Some(hypothesis)) => self.world.refute(hypothesis),
            (None, None) => {}
        }
        id
    }

    fn insert(&mut self, node: Node) -> NodeId {
        match self.unused.pop() {
            Some(id) => {
                self.nodes[id.0 as usize] = node;
                id
            }
            None => {
                self.nodes.push(node);
                NodeId(self.nodes.len() as u32 - 1)
            }
        }
    }

    /// The thread, stopped at this node's action.
    pub(super) fn state(&mut self, node: NodeId) -> Rc<Runner> {
        let (mut path, mut known) = (Vec::new(), node);
        let state = loop {
            match &self[known].state {
                Some(state) if path.is_empty() => return Rc::clone(state),
                Some(state) => break state,
                None => {
                    path.push(known);
                    known = self[known].parent;
                }
            }
        };
        let mut runner = Runner::clone(state);
        for next in path.into_iter().rev() {
            self.resume(self[next].parent, self[next].answer, &mut runner);
            runner.advance(&mut self.world);
        }
        let state = Rc::new(runner);
        self.keep(node, Rc::clone(&state));
        state
    }

    fn keep(&mut self, node: NodeId, state: Rc<Runner>) {
        self.nodes[node.0 as usize].state = Some(state);
        self.with_state.push_back(node);
        if self.with_state.len() > KEPT_STATES
            && let Some(oldest) = self.with_state.pop_front()
        {
            self.nodes[oldest.0 as usize].state = None;
        }
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.nodes.len() - self.unused.len() > self.needed + KEPT_NODES
    }

    /// Keeps only the ways to these nodes, and the first node of each other branch on them. That makes room for what
    /// the search does next, which is mostly like what it did last.
    #[cold]
    pub(super) fn keep_ways_to(&mut self, ends: impl Iterator<Item = NodeId>) {
        let link = |node: NodeId| Some(node).filter(|&node| node != NodeId::NONE);
        let ways: FxHashSet<NodeId> =
            ends.flat_map(|end| successors(link(end), |&it| link(self[it].parent))).collect();
        let children =
            |&node: &NodeId| successors(link(self[node].first_child), |&it| link(self[it].next_sibling));
        let others: Vec<NodeId> = ways.iter().flat_map(children).filter(|it| !ways.contains(it)).collect();
        others.into_iter().for_each(|node| self.drop_branches(node));
        self.needed = self.nodes.len() - self.unused.len();
    }

    fn drop_branches(&mut self, node: NodeId) {
        let mut rest = vec![std::mem::replace(&mut self.nodes[node.0 as usize].first_child, NodeId::NONE)];
        while let Some(id) = rest.pop() {
            if let Some(node) = self.nodes.get_mut(id.0 as usize) {
                node.state = None;
                rest.extend([node.first_child, node.next_sibling]);
                self.unused.push(id);
            }
        }
    }

    /// Whether the thread gets from here to the end of a turn that is left out, or to a false assumption, with
    /// no read on the way and no write that matters.
    #[inline]
    pub(super) fn dies(&mut self, node: NodeId) -> bool {
        self[node].dies.unwrap_or_else(|| self.find_fate(node))
    }

    fn find_fate(&mut self, node: NodeId) -> bool {
        let mut end = node;
        while let Step::Act(Action::Write(_) | Action::Fence(_)) = self[end].step {
            end = self.next(end);
        }
        let dies = match self[end].step {
            Step::Idle { parks, .. } => !parks,
            Step::Retried => true,
            Step::Act(Action::Reject) => end == node,
            // A write before the choice is harmless only if both ways end in an idle turn.
            Step::Act(Action::Choose(Choice::Spurious(chance)))
                if chance != Chance::Timeout && end == node =>
            {
                [0, 1].into_iter().all(|answer| {
                    let child = self.child(end, answer.into());
                    self.dies(child)
                })
            }
            _ => false,
        };
        self.nodes[node.0 as usize].dies = Some(dies);
        dies
    }

    /// The write of the update whose read leads here, if the thread has no other way on.
    #[inline]
    pub(super) fn sure_update(&mut self, node: NodeId) -> Option<(NodeId, Write)> {
        match self[node].step {
            Step::Act(Action::Write(write)) if write.paired.is_some() && !write.piece.is_part => {
                Some((node, write))
            }
            Step::Act(Action::Choose(Choice::Spurious(Chance::Failure))) => {
                let [succeeds, fails] = [0, 1].map(|answer| self.child(node, answer.into()));
                let is_write = matches!(self[succeeds].step, Step::Act(Action::Write(_)));
                (is_write && self.dies(fails)).then(|| self.sure_update(succeeds))?
            }
            _ => None,
        }
    }
}
