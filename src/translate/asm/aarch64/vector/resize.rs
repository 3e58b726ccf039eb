//! Integer arithmetic that doubles or halves the size of its lanes. A name that ends in `2` has its narrow
//! lanes in the upper half of their register.

use super::Instruction;
use super::integer::{reduce, shift_right, sign};
use crate::program::LaneOp;
use crate::program::Operand::Const;
use crate::translate::asm::aarch64::operand::immediate;
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::{Decoded, Problem};

/// None if it is none of these instructions.
pub(super) fn compute(e: &mut Emitter, it: &Instruction) -> Decoded<Option<Halves>> {
    let (name, upper) = it.name.strip_suffix('2').map_or((it.name, false), |name| (name, true));
    match name {
        "shll" => widen(e, it, "shll", false, upper),
        "xtn" | "sqxtn" | "uqxtn" | "sqxtun" | "shrn" | "rshrn" | "addhn" | "raddhn" | "subhn" | "rsubhn" => {
            narrow(e, it, name, upper).map(Some)
        }
        _ => sign(name).map_or(Ok(None), |(stem, signed)| widen(e, it, stem, signed, upper)),
    }
}

fn widen(
    e: &mut Emitter,
    it: &Instruction,
    stem: &str,
    signed: bool,
    upper: bool,
) -> Decoded<Option<Halves>> {
    let (lane, old) = (it.dst.lane, it.dst.value());
    let wide = |e: &mut Emitter, index| {
        let (source, value) = (it.vector(index)?, it.value(e, index)?);
        Ok(if source.lane < lane {
            lanes::widen(e, value[usize::from(upper)], source.lane, lane, signed)
        } else {
            value
        })
    };
    let (op, accumulate) = match stem {
        "xtl" => return wide(e, 0).map(Some),
        "shll" => {
            let (a, by) = (wide(e, 0)?, immediate(it.text(1)?)?);
            return Ok(Some(lanes::shift(e, LaneOp::ShiftLeft, lane, false, a, by)));
        }
        "addlp" | "adalp" | "addlv" => {
            let source = it.vector(0)?;
            let sums = lanes::add_pairs(e, source.value(), lane, signed);
            return Ok(Some(match stem {
                "addlp" => sums,
                "adalp" => lanes::zip(e, LaneOp::Add, lane, signed, old, sums),
                _ => reduce(e, LaneOp::Add, lane, signed, sums, source.count() / 2),
            }));
        }
        "addl" | "addw" => (LaneOp::Add, None),
        "subl" | "subw" => (LaneOp::Sub, None),
        "abdl" => (LaneOp::Distance, None),
        "abal" => (LaneOp::Distance, Some(LaneOp::Add)),
        "mull" => (LaneOp::Mul, None),
        "mlal" => (LaneOp::Mul, Some(LaneOp::Add)),
        "mlsl" => (LaneOp::Mul, Some(LaneOp::Sub)),
        _ => return Ok(None),
    };
    let (a, b) = (wide(e, 0)?, wide(e, 1)?);
    let value = lanes::zip(e, op, lane, signed, a, b);
    Ok(Some(accumulate.map_or(value, |op| lanes::zip(e, op, lane, signed, old, value))))
}

fn narrow(e: &mut Emitter, it: &Instruction, name: &str, upper: bool) -> Decoded<Halves> {
    let (a, lane) = (it.vector(0)?.value(), lanes::doubled(it.dst.lane).ok_or(Problem::Unknown)?);
    let rounds = name.starts_with('r');
    let value = match name {
        "xtn" => a,
        "sqxtn" | "uqxtn" | "sqxtun" => lanes::clamp(e, a, lane, name != "uqxtn", name == "sqxtn"),
        "shrn" | "rshrn" => shift_right(e, lane, false, rounds, a, immediate(it.text(1)?)?),
        _ => {
            let op = if name.contains("add") { LaneOp::Add } else { LaneOp::Sub };
            let whole = lanes::zip(e, op, lane, false, a, it.vector(1)?.value());
            shift_right(e, lane, false, rounds, whole, it.dst.lane.bits().into())
        }
    };
    let half = lanes::narrow(e, value, it.dst.lane);
    Ok(if upper { [it.dst.value()[0], half] } else { [half, Const(0)] })
}
