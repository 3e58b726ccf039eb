//! A64's shifts, bit fields, extensions and bit counts.

use super::operand::{Gpr, extension, immediate, read, register_or_immediate};
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Problem};

/// False if `name` is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let dst = || Gpr::parse(line.at_least::<1>()?.0[0]);
    let source = || read(line.exactly::<2>()?[1]);
    let value = match name {
        "lsl" | "lslv" | "lsr" | "lsrv" | "asr" | "asrv" | "ror" | "rorv" => {
            shift(e, &name[..3], line, dst()?.width)?
        }
        "ubfm" | "sbfm" | "bfm" | "ubfx" | "sbfx" | "bfxil" | "ubfiz" | "sbfiz" | "bfi" | "bfc" => {
            field(e, name, line, dst()?)?
        }
        "extr" => extract(e, line, dst()?.width)?,
        "rbit" => e.each(LaneOp::ReverseBits, source()?, dst()?.width),
        "rev" | "rev64" => e.each(LaneOp::ReverseBytes, source()?, dst()?.width),
        "rev16" => e.each(LaneOp::ReverseBytes, source()?, Width::U16),
        "rev32" => e.each(LaneOp::ReverseBytes, source()?, Width::U32),
        "cls" => {
            let doubled = e.with(BinOp::Shl, source()?, 1);
            let changes = e.binary(BinOp::Xor, source()?, doubled);
            let changes = e.with(BinOp::Or, changes, 1);
            e.each(LaneOp::LeadingZeros, changes, dst()?.width)
        }
        "clz" => e.unary(LaneOp::LeadingZeros, source()?, dst()?.width),
        "abs" => {
            let value = e.sign_extend(source()?, dst()?.width);
            let sign = e.with(BinOp::SignedShr, value, 63);
            let flipped = e.binary(BinOp::Xor, value, sign);
            e.binary(BinOp::Sub, flipped, sign)
        }
        _ if let Some((width, signed)) = extension(name) => e.extend(source()?, width, signed),
        _ => return Ok(false),
    };
    dst()?.write(e, value);
    Ok(true)
}

fn shift(e: &mut Emitter, name: &str, line: &Line, width: Width) -> Decoded<Operand> {
    let [_, value, count] = line.exactly()?;
    let (value, count) = (read(value)?, register_or_immediate(count)?);
    let count = e.with(BinOp::And, count, u64::from(width.bits() - 1));
    Ok(match name {
        "lsl" => e.shift(BinOp::Shl, value, count, width),
        "lsr" => e.shift(BinOp::Shr, value, count, width),
        "asr" => e.shift(BinOp::SignedShr, value, count, width),
        _ => e.rotate_right(value, count, width),
    })
}

fn bit_number(text: &str, limit: u32) -> Decoded<u32> {
    let number = u32::try_from(immediate(text)?).ok().filter(|&number| number <= limit);
    number.ok_or(Problem::Expected("a bit of the register"))
}

/// Moves `count` bits from bit `from` of the source to bit `to` of the result.
fn field(e: &mut Emitter, name: &str, line: &Line, dst: Gpr) -> Decoded<Operand> {
    let [_, source, first, second] = match name {
        "bfc" => line.exactly().map(|[dst, lowest, count]| [dst, "xzr", lowest, count])?,
        _ => line.exactly()?,
    };
    let size = dst.width.bits();
    let (first, second) = (bit_number(first, size - 1)?, bit_number(second, size)?);
    let (from, to, count) = match name {
        "ubfm" | "sbfm" | "bfm" if second >= first => (first, 0, second - first + 1),
        "ubfm" | "sbfm" | "bfm" => (0, size - first, second + 1),
        "ubfx" | "sbfx" | "bfxil" => (first, 0, second),
        _ => (0, first, second),
    };
    if count == 0 || from + to + count > size {
        return Err(Problem::Expected("a field within the register"));
    }
    let source = read(source)?;
    let bits = if name.starts_with('s') {
        let top = e.with(BinOp::Shl, source, (64 - from - count).into());
        e.with(BinOp::SignedShr, top, (64 - count).into())
    } else {
        e.bits(source, from, count)
    };
    Ok(if name.starts_with('b') {
        e.insert(dst.value(), bits, to, count)
    } else {
        e.with(BinOp::Shl, bits, to.into())
    })
}

fn extract(e: &mut Emitter, line: &Line, width: Width) -> Decoded<Operand> {
    let [_, high, low, lowest] = line.exactly()?;
    let lowest = bit_number(lowest, width.bits() - 1)?;
    let low = e.shift(BinOp::Shr, read(low)?, Const(lowest.into()), width);
    // In two steps, because a shift by 64 would be one by 0.
    let high = e.with(BinOp::Shl, read(high)?, (width.bits() - 1 - lowest).into());
    let high = e.with(BinOp::Shl, high, 1);
    Ok(e.binary(BinOp::Or, high, low))
}
