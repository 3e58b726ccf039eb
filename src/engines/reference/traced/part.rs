//! Some events of a trace as a candidate execution, and what the model says of them.
//!
//! A part holds every event on a way between two of its own. A write from outside that it reads is then older than
//! all of its own, and stands for the initial value.
//!
//! The creation of a thread, and its end, are a release of a flag that the other side acquires.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use crate::base::arch::MemoryModel;
use crate::engines::reference::axioms::{Judgement, Rule, judge};
use crate::engines::reference::candidate::Candidate;
use crate::engines::reference::replay::{MOST_EVENTS, ReplayError};
use crate::engines::reference::trace::{self, Kind, Sources, Step};
use crate::engines::unfold::{Action, Event, Form, Trace};
use crate::program::execution::{Cell, EventIndex};
use crate::program::{Fence, Op, Order, Width};

/// The locations of cells.
const MEMORY: usize = 0;
const STARTS: usize = 1;
const ENDS: usize = 2;

pub(super) struct Part {
    pub events: Vec<EventIndex>,
    /// By event, its number in the candidate.
    numbers: HashMap<EventIndex, usize>,
    judgement: Judgement,
}

/// What a step stands for, in program order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Node {
    Start,
    Event(EventIndex),
    End,
}

impl Part {
    /// `events` are sorted. Where they are too many, those that are `needed` stay.
    pub(super) fn judge(
        trace: &Trace,
        model: MemoryModel,
        mut events: Vec<EventIndex>,
        needed: &[EventIndex],
    ) -> Result<Part, ReplayError> {
        if events.len() > MOST_EVENTS / 8 {
            thin(trace, &mut events, needed);
        }
        if events.len() > MOST_EVENTS {
            return Err(ReplayError::Tangled(events.len()));
        }
        let beside = |&event: &EventIndex| match trace.events[event].action {
            Action::Spawn { thread } => Some((thread, Node::Start)),
            Action::Join { thread } => Some((thread, Node::End)),
            _ => None,
        };
        let own = events.iter().map(|&event| (trace.events[event].thread, Node::Event(event)));
        let nodes = own.chain(events.iter().filter_map(beside)).sorted().dedup().collect_vec();
        let event = |(number, node): (usize, &(usize, Node))| match node.1 {
            Node::Event(event) => Some((event, number)),
            Node::Start | Node::End => None,
        };
        let numbers: HashMap<EventIndex, usize> = nodes.iter().enumerate().filter_map(event).collect();

        let partners = partners(trace, events.iter().copied());
        let mut threads = Vec::new();
        for (thread, own) in &nodes.iter().enumerate().chunk_by(|(_, node)| node.0) {
            let mut own = own.peekable();
            let first = own.peek().map_or(0, |(number, _)| *number);
            let mut line = Line { trace, model, thread, first, numbers: &numbers, steps: Vec::new() };
            own.for_each(|(_, node)| line.push(node.1, &partners));
            threads.push(trace::Trace { steps: line.steps, ..trace::Trace::default() });
        }
        let threads = threads.iter().collect_vec();
        let mut x = Candidate::new(&threads);
        for (number, &(_, node)) in nodes.iter().enumerate() {
            let step = x.steps[number];
            let flag = || x.steps.iter().position(|other| other.is_write() && other.cell() == step.cell());
            match node {
                Node::Event(event) if trace.events[event].access().is_some() => {
                    x.sources[number] = trace.source(event).and_then(|write| numbers.get(&write).copied());
                    x.positions[number] = if step.is_write() { trace.position(event) } else { 0 };
                }
                _ if step.is_read() => x.sources[number] = flag(),
                _ => x.positions[number] = usize::from(step.is_write()),
            }
        }
        let mut judgement = judge(&x, model);
        if nodes.len() > events.len() {
            let (flags, po) = (x.set(|step| step.cell().is_some_and(|it| it.location != MEMORY)), x.po());
            judgement.rules.insert(0, (Rule::Lifetime, (&po * flags * x.rf() * &po).plus()));
        }
        Ok(Part { events, numbers, judgement })
    }

    pub(super) fn is_consistent(&self) -> bool {
        self.judgement.consistent
    }

    pub(super) fn ordered(&self, a: EventIndex, b: EventIndex) -> Option<Rule> {
        self.judgement.rule(*self.numbers.get(&a)?, *self.numbers.get(&b)?)
    }

    pub(super) fn races(&self, a: EventIndex, b: EventIndex) -> bool {
        self.judgement.races.as_ref().is_some_and(|races| races.contains(self.numbers[&a], self.numbers[&b]))
    }
}

/// Leaves out the unordered accesses that communicate with none of the others. That loses only what such an access
/// orders by standing between two others, so it can only allow more.
fn thin(trace: &Trace, events: &mut Vec<EventIndex>, needed: &[EventIndex]) {
    let accesses = events.iter().filter_map(|&event| Some((trace.events[event].access()?.address, event)));
    let cells = accesses.into_group_map();
    let is_write = |&event: &EventIndex| matches!(trace.events[event].action, Action::Write { .. });
    let busy: BTreeSet<u64> = cells
        .into_iter()
        .filter(|(_, all)| all.len() > 1 && all.iter().any(is_write))
        .map(|it| it.0)
        .collect();
    events.retain(|event| {
        let is_idle = trace.events[*event].access().is_some_and(|it| {
            it.form == Form::Ordinary
                && matches!(it.order, Order::Plain | Order::Relaxed)
                && !busy.contains(&it.address)
        });
        !is_idle || needed.contains(event)
    });
}

/// By the write of an update, its read: the last of the same form and cell in its thread.
pub(super) fn partners(
    trace: &Trace,
    events: impl Iterator<Item = EventIndex>,
) -> BTreeMap<EventIndex, EventIndex> {
    let (mut reads, mut partners) = (HashMap::new(), BTreeMap::new());
    for index in events {
        let event = &trace.events[index];
        let Some(access) = event.access().filter(|access| access.form != Form::Ordinary) else { continue };
        let key = (event.thread, access.address, access.form == Form::Exclusive);
        match event.action {
            Action::Read { .. } => _ = reads.insert(key, index),
            _ => partners.extend(reads.remove(&key).map(|read| (index, read))),
        }
    }
    partners
}

/// One thread's steps.
struct Line<'a> {
    trace: &'a Trace,
    model: MemoryModel,
    thread: usize,
    /// The number of its first step in the candidate.
    first: usize,
    numbers: &'a HashMap<EventIndex, usize>,
    steps: Vec<Step>,
}

impl Line<'_> {
    fn push(&mut self, node: Node, partners: &BTreeMap<EventIndex, EventIndex>) {
        let step = match node {
            Node::Start => self.flag(Kind::Read, STARTS, self.thread),
            Node::End => self.flag(Kind::Write, ENDS, self.thread),
            Node::Event(index) => match self.trace.events[index].action {
                Action::Spawn { thread } => self.flag(Kind::Write, STARTS, thread),
                Action::Join { thread } => self.flag(Kind::Read, ENDS, thread),
                Action::Fence(fence @ Fence::Thread(order)) => self.bare(Kind::Fence(fence), order),
                Action::Fence(fence) => self.bare(Kind::Fence(fence), Order::Relaxed),
                Action::FailedStoreExclusive => self.bare(Kind::FailedStoreExclusive, Order::Relaxed),
                Action::Spurious { happens, .. } => self.bare(Kind::Spurious { happens }, Order::Relaxed),
                Action::Read { .. } | Action::Write { .. } => {
                    self.access(index, partners.get(&index).copied())
                }
            },
        };
        self.steps.push(step);
    }

    fn bare(&self, kind: Kind, order: Order) -> Step {
        let writes = matches!(kind, Kind::Write(..));
        Step {
            thread: self.thread,
            pc: 0,
            op: Form::Ordinary.op(writes, order),
            kind,
            order,
            is_weakest: false,
            instruction: self.steps.len(),
            is_second_half: false,
            paired: None,
            address: Sources::default(),
            data: Sources::default(),
            control: Sources::default(),
        }
    }

    fn flag(&self, kind: fn(Cell, u64) -> Kind, location: usize, thread: usize) -> Step {
        let kind = kind(Cell { location, offset: thread as u64, width: Width::U8 }, 1);
        let order = if matches!(kind, Kind::Write(..)) { Order::Release } else { Order::AcquirePc };
        Step { is_weakest: true, ..self.bare(kind, order) }
    }

    fn own(&self, event: EventIndex) -> Option<usize> {
        Some(self.numbers.get(&event)? - self.first)
    }

    fn access(&self, index: EventIndex, read: Option<EventIndex>) -> Step {
        let event = &self.trace.events[index];
        let (Action::Read { access, .. } | Action::Write { access, .. }) = &event.action else {
            unreachable!("only accesses come here")
        };
        let writes = matches!(event.action, Action::Write { .. });
        let cell = Cell { location: MEMORY, offset: access.address, width: access.width };
        let kind = if writes { Kind::Write(cell, access.value) } else { Kind::Read(cell, access.value) };
        let is_weakest = !self.model.is_language() && (event.library.is_some() || access.freed);
        let (op, order) = if is_weakest {
            self.weakest(event, writes, read.is_some())
        } else {
            (access.form.op(writes, access.order), access.order)
        };

        let instruction_of = |event| Some(self.steps.get(self.own(event)?)?.instruction);
        let paired = read.and_then(instruction_of);
        // To C, the pieces of a plain access are accesses of their own.
        let continues = access.continues && !(self.model.is_language() && access.order == Order::Plain);
        let is_second_half = !writes && self.is_second_half(index);
        let earlier = match op {
            _ if continues || is_second_half => index.checked_sub(1).and_then(instruction_of),
            Op::Rmw { .. } => paired,
            _ => None,
        };
        // A write's lists do not tell Arm's picks from its full dependencies.
        let sources = |events: &[EventIndex]| {
            let steps = events.iter().filter_map(|&event| self.own(event)).collect();
            match writes && self.model == MemoryModel::Armv8 {
                true => Sources { picked: steps, ..Sources::default() },
                false => Sources { direct: steps, ..Sources::default() },
            }
        };
        Step {
            op,
            is_weakest,
            instruction: earlier.unwrap_or(self.steps.len()),
            is_second_half,
            paired,
            address: sources(&event.address_from),
            data: sources(&event.data_from),
            control: sources(&event.control_from),
            ..self.bare(kind, order)
        }
    }

    /// Whether a read is of the upper half of a load-exclusive's pair, which need not follow the lower.
    fn is_second_half(&self, index: EventIndex) -> bool {
        let own = &self.trace.events[index];
        let address = |event: &Event| match &event.action {
            Action::Read { access, .. }
                if access.form == Form::Exclusive
                    && (event.thread, &event.calls) == (own.thread, &own.calls) =>
            {
                Some(access.address)
            }
            _ => None,
        };
        let Some(upper) = address(own).filter(|address| address % 16 >= 8) else { return false };
        self.trace.events[..index].iter().rev().map_while(address).take(16).any(|lower| lower == upper & !15)
    }

    /// The least that a machine may make of an access by the C library: a read at most acquires, a write at most
    /// releases, and only x86's update is more than an exclusive pair.
    fn weakest(&self, event: &Event, writes: bool, is_paired: bool) -> (Op, Order) {
        let order = match event.access().map_or(Order::Relaxed, |access| access.order) {
            order if writes && order.releases() => Order::Release,
            order if !writes && order.acquires() => Order::AcquirePc,
            _ => Order::Relaxed,
        };
        let form = match self.model {
            _ if !is_paired => Form::Ordinary,
            MemoryModel::Tso => Form::Amo,
            _ => Form::Exclusive,
        };
        (form.op(writes, order), order)
    }
}
