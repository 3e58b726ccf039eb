//! Rewriting a program in the few operations that herd7 has.
//!
//! herd7 has no failures but the final condition. So a thread that can fail gets a register that
//! becomes 1 when it does, and the condition forbids that. Nothing branches on it, since a branch
//! would order what follows.

use crate::program::Operand::Const;
use crate::program::{
    Address, BinOp, Condition, Fence, Instruction, Location, Observable, Observed, Op, Operand, Origin, Program, Reg,
    Thread,
};

pub(super) fn prepared(original: &Program) -> Program {
    let mut program = original.clone();
    for (index, thread) in program.threads.iter_mut().enumerate() {
        let Some(reg) = Rewriter::rewrite(thread, &original.locations) else { continue };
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

struct Rewriter<'p> {
    locations: &'p [Location],
    code: Vec<Op>,
    registers: u32,
    failed: Option<Reg>,
}

impl Rewriter<'_> {
    /// Gives the register that says whether the thread failed, if it can.
    fn rewrite(thread: &mut Thread, locations: &[Location]) -> Option<Reg> {
        let mut rewriter = Rewriter { locations, code: Vec::new(), registers: thread.registers, failed: None };
        let mut moved_to = vec![0];
        for instruction in &thread.code {
            rewriter.op(instruction.op);
            moved_to.push(rewriter.code.len() as u32);
        }
        for op in &mut rewriter.code {
            if let Op::Jump { target } | Op::Branch { target, .. } = op {
                *target = moved_to[*target as usize];
            }
        }
        thread.code = rewriter.code.iter().map(|&op| Instruction { op, origin: Origin::default() }).collect();
        thread.registers = rewriter.registers;
        rewriter.failed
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
            Op::Fence(Fence::Compiler) => return,
            Op::Extend { dst, src, width, signed: false } => {
                op = Op::Binary { dst, op: BinOp::And, lhs: src, rhs: Const(width.cut(u64::MAX)) };
            }
            Op::Binary { dst, op: BinOp::Rem, lhs, rhs: Const(divisor) } if divisor.is_power_of_two() => {
                op = Op::Binary { dst, op: BinOp::And, lhs, rhs: Const(divisor - 1) };
            }
            _ => {}
        }
        let writes = op.may_write();
        if let Op::Load { address, .. } | Op::Store { address, .. } | Op::Rmw { address, .. } | Op::Cas { address, .. } =
            &mut op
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
