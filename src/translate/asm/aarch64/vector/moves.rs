//! Constants, copies, logic and shuffles.

use super::Instruction;
use super::register::{Shape, Vector};
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, Width};
use crate::translate::asm::aarch64::operand::{Gpr, immediate, modified};
use crate::translate::asm::emitter::{Emitter, ones};
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::{Decoded, Problem};

/// None if it is none of these instructions.
pub(super) fn compute(e: &mut Emitter, it: &Instruction) -> Decoded<Option<Halves>> {
    let (name, dst) = (it.name, it.dst);
    Ok(Some(match name {
        "movi" => constant(e, it)?,
        "mvni" => constant(e, it).map(|value| lanes::invert(e, value))?,
        "fmov" if let Some(number) = it.text(0)?.strip_prefix('#') => {
            let number: f64 = number.parse().or(Err(Problem::Expected("a number")))?;
            let bits = match dst.lane {
                Width::U64 => number.to_bits(),
                Width::U32 => (number as f32).to_bits().into(),
                _ => return Err(Problem::Unknown),
            };
            lanes::splat(e, Const(bits), dst.lane)
        }
        "mov" if let Ok(source @ Vector { shape: Shape::Lanes(_), .. }) = it.vector(0) => source.value(),
        "fmov" | "mov" | "ins" | "dup" => {
            let lane = match it.vector(0) {
                Ok(source) => source.element(e),
                Err(_) => Gpr::parse(it.text(0)?)?.value(),
            };
            if dst.count() > 1 { lanes::splat(e, lane, dst.lane) } else { [lane, Const(0)] }
        }
        "not" | "mvn" => lanes::invert(e, it.vector(0)?.value()),
        "and" | "orr" | "eor" | "bic" | "orn" => logic(e, it)?,
        "bsl" => lanes::blend(e, dst.value(), it.vector(0)?.value(), it.vector(1)?.value()),
        "bit" => lanes::blend(e, it.vector(1)?.value(), it.vector(0)?.value(), dst.value()),
        "bif" => lanes::blend(e, it.vector(1)?.value(), dst.value(), it.vector(0)?.value()),
        "tbl" | "tbx" => look_up(e, it)?,
        "rev16" | "rev32" | "rev64" => {
            let within = if name == "rev16" {
                16
            } else if name == "rev32" {
                32
            } else {
                64
            };
            let last = (within / dst.lane.bits()).saturating_sub(1);
            lanes::permute(e, &it.vector(0)?.value(), dst.lane, |index| index ^ last)
        }
        "zip1" | "zip2" | "uzp1" | "uzp2" | "trn1" | "trn2" | "ext" => {
            let table = [it.vector(0)?.halves(), it.vector(1)?.halves()].concat();
            let start = if name == "ext" { immediate(it.text(2)?)? as u32 % 16 } else { 0 };
            let (count, second) = (dst.count(), u32::from(name.ends_with('2')));
            lanes::permute(e, &table, dst.lane, |index| match &name[..3] {
                "zip" => index % 2 * count + second * count / 2 + index / 2,
                "uzp" => 2 * index + second,
                "trn" => index % 2 * count + (index & !1) + second,
                _ => start + index,
            })
        }
        _ => return Ok(None),
    }))
}

/// A constant in every lane. `msl` shifts ones in.
fn constant(e: &mut Emitter, it: &Instruction) -> Decoded<Halves> {
    let (text, lane) = (it.text(0)?, it.dst.lane);
    let value: Operand = match it.sources.get(1).and_then(|shift| shift.strip_prefix("msl")) {
        Some(by) => {
            let by = immediate(by.trim_ascii())? as u32 % 32;
            Const(immediate(text)? << by | ones(by))
        }
        None => modified(e, text, &it.sources[1..], lane)?,
    };
    Ok(lanes::splat(e, value, lane))
}

fn logic(e: &mut Emitter, it: &Instruction) -> Decoded<Halves> {
    let (a, b) = match it.vector(0) {
        Ok(a) => (a.value(), it.vector(1)?.value()),
        Err(_) => (it.dst.value(), constant(e, it)?),
    };
    let b = if matches!(it.name, "bic" | "orn") { lanes::invert(e, b) } else { b };
    Ok(match it.name {
        "orr" if a == b => a,
        "orr" | "orn" => lanes::bitwise(e, BinOp::Or, a, b),
        "eor" => lanes::bitwise(e, BinOp::Xor, a, b),
        _ => lanes::bitwise(e, BinOp::And, a, b),
    })
}

/// An index past the table gives 0, or for `tbx` leaves the byte as it was.
fn look_up(e: &mut Emitter, it: &Instruction) -> Decoded<Halves> {
    let tables = Vector::list(it.text(0)?).ok_or(Problem::Expected("a list of vector registers"))?;
    let (indices, mut found) = (it.vector(1)?.value(), lanes::ZEROS);
    for (start, table) in (0..).step_by(16).zip(&tables) {
        let start = lanes::splat(e, Const(start), Width::U8);
        let within = lanes::zip(e, LaneOp::Sub, Width::U8, false, indices, start);
        let bytes = lanes::look_up(e, table.value(), within);
        found = lanes::bitwise(e, BinOp::Or, found, bytes);
    }
    if it.name == "tbl" {
        return Ok(found);
    }
    let end = lanes::splat(e, Const(16 * tables.len() as u64), Width::U8);
    let inside = lanes::zip(e, LaneOp::Gt, Width::U8, false, end, indices);
    Ok(lanes::blend(e, inside, found, it.dst.value()))
}
