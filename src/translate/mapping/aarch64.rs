//! C11 on AArch64, by the tables of Arm's C/C++ Atomics ABI (2025Q4).

use super::{Lowering, Pairs, either_order};
use crate::program::{Accesses, Fence, Op, Order, RmwForm, RmwOp, Width};

const AFTER_LOADS: Fence = Fence::Barrier { before: Accesses::Reads, after: Accesses::All };
const BETWEEN_STORES: Fence = Fence::Barrier { before: Accesses::Writes, after: Accesses::Writes };

/// Which of the ABI's alternatives are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavour {
    Exclusive,
    Lse,
    /// LSE, and the weaker alternative for an acquire load and for a release fence.
    Rcpc,
}

impl Flavour {
    pub(super) fn pairs(self) -> Pairs {
        match self {
            Flavour::Exclusive => Pairs::Exclusive,
            Flavour::Lse => Pairs::Casp,
            Flavour::Rcpc => Pairs::Rcpc3,
        }
    }
}

pub(super) fn lower(op: Op, flavour: Flavour) -> Option<Lowering> {
    let form = if flavour == Flavour::Exclusive { RmwForm::ExclusiveLoop } else { RmwForm::Single };
    Some(match op {
        Op::Load { dst, address, width, order: Order::Acquire } if flavour == Flavour::Rcpc => {
            let load = Op::Load { dst, address, width, order: Order::AcquirePc };
            Lowering::single(load, format!("ldapr{}", size(width)))
        }
        Op::Load { dst, address, width, order } => {
            let name = if order.acquires() { "ldar" } else { "ldr" };
            let order = Order::from_halves(order.acquires(), false);
            Lowering::single(Op::Load { dst, address, width, order }, format!("{name}{}", size(width)))
        }
        Op::Store { src, address, width, order } => {
            let name = if order.releases() { "stlr" } else { "str" };
            let order = Order::from_halves(false, order.releases());
            Lowering::single(Op::Store { src, address, width, order }, format!("{name}{}", size(width)))
        }
        Op::Rmw { dst, op, operand, address, width, order, .. } => {
            let order = Order::from_halves(order.acquires(), order.releases());
            let text = read_modify_write(lse_name(op), "", order, width, form);
            Lowering::single(Op::Rmw { dst, op, operand, address, width, order, form }, text)
        }
        Op::Cas { dst, expected, new, address, width, order, failure, .. } => {
            let order = either_order(order, failure);
            let order = Order::from_halves(order.acquires(), order.releases());
            let failure = Order::from_halves(order.acquires(), false);
            let text = read_modify_write("cas", "b.ne; ", order, width, form);
            Lowering::single(Op::Cas { dst, expected, new, address, width, order, failure, form }, text)
        }
        Op::Fence(Fence::Thread(Order::Plain | Order::Relaxed)) => Lowering::NOTHING,
        Op::Fence(Fence::Thread(Order::Acquire | Order::AcquirePc)) => {
            Lowering::single(Op::Fence(AFTER_LOADS), "dmb ishld")
        }
        Op::Fence(Fence::Thread(Order::Release)) if flavour == Flavour::Rcpc => Lowering {
            before: Some((AFTER_LOADS, "dmb ishld".into())),
            ..Lowering::single(Op::Fence(BETWEEN_STORES), "dmb ishst")
        },
        Op::Fence(Fence::Thread(_)) => Lowering::single(Op::Fence(Fence::FULL), "dmb ish"),
        _ => return None,
    })
}

fn read_modify_write(lse_name: &str, exit: &str, order: Order, width: Width, form: RmwForm) -> String {
    let a = if order.acquires() { "a" } else { "" };
    let l = if order.releases() { "l" } else { "" };
    let size = size(width);
    match form {
        RmwForm::Single => format!("{lse_name}{a}{l}{size}"),
        RmwForm::ExclusiveLoop => format!("ld{a}xr{size}; {exit}st{l}xr{size}; cbnz"),
    }
}

fn lse_name(op: RmwOp) -> &'static str {
    match op {
        RmwOp::Exchange => "swp",
        RmwOp::Add | RmwOp::Sub => "ldadd",
        RmwOp::And | RmwOp::AndNot => "ldclr",
        RmwOp::Or => "ldset",
        RmwOp::Xor => "ldeor",
        RmwOp::Min => "ldumin",
        RmwOp::Max => "ldumax",
        RmwOp::SignedMin => "ldsmin",
        RmwOp::SignedMax => "ldsmax",
    }
}

fn size(width: Width) -> &'static str {
    match width {
        Width::U8 => "b",
        Width::U16 => "h",
        Width::U32 | Width::U64 => "",
        Width::U128 => "p",
    }
}
