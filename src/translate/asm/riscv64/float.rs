//! RISC-V's F and D extensions, and the control registers that user code reads. `f0` to `f31` are
//! registers 32 to 63.

use super::{base_and_offset, read, write};
use crate::program::Operand::Const;
use crate::program::Width::{U32, U64};
use crate::program::{Address, BinOp, FloatOp, Operand, Order, Reg, Relations, Rounding, Width};
use crate::translate::asm::emitter::{Emitter, ones};
use crate::translate::asm::text::{Line, Lower, numbered};
use crate::translate::asm::{Decoded, Problem};

fn reg(text: &str) -> Decoded<Reg> {
    let number = match Lower::of(text).as_str().as_bytes() {
        [b'f', b'a', ..] => numbered(text, 2, 8).map(|n| n + 10),
        [b'f', b't', ..] => numbered(text, 2, 12).map(|n| if n < 8 { n } else { n + 20 }),
        [b'f', b's', ..] => numbered(text, 2, 12).map(|n| if n < 2 { n + 8 } else { n + 16 }),
        [b'f', ..] => numbered(text, 1, 32),
        _ => None,
    };
    number.map(|number| Reg(32 + number)).ok_or(Problem::Expected("a floating-point register"))
}

/// A `float` has ones above it.
fn put(e: &mut Emitter, text: &str, value: Operand, width: Width) -> Decoded<()> {
    let boxed = e.with(BinOp::Or, value, !ones(width.bits()));
    e.set(reg(text)?, boxed);
    Ok(())
}

fn format(letter: &str) -> Decoded<Width> {
    match letter {
        "s" => Ok(U32),
        "d" => Ok(U64),
        _ => Err(Problem::Unknown),
    }
}

/// The size and the sign of an integer in a conversion's name.
fn integer(letters: &str) -> Option<(Width, bool)> {
    let size = letters.trim_end_matches('u');
    [("w", U32), ("l", U64)]
        .into_iter()
        .find(|(known, _)| *known == size)
        .map(|(_, width)| (width, size == letters))
}

/// The operands but for a last one that names a way of rounding, and that way.
fn rounding<'l, 't>(line: &'l Line<'t>) -> (&'l [&'t str], Rounding) {
    let Some((last, others)) = line.operands.split_last() else { return (&[], Rounding::Nearest) };
    match *last {
        "rne" | "dyn" => (others, Rounding::Nearest),
        "rmm" => (others, Rounding::Away),
        "rdn" => (others, Rounding::Down),
        "rup" => (others, Rounding::Up),
        "rtz" => (others, Rounding::Zero),
        _ => (&line.operands, Rounding::Nearest),
    }
}

/// The bits of one of Zfa's constants, which GNU objdump prints like `0x1.4p-2`.
fn literal(text: &str, width: Width) -> Option<u64> {
    let number = match text.split_once("0x1").and_then(|(sign, rest)| Some((sign, rest.split_once('p')?))) {
        Some((sign, (fraction, exponent))) => {
            let sixteenths = if fraction.is_empty() {
                0
            } else {
                u8::from_str_radix(fraction.strip_prefix('.')?, 16).ok()?
            };
            let size = (1.0 + f64::from(sixteenths) / 16.0) * 2_f64.powi(exponent.parse().ok()?);
            if sign == "-" { -size } else { size }
        }
        None if text == "min" && width == U32 => f32::MIN_POSITIVE.into(),
        None if text == "min" => f64::MIN_POSITIVE,
        None => text.parse().ok()?,
    };
    Some(if width == U32 { (number as f32).to_bits().into() } else { number.to_bits() })
}

/// `name` starts with `f`, and is no fence.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let (operands, rounding) = rounding(line);
    let parts: smallvec::SmallVec<[&str; 3]> = name.split('.').collect();
    match (&parts[..], operands) {
        (&[name @ ("flw" | "fld" | "fsw" | "fsd")], &[register, place]) => {
            let ((base, offset), width) =
                (base_and_offset(place)?, if name.ends_with('w') { U32 } else { U64 });
            let address = Address::Pointer { base, offset: offset as i64 };
            if name.starts_with("fs") {
                e.store(address, reg(register)?.into(), width, Order::Relaxed);
                return Ok(());
            }
            let value = e.load(address, width, Order::Relaxed);
            put(e, register, value, width)
        }
        (&["fli", size], &[dst, text]) => {
            let bits = literal(text, format(size)?).ok_or(Problem::Expected("a number"))?;
            put(e, dst, Const(bits), format(size)?)
        }
        (&["fmv", "x", size], &[dst, source]) => {
            let value = e.sign_extend(reg(source)?.into(), if size == "d" { U64 } else { U32 });
            write(e, dst, value)
        }
        (&["fmv", size, "x"], &[dst, source]) => {
            put(e, dst, read(source)?, if size == "d" { U64 } else { U32 })
        }
        (&["fcvt", to, from], &[dst, source]) if let Some((to, signed)) = integer(to) => {
            let op = FloatOp::ToInteger { to, signed, rounding };
            let value = e.float(op, format(from)?, reg(source)?.into(), Const(0));
            let value = e.sign_extend(value, to);
            write(e, dst, value)
        }
        (&["fcvt", to, from], &[dst, source]) if let Some((from, signed)) = integer(from) => {
            let value = e.extend(read(source)?, from, signed);
            let value = e.float(FloatOp::FromInteger { signed, rounding }, format(to)?, value, Const(0));
            put(e, dst, value, format(to)?)
        }
        _ if rounding != Rounding::Nearest => Err(Problem::NotModelled("arithmetic rounds to nearest")),
        (&[name, size, ref from @ ..], &[dst, ref sources @ ..]) => {
            from.iter().try_for_each(|from| format(from).map(drop))?;
            let sources =
                sources.iter().map(|text| reg(text).map(Operand::from)).collect::<Decoded<Vec<_>>>()?;
            let value = compute(e, name, format(size)?, &sources)?;
            match name {
                "feq" | "flt" | "fle" | "fltq" | "fleq" | "fclass" => write(e, dst, value),
                _ => put(e, dst, value, format(size)?),
            }
        }
        _ => Err(Problem::Unknown),
    }
}

fn compute(e: &mut Emitter, name: &str, width: Width, sources: &[Operand]) -> Decoded<Operand> {
    let sign = 1 << (width.bits() - 1);
    let op = match (name, sources) {
        ("fsgnj", &[a, b]) if a == b => return Ok(a),
        ("fsgnj" | "fsgnjn" | "fsgnjx", &[a, b]) => {
            let flips = if name == "fsgnjx" { b } else { e.binary(BinOp::Xor, a, b) };
            let flips = if name == "fsgnjn" { e.invert(flips) } else { flips };
            let flip = e.with(BinOp::And, flips, sign);
            return Ok(e.binary(BinOp::Xor, a, flip));
        }
        ("fmadd" | "fmsub" | "fnmadd" | "fnmsub", &[a, b, c]) => {
            return Ok(e.mul_add(
                width,
                [a, b, c],
                name.starts_with("fn"),
                matches!(name, "fmsub" | "fnmadd"),
            ));
        }
        ("fadd", [_, _]) => FloatOp::Add,
        ("fsub", [_, _]) => FloatOp::Sub,
        ("fmul", [_, _]) => FloatOp::Mul,
        ("fdiv", [_, _]) => FloatOp::Div,
        ("fmin", [_, _]) => FloatOp::MinNumber,
        ("fmax", [_, _]) => FloatOp::MaxNumber,
        ("feq", [_, _]) => FloatOp::Is(Relations::EQUAL),
        ("flt" | "fltq", [_, _]) => FloatOp::Is(Relations::LESS),
        ("fle" | "fleq", [_, _]) => FloatOp::Is(Relations::LESS.or(Relations::EQUAL)),
        ("fsqrt", [_]) => FloatOp::Sqrt,
        ("fcvt", [_]) => FloatOp::Resize,
        ("fclass", [_]) => FloatOp::Classify,
        _ => return Err(Problem::Unknown),
    };
    Ok(e.float(op, width, sources[0], sources.get(1).copied().unwrap_or(Const(0))))
}

/// The instructions whose names start with `csr`. Compilers save and restore the floating-point exception
/// flags, of which none is ever set here.
pub(super) fn control(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let [dst, register, source] = e.position().and(line.exactly()).or(Err(Problem::System))?;
    let only_reads = !name.starts_with("csrrw") && matches!(source, "zero" | "0");
    let value = match register {
        "fflags" => Const(0),
        "frm" | "fcsr" if only_reads => Const(0),
        "frm" | "fcsr" => return Err(Problem::NotModelled("arithmetic rounds to nearest")),
        "vlenb" if only_reads => Const(super::setting::LENGTH),
        "cycle" | "time" | "instret" if only_reads => e.tick(),
        _ => return Err(Problem::System),
    };
    write(e, dst, value)
}
