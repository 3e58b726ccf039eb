//! RISC-V's computational instructions. A `w` form works on 32 bits, and sign-extends its result.

use super::{read, write};
use crate::program::Operand::Const;
use crate::program::Width::{U8, U16, U32, U64};
use crate::program::{BinOp, LaneOp, Operand, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::{Line, number};
use crate::translate::asm::{Decoded, Problem};

/// False if `name` is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let value = if let Some((kind, width, immediate)) = Binary::named(name) {
        let [_, a, b] = line.exactly()?;
        let b = if immediate {
            Const(number(b)?)
        } else {
            read(b).or_else(|no| number(b).map(Const).or(Err(no)))?
        };
        let result = kind.apply(e, read(a)?, b, width);
        e.sign_extend(result, width)
    } else if let Some(value) = constant(e, name, line)? {
        value
    } else if let Some(apply) = unary(name) {
        apply(e, read(line.exactly::<2>()?[1])?)
    } else {
        return Ok(false);
    };
    write(e, line.operands[0], value)?;
    Ok(true)
}

fn constant(e: &mut Emitter, name: &str, line: &Line) -> Decoded<Option<Operand>> {
    let text = || line.exactly().map(|[_, text]| text);
    let upper = || Ok(U32.sign_extend(number(text()?)? << 12));
    Ok(Some(Const(match name {
        "li" => number(text()?)?,
        "lui" => upper()?,
        "auipc" => e.position()?.0.wrapping_add(upper()?),
        "la" | "lla" => e.symbol(text()?).ok_or(Problem::Expected("a location"))?,
        _ => return Ok(None),
    })))
}

fn unary(name: &str) -> Option<fn(&mut Emitter, Operand) -> Operand> {
    Some(match name {
        "mv" => |_, a| a,
        "not" => |e, a| e.invert(a),
        "neg" => |e, a| e.binary(BinOp::Sub, Const(0), a),
        "negw" => |e, a| {
            let negated = e.binary(BinOp::Sub, Const(0), a);
            e.sign_extend(negated, U32)
        },
        "seqz" => |e, a| e.is_zero(a),
        "snez" => |e, a| e.with(BinOp::Ne, a, 0),
        "sltz" => |e, a| e.with(BinOp::SignedLt, a, 0),
        "sgtz" => |e, a| e.binary(BinOp::SignedLt, Const(0), a),
        "sext.b" => |e, a| e.sign_extend(a, U8),
        "sext.h" => |e, a| e.sign_extend(a, U16),
        "sext.w" => |e, a| e.sign_extend(a, U32),
        "zext.b" => |e, a| e.cut(a, U8),
        "zext.h" => |e, a| e.cut(a, U16),
        "zext.w" => |e, a| e.cut(a, U32),
        "clz" => |e, a| e.unary(LaneOp::LeadingZeros, a, U64),
        "clzw" => |e, a| e.unary(LaneOp::LeadingZeros, a, U32),
        "ctz" => |e, a| e.unary(LaneOp::TrailingZeros, a, U64),
        "ctzw" => |e, a| e.unary(LaneOp::TrailingZeros, a, U32),
        "cpop" => |e, a| e.unary(LaneOp::CountOnes, a, U64),
        "cpopw" => |e, a| e.unary(LaneOp::CountOnes, a, U32),
        "rev8" => |e, a| e.unary(LaneOp::ReverseBytes, a, U64),
        "orc.b" => |e, a| e.with(BinOp::Lanes { op: LaneOp::Gt, lane: U8, signed: false }, a, 0),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
enum Binary {
    Plain(BinOp),
    /// With the second operand inverted.
    Inverted(BinOp),
    Shift(BinOp),
    Rotate {
        left: bool,
    },
    Divide {
        op: BinOp,
        signed: bool,
    },
    /// The high half of signed times unsigned.
    MulHighMixed,
    /// The smaller or larger operand, by this "less than".
    Choose {
        less: BinOp,
        larger: bool,
    },
    /// The first operand, or 0 if this comparison of the second with 0 fails.
    ZeroUnless(BinOp),
    /// The first operand, cut and then shifted, plus the second.
    ShiftAdd(Width, u64),
    /// The low word of the first operand, shifted.
    ShiftWord,
    /// With the one bit that the second operand numbers.
    Bit(BinOp),
    ClearBit,
    ExtractBit,
}

impl Binary {
    /// The operation, its width, and whether its last operand is a constant.
    fn named(name: &str) -> Option<(Binary, Width, bool)> {
        let sized =
            |name| Binary::of(name).map(|kind| (kind, false)).or_else(|| Binary::with_immediate(name));
        let word = || sized(name.strip_suffix('w')?).map(|(kind, immediate)| (kind, U32, immediate));
        sized(name).map(|(kind, immediate)| (kind, U64, immediate)).or_else(word)
    }

    fn with_immediate(name: &str) -> Option<(Binary, bool)> {
        let kind = match name {
            "sltiu" => Binary::Plain(BinOp::Lt),
            "slli.uw" => Binary::ShiftWord,
            _ => Binary::of(name.strip_suffix('i')?)?,
        };
        Some((kind, true))
    }

    fn of(name: &str) -> Option<Binary> {
        Some(match name {
            "add" => Binary::Plain(BinOp::Add),
            "sub" => Binary::Plain(BinOp::Sub),
            "and" => Binary::Plain(BinOp::And),
            "or" => Binary::Plain(BinOp::Or),
            "xor" => Binary::Plain(BinOp::Xor),
            "slt" => Binary::Plain(BinOp::SignedLt),
            "sltu" => Binary::Plain(BinOp::Lt),
            "mul" => Binary::Plain(BinOp::Mul),
            "mulh" => Binary::Plain(BinOp::SignedMulHigh),
            "mulhu" => Binary::Plain(BinOp::MulHigh),
            "mulhsu" => Binary::MulHighMixed,
            "andn" => Binary::Inverted(BinOp::And),
            "orn" => Binary::Inverted(BinOp::Or),
            "xnor" => Binary::Inverted(BinOp::Xor),
            "sll" => Binary::Shift(BinOp::Shl),
            "srl" => Binary::Shift(BinOp::Shr),
            "sra" => Binary::Shift(BinOp::SignedShr),
            "rol" => Binary::Rotate { left: true },
            "ror" => Binary::Rotate { left: false },
            "div" => Binary::Divide { op: BinOp::SignedDiv, signed: true },
            "divu" => Binary::Divide { op: BinOp::Div, signed: false },
            "rem" => Binary::Divide { op: BinOp::SignedRem, signed: true },
            "remu" => Binary::Divide { op: BinOp::Rem, signed: false },
            "min" => Binary::Choose { less: BinOp::SignedLt, larger: false },
            "minu" => Binary::Choose { less: BinOp::Lt, larger: false },
            "max" => Binary::Choose { less: BinOp::SignedLt, larger: true },
            "maxu" => Binary::Choose { less: BinOp::Lt, larger: true },
            "czero.eqz" => Binary::ZeroUnless(BinOp::Ne),
            "czero.nez" => Binary::ZeroUnless(BinOp::Eq),
            "add.uw" => Binary::ShiftAdd(U32, 0),
            "sh1add" => Binary::ShiftAdd(U64, 1),
            "sh2add" => Binary::ShiftAdd(U64, 2),
            "sh3add" => Binary::ShiftAdd(U64, 3),
            "sh1add.uw" => Binary::ShiftAdd(U32, 1),
            "sh2add.uw" => Binary::ShiftAdd(U32, 2),
            "sh3add.uw" => Binary::ShiftAdd(U32, 3),
            "bset" => Binary::Bit(BinOp::Or),
            "binv" => Binary::Bit(BinOp::Xor),
            "bclr" => Binary::ClearBit,
            "bext" => Binary::ExtractBit,
            _ => return None,
        })
    }

    /// The result is right in its low `width`. It depends on both operands, so nothing here selects.
    fn apply(self, e: &mut Emitter, a: Operand, b: Operand, width: Width) -> Operand {
        let (op, a, b) = match self {
            Binary::Plain(op) => (op, a, b),
            Binary::Inverted(op) => (op, a, e.invert(b)),
            Binary::Shift(op) => {
                let count = e.with(BinOp::And, b, u64::from(width.bits() - 1));
                return e.shift(op, a, count, width);
            }
            Binary::Rotate { left } => {
                let count = if left { e.binary(BinOp::Sub, Const(0), b) } else { b };
                return e.rotate_right(a, count, width);
            }
            Binary::Divide { op, signed } => {
                let (a, b) = (e.extend(a, width, signed), e.extend(b, width, signed));
                let result = e.binary(op, a, b);
                if matches!(op, BinOp::Rem | BinOp::SignedRem) {
                    return result;
                }
                // Dividing by zero sets every bit.
                (BinOp::Or, result, mask(e, BinOp::Eq, b, Const(0)))
            }
            Binary::MulHighMixed => {
                let sign = e.with(BinOp::SignedShr, a, 63);
                (BinOp::Sub, e.binary(BinOp::MulHigh, a, b), e.binary(BinOp::And, sign, b))
            }
            Binary::Choose { less, larger } => {
                let (holds, difference) = (mask(e, less, a, b), e.binary(BinOp::Xor, a, b));
                let otherwise = if larger { a } else { b };
                (BinOp::Xor, otherwise, e.binary(BinOp::And, holds, difference))
            }
            Binary::ZeroUnless(op) => (BinOp::And, a, mask(e, op, b, Const(0))),
            Binary::ShiftAdd(from, by) => {
                let low = e.cut(a, from);
                (BinOp::Add, e.with(BinOp::Shl, low, by), b)
            }
            Binary::ShiftWord => (BinOp::Shl, e.cut(a, U32), b),
            Binary::Bit(op) => (op, a, e.binary(BinOp::Shl, Const(1), b)),
            Binary::ClearBit => {
                let bit = e.binary(BinOp::Shl, Const(1), b);
                (BinOp::And, a, e.invert(bit))
            }
            Binary::ExtractBit => (BinOp::And, e.binary(BinOp::Shr, a, b), Const(1)),
        };
        e.binary(op, a, b)
    }
}

/// All ones if the comparison holds, else 0.
fn mask(e: &mut Emitter, comparison: BinOp, a: Operand, b: Operand) -> Operand {
    let holds = e.binary(comparison, a, b);
    e.binary(BinOp::Sub, Const(0), holds)
}
