//! C11 on RISC-V, with fences around plain loads and stores.

use super::{Lowering, Spelt, either_order};
use crate::program::Accesses::{All, Reads, Writes};
use crate::program::{Accesses, Fence, Op, Order, RmwForm, RmwOp, Width};

pub(super) fn lower(op: Op) -> Option<Lowering> {
    Some(match op {
        Op::Load { dst, address, width, order } => Lowering {
            before: (order == Order::SeqCst).then(|| fence(All, All)),
            op: Some((Op::Load { dst, address, width, order: Order::Relaxed }, format!("l{}", size(width)))),
            after: order.acquires().then(|| fence(Reads, All)),
        },
        Op::Store { src, address, width, order } => Lowering {
            before: order.releases().then(|| fence(All, Writes)),
            op: Some((Op::Store { src, address, width, order: Order::Relaxed }, format!("s{}", size(width)))),
            after: (order == Order::SeqCst).then(|| fence(All, All)),
        },
        Op::Rmw { dst, op, operand, address, width, order, .. } => {
            let order = Order::from_halves(order.acquires(), order.releases());
            let text = format!("amo{}.{}{}", amo_name(op), size(width), annotation(order));
            Lowering::single(Op::Rmw { dst, op, operand, address, width, order, form: RmwForm::Single }, text)
        }
        Op::Cas { dst, expected, new, address, width, order, failure, .. } => {
            let order = either_order(order, failure);
            let (failure, store) = RmwForm::ExclusiveLoop.halves(order);
            let (size, form) = (size(width), RmwForm::ExclusiveLoop);
            let text = format!("lr.{size}{}; bne; sc.{size}{}; bnez", annotation(failure), annotation(store));
            Lowering::single(Op::Cas { dst, expected, new, address, width, order, failure, form }, text)
        }
        Op::Fence(Fence::Thread(order)) => Lowering {
            before: match order {
                Order::Plain | Order::Relaxed => None,
                Order::Acquire | Order::AcquirePc => Some(fence(Reads, All)),
                Order::Release => Some(fence(All, Writes)),
                Order::AcqRel => Some((Fence::Tso, "fence.tso".into())),
                Order::SeqCst => Some(fence(All, All)),
            },
            ..Lowering::NOTHING
        },
        _ => return None,
    })
}

fn fence(before: Accesses, after: Accesses) -> Spelt<Fence> {
    let set = |accesses| match accesses {
        Reads => "r",
        Writes => "w",
        All => "rw",
    };
    (Fence::Barrier { before, after }, format!("fence {},{}", set(before), set(after)))
}

fn annotation(order: Order) -> &'static str {
    match (order.acquires(), order.releases()) {
        (false, false) => "",
        (true, false) => ".aq",
        (false, true) => ".rl",
        (true, true) => ".aqrl",
    }
}

fn amo_name(op: RmwOp) -> &'static str {
    match op {
        RmwOp::Exchange => "swap",
        RmwOp::Add | RmwOp::Sub => "add",
        RmwOp::And | RmwOp::AndNot => "and",
        RmwOp::Or => "or",
        RmwOp::Xor => "xor",
        RmwOp::Min => "minu",
        RmwOp::Max => "maxu",
        RmwOp::SignedMin => "min",
        RmwOp::SignedMax => "max",
    }
}

fn size(width: Width) -> &'static str {
    match width {
        Width::U8 => "b",
        Width::U16 => "h",
        Width::U32 => "w",
        Width::U64 => "d",
    }
}
