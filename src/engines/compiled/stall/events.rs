//! Arm's event register, for a `wfe` that need never end without cause.
//!
//! The causes are a `sevl`, a `sev` of any thread, and a change to what the thread's last load-exclusive
//! read. A `wfe` becomes a loop that polls those three. A `sev` reaches the others through a location
//! for each, and only after a `dsb`: without one it may overtake the store that it announces.

use crate::program::Operand::Const;
use crate::program::{
    Accesses, Address, BinOp, Chance, Fence, Instruction, Location, LocationId, Op, Order, Program, Reg,
    RmwForm, RmwOp, Thread, Width,
};
use crate::translate::asm::Signal;

pub(super) const CAUSE: &str = "a `wfe` may sleep until it gets an event. Read the location that it waits for \
                                with a load-exclusive, or follow the store with `dsb` and `sev`";

/// Where the locations are, far from any executable.
const FIRST_ADDRESS: u64 = 0x7e00_0000_0000;

/// The registers that a thread gets besides its own.
#[derive(Clone, Copy)]
enum Extra {
    Event,
    /// The number of the load-exclusive that armed the monitor, from 1.
    Armed,
    /// The computed part of its address, and the value that it read.
    Operand,
    Value,
    /// There has been a store since the last `dsb`.
    Undrained,
    Scratch,
}

pub(super) struct Events {
    /// The threads that have a `wfe`, by index and name.
    sleepers: Vec<(usize, String)>,
    /// That of the first sleeper, if any thread has a `sev`.
    first_location: Option<u32>,
    thread: usize,
    first_register: u32,
    /// The thread's load-exclusives, and how many of them have been passed.
    monitors: Vec<(Address, Width)>,
    passed: u64,
}

impl Events {
    /// None if no thread has a `wfe`.
    pub(super) fn of(program: &Program, signal: impl Fn(&Instruction) -> Option<Signal>) -> Option<Events> {
        let has = |thread: &Thread, wanted| thread.code.iter().any(|it| signal(it) == Some(wanted));
        let sleepers = program.threads.iter().enumerate().filter(|(_, thread)| has(thread, Signal::Wait));
        let sleepers: Vec<_> = sleepers.map(|(index, thread)| (index, thread.name.clone())).collect();
        if sleepers.is_empty() {
            return None;
        }
        let sends = program.threads.iter().any(|thread| has(thread, Signal::Send));
        let first_location = sends.then_some(program.locations.len() as u32);
        Some(Events {
            sleepers,
            first_location,
            thread: 0,
            first_register: 0,
            monitors: Vec::new(),
            passed: 0,
        })
    }

    /// To go after the program's own.
    pub(super) fn locations(&self) -> impl Iterator<Item = Location> {
        let sleepers = self.sleepers.iter().filter(|_| self.first_location.is_some());
        sleepers.zip((FIRST_ADDRESS..).step_by(8)).map(|((_, name), address)| Location {
            name: format!("{name}'s event"),
            address,
            width: Width::U64,
            initial: vec![0],
            read_only: false,
        })
    }

    pub(super) fn begin(&mut self, index: usize, thread: &mut Thread) {
        let loads = thread.code.iter().filter(|it| matches!(it.op, Op::LoadExclusive { .. }));
        self.monitors = loads.filter_map(|it| it.op.access()).collect();
        (self.thread, self.first_register, self.passed) = (index, thread.registers, 0);
        thread.registers += Extra::Scratch as u32 + 1;
    }

    /// What goes before one of the thread's ops. A load may overwrite its own address.
    pub(super) fn before(&self, op: Op) -> Option<Op> {
        let Op::LoadExclusive { address, .. } = op else { return None };
        Some(Op::Move { dst: self.reg(Extra::Operand), src: address.operand() })
    }

    /// What goes after it, from the index `start` on. Ops must come in their order.
    pub(super) fn after(&mut self, op: Op, signal: Option<Signal>, start: usize) -> Vec<Op> {
        let mut ops = Vec::new();
        match (op, signal) {
            (_, Some(Signal::Wait)) => self.sleep(&mut ops, start),
            (_, Some(Signal::Send)) => self.send(&mut ops, start),
            (_, Some(Signal::SendLocal)) => ops.push(self.set(Extra::Event, 1)),
            (Op::Fence(Fence::Barrier { before, .. }), Some(Signal::Drain)) if before != Accesses::Reads => {
                ops.push(self.set(Extra::Undrained, 0));
            }
            (Op::LoadExclusive { dst, .. }, _) => {
                self.passed += 1;
                ops.push(self.set(Extra::Armed, self.passed));
                ops.push(Op::Move { dst: self.reg(Extra::Value), src: dst.into() });
            }
            // Whether a thread that clears its own monitor gets an event is left to the CPU.
            (Op::StoreExclusive { .. } | Op::ClearExclusive, _) => ops.push(self.set(Extra::Armed, 0)),
            _ => {}
        }
        ops.extend(op.may_write().then(|| self.set(Extra::Undrained, 1)));
        ops
    }

    fn sleep(&self, ops: &mut Vec<Op>, start: usize) {
        let [event, armed, operand, value, scratch] =
            [Extra::Event, Extra::Armed, Extra::Operand, Extra::Value, Extra::Scratch].map(|it| self.reg(it));
        let compare = |op, lhs: Reg, rhs| Op::Binary { dst: scratch, op, lhs: lhs.into(), rhs };
        ops.push(Op::Spurious { dst: scratch, chance: Chance::Progress });
        ops.push(Op::Binary { dst: event, op: BinOp::Or, lhs: event.into(), rhs: scratch.into() });
        for (number, &(address, width)) in (1..).zip(&self.monitors) {
            let address = match address {
                _ if matches!(address.operand(), Const(_)) => address,
                Address::Element { location, .. } => Address::Element { location, index: operand.into() },
                Address::Pointer { offset, .. } => Address::Pointer { base: operand.into(), offset },
            };
            let skip = Op::Branch { condition: scratch.into(), target: (start + ops.len() + 7) as u32 };
            ops.extend([
                compare(BinOp::Ne, armed, Const(number)),
                skip,
                Op::Load { dst: scratch, address, width, order: Order::AcquirePc },
                compare(BinOp::Eq, scratch, value.into()),
                skip,
                self.set(Extra::Armed, 0),
                self.set(Extra::Event, 1),
            ]);
        }
        if let Some((_, address)) = self.mailboxes().find(|(thread, _)| *thread == self.thread) {
            let (op, order, form) = (RmwOp::Exchange, Order::Acquire, RmwForm::Single);
            ops.push(Op::Rmw {
                dst: Some(scratch),
                op,
                operand: Const(0),
                address,
                width: Width::U64,
                order,
                form,
            });
            ops.push(Op::Binary { dst: event, op: BinOp::Or, lhs: event.into(), rhs: scratch.into() });
        }
        ops.push(compare(BinOp::Eq, event, Const(0)));
        ops.push(Op::Branch { condition: scratch.into(), target: start as u32 });
        ops.push(self.set(Extra::Event, 0));
    }

    fn send(&self, ops: &mut Vec<Op>, start: usize) {
        let store = |address| Op::Store { src: Const(1), address, width: Width::U64, order: Order::Relaxed };
        let others = self.mailboxes().filter(|(thread, _)| *thread != self.thread);
        let stores: Vec<Op> = others.map(|(_, address)| store(address)).collect();
        let target = (start + 2 + stores.len()) as u32;
        ops.extend([
            self.set(Extra::Event, 1),
            Op::Branch { condition: self.reg(Extra::Undrained).into(), target },
        ]);
        ops.extend(stores);
    }

    /// Each sleeper, and where a `sev` reaches it.
    fn mailboxes(&self) -> impl Iterator<Item = (usize, Address)> {
        let locations = self.first_location.into_iter().flat_map(|first| first..).map(LocationId);
        let addresses = locations.map(|location| Address::Element { location, index: Const(0) });
        self.sleepers.iter().map(|(thread, _)| *thread).zip(addresses)
    }

    fn reg(&self, extra: Extra) -> Reg {
        Reg(self.first_register + extra as u32)
    }

    fn set(&self, extra: Extra, value: u64) -> Op {
        Op::Move { dst: self.reg(extra), src: Const(value) }
    }
}
