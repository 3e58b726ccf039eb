//! The vector instructions with which compilers fill and copy integers. A vector register is two
//! 64-bit registers. Dependencies through them are by half, which is no stronger than the machine's.

use super::operand::{Gpr, modified};
use crate::program::Operand::Const;
use crate::program::{BinOp, Operand, Reg, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::text::{Line, integer, numbered};
use crate::translate::asm::{Decoded, Problem};

const UNMODELLED: Problem =
    Problem::NotModelled("of the vector instructions, only moves and simple integer ones are");

/// `b0`, `h0`, `s0`, `d0` or `q0`: the low bytes of a vector register.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub halves: [Reg; 2],
    pub bytes: u64,
}

impl Scalar {
    pub(super) fn parse(text: &str) -> Option<Scalar> {
        let bytes = size(*text.as_bytes().first()?)?;
        Some(Scalar { halves: lanes::register(numbered(text, 1, 32)?), bytes })
    }
}

fn size(letter: u8) -> Option<u64> {
    b"bhsdq".iter().position(|&known| known == letter.to_ascii_lowercase()).map(|power| 1 << power)
}

#[derive(Clone, Copy)]
struct Vector {
    halves: [Reg; 2],
    lane: Width,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// `v0.4s` is 16 bytes, and `s0` is 4.
    Bytes(u64),
    /// `v0.s[1]`
    Lane(u32),
}

impl Vector {
    fn parse(text: &str) -> Option<Vector> {
        if let Some(Scalar { halves, bytes }) = Scalar::parse(text) {
            return Some(Vector { halves, lane: Width::from_bytes(bytes)?, shape: Shape::Bytes(bytes) });
        }
        let (name, shape) = text.strip_prefix(['v', 'V'])?.split_once('.')?;
        let halves = lanes::register(numbered(name, 0, 32)?);
        let (shape, index) =
            shape.split_once('[').map_or((shape, None), |(shape, index)| (shape, Some(index)));
        let lane = Width::from_bytes(size(*shape.as_bytes().last()?)?)?;
        let lanes = 128 / lane.bits();
        let shape = match index {
            Some(index) => Shape::Lane(numbered(index.strip_suffix(']')?, 0, lanes)?),
            None => {
                Shape::Bytes(u64::from(numbered(&shape[..shape.len() - 1], 0, lanes + 1)?) * lane.bytes())
            }
        };
        Some(Vector { halves, lane, shape })
    }

    fn value(self) -> Halves {
        self.halves.map(Operand::from)
    }

    /// Its one lane, or its first.
    fn element(self, e: &mut Emitter) -> Operand {
        let index = if let Shape::Lane(index) = self.shape { index } else { 0 };
        lanes::get(e, self.value(), self.lane, index)
    }

    /// A lane takes the low bits of `value`, and leaves the others. Any other shape clears them.
    fn write(self, e: &mut Emitter, value: Halves) {
        let value = match self.shape {
            Shape::Lane(index) => lanes::put(e, self.value(), self.lane, index, value[0]),
            Shape::Bytes(16) => value,
            Shape::Bytes(bytes) => {
                [e.cut(value[0], Width::from_bytes(bytes).unwrap_or(Width::U64)), Const(0)]
            }
        };
        lanes::set(e, self.halves, value);
    }
}

/// False unless the first or second operand is a vector register.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let [first, second, ref rest @ ..] = line.operands[..] else { return Ok(false) };
    match (Vector::parse(first), Vector::parse(second)) {
        (Some(dst), source) => {
            let value = compute(e, name, dst, source.ok_or(second), rest)?;
            dst.write(e, value);
        }
        (None, Some(source)) if matches!(name, "fmov" | "mov" | "umov" | "smov") => {
            let element = source.element(e);
            let element = e.extend(element, source.lane, name == "smov");
            Gpr::parse(first)?.write(e, element);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// `source` is the second operand: a vector, or its text.
fn compute(
    e: &mut Emitter,
    name: &str,
    dst: Vector,
    source: Result<Vector, &str>,
    rest: &[&str],
) -> Decoded<Halves> {
    let third = rest.first().and_then(|text| Vector::parse(text));
    Ok(match (name, source, third) {
        ("movi" | "mvni", Err(text), _) => {
            let lane = modified(e, text, rest, dst.lane)?;
            let lane = if name == "mvni" { e.invert(lane) } else { lane };
            lanes::splat(e, lane, dst.lane)
        }
        ("mov", Ok(source @ Vector { shape: Shape::Bytes(_), .. }), None) => source.value(),
        ("fmov" | "mov" | "ins" | "dup", _, None) => {
            let lane = match source {
                Ok(source) => source.element(e),
                Err(text) => Gpr::parse(text).or(Err(UNMODELLED))?.value(),
            };
            if name == "dup" { lanes::splat(e, lane, dst.lane) } else { [lane, Const(0)] }
        }
        // It only flips each lane's top bit, so compilers use it on integers.
        ("fneg", Ok(a), None) => {
            let tops = lanes::splat(e, Const(1 << (dst.lane.bits() - 1)), dst.lane);
            lanes::zip(e, BinOp::Xor, a.value(), tops, Width::U64)
        }
        ("orr", Ok(a), Some(b)) if a.halves == b.halves => a.value(),
        ("orr", Ok(a), Some(b)) => lanes::zip(e, BinOp::Or, a.value(), b.value(), Width::U64),
        ("and", Ok(a), Some(b)) => lanes::zip(e, BinOp::And, a.value(), b.value(), Width::U64),
        ("eor", Ok(a), Some(b)) => lanes::zip(e, BinOp::Xor, a.value(), b.value(), Width::U64),
        ("add", Ok(a), Some(b)) => lanes::zip(e, BinOp::Add, a.value(), b.value(), dst.lane),
        ("sub", Ok(a), Some(b)) => lanes::zip(e, BinOp::Sub, a.value(), b.value(), dst.lane),
        ("ushll" | "uxtl" | "sshll" | "sxtl" | "ushll2" | "uxtl2" | "sshll2" | "sxtl2", Ok(a), None)
            if rest.iter().all(|shift| integer(shift.trim_start_matches('#')) == Some(0)) =>
        {
            let half = a.value()[usize::from(name.ends_with('2'))];
            lanes::widen(e, [half, Const(0)], a.lane, dst.lane, name.starts_with('s'))
        }
        ("zip1" | "zip2" | "uzp1" | "uzp2", Ok(a), Some(b))
            if let Shape::Bytes(bytes @ (8 | 16)) = dst.shape =>
        {
            let (count, second) = (bytes as u32 * 8 / dst.lane.bits(), u32::from(name.ends_with('2')));
            lanes::build(e, dst.lane, |e, index| {
                let index = index % count;
                let (source, lane) = if name.starts_with("zip") {
                    (index % 2, second * count / 2 + index / 2)
                } else {
                    ((2 * index + second) / count % 2, (2 * index + second) % count)
                };
                lanes::get(e, [a, b][source as usize].value(), dst.lane, lane)
            })
        }
        ("ext", Ok(a), Some(b)) if dst.shape == Shape::Bytes(16) && matches!(rest, [_, "#8" | "#0x8"]) => {
            [a.value()[1], b.value()[0]]
        }
        _ => return Err(UNMODELLED),
    })
}
