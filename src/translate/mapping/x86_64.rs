//! C11 on x86-64, where only seq_cst stores and fences cost anything.

use super::Lowering;
use crate::program::{Fence, Op, Order, RmwForm, RmwOp};

pub(super) fn lower(op: Op) -> Option<Lowering> {
    let (order, form) = (Order::Relaxed, RmwForm::Single);
    Some(match op {
        Op::Load { dst, address, width, .. } => {
            Lowering::single(Op::Load { dst, address, width, order }, "mov")
        }
        Op::Store { src, address, width, order: Order::SeqCst } => {
            let exchange =
                Op::Rmw { dst: None, op: RmwOp::Exchange, operand: src, address, width, order, form };
            Lowering::single(exchange, "xchg")
        }
        Op::Store { src, address, width, .. } => {
            Lowering::single(Op::Store { src, address, width, order }, "mov")
        }
        Op::Rmw { dst, op, operand, address, width, .. } => {
            let text = match op {
                RmwOp::Exchange => "xchg",
                RmwOp::Add | RmwOp::Sub => "lock xadd",
                _ => "lock cmpxchg; jne",
            };
            Lowering::single(Op::Rmw { dst, op, operand, address, width, order, form }, text)
        }
        Op::Cas { dst, expected, new, address, width, .. } => {
            let cas = Op::Cas { dst, expected, new, address, width, order, failure: order, form };
            Lowering::single(cas, "lock cmpxchg")
        }
        Op::Fence(Fence::Thread(Order::SeqCst)) => Lowering::single(Op::Fence(Fence::FULL), "mfence"),
        Op::Fence(Fence::Thread(_)) => Lowering::NOTHING,
        _ => return None,
    })
}
