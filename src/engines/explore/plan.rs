//! What is known of a program before the search: its loops, which cells each thread may still touch,
//! and which threads are identical. Every set here may be too large, and is never too small.

use std::ops::Range;
use std::sync::OnceLock;

use itertools::Itertools;

use super::Options;
use super::constants::propagate_constants;
use super::machine::Abort;
use super::memory::{CellMask, Memory};
use crate::base::arch::MemoryModel;
use crate::engines::model::CellId;
use crate::program::{Accesses, Address, Fence, Flow, Op, Operand, Order, Program, Reg, Thread, Width};

pub(super) struct Plan<'a> {
    pub program: &'a Program,
    pub model: MemoryModel,
    pub options: &'a Options,
    /// How many turns that only seem to be waits one execution may go past.
    pub extra_turns: usize,
    pub memory: Memory<'a>,
    pub threads: Vec<ThreadPlan>,
    /// How many registers all threads have together, the loops' own included.
    pub registers: usize,
    /// Why the search was given up, for all cores to see.
    pub abort: OnceLock<Abort>,
    guesses: OnceLock<Vec<u64>>,
}

pub(super) struct ThreadPlan {
    pub flow: Flow,
    /// Where its registers start among those of all threads.
    pub first_register: usize,
    /// By loop: a register that counts its turns, followed by a copy of each of its live registers as
    /// they were when the turn began.
    pub loop_registers: Vec<Reg>,
    /// Its own and its loops'.
    pub registers: usize,
    /// By instruction, and for the end: the cells that it may write from there on.
    pub may_write: Vec<CellMask>,
    /// The same, for the writes that no release or fence keeps behind a read made there.
    pub may_overtake: Vec<CellMask>,
    /// The cells that it may write at all, if there are too many for a mask to tell apart.
    written: Option<Vec<Range<CellId>>>,
    /// What the other threads may do.
    pub others: Footprint,
    /// The last thread before it that it could swap places with.
    pub twin: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Footprint {
    pub accesses: CellMask,
    pub writes: CellMask,
    pub plain_accesses: CellMask,
    pub plain_writes: CellMask,
}

impl Footprint {
    fn include(&mut self, other: &Footprint) {
        self.accesses |= other.accesses;
        self.writes |= other.writes;
        self.plain_accesses |= other.plain_accesses;
        self.plain_writes |= other.plain_writes;
    }

    fn of(op: &Op, cells: CellMask) -> Footprint {
        let plain =
            matches!(op, Op::Load { order: Order::Plain, .. } | Op::Store { order: Order::Plain, .. });
        let when = |condition| if condition { cells } else { CellMask::default() };
        Footprint {
            accesses: cells,
            writes: when(op.may_write()),
            plain_accesses: when(plain),
            plain_writes: when(plain && op.may_write()),
        }
    }
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        program: &'a Program,
        model: MemoryModel,
        options: &'a Options,
        grains: &'a [Width],
        extra_turns: usize,
    ) -> Plan<'a> {
        let memory = Memory::new(program, grains);
        let mut threads: Vec<ThreadPlan> = Vec::with_capacity(program.threads.len());
        let (mut first_register, mut earlier) = (0, Footprint::default());
        for (index, thread) in program.threads.iter().enumerate() {
            let flow = Flow::of(program, index);
            let mut registers = thread.registers as usize;
            let mut loop_registers = Vec::with_capacity(flow.loops.len());
            for each in &flow.loops {
                loop_registers.push(Reg(registers as u32));
                registers += 1 + each.live.len();
            }
            let (writes, written, footprint) = footprint(thread, &memory);
            threads.iter_mut().for_each(|other| other.others.include(&footprint));
            let twin =
                (0..index).rev().find(|other| options.symmetry && interchangeable(program, *other, index));
            threads.push(ThreadPlan {
                flow,
                first_register,
                loop_registers,
                registers,
                may_overtake: overtaking(thread, writes.clone()),
                may_write: spread_backwards(thread, writes, |_| false),
                written,
                others: earlier,
                twin,
            });
            earlier.include(&footprint);
            first_register += registers;
        }
        let (abort, guesses) = Default::default();
        Plan {
            program,
            model,
            options,
            extra_turns,
            memory,
            threads,
            registers: first_register,
            abort,
            guesses,
        }
    }

    /// The values worth guessing for a read: 0, 1, and the first few constants that the program names.
    pub(super) fn guesses(&self) -> &[u64] {
        const MOST: usize = 6;
        let constant = |op: &Op| match *op {
            Op::Store { src: Operand::Const(value), .. }
            | Op::Rmw { operand: Operand::Const(value), .. }
            | Op::Cas { new: Operand::Const(value), .. }
            | Op::Binary { rhs: Operand::Const(value), .. }
            | Op::Binary { lhs: Operand::Const(value), .. }
            | Op::Move { src: Operand::Const(value), .. } => Some(value),
            _ => None,
        };
        self.guesses.get_or_init(|| {
            let code = self.program.threads.iter().flat_map(|thread| &thread.code);
            [0, 1].into_iter().chain(code.filter_map(|each| constant(&each.op))).unique().take(MOST).collect()
        })
    }
}

impl ThreadPlan {
    /// Without it, threads that share nothing would wait for each other's writes, in every combination.
    #[inline]
    pub(super) fn ever_writes(&self, cell: CellId) -> bool {
        self.written.as_ref().is_none_or(|written| written.iter().any(|cells| cells.contains(&cell)))
    }

    /// The live registers of a loop, each with the register that holds its copy.
    pub(super) fn copies(&self, index: usize) -> impl Iterator<Item = (Reg, Reg)> {
        self.flow.loops[index].live.iter().copied().zip((self.loop_registers[index].0 + 1..).map(Reg))
    }
}

fn interchangeable(program: &Program, a: usize, b: usize) -> bool {
    let ops = |thread: usize| program.threads[thread].code.iter().map(|instruction| instruction.op);
    ops(a).eq(ops(b)) && [a, b].iter().all(|thread| program.observed_registers(*thread).next().is_none())
}

/// What each instruction of a thread may write, [`ThreadPlan::written`], and what the thread may do at all.
fn footprint(thread: &Thread, memory: &Memory) -> (Vec<CellMask>, Option<Vec<Range<CellId>>>, Footprint) {
    let mut written = (memory.cells.len() > CellMask::BITS).then(Vec::new);
    let mut writes = vec![CellMask::default(); thread.code.len() + 1];
    let mut all = Footprint::default();
    propagate_constants(thread, |pc, constants| {
        let op = &thread.code[pc].op;
        let Some((address, width)) = op.access() else { return };
        let span = constants.of(address.operand()).map(|value| memory.resolve(address, value, width, false));
        let cells = match (span, address) {
            (Some(Ok(span)), _) => span.cells(),
            (_, Address::Element { location, .. }) => memory.whole(location.index()),
            (_, Address::Pointer { .. }) => 0..memory.cells.len(),
        };
        let footprint = Footprint::of(op, CellMask::of(cells.clone()));
        if let Some(written) = written.as_mut().filter(|written| op.may_write() && !written.contains(&cells))
        {
            written.push(cells);
        }
        writes[pc] |= footprint.writes;
        all.include(&footprint);
    });
    (writes, written, all)
}

fn overtaking(thread: &Thread, mut writes: Vec<CellMask>) -> Vec<CellMask> {
    let mut all_reads_return = true;
    for (instruction, cells) in thread.code.iter().zip(&mut writes) {
        match instruction.op {
            Op::Store { order, .. }
            | Op::Rmw { order, .. }
            | Op::Cas { order, .. }
            | Op::StoreExclusive { order, .. }
                if order.releases() =>
            {
                *cells = CellMask::default();
            }
            _ => {}
        }
        all_reads_return &= !matches!(instruction.op, Op::Rmw { dst: None, .. } | Op::Cas { dst: None, .. });
    }
    spread_backwards(thread, writes, |op| match *op {
        Op::Fence(Fence::Barrier { before, after: Accesses::Writes | Accesses::All }) => {
            before == Accesses::All || before == Accesses::Reads && all_reads_return
        }
        _ => *op == Op::Fence(Fence::Tso),
    })
}

/// Adds to each instruction's cells those of the instructions that it leads to, up to a `barrier`.
fn spread_backwards(
    thread: &Thread,
    mut cells: Vec<CellMask>,
    barrier: impl Fn(&Op) -> bool,
) -> Vec<CellMask> {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, instruction) in thread.code.iter().enumerate().rev().filter(|(_, each)| !barrier(&each.op)) {
            let mut all = cells[pc];
            instruction.op.successors(pc as u32).for_each(|next| all |= cells[next as usize]);
            changed |= std::mem::replace(&mut cells[pc], all) != all;
        }
    }
    cells
}
