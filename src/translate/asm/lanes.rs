//! 128-bit vectors, as two 64-bit values with the low one first.

use super::emitter::{Emitter, ones};
use crate::program::Operand::Const;
use crate::program::{BinOp, Operand, Reg, Width};

pub(super) type Halves = [Operand; 2];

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

pub(super) fn get(e: &mut Emitter, vector: Halves, lane: Width, index: u32) -> Operand {
    let bit = index * lane.bits();
    e.bits(vector[bit as usize / 64], bit % 64, lane.bits())
}

pub(super) fn put(e: &mut Emitter, mut vector: Halves, lane: Width, index: u32, value: Operand) -> Halves {
    let bit = index * lane.bits();
    let half = &mut vector[bit as usize / 64];
    *half = if lane == Width::U64 { value } else { e.insert(*half, value, bit % 64, lane.bits()) };
    vector
}

/// The vector whose lanes `make` gives, by index.
pub(super) fn build(
    e: &mut Emitter,
    lane: Width,
    mut make: impl FnMut(&mut Emitter, u32) -> Operand,
) -> Halves {
    (0..128 / lane.bits()).fold([Const(0); 2], |vector, index| {
        let value = make(e, index);
        put(e, vector, lane, index, value)
    })
}

/// A 1 in the lowest bit of every lane.
fn units(lane: Width) -> u64 {
    u64::MAX / ones(lane.bits())
}

pub(super) fn splat(e: &mut Emitter, value: Operand, lane: Width) -> Halves {
    let value = e.cut(value, lane);
    [if lane == Width::U64 { value } else { e.with(BinOp::Mul, value, units(lane)) }; 2]
}

/// The low lanes of `vector`, each extended.
pub(super) fn widen(e: &mut Emitter, vector: Halves, from: Width, to: Width, signed: bool) -> Halves {
    build(e, to, |e, index| {
        let value = get(e, vector, from, index % (128 / from.bits()));
        e.extend(value, from, signed)
    })
}

/// Applies `op` lane by lane. With lanes narrower than 64 bits, it must be a sum or a difference.
pub(super) fn zip(e: &mut Emitter, op: BinOp, a: Halves, b: Halves, lane: Width) -> Halves {
    // Each lane's top bit is worked out apart, so that no carry crosses to the next lane.
    let tops = units(lane) << (lane.bits() - 1);
    [0, 1].map(|half| {
        let (a, b) = (a[half], b[half]);
        if lane == Width::U64 {
            return e.binary(op, a, b);
        }
        let differing = e.binary(BinOp::Xor, a, b);
        let (a, flips) = match op {
            BinOp::Sub => (e.with(BinOp::Or, a, tops), e.invert(differing)),
            _ => (e.with(BinOp::And, a, !tops), differing),
        };
        let b = e.with(BinOp::And, b, !tops);
        let (low_bits, flips) = (e.binary(op, a, b), e.with(BinOp::And, flips, tops));
        e.binary(BinOp::Xor, low_bits, flips)
    })
}
