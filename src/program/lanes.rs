//! Integer arithmetic on each lane of a 64-bit value.

use super::Width;

/// A unary one ignores its second operand, and a comparison sets every bit of a lane or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LaneOp {
    Add,
    Sub,
    Mul,
    MulHigh,
    SaturatingAdd,
    SaturatingSub,
    /// Half the sum, rounded down.
    HalfSum,
    /// Half the sum, rounded up.
    Average,
    Distance,
    Min,
    Max,
    Eq,
    Gt,
    Ge,
    /// By the whole second operand, however large.
    ShiftLeft,
    ShiftRight,
    /// Leftwards by the signed low byte of the second operand's lane.
    Shift,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ReverseBits,
    ReverseBytes,
}

impl LaneOp {
    #[inline(never)]
    pub(super) fn apply(self, lane: Width, signed: bool, a: u64, b: u64) -> u64 {
        let of_lane = |at| {
            let b = if matches!(self, LaneOp::ShiftLeft | LaneOp::ShiftRight) { b.min(64) } else { b >> at };
            lane.cut(self.one(lane, signed, a >> at, b)) << at
        };
        (0..64).step_by(lane.bits() as usize).map(of_lane).sum()
    }

    fn one(self, lane: Width, signed: bool, a: u64, b: u64) -> u64 {
        let number =
            |bits| if signed { i128::from(lane.sign_extend(bits) as i64) } else { lane.cut(bits).into() };
        let (x, y, bits, spare) = (number(a), number(b), lane.bits(), 64 - lane.bits());
        let least = if signed { -1 << (bits - 1) } else { 0 };
        let saturated = |value: i128| value.clamp(least, least + (1 << bits) - 1);
        let result = match self {
            LaneOp::Add => x + y,
            LaneOp::Sub => x - y,
            LaneOp::Mul => x.wrapping_mul(y),
            LaneOp::MulHigh => x.wrapping_mul(y) >> bits,
            LaneOp::SaturatingAdd => saturated(x + y),
            LaneOp::SaturatingSub => saturated(x - y),
            LaneOp::HalfSum => (x + y) >> 1,
            LaneOp::Average => (x + y + 1) >> 1,
            LaneOp::Distance => (x - y).abs(),
            LaneOp::Min => x.min(y),
            LaneOp::Max => x.max(y),
            LaneOp::Eq => -i128::from(x == y),
            LaneOp::Gt => -i128::from(x > y),
            LaneOp::Ge => -i128::from(x >= y),
            LaneOp::ShiftLeft => x << b,
            LaneOp::ShiftRight => x >> b,
            LaneOp::Shift if (b as i8) < 0 => x >> (b as i8).unsigned_abs().min(64),
            LaneOp::Shift => x << (b as u8).min(64),
            LaneOp::LeadingZeros => (lane.cut(a).leading_zeros() - spare).into(),
            LaneOp::TrailingZeros => a.trailing_zeros().min(bits).into(),
            LaneOp::CountOnes => lane.cut(a).count_ones().into(),
            LaneOp::ReverseBits => (a.reverse_bits() >> spare).into(),
            LaneOp::ReverseBytes => (a.swap_bytes() >> spare).into(),
        };
        result as u64
    }
}
