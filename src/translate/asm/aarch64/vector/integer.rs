//! Integer arithmetic whose lanes keep their size.

use super::Instruction;
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Width};
use crate::translate::asm::Decoded;
use crate::translate::asm::aarch64::operand::immediate;
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves, ZEROS};

/// A name without its first `s` or `u`, and whether that is `s`.
pub(super) fn sign(name: &str) -> Option<(&str, bool)> {
    name.strip_prefix(['s', 'u']).map(|rest| (rest, name.starts_with('s')))
}

/// The operation on each pair of lanes, and its sign.
fn operation(name: &str) -> Option<(LaneOp, bool)> {
    Some(match name {
        "add" => (LaneOp::Add, false),
        "sub" => (LaneOp::Sub, false),
        "mul" => (LaneOp::Mul, false),
        "cmeq" => (LaneOp::Eq, false),
        "cmgt" | "cmhi" => (LaneOp::Gt, name == "cmgt"),
        "cmge" | "cmhs" => (LaneOp::Ge, name == "cmge"),
        _ => {
            let (stem, signed) = sign(name)?;
            let op = match stem {
                "min" => LaneOp::Min,
                "max" => LaneOp::Max,
                "abd" => LaneOp::Distance,
                "qadd" => LaneOp::SaturatingAdd,
                "qsub" => LaneOp::SaturatingSub,
                "hadd" => LaneOp::HalfSum,
                "rhadd" => LaneOp::Average,
                "shl" => LaneOp::Shift,
                _ => return None,
            };
            (op, signed)
        }
    })
}

/// None if it is none of these instructions.
pub(super) fn compute(e: &mut Emitter, it: &Instruction) -> Decoded<Option<Halves>> {
    let (name, lane, old) = (it.name, it.dst.lane, it.dst.value());
    let Ok(source) = it.vector(0) else { return Ok(None) };
    let a = source.value();
    let zip = |e: &mut Emitter, op, signed, a, b| lanes::zip(e, op, lane, signed, a, b);
    let with_second = |e: &mut Emitter, op, signed| it.value(e, 1).map(|b| zip(e, op, signed, a, b));
    Ok(Some(match name {
        _ if let Some((op, signed)) = operation(name) => with_second(e, op, signed)?,
        "neg" => zip(e, LaneOp::Sub, true, ZEROS, a),
        "abs" => zip(e, LaneOp::Distance, true, a, ZEROS),
        "cmlt" => zip(e, LaneOp::Gt, true, ZEROS, a),
        "cmle" => zip(e, LaneOp::Ge, true, ZEROS, a),
        "cnt" => zip(e, LaneOp::CountOnes, false, a, ZEROS),
        "clz" => zip(e, LaneOp::LeadingZeros, false, a, ZEROS),
        "rbit" => zip(e, LaneOp::ReverseBits, false, a, ZEROS),
        "cmtst" => {
            let common = lanes::bitwise(e, BinOp::And, a, it.vector(1)?.value());
            zip(e, LaneOp::Gt, false, common, ZEROS)
        }
        "mla" | "mls" | "saba" | "uaba" => {
            let op = if name.starts_with('m') { LaneOp::Mul } else { LaneOp::Distance };
            let term = with_second(e, op, name == "saba")?;
            zip(e, if name == "mls" { LaneOp::Sub } else { LaneOp::Add }, false, old, term)
        }
        "shl" | "sli" | "sri" => {
            let (op, by) =
                (if name == "sri" { LaneOp::ShiftRight } else { LaneOp::ShiftLeft }, immediate(it.text(1)?)?);
            let [shifted, mask] =
                [a, [Const(u64::MAX); 2]].map(|it| lanes::shift(e, op, lane, false, it, by));
            if name == "shl" { shifted } else { lanes::blend(e, mask, shifted, old) }
        }
        _ if let Some((stem @ ("shr" | "sra" | "rshr" | "rsra"), signed)) = sign(name) => {
            let shifted = shift_right(e, lane, signed, stem.starts_with('r'), a, immediate(it.text(1)?)?);
            if stem.ends_with('a') { zip(e, LaneOp::Add, false, old, shifted) } else { shifted }
        }
        _ if let Some((op, signed)) = name.strip_suffix('p').and_then(operation) => {
            let [even, odd] = pairs(e, it)?;
            zip(e, op, signed, even, odd)
        }
        _ if let Some((op, signed)) = name.strip_suffix('v').and_then(operation) => {
            reduce(e, op, lane, signed, a, source.count())
        }
        _ => return Ok(None),
    }))
}

/// The even and the odd lanes of the sources, end to end.
pub(super) fn pairs(e: &mut Emitter, it: &Instruction) -> Decoded<[Halves; 2]> {
    let mut table = it.vector(0)?.halves();
    table.extend(it.vector(1).iter().flat_map(|second| second.halves()));
    Ok([0, 1].map(|odd| lanes::permute(e, &table, it.dst.lane, |index| 2 * index + odd)))
}

/// Combines the first `count` lanes into the first.
pub(super) fn reduce(
    e: &mut Emitter,
    op: LaneOp,
    lane: Width,
    signed: bool,
    vector: Halves,
    count: u32,
) -> Halves {
    (0..count.max(1).ilog2()).rev().fold(vector, |vector, power| {
        let upper = lanes::permute(e, &vector, lane, |index| {
            if index < 1 << power { index + (1 << power) } else { lanes::NOTHING }
        });
        lanes::zip(e, op, lane, signed, vector, upper)
    })
}

/// Rounding adds the last bit that is shifted out.
pub(super) fn shift_right(
    e: &mut Emitter,
    lane: Width,
    signed: bool,
    rounds: bool,
    a: Halves,
    by: u64,
) -> Halves {
    if !rounds {
        return lanes::shift(e, LaneOp::ShiftRight, lane, signed, a, by);
    }
    let almost = lanes::shift(e, LaneOp::ShiftRight, lane, signed, a, by.saturating_sub(1));
    lanes::zip(e, LaneOp::Average, lane, signed, almost, ZEROS)
}
