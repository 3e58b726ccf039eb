//! SSE's integer arithmetic and shuffles, on two whole vectors.

use super::vector::lane;
use crate::program::Operand::Const;
use crate::program::Width::{U8, U16, U32, U64};
use crate::program::{BinOp, LaneOp, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::lanes::{self, Halves, NOTHING, ZEROS};

/// The names, but for their last letter, that stand for one operation on each lane, and its sign.
const LANEWISE: [(&str, LaneOp, bool); 16] = [
    ("padd", LaneOp::Add, false),
    ("psub", LaneOp::Sub, false),
    ("padds", LaneOp::SaturatingAdd, true),
    ("paddus", LaneOp::SaturatingAdd, false),
    ("psubs", LaneOp::SaturatingSub, true),
    ("psubus", LaneOp::SaturatingSub, false),
    ("pmull", LaneOp::Mul, false),
    ("pmulh", LaneOp::MulHigh, true),
    ("pmulhu", LaneOp::MulHigh, false),
    ("pavg", LaneOp::Average, false),
    ("pmins", LaneOp::Min, true),
    ("pminu", LaneOp::Min, false),
    ("pmaxs", LaneOp::Max, true),
    ("pmaxu", LaneOp::Max, false),
    ("pcmpeq", LaneOp::Eq, false),
    ("pcmpgt", LaneOp::Gt, true),
];

/// A name without its last letter, and the lane that the letter stands for.
fn sized(name: &str) -> Option<(&str, Width)> {
    let (stem, letter) = name.split_at_checked(name.len().checked_sub(1)?)?;
    Some((stem, lane(letter)?))
}

/// Shifts by the low half of `count`.
pub(super) fn shift(e: &mut Emitter, name: &str, a: Halves, count: Halves) -> Option<Halves> {
    let (op, lane, signed) = match (name, sized(name)?, count[0]) {
        ("pslldq", _, Const(by)) => {
            return Some(lanes::permute(e, &a, U8, |index| {
                index.checked_sub(by.min(16) as u32).unwrap_or(NOTHING)
            }));
        }
        ("psrldq", _, Const(by)) => {
            return Some(lanes::permute(e, &a, U8, |index| index + by.min(16) as u32));
        }
        (_, ("psll", lane), _) => (LaneOp::ShiftLeft, lane, false),
        (_, ("psrl", lane), _) => (LaneOp::ShiftRight, lane, false),
        (_, ("psra", lane), _) => (LaneOp::ShiftRight, lane, true),
        _ => return None,
    };
    Some(lanes::zip(e, op, lane, signed, a, [count[0]; 2]))
}

pub(super) fn arithmetic(e: &mut Emitter, name: &str, a: Halves, b: Halves) -> Option<Halves> {
    let products = |e: &mut Emitter, wide, signed| {
        let [a, b] = [a, b].map(|vector| lanes::split_pairs(e, vector, wide, signed));
        [0, 1].map(|side| lanes::zip(e, LaneOp::Mul, wide, signed, a[side], b[side]))
    };
    let pack = |e: &mut Emitter, from, to, to_signed| {
        [a, b].map(|vector| {
            let clamped = lanes::clamp(e, vector, from, true, to_signed);
            lanes::narrow(e, clamped, to)
        })
    };
    Some(match name {
        "pxor" | "xorps" | "xorpd" => lanes::bitwise(e, BinOp::Xor, a, b),
        "por" | "orps" | "orpd" => lanes::bitwise(e, BinOp::Or, a, b),
        "pand" | "andps" | "andpd" => lanes::bitwise(e, BinOp::And, a, b),
        "pandn" | "andnps" | "andnpd" => {
            let inverse = lanes::invert(e, a);
            lanes::bitwise(e, BinOp::And, inverse, b)
        }
        "pmuludq" | "pmuldq" => products(e, U64, name == "pmuldq")[0],
        "pmaddwd" => {
            let [even, odd] = products(e, U32, true);
            lanes::zip(e, LaneOp::Add, U32, true, even, odd)
        }
        "psadbw" => {
            let distances = lanes::zip(e, LaneOp::Distance, U8, false, a, b);
            [U16, U32, U64].into_iter().fold(distances, |sums, wide| lanes::add_pairs(e, sums, wide, false))
        }
        "packsswb" | "packuswb" => pack(e, U16, U8, name == "packsswb"),
        "packssdw" | "packusdw" => pack(e, U32, U16, name == "packssdw"),
        _ => match sized(name)? {
            ("pabs", lane) => lanes::zip(e, LaneOp::Distance, lane, true, b, ZEROS),
            (stem, lane) => {
                let &(_, op, signed) = LANEWISE.iter().find(|(known, ..)| *known == stem)?;
                lanes::zip(e, op, lane, signed, a, b)
            }
        },
    })
}

pub(super) fn shuffle(e: &mut Emitter, name: &str, a: Halves, b: Halves, control: u32) -> Option<Halves> {
    let both = [a[0], a[1], b[0], b[1]];
    let field = |index: u32| control >> (2 * (index % 4)) & 3;
    let interleave = |e: &mut Emitter, lane| {
        let (count, high) = (lanes::count(lane), u32::from(name.contains("ckh")));
        lanes::permute(e, &both, lane, |index| index % 2 * count + high * count / 2 + index / 2)
    };
    let blend = |e: &mut Emitter, lane| {
        lanes::permute(e, &both, lane, |index| index + (control >> index & 1) * lanes::count(lane))
    };
    Some(match name {
        "punpcklbw" | "punpckhbw" => interleave(e, U8),
        "punpcklwd" | "punpckhwd" => interleave(e, U16),
        "punpckldq" | "punpckhdq" | "unpcklps" | "unpckhps" => interleave(e, U32),
        "punpcklqdq" | "punpckhqdq" | "unpcklpd" | "unpckhpd" => interleave(e, U64),
        "pblendw" => blend(e, U16),
        "blendps" | "pblendd" => blend(e, U32),
        "blendpd" => blend(e, U64),
        "movhlps" => [b[1], a[1]],
        "shufpd" => [a[control as usize & 1], b[control as usize >> 1 & 1]],
        "shufps" => lanes::permute(e, &both, U32, |index| index / 2 * 4 + field(index)),
        "pshufd" => lanes::permute(e, &b, U32, field),
        "pshuflw" => lanes::permute(e, &b, U16, |index| if index < 4 { field(index) } else { index }),
        "pshufhw" => lanes::permute(e, &b, U16, |index| if index < 4 { index } else { 4 + field(index) }),
        "movsldup" => lanes::permute(e, &b, U32, |index| index & !1),
        "movshdup" => lanes::permute(e, &b, U32, |index| index | 1),
        "palignr" => lanes::permute(e, &[b[0], b[1], a[0], a[1]], U8, |index| index + control % 256),
        "pshufb" => {
            let indices = b.map(|half| e.with(BinOp::And, half, 0x8f8f_8f8f_8f8f_8f8f));
            lanes::look_up(e, a, indices)
        }
        _ => return None,
    })
}
