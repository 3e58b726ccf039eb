//! C11 on RISC-V with Ztso, by the psABI's tables for it. Only seq_cst differs from relaxed.

use super::Lowering;
use super::riscv64::{self, Amos};
use crate::program::{Fence, Op, Order, RmwForm};

pub(super) fn lower(op: Op) -> Option<Lowering> {
    let lower = |op| riscv64::lower(op, Amos::Words);
    let (mut relaxed, mut is_seq_cst) = (op, false);
    let mut relax = |order: &mut Order| {
        is_seq_cst |= *order == Order::SeqCst;
        *order = if *order == Order::Plain { Order::Plain } else { Order::Relaxed };
    };
    match &mut relaxed {
        Op::Load { order, .. }
        | Op::Store { order, .. }
        | Op::Rmw { order, .. }
        | Op::Fence(Fence::Thread(order)) => relax(order),
        Op::Cas { order, failure, .. } => [order, failure].into_iter().for_each(relax),
        _ => {}
    }
    let (relaxed, full) = (lower(relaxed)?, lower(Op::Fence(Fence::Thread(Order::SeqCst)))?.before);
    match relaxed.op {
        _ if !is_seq_cst => Some(relaxed),
        Some((Op::Load { .. }, _)) => Some(Lowering { before: full, ..relaxed }),
        Some((Op::Store { .. }, _)) => Some(Lowering { after: full, ..relaxed }),
        Some((Op::Rmw { form: RmwForm::Single, .. }, _)) => Some(relaxed),
        _ => lower(op),
    }
}
