//! The loops of a thread, and the registers that are live where each one starts.

use super::{Address, Observable, Op, Operand, Program, Reg};

/// A loop, as a depth-first walk of the code finds it. Every cycle takes some loop's back edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loop {
    pub header: u32,
    /// Going from one of these instructions to the header ends a turn. From any other, it enters.
    pub latches: Vec<u32>,
    /// The registers whose value at the header may still be read or observed.
    pub live: Vec<Reg>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Flow {
    pub loops: Vec<Loop>,
    /// By instruction. It is empty when there are no loops.
    loop_at: Vec<Option<usize>>,
}

impl Flow {
    pub(crate) fn of(program: &Program, thread: usize) -> Flow {
        let code = &program.threads[thread].code;
        if code.iter().zip(0..).all(|(instruction, pc)| instruction.op.successors(pc).all(|next| next > pc)) {
            return Flow::default();
        }
        let live = liveness(program, thread);
        let mut flow = Flow { loops: Vec::new(), loop_at: vec![None; code.len()] };
        for (latch, header) in back_edges(program, thread) {
            let index = *flow.loop_at[header as usize].get_or_insert(flow.loops.len());
            if index == flow.loops.len() {
                flow.loops.push(Loop { header, latches: Vec::new(), live: live[header as usize].members() });
            }
            flow.loops[index].latches.push(latch);
        }
        flow
    }

    /// The index in `loops` of the one whose header is `pc`.
    #[inline]
    pub(crate) fn loop_at(&self, pc: u32) -> Option<usize> {
        self.loop_at.get(pc as usize).copied().flatten()
    }
}

fn back_edges(program: &Program, thread: usize) -> Vec<(u32, u32)> {
    #[derive(Clone, Copy)]
    enum Visit {
        New,
        Open,
        Closed,
    }
    let code = &program.threads[thread].code;
    let mut visits = vec![Visit::New; code.len()];
    let mut stack = vec![(0, code[0].op.successors(0))];
    visits[0] = Visit::Open;
    let mut edges = Vec::new();
    while let Some((pc, successors)) = stack.last_mut() {
        let Some(next) = successors.next() else {
            visits[*pc as usize] = Visit::Closed;
            stack.pop();
            continue;
        };
        match visits.get(next as usize) {
            Some(Visit::New) => {
                visits[next as usize] = Visit::Open;
                stack.push((next, code[next as usize].op.successors(next)));
            }
            Some(Visit::Open) => edges.push((*pc, next)),
            Some(Visit::Closed) | None => {}
        }
    }
    edges
}

#[derive(Clone, PartialEq, Eq)]
struct RegSet(Vec<u64>);

impl RegSet {
    fn set(&mut self, reg: Reg, member: bool) {
        let (word, bit) = (&mut self.0[reg.index() / 64], 1 << (reg.index() % 64));
        *word = if member { *word | bit } else { *word & !bit };
    }

    fn members(&self) -> Vec<Reg> {
        (0..self.0.len() as u32 * 64)
            .filter(|r| self.0[*r as usize / 64] >> (r % 64) & 1 == 1)
            .map(Reg)
            .collect()
    }
}

/// The registers that are live before each instruction, and at the end.
fn liveness(program: &Program, thread: usize) -> Vec<RegSet> {
    let code = &program.threads[thread].code;
    let mut now = RegSet(vec![0; program.threads[thread].registers.div_ceil(64) as usize]);
    let mut live = vec![now.clone(); code.len() + 1];
    for reg in program.observed_registers(thread) {
        live[code.len()].set(reg, true);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, instruction) in code.iter().enumerate().rev() {
            now.0.fill(0);
            for next in instruction.op.successors(pc as u32) {
                now.0.iter_mut().zip(&live[next as usize].0).for_each(|(word, more)| *word |= more);
            }
            if let Some(dst) = instruction.op.destination() {
                now.set(dst, false);
            }
            instruction.op.sources().for_each(|reg| now.set(reg, true));
            if now != live[pc] {
                std::mem::swap(&mut live[pc], &mut now);
                changed = true;
            }
        }
    }
    live
}

impl Program {
    /// The registers of `thread` that are part of the outcome.
    pub(crate) fn observed_registers(&self, thread: usize) -> impl Iterator<Item = Reg> {
        self.observed.iter().filter_map(move |observed| match observed.what {
            Observable::Register { thread: owner, reg } if owner == thread => Some(reg),
            _ => None,
        })
    }
}

impl Op {
    /// The instructions that may run after this one, which is at `pc`.
    pub(crate) fn successors(&self, pc: u32) -> impl Iterator<Item = u32> + use<> {
        match *self {
            Op::Jump { target } => [Some(target), None],
            Op::Branch { target, .. } => [Some(pc + 1), Some(target)],
            _ => [Some(pc + 1), None],
        }
        .into_iter()
        .flatten()
    }

    /// The register that it writes.
    pub(crate) fn destination(&self) -> Option<Reg> {
        let mut op = *self;
        op.destination_mut().copied()
    }

    pub(crate) fn destination_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Op::Move { dst, .. }
            | Op::Binary { dst, .. }
            | Op::Extend { dst, .. }
            | Op::Select { dst, .. }
            | Op::Load { dst, .. }
            | Op::LoadExclusive { dst, .. }
            | Op::Spurious { dst }
            | Op::StoreExclusive { status: dst, .. } => Some(dst),
            Op::Rmw { dst, .. } | Op::Cas { dst, .. } => dst.as_mut(),
            _ => None,
        }
    }

    /// Where it accesses memory, and how much.
    pub(crate) fn access(&self) -> Option<(Address, super::Width)> {
        match *self {
            Op::Load { address, width, .. }
            | Op::Store { address, width, .. }
            | Op::Rmw { address, width, .. }
            | Op::Cas { address, width, .. }
            | Op::LoadExclusive { address, width, .. }
            | Op::StoreExclusive { address, width, .. } => Some((address, width)),
            _ => None,
        }
    }

    pub(crate) fn may_write(&self) -> bool {
        matches!(self, Op::Store { .. } | Op::Rmw { .. } | Op::Cas { .. } | Op::StoreExclusive { .. })
    }

    /// The registers that it reads.
    pub(crate) fn sources(&self) -> impl Iterator<Item = Reg> + use<> {
        let none = Operand::Const(0);
        let address = self.access().map_or(none, |(address, _)| address.operand());
        match *self {
            Op::Move { src, .. }
            | Op::Extend { src, .. }
            | Op::Branch { condition: src, .. }
            | Op::Check { condition: src, .. }
            | Op::Store { src, .. }
            | Op::Rmw { operand: src, .. }
            | Op::StoreExclusive { src, .. } => [address, src, none],
            Op::Binary { lhs, rhs, .. } | Op::Cas { expected: lhs, new: rhs, .. } => [address, lhs, rhs],
            Op::Select { condition, then, otherwise, .. } => [condition, then, otherwise],
            _ => [address, none, none],
        }
        .into_iter()
        .filter_map(|operand| match operand {
            Operand::Reg(reg) => Some(reg),
            Operand::Const(_) => None,
        })
    }
}

impl Address {
    /// The part that is computed.
    pub(crate) fn operand(self) -> Operand {
        match self {
            Address::Element { index: operand, .. } | Address::Pointer { base: operand, .. } => operand,
        }
    }
}
