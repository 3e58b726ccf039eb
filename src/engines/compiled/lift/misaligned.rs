//! Misaligned loads and stores, which compilers make by merging neighbouring plain accesses.
//!
//! Only each of their bytes is sure to be atomic, so they become an access for each byte. That allows
//! all that one whole access would.

use super::block::Block;
use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Op, Operand, Order, Reg, Width};
use crate::translate::asm::SCRATCH;

const BYTE: Reg = Reg(SCRATCH.end - 1);

impl Block<'_> {
    pub(super) fn load_bytes(&mut self, dst: Reg, start: u64, width: Width) {
        self.run(Op::Move { dst, src: Const(0) });
        for (address, shift) in bytes(start, width) {
            self.run(Op::Load { dst: BYTE, address, width: Width::U8, order: Order::Relaxed });
            self.run(Op::Binary { dst: BYTE, op: BinOp::Shl, lhs: BYTE.into(), rhs: shift });
            self.run(Op::Binary { dst, op: BinOp::Or, lhs: dst.into(), rhs: BYTE.into() });
        }
    }

    pub(super) fn store_bytes(&mut self, src: Operand, start: u64, width: Width) {
        for (address, shift) in bytes(start, width) {
            self.run(Op::Binary { dst: BYTE, op: BinOp::Shr, lhs: src, rhs: shift });
            self.run(Op::Store { src: BYTE.into(), address, width: Width::U8, order: Order::Relaxed });
        }
    }
}

/// Each byte's address, and where its bits are in the whole value.
fn bytes(start: u64, width: Width) -> impl Iterator<Item = (Address, Operand)> {
    (0..width.bytes())
        .map(move |index| (Address::Pointer { base: Const(start), offset: index as i64 }, Const(8 * index)))
}
