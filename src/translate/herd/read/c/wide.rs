//! C's integers of 128 bits, as two halves of 64.

use super::Function;
use super::expression::Value;
use crate::program::Operand::Const;
use crate::program::{BinOp, Op, Operand, Reg};
use crate::translate::herd::types::Type;

impl Function<'_, '_> {
    /// What is 0 exactly when `value` is.
    pub(super) fn truth(&mut self, value: Value) -> Operand {
        value.high.map_or(value.operand, |high| self.apply(BinOp::Or, value.operand, high))
    }

    /// Extended to 128 bits, the low half first.
    pub(super) fn halves(&mut self, value: Value) -> [Operand; 2] {
        let high = match value.high {
            Some(high) => high,
            None if value.unsigned => Const(0),
            None => self.apply(BinOp::SignedShr, value.operand, Const(63)),
        };
        [value.operand, high]
    }

    /// A register for an access to read a `ty` into: for 128 bits, the first of two.
    pub(super) fn destination(&mut self, ty: Type) -> Reg {
        let low = self.temporary();
        if ty.wide {
            self.temporary();
        }
        low
    }

    /// What an access has read into `dst`.
    pub(super) fn loaded(&mut self, dst: Reg, ty: Type) -> Value {
        self.converted(Value::typed([dst, dst.high()].map(Operand::Reg), ty), ty)
    }

    /// `value`, as an access to a `ty` takes it.
    pub(super) fn data(&mut self, value: Value, ty: Type) -> Operand {
        if !ty.wide {
            return value.operand;
        }
        let ([low, high], dst) = (self.halves(value), self.destination(ty));
        self.push(Op::Move { dst, src: low });
        self.push(Op::Move { dst: dst.high(), src: high });
        dst.into()
    }

    /// Any operator but a division.
    pub(super) fn wide_binary(&mut self, op: BinOp, lhs: Value, rhs: Value) -> Value {
        use BinOp::{Add, Eq, Ge, Gt, Le, Lt, Mul, MulHigh, Ne, Or, Shl, Shr, Sub, Xor};
        let is_unsigned = |value: Value| value.unsigned && value.high.is_some();
        let unsigned = is_unsigned(lhs) || (is_unsigned(rhs) && !matches!(op, Shl | Shr));
        let (a, b) = (self.halves(lhs), self.halves(rhs));
        let [low, high] = match op {
            Eq | Ne => {
                let [low, high] = [0, 1].map(|half| self.apply(Xor, a[half], b[half]));
                let differences = self.apply(Or, low, high);
                return Value::int(self.apply(op, differences, Const(0)));
            }
            Lt | Le => return Value::int(self.below(op, a, b, unsigned)),
            Gt | Ge => return Value::int(self.below(if op == Gt { Lt } else { Le }, b, a, unsigned)),
            Add | Sub => {
                let [low, high] = [0, 1].map(|half| self.apply(op, a[half], b[half]));
                let carry = if op == Add { self.apply(Lt, low, a[0]) } else { self.apply(Lt, a[0], b[0]) };
                [low, self.apply(op, high, carry)]
            }
            Mul => {
                let terms = [(MulHigh, a[0], b[0]), (Mul, a[0], b[1]), (Mul, a[1], b[0])];
                let [first, second, third] = terms.map(|(op, a, b)| self.apply(op, a, b));
                let high = self.apply(Add, first, second);
                [self.apply(Mul, a[0], b[0]), self.apply(Add, high, third)]
            }
            Shl => self.shifted(a, b[0], [Shl, Shl, Shr], Const(0)),
            Shr => {
                let leading = if unsigned { Shr } else { BinOp::SignedShr };
                let fill = if unsigned { Const(0) } else { self.apply(leading, a[1], Const(63)) };
                let [high, low] = self.shifted([a[1], a[0]], b[0], [leading, Shr, Shl], fill);
                [low, high]
            }
            _ => [0, 1].map(|half| self.apply(op, a[half], b[half])),
        };
        Value { operand: low, high: Some(high), unsigned, ..lhs }
    }

    /// `op` is `<` or `<=`.
    fn below(&mut self, op: BinOp, a: [Operand; 2], b: [Operand; 2], unsigned: bool) -> Operand {
        let by_high = self.apply(if unsigned { BinOp::Lt } else { BinOp::SignedLt }, a[1], b[1]);
        let (ties, by_low) = (self.apply(BinOp::Eq, a[1], b[1]), self.apply(op, a[0], b[0]));
        self.choose(ties, by_low, by_high)
    }

    /// Shifts bits out of `from` and into `to`. The ops shift each of those, and then the other way.
    fn shifted(
        &mut self,
        [from, to]: [Operand; 2],
        count: Operand,
        [of_from, of_to, back]: [BinOp; 3],
        fill: Operand,
    ) -> [Operand; 2] {
        // A count is taken modulo 64, so the bits that cross over go back by 1 and then by 63 less it.
        let (once, rest) = (self.apply(back, from, Const(1)), self.apply(BinOp::Xor, count, Const(63)));
        let (crossing, staying) = (self.apply(back, once, rest), self.apply(of_to, to, count));
        let (from, to) = (self.apply(of_from, from, count), self.apply(BinOp::Or, staying, crossing));
        let is_far = self.apply(BinOp::And, count, Const(64));
        [self.choose(is_far, fill, from), self.choose(is_far, from, to)]
    }

    fn apply(&mut self, op: BinOp, lhs: Operand, rhs: Operand) -> Operand {
        self.compute(op, lhs, rhs).into()
    }

    fn choose(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        let dst = self.temporary();
        self.push(Op::Select { dst, condition, then, otherwise });
        dst.into()
    }
}
