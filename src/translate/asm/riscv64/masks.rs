//! The V extension's masks, which have a bit for each element. Compilers compare whole objects with them.

use super::vector::{OTHER, Source, half};
use super::write;
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, Width};
use crate::translate::asm::emitter::{Emitter, ones};
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, VectorSetting, lanes};

/// Says whether it is one of them. The bits past the last element stay as they are, as they may.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line, setting: VectorSetting) -> Decoded<bool> {
    let used = ones(setting.count);
    let bits = |e: &mut Emitter, text| Ok(e.with(BinOp::And, half(text, 0)?.into(), used));
    let (dst, mask) = match (name.split_once('.'), &line.operands[..]) {
        _ if setting.count > u64::BITS => return Ok(false),
        (Some((name @ ("vcpop" | "vfirst"), "m")), &[dst, source]) => {
            let mask = bits(e, source)?;
            let number =
                if name == "vcpop" { e.each(LaneOp::CountOnes, mask, Width::U64) } else { first(e, mask) };
            return write(e, dst, number).map(|()| true);
        }
        (Some((name, "mm")), &[dst, a, b]) => {
            (dst, combine(e, name, half(a, 0)?.into(), half(b, 0)?.into())?)
        }
        (Some((name, "vv" | "vx" | "vi")), &[dst, a, b]) if let Some(test) = name.strip_prefix("vms") => {
            let b = Source::parse(e, b, setting.lane)?;
            (dst, compare(e, test, [Source::Group(a), b], setting)?)
        }
        _ => return Ok(false),
    };
    let kept = e.with(BinOp::And, half(dst, 0)?.into(), !used);
    let mask = e.with(BinOp::And, mask, used);
    let mask = e.binary(BinOp::Or, kept, mask);
    e.set_last(half(dst, 0)?, mask);
    Ok(true)
}

/// The place of the lowest bit that is set, or -1.
fn first(e: &mut Emitter, mask: Operand) -> Operand {
    let (place, is_empty) = (e.each(LaneOp::TrailingZeros, mask, Width::U64), e.is_zero(mask));
    let all = e.binary(BinOp::Sub, Const(0), is_empty);
    e.binary(BinOp::Or, place, all)
}

fn combine(e: &mut Emitter, name: &str, a: Operand, b: Operand) -> Decoded<Operand> {
    let (op, b) = match name {
        "vmand" | "vmnand" => (BinOp::And, b),
        "vmor" | "vmnor" => (BinOp::Or, b),
        "vmxor" | "vmxnor" => (BinOp::Xor, b),
        "vmandn" => (BinOp::And, e.invert(b)),
        "vmorn" => (BinOp::Or, e.invert(b)),
        _ => return Err(OTHER),
    };
    let result = e.binary(op, a, b);
    Ok(if matches!(name, "vmnand" | "vmnor" | "vmxnor") { e.invert(result) } else { result })
}

fn compare(e: &mut Emitter, test: &str, [a, b]: [Source; 2], setting: VectorSetting) -> Decoded<Operand> {
    let (op, is_inverse) = match test.strip_suffix('u').unwrap_or(test) {
        "eq" => (LaneOp::Eq, false),
        "ne" => (LaneOp::Eq, true),
        "gt" => (LaneOp::Gt, false),
        "le" => (LaneOp::Gt, true),
        "lt" => (LaneOp::Ge, true),
        _ => return Err(OTHER),
    };
    let (lane, mut mask) = (setting.lane, Const(0));
    let per_half = lanes::count(lane) / 2;
    for index in 0..setting.count.div_ceil(per_half) {
        let results =
            e.binary(BinOp::Lanes { op, lane, signed: !test.ends_with('u') }, a.half(index)?, b.half(index)?);
        let bits = lanes::signs(e, results, lane);
        let placed = e.with(BinOp::Shl, bits, (index * per_half).into());
        mask = e.binary(BinOp::Or, mask, placed);
    }
    Ok(if is_inverse { e.invert(mask) } else { mask })
}
