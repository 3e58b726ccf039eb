//! IEEE 754 arithmetic on the bits of a `float` or a `double`, rounding to nearest.
//!
//! The architectures agree on every number. They differ in which NaN comes out, and in what a conversion
//! gives when its result does not fit, and each gets its own. No exception is recorded.

use std::cmp::Ordering;

use super::Width;
use crate::base::arch::Isa;

/// It reads the low bits of its operands, and zero-extends its result. A unary one ignores the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    /// x86's gives its second operand unless the first is less. Arm's gives a NaN if there is one.
    Min,
    Max,
    /// These prefer a number to a NaN.
    MinNumber,
    MaxNumber,
    /// 1 if the operands are related in one of these ways, else 0.
    Is(Relations),
    /// To a whole number.
    Round(Rounding),
    ToInteger {
        to: Width,
        signed: bool,
        rounding: Rounding,
    },
    /// From all 64 bits.
    FromInteger {
        signed: bool,
        rounding: Rounding,
    },
    /// From the other of the two widths.
    Resize,
    /// RISC-V's `fclass`.
    Classify,
}

/// A set of the four ways in which two values can compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Relations(u8);

impl Relations {
    pub(crate) const LESS: Relations = Relations(1);
    pub(crate) const EQUAL: Relations = Relations(2);
    pub(crate) const GREATER: Relations = Relations(4);
    pub(crate) const UNORDERED: Relations = Relations(8);

    pub(crate) const fn or(self, other: Relations) -> Relations {
        Relations(self.0 | other.0)
    }

    pub(crate) const fn others(self) -> Relations {
        Relations(!self.0 & 15)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    /// Ties go to the even neighbour.
    Nearest,
    /// Ties go away from zero.
    Away,
    Down,
    Up,
    Zero,
}

impl Rounding {
    fn whole(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::Away => value.round(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
            Rounding::Zero => value.trunc(),
        }
    }
}

/// A width, and whose NaNs.
#[derive(Clone, Copy)]
struct Format {
    single: bool,
    isa: Isa,
}

impl FloatOp {
    /// A `float` is worked on as a `double`, which is wide enough that rounding twice changes nothing.
    #[inline(never)]
    pub(super) fn apply(self, width: Width, isa: Isa, a: u64, b: u64) -> u64 {
        let format = Format { single: width != Width::U64, isa };
        let (x, y) = (format.value(a), format.value(b));
        match self {
            FloatOp::Add => format.result(x + y, &[a, b]),
            FloatOp::Sub => format.result(x - y, &[a, b]),
            FloatOp::Mul => format.result(x * y, &[a, b]),
            FloatOp::Div => format.result(x / y, &[a, b]),
            FloatOp::Sqrt => format.result(x.sqrt(), &[a]),
            FloatOp::Round(rounding) => format.result(rounding.whole(x), &[a]),
            FloatOp::Min | FloatOp::MinNumber => format.choose(Ordering::Less, self != FloatOp::Min, a, b),
            FloatOp::Max | FloatOp::MaxNumber => format.choose(Ordering::Greater, self != FloatOp::Max, a, b),
            FloatOp::Is(Relations(set)) => {
                u64::from(set >> x.partial_cmp(&y).map_or(3, |order| order as i8 + 1) & 1)
            }
            FloatOp::ToInteger { to, signed, rounding } => {
                to.cut(format.integer(rounding.whole(x), to, signed))
            }
            FloatOp::FromInteger { signed, rounding } => {
                format.nearby(if signed { (a as i64).into() } else { a.into() }, rounding)
            }
            FloatOp::Resize => format.resize(a),
            FloatOp::Classify => 1 << format.class(a),
        }
    }
}

pub(super) fn mul_add(width: Width, isa: Isa, [a, b, c]: [u64; 3]) -> u64 {
    let format = Format { single: width != Width::U64, isa };
    let [x, y, z] = [a, b, c].map(|bits| format.value(bits));
    let value = if format.single { (x as f32).mul_add(y as f32, z as f32).into() } else { x.mul_add(y, z) };
    // Zero times infinity hides a quiet NaN in the addend.
    let addend = if (x * y).is_nan() && !format.signals(c) && !x.is_nan() && !y.is_nan() { 0 } else { c };
    format.result(value, &[addend, a, b])
}

impl Format {
    fn value(self, bits: u64) -> f64 {
        if self.single { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    fn bits(self, value: f64) -> u64 {
        if self.single { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    fn cut(self, bits: u64) -> u64 {
        if self.single { Width::U32.cut(bits) } else { bits }
    }

    fn sign(self) -> u64 {
        self.bits(-0.0)
    }

    /// The bit that makes a NaN quiet.
    fn quiet(self) -> u64 {
        if self.single { 1 << 22 } else { 1 << 51 }
    }

    fn signals(self, bits: u64) -> bool {
        self.value(bits).is_nan() && bits & self.quiet() == 0
    }

    fn result(self, value: f64, operands: &[u64]) -> u64 {
        if !value.is_nan() {
            return self.bits(value);
        }
        let first = operands.iter().copied().find(|&bits| self.value(bits).is_nan());
        let infinity = self.bits(f64::INFINITY);
        let nan = match self.isa {
            Isa::X86_64 => first.unwrap_or(infinity | self.sign()),
            Isa::Aarch64 => {
                operands.iter().copied().find(|&bits| self.signals(bits)).or(first).unwrap_or(infinity)
            }
            Isa::Riscv64 => infinity,
        };
        self.cut(nan) | self.quiet()
    }

    /// The operand that is `wanted` in comparison with the other.
    fn choose(self, wanted: Ordering, prefers_numbers: bool, a: u64, b: u64) -> u64 {
        let (x, y) = (self.value(a), self.value(b));
        let skips = prefers_numbers && (self.isa == Isa::Riscv64 || !(self.signals(a) || self.signals(b)));
        let first = match (x.is_nan(), y.is_nan()) {
            _ if self.isa == Isa::X86_64 => x.partial_cmp(&y) == Some(wanted),
            (false, false) => x.total_cmp(&y) == wanted,
            (first, second) if skips && first != second => second,
            _ => return self.result(f64::NAN, &[a, b]),
        };
        self.cut(if first { a } else { b })
    }

    fn integer(self, whole: f64, to: Width, signed: bool) -> u64 {
        let least: i128 = if signed { -1 << (to.bits() - 1) } else { 0 };
        let most = least + (1 << to.bits()) - 1;
        let result = match self.isa {
            Isa::X86_64 if whole.is_nan() || !(least..=most).contains(&(whole as i128)) => least,
            Isa::Riscv64 if whole.is_nan() => most,
            _ => (whole as i128).clamp(least, most),
        };
        result as u64
    }

    fn nearby(self, exact: i128, rounding: Rounding) -> u64 {
        let nearest = if self.single { (exact as f32).to_bits().into() } else { (exact as f64).to_bits() };
        // One more in the bits is the next number away from zero.
        let error = |bits| (self.value(bits) as i128).abs() - exact.abs();
        let outwards = match rounding {
            Rounding::Nearest => return nearest,
            Rounding::Away => {
                return nearest + u64::from(error(nearest) < 0 && error(nearest + 1) == -error(nearest));
            }
            Rounding::Down => exact < 0,
            Rounding::Up => exact > 0,
            Rounding::Zero => false,
        };
        match outwards {
            true => nearest + u64::from(error(nearest) < 0),
            false => nearest - u64::from(error(nearest) > 0),
        }
    }

    fn resize(self, bits: u64) -> u64 {
        let from = Format { single: !self.single, ..self };
        let payload = bits & (from.quiet() - 1);
        let payload = if self.single { payload >> 29 } else { payload << 29 };
        let sign = if bits & from.sign() == 0 { 0 } else { self.sign() };
        self.result(from.value(bits), &[sign | self.bits(f64::INFINITY) | self.quiet() | payload])
    }

    /// From 0 for minus infinity to 7 for infinity, and then the signalling and the quiet NaNs.
    fn class(self, bits: u64) -> u32 {
        let size = match self.value(bits).abs() {
            value if value.is_nan() => return 9 - u32::from(self.signals(bits)),
            0.0 => 0,
            f64::INFINITY => 3,
            _ => 1 + u32::from(bits & self.bits(f64::INFINITY) != 0),
        };
        if bits & self.sign() == 0 { 4 + size } else { 3 - size }
    }
}
