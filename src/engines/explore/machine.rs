//! The state of one execution in progress, and how it is wound back.

use std::time::Instant;

use super::choice::Choice;
use super::memory::Span;
use super::plan::Plan;
use super::trail::Trailed;
use super::{Dependencies, Limit, ahead};
use crate::base::interrupt;
use crate::engines::model::{self, Bits, CellId, EventId, Graph, GraphMark, Model, Site, Taint, Traits};
use crate::program::{Fault, Operand, Reg, Width};

/// How much work is done between two looks at the clock.
const POLL_INTERVAL: u64 = 1 << 10;

/// Why the machine cannot go on by itself.
pub(super) enum Pause {
    Choose(Choice),
    /// Every thread has ended, waits or was stopped.
    Complete,
    /// No execution that matters starts like this.
    Dead,
    Abort(Abort),
}

/// Why a whole search ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Abort {
    /// It must start again, with this location cut into smaller cells.
    TooCoarse {
        location: usize,
        grain: Width,
    },
    /// It must start again, with larger event sets.
    Overflow,
    /// It must start again, with one more of the turns that only seem to be waits.
    TooFewTurns,
    Limit(Limit),
    FirstFailure,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value<const N: usize> {
    pub number: u64,
    pub taint: Taint<N>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Running,
    /// Its next read sees a write to `cell` that is not among the first `seen` events.
    Postponed {
        cell: CellId,
        seen: EventId,
    },
    /// It has made one turn of a wait.
    Parked,
    Finished,
    /// By a fault or a limit.
    Stopped,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ThreadState<const N: usize> {
    pub status: Status,
    pub pc: u32,
    /// The first slot of the instruction at `pc`.
    pub slot: u32,
    /// Its committed events.
    pub po: Bits<N>,
    pub control: Bits<N>,
    pub earlier_addresses: Bits<N>,
    /// The cells and the events of its last load-exclusive.
    pub reservation: Option<(Span, Bits<N>)>,
    /// When parked, the events of its last turn.
    pub turn: Bits<N>,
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

/// A value that a postponed read is taken to return, under [`Dependencies::Removed`].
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
    extra_turns: usize,
}

pub(super) struct Machine<'a, const N: usize> {
    pub plan: &'a Plan<'a>,
    pub graph: Graph<N>,
    pub model: Box<dyn Model<N>>,
    pub traits: Traits,
    pub tracks_dependencies: bool,
    pub threads: Trailed<ThreadState<N>>,
    pub progress: Progress<N>,
    /// The turns that looked like waits, and were gone past.
    pub extra_turns: Vec<Bits<N>>,
    pub scratch: ahead::Scratch,
    /// Steps taken, in all executions so far.
    pub work: u64,
    registers: Trailed<Value<N>>,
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
            extra_turns: Vec::new(),
            scratch: ahead::Scratch::default(),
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
            extra_turns: self.extra_turns.len(),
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
        self.extra_turns.truncate(mark.extra_turns);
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
        } else if self.plan.options.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Some(Abort::Limit(Limit::Timeout))
        } else {
            self.plan.abort.get().copied()
        };
        abort.map_or(Ok(()), |abort| Err(Pause::Abort(abort)))
    }

    #[inline]
    pub(super) fn get(&self, thread: usize, operand: Operand) -> Value<N> {
        match operand {
            Operand::Reg(reg) => self.registers[self.plan.threads[thread].first_register + reg.index()],
            Operand::Const(number) => Value { number, taint: Taint::default() },
        }
    }

    #[inline]
    pub(super) fn set(&mut self, thread: usize, reg: Reg, number: u64, taint: Taint<N>) {
        self.registers[self.plan.threads[thread].first_register + reg.index()] = Value { number, taint };
    }

    #[inline]
    pub(super) fn slot(&self, thread: usize, index: u32) -> Slot {
        self.slots[thread].get(index as usize).copied().unwrap_or(Slot::Empty)
    }

    /// The slots of `thread` from its current instruction on.
    pub(super) fn open_slots(&self, thread: usize) -> &[Slot] {
        self.slots[thread].get(self.threads[thread].slot as usize..).unwrap_or_default()
    }

    #[inline]
    pub(super) fn set_slot(&mut self, thread: usize, index: u32, slot: Slot) {
        let slots = &mut self.slots[thread];
        if slots.len() <= index as usize {
            slots.resize((index as usize + 1).next_multiple_of(8), Slot::Empty);
        }
        self.slot_trail.push((thread, index, std::mem::replace(&mut slots[index as usize], slot)));
    }

    /// Where the thread's current instruction has its slot number `offset`.
    #[inline]
    pub(super) fn site(&self, thread: usize, offset: u32) -> Site {
        Site { thread, slot: self.threads[thread].slot + offset, pc: self.threads[thread].pc }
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
