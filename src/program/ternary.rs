//! Arithmetic on three operands.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TernOp {
    /// The low 64 bits of the quotient of a 128-bit number, high half first, by the third operand.
    WideDiv,
    SignedWideDiv,
}

impl TernOp {
    /// Never fails: dividing by zero gives 0.
    pub(crate) fn apply(self, [a, b, c]: [u64; 3]) -> u64 {
        let wide = u128::from(a) << 64 | u128::from(b);
        match self {
            TernOp::WideDiv => wide.checked_div(c.into()).unwrap_or(0) as u64,
            TernOp::SignedWideDiv => (wide as i128).checked_div((c as i64).into()).unwrap_or(0) as u64,
        }
    }
}
