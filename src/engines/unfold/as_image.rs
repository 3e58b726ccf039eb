//! A [`Program`] as something that the interpreter can run, so that tests can hold this search against the others.

use super::prologue::Task;
use super::{Report, Share, Start, Threads, Watch, rounds};
use crate::base::arch::{Isa, MemoryModel};
use crate::engines::cpu::Image;
use crate::engines::explore::Options;
use crate::program::Operand::Const;
use crate::program::findings::Shard;
use crate::program::{Address, BinOp, Fault, Observable, Op, Operand, Order, Program, Reg, Width};
use crate::translate::asm::{self, Flow, SCRATCH, Target};
use crate::translate::executable::{Executable, Segment};

/// A thread's registers are the vector registers of aarch64, which no call touches.
const FIRST_REGISTER: u32 = 64;
const RESULTS: u64 = 1 << 16;
const THREAD_BYTES: u64 = 1 << 20;

struct AsImage<'p> {
    program: &'p Program,
    addresses: Vec<u64>,
    segments: [Segment; 1],
}

/// None if it has too many registers.
pub(crate) fn search(program: &Program, model: MemoryModel, options: &Options) -> Option<Report> {
    Some(search_shard(program, model, options, None)?.0)
}

pub(crate) fn search_shard(
    program: &Program,
    model: MemoryModel,
    options: &Options,
    shard: Option<Shard>,
) -> Option<(Report, Share)> {
    with_task(program, model, options, |task| rounds::run_shard(task, shard))
}

pub(crate) fn with_task<T>(
    program: &Program,
    model: MemoryModel,
    options: &Options,
    run: impl FnOnce(Task) -> T,
) -> Option<T> {
    if program.threads.iter().any(|thread| thread.registers > SCRATCH.start - FIRST_REGISTER) {
        return None;
    }
    let placed = program.locations.iter().zip(1..);
    let addresses: Vec<u64> =
        placed.map(|(it, number)| if it.address == 0 { number * 256 } else { it.address }).collect();
    let element = |location: usize, index: usize| {
        let width = program.locations[location].width;
        (addresses[location] + index as u64 * width.bytes(), width)
    };
    let mut threads =
        Threads { results: RESULTS..THREAD_BYTES, forbid: program.forbid.clone(), ..Threads::default() };
    threads.functions = (1..=program.threads.len() as u64).map(|number| number * THREAD_BYTES).collect();
    for (number, location) in program.locations.iter().enumerate() {
        let values = location.initial.iter().enumerate();
        threads
            .initial
            .extend(values.map(|(index, &value)| (element(number, index).0, location.width, value)));
    }
    for observed in &program.observed {
        threads.observed.push(match observed.what {
            Observable::Register { thread, reg } => Watch::Result { thread, address: result(reg) },
            Observable::Memory { location, index } | Observable::Changed { location, index } => {
                let (address, width) = element(location.index(), index);
                Watch::Memory { address, width }
            }
        });
    }
    let segments = [Segment { addresses: 0..RESULTS, bytes: Vec::new(), writable: true }];
    let (image, start) = (&AsImage { program, addresses, segments }, &Start::Threads(threads));
    Some(run(Task { image, start, model, options }))
}

fn result(reg: Reg) -> u64 {
    RESULTS + 8 * u64::from(reg.0)
}

fn moved(reg: Reg) -> Reg {
    Reg(FIRST_REGISTER + reg.0)
}

fn operand(operand: Operand) -> Operand {
    if let Operand::Reg(reg) = operand { moved(reg).into() } else { operand }
}

impl AsImage<'_> {
    fn pointer(&self, address: Address, ops: &mut Vec<Op>) -> Address {
        let (location, index) = match address {
            Address::Pointer { base, offset } => return Address::Pointer { base: operand(base), offset },
            Address::Element { location, index } => (location.index(), operand(index)),
        };
        let (dst, known) = (Reg(SCRATCH.start), &self.program.locations[location]);
        ops.extend([
            Op::Binary { dst, op: BinOp::Lt, lhs: index, rhs: Const(known.initial.len() as u64) },
            Op::Check { condition: dst.into(), fault: Fault::IndexOutOfRange },
            Op::Binary { dst, op: BinOp::Mul, lhs: index, rhs: Const(known.width.bytes()) },
        ]);
        Address::Pointer { base: dst.into(), offset: self.addresses[location] as i64 }
    }
}

impl Image for AsImage<'_> {
    fn isa(&self) -> Isa {
        Isa::Aarch64
    }

    fn segments(&self) -> &[Segment] {
        &self.segments
    }

    fn decode(&self, address: u64, ops: &mut Vec<Op>) -> Option<Result<(Flow<'_>, u64), String>> {
        let (thread, start) = ((address / THREAD_BYTES) as usize - 1, address / THREAD_BYTES * THREAD_BYTES);
        let to = |target: u32| Target::Address(start + u64::from(target));
        let Some(instruction) = self.program.threads[thread].code.get((address - start) as usize) else {
            ops.extend(self.program.observed_registers(thread).map(|reg| Op::Store {
                src: moved(reg).into(),
                address: Address::Pointer { base: Const(result(reg)), offset: 0 },
                width: Width::U64,
                order: Order::Plain,
            }));
            return Some(Ok((Flow::Return(asm::convention(Isa::Aarch64).link?.into()), 0)));
        };
        let mut op = instruction.op;
        op.destination_mut().into_iter().for_each(|dst| *dst = moved(*dst));
        let (operands, place): (Vec<&mut Operand>, _) = match &mut op {
            Op::Jump { target } => return Some(Ok((Flow::Jump(to(*target)), address + 1))),
            Op::Branch { condition, target } => {
                return Some(Ok((
                    Flow::Branch { condition: operand(*condition), target: to(*target) },
                    address + 1,
                )));
            }
            Op::Move { src, .. } | Op::Extend { src, .. } | Op::Check { condition: src, .. } => {
                (vec![src], None)
            }
            Op::Binary { lhs, rhs, .. } => (vec![lhs, rhs], None),
            Op::Select { condition, then, otherwise, .. } => (vec![condition, then, otherwise], None),
            Op::Load { address, .. } | Op::LoadExclusive { address, .. } => (vec![], Some(address)),
            Op::Store { src, address, .. }
            | Op::StoreExclusive { src, address, .. }
            | Op::Rmw { operand: src, address, .. } => (vec![src], Some(address)),
            Op::Cas { expected, new, address, .. } => (vec![expected, new], Some(address)),
            _ => (vec![], None),
        };
        operands.into_iter().for_each(|it| *it = operand(*it));
        place.into_iter().for_each(|address| *address = self.pointer(*address, ops));
        ops.push(op);
        Some(Ok((Flow::Next, address + 1)))
    }

    fn executable(&self) -> Option<&Executable> {
        None
    }
}
