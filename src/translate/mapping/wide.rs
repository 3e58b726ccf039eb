//! Accesses of 128 bits, by Arm's Atomics ABI, by what compilers emit for x86-64, and with RISC-V's Zacas.
//!
//! Where a load is an update that changes nothing, it writes, and so fails on read-only memory. Where an update
//! is a loop around a compare-and-swap, only its last turn is here, without the branch, which could only order more.

use super::{Lowering, either_order};
use crate::program::{Address, Fence, Op, Operand, Order, Reg, RmwForm, RmwOp, Width};

const WIDTH: Width = Width::U128;

/// The instructions that a target has for them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairs {
    /// `ldxp` and `stxp`.
    Exclusive,
    Casp,
    /// That, LSE2's atomic `ldp` and `stp`, and RCpc3's `ldiapp` and `stilp`.
    Rcpc3,
    Cmpxchg16b,
    /// That, and the aligned moves that are atomic on a CPU with AVX.
    Avx,
    Amocas,
}

/// None if `op` is no such access. `spare` is a pair of registers that nothing else uses.
pub(super) fn lower(op: Op, pairs: Pairs, spare: Reg) -> Option<Lowering> {
    let (address, WIDTH) = op.access()? else { return None };
    let update = Update { pairs, address };
    Some(match op {
        Op::Load { order: Order::Plain, .. } => {
            Lowering::single(op, pairs.spelling(["ldp", "mov; mov", "ld; ld"]))
        }
        Op::Store { order: Order::Plain, .. } => {
            Lowering::single(op, pairs.spelling(["stp", "mov; mov", "sd; sd"]))
        }
        Op::Load { dst, order, .. } => {
            let load = |order, text| Lowering::single(Op::Load { dst, address, width: WIDTH, order }, text);
            // On Arm, an acquire is enough for seq_cst.
            let is_arm = matches!(pairs, Pairs::Exclusive | Pairs::Casp | Pairs::Rcpc3);
            let reading = if is_arm { Order::from_halves(order.acquires(), false) } else { order };
            match (pairs, order) {
                (Pairs::Avx, _) => load(Order::Relaxed, "vmovdqa"),
                (Pairs::Rcpc3, Order::Relaxed) => load(order, "ldp"),
                (Pairs::Rcpc3, Order::Acquire) => load(Order::AcquirePc, "ldiapp"),
                (Pairs::Exclusive, _) => update.always(dst, RmwOp::Or, Operand::Const(0), reading),
                _ => update.if_equal(Some(dst), [Operand::Const(0); 2], reading, reading),
            }
        }
        Op::Store { src, order, .. } => {
            let store = |order, text| Lowering::single(Op::Store { src, address, width: WIDTH, order }, text);
            match pairs {
                Pairs::Avx => Lowering {
                    after: (order == Order::SeqCst).then(|| (Fence::FULL, "mfence".into())),
                    ..store(Order::Relaxed, "vmovdqa")
                },
                Pairs::Rcpc3 if order.releases() => store(Order::Release, "stilp"),
                Pairs::Rcpc3 => store(order, "stp"),
                _ => update.always(spare, RmwOp::Exchange, src, order),
            }
        }
        Op::Rmw { dst, op, operand, order, .. } => update.always(dst.unwrap_or(spare), op, operand, order),
        Op::Cas { dst, expected, new, order, failure, .. } => {
            update.if_equal(dst, [expected, new], order, failure)
        }
        _ => return None,
    })
}

impl Pairs {
    fn spelling(self, [arm, x86, riscv]: [&str; 3]) -> &str {
        match self {
            Pairs::Exclusive | Pairs::Casp | Pairs::Rcpc3 => arm,
            Pairs::Cmpxchg16b | Pairs::Avx => x86,
            Pairs::Amocas => riscv,
        }
    }
}

struct Update {
    pairs: Pairs,
    address: Address,
}

impl Update {
    fn always(&self, dst: Reg, op: RmwOp, operand: Operand, order: Order) -> Lowering {
        let (order, form, text) = self.instruction(order);
        let again = match self.pairs {
            Pairs::Exclusive => "",
            _ => self.pairs.spelling(["; b.ne", "; jne", "; bne"]),
        };
        let (dst, address) = (Some(dst), self.address);
        Lowering::single(Op::Rmw { dst, op, operand, address, width: WIDTH, order, form }, text + again)
    }

    /// One made of exclusives also stores when it fails, since only that makes its load atomic. That store puts the
    /// same value back, and is left out.
    fn if_equal(
        &self,
        dst: Option<Reg>,
        [expected, new]: [Operand; 2],
        success: Order,
        on_failure: Order,
    ) -> Lowering {
        let (order, form, text) = self.instruction(either_order(success, on_failure));
        let (address, failure) = (self.address, Order::from_halves(order.acquires(), false));
        // An `amocas` that fails does not release.
        let needs_fence = self.pairs == Pairs::Amocas && on_failure == Order::SeqCst;
        Lowering {
            before: needs_fence.then(|| (Fence::FULL, "fence rw,rw".into())),
            ..Lowering::single(
                Op::Cas { dst, expected, new, address, width: WIDTH, order, failure, form },
                text,
            )
        }
    }

    fn instruction(&self, order: Order) -> (Order, RmwForm, String) {
        let order = Order::from_halves(order.acquires(), order.releases());
        let (a, l) = (if order.acquires() { "a" } else { "" }, if order.releases() { "l" } else { "" });
        match self.pairs {
            Pairs::Exclusive => (order, RmwForm::ExclusiveLoop, format!("ld{a}xp; st{l}xp; cbnz")),
            Pairs::Casp | Pairs::Rcpc3 => (order, RmwForm::Single, format!("casp{a}{l}")),
            Pairs::Cmpxchg16b | Pairs::Avx => (Order::Relaxed, RmwForm::Single, "lock cmpxchg16b".to_owned()),
            Pairs::Amocas => {
                (order, RmwForm::Single, format!("amocas.q{}", super::riscv64::annotation(order)))
            }
        }
    }
}
