//! C11 on RISC-V, by the RVWMO tables of the psABI, with fences around plain loads and stores.
//!
//! An update of 8 or 16 bits works on the word around them, and writes the other bytes back as they were.
//! Here it has the instructions' ordering, and touches its own bytes only. Touching the others could only
//! order more, and a test cannot count on which variables share a word.

use super::{Lowering, Spelt, either_order};
use crate::program::Accesses::{All, Reads, Writes};
use crate::program::{Accesses, Fence, Op, Operand, Order, RmwForm, RmwOp, Width};

/// Which updates are one AMO. The others are LR/SC loops.
#[derive(Clone, Copy)]
pub(super) enum Amos {
    None,
    /// Those of 32 and 64 bits.
    Words,
    /// Those, and all that [`can_be_widened`]. With no branch after it, an AMO lets a later store pass
    /// where the loop does not.
    Widened,
}

/// Whether it updates 8 or 16 bits, and an AMO on their word can leave the other bytes alone. A compiler
/// may know the value of a register, so that can be any.
pub(super) fn can_be_widened(op: Op) -> bool {
    let Op::Rmw { op, operand, width: width @ (Width::U8 | Width::U16), .. } = op else { return false };
    match (op, operand) {
        (RmwOp::Exchange, Operand::Const(value)) => width.cut(value) == 0 || width.cut(!value) == 0,
        (RmwOp::Add | RmwOp::Sub, Operand::Const(value)) => width.cut(value) == 0,
        _ => true,
    }
}

pub(super) fn lower(op: Op, amos: Amos) -> Option<Lowering> {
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
        Op::Rmw { dst, op: update, operand, address, width, order, .. } => {
            let is_amo = match amos {
                Amos::None => false,
                Amos::Words => width >= Width::U32,
                Amos::Widened => width >= Width::U32 || can_be_widened(op),
            };
            let (order, form, text) = if is_amo {
                let order = Order::from_halves(order.acquires(), order.releases());
                (
                    order,
                    RmwForm::Single,
                    format!("amo{}.{}{}", amo_name(update), word(width), annotation(order)),
                )
            } else {
                (order, RmwForm::ExclusiveLoop, exclusive_loop("", order, width))
            };
            Lowering::single(Op::Rmw { dst, op: update, operand, address, width, order, form }, text)
        }
        Op::Cas { dst, expected, new, address, width, order, failure, .. } => {
            let (order, form) = (either_order(order, failure), RmwForm::ExclusiveLoop);
            let (failure, text) = (form.halves(order).0, exclusive_loop("bne; ", order, width));
            Lowering::single(Op::Cas { dst, expected, new, address, width, order, failure, form }, text)
        }
        Op::Fence(Fence::Thread(order)) => Lowering {
            before: match order {
                Order::Plain | Order::Relaxed => None,
                Order::Acquire | Order::AcquirePc => Some(fence(Reads, All)),
                Order::ReleasePc | Order::Release => Some(fence(All, Writes)),
                Order::AcqRel => Some((Fence::Tso, "fence.tso".into())),
                Order::SeqCst => Some(fence(All, All)),
            },
            ..Lowering::NOTHING
        },
        _ => return None,
    })
}

fn exclusive_loop(exit: &str, order: Order, width: Width) -> String {
    let ((load, store), size) = (RmwForm::ExclusiveLoop.halves(order), word(width));
    format!("lr.{size}{}; {exit}sc.{size}{}; bnez", annotation(load), annotation(store))
}

/// The size of an atomic instruction.
fn word(width: Width) -> &'static str {
    size(width.max(Width::U32))
}

fn fence(before: Accesses, after: Accesses) -> Spelt<Fence> {
    let set = |accesses| match accesses {
        Reads => "r",
        Writes => "w",
        All => "rw",
    };
    (Fence::Barrier { before, after }, format!("fence {},{}", set(before), set(after)))
}

pub(super) fn annotation(order: Order) -> &'static str {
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
        Width::U128 => "q",
    }
}
