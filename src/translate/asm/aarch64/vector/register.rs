//! The ways to name a vector register, or part of one.

use crate::program::Operand::Const;
use crate::program::{Operand, Reg, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::text::{numbered, parts};

/// `b0`, `h0`, `s0`, `d0` or `q0`: the low bytes of a vector register.
#[derive(Clone, Copy)]
pub(in crate::translate::asm::aarch64) struct Scalar {
    pub halves: [Reg; 2],
    pub bytes: u64,
}

impl Scalar {
    pub(in crate::translate::asm::aarch64) fn parse(text: &str) -> Option<Scalar> {
        let bytes = size(*text.as_bytes().first()?)?;
        Some(Scalar { halves: lanes::register(numbered(text, 1, 32)?), bytes })
    }
}

fn size(letter: u8) -> Option<u64> {
    b"bhsdq".iter().position(|&known| known == letter.to_ascii_lowercase()).map(|power| 1 << power)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vector {
    number: u32,
    pub lane: Width,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// `v0.4s` has 4 lanes, and `s0` has 1.
    Lanes(u32),
    /// `v0.s[1]`
    Lane(u32),
}

impl Vector {
    pub(super) fn parse(text: &str) -> Option<Vector> {
        let Some((name, shape)) = text.strip_prefix(['v', 'V']).and_then(|text| text.split_once('.')) else {
            let lane = Width::from_bytes(Scalar::parse(text)?.bytes)?;
            return Some(Vector { number: numbered(text, 1, 32)?, lane, shape: Shape::Lanes(1) });
        };
        let (shape, index) =
            shape.split_once('[').map_or((shape, None), |(shape, index)| (shape, Some(index)));
        let lane = Width::from_bytes(size(*shape.as_bytes().last()?)?)?;
        let most = lanes::count(lane);
        let shape = match index {
            Some(index) => Shape::Lane(numbered(index.strip_suffix(']')?, 0, most)?),
            None => Shape::Lanes(
                numbered(&shape[..shape.len() - 1], 0, most + 1).filter(|n| n.is_power_of_two())?,
            ),
        };
        Some(Vector { number: numbered(name, 0, 32)?, lane, shape })
    }

    /// `{v0.4s, v1.4s}`, `{v0.4s-v3.4s}` or `{v0.s, v1.s}[2]`: from one to four registers in a row.
    pub(super) fn list(text: &str) -> Option<Vec<Vector>> {
        let (inside, index) = text.strip_prefix('{')?.split_once('}')?;
        let parse = |name: &str| Vector::parse(&format!("{}{index}", name.trim_ascii()));
        let (first, count) = match inside.split_once('-') {
            Some((first, last)) => {
                (parse(first)?, (parse(last)?.number + 32 - parse(first)?.number) % 32 + 1)
            }
            None => (parse(parts(inside).first()?)?, parts(inside).len() as u32),
        };
        (count <= 4)
            .then(|| (0..count).map(|step| Vector { number: (first.number + step) % 32, ..first }).collect())
    }

    /// How many lanes it names.
    pub(super) fn count(self) -> u32 {
        if let Shape::Lanes(count) = self.shape { count } else { 1 }
    }

    pub(super) fn bytes(self) -> u64 {
        u64::from(self.count()) * self.lane.bytes()
    }

    /// The whole register.
    pub(super) fn value(self) -> Halves {
        lanes::register(self.number).map(Operand::from)
    }

    /// The halves that it names.
    pub(super) fn halves(self) -> Vec<Operand> {
        self.value()[..if self.bytes() == 16 { 2 } else { 1 }].to_vec()
    }

    /// The whole register, or its one lane in every lane.
    pub(super) fn spread(self, e: &mut Emitter) -> Halves {
        match self.shape {
            Shape::Lanes(_) => self.value(),
            Shape::Lane(index) => lanes::permute(e, &self.value(), self.lane, |_| index),
        }
    }

    /// Its one lane, or its first.
    pub(super) fn element(self, e: &mut Emitter) -> Operand {
        let index = if let Shape::Lane(index) = self.shape { index } else { 0 };
        lanes::get(e, self.value(), self.lane, index)
    }

    /// A lane takes the low bits of `value`, and leaves the others. Any other shape clears them.
    pub(super) fn write(self, e: &mut Emitter, value: Halves) {
        let value = match (self.shape, Width::from_bytes(self.bytes())) {
            (Shape::Lane(index), _) => lanes::put(e, self.value(), self.lane, index, value[0]),
            (_, Some(width)) => [e.cut(value[0], width), Const(0)],
            (_, None) => value,
        };
        lanes::set(e, lanes::register(self.number), value);
    }
}
