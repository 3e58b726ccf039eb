//! Values are 64 bits wide, and live in registers. One of 128 bits takes two.

use serde::{Deserialize, Serialize};

use super::{FloatOp, LaneOp};
use crate::base::arch::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(pub u32);

impl Reg {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// The register with the high half of the 128-bit value whose low half is in this one.
    pub(crate) fn high(self) -> Reg {
        Reg(self.0 + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Reg(Reg),
    Const(u64),
}

impl Operand {
    /// The high half of a 128-bit operand. A constant is zero-extended.
    pub(crate) fn high(self) -> Operand {
        match self {
            Operand::Reg(reg) => reg.high().into(),
            Operand::Const(_) => Operand::Const(0),
        }
    }
}

/// One of the two words of a 128-bit value. It displays as the function that gives it in a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Half {
    Low,
    High,
}

impl Half {
    pub(crate) const BOTH: [Half; 2] = [Half::Low, Half::High];
}

/// The number with these halves, the low one first.
pub(crate) const fn join_halves([low, high]: [u64; 2]) -> u128 {
    (high as u128) << u64::BITS | low as u128
}

/// The low half, and the high half.
pub(crate) fn split_halves(value: u128) -> [u64; 2] {
    [value as u64, (value >> u64::BITS) as u64]
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

/// The size of an access or of a location's element.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Width {
    U8,
    U16,
    U32,
    U64,
    U128,
}

impl Width {
    /// Those that fit in one register. A cell, and a `Location`'s element, has one of these.
    pub(crate) const WORDS: &[Width] = &[Width::U8, Width::U16, Width::U32, Width::U64];

    pub(crate) const ALL: &[Width] = &[Width::U8, Width::U16, Width::U32, Width::U64, Width::U128];

    /// One of [`Width::WORDS`].
    pub(crate) fn from_bytes(bytes: u64) -> Option<Width> {
        Width::WORDS.iter().copied().find(|width| width.bytes() == bytes)
    }

    /// That of the words which hold such a value.
    pub(crate) fn word(self) -> Width {
        self.min(Width::U64)
    }

    pub(crate) fn bytes(self) -> u64 {
        1 << self as u64
    }

    pub(crate) fn bits(self) -> u32 {
        8 << self as u32
    }

    /// The low bits of `value`, zero-extended.
    pub(crate) fn cut(self, value: u64) -> u64 {
        value & (u64::MAX >> u64::BITS.saturating_sub(self.bits()))
    }

    pub(crate) fn extend(self, value: u64, signed: bool) -> u64 {
        if signed { self.sign_extend(value) } else { self.cut(value) }
    }

    /// The low bits of `value`, sign-extended.
    pub(crate) fn sign_extend(self, value: u64) -> u64 {
        let spare = u64::BITS.saturating_sub(self.bits());
        (((value << spare) as i64) >> spare) as u64
    }
}

/// Unsigned unless named signed. A comparison gives 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinOp {
    Add,
    Sub,
    Mul,
    /// The high 64 bits of the product.
    MulHigh,
    SignedMulHigh,
    Div,
    Rem,
    SignedDiv,
    SignedRem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    SignedShr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    SignedLt,
    SignedLe,
    /// Whether adding the low bits of the operands carries out of them.
    Carries(Width),
    /// Whether the true sum of the low bits of the operands, both signed, is below 0.
    SumIsNegative(Width),
    Lanes {
        op: LaneOp,
        lane: Width,
        signed: bool,
    },
    /// On a `float` or a `double`, with that instruction set's NaNs.
    Float(FloatOp, Width, Isa),
}

impl BinOp {
    /// Never fails: arithmetic wraps, a shift count is taken modulo 64, and dividing by zero gives 0
    /// with the dividend as remainder. Where those are faults, an `Op::Check` goes before.
    pub(crate) fn apply(self, a: u64, b: u64) -> u64 {
        let (signed_a, signed_b) = (a as i64, b as i64);
        match self {
            BinOp::Add => a.wrapping_add(b),
            BinOp::Sub => a.wrapping_sub(b),
            BinOp::Mul => a.wrapping_mul(b),
            BinOp::MulHigh => ((u128::from(a) * u128::from(b)) >> 64) as u64,
            BinOp::SignedMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> 64) as u64,
            BinOp::Div | BinOp::SignedDiv if b == 0 => 0,
            BinOp::Rem | BinOp::SignedRem if b == 0 => a,
            BinOp::Div => a / b,
            BinOp::Rem => a % b,
            BinOp::SignedDiv => signed_a.wrapping_div(signed_b) as u64,
            BinOp::SignedRem => signed_a.wrapping_rem(signed_b) as u64,
            BinOp::And => a & b,
            BinOp::Or => a | b,
            BinOp::Xor => a ^ b,
            BinOp::Shl => a.wrapping_shl(b as u32),
            BinOp::Shr => a.wrapping_shr(b as u32),
            BinOp::SignedShr => signed_a.wrapping_shr(b as u32) as u64,
            BinOp::Eq => u64::from(a == b),
            BinOp::Ne => u64::from(a != b),
            BinOp::Lt => u64::from(a < b),
            BinOp::Le => u64::from(a <= b),
            BinOp::Gt => u64::from(a > b),
            BinOp::Ge => u64::from(a >= b),
            BinOp::SignedLt => u64::from(signed_a < signed_b),
            BinOp::SignedLe => u64::from(signed_a <= signed_b),
            BinOp::Carries(width) => u64::from(width.cut(a.wrapping_add(b)) < width.cut(a)),
            BinOp::SumIsNegative(width) => {
                u64::from((width.sign_extend(a) as i64).saturating_add(width.sign_extend(b) as i64) < 0)
            }
            BinOp::Lanes { op, lane, signed } => op.apply(lane, signed, a, b),
            BinOp::Float(op, width, isa) => op.apply(width, isa, a, b),
        }
    }
}
