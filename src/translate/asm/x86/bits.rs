//! x86's shifts, single bits and bit counts. Flags that the manual leaves undefined hold anything.

use super::atomic::update;
use super::operand::{Operands, Place, RCX};
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, RmwOp, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::{CARRY, Flags, ZERO, top_bit};
use crate::translate::asm::{Decoded, Problem};

fn shift_count(e: &mut Emitter, count: Place, width: Width) -> Decoded<Operand> {
    let count = count.read(e, Width::U8)?;
    Ok(e.with(BinOp::And, count, if width == Width::U64 { 63 } else { 31 }))
}

pub(super) fn shift(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let width = operands.width();
    let (dst, source, count) = match operands.places[..] {
        [dst] => (dst, dst, Place::Immediate(1)),
        [dst, count] => (dst, dst, count),
        [dst, source, count] => (dst, source, count),
        _ => return Err(Problem::operands(2)),
    };
    let (value, count) = (source.read(e, width)?, shift_count(e, count, width)?);
    let op = match &name[..3] {
        "shl" | "sal" => BinOp::Shl,
        "shr" => BinOp::Shr,
        "sar" => BinOp::SignedShr,
        _ => return rotate(e, name, dst, value, count, width),
    };
    let result = e.shift(op, value, count, width);
    if !name.ends_with('x') {
        set_shift_flags(e, op, value, count, result, width);
    }
    dst.write(e, result, width)
}

/// The carry is the last bit shifted out. A count of 0 changes no flag.
fn set_shift_flags(
    e: &mut Emitter,
    op: BinOp,
    value: Operand,
    count: Operand,
    result: Operand,
    width: Width,
) {
    let one_less = e.with(BinOp::Sub, count, 1);
    let almost = e.shift(op, value, one_less, width);
    let carry = if op == BinOp::Shl { top_bit(e, almost, width) } else { e.bits(almost, 0, 1) };
    let changed = e.binary(BinOp::Xor, value, result);
    let overflow = top_bit(e, changed, width);
    Flags::of_result(e, result, width).with(e, carry, overflow).if_else(e, count, Flags::CURRENT).set(e);
}

fn rotate(
    e: &mut Emitter,
    name: &str,
    dst: Place,
    value: Operand,
    count: Operand,
    width: Width,
) -> Decoded<()> {
    let rightwards = if name == "rol" { e.binary(BinOp::Sub, Const(0), count) } else { count };
    let result = e.rotate_right(value, rightwards, width);
    if name != "rorx" {
        let carry = if name == "rol" { e.bits(result, 0, 1) } else { top_bit(e, result, width) };
        let carry = e.select(count, carry, CARRY.into());
        e.set(CARRY, carry);
    }
    dst.write(e, result, width)
}

pub(super) fn double_shift(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let width = operands.width();
    let [dst, source, count] = match operands.places[..] {
        [dst, source] => [dst, source, Place::Register(RCX, Width::U8)],
        _ => operands.exactly()?,
    };
    let (op, opposite) = if name == "shld" { (BinOp::Shl, BinOp::Shr) } else { (BinOp::Shr, BinOp::Shl) };
    let (value, fill, count) = (dst.read(e, width)?, source.read(e, width)?, shift_count(e, count, width)?);
    // In two steps, because a shift by 64 would be one by 0.
    let rest = e.binary(BinOp::Sub, Const(u64::from(width.bits() - 1)), count);
    let fill = e.shift(opposite, fill, rest, width);
    let (kept, fill) = (e.shift(op, value, count, width), e.with(opposite, fill, 1));
    let result = e.binary(BinOp::Or, kept, fill);
    set_shift_flags(e, op, value, count, result, width);
    dst.write(e, result, width)
}

pub(super) fn one_bit(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let ([mut dst, index], width) = (operands.exactly()?, operands.width());
    let number = index.read(e, width)?;
    if let (Place::Memory { base, .. }, Place::Register(..)) = (&mut dst, index) {
        // A register numbers a bit of all memory, from the operand on.
        let word = e.shift(BinOp::SignedShr, number, Const(width.bits().ilog2().into()), width);
        let bytes = e.with(BinOp::Mul, word, width.bytes());
        *base = e.binary(BinOp::Add, *base, bytes);
    }
    let number = e.with(BinOp::And, number, u64::from(width.bits() - 1));
    let bit = e.binary(BinOp::Shl, Const(1), number);
    let (op, binary, operand) = match name {
        "bts" => (RmwOp::Or, BinOp::Or, bit),
        "btc" => (RmwOp::Xor, BinOp::Xor, bit),
        _ => (RmwOp::And, BinOp::And, e.invert(bit)),
    };
    let (old, atomic) = update(e, dst, operands.locked.then_some((op, operand)), width)?;
    let was = e.binary(BinOp::And, old, bit);
    let was = e.with(BinOp::Ne, was, 0);
    e.set_last(CARRY, was);
    if atomic || name == "bt" {
        return Ok(());
    }
    let result = e.binary(binary, old, operand);
    dst.write(e, result, width)
}

pub(super) fn count(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let width = operands.width();
    if name == "bswap" {
        let [dst] = operands.exactly()?;
        let swapped = dst.read(e, width).map(|value| e.each(LaneOp::ReverseBytes, value, width))?;
        return dst.write(e, swapped, width);
    }
    let [dst, source] = operands.exactly()?;
    let value = source.read(e, width).map(|value| e.cut(value, width))?;
    let empty = e.is_zero(value);
    let result = match name {
        "popcnt" => e.unary(LaneOp::CountOnes, value, width),
        "tzcnt" | "bsf" => e.unary(LaneOp::TrailingZeros, value, width),
        _ => e.unary(LaneOp::LeadingZeros, value, width),
    };
    if name.starts_with("bs") {
        let position =
            e.with(BinOp::Xor, result, if name == "bsr" { u64::from(width.bits() - 1) } else { 0 });
        e.set(ZERO, empty);
        let found = e.is_zero(empty);
        return dst.write_if(e, found, position, width);
    }
    let carry = if name == "popcnt" { Const(0) } else { empty };
    Flags { carry, ..Flags::of_result(e, result, width) }.set(e);
    dst.write(e, result, width)
}

/// The instructions of BMI and `movbe`, which compilers use when told that the CPU has them.
pub(super) fn manipulate(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let width = operands.width();
    let (dst, sources) = operands.places.split_first().ok_or(Problem::operands(2))?;
    let sources = sources.iter().map(|source| source.read(e, width)).collect::<Decoded<Vec<_>>>()?;
    let (result, carry) = match (name, &sources[..]) {
        ("movbe", &[a]) => {
            let swapped = e.each(LaneOp::ReverseBytes, a, width);
            return dst.write(e, swapped, width);
        }
        ("andn", &[a, b]) => {
            let inverse = e.invert(a);
            (e.binary(BinOp::And, inverse, b), Const(0))
        }
        ("bzhi", &[a, count]) => {
            let count = e.cut(count, Width::U8);
            let high = e.binary(
                BinOp::Lanes { op: LaneOp::ShiftLeft, lane: width, signed: false },
                Const(u64::MAX),
                count,
            );
            let low = e.invert(high);
            (e.binary(BinOp::And, a, low), e.with(BinOp::Ge, count, width.bits().into()))
        }
        ("blsr" | "blsmsk" | "blsi", &[a]) => {
            let (a, is_lowest) = (e.cut(a, width), name == "blsi");
            let other = if is_lowest { e.binary(BinOp::Sub, Const(0), a) } else { e.with(BinOp::Sub, a, 1) };
            let result = e.binary(if name == "blsmsk" { BinOp::Xor } else { BinOp::And }, a, other);
            (result, e.with(if is_lowest { BinOp::Ne } else { BinOp::Eq }, a, 0))
        }
        _ => return Err(Problem::Expected("other operands")),
    };
    Flags { carry, ..Flags::of_result(e, result, width) }.set(e);
    dst.write(e, result, width)
}
