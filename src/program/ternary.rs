//! Arithmetic on three operands.

use super::{Width, float};
use crate::base::arch::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TernOp {
    /// The low 64 bits of the quotient of a 128-bit number, high half first, by the third operand.
    WideDiv { signed: bool },
    /// 1 if that quotient exists and fits in 64 bits, else 0.
    WideDivFits { signed: bool },
    /// `a * b + c` in floating point, rounded once.
    MulAdd(Width, Isa),
    /// Each byte of the third operand picks one of the 16 of the others, from the first's lowest. A
    /// larger index gives 0.
    Shuffle,
}

impl TernOp {
    /// Never fails: dividing by zero gives 0.
    pub(crate) fn apply(self, [a, b, c]: [u64; 3]) -> u64 {
        let quotient = |signed| {
            let wide = u128::from(a) << 64 | u128::from(b);
            match signed {
                true => (wide as i128)
                    .checked_div((c as i64).into())
                    .map(|it| (it as u64, i64::try_from(it).is_ok())),
                false => wide.checked_div(c.into()).map(|it| (it as u64, u64::try_from(it).is_ok())),
            }
        };
        match self {
            TernOp::WideDiv { signed } => quotient(signed).map_or(0, |(low, _)| low),
            TernOp::WideDivFits { signed } => quotient(signed).is_some_and(|(_, fits)| fits).into(),
            TernOp::MulAdd(width, isa) => float::mul_add(width, isa, [a, b, c]),
            TernOp::Shuffle => {
                let table = (u128::from(b) << 64 | u128::from(a)).to_le_bytes();
                u64::from_le_bytes(
                    c.to_le_bytes().map(|index| table.get(usize::from(index)).copied().unwrap_or(0)),
                )
            }
        }
    }
}
