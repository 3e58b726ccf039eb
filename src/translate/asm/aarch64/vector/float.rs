//! Floating-point arithmetic, comparisons and conversions, on one number or on each lane.

use super::Instruction;
use super::integer::pairs;
use super::register::Vector;
use crate::program::Operand::Const;
use crate::program::Width::{U32, U64};
use crate::program::{BinOp, FloatOp, Operand, Relations, Rounding, Width};
use crate::translate::asm::aarch64::operand::{Gpr, condition, immediate, literal_flags};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::Flags;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::{Decoded, Problem};

fn precision(vector: Vector) -> Decoded<Width> {
    Some(vector.lane).filter(|&lane| lane >= U32).ok_or(Problem::NotModelled("it has half precision"))
}

fn rounding(letter: &str) -> Option<Rounding> {
    Some(match letter {
        "n" | "i" | "x" => Rounding::Nearest,
        "a" => Rounding::Away,
        "m" => Rounding::Down,
        "p" => Rounding::Up,
        "z" => Rounding::Zero,
        _ => return None,
    })
}

fn operation(name: &str) -> Option<FloatOp> {
    let (less, equal, greater) = (Relations::LESS, Relations::EQUAL, Relations::GREATER);
    Some(match name {
        "fadd" => FloatOp::Add,
        "fsub" | "fabd" => FloatOp::Sub,
        "fmul" | "fnmul" => FloatOp::Mul,
        "fdiv" => FloatOp::Div,
        "fmin" => FloatOp::Min,
        "fmax" => FloatOp::Max,
        "fminnm" => FloatOp::MinNumber,
        "fmaxnm" => FloatOp::MaxNumber,
        "fsqrt" => FloatOp::Sqrt,
        "fcmeq" => FloatOp::Is(equal),
        "fcmlt" => FloatOp::Is(less),
        "fcmle" => FloatOp::Is(less.or(equal)),
        "fcmgt" | "facgt" => FloatOp::Is(greater),
        "fcmge" | "facge" => FloatOp::Is(greater.or(equal)),
        _ => FloatOp::Round(rounding(name.strip_prefix("frint")?)?),
    })
}

/// `fcvtzs` and its kin.
fn to_integer(name: &str, to: Width) -> Option<FloatOp> {
    let (mode, sign @ ("s" | "u")) = name.strip_prefix("fcvt")?.split_at_checked(1)? else { return None };
    Some(FloatOp::ToInteger { to, signed: sign == "s", rounding: rounding(mode)? })
}

/// Multiplies or divides by 2 to the power in `point`, which a fixed-point conversion ends with.
fn scaled(e: &mut Emitter, op: FloatOp, width: Width, value: Operand, point: Option<u64>) -> Operand {
    let Some(point) = point else { return value };
    let factor = 2_f64.powi(point.min(64) as i32);
    e.float(
        op,
        width,
        value,
        Const(if width == U64 { factor.to_bits() } else { (factor as f32).to_bits().into() }),
    )
}

fn point(operands: &[&str]) -> Decoded<Option<u64>> {
    operands.first().map(|text| immediate(text)).transpose()
}

pub(super) fn to_general(
    e: &mut Emitter,
    name: &str,
    to: Width,
    source: Vector,
    rest: &[&str],
) -> Decoded<Operand> {
    let (op, width) = (to_integer(name, to).ok_or(Problem::Unknown)?, precision(source)?);
    let value = scaled(e, FloatOp::Mul, width, source.value()[0], point(rest)?);
    Ok(e.float(op, width, value, Const(0)))
}

pub(super) fn compare(e: &mut Emitter, it: &Instruction) -> Decoded<()> {
    let (width, a, b) = (precision(it.dst)?, it.dst.value()[0], it.value(e, 0)?[0]);
    let relations = [Relations::EQUAL, Relations::LESS, Relations::LESS.or(Relations::UNORDERED)];
    let [zero, carry, less] = relations.map(|relations| e.float(FloatOp::Is(relations), width, a, b));
    let mut flags = Flags { result: e.binary(BinOp::Sub, Const(0), carry), zero, carry, less };
    if it.name.starts_with("fcc") {
        let holds = condition(it.text(2)?)?.value(e);
        flags = flags.if_else(e, holds, literal_flags(it.text(1)?)?);
    }
    flags.set(e);
    Ok(())
}

/// Makes each lane of the result from the same lanes of `sources`.
fn each<const N: usize>(
    e: &mut Emitter,
    dst: Vector,
    sources: [Halves; N],
    make: impl Fn(&mut Emitter, [Operand; N]) -> Operand,
) -> Halves {
    if dst.count() == 1 {
        return [make(e, sources.map(|source| source[0])), Const(0)];
    }
    lanes::build(e, dst.lane, dst.count(), |e, index| {
        let operands = sources.map(|source| lanes::get(e, source, dst.lane, index));
        make(e, operands)
    })
}

/// None if it is none of these instructions.
pub(super) fn compute(e: &mut Emitter, it: &Instruction) -> Decoded<Option<Halves>> {
    let (name, dst) = (it.name, it.dst);
    if !name.starts_with('f') && !name.ends_with("cvtf") {
        return Ok(None);
    }
    let width = precision(dst)?;
    let signs = lanes::splat(e, Const(1 << (width.bits() - 1)), width);
    let absolute = |e: &mut Emitter, vector| {
        let others = lanes::invert(e, signs);
        lanes::bitwise(e, BinOp::And, vector, others)
    };
    if name.ends_with("cvtf") {
        return from_integer(e, it).map(Some);
    }
    let a = it.value(e, 0)?;
    Ok(Some(match name {
        "fneg" => lanes::bitwise(e, BinOp::Xor, a, signs),
        "fabs" => absolute(e, a),
        "fcsel" => {
            let holds = condition(it.text(2)?)?.value(e);
            [e.select(holds, a[0], it.vector(1)?.value()[0]), Const(0)]
        }
        "fmadd" | "fmsub" | "fnmadd" | "fnmsub" | "fmla" | "fmls" => {
            let (b, c) =
                (it.value(e, 1)?, if name.starts_with("fml") { dst.value() } else { it.value(e, 2)? });
            let subtracts = matches!(name, "fmsub" | "fnmadd" | "fmls");
            each(e, dst, [a, b, c], |e, operands| {
                e.mul_add(width, operands, subtracts, name.starts_with("fn"))
            })
        }
        "fcvt" | "fcvtl" | "fcvtl2" | "fcvtn" | "fcvtn2" => resize(e, it)?,
        _ if let Some(op) = to_integer(name, width) => {
            let point = point(&it.sources[1..])?;
            each(e, dst, [a], |e, [a]| {
                let value = scaled(e, FloatOp::Mul, width, a, point);
                e.float(op, width, value, Const(0))
            })
        }
        _ if let Some(op) = operation(name) => {
            let b =
                if matches!(op, FloatOp::Sqrt | FloatOp::Round(_)) { lanes::ZEROS } else { it.value(e, 1)? };
            let sources = if name.starts_with("fac") { [a, b].map(|it| absolute(e, it)) } else { [a, b] };
            let value = each(e, dst, sources, |e, [a, b]| {
                let value = e.float(op, width, a, b);
                if matches!(op, FloatOp::Is(_)) { e.binary(BinOp::Sub, Const(0), value) } else { value }
            });
            match name {
                "fabd" => absolute(e, value),
                "fnmul" => lanes::bitwise(e, BinOp::Xor, value, signs),
                _ => value,
            }
        }
        _ if let Some(op) = name.strip_suffix('p').and_then(operation) => {
            let sources = pairs(e, it)?;
            each(e, dst, sources, |e, [a, b]| e.float(op, width, a, b))
        }
        _ if let Some(op) = name.strip_suffix('v').and_then(operation) => {
            let [w, x, y, z] = [0, 1, 2, 3].map(|index| lanes::get(e, a, width, index));
            let (low, high) = (e.float(op, width, w, x), e.float(op, width, y, z));
            [e.float(op, width, low, high), Const(0)]
        }
        _ => return Ok(None),
    }))
}

fn from_integer(e: &mut Emitter, it: &Instruction) -> Decoded<Halves> {
    let (signed, width) = (it.name.starts_with('s'), it.dst.lane);
    let (source, from) = match it.vector(0) {
        Ok(source) => (source.value(), source.lane),
        Err(_) => Gpr::parse(it.text(0)?).map(|source| ([source.value(), Const(0)], source.width))?,
    };
    let point = point(&it.sources[1..])?;
    Ok(each(e, it.dst, [source], |e, [whole]| {
        let whole = e.extend(whole, from, signed);
        let value =
            e.float(FloatOp::FromInteger { signed, rounding: Rounding::Nearest }, width, whole, Const(0));
        scaled(e, FloatOp::Div, width, value, point)
    }))
}

/// Between `float` and `double`. With a `2`, the floats are in the upper half of their register.
fn resize(e: &mut Emitter, it: &Instruction) -> Decoded<Halves> {
    let (source, to) = (it.vector(0)?, it.dst.lane);
    let (from, first) = (precision(source)?, if it.name == "fcvtl2" { 2 } else { 0 });
    let value = lanes::build(e, to, it.dst.count().min(2), |e, index| {
        let value = lanes::get(e, source.value(), from, first + index);
        e.float(FloatOp::Resize, to, value, Const(0))
    });
    Ok(if it.name == "fcvtn2" { [it.dst.value()[0], value[0]] } else { value })
}
