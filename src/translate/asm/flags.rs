//! The condition flags of Arm and x86, as four registers.
//!
//! They are kept in the form that takes the fewest ops. [`RESULT`] is the last result, sign-extended, which
//! tells its sign and its parity. The others hold 0 or 1. In place of overflow there is [`LESS`], which is
//! negative xor overflow, and [`CARRY`] is x86's, which a borrow sets. Arm's C is its inverse.

use super::emitter::Emitter;
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, Reg, Width};

pub(super) const RESULT: Reg = Reg(40);
pub(super) const ZERO: Reg = Reg(41);
pub(super) const CARRY: Reg = Reg(42);
pub(super) const LESS: Reg = Reg(43);

/// New values for the flags.
#[derive(Clone, Copy)]
pub(super) struct Flags {
    pub result: Operand,
    pub zero: Operand,
    pub carry: Operand,
    pub less: Operand,
}

impl Flags {
    pub(super) const CURRENT: Flags = Flags {
        result: Operand::Reg(RESULT),
        zero: Operand::Reg(ZERO),
        carry: Operand::Reg(CARRY),
        less: Operand::Reg(LESS),
    };

    /// After a logical operation: no carry and no overflow.
    pub(super) fn of_result(e: &mut Emitter, result: Operand, width: Width) -> Flags {
        let signed = e.sign_extend(result, width);
        let negative = e.with(BinOp::SignedLt, signed, 0);
        Flags {
            result: signed,
            zero: e.is_zero(signed),
            carry: e.with(BinOp::And, signed, 0),
            less: negative,
        }
    }

    /// After `a - b`. The carry is set by a borrow.
    pub(super) fn of_difference(e: &mut Emitter, a: Operand, b: Operand, width: Width) -> Flags {
        // Sign extension keeps the unsigned order too.
        let (a, b) = (e.sign_extend(a, width), e.sign_extend(b, width));
        let difference = e.binary(BinOp::Sub, a, b);
        Flags {
            result: e.sign_extend(difference, width),
            zero: e.binary(BinOp::Eq, a, b),
            carry: e.binary(BinOp::Lt, a, b),
            less: e.binary(BinOp::SignedLt, a, b),
        }
    }

    /// After `sum = a + b`.
    pub(super) fn of_sum(e: &mut Emitter, a: Operand, b: Operand, sum: Operand, width: Width) -> Flags {
        let (carry, less) =
            (e.binary(BinOp::Carries(width), a, b), e.binary(BinOp::SumIsNegative(width), a, b));
        Flags { carry, less, ..Flags::of_result(e, sum, width) }
    }

    /// The same, where a carry may have come in.
    pub(super) fn of_carried_sum(
        e: &mut Emitter,
        a: Operand,
        b: Operand,
        sum: Operand,
        width: Width,
    ) -> Flags {
        let (both, either) = (e.binary(BinOp::And, a, b), e.binary(BinOp::Or, a, b));
        let cleared = e.invert(sum);
        let passed = e.binary(BinOp::And, either, cleared);
        let carries = e.binary(BinOp::Or, both, passed);
        let (from_a, from_b) = (e.binary(BinOp::Xor, a, sum), e.binary(BinOp::Xor, b, sum));
        let overflows = e.binary(BinOp::And, from_a, from_b);
        let (carry, overflow) = (top_bit(e, carries, width), top_bit(e, overflows, width));
        Flags::of_result(e, sum, width).with(e, carry, overflow)
    }

    pub(super) fn with(self, e: &mut Emitter, carry: Operand, overflow: Operand) -> Flags {
        let negative = self.negative(e);
        Flags { carry, less: e.binary(BinOp::Xor, negative, overflow), ..self }
    }

    fn negative(self, e: &mut Emitter) -> Operand {
        e.with(BinOp::SignedLt, self.result, 0)
    }

    pub(super) fn with_carry_inverted(self, e: &mut Emitter) -> Flags {
        Flags { carry: e.is_zero(self.carry), ..self }
    }

    /// These flags if `condition` is not 0, else the others.
    pub(super) fn if_else(self, e: &mut Emitter, condition: Operand, otherwise: Flags) -> Flags {
        Flags {
            result: e.select(condition, self.result, otherwise.result),
            zero: e.select(condition, self.zero, otherwise.zero),
            carry: e.select(condition, self.carry, otherwise.carry),
            less: e.select(condition, self.less, otherwise.less),
        }
    }

    pub(super) fn set(self, e: &mut Emitter) {
        e.set(RESULT, self.result);
        e.set(ZERO, self.zero);
        e.set(CARRY, self.carry);
        e.set(LESS, self.less);
    }
}

pub(super) fn top_bit(e: &mut Emitter, value: Operand, width: Width) -> Operand {
    e.bits(value, width.bits() - 1, 1)
}

/// What a conditional instruction asks of the flags. `Below` is a set [`CARRY`].
#[derive(Clone, Copy)]
pub(super) enum Test {
    Equal,
    Below,
    BelowOrEqual,
    Less,
    LessOrEqual,
    Negative,
    Overflow,
    /// The result's low byte has an even number of ones.
    Parity,
    Always,
}

#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub test: Test,
    pub negated: bool,
}

impl Condition {
    /// 1 if it holds, else 0.
    pub(super) fn value(self, e: &mut Emitter) -> Operand {
        let flags = Flags::CURRENT;
        let holds = match self.test {
            Test::Equal => flags.zero,
            Test::Below => flags.carry,
            Test::BelowOrEqual => e.binary(BinOp::Or, flags.carry, flags.zero),
            Test::Less => flags.less,
            Test::LessOrEqual => e.binary(BinOp::Or, flags.less, flags.zero),
            Test::Negative => flags.negative(e),
            Test::Overflow => {
                let negative = flags.negative(e);
                e.binary(BinOp::Xor, flags.less, negative)
            }
            Test::Parity => {
                let ones = e.each(LaneOp::CountOnes, flags.result, Width::U8);
                let odd = e.with(BinOp::And, ones, 1);
                e.is_zero(odd)
            }
            Test::Always => Const(1),
        };
        if self.negated { e.is_zero(holds) } else { holds }
    }
}
