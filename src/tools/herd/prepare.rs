//! Rewriting a program in the few operations that herd7 has.
//!
//! herd7 has no failures but the final condition. So a thread that can fail gets a register that
//! becomes 1 when it does, and the condition forbids that. Nothing branches on it, since a branch
//! would order what follows.

use std::collections::BTreeSet;
use std::iter::repeat;

use itertools::Itertools;

use crate::program::Operand::Const;
use crate::program::{
    Address, BinOp, Condition, Fence, Instruction, Location, Observable, Observed, Op, Operand, Program, Reg,
    Thread, WeakCompare,
};

const NOTHING: Op = Op::Fence(Fence::Compiler);

pub(super) fn prepared(original: &Program) -> Program {
    let mut program = original.clone();
    for (index, thread) in program.threads.iter_mut().enumerate() {
        let mut rewriter = Rewriter {
            locations: &original.locations,
            code: Vec::new(),
            registers: thread.registers,
            failed: None,
        };
        fold_weak_compares(thread);
        replace_each(thread, |op| rewriter.rewritten(op));
        thread.registers = rewriter.registers;
        drop_unused(thread, &original.observed_registers(index).chain(rewriter.failed).collect());
        let Some(reg) = rewriter.failed else { continue };
        let failed = Condition::Value(program.observed.len());
        let name = format!("1 if {} fails a check", thread.name);
        program.observed.push(Observed { name, what: Observable::Register { thread: index, reg } });
        program.forbid = Some(match program.forbid.take() {
            Some(forbid) => Condition::Or(Box::new(forbid), Box::new(failed)),
            None => failed,
        });
    }
    program
}

/// herd7 has the spurious failure in the instruction itself. So a weak compare-and-swap becomes the `Cas`,
/// and right after it the `Spurious` whose register [`failure_register`] finds.
fn fold_weak_compares(thread: &mut Thread) {
    for WeakCompare { choice, attempt, .. } in thread.weak_compares() {
        let Op::Jump { target: done } = thread.code[attempt + 1].op else { continue };
        let folded = [thread.code[attempt].op, thread.code[choice].op].into_iter().chain(repeat(NOTHING));
        for (instruction, op) in thread.code[choice..done as usize].iter_mut().zip(folded) {
            instruction.op = op;
        }
    }
}

/// If the op at `pc` is a weak compare-and-swap, the register that must be 0 if it swaps, and 1 if it
/// fails spuriously.
pub(super) fn failure_register(code: &[Instruction], pc: usize) -> Option<Reg> {
    if let Op::Spurious { dst, .. } = code.get(pc + 1)?.op { Some(dst) } else { None }
}

/// Replaces each op by any number of them, and moves the targets of jumps to match.
fn replace_each(thread: &mut Thread, mut replacement: impl FnMut(Op) -> Vec<Op>) {
    let (mut code, mut moved_to) = (Vec::new(), vec![0]);
    for &Instruction { op, origin } in &thread.code {
        code.extend(replacement(op).into_iter().map(|op| Instruction { op, origin }));
        moved_to.push(code.len() as u32);
    }
    for instruction in &mut code {
        if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
            *target = moved_to[*target as usize];
        }
    }
    thread.code = code;
}

/// Drops the computations whose results nothing reads, and the compiler barriers.
fn drop_unused(thread: &mut Thread, observed: &BTreeSet<Reg>) {
    for pc in (0..thread.code.len()).rev() {
        if let Op::Move { dst, .. } | Op::Binary { dst, .. } | Op::Select { dst, .. } = thread.code[pc].op
            && !is_read_after(&thread.code, pc as u32, dst, observed)
        {
            thread.code[pc].op = NOTHING;
        }
    }
    replace_each(thread, |op| if op == NOTHING { Vec::new() } else { vec![op] });
}

/// Whether the value that `reg` has after the instruction at `pc` may be read or observed.
pub(super) fn is_read_after(code: &[Instruction], pc: u32, reg: Reg, observed: &BTreeSet<Reg>) -> bool {
    let (mut pending, mut seen) = (code[pc as usize].op.successors(pc).collect_vec(), BTreeSet::new());
    while let Some(pc) = pending.pop() {
        match code.get(pc as usize).map(|instruction| instruction.op) {
            None if observed.contains(&reg) => return true,
            Some(op) if op.sources().contains(&reg) => return true,
            Some(op) if op.destination() != Some(reg) && seen.insert(pc) => pending.extend(op.successors(pc)),
            _ => {}
        }
    }
    false
}

struct Rewriter<'p> {
    locations: &'p [Location],
    code: Vec<Op>,
    registers: u32,
    /// The register that says whether the thread has failed, if it can.
    failed: Option<Reg>,
}

impl Rewriter<'_> {
    fn rewritten(&mut self, op: Op) -> Vec<Op> {
        self.op(op);
        std::mem::take(&mut self.code)
    }

    fn fresh(&mut self) -> Reg {
        self.registers += 1;
        Reg(self.registers - 1)
    }

    fn compute(&mut self, op: BinOp, lhs: Operand, rhs: Operand) -> Operand {
        if let (Const(a), Const(b)) = (lhs, rhs) {
            return Const(op.apply(a, b));
        }
        let dst = self.fresh();
        self.code.push(Op::Binary { dst, op, lhs, rhs });
        dst.into()
    }

    fn check(&mut self, condition: Operand) {
        let fails = self.compute(BinOp::Eq, condition, Const(0));
        if fails != Const(0) {
            let dst = self.failed.unwrap_or_else(|| self.fresh());
            self.failed = Some(dst);
            self.code.push(Op::Binary { dst, op: BinOp::Or, lhs: dst.into(), rhs: fails });
        }
    }

    fn op(&mut self, mut op: Op) {
        match op {
            Op::Check { condition, .. } => return self.check(condition),
            Op::Extend { dst, src, width, signed: false } => {
                op = Op::Binary { dst, op: BinOp::And, lhs: src, rhs: Const(width.cut(u64::MAX)) };
            }
            Op::Binary { dst, op: BinOp::Rem, lhs, rhs: Const(divisor) } if divisor.is_power_of_two() => {
                op = Op::Binary { dst, op: BinOp::And, lhs, rhs: Const(divisor - 1) };
            }
            _ => {}
        }
        let writes = op.may_write();
        if let Op::Load { address, .. }
        | Op::Store { address, .. }
        | Op::Rmw { address, .. }
        | Op::Cas { address, .. } = &mut op
            && let Address::Element { location, index } = address
        {
            let location = &self.locations[location.index()];
            self.check(Const((!(writes && location.read_only)).into()));
            *index = self.within(*index, location.initial.len() as u64);
        }
        self.code.push(op);
    }

    /// `index`, or 0 and a failure if it is out of range.
    fn within(&mut self, index: Operand, length: u64) -> Operand {
        let fits = self.compute(BinOp::Lt, index, Const(length));
        self.check(fits);
        let mask = self.compute(BinOp::Sub, Const(0), fits);
        self.compute(BinOp::And, index, mask)
    }
}
