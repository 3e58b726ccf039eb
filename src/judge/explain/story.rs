//! A witness beside its program: what each event is, and the words for it.

use itertools::Itertools;

use super::gloss::{self, Gloss, Inside};
use crate::engines::unfold::Trace;
use crate::program::execution::{Action, Cell, Event, EventIndex, Failure, Witness};
use crate::program::{Chance, Fault, Fence, Instruction, Observable, Op, Order, Origin, Program};

#[derive(Clone, Copy)]
pub(super) struct Story<'a> {
    pub program: &'a Program,
    pub failure: &'a Failure,
    pub events: &'a [Event],
    /// For machine code, the same events as its search saw them.
    pub trace: Option<&'a Trace>,
    pub gloss: &'a Gloss,
}

impl<'a> Story<'a> {
    pub(super) fn new(program: &'a Program, witness: &'a Witness) -> Story<'a> {
        let (failure, events) = (&witness.failure, &witness.execution.events[..]);
        Story { program, failure, events, trace: None, gloss: &gloss::NONE }
    }

    pub(super) fn instruction(&self, event: EventIndex) -> &'a Instruction {
        let Event { thread, pc, .. } = self.events[event];
        &self.program.threads[thread].code[pc as usize]
    }

    /// None for an event that is no access.
    pub(super) fn cell(&self, event: EventIndex) -> Option<Cell> {
        match self.events[event].action {
            Action::Read { cell, .. } | Action::Write { cell, .. } => Some(cell),
            Action::Fence | Action::FailedStoreExclusive | Action::Spurious { .. } => None,
        }
    }

    pub(super) fn fails_spuriously(&self, event: EventIndex) -> bool {
        let Event { thread, pc, action } = self.events[event];
        let op = self.program.threads[thread].code[pc as usize].op;
        action == Action::Spurious { happens: true }
            && matches!(op, Op::Spurious { chance: Chance::Failure, .. })
    }

    /// What happens for no reason that the program gave.
    pub(super) fn by_chance(&self) -> impl Iterator<Item = EventIndex> {
        (0..self.events.len()).filter(|&event| {
            self.events[event].action == Action::Spurious { happens: true }
                && !matches!(self.instruction(event).op, Op::Spurious { chance: Chance::Progress, .. })
        })
    }

    pub(super) fn is_padding(&self, event: EventIndex) -> bool {
        self.cell(event).is_some_and(|cell| self.gloss.padding.contains(&cell.location))
    }

    pub(super) fn races(&self, event: EventIndex) -> bool {
        matches!(*self.failure, Failure::Race { first, second } if event == first || event == second)
    }

    pub(super) fn value(&self, event: EventIndex) -> Option<u64> {
        match self.events[event].action {
            Action::Read { value, .. } | Action::Write { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The last events that the failure follows from.
    pub(super) fn ends(&self) -> Vec<EventIndex> {
        let last = |thread: usize| self.events.iter().rposition(|event| event.thread == thread);
        let of_observed = |what| match what {
            Observable::Register { thread, .. } => last(thread).into_iter().collect(),
            Observable::Memory { location, .. } | Observable::Changed { location, .. } => {
                let is_there = |cell: Cell| cell.location == location.index();
                (0..self.events.len())
                    .filter(|&it| self.is_write(it) && self.cell(it).is_some_and(is_there))
                    .collect_vec()
            }
        };
        match *self.failure {
            Failure::Forbidden { .. } => {
                self.program.observed.iter().flat_map(|it| of_observed(it.what)).collect()
            }
            Failure::Fault { thread, .. } => last(thread).into_iter().collect(),
            Failure::Race { first, second } => vec![first, second],
            Failure::Hang { .. } => (0..self.program.threads.len()).filter_map(last).collect(),
        }
    }

    pub(super) fn is_write(&self, event: EventIndex) -> bool {
        matches!(self.events[event].action, Action::Write { .. })
    }

    /// The coherence position of a write, or of the write that a read saw. The initial value has 0.
    pub(super) fn position(&self, event: EventIndex) -> usize {
        match self.events[event].action {
            Action::Write { position, .. } => position,
            Action::Read { from: Some(write), .. } => self.position(write),
            _ => 0,
        }
    }

    pub(super) fn source_of(&self, read: EventIndex) -> Option<EventIndex> {
        match self.events[read].action {
            Action::Read { from, .. } => from,
            _ => None,
        }
    }

    /// The write that a write follows in coherence order.
    pub(super) fn replaced(&self, write: EventIndex) -> Option<EventIndex> {
        let previous = self.position(write).checked_sub(1).filter(|_| self.is_write(write))?;
        self.writes_beside(write).find(|&other| self.position(other) == previous)
    }

    /// The writes to the cell that `event` accesses.
    fn writes_beside(&self, event: EventIndex) -> impl Iterator<Item = EventIndex> {
        (0..self.events.len())
            .filter(move |&other| self.is_write(other) && self.cell(other) == self.cell(event))
    }

    /// Whether it is half of a read-modify-write that went through.
    pub(super) fn is_update(&self, event: EventIndex) -> bool {
        if !matches!(self.instruction(event).op, Op::Rmw { .. } | Op::Cas { .. }) {
            return false;
        }
        let Event { thread, pc, .. } = self.events[event];
        let mut rest = (event + 1..self.events.len())
            .take_while(|&next| (self.events[next].thread, self.events[next].pc) == (thread, pc));
        self.is_write(event)
            || rest.find(|&next| self.cell(next) == self.cell(event)).is_some_and(|next| self.is_write(next))
    }

    /// The order with which an access ran.
    pub(super) fn order(&self, event: EventIndex) -> Order {
        match self.instruction(event).op {
            Op::Cas { failure, .. } if !self.is_update(event) => failure,
            op => order_of(&op).unwrap_or(Order::Relaxed),
        }
    }

    pub(super) fn fence(&self, event: EventIndex) -> Option<Fence> {
        match self.instruction(event).op {
            Op::Fence(fence) => Some(fence),
            _ => None,
        }
    }

    /// The machine instructions that it became, on one line.
    pub(super) fn listing(&self, event: EventIndex) -> Option<String> {
        self.listing_of(self.instruction(event).origin)
    }

    /// Its instructions, or else the order of an access.
    pub(super) fn how(&self, event: EventIndex) -> String {
        let order = || self.cell(event).map(|_| self.order(event).to_string());
        self.listing(event).or_else(order).unwrap_or_default()
    }

    pub(super) fn listing_of(&self, origin: Origin) -> Option<String> {
        let text = self.program.listing.get(origin.listing? as usize)?;
        Some(text.lines().map(|line| line.split_whitespace().join(" ")).join("; "))
    }

    /// `x`, `next[1]`, or `byte 2 of x`.
    pub(super) fn place(&self, cell: Cell) -> String {
        if let Some(name) = self.gloss.names.get(&cell) {
            return name.clone();
        }
        let location = &self.program.locations[cell.location];
        let size = location.width.bytes();
        let element = |offset: u64| location.element_name((offset / size) as usize);
        let (first, last) = (cell.offset, cell.offset + cell.width.bytes() - 1);
        match cell.width.bytes() {
            bytes if bytes == size => element(first),
            bytes if bytes > size => format!("{}[{}..{}]", location.name, first / size, last / size),
            1 => format!("byte {} of {}", first % size, element(first)),
            _ => format!("bytes {}-{} of {}", first % size, last % size, element(first)),
        }
    }

    /// A value that a cell has. Large ones are nearly always bit patterns.
    pub(super) fn spell(&self, cell: Cell, value: u64) -> String {
        let number = || if value < 1 << 16 { value.to_string() } else { format!("{value:#x}") };
        self.gloss.values.get(&(cell, value)).cloned().unwrap_or_else(number)
    }

    /// The value that an access reads or writes.
    pub(super) fn contents(&self, event: EventIndex) -> String {
        self.cell(event)
            .zip(self.value(event))
            .map(|(cell, value)| self.spell(cell, value))
            .unwrap_or_default()
    }

    /// `line 9`, or in a backend's own C `ring.h:30 from line 9`.
    pub(super) fn whereabouts(&self, thread: usize, pc: u32) -> Option<String> {
        let inside = self.gloss.inside.get(&(thread, pc)).map(|it| it.place.clone());
        inside.or_else(|| Some(format!("line {}", self.line_at(thread, pc)?)))
    }

    pub(super) fn inside(&self, event: EventIndex) -> Option<&'a Inside> {
        self.gloss.inside.get(&(self.events[event].thread, self.events[event].pc))
    }

    /// ` (line 9)`, or nothing.
    pub(super) fn at(&self, event: EventIndex) -> String {
        match (self.inside(event), self.instruction(event).origin.line) {
            (Some(inside), _) => format!(" ({})", inside.place),
            (None, 0) => String::new(),
            (None, line) => format!(" (line {line})"),
        }
    }

    /// As [`Wording::access`], for the whole instruction.
    pub(super) fn deed(&self, event: EventIndex) -> String {
        match (self.instruction(event).op, self.cell(event)) {
            (Op::Load { .. } | Op::Store { .. }, _) | (_, None) => self.access(event),
            (_, Some(cell)) => format!("update of {}{}", self.place(cell), self.at(event)),
        }
    }

    /// `load x = 1`, or `seq_cst fence`.
    pub(super) fn action(&self, event: EventIndex) -> String {
        if let Some(deed) = self.gloss.deeds.get(&event) {
            return deed.clone();
        }
        match self.events[event].action {
            Action::Read { cell, .. } => format!("load {} = {}", self.place(cell), self.contents(event)),
            Action::Write { cell, .. } => format!("store {} = {}", self.place(cell), self.contents(event)),
            Action::FailedStoreExclusive => "failed store-conditional".to_owned(),
            Action::Spurious { .. } if self.fails_spuriously(event) => "fails spuriously".to_owned(),
            Action::Spurious { happens: true } => "goes on, though nothing promises that".to_owned(),
            Action::Spurious { happens: false } => "does not fail spuriously".to_owned(),
            Action::Fence => self.fence(event).map_or_else(String::new, fence_name),
        }
    }

    pub(super) fn headline(&self) -> String {
        let at = |thread: usize, pc: u32| {
            let name = &self.program.threads[thread].name;
            self.whereabouts(thread, pc).map_or_else(|| name.clone(), |place| format!("{name} ({place})"))
        };
        match self.failure {
            Failure::Forbidden { outcome } => {
                let values = self.program.observed.iter().zip(outcome);
                let mut values = values.map(|(observed, value)| format!("{}={value}", observed.name));
                format!("forbidden outcome {}", values.join(", "))
            }
            Failure::Fault { thread, pc, fault } => {
                let fault = self.told_ending(*thread).unwrap_or_else(|| fault.to_string());
                format!("{fault} in {}", at(*thread, *pc))
            }
            Failure::Race { first, second } => {
                format!("data race between {} and {}", self.whose_access(*first), self.whose_access(*second))
            }
            Failure::Hang { waiting } => {
                let names = waiting.iter().map(|waiter| at(waiter.thread, waiter.pc)).join(" and ");
                format!("hang: {names} {} for ever", if waiting.len() == 1 { "waits" } else { "wait" })
            }
        }
    }

    pub(super) fn failing_line(&self) -> Option<u32> {
        match self.failure {
            Failure::Forbidden { .. } => None,
            Failure::Fault { thread, pc, .. } => self.line_at(*thread, *pc),
            Failure::Race { second, .. } => {
                self.line_at(self.events[*second].thread, self.events[*second].pc)
            }
            Failure::Hang { waiting } => self.line_at(waiting.first()?.thread, waiting.first()?.pc),
        }
    }

    /// The instruction at which a thread fails or waits for ever, and which it does.
    pub(super) fn ending(&self, thread: usize) -> Option<(u32, String)> {
        let (pc, words) = match self.failure {
            Failure::Fault { thread: failed, pc, fault } if *failed == thread => {
                let origin = self.program.threads[thread].code.get(*pc as usize).map(|failed| failed.origin);
                let listing =
                    origin.filter(|_| *fault == Fault::ReadOnly).and_then(|origin| self.listing_of(origin));
                let by = listing.map_or_else(String::new, |listing| format!(", by `{listing}`"));
                (*pc, format!("{fault}{by}"))
            }
            Failure::Hang { waiting } => {
                (waiting.iter().find(|waiter| waiter.thread == thread)?.pc, "waits for ever".to_owned())
            }
            _ => return None,
        };
        Some((pc, self.told_ending(thread).map_or(words, |it| it.trim_end_matches(',').to_owned())))
    }

    fn told_ending(&self, thread: usize) -> Option<String> {
        self.gloss.endings.iter().find(|(it, _)| *it == thread).map(|(_, words)| words.clone())
    }

    /// The reads that the waiting threads of a hang repeat.
    pub(super) fn awaited(&self) -> Vec<EventIndex> {
        let Failure::Hang { waiting } = self.failure else { return Vec::new() };
        let turns = waiting.iter().flat_map(|waiter| {
            (0..self.events.len())
                .filter(|&event| self.events[event].thread == waiter.thread)
                .tail(waiter.turn_events)
        });
        turns.filter(|&event| matches!(self.events[event].action, Action::Read { .. })).collect()
    }

    /// Compiled code has instructions of no line, which take that of the next one.
    pub(super) fn line_at(&self, thread: usize, pc: u32) -> Option<u32> {
        let code = self.program.threads[thread].code.get(pc as usize..)?;
        code.iter().map(|instruction| instruction.origin.line).find(|&line| line != 0)
    }
}

/// The words for an access, in the terms of a test or of a program.
pub(super) trait Wording {
    fn thread_name(&self, event: EventIndex) -> &str;

    /// `store to x (line 9)`.
    fn access(&self, event: EventIndex) -> String;

    /// `a's load of x (line 9) saw the initial 0`.
    fn sighting(&self, read: EventIndex) -> String;

    /// `a's store to x (line 9)`.
    fn whose_access(&self, event: EventIndex) -> String {
        format!("{}'s {}", self.thread_name(event), self.access(event))
    }
}

impl Wording for Story<'_> {
    fn thread_name(&self, event: EventIndex) -> &str {
        &self.program.threads[self.events[event].thread].name
    }

    fn access(&self, event: EventIndex) -> String {
        let place = self.cell(event).map_or_else(String::new, |cell| self.place(cell));
        let verb = if self.is_write(event) { "store to" } else { "load of" };
        format!("{verb} {place}{}", self.at(event))
    }

    fn sighting(&self, read: EventIndex) -> String {
        let Action::Read { from, .. } = self.events[read].action else {
            return self.whose_access(read);
        };
        let (load, value) = (self.whose_access(read), self.contents(read));
        match from {
            None => format!("{load} saw the initial {value}"),
            Some(write) => format!("{load} saw {value} from {}", self.whose_access(write)),
        }
    }
}

/// The order of an instruction that accesses memory.
pub(super) fn order_of(op: &Op) -> Option<Order> {
    match *op {
        Op::Load { order, .. }
        | Op::Store { order, .. }
        | Op::Rmw { order, .. }
        | Op::Cas { order, .. }
        | Op::LoadExclusive { order, .. }
        | Op::StoreExclusive { order, .. } => Some(order),
        _ => None,
    }
}

fn fence_name(fence: Fence) -> String {
    match fence {
        Fence::Thread(order) => format!("{order} fence"),
        Fence::Compiler => "compiler barrier".to_owned(),
        Fence::FULL => "full fence".to_owned(),
        Fence::Barrier { .. } => "partial fence".to_owned(),
        Fence::Tso => "TSO fence".to_owned(),
        Fence::Isb => "instruction barrier".to_owned(),
    }
}
