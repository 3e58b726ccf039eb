//! Constant propagation, which tells the plan where a computed address points.

use crate::program::{BinOp, Op, Operand, Thread};

/// By register, its value if that is the same on every path.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Constants(Vec<Option<u64>>);

impl Constants {
    pub(super) fn of(&self, operand: Operand) -> Option<u64> {
        match operand {
            Operand::Reg(reg) => self.0[reg.index()],
            Operand::Const(value) => Some(value),
        }
    }

    fn result(&self, op: &Op) -> Option<u64> {
        match *op {
            Op::Move { src, .. } => self.of(src),
            Op::Binary { op: BinOp::Xor | BinOp::Sub, lhs, rhs, .. } if lhs == rhs => Some(0),
            Op::Binary { op, lhs, rhs, .. } => Some(op.apply(self.of(lhs)?, self.of(rhs)?)),
            Op::Extend { src, width, signed, .. } => Some(width.extend(self.of(src)?, signed)),
            Op::Select { then, otherwise, .. } => {
                self.of(then).filter(|value| self.of(otherwise) == Some(*value))
            }
            _ => None,
        }
    }

    /// Keeps what `other` agrees with, and says whether that lost anything.
    fn merge(&mut self, other: &Constants) -> bool {
        let mut lost = false;
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            lost |= mine != theirs && mine.take().is_some();
        }
        lost
    }
}

/// Calls `visit` for each reachable instruction, and again whenever less is known before it.
pub(super) fn propagate_constants(thread: &Thread, mut visit: impl FnMut(usize, &Constants)) {
    let mut at_targets: Vec<Option<Constants>> = Vec::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut current = Some(Constants(vec![Some(0); thread.registers as usize]));
        for (pc, instruction) in thread.code.iter().enumerate() {
            match (&mut current, at_targets.get(pc)) {
                (Some(current), Some(Some(jumped))) => _ = current.merge(jumped),
                (None, Some(jumped)) => current.clone_from(jumped),
                _ => {}
            }
            let Some(constants) = &mut current else { continue };
            visit(pc, constants);
            for dst in instruction.op.destinations() {
                constants.0[dst.index()] = constants.result(&instruction.op);
            }
            if let Op::Jump { target } | Op::Branch { target, .. } = instruction.op
                && target as usize != pc + 1
            {
                at_targets.resize(thread.code.len() + 1, None);
                let news = match &mut at_targets[target as usize] {
                    Some(known) => known.merge(constants),
                    unreached => unreached.replace(constants.clone()).is_none(),
                };
                changed |= news && target as usize <= pc;
                current.take_if(|_| matches!(instruction.op, Op::Jump { .. }));
            }
        }
    }
}
