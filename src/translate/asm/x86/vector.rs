//! The SSE instructions with which compilers fill and copy integers. A 128-bit access is two of 64 bits.

use super::operand::{Operands, Place};
use crate::program::Operand::Const;
use crate::program::Width::{U8, U16, U32, U64};
use crate::program::{BinOp, Order, Width};
use crate::translate::asm::emitter::{Emitter, after};
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::{Decoded, Problem};

const UNMODELLED: Problem =
    Problem::NotModelled("of the vector instructions, only moves and simple integer ones are");

pub(super) fn decode(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let (places, control) = match operands.places[..] {
        [ref places @ .., Place::Immediate(control)] => (places, control as u32),
        ref places => (places, 0),
    };
    // An AVX form names its first source apart from its destination.
    let name = name.strip_prefix('v').unwrap_or(name);
    let ([dst @ first, second] | [dst, first, second]) = *places else { return Err(UNMODELLED) };
    if let Place::Vector(dst) = dst {
        let value = compute(e, name, first, second, control)?;
        lanes::set(e, dst, value);
        return Ok(());
    }
    let value = whole(e, second)?;
    let (lane, index) = match name {
        _ if is_copy(name) => {
            let address = dst.address().ok_or(UNMODELLED)?;
            e.store(address, value[0], U64, Order::Relaxed);
            e.store(after(address, 8), value[1], U64, Order::Relaxed);
            return Ok(());
        }
        "movq" | "movsd" | "movlps" | "movlpd" => (U64, 0),
        "movhps" | "movhpd" => (U64, 1),
        "movd" | "movss" => (dst.width().unwrap_or(U32), 0),
        _ => (name.strip_prefix("pextr").and_then(lane).ok_or(UNMODELLED)?, control),
    };
    let element = lanes::get(e, value, lane, index % (128 / lane.bits()));
    dst.write(e, element, dst.width().unwrap_or(lane))
}

fn is_copy(name: &str) -> bool {
    matches!(name, "movaps" | "movups" | "movapd" | "movupd" | "movdqa" | "movdqu")
}

fn lane(letter: &str) -> Option<Width> {
    ["b", "w", "d", "q"]
        .into_iter()
        .zip([U8, U16, U32, U64])
        .find_map(|(known, lane)| (known == letter).then_some(lane))
}

fn whole(e: &mut Emitter, place: Place) -> Decoded<Halves> {
    match (place, place.address()) {
        (Place::Vector(halves), _) => Ok(halves.map(Into::into)),
        (_, Some(address)) => Ok([0, 8].map(|offset| e.load(after(address, offset), U64, Order::Relaxed))),
        _ => Err(UNMODELLED),
    }
}

/// The new value of a vector register.
fn compute(e: &mut Emitter, name: &str, first: Place, second: Place, control: u32) -> Decoded<Halves> {
    let a = whole(e, first)?;
    let element = |e: &mut Emitter, lane| second.read(e, lane).map(|value| e.cut(value, lane));
    Ok(match name {
        _ if is_copy(name) => whole(e, second)?,
        "movss" if second.address().is_none() => element(e, U32).map(|low| lanes::put(e, a, U32, 0, low))?,
        "movsd" if second.address().is_none() => [element(e, U64)?, a[1]],
        "movq" | "movsd" => [element(e, U64)?, Const(0)],
        "movd" | "movss" => [element(e, second.width().unwrap_or(U32))?, Const(0)],
        "movlps" | "movlpd" => [element(e, U64)?, a[1]],
        "movhps" | "movhpd" | "movlhps" => [a[0], element(e, U64)?],
        "movddup" | "pbroadcastq" => [element(e, U64)?; 2],
        "pxor" | "xorps" | "xorpd" if first == second => [Const(0); 2],
        "pcmpeqd" if first == second => [Const(u64::MAX); 2],
        _ if let Some(lane) = name.strip_prefix("pinsr").and_then(lane) => {
            element(e, lane).map(|value| lanes::put(e, a, lane, control % (128 / lane.bits()), value))?
        }
        _ => whole(e, second).and_then(|b| combine(e, name, a, b, control))?,
    })
}

fn combine(e: &mut Emitter, name: &str, a: Halves, b: Halves, control: u32) -> Decoded<Halves> {
    let interleave = |e: &mut Emitter, lane: Width, half: u32| {
        let start = half * 64 / lane.bits();
        lanes::build(e, lane, |e, index| lanes::get(e, [a, b][index as usize % 2], lane, start + index / 2))
    };
    let shuffle = |e: &mut Emitter, sources: [Halves; 2]| {
        lanes::build(e, U32, |e, index| {
            lanes::get(e, sources[index as usize / 2], U32, control >> (2 * index) & 3)
        })
    };
    Ok(match name {
        "pxor" | "xorps" | "xorpd" => lanes::zip(e, BinOp::Xor, a, b, U64),
        "por" | "orps" | "orpd" => lanes::zip(e, BinOp::Or, a, b, U64),
        "pand" | "andps" | "andpd" => lanes::zip(e, BinOp::And, a, b, U64),
        _ if let Some(lane) = name.strip_prefix("padd").and_then(lane) => {
            lanes::zip(e, BinOp::Add, a, b, lane)
        }
        _ if let Some(lane) = name.strip_prefix("psub").and_then(lane) => {
            lanes::zip(e, BinOp::Sub, a, b, lane)
        }
        "punpcklqdq" | "unpcklpd" => [a[0], b[0]],
        "punpckhqdq" | "unpckhpd" => [a[1], b[1]],
        "movhlps" => [b[1], a[1]],
        "shufpd" => [a[control as usize & 1], b[control as usize >> 1 & 1]],
        "punpcklbw" => interleave(e, U8, 0),
        "punpcklwd" => interleave(e, U16, 0),
        "punpckhwd" => interleave(e, U16, 1),
        "punpckldq" | "unpcklps" => interleave(e, U32, 0),
        "punpckhdq" | "unpckhps" => interleave(e, U32, 1),
        "pshufd" => shuffle(e, [b, b]),
        "pshuflw" => lanes::build(e, U16, |e, index| {
            lanes::get(e, b, U16, if index < 4 { control >> (2 * index) & 3 } else { index })
        }),
        "shufps" => shuffle(e, [a, b]),
        _ => return Err(UNMODELLED),
    })
}
