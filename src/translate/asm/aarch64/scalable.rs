//! The few SVE instructions that compilers mix with NEON: constants, and arithmetic without a predicate. Only the low
//! 128 bits of a `z` register are kept. They do not depend on the vector's length, and nothing decoded reads the rest.

use super::operand::{immediate, modified, register_or_immediate};
use crate::program::Operand::Const;
use crate::program::{BinOp, LaneOp, Reg, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::text::{Line, Lower, numbered};
use crate::translate::asm::{Decoded, Problem};

const OTHER: Problem = Problem::NotModelled("little of SVE is, so add `+nosve` to -march or -mcpu");

/// False unless an operand is one of SVE's registers.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let is_scalable = |text: &&str| {
        matches!(text.trim_start_matches(['{', ' ']).as_bytes(), [b'z' | b'p', b'0'..=b'9', ..])
    };
    if !line.operands.iter().any(is_scalable) {
        return Ok(false);
    }
    let ([dst], sources) = line.at_least()?;
    let (dst, lane) = register(dst).ok_or(OTHER)?;
    let value = compute(e, name, lane, sources).or(Err(OTHER))?;
    lanes::set(e, dst, value);
    Ok(true)
}

/// `z0.d`
fn register(text: &str) -> Option<([Reg; 2], Width)> {
    let text = Lower::of(text);
    let (name, size) = text.as_str().strip_prefix('z')?.split_once('.')?;
    let power = ["b", "h", "s", "d"].iter().position(|known| *known == size)?;
    Some((lanes::register(numbered(name, 0, 32)?), Width::from_bytes(1 << power)?))
}

/// A register, or a general register or a constant in every lane.
fn source(e: &mut Emitter, lane: Width, text: &str, shift: &[&str]) -> Decoded<Halves> {
    match register(text) {
        Some((halves, own)) if own == lane && shift.is_empty() => Ok(halves.map(Into::into)),
        _ => modified(e, text, shift, Width::U64).map(|value| lanes::splat(e, value, lane)),
    }
}

fn compute(e: &mut Emitter, name: &str, lane: Width, sources: &[&str]) -> Decoded<Halves> {
    let (a, b, shift) = match (name, sources) {
        ("mov" | "dup" | "dupm", [text, shift @ ..]) => return source(e, lane, text, shift),
        ("index", [first, step]) => {
            let [first, step] = [register_or_immediate(first)?, register_or_immediate(step)?]
                .map(|it| lanes::splat(e, it, lane));
            let numbers = lanes::build(e, lane, lanes::count(lane), |_, index| Const(index.into()));
            let steps = lanes::zip(e, LaneOp::Mul, lane, false, numbers, step);
            return Ok(lanes::zip(e, LaneOp::Add, lane, false, first, steps));
        }
        ("lsl" | "lsr" | "asr", [a, by]) => {
            let (op, a) = (
                if name == "lsl" { LaneOp::ShiftLeft } else { LaneOp::ShiftRight },
                source(e, lane, a, &[])?,
            );
            return Ok(lanes::shift(e, op, lane, name == "asr", a, immediate(by)?));
        }
        (_, [a, b, shift @ ..]) => (a, b, shift),
        _ => return Err(OTHER),
    };
    let (a, b) = (source(e, lane, a, &[])?, source(e, lane, b, shift)?);
    let op = match name {
        "and" => return Ok(lanes::bitwise(e, BinOp::And, a, b)),
        "orr" => return Ok(lanes::bitwise(e, BinOp::Or, a, b)),
        "eor" => return Ok(lanes::bitwise(e, BinOp::Xor, a, b)),
        "add" => LaneOp::Add,
        "sub" => LaneOp::Sub,
        "mul" => LaneOp::Mul,
        "smin" | "umin" => LaneOp::Min,
        "smax" | "umax" => LaneOp::Max,
        _ => return Err(OTHER),
    };
    Ok(lanes::zip(e, op, lane, matches!(name, "smin" | "smax"), a, b))
}
