//! A64's operands: registers, constants, shifts and extensions, conditions and addressing modes.

use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Operand, Order, Reg, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::{Condition, Flags, Test};
use crate::translate::asm::text::{Lower, first_word, number, numbered, parts};
use crate::translate::asm::{Decoded, Problem};

pub(super) const SP: Reg = Reg(31);
const ZR: Reg = Reg(32);

pub(in crate::translate::asm) fn register(name: &str) -> Option<(Reg, Width)> {
    let width = if name.starts_with(['w', 'W']) { Width::U32 } else { Width::U64 };
    if name.starts_with(['w', 'W', 'x', 'X', 'r', 'R'])
        && let Some(number) = numbered(name, 1, 31)
    {
        return Some((Reg(number), width));
    }
    match Lower::of(name).as_str() {
        "wzr" | "xzr" => Some((ZR, width)),
        "wsp" | "sp" => Some((SP, width)),
        "fp" => Some((Reg(29), width)),
        "lr" => Some((super::LINK, width)),
        _ => None,
    }
}

pub(in crate::translate::asm) fn register_name(reg: Reg) -> String {
    match reg {
        SP => "SP".to_owned(),
        ZR => "XZR".to_owned(),
        _ => format!("X{}", reg.0),
    }
}

/// A general register, as `w` or `x`.
#[derive(Clone, Copy)]
pub(super) struct Gpr {
    pub reg: Reg,
    pub width: Width,
}

impl Gpr {
    pub(super) fn parse(text: &str) -> Decoded<Gpr> {
        register(text).map(|(reg, width)| Gpr { reg, width }).ok_or(Problem::Expected("a general register"))
    }

    pub(super) fn zero(width: Width) -> Gpr {
        Gpr { reg: ZR, width }
    }

    pub(super) fn is_zero(self) -> bool {
        self.reg == ZR
    }

    /// Right in the register's width. The bits above may hold anything.
    pub(super) fn value(self) -> Operand {
        if self.is_zero() { Const(0) } else { self.reg.into() }
    }

    pub(super) fn zero_extended(self, e: &mut Emitter) -> Operand {
        e.cut(self.value(), self.width)
    }

    /// Writes the low bits of `value`, which is not used again, and clears the others.
    pub(super) fn write(self, e: &mut Emitter, value: Operand) {
        if !self.is_zero() {
            let value = e.cut(value, self.width);
            e.set_last(self.reg, value);
        }
    }

    /// `write`, for a value that already fits.
    pub(super) fn write_fitting(self, e: &mut Emitter, value: Operand) {
        Gpr { width: Width::U64, ..self }.write(e, value);
    }
}

/// The order of a load into these `operands`. By the manual, one into the zero register does not acquire. herd7 has
/// that rule for atomic updates alone, so a herd file's load keeps its order.
pub(super) fn load_order(e: &Emitter, operands: &[&str], order: Order) -> Order {
    let discards = operands.iter().any(|text| Gpr::parse(text).is_ok_and(Gpr::is_zero));
    if discards && e.position().is_ok() { Order::Relaxed } else { order }
}

pub(super) fn read(text: &str) -> Decoded<Operand> {
    Gpr::parse(text).map(Gpr::value)
}

pub(super) fn immediate(text: &str) -> Decoded<u64> {
    number(text.strip_prefix('#').unwrap_or(text).trim_ascii_start())
}

pub(super) fn register_or_immediate(text: &str) -> Decoded<Operand> {
    if text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        read(text)
    } else {
        immediate(text).map(Const)
    }
}

/// A register or constant, with the shift or extension that may follow it. It is right in `width`.
pub(super) fn modified(e: &mut Emitter, text: &str, modifier: &[&str], width: Width) -> Decoded<Operand> {
    let value = register_or_immediate(text)?;
    let (kind, amount) = match modifier {
        [] => return Ok(value),
        [modifier] => modifier.split_once('#').unwrap_or_else(|| first_word(modifier)),
        _ => return Err(Problem::Expected("fewer operands")),
    };
    let amount = Const(if amount.is_empty() { 0 } else { immediate(amount)? });
    let kind = Lower::of(kind.trim_ascii());
    Ok(match kind.as_str() {
        "lsl" => e.shift(BinOp::Shl, value, amount, width),
        "lsr" => e.shift(BinOp::Shr, value, amount, width),
        "asr" => e.shift(BinOp::SignedShr, value, amount, width),
        "ror" => e.rotate_right(value, amount, width),
        other => {
            let (from, signed) = extension(other).ok_or(Problem::Expected("a shift or an extension"))?;
            let extended = e.extend(value, from, signed);
            e.binary(BinOp::Shl, extended, amount)
        }
    })
}

/// The width and signedness of `uxtb`, `sxtw` and their kin.
pub(super) fn extension(name: &str) -> Option<(Width, bool)> {
    let [sign @ (b'u' | b's'), b'x', b't', size] = name.as_bytes() else { return None };
    let width = match size {
        b'b' => Width::U8,
        b'h' => Width::U16,
        b'w' => Width::U32,
        b'x' => Width::U64,
        _ => return None,
    };
    Some((width, *sign == b's'))
}

pub(super) fn condition(code: &str) -> Decoded<Condition> {
    let (test, negated) = match Lower::of(code).as_str() {
        "eq" => (Test::Equal, false),
        "ne" => (Test::Equal, true),
        "cc" | "lo" => (Test::Below, false),
        "cs" | "hs" => (Test::Below, true),
        "ls" => (Test::BelowOrEqual, false),
        "hi" => (Test::BelowOrEqual, true),
        "lt" => (Test::Less, false),
        "ge" => (Test::Less, true),
        "le" => (Test::LessOrEqual, false),
        "gt" => (Test::LessOrEqual, true),
        "mi" => (Test::Negative, false),
        "pl" => (Test::Negative, true),
        "vs" => (Test::Overflow, false),
        "vc" => (Test::Overflow, true),
        "al" | "nv" => (Test::Always, false),
        _ => return Err(Problem::Expected("a condition such as `eq`")),
    };
    Ok(Condition { test, negated })
}

/// The flags that a number from 0 to 15 stands for.
pub(super) fn literal_flags(text: &str) -> Decoded<Flags> {
    let nzcv = immediate(text)?;
    let [n, z, c, v] = [3, 2, 1, 0].map(|bit| nzcv >> bit & 1);
    Ok(Flags { result: Const(n.wrapping_neg()), zero: Const(z), carry: Const(c ^ 1), less: Const(n ^ v) })
}

/// Where an access goes, and what it then does to its base register.
pub(super) struct Place {
    pub address: Address,
    write_back: Option<(Reg, Operand)>,
}

impl Place {
    /// `[x0]`, `[x0, #8]`, `[x0, w1, sxtw #2]`, `[x0, #8]!`, `[x0], #8`, or a literal's address.
    pub(super) fn parse(e: &mut Emitter, operands: &[&str]) -> Decoded<Place> {
        const EXPECTED: Problem = Problem::Expected("an address like `[x1]`");
        let (text, post) = match *operands {
            [text] => (text, None),
            [text, post] => (text, Some(register_or_immediate(post)?)),
            _ => return Err(EXPECTED),
        };
        let Some(text) = text.strip_prefix('[') else {
            let base = Const(e.absolute(text).or(Err(EXPECTED))?);
            return Ok(Place { address: Address::Pointer { base, offset: 0 }, write_back: None });
        };
        let (inside, suffix) = text.rsplit_once(']').ok_or(EXPECTED)?;
        let parts = parts(inside);
        let (base, rest) = parts.split_first().ok_or(EXPECTED)?;
        let base = Gpr::parse(base)?;
        let index =
            rest.split_first().map_or(Ok(Const(0)), |(index, how)| modified(e, index, how, Width::U64))?;
        let address = match index {
            Const(offset) => Address::Pointer { base: base.value(), offset: offset as i64 },
            Operand::Reg(_) => {
                Address::Pointer { base: e.binary(BinOp::Add, base.value(), index), offset: 0 }
            }
        };
        let step = match (suffix.trim_ascii(), index, post) {
            ("", _, None) => None,
            ("", Const(0), Some(step)) | ("!", step @ Const(_), None) if !base.is_zero() => Some(step),
            _ => return Err(EXPECTED),
        };
        Ok(Place { address, write_back: step.map(|step| (base.reg, step)) })
    }

    /// Updates the base register, which then does not depend on the access.
    pub(super) fn finish(self, e: &mut Emitter) {
        if let Some((base, step)) = self.write_back {
            let moved = e.binary(BinOp::Add, base.into(), step);
            e.set_last(base, moved);
        }
    }
}
