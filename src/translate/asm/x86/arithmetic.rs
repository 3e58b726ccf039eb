//! x86's sums, logic, products and quotients.

use super::atomic::update;
use super::operand::{Operands, Place, RAX, RDX};
use crate::program::Operand::Const;
use crate::program::{BinOp, Fault, Op, Operand, RmwOp, TernOp, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::{CARRY, Flags};
use crate::translate::asm::{Decoded, Problem};

pub(super) fn sum_or_logic(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let width = operands.width();
    // The idioms for 0 and for the carry's mask do not depend on the register.
    let clears = matches!(operands.places[..], [a, b] if a == b) && matches!(name, "xor" | "sub" | "sbb");
    let (dst, b) = match name {
        "inc" | "dec" => (operands.exactly::<1>()?[0], Const(1)),
        "not" | "neg" => (operands.exactly::<1>()?[0], Const(u64::MAX)),
        _ => match operands.exactly()? {
            [dst, _] if clears => (dst, Const(0)),
            [dst, source] => (dst, source.read(e, width)?),
        },
    };
    let (op, binary) = match name {
        "add" | "inc" | "adc" => (RmwOp::Add, BinOp::Add),
        "sub" | "dec" | "sbb" | "cmp" | "neg" => (RmwOp::Sub, BinOp::Sub),
        "and" | "test" => (RmwOp::And, BinOp::And),
        "or" => (RmwOp::Or, BinOp::Or),
        _ => (RmwOp::Xor, BinOp::Xor),
    };
    let operand = if matches!(name, "adc" | "sbb") { e.binary(BinOp::Add, b, CARRY.into()) } else { b };
    let (old, atomic) = update(e, dst, operands.locked.then_some((op, operand)), width)?;
    let old = if clears { Const(0) } else { old };
    let (a, b, operand) = if name == "neg" { (Const(0), old, old) } else { (old, b, operand) };
    let result = if name == "test" && a == b { a } else { e.binary(binary, a, operand) };
    if name != "not" {
        flags(e, name, a, b, result, width).set(e);
    }
    if atomic || matches!(name, "cmp" | "test") { Ok(()) } else { dst.write(e, result, width) }
}

fn flags(e: &mut Emitter, name: &str, a: Operand, b: Operand, result: Operand, width: Width) -> Flags {
    match name {
        "add" => Flags::of_sum(e, a, b, result, width),
        "adc" => Flags::of_carried_sum(e, a, b, result, width),
        "sub" | "cmp" | "neg" => Flags::of_difference(e, a, b, width),
        "inc" => Flags { carry: CARRY.into(), ..Flags::of_sum(e, a, b, result, width) },
        "dec" => Flags { carry: CARRY.into(), ..Flags::of_difference(e, a, b, width) },
        "sbb" => {
            let inverse = e.invert(b);
            Flags::of_carried_sum(e, a, inverse, result, width).with_carry_inverted(e)
        }
        _ => Flags { carry: Const(0), ..Flags::of_result(e, result, width) },
    }
}

/// Where the upper half of a product or of a dividend is.
fn upper_half(width: Width) -> Place {
    if width == Width::U8 { Place::SecondByte(RAX) } else { Place::Register(RDX, width) }
}

pub(super) fn multiply(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let (width, signed) = (operands.width(), name == "imul");
    let accumulator = Place::Register(RAX, width);
    let (dst, a, b) = match operands.places[..] {
        [b] => (accumulator, accumulator, b),
        [dst, b] => (dst, dst, b),
        [dst, a, b] => (dst, a, b),
        _ => return Err(Problem::operands(2)),
    };
    let (a, b) = (a.read(e, width)?, b.read(e, width)?);
    let (a, b) = (e.extend(a, width, signed), e.extend(b, width, signed));
    let low = e.binary(BinOp::Mul, a, b);
    let high = match width {
        Width::U64 => e.binary(if signed { BinOp::SignedMulHigh } else { BinOp::MulHigh }, a, b),
        _ => e.with(if signed { BinOp::SignedShr } else { BinOp::Shr }, low, width.bits().into()),
    };
    let fitting = if signed { sign_mask(e, low, width) } else { Const(0) };
    let overflow = e.binary(BinOp::Ne, high, fitting);
    Flags::of_result(e, low, width).with(e, overflow, overflow).set(e);
    if operands.places.len() == 1 {
        upper_half(width).write(e, high, width)?;
    }
    dst.write(e, low, width)
}

fn sign_mask(e: &mut Emitter, value: Operand, width: Width) -> Operand {
    e.shift(BinOp::SignedShr, value, Const(63), width)
}

/// `mulx`, which sets no flag.
pub(super) fn multiply_quietly(e: &mut Emitter, _: &str, operands: &Operands) -> Decoded<()> {
    let ([upper, lower, factor], width) = (operands.exactly()?, operands.width());
    let factor = factor.read(e, width)?;
    let (a, b) = (e.cut(RDX.into(), width), e.cut(factor, width));
    let low = e.binary(BinOp::Mul, a, b);
    let high = if width == Width::U64 { e.binary(BinOp::MulHigh, a, b) } else { e.with(BinOp::Shr, low, 32) };
    lower.write(e, low, width)?;
    upper.write(e, high, width)
}

/// A quotient that does not fit raises the same exception as dividing by zero.
pub(super) fn divide(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let ([divisor], width, signed) = (operands.exactly()?, operands.width(), name == "idiv");
    let divisor = divisor.read(e, width).map(|divisor| e.extend(divisor, width, signed))?;
    let upper = upper_half(width).read(e, width).map(|upper| e.extend(upper, width, signed))?;
    let (quotient, fits) = if width == Width::U64 {
        let operands = [upper, RAX.into(), divisor];
        (e.ternary(TernOp::WideDiv { signed }, operands), e.ternary(TernOp::WideDivFits { signed }, operands))
    } else {
        let (upper, lower) = (e.with(BinOp::Shl, upper, width.bits().into()), e.cut(RAX.into(), width));
        let dividend = e.binary(BinOp::Or, upper, lower);
        let quotient = e.binary(if signed { BinOp::SignedDiv } else { BinOp::Div }, dividend, divisor);
        let kept = e.extend(quotient, width, signed);
        (quotient, e.binary(BinOp::Eq, kept, quotient))
    };
    e.push(Op::Check { condition: divisor, fault: Fault::DivisionByZero });
    e.push(Op::Check { condition: fits, fault: Fault::Assertion });
    let product = e.binary(BinOp::Mul, quotient, divisor);
    let remainder = e.binary(BinOp::Sub, RAX.into(), product);
    upper_half(width).write(e, remainder, width)?;
    Place::Register(RAX, width).write(e, quotient, width)
}
