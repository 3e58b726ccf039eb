//! SSE, and AVX's forms of it on 128 bits: the operands, and the moves. A 128-bit access is two of 64 bits,
//! but for the aligned moves of AVX: Intel and AMD promise that those are atomic on every CPU that has them.

use super::operand::{Operands, Place};
use super::{float, packed};
use crate::program::Operand::Const;
use crate::program::Width::{U8, U16, U32, U64};
use crate::program::{BinOp, LaneOp, Order, Width};
use crate::translate::asm::emitter::{Emitter, after};
use crate::translate::asm::flags::Flags;
use crate::translate::asm::lanes::{self, Halves, ZEROS};
use crate::translate::asm::{Decoded, Problem};

pub(super) fn decode(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let (places, control) = match operands.places[..] {
        [ref places @ .., Place::Immediate(control)] => (places, Some(control as u32)),
        ref places => (places, None),
    };
    match (name, places) {
        ("vmovdqa" | "vmovaps" | "vmovapd", &[Place::Vector(dst), source])
            if let Some(address) = source.address() =>
        {
            let value = e.load_wide(address, Order::Relaxed);
            lanes::set(e, dst, value);
            return Ok(());
        }
        ("vmovdqa" | "vmovaps" | "vmovapd", &[dst, Place::Vector(source)])
            if let Some(address) = dst.address() =>
        {
            e.store_wide(address, source.map(Into::into), Order::Relaxed);
            return Ok(());
        }
        _ => {}
    }
    // An AVX form names its first source apart from its destination.
    let name = name.strip_prefix('v').unwrap_or(name);
    let ([dst @ first @ second] | [dst @ first, second] | [dst, first, second]) = *places else {
        return Err(Problem::Unknown);
    };
    if float::leave(e, name, dst, second)? {
        return Ok(());
    }
    let Place::Vector(halves) = dst else { return extract(e, name, dst, second, control.unwrap_or(0)) };
    let value = match (name, control) {
        ("ptest", _) => return test(e, first, second),
        (_, Some(count)) if name.starts_with("ps") && !name.starts_with("psh") => {
            let source = whole(e, second)?;
            packed::shift(e, name, source, [Const(count.into()); 2]).ok_or(Problem::Unknown)?
        }
        // The mask is named last.
        ("pblendvb" | "blendvps" | "blendvpd", _) => {
            let lane = if name == "pblendvb" {
                U8
            } else if name == "blendvps" {
                U32
            } else {
                U64
            };
            let (otherwise, then, signs) = (whole(e, dst)?, whole(e, first)?, whole(e, second)?);
            let mask = lanes::zip(e, LaneOp::Gt, lane, true, ZEROS, signs);
            lanes::blend(e, mask, then, otherwise)
        }
        _ => compute(e, name, first, second, control.unwrap_or(0))?,
    };
    lanes::set(e, halves, value);
    Ok(())
}

/// From a vector register to memory or to a general one.
fn extract(e: &mut Emitter, name: &str, dst: Place, source: Place, control: u32) -> Decoded<()> {
    let value = whole(e, source)?;
    let (lane, index) = match name {
        _ if is_copy(name) => {
            let address = dst.address().ok_or(Problem::Unknown)?;
            e.store(address, value[0], U64, Order::Relaxed);
            e.store(after(address, 8), value[1], U64, Order::Relaxed);
            return Ok(());
        }
        "pmovmskb" | "movmskps" | "movmskpd" => {
            let lane = if name == "pmovmskb" {
                U8
            } else if name == "movmskps" {
                U32
            } else {
                U64
            };
            let [low, high] = value.map(|half| lanes::signs(e, half, lane));
            let high = e.with(BinOp::Shl, high, (lanes::count(lane) / 2).into());
            let signs = e.binary(BinOp::Or, low, high);
            return dst.write(e, signs, U32);
        }
        _ if name.starts_with("movnt") => return Err(super::NON_TEMPORAL),
        "movq" | "movsd" | "movlps" | "movlpd" => (U64, 0),
        "movhps" | "movhpd" => (U64, 1),
        "movd" | "movss" => (dst.width().unwrap_or(U32), 0),
        "extractps" => (U32, control),
        _ => (name.strip_prefix("pextr").and_then(lane).ok_or(Problem::Unknown)?, control),
    };
    let element = lanes::get(e, value, lane, index);
    dst.write(e, element, dst.width().unwrap_or(lane))
}

fn test(e: &mut Emitter, first: Place, second: Place) -> Decoded<()> {
    let (a, b) = (whole(e, first)?, whole(e, second)?);
    let [zero, carry] = [a, lanes::invert(e, a)].map(|a| {
        let [low, high] = lanes::bitwise(e, BinOp::And, a, b);
        let any = e.binary(BinOp::Or, low, high);
        e.is_zero(any)
    });
    Flags { result: Const(1), zero, carry, less: Const(0) }.set(e);
    Ok(())
}

fn is_copy(name: &str) -> bool {
    matches!(name, "movaps" | "movups" | "movapd" | "movupd" | "movdqa" | "movdqu" | "lddqu")
}

pub(super) fn lane(letter: &str) -> Option<Width> {
    ["b", "w", "d", "q"]
        .into_iter()
        .zip([U8, U16, U32, U64])
        .find_map(|(known, lane)| (known == letter).then_some(lane))
}

pub(super) fn whole(e: &mut Emitter, place: Place) -> Decoded<Halves> {
    match (place, place.address()) {
        (Place::Vector(halves), _) => Ok(halves.map(Into::into)),
        (_, Some(address)) => Ok([0, 8].map(|offset| e.load(after(address, offset), U64, Order::Relaxed))),
        _ => Err(Problem::Expected("a vector register or an address")),
    }
}

/// The two lanes and the sign of `pmovzxbw` and its kin.
fn extension(name: &str) -> Option<(Width, Width, bool)> {
    let (sign, sizes) = name.strip_prefix("pmov")?.split_once('x')?;
    let (from, to) = sizes.split_at_checked(1)?;
    Some((lane(from)?, lane(to)?, sign == "s")).filter(|(from, to, _)| from < to)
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
        "movddup" => [element(e, U64)?; 2],
        "pxor" | "xorps" | "xorpd" if first == second => ZEROS,
        "pcmpeqd" if first == second => [Const(u64::MAX); 2],
        "insertps" => {
            let value = match second {
                Place::Vector(halves) => lanes::get(e, halves.map(Into::into), U32, control >> 6),
                _ => element(e, U32)?,
            };
            let put = lanes::put(e, a, U32, control >> 4, value);
            lanes::permute(
                e,
                &put,
                U32,
                |index| if control >> index & 1 == 0 { index } else { lanes::NOTHING },
            )
        }
        _ if let Some(lane) = name.strip_prefix("pbroadcast").and_then(lane) => {
            element(e, lane).map(|value| lanes::splat(e, value, lane))?
        }
        _ if let Some(lane) = name.strip_prefix("pinsr").and_then(lane) => {
            element(e, lane).map(|value| lanes::put(e, a, lane, control, value))?
        }
        _ if let Some((from, to, signed)) = extension(name) => {
            let size =
                Width::from_bytes(from.bytes() * u64::from(lanes::count(to))).ok_or(Problem::Unknown)?;
            element(e, size).map(|low| lanes::widen(e, low, from, to, signed))?
        }
        _ => match float::compute(e, name, a, second, control)? {
            Some(value) => value,
            None => {
                let b = whole(e, second)?;
                let value = packed::shuffle(e, name, a, b, control).or_else(|| packed::shift(e, name, a, b));
                value.or_else(|| packed::arithmetic(e, name, a, b)).ok_or(Problem::Unknown)?
            }
        },
    })
}
