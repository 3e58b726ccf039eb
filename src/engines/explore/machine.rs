//! The state of one execution in progress, and how it is wound back.

use std::cell::RefCell;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::exploration::Limit;
use super::history::History;
use super::options::Dependencies;
use super::pause::{Abort, Pause};
use super::plan::Plan;
use super::runner::{Cursor, Value};
use super::scratch::Scratch;
use super::spins::Past;
use super::trail::Trailed;
use crate::base::interrupt;
use crate::engines::model::{self, Bits, CellId, EventId, Graph, GraphMark, Model, Traits};
use crate::program::{Fault, Reg};

/// How much work is done between two looks at the clock.
const POLL_INTERVAL: u64 = 1 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Running,
    /// Its next read sees a write to `cell` that is not among the first `seen` events.
    Postponed {
        cell: CellId,
        seen: EventId,
    },
    /// It goes on from an idle turn when no other thread can move.
    Yielded,
    /// Its last events are an idle turn, and it makes no more.
    Parked {
        turn_events: usize,
    },
    Finished,
    /// By a fault or a limit.
    Stopped,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ThreadState<const N: usize> {
    pub status: Status,
    pub cursor: Cursor<N>,
    /// Its committed events.
    pub po: Bits<N>,
    /// How often it has yielded.
    pub yields: u32,
    /// The header of a loop that has had more turns than the bound.
    pub overdue: Option<u32>,
    /// Whether it has failed a check. It goes on only through what it had done ahead of that.
    pub has_failed: bool,
    /// Whether it has jumped over back-off with a fence in it.
    pub left_out_a_fence: bool,
}

/// An idle turn that its thread went on from.
#[derive(Clone, Copy, Debug)]
pub(super) struct IdleTurn<const N: usize> {
    pub thread: usize,
    pub events: Bits<N>,
}

/// The bounds on loops that some branch has met.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cuts {
    pub unroll: Option<Limit>,
    /// `Plan::yields`, which another round of the search can raise.
    pub yields: Option<Limit>,
    /// The branches that it ended.
    pub unyielded: u64,
}

impl Cuts {
    pub(super) fn beyond_unroll(&mut self, limit: Limit) {
        self.merge(Cuts { unroll: Some(limit), ..Cuts::default() });
    }

    pub(super) fn beyond_yields(&mut self, limit: Limit) {
        self.merge(Cuts { unroll: None, yields: Some(limit), unyielded: 1 });
    }

    pub(super) fn merge(&mut self, other: Cuts) {
        self.unroll = self.unroll.into_iter().chain(other.unroll).min();
        self.yields = self.yields.into_iter().chain(other.yields).min();
        self.unyielded += other.unyielded;
    }
}

/// What has been decided about one step of a thread. Steps are numbered in program order, so a
/// thread finds again what was decided while it ran ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Empty,
    /// A read that sees none of the first `seen` events, nor the initial value.
    Postponed {
        cell: CellId,
        seen: EventId,
    },
    Event(EventId),
    Chosen(bool),
}

/// A value that a postponed read is taken to return, under `Dependencies::Removed`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guess {
    pub thread: usize,
    pub slot: u32,
    pub value: u64,
}

/// The small part of the state, which a mark copies whole.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress<const N: usize> {
    /// The thread that runs until it cannot.
    pub current: usize,
    /// The reads of parked turns that are worth keeping only while they see the latest value.
    pub watched: Bits<N>,
    pub race: Option<(EventId, EventId)>,
    pub fault: Option<(usize, u32, Fault)>,
    pub limit: Option<Limit>,
    pub guess: Option<Guess>,
}

pub(super) struct Mark<const N: usize> {
    graph: GraphMark<N>,
    progress: Progress<N>,
    model: usize,
    registers: usize,
    threads: usize,
    slots: usize,
    turns: usize,
    history: usize,
    idle_turns: usize,
}

pub(super) struct Machine<'a, const N: usize> {
    pub plan: &'a Plan<'a>,
    pub graph: Graph<N>,
    pub model: Box<dyn Model<N>>,
    pub traits: Traits,
    pub tracks_dependencies: bool,
    pub threads: Trailed<ThreadState<N>>,
    pub progress: Progress<N>,
    /// By loop, of all threads: its turns since it was entered.
    pub turns: Trailed<u32>,
    /// With each visit, the thread's events before it.
    pub history: History<u64, Bits<N>, N>,
    pub idle_turns: Vec<IdleTurn<N>>,
    pub scratch: Scratch<N>,
    /// What has been worked out so far.
    pub out_of_reach: RefCell<FxHashMap<Past, bool>>,
    /// In all executions so far.
    pub cuts: Cuts,
    /// Steps taken, in all executions so far.
    pub work: u64,
    registers: Trailed<Value<u64, N>>,
    slots: Vec<Vec<Slot>>,
    slot_trail: Vec<(usize, u32, Slot)>,
}

impl<'a, const N: usize> Machine<'a, N> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        let model = model::checker(plan.model);
        let (threads, traits) = (plan.threads.len(), model.traits());
        Machine {
            plan,
            graph: Graph::new(threads, plan.memory.initial_values()),
            model,
            traits,
            tracks_dependencies: traits.load_buffering && plan.options.dependencies == Dependencies::Kept,
            threads: Trailed::new(ThreadState::default(), threads),
            progress: Progress::default(),
            turns: Trailed::new(0, plan.loops),
            history: History::default(),
            idle_turns: Vec::new(),
            scratch: Scratch::default(),
            out_of_reach: RefCell::default(),
            cuts: Cuts::default(),
            work: 0,
            registers: Trailed::new(Value::default(), plan.registers),
            slots: vec![Vec::new(); threads],
            slot_trail: Vec::with_capacity(32),
        }
    }

    pub(super) fn mark(&mut self) -> Mark<N> {
        Mark {
            graph: self.graph.mark(),
            progress: self.progress,
            model: self.model.mark(),
            registers: self.registers.mark(),
            threads: self.threads.mark(),
            slots: self.slot_trail.len(),
            turns: self.turns.mark(),
            history: self.history.len(),
            idle_turns: self.idle_turns.len(),
        }
    }

    pub(super) fn undo(&mut self, mark: &Mark<N>) {
        self.graph.undo(&mark.graph);
        self.progress = mark.progress;
        self.model.undo(mark.model);
        self.registers.undo(mark.registers);
        self.threads.undo(mark.threads);
        for (thread, index, slot) in self.slot_trail.drain(mark.slots..).rev() {
            self.slots[thread][index as usize] = slot;
        }
        self.turns.undo(mark.turns);
        self.history.truncate(mark.history);
        self.idle_turns.truncate(mark.idle_turns);
    }

    /// Counts a step, and now and then looks for a reason to stop.
    #[inline]
    pub(super) fn tick(&mut self) -> Result<(), Pause> {
        self.work += 1;
        if self.work % POLL_INTERVAL != 1 {
            return Ok(());
        }
        let abort = if interrupt::requested() {
            Some(Abort::Limit(Limit::Interrupted))
        } else if self.plan.options.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.plan.options.most_steps.is_some_and(|most| self.work > most)
        {
            Some(Abort::Limit(Limit::Timeout))
        } else {
            self.plan.abort.get().copied()
        };
        abort.map_or(Ok(()), |abort| Err(Pause::Abort(abort)))
    }

    #[inline]
    pub(super) fn register(&self, thread: usize, reg: Reg) -> Value<u64, N> {
        self.registers[self.plan.threads[thread].first_register + reg.index()]
    }

    #[inline]
    pub(super) fn set_register(&mut self, thread: usize, reg: Reg, value: Value<u64, N>) {
        self.registers[self.plan.threads[thread].first_register + reg.index()] = value;
    }

    #[inline]
    pub(super) fn slot(&self, thread: usize, index: u32) -> Slot {
        self.slots[thread].get(index as usize).copied().unwrap_or(Slot::Empty)
    }

    /// The slots of `thread` from its current instruction on.
    pub(super) fn open_slots(&self, thread: usize) -> &[Slot] {
        self.slots[thread].get(self.threads[thread].cursor.slot as usize..).unwrap_or_default()
    }

    #[inline]
    pub(super) fn set_slot(&mut self, thread: usize, index: u32, slot: Slot) {
        let slots = &mut self.slots[thread];
        if slots.len() <= index as usize {
            slots.resize((index as usize + 1).next_multiple_of(8), Slot::Empty);
        }
        self.slot_trail.push((thread, index, std::mem::replace(&mut slots[index as usize], slot)));
    }

    /// The events that `thread` added by running ahead, and has not come to yet.
    #[inline]
    pub(super) fn uncommitted(&self, thread: usize) -> Bits<N> {
        self.graph.threads[thread] - self.threads[thread].po
    }

    pub(super) fn make_room(&self) -> Result<(), Pause> {
        if self.graph.is_full() { Err(Pause::Abort(Abort::Overflow)) } else { Ok(()) }
    }
}
