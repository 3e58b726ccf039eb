//! Values of 128 bits, as arithmetic on two registers that are next to each other.

use super::builder::{Builder, Built};
use super::expression::{Want, assigns};
use crate::program::{BinOp, Operand, Reg};
use crate::read::lang::Expr;

/// The low one first.
type Halves = [Operand; 2];

impl<'a> Builder<'a> {
    pub(super) fn is_wide(&self, expr: &Expr) -> bool {
        expr.is_wide(self.frame.locals)
    }

    /// A free register, or the first of two.
    pub(super) fn room(&mut self, wide: bool) -> Reg {
        let low = self.temporary();
        if wide {
            self.temporary();
        }
        low
    }

    pub(super) fn copy_pair(&mut self, dst: Reg, src: Operand) {
        self.copy(dst, src);
        self.copy(dst.high(), src.high());
    }

    pub(super) fn assign(&mut self, dst: Reg, src: Operand, wide: bool) {
        if wide { self.copy_pair(dst, src) } else { self.copy(dst, src) }
    }

    pub(super) fn pair(&mut self, [low, high]: Halves) -> Operand {
        let dst = self.room(true);
        self.copy(dst, low);
        self.copy(dst.high(), high);
        dst.into()
    }

    /// Any expression's value, at 128 bits.
    pub(super) fn widened(&mut self, expr: &'a Expr) -> Built<Operand> {
        Ok(match self.value(expr, Want::Anywhere)? {
            low @ Operand::Reg(_) if !self.is_wide(expr) => self.pair([low, Operand::Const(0)]),
            value => value,
        })
    }

    pub(super) fn widen_into(&mut self, dst: Reg, expr: &'a Expr) -> Built {
        let value = self.widened(expr)?;
        self.copy_pair(dst, value);
        Ok(())
    }

    /// 64 bits that are 0 if the expression's value is.
    pub(super) fn tested(&mut self, expr: &'a Expr) -> Built<Operand> {
        let value = self.value(expr, Want::Anywhere)?;
        Ok(if self.is_wide(expr) { self.on(BinOp::Or, value, value.high()) } else { value })
    }

    /// A comparison gives 0 or 1, and the others a pair.
    pub(super) fn wide_binary(&mut self, op: BinOp, a: &'a Expr, b: &'a Expr) -> Built<Operand> {
        let left = self.widened(a)?;
        let left = if assigns(b) { self.pair([left, left.high()]) } else { left };
        let [a, b] = [left, self.widened(b)?].map(|value| [value, value.high()]);
        Ok(match op {
            BinOp::And | BinOp::Or | BinOp::Xor => self.halfwise(op, a, b),
            BinOp::Add | BinOp::Sub => {
                let (low, high) = (self.on(op, a[0], b[0]), self.on(op, a[1], b[1]));
                let carry = self.on(BinOp::Lt, if op == BinOp::Add { low } else { a[0] }, b[0]);
                let high = self.on(op, high, carry);
                self.pair([low, high])
            }
            BinOp::Eq | BinOp::Ne => self.equality(op, a, b),
            BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge => {
                let strictly = if matches!(op, BinOp::Lt | BinOp::Le) { BinOp::Lt } else { BinOp::Gt };
                let (by_low, tied) = (self.on(op, a[0], b[0]), self.on(BinOp::Eq, a[1], b[1]));
                let (by_low, by_high) = (self.on(BinOp::And, tied, by_low), self.on(strictly, a[1], b[1]));
                self.on(BinOp::Or, by_high, by_low)
            }
            _ => unreachable!("the resolver refuses the other operators on wide values"),
        })
    }

    /// `op` is `==` or `!=`.
    pub(super) fn equality(&mut self, op: BinOp, a: Halves, b: Halves) -> Operand {
        let (low, high) = (self.on(op, a[0], b[0]), self.on(op, a[1], b[1]));
        self.on(if op == BinOp::Eq { BinOp::And } else { BinOp::Or }, low, high)
    }

    pub(super) fn halfwise(&mut self, op: BinOp, a: Halves, b: Halves) -> Operand {
        let halves = [self.on(op, a[0], b[0]), self.on(op, a[1], b[1])];
        self.pair(halves)
    }

    fn on(&mut self, op: BinOp, lhs: Operand, rhs: Operand) -> Operand {
        self.binary(op, lhs, rhs, Want::Anywhere)
    }
}
