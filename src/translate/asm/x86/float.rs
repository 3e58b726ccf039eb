//! SSE's floating-point arithmetic, comparisons and conversions.

use super::operand::Place;
use super::vector::whole;
use crate::program::Operand::Const;
use crate::program::Width::{U32, U64};
use crate::program::{BinOp, FloatOp, Operand, Relations, Rounding, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::Flags;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::{Decoded, Problem};

const FROM_INTEGER: FloatOp = FloatOp::FromInteger { signed: true, rounding: Rounding::Nearest };

/// A name without its `ss`, `sd`, `ps` or `pd`, the size of a number, and whether there is only one.
fn shape(name: &str) -> Option<(&str, Width, bool)> {
    let [.., count @ (b's' | b'p'), size @ (b's' | b'd')] = name.as_bytes() else { return None };
    Some((&name[..name.len() - 2], if *size == b's' { U32 } else { U64 }, *count == b's'))
}

fn to_integer(name: &str, to: Width) -> FloatOp {
    let rounding = if name.starts_with("cvtt") { Rounding::Zero } else { Rounding::Nearest };
    FloatOp::ToInteger { to, signed: true, rounding }
}

/// The instructions that write no vector register. False if `name` is none of them.
pub(super) fn leave(e: &mut Emitter, name: &str, dst: Place, source: Place) -> Decoded<bool> {
    if let Some(("comi" | "ucomi", width, true)) = shape(name) {
        let (a, b) = (dst.read(e, width)?, source.read(e, width)?);
        let mut is = |relations: Relations| e.float(FloatOp::Is(relations), width, a, b);
        let [zero, carry] = [Relations::EQUAL, Relations::LESS].map(|it| is(it.or(Relations::UNORDERED)));
        // A result of 0 has the parity that says "unordered".
        Flags { result: is(Relations::UNORDERED.others()), zero, carry, less: Const(0) }.set(e);
    } else if let Some(("cvt" | "cvtt", width, true)) = name.strip_suffix("2si").and_then(shape) {
        let (to, value) = (dst.width().ok_or(Problem::Expected("a register"))?, source.read(e, width)?);
        let value = e.float(to_integer(name, to), width, value, Const(0));
        dst.write(e, value, to)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// The new value of a vector register, if `name` is one of these instructions.
pub(super) fn compute(
    e: &mut Emitter,
    name: &str,
    a: Halves,
    second: Place,
    control: u32,
) -> Decoded<Option<Halves>> {
    if name.starts_with("cvt") {
        return convert(e, name, a, second).map(Some);
    }
    let Some((stem, width, scalar)) = shape(name) else { return Ok(None) };
    let Some(op) = operation(stem, control) else { return Ok(None) };
    let apply = |e: &mut Emitter, a, b| match op {
        FloatOp::Sqrt | FloatOp::Round(_) => e.float(op, width, b, Const(0)),
        FloatOp::Is(_) => {
            let holds = e.float(op, width, a, b);
            e.binary(BinOp::Sub, Const(0), holds)
        }
        _ => e.float(op, width, a, b),
    };
    if scalar {
        let value = second.read(e, width).map(|b| apply(e, a[0], b))?;
        return Ok(Some(lanes::put(e, a, width, 0, value)));
    }
    let b = whole(e, second)?;
    Ok(Some(lanes::build(e, width, lanes::count(width), |e, index| {
        let [a, b] = [a, b].map(|vector| lanes::get(e, vector, width, index));
        apply(e, a, b)
    })))
}

fn operation(stem: &str, control: u32) -> Option<FloatOp> {
    let (less, equal) = (Relations::LESS, Relations::EQUAL);
    Some(match stem {
        "add" => FloatOp::Add,
        "sub" => FloatOp::Sub,
        "mul" => FloatOp::Mul,
        "div" => FloatOp::Div,
        "min" => FloatOp::Min,
        "max" => FloatOp::Max,
        "sqrt" => FloatOp::Sqrt,
        "round" if control & 4 != 0 => FloatOp::Round(Rounding::Nearest),
        "round" => FloatOp::Round(
            [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::Zero][control as usize % 4],
        ),
        "cmpeq" => FloatOp::Is(equal),
        "cmpneq" => FloatOp::Is(equal.others()),
        "cmplt" => FloatOp::Is(less),
        "cmpnlt" => FloatOp::Is(less.others()),
        "cmple" => FloatOp::Is(less.or(equal)),
        "cmpnle" => FloatOp::Is(less.or(equal).others()),
        "cmpunord" => FloatOp::Is(Relations::UNORDERED),
        "cmpord" => FloatOp::Is(Relations::UNORDERED.others()),
        _ => return None,
    })
}

fn convert(e: &mut Emitter, name: &str, a: Halves, source: Place) -> Decoded<Halves> {
    let (op, from, to, count) = match name {
        "cvtsi2ss" | "cvtsi2ssl" => (FROM_INTEGER, source.width().unwrap_or(U32), U32, 1),
        "cvtsi2sd" | "cvtsi2sdl" => (FROM_INTEGER, source.width().unwrap_or(U32), U64, 1),
        "cvtsi2ssq" => (FROM_INTEGER, U64, U32, 1),
        "cvtsi2sdq" => (FROM_INTEGER, U64, U64, 1),
        "cvtdq2ps" => (FROM_INTEGER, U32, U32, 4),
        "cvtdq2pd" => (FROM_INTEGER, U32, U64, 2),
        "cvtss2sd" => (FloatOp::Resize, U32, U64, 1),
        "cvtsd2ss" => (FloatOp::Resize, U64, U32, 1),
        "cvtps2pd" => (FloatOp::Resize, U32, U64, 2),
        "cvtpd2ps" => (FloatOp::Resize, U64, U32, 2),
        "cvtps2dq" | "cvttps2dq" => (to_integer(name, U32), U32, U32, 4),
        "cvtpd2dq" | "cvttpd2dq" => (to_integer(name, U32), U64, U32, 2),
        _ => return Err(Problem::Unknown),
    };
    let apply = |e: &mut Emitter, value: Operand| {
        let value = if op == FROM_INTEGER { e.sign_extend(value, from) } else { value };
        e.float(op, if matches!(op, FloatOp::ToInteger { .. }) { from } else { to }, value, Const(0))
    };
    let b = match Width::from_bytes(from.bytes() * u64::from(count)) {
        Some(size) => [source.read(e, size)?, Const(0)],
        None => whole(e, source)?,
    };
    if count == 1 {
        let value = apply(e, b[0]);
        return Ok(lanes::put(e, a, to, 0, value));
    }
    Ok(lanes::build(e, to, count, |e, index| {
        let value = lanes::get(e, b, from, index);
        apply(e, value)
    }))
}
