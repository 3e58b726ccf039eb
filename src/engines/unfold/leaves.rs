//! What a graph amounts to when no thread can move: an execution, a failure, a hang or a dead branch.

use smallvec::SmallVec;

use super::graph::EventId;
use super::hang::Stuck;
use super::job::Watch;
use super::language;
use super::report::Cut;
use super::search::{Search, State, Thread};
use super::trace::Found;
use super::tree::{NodeId, Step};
use crate::engines::cpu::{Action, CellId, Obstacle, ThreadId};

const LEAVES_PER_LOOK: u64 = if cfg!(test) { 2 } else { 64 };
/// A round spreads over the cores after so many leaves. Tests have even small ones do so.
const LEAVES_ALONE: u64 = if cfg!(test) { 16 } else { 1 << 13 };

impl Search<'_, '_> {
    pub(super) fn leaf(&mut self) {
        // The writes after a check that failed may have justified the guess that made it fail.
        if let Some(&(thread, node)) = self.overrun.first()
            && self.open == self.overrun.len()
            && !self.guessed.is_empty()
            && let Step::Act(Action::Crash(crash)) = &self.tree[node].step
        {
            self.fail(Found::Overrun { thread, crash: (**crash).clone(), node });
        }
        let counts = self.open == 0 && !self.tree.has_learnt() && self.settle_leaf();
        if self.probe.is_none() {
            self.tally.count(counts);
            self.leaves += 1;
        }
        if self.tree.is_full() {
            self.tree
                .keep_ways_to(self.threads.iter().filter(|it| it.state != State::Absent).map(|it| it.node));
        }
        self.halted |= self.probe.is_some() || self.is_void() || self.tally.must_stop();
        if self.leaves.is_multiple_of(LEAVES_PER_LOOK) && !self.halted {
            self.look_around();
        }
    }

    /// Looks at the clock, and at the other workers.
    #[cold]
    fn look_around(&mut self) {
        if let Some(hire) = self.hire.take_if(|_| self.leaves >= LEAVES_ALONE) {
            self.tree.is_long = true;
            hire(self.tree, &mut self.path);
        }
        self.path.share(&self.graph);
        self.tally.look_at_clock();
        self.tally.show(self.path.crew.as_ref().map(|crew| &crew.executions));
        self.halted |= self.tally.must_stop() || self.path.crew.as_ref().is_some_and(|crew| crew.is_over());
    }

    /// Whether it is an execution.
    fn settle_leaf(&mut self) -> bool {
        let mut failed = false;
        for index in 0..self.guessed.len() {
            let (read, _) = self.guessed[index];
            if self.graph[read].datum.life.is_freed() {
                failed = true;
                self.fail(Found::Crash {
                    thread: self.graph[read].thread(),
                    crash: self.spoilage(read),
                    event: Some(read),
                });
            }
        }
        let mut unfinished = false;
        for thread in 0..self.threads.len() {
            match self.threads[thread].state {
                State::Absent | State::Ended(_) => continue,
                State::Stopped | State::Spoilt => failed |= self.judge(thread),
                State::Ready | State::Postponed { .. } => {}
            }
            unfinished = true;
        }
        if failed {
            return true;
        }
        if unfinished {
            let Some(stuck) = self.all_stuck() else { return false };
            let births = self.tree.world.births();
            let ends = |it: &Thread| matches!((it.state, it.node), (State::Ended(_), node) if self.ends_process(node));
            let is_killed = |thread: ThreadId| {
                let mut fellows =
                    self.threads.iter().zip(births).filter(|(_, it)| it.process == births[thread].process);
                fellows.any(|(fellow, _)| ends(fellow))
            };
            let waiting: Vec<Stuck> = stuck.into_iter().filter(|stuck| !is_killed(stuck.thread)).collect();
            if !waiting.is_empty() {
                self.fail(Found::Hang(waiting));
                return true;
            }
        }
        self.outcome();
        true
    }

    fn ends_process(&self, node: NodeId) -> bool {
        matches!(&self.tree[node].step, Step::Act(Action::Exit(exit)) if exit.ends_process)
    }

    /// Reports why a thread has stopped, and says whether that is a failure.
    pub(super) fn judge(&mut self, thread: ThreadId) -> bool {
        let (crash, event) = match (self.threads[thread].state, &self.tree[self.threads[thread].node].step) {
            (State::Spoilt, _) => (self.spoilage(self.graph.last(thread)), Some(self.graph.last(thread))),
            (_, Step::Act(Action::Crash(crash))) => ((**crash).clone(), None),
            (_, Step::Act(Action::Obstacle(obstacle))) => {
                self.cut(thread, (**obstacle).clone());
                return false;
            }
            _ => return false,
        };
        self.fail(Found::Crash { thread, crash, event });
        true
    }

    pub(super) fn cut(&mut self, thread: ThreadId, obstacle: Obstacle) {
        self.cut_at(self.threads[thread].node, obstacle);
    }

    fn cut_at(&mut self, node: NodeId, obstacle: Obstacle) {
        if !self.tree.has_learnt() && self.tally.wants(&obstacle) {
            let calls = self.tree.state(node).calls(&self.tree.world);
            self.tally.cut(Cut::At { calls, obstacle });
            self.halted |= self.tally.must_stop();
        }
    }

    /// Whether the access that was just added races. If so, it is counted in `races`.
    #[inline]
    pub(super) fn check_race(&mut self, access: EventId) -> bool {
        let other = if self.model.is_language() { language::race(&self.graph, access) } else { None };
        other.is_some_and(|other| self.race(other, access))
    }

    #[cold]
    fn race(&mut self, first: EventId, second: EventId) -> bool {
        let is_assembly = |node: &NodeId| matches!(&self.tree[*node].step, Step::Act(action) if action.piece().is_some_and(|it| it.unannounced));
        match [first, second].map(|event| self.graph[event].node).into_iter().find(is_assembly) {
            Some(node) => self.cut_at(node, Obstacle::Assembly),
            None => self.fail(Found::Race(first, second)),
        }
        self.races += 1;
        true
    }

    fn fail(&mut self, found: Found) {
        if !self.tree.has_learnt() && self.tally.improves(found.kind(), self.graph.events.len()) {
            let trace = self.trace(&found);
            // A hang rests on all that the round takes for granted, and a failure only on what is private.
            let is_sure = !matches!(found, Found::Hang(_)) || !self.has_parked();
            self.tally.fail(found.kind(), self.graph.events.len(), trace, is_sure);
            self.halted |= self.tally.must_stop();
        }
    }

    fn has_parked(&self) -> bool {
        let parks = |it: &Thread| {
            it.state == State::Stopped && matches!(self.tree[it.node].step, Step::Idle { parks: true, .. })
        };
        self.threads.iter().any(parks)
    }

    fn outcome(&mut self) {
        let observed = |thread: ThreadId| match self.threads[thread] {
            Thread { node, state: State::Ended(_) } => match &self.tree[node].step {
                Step::Act(Action::Exit(exit)) => &exit.observed[..],
                _ => &[],
            },
            _ => &[],
        };
        let memory = |address: u64, bytes: u64, changed: bool| {
            let cells = self.tree.world.cells_among(address..address + bytes);
            let shift = |cell: CellId| 8 * (self.tree.world.cells()[cell as usize].address - address);
            let last =
                cells.clone().fold(0, |all, cell| all | self.graph.final_value(cell).bits << shift(cell));
            let first = || cells.fold(0, |all, cell| all | self.graph[cell].datum.bits << shift(cell));
            if changed { u64::from(last != first()) } else { last }
        };
        let mut values: SmallVec<[u64; 8]> = SmallVec::new();
        match self.tally.threads {
            Some(threads) => values.extend(threads.observed.iter().map(|watch| match *watch {
                Watch::Result { thread, address } => {
                    observed(thread).iter().find(|it| it.0 == address).map_or(0, |it| it.1)
                }
                Watch::Memory { address, width } => memory(address, width.bytes(), false),
                Watch::Changed { address, width } => memory(address, width.bytes(), true),
            })),
            None if self.tree.world.names.is_empty() => {}
            None => {
                values.resize(self.tree.world.names.len(), 0);
                (0..self.threads.len())
                    .flat_map(observed)
                    .for_each(|&(name, value)| values[name as usize] = value);
            }
        }
        if self.probe.is_none() {
            self.tally.outcome(&values, self.races > 0);
        }
        if self.tally.threads.and_then(|it| it.forbid.as_ref()).is_some_and(|forbid| forbid.holds(&values)) {
            self.fail(Found::Forbidden(values.to_vec()));
        }
    }
}
