//! 128-bit vectors, as two 64-bit values with the low one first. A half of a result depends only on the
//! halves that it is made from.

use itertools::Itertools;

use super::emitter::{Emitter, ones};
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, Reg, TernOp, Width};

pub(super) type Halves = [Operand; 2];

pub(super) const ZEROS: Halves = [Const(0); 2];

/// The registers of one of the 32 vector registers.
pub(super) fn register(number: u32) -> [Reg; 2] {
    [Reg(64 + 2 * number), Reg(65 + 2 * number)]
}

/// The low halves of the first eight.
pub(super) const ARGUMENTS: &[Reg] =
    &[Reg(64), Reg(66), Reg(68), Reg(70), Reg(72), Reg(74), Reg(76), Reg(78)];

pub(super) fn set(e: &mut Emitter, dst: [Reg; 2], value: Halves) {
    let high = if value[1] == dst[0].into() { e.snapshot(value[1]) } else { value[1] };
    e.set(dst[0], value[0]);
    e.set(dst[1], high);
}

/// How many lanes a vector has.
pub(super) fn count(lane: Width) -> u32 {
    128 / lane.bits()
}

/// The lane of twice the size.
pub(super) fn doubled(lane: Width) -> Option<Width> {
    Width::from_bytes(lane.bytes() * 2)
}

pub(super) fn get(e: &mut Emitter, vector: Halves, lane: Width, index: u32) -> Operand {
    let bit = index % count(lane) * lane.bits();
    e.bits(vector[bit as usize / 64], bit % 64, lane.bits())
}

pub(super) fn put(e: &mut Emitter, mut vector: Halves, lane: Width, index: u32, value: Operand) -> Halves {
    let bit = index % count(lane) * lane.bits();
    let half = &mut vector[bit as usize / 64];
    *half = if lane == Width::U64 { value } else { e.insert(*half, value, bit % 64, lane.bits()) };
    vector
}

/// The vector whose first `lanes` are what `make` gives, by index. The others are 0.
pub(super) fn build(
    e: &mut Emitter,
    lane: Width,
    lanes: u32,
    mut make: impl FnMut(&mut Emitter, u32) -> Operand,
) -> Halves {
    (0..lanes).fold(ZEROS, |vector, index| {
        let value = make(e, index);
        put(e, vector, lane, index, value)
    })
}

/// The vector whose lanes `pick` chooses, by index, among those of `table`. One that is not there is 0.
pub(super) fn permute(e: &mut Emitter, table: &[Operand], lane: Width, pick: impl Fn(u32) -> u32) -> Halves {
    let size = lane.bytes() as usize;
    [0, 8].map(|first| {
        let bytes: [usize; 8] =
            std::array::from_fn(|at| pick(((first + at) / size) as u32) as usize * size + at % size);
        let sources =
            bytes.iter().map(|byte| byte / 8).filter(|&half| half < table.len()).unique().collect_vec();
        if matches!(sources[..], [only] if bytes.into_iter().eq(8 * only..8 * only + 8)) {
            return table[sources[0]];
        }
        sources.chunks(2).fold(Const(0), |others, pair| {
            let index = |byte: usize| {
                pair.iter()
                    .position(|&half| half == byte / 8)
                    .map_or(0xff, |side| (8 * side + byte % 8) as u8)
            };
            let (second, indices) = (pair.get(1).map_or(Const(0), |&half| table[half]), bytes.map(index));
            let picked =
                e.ternary(TernOp::Shuffle, [table[pair[0]], second, Const(u64::from_le_bytes(indices))]);
            e.binary(BinOp::Or, others, picked)
        })
    })
}

/// An index for [`permute`] that gives 0.
pub(super) const NOTHING: u32 = 1 << 16;

/// The bytes of `table` that those of `indices` number, or 0 for an index past its end.
pub(super) fn look_up(e: &mut Emitter, table: Halves, indices: Halves) -> Halves {
    indices.map(|indices| e.ternary(TernOp::Shuffle, [table[0], table[1], indices]))
}

pub(super) fn splat(e: &mut Emitter, value: Operand, lane: Width) -> Halves {
    let value = e.cut(value, lane);
    [if lane == Width::U64 { value } else { e.with(BinOp::Mul, value, u64::MAX / ones(lane.bits())) }; 2]
}

/// The top bit of each lane of `half`, side by side.
pub(super) fn signs(e: &mut Emitter, half: Operand, lane: Width) -> Operand {
    let (bits, lanes) = (lane.bits(), count(lane) / 2);
    let tops = e.with(BinOp::And, half, (u64::MAX / ones(bits)) << (bits - 1));
    // No two terms of the product have the same place, and each lane has one among the highest bits.
    let gathered = e.with(BinOp::Mul, tops, (0..lanes).map(|index| 1 << (index * (bits - 1))).sum());
    e.with(BinOp::Shr, gathered, (u64::BITS - lanes).into())
}

/// The low lanes of `half`, each extended.
pub(super) fn widen(e: &mut Emitter, half: Operand, from: Width, to: Width, signed: bool) -> Halves {
    let ratio = to.bits() / from.bits();
    let place = if signed { ratio - 1 } else { 0 };
    let spread =
        permute(e, &[half], from, |index| if index % ratio == place { index / ratio } else { NOTHING });
    if signed {
        shift(e, LaneOp::ShiftRight, to, true, spread, (to.bits() - from.bits()).into())
    } else {
        spread
    }
}

/// The lower half of each lane of `vector`, in 64 bits. `to` is the size of those halves.
pub(super) fn narrow(e: &mut Emitter, vector: Halves, to: Width) -> Operand {
    permute(e, &vector, to, |index| 2 * index)[0]
}

/// Limits each lane to what one of half the size holds. Each of the two sizes may be signed.
pub(super) fn clamp(e: &mut Emitter, vector: Halves, lane: Width, signed: bool, to_signed: bool) -> Halves {
    let most = ones(lane.bits() / 2 - u32::from(to_signed));
    let [least, most] = [if to_signed { !most } else { 0 }, most].map(|limit| splat(e, Const(limit), lane));
    let raised = zip(e, LaneOp::Max, lane, signed, vector, least);
    zip(e, LaneOp::Min, lane, signed, raised, most)
}

/// Applies `op` lane by lane.
pub(super) fn zip(e: &mut Emitter, op: LaneOp, lane: Width, signed: bool, a: Halves, b: Halves) -> Halves {
    let op = match (op, lane) {
        (LaneOp::Add, Width::U64) => BinOp::Add,
        (LaneOp::Sub, Width::U64) => BinOp::Sub,
        _ => BinOp::Lanes { op, lane, signed },
    };
    bitwise(e, op, a, b)
}

pub(super) fn shift(e: &mut Emitter, op: LaneOp, lane: Width, signed: bool, a: Halves, by: u64) -> Halves {
    if by == 0 { a } else { zip(e, op, lane, signed, a, [Const(by); 2]) }
}

/// Applies `op` to each half.
pub(super) fn bitwise(e: &mut Emitter, op: BinOp, a: Halves, b: Halves) -> Halves {
    [0, 1].map(|half| e.binary(op, a[half], b[half]))
}

pub(super) fn invert(e: &mut Emitter, vector: Halves) -> Halves {
    vector.map(|half| e.invert(half))
}

/// The bits of `then` where `mask` has ones, and those of `otherwise` elsewhere.
pub(super) fn blend(e: &mut Emitter, mask: Halves, then: Halves, otherwise: Halves) -> Halves {
    let differing = bitwise(e, BinOp::Xor, then, otherwise);
    let flips = bitwise(e, BinOp::And, differing, mask);
    bitwise(e, BinOp::Xor, otherwise, flips)
}

/// The sum of each pair of neighbouring lanes, in one lane of the size `wide`.
pub(super) fn add_pairs(e: &mut Emitter, vector: Halves, wide: Width, signed: bool) -> Halves {
    let [even, odd] = split_pairs(e, vector, wide, signed);
    zip(e, LaneOp::Add, wide, signed, even, odd)
}

/// The lower and the upper half of each lane, extended to fill it.
pub(super) fn split_pairs(e: &mut Emitter, vector: Halves, wide: Width, signed: bool) -> [Halves; 2] {
    let half = u64::from(wide.bits() / 2);
    let raised = shift(e, LaneOp::ShiftLeft, wide, signed, vector, half);
    [raised, vector].map(|vector| shift(e, LaneOp::ShiftRight, wide, signed, vector, half))
}
