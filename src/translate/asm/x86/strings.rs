//! x86's string instructions. They go upwards, since `std` is not modelled.
//!
//! One with a `rep` prefix is two steps. The first, at its own address, goes on to the second unless the count
//! is 0. The second, one byte further, does one element and branches to itself.

use super::operand::{Place, RAX, RCX, RDI, RSI, register};
use super::size;
use crate::program::Operand::Const;
use crate::program::{BinOp, Operand, Reg};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::{Flags, ZERO};
use crate::translate::asm::text::{Line, Repeat};
use crate::translate::asm::{Decoded, Flow, Problem, Target};

pub(super) fn is_string(line: &Line) -> bool {
    line.operands.iter().any(|text| matches!(*text, "%es:(%rdi)" | "%ds:(%rsi)"))
}

pub(super) fn decode<'t>(e: &mut Emitter, line: &Line) -> Decoded<Flow<'t>> {
    if line.repeat.is_none() {
        return element(e, line).map(|_| Flow::Next);
    }
    Ok(Flow::Branch { condition: RCX.into(), target: Target::Address(e.position()?.0.wrapping_add(1)) })
}

/// The second step.
pub(in crate::translate::asm) fn turn<'t>(e: &mut Emitter, line: &Line) -> Decoded<Flow<'t>> {
    let repeat = line.repeat.filter(|_| is_string(line)).ok_or(Problem::Unknown)?;
    let compared = element(e, line)?;
    step(e, RCX, u64::MAX);
    let condition = if compared {
        let (more, same) = (e.with(BinOp::Ne, RCX.into(), 0), Operand::from(ZERO));
        let goes_on = if repeat == Repeat::WhileEqual { same } else { e.is_zero(same) };
        e.binary(BinOp::And, more, goes_on)
    } else {
        RCX.into()
    };
    Ok(Flow::Branch { condition, target: Target::Address(e.position()?.0) })
}

fn step(e: &mut Emitter, reg: Reg, by: u64) {
    let moved = e.binary(BinOp::Add, reg.into(), Const(by));
    e.set_last(reg, moved);
}

/// Says whether it was a comparison.
fn element(e: &mut Emitter, line: &Line) -> Decoded<bool> {
    let (name, suffix) = line.mnemonic.as_str().split_at_checked(4).ok_or(Problem::Unknown)?;
    let named = line.operands.iter().find_map(|text| register(text)).map(|(_, width)| width);
    let width = size(suffix).or(named).ok_or(Problem::Unknown)?;
    let [source, dst] = [RSI, RDI].map(|reg| Place::Memory { base: reg.into(), offset: 0 });
    let accumulator = Place::Register(RAX, width);
    let (from, to, moved) = match name {
        "movs" | "cmps" => (source, dst, &[RSI, RDI][..]),
        "stos" | "scas" => (accumulator, dst, &[RDI][..]),
        "lods" => (source, accumulator, &[RSI][..]),
        _ => return Err(Problem::Unknown),
    };
    let (value, compares) = (from.read(e, width)?, matches!(name, "cmps" | "scas"));
    if compares {
        let other = to.read(e, width)?;
        Flags::of_difference(e, value, other, width).set(e);
    } else {
        to.write(e, value, width)?;
    }
    moved.iter().for_each(|&reg| step(e, reg, width.bytes()));
    Ok(compares)
}
