//! A64's moves, sums, logic, products and conditional selects.

use super::operand::{Gpr, condition, literal_flags, modified, read, register_or_immediate};
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Operand, Width};
use crate::translate::asm::Decoded;
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::{CARRY, Flags};
use crate::translate::asm::text::Line;

/// False if `name` is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    match name {
        "mov" | "movz" | "movn" | "mvn" | "movk" | "adr" | "adrp" => move_value(e, name, line)?,
        "csel" | "csinc" | "csinv" | "csneg" | "cset" | "csetm" | "cinc" | "cinv" | "cneg" => {
            select(e, name, line)?
        }
        "ccmp" | "ccmn" => compare_if(e, name, line)?,
        "mul" | "madd" | "mneg" | "msub" => multiply(e, name, line, None)?,
        "smull" | "smaddl" | "smnegl" | "smsubl" | "umull" | "umaddl" | "umnegl" | "umsubl" => {
            multiply(e, &name[1..name.len() - 1], line, Some(name.starts_with('s')))?;
        }
        "umulh" => extended(e, line, BinOp::MulHigh, false)?,
        "smulh" => extended(e, line, BinOp::SignedMulHigh, true)?,
        "udiv" => extended(e, line, BinOp::Div, false)?,
        "sdiv" => extended(e, line, BinOp::SignedDiv, true)?,
        "abs" | "cnt" | "ctz" | "smax" | "smin" | "umax" | "umin" => short_sequence(e, name, line)?,
        _ => return sum_or_logic(e, name, line),
    }
    Ok(true)
}

fn move_value(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let ([dst, source], modifier) = line.at_least()?;
    let dst = Gpr::parse(dst)?;
    let value = match name {
        "adr" => Const(e.relative(source)?),
        "adrp" => Const(e.absolute(source)?),
        _ => modified(e, source, modifier, dst.width)?,
    };
    let value = match name {
        "movn" | "mvn" => e.invert(value),
        "movk" => {
            let field = modified(e, "0xffff", modifier, dst.width)?;
            let others = e.invert(field);
            let kept = e.binary(BinOp::And, dst.value(), others);
            e.binary(BinOp::Or, kept, value)
        }
        _ => value,
    };
    dst.write(e, value);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Alu {
    Add,
    Sub,
    AddCarry,
    SubCarry,
    Logic(BinOp),
    /// With the second operand inverted.
    Inverted(BinOp),
}

impl Alu {
    fn named(name: &str) -> Option<Alu> {
        Some(match name {
            "add" | "cmn" => Alu::Add,
            "sub" | "cmp" | "neg" => Alu::Sub,
            "adc" => Alu::AddCarry,
            "sbc" | "ngc" => Alu::SubCarry,
            "and" | "tst" => Alu::Logic(BinOp::And),
            "orr" => Alu::Logic(BinOp::Or),
            "eor" => Alu::Logic(BinOp::Xor),
            "bic" => Alu::Inverted(BinOp::And),
            "orn" => Alu::Inverted(BinOp::Or),
            "eon" => Alu::Inverted(BinOp::Xor),
            _ => return None,
        })
    }

    /// The result, and the flags if they are wanted.
    fn apply(
        self,
        e: &mut Emitter,
        a: Operand,
        b: Operand,
        flags: Option<Width>,
    ) -> (Operand, Option<Flags>) {
        let b = if matches!(self, Alu::Inverted(_) | Alu::SubCarry) { e.invert(b) } else { b };
        let result = match self {
            Alu::Add => e.binary(BinOp::Add, a, b),
            Alu::Sub => e.binary(BinOp::Sub, a, b),
            Alu::AddCarry | Alu::SubCarry => {
                let (sum, carry) = (e.binary(BinOp::Add, a, b), e.is_zero(CARRY.into()));
                e.binary(BinOp::Add, sum, carry)
            }
            Alu::Logic(op) | Alu::Inverted(op) => e.binary(op, a, b),
        };
        let flags = flags.map(|width| match self {
            Alu::Sub => Flags::of_difference(e, a, b, width),
            Alu::Logic(_) | Alu::Inverted(_) => Flags::of_result(e, result, width).with_carry_inverted(e),
            Alu::Add => Flags::of_sum(e, a, b, result, width).with_carry_inverted(e),
            _ => Flags::of_carried_sum(e, a, b, result, width).with_carry_inverted(e),
        });
        (result, flags)
    }
}

fn sum_or_logic(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let stem = name.strip_suffix('s').unwrap_or(name);
    let Some(alu) = Alu::named(stem) else { return Ok(false) };
    let ([first, second], rest) = line.at_least()?;
    let first = Gpr::parse(first)?;
    let compares = matches!(stem, "cmp" | "cmn" | "tst");
    let (dst, a, b, modifier) = match stem {
        _ if compares => (Gpr::zero(first.width), first.value(), second, rest),
        "neg" | "ngc" => (first, Const(0), second, rest),
        _ => {
            let ([_, _, third], rest) = line.at_least()?;
            (first, read(second)?, third, rest)
        }
    };
    let b = modified(e, b, modifier, dst.width)?;
    let (result, flags) = alu.apply(e, a, b, (compares || stem != name).then_some(dst.width));
    if let Some(flags) = flags {
        flags.set(e);
    }
    dst.write(e, result);
    Ok(true)
}

fn compare_if(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let [a, b, otherwise, code] = line.exactly()?;
    let (a, otherwise) = (Gpr::parse(a)?, literal_flags(otherwise)?);
    let holds = condition(code)?.value(e);
    let alu = if name == "ccmp" { Alu::Sub } else { Alu::Add };
    if let (_, Some(compared)) = alu.apply(e, a.value(), register_or_immediate(b)?, Some(a.width)) {
        compared.if_else(e, holds, otherwise).set(e);
    }
    Ok(())
}

fn select(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let [dst, then, otherwise, code] = match name {
        "cset" | "csetm" => line.exactly().map(|[dst, code]| [dst, "xzr", "xzr", code])?,
        "cinc" | "cinv" | "cneg" => line.exactly().map(|[dst, source, code]| [dst, source, source, code])?,
        _ => line.exactly()?,
    };
    let mut code = condition(code)?;
    // The short forms change their operand when the condition holds.
    code.negated ^= line.operands.len() < 4;
    let otherwise = read(otherwise)?;
    let otherwise = match name {
        "csinc" | "cinc" | "cset" => e.with(BinOp::Add, otherwise, 1),
        "csinv" | "cinv" | "csetm" => e.invert(otherwise),
        "csneg" | "cneg" => e.binary(BinOp::Sub, Const(0), otherwise),
        _ => otherwise,
    };
    let holds = code.value(e);
    let value = e.select(holds, read(then)?, otherwise);
    Gpr::parse(dst)?.write(e, value);
    Ok(())
}

/// `long` is whether the factors are signed, for the forms that widen words.
fn multiply(e: &mut Emitter, name: &str, line: &Line, long: Option<bool>) -> Decoded<()> {
    let [dst, a, b, addend] = match name {
        "madd" | "msub" => line.exactly()?,
        _ => line.exactly().map(|[dst, a, b]| [dst, a, b, "xzr"])?,
    };
    let [a, b] =
        [read(a)?, read(b)?].map(|factor| long.map_or(factor, |signed| e.extend(factor, Width::U32, signed)));
    let product = e.binary(BinOp::Mul, a, b);
    let op = if matches!(name, "msub" | "mneg") { BinOp::Sub } else { BinOp::Add };
    let value = e.binary(op, read(addend)?, product);
    Gpr::parse(dst)?.write(e, value);
    Ok(())
}

/// An operation whose result depends on the operands' upper bits.
fn extended(e: &mut Emitter, line: &Line, op: BinOp, signed: bool) -> Decoded<()> {
    let [dst, a, b] = line.exactly()?;
    let dst = Gpr::parse(dst)?;
    let [a, b] = [read(a)?, read(b)?].map(|operand| e.extend(operand, dst.width, signed));
    let value = e.binary(op, a, b);
    dst.write(e, value);
    Ok(())
}

/// Armv8.9's common short sequences. Unlike a select's, the result depends on all the operands.
fn short_sequence(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let (op, [dst, a, b]) = match name {
        "smax" | "umax" => (LaneOp::Max, line.exactly()?),
        "smin" | "umin" => (LaneOp::Min, line.exactly()?),
        _ => {
            let op = match name {
                "abs" => LaneOp::Distance,
                "cnt" => LaneOp::CountOnes,
                _ => LaneOp::TrailingZeros,
            };
            (op, line.exactly().map(|[dst, a]| [dst, a, "xzr"])?)
        }
    };
    let dst = Gpr::parse(dst)?;
    let op = BinOp::Lanes { op, lane: dst.width, signed: name.starts_with(['s', 'a']) };
    let value = e.binary(op, read(a)?, register_or_immediate(b)?);
    dst.write(e, value);
    Ok(())
}
