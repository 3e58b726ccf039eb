//! The depth-first search: which thread moves, and the actions that touch no cell.

use smallvec::SmallVec;

use super::crew::Path;
use super::graph::{Event, EventId, Graph, Kind, Position};
use super::language::{self, Psc};
use super::machine::{Ancestors, is_harmless};
use super::tally::Tally;
use super::tree::{MOST_EVENTS, NodeId, Step, Tree};
use super::way::Way;
use crate::base::arch::MemoryModel;
use crate::engines::cpu::{Action, Choice, Crash, Datum, Obstacle, Piece, ThreadId};
use crate::engines::unfold::graph::Clock;
use crate::program::{Chance, Order};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Absent,
    Ready,
    /// Its read will see a write that was not there before this event.
    Postponed {
        since: EventId,
        guesses: u32,
    },
    /// Its node is a crash, an obstacle, an idle turn or the like.
    Stopped,
    /// Its last event touched what was freed.
    Spoilt,
    Ended(EventId),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Thread {
    pub node: NodeId,
    pub state: State,
}

/// The values that a read may see early, if a later write of its thread can overtake it.
#[derive(Default)]
pub(super) struct Guesses {
    pub values: SmallVec<[(Datum, Support); 2]>,
    pub overtaken: bool,
    /// How many reads had been guessed when its thread got to it.
    pub earlier: usize,
}

/// The earlier guesses that a guessed value was worked out from, with a bit for each of [`Search::guessed`].
/// Without it, two guesses at a counter would feed each other without end.
pub(super) type Support = u64;

type Hire<'s> = &'s mut dyn FnMut(&Tree, &mut Path);

pub(super) struct Search<'s, 'a> {
    pub tree: &'s mut Tree<'a>,
    pub tally: &'s mut Tally<'a>,
    pub model: MemoryModel,
    pub graph: Graph,
    pub threads: Vec<Thread>,
    pub guesses: Vec<Guesses>,
    /// The reads whose values were guessed, and how many of them no write has justified yet. A pretence
    /// counts as one that none can.
    pub guessed: Vec<(EventId, Support)>,
    pub open: usize,
    /// The threads that have gone on from a check that failed, each with the node where it would have stopped.
    pub overrun: Vec<(ThreadId, NodeId)>,
    pub races: u32,
    pub seq_cst: u32,
    /// It follows one execution at random, and no more.
    pub probe: Option<fastrand::Rng>,
    /// It is on its way out.
    pub halted: bool,
    pub ancestors: Ancestors,
    pub path: Path,
    /// The leaves of this round.
    pub leaves: u64,
    /// Called once, if the round turns out to be long.
    pub hire: Option<Hire<'s>>,
    psc: Psc,
}

impl<'s, 'a> Search<'s, 'a> {
    pub(super) fn new(tree: &'s mut Tree<'a>, tally: &'s mut Tally<'a>, roots: &[NodeId]) -> Search<'s, 'a> {
        let (model, count) = (tree.world.model, tree.world.births().len());
        let cells = tree.world.cells().to_vec();
        let initial = cells.iter().map(|cell| tree.world.initial(cell.address, cell.width.bytes())).collect();
        let mut threads: Vec<Thread> =
            roots.iter().map(|&node| Thread { node, state: State::Ready }).collect();
        threads.resize(count, Thread { node: NodeId::NONE, state: State::Absent });
        Search {
            tree,
            tally,
            model,
            graph: Graph::new(count, initial, model.is_language()),
            threads,
            guesses: Vec::new(),
            guessed: Vec::new(),
            open: 0,
            overrun: Vec::new(),
            races: 0,
            seq_cst: 0,
            probe: None,
            halted: false,
            ancestors: Ancestors::default(),
            path: Path::alone(),
            leaves: 0,
            hire: None,
            psc: Psc::default(),
        }
    }

    /// Explores all that no other worker has claimed.
    pub(super) fn run(&mut self) {
        self.path.rewind();
        if self.path.enter(Way::Next, self.graph.next_id()) {
            self.schedule();
            self.path.leave();
        }
    }

    /// Follows so many executions at random, unless the round is over first.
    pub(super) fn take_probes(&mut self, count: u32, random: &mut fastrand::Rng) {
        let mut taken = 0;
        while taken < count && (taken == 0 || !self.is_void()) && !self.tally.must_stop() {
            (self.probe, self.halted) = (Some(random.fork()), false);
            self.run();
            self.tally.look_at_clock();
            taken += 1;
        }
        (self.probe, self.halted) = (None, false);
    }

    pub(super) fn can_go_on(&self) -> bool {
        !self.is_void() && !self.tally.must_stop()
    }

    /// Whether the round has taken something false for granted.
    pub(super) fn is_void(&self) -> bool {
        self.tree.has_learnt() || self.tree.world.births().len() > self.threads.len()
    }

    /// Explores all that can follow, with the first thread that can move.
    fn schedule(&mut self) {
        let count = self.threads.len();
        let first = self.probe.as_mut().map_or(0, |random| random.usize(..count));
        match (first..count).chain(0..first).find(|&thread| self.can_move(thread)) {
            Some(thread) => self.act(thread),
            None => self.leaf(),
        }
    }

    fn can_move(&self, thread: ThreadId) -> bool {
        let Thread { node, state } = self.threads[thread];
        match state {
            State::Ready => match self.tree[node].step {
                Step::Act(Action::Join { thread }) => self.end_of(thread).is_some(),
                _ => true,
            },
            State::Postponed { since, .. } => match self.tree[node].step {
                Step::Act(Action::Read(read)) => {
                    self.graph.writes(read.piece.cell).iter().any(|&write| write >= since)
                }
                _ => false,
            },
            _ => false,
        }
    }

    fn end_of(&self, thread: ThreadId) -> Option<EventId> {
        if let State::Ended(exit) = self.threads.get(thread)?.state { Some(exit) } else { None }
    }

    /// Explores all that can follow with `thread` at `node`. It goes on for as long as it can.
    #[inline]
    pub(super) fn go(&mut self, thread: ThreadId, node: NodeId) {
        self.go_by(Way::Next, thread, node);
    }

    #[inline]
    pub(super) fn go_by(&mut self, way: Way, thread: ThreadId, node: NodeId) {
        if !self.path.enter(way, self.graph.next_id()) {
            return;
        }
        let before = std::mem::replace(&mut self.threads[thread], Thread { node, state: State::Ready });
        let is_read = matches!(self.tree[node].step, Step::Act(Action::Read(read)) if !read.piece.continues);
        if is_read && self.probe.as_mut().is_some_and(|random| random.u8(..3) == 0) {
            self.schedule();
        } else {
            self.act(thread);
        }
        self.threads[thread] = before;
        self.path.leave();
    }

    /// Explores all that the other threads can do while `thread` is in this state.
    #[inline]
    pub(super) fn leave_in(&mut self, thread: ThreadId, state: State) {
        let way = if matches!(state, State::Postponed { .. }) { Way::Postponed } else { Way::Next };
        if !self.path.enter(way, self.graph.next_id()) {
            return;
        }
        let before = std::mem::replace(&mut self.threads[thread].state, state);
        if matches!(state, State::Stopped | State::Spoilt)
            && self.open == 0
            && self.tree.world.options.first_failure
        {
            self.judge(thread);
        }
        if !self.halted {
            self.schedule();
        }
        self.threads[thread].state = before;
        self.path.leave();
    }

    fn act(&mut self, thread: ThreadId) {
        let node = self.threads[thread].node;
        if self.graph.events.len() > MOST_EVENTS + self.graph.cells.len() {
            self.cut(thread, Obstacle::Events(MOST_EVENTS));
            self.halted = true;
            return;
        }
        match self.tree[node].step {
            Step::Act(Action::Read(read)) => {
                let may_give_up = self.open > 0 && !read.piece.continues && self.tree.world.options.giving_up;
                if may_give_up && self.has_hopeless_guess() { self.leaf() } else { self.read(thread, read) }
            }
            Step::Act(Action::Write(write)) => self.write(thread, write),
            Step::Act(Action::Fence(order)) => {
                self.push(Event { order, ..Event::new(Kind::Fence, thread, node) });
                let next = self.tree.next(node);
                self.go(thread, next);
                self.pop();
            }
            Step::Act(Action::Choose(choice)) => self.choose(thread, choice),
            Step::Act(Action::Spawn { thread: child, before }) if child < self.threads.len() => {
                let spawn = self.push(Event { before, ..Event::new(Kind::Spawn, thread, node) });
                self.graph.threads[child].spawn = spawn;
                self.threads[child] = Thread { node: self.tree.offspring(node), state: State::Ready };
                let next = self.tree.next(node);
                self.go(thread, next);
                self.threads[child].state = State::Absent;
                self.pop();
            }
            Step::Act(Action::Join { thread: other }) => match self.end_of(other) {
                Some(source) => {
                    self.push(Event { source, ..Event::new(Kind::Join, thread, node) });
                    let next = self.tree.child(node, self.graph[source].datum);
                    self.go(thread, next);
                    self.pop();
                }
                None => self.schedule(),
            },
            Step::Act(Action::Exit(ref exit)) => {
                let event = Event {
                    before: exit.before,
                    datum: exit.result.into(),
                    ..Event::new(Kind::Exit, thread, node)
                };
                let exit = self.push(event);
                self.leave_in(thread, State::Ended(exit));
                self.pop();
            }
            _ => self.leave_in(thread, State::Stopped),
        }
    }

    fn choose(&mut self, thread: ThreadId, choice: Choice) {
        let (node, options) = (self.threads[thread].node, choice.options());
        let first = match (&mut self.probe, choice) {
            (Some(random), Choice::Among(_)) => random.u64(..options),
            (Some(random), Choice::Spurious(_)) => u64::from(random.u8(..6) == 0),
            (None, _) | (_, Choice::Pretence) => 0,
        };
        for answer in (first..options).chain(0..first) {
            let next = self.tree.child(node, answer.into());
            // Nothing came of it, so the thread may as well have taken the other way at once.
            let is_idle =
                matches!(choice, Choice::Spurious(chance) if chance != Chance::Timeout && answer == 1);
            if !(is_idle && self.tree.dies(next)) {
                match (choice, answer) {
                    (Choice::Pretence, 1) => self.pretend(thread, node, next),
                    _ => self.go(thread, next),
                }
            }
            if self.halted {
                return;
            }
        }
    }

    fn pretend(&mut self, thread: ThreadId, choice: NodeId, next: NodeId) {
        let (honest, earlier) = (self.tree.next(choice), self.overrun.len());
        if matches!(self.tree[honest].step, Step::Act(Action::Crash(_))) {
            self.overrun.push((thread, honest));
        }
        self.open += 1;
        self.go(thread, next);
        self.open -= 1;
        self.overrun.truncate(earlier);
    }

    #[inline]
    pub(super) fn push(&mut self, event: Event) -> EventId {
        let id = self.graph.push(event);
        if self.model.is_language() {
            self.seq_cst += u32::from(event.order == Order::SeqCst);
            language::synchronise(&mut self.graph, self.model, id);
        }
        id
    }

    /// Whether the event was signalled.
    #[inline]
    pub(super) fn pop(&mut self) -> bool {
        if self.model.is_language() {
            self.seq_cst -= u32::from(self.graph[self.graph.next_id() - 1].order == Order::SeqCst);
        }
        self.graph.pop()
    }

    /// The position of the oldest write that a thread's next access may see, or directly follow.
    pub(super) fn floor(&mut self, thread: ThreadId, piece: &Piece, order: Order, write: bool) -> Position {
        let (graph, cell) = (&self.graph, piece.cell);
        if !self.model.is_language() {
            return self.ancestors.floor(graph, &self.tree.world, (thread, cell), piece.before, write);
        }
        let seen = language::seen(graph, cell, graph.clock(graph.last(thread), Clock::Happens));
        if self.seq_cst == 0 || seen + 1 == graph.writes(cell).len() {
            return seen;
        }
        seen.max(self.psc.floor(graph, thread, cell, order == Order::SeqCst))
    }

    /// Whether the access that was just added, which is above its floor, keeps the graph consistent.
    #[inline]
    pub(super) fn admits(&mut self, access: EventId) -> bool {
        let is_plain = self.guessed.is_empty() && !self.model.is_language();
        !self.graph[access].continues
            || (is_plain && is_harmless(&self.graph, &self.tree.world, access))
            || !self.ancestors.closes_cycle(&self.graph, &self.tree.world, access)
    }

    /// What is wrong with a thread's last access, if it touched what was freed.
    pub(super) fn spoilage(&self, access: EventId) -> Crash {
        let (cell, is_end) =
            (self.graph[access].cell, |&&it: &&EventId| self.graph[it].datum.life.is_freed());
        let twice = self.graph.writes(cell).iter().filter(is_end).count() > 1;
        if twice {
            Crash::DoubleFree
        } else {
            Crash::after_end(self.tree.world.cells()[cell as usize].address)
        }
    }
}
