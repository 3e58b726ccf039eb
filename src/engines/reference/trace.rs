//! Runs one thread alone, with the values that it reads given from outside.

use std::collections::BTreeSet;

use super::interleavings::Local;
use crate::base::arch::MemoryModel;
use crate::program::execution::Cell;
use crate::program::{
    Address, Fault, Fence, Flow, Op, Operand, Order, Program, Reg, RmwForm, RmwOp, Width, join_halves,
    split_halves,
};

/// Decides what the thread cannot.
pub(super) trait Oracle {
    /// The value of the read that would be step number `step`, or none to end the trace there.
    fn read(&mut self, step: usize, cell: Cell) -> Option<u64>;
    /// Whether the store-exclusive that would start at `step` succeeds.
    fn succeeds(&mut self, step: usize) -> bool;
    /// Whether the spurious event that would be step number `step` happens.
    fn happens(&mut self, step: usize) -> bool;
    /// Whether a successful `cas` on Arm takes its result from memory, or keeps its register.
    fn reloads(&mut self) -> bool;
    /// Whether to go on, after this many steps and this many visits to loop headers.
    fn goes_on(&self, steps: usize, visits: usize) -> bool;
    /// Whether the thread's state after this many steps is of interest.
    fn rests_after(&self, _steps: usize) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Read(Cell, u64),
    Write(Cell, u64),
    Fence(Fence),
    FailedStoreExclusive,
    Spurious { happens: bool },
}

/// The steps of the same thread that a value depends on, through registers alone.
#[derive(Clone, Debug, Default)]
pub(super) struct Sources {
    pub direct: BTreeSet<usize>,
    pub picked: BTreeSet<usize>,
}

impl Sources {
    fn with(mut self, other: &Sources) -> Sources {
        self.direct.extend(&other.direct);
        self.picked.extend(&other.picked);
        self
    }

    fn picking(mut self, other: &Sources) -> Sources {
        self.picked.extend(other.direct.union(&other.picked));
        self
    }
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub thread: usize,
    pub pc: u32,
    pub op: Op,
    pub kind: Kind,
    pub order: Order,
    /// A machine gives its order no more than RCpc, since it stands for a call into the C library.
    pub is_weakest: bool,
    /// The first step of its instruction.
    pub instruction: usize,
    /// It is part of the second access of a pair that tears.
    pub is_second_half: bool,
    /// For the write of a read-modify-write, the first step of the instruction that read.
    pub paired: Option<usize>,
    pub address: Sources,
    pub data: Sources,
    pub control: Sources,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trace {
    pub steps: Vec<Step>,
    /// The thread's state where the oracle had it rest, and the first step of its reservation's read.
    pub rest: Option<(Local, Option<usize>)>,
    pub faults: Vec<(u32, Fault)>,
    /// If it ran to its end.
    pub registers: Option<Vec<u64>>,
}

/// `grains` gives the size of each location's cells.
pub(super) fn trace(
    program: &Program,
    thread: usize,
    model: MemoryModel,
    grains: &[Width],
    oracle: &mut dyn Oracle,
) -> Trace {
    let (code, flow) = (&program.threads[thread].code, Flow::of(program, thread));
    let mut tracer = Tracer {
        program,
        thread,
        model,
        grains,
        oracle,
        registers: vec![Default::default(); program.threads[thread].registers as usize],
        control: Sources::default(),
        reservation: None,
        pc: 0,
        instruction: 0,
        trace: Trace::default(),
    };
    let mut visits = 0;
    while let Some(instruction) = code.get(tracer.pc as usize) {
        tracer.instruction = tracer.trace.steps.len();
        if tracer.trace.rest.is_none() && tracer.oracle.rests_after(tracer.instruction) {
            let registers = tracer.registers.iter().map(|(value, _)| *value).collect();
            let reserved_by = tracer.reservation.as_ref().map(|(_, load)| *load);
            tracer.trace.rest = Some((Local { pc: tracer.pc, registers, reserved: Vec::new() }, reserved_by));
        }
        if flow.loop_at(tracer.pc).is_some() {
            visits += 1;
            if !tracer.oracle.goes_on(tracer.instruction, visits) {
                return tracer.trace;
            }
        }
        match tracer.execute(instruction.op) {
            Some(next) => tracer.pc = next,
            None => return tracer.trace,
        }
    }
    Trace { registers: Some(tracer.registers.iter().map(|(value, _)| *value).collect()), ..tracer.trace }
}

type Value = (u64, Sources);
/// What one access moves.
type Data = (u128, Sources);

struct Tracer<'a> {
    program: &'a Program,
    thread: usize,
    model: MemoryModel,
    grains: &'a [Width],
    oracle: &'a mut dyn Oracle,
    registers: Vec<Value>,
    control: Sources,
    reservation: Option<(Vec<Cell>, usize)>,
    pc: u32,
    instruction: usize,
    trace: Trace,
}

impl Tracer<'_> {
    fn get(&self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => self.registers[reg.index()].clone(),
            Operand::Const(value) => (value, Sources::default()),
        }
    }

    fn data(&self, operand: Operand, width: Width) -> Data {
        let low = self.get(operand);
        let high = if width == Width::U128 { self.get(operand.high()) } else { Value::default() };
        (join_halves([width.cut(low.0), high.0]), low.1.with(&high.1))
    }

    fn set(&mut self, reg: Option<Reg>, value: Value) {
        if let Some(reg) = reg {
            self.registers[reg.index()] = value;
        }
    }

    fn execute(&mut self, op: Op) -> Option<u32> {
        let mut result = Value::default();
        match op {
            Op::Move { src, .. } => result = self.get(src),
            Op::Binary { op, lhs, rhs, .. } => {
                let (a, b) = (self.get(lhs), self.get(rhs));
                result = (op.apply(a.0, b.0), a.1.with(&b.1));
            }
            Op::Ternary { op, operands, .. } => {
                let [a, b, c] = operands.map(|operand| self.get(operand));
                result = (op.apply([a.0, b.0, c.0]), a.1.with(&b.1).with(&c.1));
            }
            Op::Extend { src, width, signed, .. } => {
                result = (width.extend(self.get(src).0, signed), self.get(src).1)
            }
            Op::Select { condition, then, otherwise, .. } => {
                let condition = self.get(condition);
                let (value, sources) = self.get(if condition.0 != 0 { then } else { otherwise });
                result = (value, sources.picking(&condition.1));
            }
            Op::Jump { target } => return Some(target),
            Op::Branch { condition, target } => {
                let (taken, sources) = self.get(condition);
                self.control = sources.with(&self.control);
                return Some(if taken != 0 { target } else { self.pc + 1 });
            }
            Op::Check { condition, fault } if self.get(condition).0 == 0 => {
                self.trace.faults.push((self.pc, fault))
            }
            Op::Spurious { .. } => {
                let happens = self.oracle.happens(self.instruction);
                self.push(Kind::Spurious { happens }, Order::Relaxed);
                result.0 = u64::from(happens);
            }
            Op::ClearExclusive => self.reservation = None,
            Op::Check { .. } | Op::Fence(Fence::Compiler) => {}
            Op::Fence(fence @ Fence::Thread(order)) => _ = self.push(Kind::Fence(fence), order),
            Op::Fence(fence) => _ = self.push(Kind::Fence(fence), Order::Relaxed),
            _ => {
                let (address, width) = op.access()?;
                let cells = self.cells(address, width, op.may_write());
                let cells = cells.map_err(|fault| self.trace.faults.push((self.pc, fault))).ok()?;
                let is_aligned = address.is_aligned(self.get(address.operand()).0, width);
                let results = if op.is_wide() && !self.model.is_language() && (op.tears() || !is_aligned) {
                    self.in_halves(op, &cells)?
                } else {
                    let (value, sources) = self.access(op, cells)?;
                    split_halves(value).map(|half| (half, sources.clone()))
                };
                op.destinations().zip(results).for_each(|(dst, value)| self.set(Some(dst), value));
                return Some(self.pc + 1);
            }
        }
        self.set(op.destination(), result);
        Some(self.pc + 1)
    }

    fn cells(&self, address: Address, width: Width, writes: bool) -> Result<Vec<Cell>, Fault> {
        let (locations, computed) = (&self.program.locations, self.get(address.operand()).0);
        let (mut cells, elements) = (Vec::new(), if width == Width::U128 { 2 } else { 1 });
        for byte in 0..width.bytes() {
            let (location, offset) = match address {
                Address::Element { location, .. }
                    if computed < locations[location.index()].initial.len() as u64 / elements =>
                {
                    (location.index(), computed * elements * locations[location.index()].width.bytes() + byte)
                }
                Address::Element { .. } => return Err(Fault::IndexOutOfRange),
                Address::Pointer { offset, .. } => {
                    let pointer = computed.wrapping_add_signed(offset).wrapping_add(byte);
                    let within = |index: usize| pointer.wrapping_sub(locations[index].address);
                    let index = (0..locations.len()).find(|index| within(*index) < locations[*index].bytes());
                    index.map(|index| (index, within(index))).ok_or(Fault::BadAddress)?
                }
            };
            if writes && locations[location].read_only {
                return Err(Fault::ReadOnly);
            }
            let width = self.grains[location];
            cells.push(Cell { location, offset: offset - offset % width.bytes(), width });
        }
        cells.dedup();
        Ok(cells)
    }

    /// Only a load, a store and a load-exclusive can be two accesses.
    fn in_halves(&mut self, op: Op, cells: &[Cell]) -> Option<[Value; 2]> {
        let bytes = |count: usize| cells[..count].iter().map(|cell| cell.width.bytes()).sum::<u64>();
        let middle = (0..cells.len()).find(|count| bytes(*count) == Width::U64.bytes())?;
        let mut results = [Value::default(), Value::default()];
        for (half, cells) in [&cells[..middle], &cells[middle..]].into_iter().enumerate() {
            let first = self.trace.steps.len();
            match op {
                Op::Store { src, order, .. } => {
                    self.write(cells, self.data([src, src.high()][half], Width::U64), order, None);
                }
                Op::Load { order, .. } | Op::LoadExclusive { order, .. } => {
                    let (value, sources) = self.read(cells, |_| order)?;
                    results[half] = (value as u64, sources);
                }
                _ => return None,
            }
            self.trace.steps[first..].iter_mut().for_each(|step| step.is_second_half = half == 1);
        }
        if matches!(op, Op::LoadExclusive { .. }) {
            self.reservation = Some((cells.to_vec(), self.instruction));
        }
        Some(results)
    }

    fn access(&mut self, op: Op, cells: Vec<Cell>) -> Option<Data> {
        let own = Some(self.instruction);
        Some(match op {
            Op::Load { order, .. } => self.read(&cells, |_| order)?,
            Op::LoadExclusive { order, .. } => {
                self.reservation = Some((cells.clone(), self.instruction));
                self.read(&cells, |_| order)?
            }
            Op::Store { src, width, order, .. } => {
                (0, self.write(&cells, self.data(src, width), order, None))
            }
            Op::StoreExclusive { src, width, order, .. } => match self.reservation.take() {
                Some((reserved, load)) if reserved == cells && self.oracle.succeeds(self.instruction) => {
                    (0, self.write(&cells, self.data(src, width), order, Some(load)))
                }
                _ => {
                    self.push(Kind::FailedStoreExclusive, Order::Relaxed);
                    (1, Sources::default())
                }
            },
            Op::Rmw { op, operand, width, order, form, .. } => {
                let (load, store) = form.halves(order);
                let (old, operand) = (self.read(&cells, |_| load)?, self.data(operand, width));
                let sources = if op == RmwOp::Exchange { operand.1 } else { operand.1.with(&old.1) };
                let new = op.apply_wide(old.0, operand.0, width);
                let written = self.write(&cells, (new, sources), store, own);
                self.updated(old, &written, form)
            }
            Op::Cas { expected, new, width, order, failure, form, .. } => {
                let ((load, store), expected, new) =
                    (form.halves(order), self.data(expected, width), self.data(new, width));
                let old = self.read(&cells, |old| if old == expected.0 { load } else { failure })?;
                let comparison = expected.1.clone().with(&old.1);
                if form == RmwForm::ExclusiveLoop {
                    self.control = comparison.clone().with(&self.control);
                }
                if old.0 != expected.0 {
                    return Some(old);
                }
                let picked = if form == RmwForm::Single { new.1.picking(&comparison) } else { new.1 };
                let written = self.write(&cells, (new.0, picked), store, own);
                if (self.model, form) == (MemoryModel::Armv8, RmwForm::Single) && !self.oracle.reloads() {
                    return Some((old.0, expected.1.picking(&comparison)));
                }
                self.updated(old, &written, form)
            }
            _ => unreachable!("only these instructions access memory"),
        })
    }

    /// The result of a successful read-modify-write. A loop branches on its store's status.
    fn updated(&mut self, old: Data, written: &Sources, form: RmwForm) -> Data {
        if form == RmwForm::Single {
            return (old.0, old.1.with(written));
        }
        self.control = written.clone().with(&self.control);
        old
    }

    fn read(&mut self, cells: &[Cell], order: impl Fn(u128) -> Order) -> Option<Data> {
        let ((mut value, mut sources), mut shift) = (Data::default(), 0);
        for cell in cells {
            let piece = self.oracle.read(self.trace.steps.len(), *cell)?;
            sources.direct.insert(self.trace.steps.len());
            self.push(Kind::Read(*cell, piece), Order::Relaxed);
            value |= u128::from(piece) << shift;
            shift += cell.width.bits();
        }
        self.trace.steps[self.instruction..].iter_mut().for_each(|step| step.order = order(value));
        Some((value, sources))
    }

    /// Gives what a result that follows from the write depends on: on RISC-V the write, else nothing.
    fn write(
        &mut self,
        cells: &[Cell],
        (mut value, data): Data,
        order: Order,
        paired: Option<usize>,
    ) -> Sources {
        let mut written = Sources::default();
        for cell in cells {
            written.direct.extend(self.model.is_riscv().then_some(self.trace.steps.len()));
            let step = self.push(Kind::Write(*cell, cell.width.cut(value as u64)), order);
            (step.data, step.paired) = (data.clone(), paired);
            value >>= cell.width.bits();
        }
        written
    }

    fn push(&mut self, kind: Kind, order: Order) -> &mut Step {
        let Tracer { thread, pc, instruction, .. } = *self;
        let op = self.program.threads[thread].code[pc as usize].op;
        let address = op.access().map(|(address, _)| self.get(address.operand()).1).unwrap_or_default();
        let (data, control, index) = (Sources::default(), self.control.clone(), self.trace.steps.len());
        self.trace.steps.push(Step {
            thread,
            pc,
            op,
            kind,
            order,
            is_weakest: false,
            instruction,
            is_second_half: false,
            paired: None,
            address,
            data,
            control,
        });
        &mut self.trace.steps[index]
    }
}
