//! What compilers use of the V extension outside loops: copies, spills, constants, slides and integer arithmetic on a
//! fixed number of elements, none of them masked off. The halves of `v0` to `v31` are registers 64 to 127. As with the other
//! instruction sets' vectors, an access is one for each 8 bytes.

use std::ops::Range;

use super::setting::{LENGTH, Request};
use super::{base_and_offset, masks, read, write};
use crate::program::Operand::Const;
use crate::program::{Address, BinOp, LaneOp, Operand, Order, Reg, Width};
use crate::translate::asm::emitter::{Emitter, ones};
use crate::translate::asm::text::{Line, integer, number, numbered};
use crate::translate::asm::{Decoded, Problem, VectorSetting, lanes};

pub(super) const OTHER: Problem = Problem::NotModelled(
    "little of the V extension is, so build with -fno-vectorize -fno-slp-vectorize, or without `v`",
);

/// `name` starts with `v`.
pub(super) fn decode(
    e: &mut Emitter,
    name: &str,
    line: &Line,
    setting: Option<VectorSetting>,
) -> Decoded<()> {
    e.position().or(Err(Problem::Unknown))?;
    if name.starts_with("vset") {
        let count = Request::of(line).ok_or(OTHER)?.count;
        return count.map_or(Ok(()), |count| write(e, line.operands[0], Const(count.into())));
    }
    if let Some((kind, bytes)) = whole_registers(name) {
        let [group, other] = line.exactly()?;
        return match kind {
            Whole::Load => load(e, group, other, bytes),
            Whole::Store => store(e, group, other, bytes),
            Whole::Copy => fill(e, group, bytes, |_, index| half(other, index).map(Into::into)),
        };
    }
    let setting @ VectorSetting { lane, count, .. } = setting.ok_or(OTHER)?;
    if masks::decode(e, name, line, setting)? {
        return Ok(());
    }
    let bytes = |lane: Width| lane.bytes() * u64::from(count);
    let element = |stem| Width::from_bytes(integer(name.strip_prefix(stem)?.strip_suffix(".v")?)? / 8);
    match (name, &line.operands[..]) {
        (_, &[dst, place]) if let Some(lane) = element("vle") => load(e, dst, place, bytes(lane)),
        (_, &[source, place]) if let Some(lane) = element("vse") => store(e, source, place, bytes(lane)),
        ("vmv.x.s", &[dst, source]) => {
            let value = e.sign_extend(half(source, 0)?.into(), lane);
            write(e, dst, value)
        }
        ("vmv.s.x", &[dst, source]) => fill(e, dst, bytes(lane).min(lane.bytes()), |_, _| read(source)),
        ("vid.v", &[dst]) => fill(e, dst, bytes(lane), |e, index| {
            let first = index * lanes::count(lane) / 2;
            Ok(lanes::build(e, lane, lanes::count(lane), |_, step| Const((first + step).into()))[0])
        }),
        ("vmv.v.v" | "vmv.v.x" | "vmv.v.i", &[dst, text]) => {
            let source = Source::parse(e, text, lane)?;
            fill(e, dst, bytes(lane), |_, index| source.half(index))
        }
        (_, &[dst, source, by]) if name.starts_with("vslide") => slide(e, name, [dst, source, by], setting),
        (_, &[dst, a, b]) if let Some((name, "vv" | "vx" | "vi")) = name.split_once('.') => {
            let b = Source::parse(e, b, lane)?;
            fill(e, dst, bytes(lane), |e, index| {
                compute(e, name, lane, half(a, index)?.into(), b.half(index)?)
            })
        }
        _ => Err(OTHER),
    }
}

enum Whole {
    Load,
    Store,
    Copy,
}

/// For `vl2re64.v`, `vs1r.v`, `vmv4r.v` and their kin, which need no setting: how many bytes they move.
fn whole_registers(name: &str) -> Option<(Whole, u64)> {
    let mut kinds = [("vl", Whole::Load), ("vs", Whole::Store), ("vmv", Whole::Copy)].into_iter();
    let (rest, kind) = kinds.find_map(|(stem, kind)| Some((name.strip_prefix(stem)?, kind)))?;
    let (registers, "" | "e8" | "e16" | "e32" | "e64") = rest.strip_suffix(".v")?.split_once('r')? else {
        return None;
    };
    Some((kind, LENGTH * integer(registers).filter(|count| [1, 2, 4, 8].contains(count))?))
}

/// Moves each element to another place. Those that nothing moves to get a scalar or 0, or stay as they are.
fn slide(e: &mut Emitter, name: &str, [dst, source, by]: [&str; 3], setting: VectorSetting) -> Decoded<()> {
    let size = setting.lane.bytes() as i64;
    let (bytes, most) = (size * i64::from(setting.count), size * i64::from(setting.most));
    let distance = || Ok(size * integer(by).filter(|&count| count < 32).ok_or(OTHER)? as i64);
    // In bytes: how far up each comes from, which can be moved, and which come from `other`.
    let (shift, moved, rest, other) = match name {
        "vslide1down.vx" => (size, 0..bytes, bytes - size..bytes, Source::parse(e, by, setting.lane)?),
        "vslide1up.vx" => (-size, 0..bytes, 0..size, Source::parse(e, by, setting.lane)?),
        "vslidedown.vi" => (distance()?, 0..most, 0..0, Source::Group(dst)),
        "vslideup.vi" => (-distance()?, 0..bytes, 0..distance()?, Source::Group(dst)),
        _ => return Err(OTHER),
    };
    fill(e, dst, bytes as u64, |e, index| {
        let start = 8 * i64::from(index) + shift;
        let mut value = only(e, other, index.into(), &rest)?;
        for from in start.div_euclid(8)..=(start + 7).div_euclid(8) {
            let (part, bits) = (only(e, Source::Group(source), from, &moved)?, 8 * (start - 8 * from));
            let part = e.with(if bits < 0 { BinOp::Shl } else { BinOp::Shr }, part, bits.unsigned_abs());
            value = e.binary(BinOp::Or, value, part);
        }
        Ok(value)
    })
}

/// The half with this index, with 0 for each of its bytes that is not among these of the group.
fn only(e: &mut Emitter, source: Source, index: i64, bytes: &Range<i64>) -> Decoded<Operand> {
    let below = |end: i64| ones(8 * (end - 8 * index).clamp(0, 8) as u32);
    match below(bytes.end) & !below(bytes.start) {
        0 => Ok(Const(0)),
        mask => Ok(e.with(BinOp::And, source.half(index as u32)?, mask)),
    }
}

/// The 64 bits with this index, in the group of registers that starts at `text`.
pub(super) fn half(text: &str, index: u32) -> Decoded<Reg> {
    let number =
        numbered(text, 1, 32).filter(|number| text.starts_with('v') && number + index / 2 < 32 && index < 16);
    number.map(|number| lanes::register(number + index / 2)[index as usize % 2]).ok_or(OTHER)
}

#[derive(Clone, Copy)]
pub(super) enum Source<'t> {
    Group(&'t str),
    /// A scalar in every element.
    Repeated(Operand),
}

impl<'t> Source<'t> {
    pub(super) fn parse(e: &mut Emitter, text: &'t str, lane: Width) -> Decoded<Source<'t>> {
        if text.starts_with('v') {
            return Ok(Source::Group(text));
        }
        let scalar = read(text).or_else(|_| number(text).map(Const))?;
        Ok(Source::Repeated(lanes::splat(e, scalar, lane)[0]))
    }

    pub(super) fn half(self, index: u32) -> Decoded<Operand> {
        match self {
            Source::Group(text) => half(text, index).map(Into::into),
            Source::Repeated(value) => Ok(value),
        }
    }
}

fn compute(e: &mut Emitter, name: &str, lane: Width, a: Operand, b: Operand) -> Decoded<Operand> {
    let (op, a, b) = match name {
        "vand" => return Ok(e.binary(BinOp::And, a, b)),
        "vor" => return Ok(e.binary(BinOp::Or, a, b)),
        "vxor" => return Ok(e.binary(BinOp::Xor, a, b)),
        "vadd" => (LaneOp::Add, a, b),
        "vsub" => (LaneOp::Sub, a, b),
        "vrsub" => (LaneOp::Sub, b, a),
        "vmul" => (LaneOp::Mul, a, b),
        "vmin" | "vminu" => (LaneOp::Min, a, b),
        "vmax" | "vmaxu" => (LaneOp::Max, a, b),
        "vsll" | "vsrl" | "vsra" => {
            let mask = lanes::splat(e, Const((lane.bits() - 1).into()), lane)[0];
            let left = e.binary(BinOp::And, b, mask);
            let right = e.binary(BinOp::Lanes { op: LaneOp::Sub, lane, signed: false }, Const(0), left);
            (LaneOp::Shift, a, if name == "vsll" { left } else { right })
        }
        _ => return Err(OTHER),
    };
    Ok(e.binary(BinOp::Lanes { op, lane, signed: matches!(name, "vmin" | "vmax" | "vsra") }, a, b))
}

/// Sets the first `bytes` of a group to the halves that `make` gives, by index, and leaves the rest.
fn fill(
    e: &mut Emitter,
    dst: &str,
    bytes: u64,
    mut make: impl FnMut(&mut Emitter, u32) -> Decoded<Operand>,
) -> Decoded<()> {
    for index in 0..bytes.div_ceil(8) as u32 {
        let (half, value, left) = (half(dst, index)?, make(e, index)?, bytes as u32 - 8 * index);
        let value = if left < 8 { e.insert(half.into(), value, 0, 8 * left) } else { value };
        e.set(half, value);
    }
    Ok(())
}

/// The accesses for so many bytes at `place`: each one's address and width, and where it is in the group.
fn accesses(place: &str, bytes: u64) -> Decoded<impl Iterator<Item = (Address, Width, u32)>> {
    let ((base, _), mut done) = (base_and_offset(place)?, 0);
    Ok(std::iter::from_fn(move || {
        let (width, start) = (*Width::WORDS.iter().rfind(|width| done + width.bytes() <= bytes)?, done);
        done += width.bytes();
        Some((Address::Pointer { base, offset: start as i64 }, width, start as u32))
    }))
}

fn load(e: &mut Emitter, dst: &str, place: &str, bytes: u64) -> Decoded<()> {
    for (address, width, start) in accesses(place, bytes)? {
        let (half, value) = (half(dst, start / 8)?, e.load(address, width, Order::Relaxed));
        let value = if width == Width::U64 {
            value
        } else {
            e.insert(half.into(), value, start % 8 * 8, width.bits())
        };
        e.set_last(half, value);
    }
    Ok(())
}

fn store(e: &mut Emitter, source: &str, place: &str, bytes: u64) -> Decoded<()> {
    for (address, width, start) in accesses(place, bytes)? {
        let value = e.with(BinOp::Shr, half(source, start / 8)?.into(), (start % 8 * 8).into());
        e.store(address, value, width, Order::Relaxed);
    }
    Ok(())
}
