//! A64's vector and floating-point instructions. A vector register is two 64-bit registers. Dependencies
//! through them are by half, which is no stronger than the machine's.

mod float;
mod integer;
mod moves;
mod register;
mod resize;
mod structures;

use super::operand::Gpr;
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves};
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Problem};
pub(super) use register::Scalar;
use register::Vector;

/// An instruction that writes a vector register.
struct Instruction<'a> {
    name: &'a str,
    dst: Vector,
    /// The other operands.
    sources: &'a [&'a str],
}

impl Instruction<'_> {
    fn text(&self, index: usize) -> Decoded<&str> {
        self.sources.get(index).copied().ok_or(Problem::Expected("more operands"))
    }

    fn vector(&self, index: usize) -> Decoded<Vector> {
        Vector::parse(self.text(index)?).ok_or(Problem::Expected("a vector register"))
    }

    /// A source's value. One lane of a register stands for itself in every lane, and `#0` for zeros.
    fn value(&self, e: &mut Emitter, index: usize) -> Decoded<Halves> {
        match self.text(index)? {
            "#0" | "#0x0" | "#0.0" => Ok(lanes::ZEROS),
            _ => self.vector(index).map(|vector| vector.spread(e)),
        }
    }
}

/// False unless the first or second operand is a vector register.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let [first, ref sources @ ..] = line.operands[..] else { return Ok(false) };
    let Some(second) = sources.first() else { return Ok(false) };
    match (Vector::parse(first), Vector::parse(second)) {
        _ if first.starts_with('{') => structures::decode(e, name, first, sources)?,
        (Some(dst), _) => {
            let it = &Instruction { name, dst, sources };
            if matches!(name, "fcmp" | "fcmpe" | "fccmp" | "fccmpe") {
                return float::compare(e, it).map(|()| true);
            }
            for family in [moves::compute, integer::compute, resize::compute, float::compute] {
                if let Some(value) = family(e, it)? {
                    dst.write(e, value);
                    return Ok(true);
                }
            }
            return Err(Problem::Unknown);
        }
        (None, Some(source)) if matches!(name, "fmov" | "mov" | "umov" | "smov") => {
            let element = source.element(e);
            let element = e.extend(element, source.lane, name == "smov");
            Gpr::parse(first)?.write(e, element);
        }
        (None, Some(source)) if name.starts_with("fcvt") => {
            let dst = Gpr::parse(first)?;
            let value = float::to_general(e, name, dst.width, source, &sources[1..])?;
            dst.write_fitting(e, value);
        }
        _ => return Ok(false),
    }
    Ok(true)
}
