//! Shortens one instruction's ops, since each is run many times. No value and no dependency changes.

use super::SCRATCH;
use crate::program::{BinOp, Op, Operand, Reg, Width};

/// The ops are those from `start` on. `used` is what the instruction's flow reads after them.
pub(super) fn tidy(ops: &mut Vec<Op>, start: usize, mut used: Option<&mut Operand>) {
    let mut live = used.as_deref().map_or(0, |used| if let Operand::Reg(reg) = *used { bit(reg) } else { 0 });
    for at in (start..ops.len()).rev() {
        if ops[at].only_computes() && ops[at].destination().is_some_and(|dst| bit(dst) & !live != 0) {
            ops.remove(at);
        } else {
            live |= ops[at].sources().map(bit).fold(0, |all, one| all | one);
        }
    }
    // The registers of a pair must stay next to each other.
    if ops[start..].iter().any(Op::is_wide) {
        return;
    }
    let mut at = start;
    while at < ops.len() {
        if merge(&mut ops[start..], at - start, used.as_deref_mut()).is_some() {
            ops.remove(at);
        } else {
            at += 1;
        }
    }
}

/// One bit for each scratch register, and none for another.
fn bit(reg: Reg) -> u128 {
    if SCRATCH.contains(&reg.0) { 1 << (reg.0 - SCRATCH.start) } else { 0 }
}

/// If the op at `at` only copies a scratch register, makes the op that set that write the copy in its place.
fn merge(ops: &mut [Op], at: usize, used: Option<&mut Operand>) -> Option<()> {
    let (Op::Move { dst, src: Operand::Reg(src) } | Op::Extend { dst, src: Operand::Reg(src), .. }) = ops[at]
    else {
        return None;
    };
    let maker = ops[..at].iter().rposition(|op| bit(src) != 0 && op.destination() == Some(src))?;
    if matches!(ops[at], Op::Extend { width, signed, .. } if bits(&ops[maker]) + u32::from(signed) > width.bits())
    {
        return None;
    }
    let writes = |op: &Op| op.destination() == Some(dst);
    let in_the_way = |op: &Op| writes(op) || op.may_write() || op.sources().any(|reg| reg == dst);
    if ops[maker + 1..at].iter().any(in_the_way) || ops[at + 1..].iter().any(writes) {
        return None;
    }
    *ops[maker].destination_mut()? = dst;
    let later = ops[maker + 1..].iter_mut().flat_map(Op::operands_mut).chain(used);
    later.filter(|operand| **operand == src.into()).for_each(|operand| *operand = dst.into());
    Some(())
}

/// How many low bits of its result may be set.
fn bits(op: &Op) -> u32 {
    use BinOp::{And, Eq, Ge, Gt, Le, Lt, Ne, SignedLe, SignedLt};
    match *op {
        Op::Load { width, .. } | Op::Rmw { width, .. } | Op::Extend { width, signed: false, .. } => {
            width.bits()
        }
        Op::Binary { op: Eq | Ne | Lt | Le | Gt | Ge | SignedLt | SignedLe, .. } => 1,
        Op::Binary { op: And, rhs: Operand::Const(mask), .. } => 64 - mask.leading_zeros(),
        Op::Select { then: Operand::Const(a), otherwise: Operand::Const(b), .. } => {
            64 - (a | b).leading_zeros()
        }
        _ => Width::U64.bits(),
    }
}
