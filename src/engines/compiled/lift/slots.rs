//! Replaces private memory with registers.
//!
//! The memory is cut into slots that every access touches wholly or not at all. A write therefore
//! never merges with an old value, which would give it a dependency that it does not have.

use std::collections::BTreeSet;

use super::block::{Action, Step};
use crate::program::{BinOp, Instruction, Op, Operand, Origin, Reg, Width};
use crate::translate::asm::{REGISTERS, SCRATCH};

/// The thread's results are put in the registers from here up, and the slots come after those.
pub(super) const FIRST_RESULT: u32 = REGISTERS;
const PART: Reg = Reg(SCRATCH.end - 3);

pub(super) fn promote(steps: &[Step], results: &[(u64, Width)]) -> Vec<Instruction> {
    let read_results = (FIRST_RESULT..).zip(results).map(|(reg, &(address, width))| Step {
        action: Action::Read { dst: Reg(reg), address, width },
        origin: Origin::default(),
    });
    let steps = steps.iter().copied().chain(read_results);
    let slots = Slots::of(steps.clone(), FIRST_RESULT + results.len() as u32);
    let (mut code, mut moved) = (Vec::new(), Vec::new());
    for Step { action, origin } in steps {
        moved.push(code.len() as u32);
        let mut push = |op| code.push(Instruction { op, origin });
        match action {
            Action::Op(op) => push(op),
            Action::Read { dst, address, width } => slots.read(dst, address, width, &mut push),
            Action::Write { src, address, width } => slots.write(src, address, width, &mut push),
        }
    }
    moved.push(code.len() as u32);
    super::tidy::retarget(&mut code, &moved);
    code
}

struct Slots {
    /// Every address at which an access starts or ends, in order.
    edges: Vec<u64>,
    first_register: u32,
}

impl Slots {
    fn of(steps: impl Iterator<Item = Step>, first_register: u32) -> Slots {
        let mut edges = BTreeSet::new();
        for step in steps {
            if let Action::Read { address, width, .. } | Action::Write { address, width, .. } = step.action {
                edges.extend([address, address + width.bytes()]);
            }
        }
        Slots { edges: edges.into_iter().collect(), first_register }
    }

    /// The slots of an access: each one's register, and its offset and size in bits.
    fn within(&self, address: u64, width: Width) -> impl Iterator<Item = (Reg, u64, u64)> {
        let first = self.edges.partition_point(|&edge| edge < address);
        (self.first_register + first as u32..)
            .zip(self.edges[first..].windows(2))
            .take_while(move |(_, slot)| slot[0] < address + width.bytes())
            .map(move |(reg, slot)| (Reg(reg), 8 * (slot[0] - address), 8 * (slot[1] - slot[0])))
    }

    fn read(&self, dst: Reg, address: u64, width: Width, push: &mut impl FnMut(Op)) {
        for (slot, offset, _) in self.within(address, width) {
            if offset == 0 {
                push(Op::Move { dst, src: slot.into() });
            } else {
                push(Op::Binary { dst: PART, op: BinOp::Shl, lhs: slot.into(), rhs: Operand::Const(offset) });
                push(Op::Binary { dst, op: BinOp::Or, lhs: dst.into(), rhs: PART.into() });
            }
        }
    }

    fn write(&self, src: Operand, address: u64, width: Width, push: &mut impl FnMut(Op)) {
        for (dst, offset, size) in self.within(address, width) {
            let mask = Operand::Const(u64::MAX >> (64 - size));
            if size == 64 {
                push(Op::Move { dst, src });
            } else if offset == 0 {
                push(super::known::fold(Op::Binary { dst, op: BinOp::And, lhs: src, rhs: mask }));
            } else {
                push(Op::Binary { dst, op: BinOp::Shr, lhs: src, rhs: Operand::Const(offset) });
                push(Op::Binary { dst, op: BinOp::And, lhs: dst.into(), rhs: mask });
            }
        }
    }
}
