//! One thread's interpreter. It runs up to the thread's next access, and tells waits from other turns.

use std::hash::{Hash, Hasher};

use super::Unsuited;
use crate::engines::explore::Limit;
use crate::program::{
    Address, Fault, Fence, Flow, LocationId, Loop, Op, Operand, Order, Program, Reg, RmwOp, Width,
};

/// The most instructions that a thread runs between two accesses.
const MAX_LOCAL_STEPS: usize = 100_000;

/// A program with what every execution of it needs, worked out once.
pub(super) struct Code {
    pub program: Program,
    pub unroll: u32,
    flows: Vec<Flow>,
    /// Every element of every location is a slot. This is the first of each location.
    first_slot: Vec<usize>,
    /// The value that each slot starts with.
    pub initial: Vec<u64>,
}

impl Code {
    pub(super) fn new(program: &Program, unroll: u32) -> Result<Code, Unsuited> {
        if program.threads.iter().flat_map(|thread| &thread.code).any(|i| is_machine_code(&i.op)) {
            return Err(Unsuited::MachineCode);
        }
        if program.is_wide() {
            return Err(Unsuited::Wide);
        }
        let (mut first_slot, mut initial) = (Vec::new(), Vec::new());
        for location in &program.locations {
            first_slot.push(initial.len());
            initial.extend(&location.initial);
        }
        let flows = (0..program.threads.len()).map(|thread| Flow::of(program, thread)).collect();
        Ok(Code { program: program.clone(), unroll, flows, first_slot, initial })
    }

    pub(super) fn slot(&self, location: LocationId, index: usize) -> usize {
        self.first_slot[location.index()] + index
    }

    /// The location and the index of a slot.
    pub(super) fn element(&self, slot: usize) -> (usize, usize) {
        let location = self.first_slot.partition_point(|&first| first <= slot) - 1;
        (location, slot - self.first_slot[location])
    }

    /// A slot as the test spells it.
    pub(super) fn name(&self, slot: usize) -> String {
        let (location, index) = self.element(slot);
        let location = &self.program.locations[location];
        if location.initial.len() == 1 {
            location.name.clone()
        } else {
            format!("{}[{index}]", location.name)
        }
    }
}

fn is_machine_code(op: &Op) -> bool {
    match *op {
        Op::Rmw { op: RmwOp::SignedMin | RmwOp::SignedMax, .. } => true,
        Op::Load { address, .. }
        | Op::Store { address, .. }
        | Op::Rmw { address, .. }
        | Op::Cas { address, .. } => matches!(address, Address::Pointer { .. }),
        Op::LoadExclusive { .. } | Op::StoreExclusive { .. } => true,
        Op::Fence(fence) => !matches!(fence, Fence::Thread(_) | Fence::Compiler),
        _ => false,
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub slot: usize,
    pub width: Width,
    pub order: Order,
    pub kind: Kind,
    dst: Option<Reg>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Load,
    Store(u64),
    Rmw(RmwOp, u64),
    Cas { expected: u64, new: u64, failure: Order },
}

impl Access {
    /// What it writes, having read `old`.
    pub(super) fn written(&self, old: u64) -> Option<u64> {
        match self.kind {
            Kind::Load => None,
            Kind::Store(value) => Some(self.width.cut(value)),
            Kind::Rmw(op, operand) => Some(op.apply(old, operand, self.width)),
            Kind::Cas { expected, new, .. } => (old == self.width.cut(expected)).then(|| self.width.cut(new)),
        }
    }
}

/// What a thread does next.
pub(super) enum Next {
    Access(Access),
    Fence {
        pc: u32,
        order: Order,
    },
    /// It took a turn of a loop that changed nothing, and is back at the loop's start.
    Wait(Vec<Seen>),
    Done,
    Fault(Fault),
    Limit(Limit),
}

/// A value that a turn found in memory.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Seen {
    pub slot: usize,
    pub value: u64,
    /// A later write had replaced it already. Only loom does this.
    pub stale: bool,
}

/// The turn of a loop that is under way.
#[derive(Clone, Debug)]
struct Turn {
    header: u32,
    /// Expansion keeps the instructions of a loop together, from its header to here.
    last_latch: u32,
    /// The earlier turns that were no waits.
    taken: u32,
    steps_at_start: usize,
    live_at_start: Vec<u64>,
    /// None once the turn has changed memory.
    seen: Option<Vec<Seen>>,
}

#[derive(Clone, Debug)]
pub(super) struct Machine {
    thread: usize,
    pub pc: u32,
    pub registers: Vec<u64>,
    /// Outermost first.
    turns: Vec<Turn>,
    /// Its accesses and fences so far.
    steps: usize,
    pub steps_in_last_wait: usize,
}

/// Leaves out the counts of steps, which do not bear on what the thread does next.
impl Hash for Machine {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.pc, &self.registers).hash(state);
        for turn in &self.turns {
            (turn.taken, &turn.live_at_start, &turn.seen).hash(state);
        }
    }
}

impl Machine {
    pub(super) fn new(code: &Code, thread: usize) -> Machine {
        let registers = vec![0; code.program.threads[thread].registers as usize];
        let mut machine =
            Machine { thread, pc: 0, registers, turns: Vec::new(), steps: 0, steps_in_last_wait: 0 };
        machine.go_to(code, 0);
        machine
    }

    /// Runs until something concerns the other threads. After an access, call [`Machine::complete`].
    pub(super) fn advance(&mut self, code: &Code) -> Next {
        let instructions = &code.program.threads[self.thread].code;
        for _ in 0..MAX_LOCAL_STEPS {
            let pc = self.pc;
            let Some(instruction) = instructions.get(pc as usize) else { return Next::Done };
            let mut target = pc + 1;
            match instruction.op {
                Op::Move { dst, src } => self.registers[dst.index()] = self.value(src),
                Op::Binary { dst, op, lhs, rhs } => {
                    self.registers[dst.index()] = op.apply(self.value(lhs), self.value(rhs));
                }
                Op::Extend { dst, src, width, signed } => {
                    let value = self.value(src);
                    self.registers[dst.index()] =
                        if signed { width.sign_extend(value) } else { width.cut(value) };
                }
                Op::Select { dst, condition, then, otherwise } => {
                    self.registers[dst.index()] =
                        self.value(if self.value(condition) != 0 { then } else { otherwise });
                }
                // As with loom's and shuttle's own `compare_exchange_weak`, and on x86-64.
                Op::Spurious { dst, .. } => self.registers[dst.index()] = 0,
                Op::Jump { target: to } => target = to,
                Op::Branch { condition, target: to } if self.value(condition) != 0 => target = to,
                Op::Check { condition, fault } if self.value(condition) == 0 => return Next::Fault(fault),
                Op::Branch { .. } | Op::Check { .. } | Op::Fence(Fence::Compiler) => {}
                Op::Fence(Fence::Thread(order)) => return Next::Fence { pc, order },
                op => return self.access(code, op),
            }
            if let Some(next) = self.go_to(code, target) {
                return next;
            }
        }
        Next::Limit(Limit::Events(MAX_LOCAL_STEPS))
    }

    /// Takes in the result of the access that `advance` asked for. `changed` says whether it gave its
    /// slot another value.
    pub(super) fn complete(&mut self, access: &Access, seen: Seen, changed: bool) {
        if let Some(dst) = access.dst {
            self.registers[dst.index()] = seen.value;
        }
        for turn in &mut self.turns {
            match &mut turn.seen {
                Some(values) if !changed => values.push(seen),
                values => *values = None,
            }
        }
    }

    /// Moves past the access or the fence that it stands at.
    pub(super) fn step(&mut self, code: &Code) -> Option<Next> {
        self.steps += 1;
        self.go_to(code, self.pc + 1)
    }

    fn value(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Reg(reg) => self.registers[reg.index()],
            Operand::Const(value) => value,
        }
    }

    fn access(&self, code: &Code, op: Op) -> Next {
        let unsupported = Next::Limit(Limit::Unsupported { thread: self.thread, pc: self.pc });
        let (dst, address, width, order, kind) = match op {
            Op::Load { dst, address, width, order } => (Some(dst), address, width, order, Kind::Load),
            Op::Store { src, address, width, order } => {
                (None, address, width, order, Kind::Store(self.value(src)))
            }
            Op::Rmw { dst, op, operand, address, width, order, .. } => {
                (dst, address, width, order, Kind::Rmw(op, self.value(operand)))
            }
            Op::Cas { dst, expected, new, address, width, order, failure, .. } => {
                let kind = Kind::Cas { expected: self.value(expected), new: self.value(new), failure };
                (dst, address, width, order, kind)
            }
            _ => return unsupported,
        };
        let Address::Element { location: id, index } = address else { return unsupported };
        let (location, index) = (&code.program.locations[id.index()], self.value(index));
        if index >= location.initial.len() as u64 {
            Next::Fault(Fault::IndexOutOfRange)
        } else if location.read_only && !matches!(kind, Kind::Load) {
            Next::Fault(Fault::ReadOnly)
        } else if width != location.width {
            unsupported
        } else {
            Next::Access(Access { slot: code.slot(id, index as usize), width, order, kind, dst })
        }
    }

    /// Moves to `target`, leaving, entering or going round loops on the way.
    fn go_to(&mut self, code: &Code, target: u32) -> Option<Next> {
        let flow = &code.flows[self.thread];
        self.pc = target;
        self.turns.retain(|turn| (turn.header..=turn.last_latch).contains(&target));
        let Loop { latches, live, .. } = &flow.loops[flow.loop_at(target)?];
        let last_latch = latches.iter().copied().max()?;
        let live_at_start: Vec<u64> = live.iter().map(|reg| self.registers[reg.index()]).collect();
        let mut turn = Turn {
            header: target,
            last_latch,
            taken: 0,
            steps_at_start: self.steps,
            live_at_start,
            seen: Some(Vec::new()),
        };
        let mut next = None;
        if let Some(depth) = self.turns.iter().position(|turn| turn.header == target) {
            let ended = self.turns.drain(depth..).next()?;
            turn.taken = ended.taken;
            match ended.seen {
                Some(seen) if ended.live_at_start == turn.live_at_start => {
                    self.forget(seen.len());
                    self.steps_in_last_wait = self.steps - ended.steps_at_start;
                    next = Some(Next::Wait(seen));
                }
                _ if ended.taken >= code.unroll => {
                    next = Some(Next::Limit(Limit::Unroll { thread: self.thread, pc: target }));
                }
                _ => turn.taken += 1,
            }
        }
        self.turns.push(turn);
        next
    }

    /// Drops the last accesses from the enclosing turns, since a wait might as well not have happened.
    fn forget(&mut self, accesses: usize) {
        for seen in self.turns.iter_mut().filter_map(|turn| turn.seen.as_mut()) {
            seen.truncate(seen.len().saturating_sub(accesses));
        }
    }
}
