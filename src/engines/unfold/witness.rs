//! A [`Trace`] as a [`Witness`] of a straight-line [`Program`], which is the form that explanations take.
//!
//! Events keep their numbers. The program says what kind each instruction is and where it came from, but has no
//! operands, so it is not for running.

use std::collections::HashMap;

use super::report::{Access, Action, Event, Failure, Trace};
use super::{Crash, Form};
use crate::program::execution::{self, Cell, EventIndex, Execution, Witness};
use crate::program::{
    Address, Fault, Instruction, Location, LocationId, Op, Operand, Order, Origin, Program, Reg, RmwForm,
    RmwOp, Width,
};
use crate::translate::asm;
use crate::translate::executable::Executable;

const NOTHING: Operand = Operand::Const(0);
const NOWHERE: Address = Address::Pointer { base: NOTHING, offset: 0 };

impl Form {
    /// An instruction of this form, without operands.
    pub(crate) fn op(self, writes: bool, order: Order) -> Op {
        self.op_at(NOWHERE, writes, order)
    }

    fn op_at(self, address: Address, writes: bool, order: Order) -> Op {
        let (dst, src, width) = (Reg(0), NOTHING, Width::U64);
        match self {
            Form::Ordinary if writes => Op::Store { src, address, width, order },
            Form::Ordinary => Op::Load { dst, address, width, order },
            Form::Exclusive if writes => Op::StoreExclusive { status: dst, src, address, width, order },
            Form::Exclusive => Op::LoadExclusive { dst, address, width, order },
            Form::Amo | Form::AmoWithoutResult => {
                let (dst, op) = ((self == Form::Amo).then_some(dst), RmwOp::Exchange);
                Op::Rmw { dst, op, operand: src, address, width, order, form: RmwForm::Single }
            }
        }
    }
}

impl Crash {
    /// The nearest of the faults that a test can have.
    pub(crate) fn fault(&self) -> Fault {
        match self {
            Crash::Check(fault) => *fault,
            Crash::Assertion(_) | Crash::Abort | Crash::Trap | Crash::Status(_) => Fault::Assertion,
            _ => Fault::BadAddress,
        }
    }
}

impl Event {
    pub(crate) fn access(&self) -> Option<&Access> {
        match &self.action {
            Action::Read { access, .. } | Action::Write { access, .. } => Some(access),
            _ => None,
        }
    }
}

impl Trace {
    /// The write that a read saw, unless that is the initial value.
    pub(crate) fn source(&self, event: EventIndex) -> Option<EventIndex> {
        match self.events[event].action {
            Action::Read { from, .. } => from,
            _ => None,
        }
    }

    /// The coherence position of a write, or of the write that a read saw. The initial value has 0.
    pub(crate) fn position(&self, event: EventIndex) -> usize {
        match self.events[self.source(event).unwrap_or(event)].action {
            Action::Write { position, .. } => position,
            _ => 0,
        }
    }

    /// `frame` has the threads, with no code yet, and the locations that the caller has names for. Any other cell
    /// becomes a location after those. `origin` is given an instruction's address, and those of the calls to it.
    /// Without `executable`, no instruction is quoted.
    pub(crate) fn witness(
        &self,
        frame: Program,
        executable: Option<&Executable>,
        origin: &dyn Fn(&[u64]) -> Origin,
    ) -> (Program, Witness) {
        let mut line = Line {
            named: frame.locations.len(),
            locations: HashMap::new(),
            program: frame,
            executable,
            origin,
        };
        let mut events: Vec<execution::Event> = Vec::new();
        for (index, event) in self.events.iter().enumerate() {
            let (op, action) = line.translate(event);
            let earlier = self.events[..index].iter().rfind(|it| it.access().is_some());
            if earlier.is_some_and(|it| {
                it.thread == event.thread && it.control_from.len() < event.control_from.len()
            }) {
                line.branch(event.thread);
            }
            let pc = match events.last() {
                Some(last) if self.is_same_instruction(index) => last.pc,
                _ => line.push(event.thread, op, &event.calls, event.library.is_none()),
            };
            events.push(execution::Event { thread: event.thread, pc, action });
        }
        let failure = match &self.failure {
            Failure::Forbidden { outcome } => execution::Failure::Forbidden { outcome: outcome.clone() },
            &Failure::Race { first, second } => execution::Failure::Race { first, second },
            Failure::Crash { thread, calls, crash, .. } => {
                let fault = crash.fault();
                let pc = line.push(*thread, Op::Check { condition: NOTHING, fault }, calls, true);
                execution::Failure::Fault { thread: *thread, pc, fault }
            }
            Failure::Hang { waiting } => {
                let waiting = waiting.iter().map(|waiter| {
                    let (thread, turn_events) = (waiter.thread, waiter.turn_events);
                    let target = line.program.threads[thread].code.len() as u32;
                    let pc = line.push(thread, Op::Jump { target }, &waiter.calls, true);
                    execution::Waiter { thread, pc, turn_events }
                });
                execution::Failure::Hang { waiting: waiting.collect() }
            }
        };
        (line.program, Witness { failure, execution: Execution { events } })
    }

    /// Whether an event goes on with the access or the update of the event before it.
    fn is_same_instruction(&self, index: EventIndex) -> bool {
        let is_update = |access: &Access| matches!(access.form, Form::Amo | Form::AmoWithoutResult);
        match &self.events[index].action {
            Action::Read { access, .. } => access.continues,
            Action::Write { access, .. } => access.continues || is_update(access),
            // A weak compare-and-swap that does not fail.
            Action::Spurious { happens: false, .. } => self.events.get(index + 1).is_some_and(|next| {
                next.thread == self.events[index].thread
                    && matches!(&next.action, Action::Write { access, .. } if is_update(access))
            }),
            _ => false,
        }
    }
}

struct Line<'a> {
    program: Program,
    /// How many of the locations are the caller's.
    named: usize,
    /// By the address of a cell, its location.
    locations: HashMap<u64, usize>,
    executable: Option<&'a Executable>,
    origin: &'a dyn Fn(&[u64]) -> Origin,
}

impl Line<'_> {
    fn push(&mut self, thread: usize, op: Op, calls: &[u64], is_quoted: bool) -> u32 {
        let text = calls.first().filter(|_| is_quoted).and_then(|&address| self.executable?.text(address));
        let listing = text.map(|text| {
            self.program.listing.push(asm::readable(text));
            self.program.listing.len() as u32 - 1
        });
        let code = &mut self.program.threads[thread].code;
        code.push(Instruction { op, origin: Origin { listing, ..(self.origin)(calls) } });
        code.len() as u32 - 1
    }

    fn branch(&mut self, thread: usize) {
        let code = &mut self.program.threads[thread].code;
        let op = Op::Branch { condition: NOTHING, target: code.len() as u32 + 1 };
        code.push(Instruction { op, origin: Origin::default() });
    }

    fn translate(&mut self, event: &Event) -> (Op, execution::Action) {
        match event.action {
            Action::Read { ref access, from } => {
                let (op, cell) = self.access(access, false);
                (op, execution::Action::Read { cell, value: access.value, from })
            }
            Action::Write { ref access, position } => {
                let (op, cell) = self.access(access, true);
                (op, execution::Action::Write { cell, value: access.value, position })
            }
            Action::Fence(fence) => (Op::Fence(fence), execution::Action::Fence),
            Action::FailedStoreExclusive => {
                (Form::Exclusive.op(true, Order::Relaxed), execution::Action::FailedStoreExclusive)
            }
            Action::Spurious { chance, happens } => {
                (Op::Spurious { dst: Reg(0), chance }, execution::Action::Spurious { happens })
            }
            // A witness has no word for these, and does not show what does not happen.
            Action::Spawn { .. } | Action::Join { .. } => {
                (Op::Move { dst: Reg(0), src: NOTHING }, execution::Action::Spurious { happens: false })
            }
        }
    }

    fn access(&mut self, access: &Access, writes: bool) -> (Op, Cell) {
        let cell = self.cell(access);
        let address = Address::Element { location: LocationId(cell.location as u32), index: NOTHING };
        (access.form.op_at(address, writes, access.order), cell)
    }

    fn cell(&mut self, &Access { address, width, .. }: &Access) -> Cell {
        let locations = &mut self.program.locations;
        let holds =
            |it: &Location| address >= it.address && address + width.bytes() <= it.address + it.bytes();
        let known = locations[..self.named].iter().position(holds);
        let location = *self.locations.entry(address).or_insert_with(|| {
            if let Some(known) = known {
                return known;
            }
            let name = match self.executable.and_then(|executable| executable.variable_at(address)) {
                Some((name, addresses)) if addresses.start == address => name,
                Some((name, addresses)) => format!("{name}+{}", address - addresses.start),
                None => format!("{address:#x}"),
            };
            locations.push(Location {
                name,
                address,
                width,
                initial: vec![0],
                read_only: false,
                paired: false,
            });
            locations.len() - 1
        });
        Cell { location, offset: address - locations[location].address, width }
    }
}
