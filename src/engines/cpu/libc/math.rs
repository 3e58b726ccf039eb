//! Arithmetic. The results of libm's functions are Rust's, and none sets `errno`.

use super::result::{as_int, done};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;

/// RISC-V wants a `float`'s upper half set, and the others do not mind.
const BOX: u64 = 0xffff_ffff << 32;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "abs" => |call| Ok(as_int(call.argument(0)?.map(|bits| (bits as i32).unsigned_abs().into()))),
        "labs" | "llabs" | "imaxabs" => |call| Ok(call.argument(0)?.map(|bits| (bits as i64).unsigned_abs())),
        "ffs" => |call| Ok(as_int(call.argument(0)?).map(first_set)),
        "ffsl" | "ffsll" => |call| Ok(call.argument(0)?.map(first_set)),
        "htonl" | "ntohl" => {
            |call| Ok(as_int(call.argument(0)?.map(|bits| (bits as u32).swap_bytes().into())))
        }
        "htons" | "ntohs" => |call| Ok(call.argument(0)?.map(|bits| (bits as u16).swap_bytes().into())),
        _ => return libm::<false>(name).or_else(|| libm::<true>(name.strip_suffix('f')?)),
    })
}

fn first_set(bits: u64) -> u64 {
    if bits == 0 { 0 } else { u64::from(bits.trailing_zeros()) + 1 }
}

fn libm<const SINGLE: bool>(name: &str) -> Option<Model> {
    Some(match name {
        "fabs" => |call| unary::<SINGLE>(call, f64::abs),
        "floor" => |call| unary::<SINGLE>(call, f64::floor),
        "ceil" => |call| unary::<SINGLE>(call, f64::ceil),
        "trunc" => |call| unary::<SINGLE>(call, f64::trunc),
        "round" => |call| unary::<SINGLE>(call, f64::round),
        "rint" | "nearbyint" => |call| unary::<SINGLE>(call, f64::round_ties_even),
        "sqrt" => |call| unary::<SINGLE>(call, f64::sqrt),
        "cbrt" => |call| unary::<SINGLE>(call, f64::cbrt),
        "exp" => |call| unary::<SINGLE>(call, f64::exp),
        "exp2" => |call| unary::<SINGLE>(call, f64::exp2),
        "log" => |call| unary::<SINGLE>(call, f64::ln),
        "log2" => |call| unary::<SINGLE>(call, f64::log2),
        "log10" => |call| unary::<SINGLE>(call, f64::log10),
        "sin" => |call| unary::<SINGLE>(call, f64::sin),
        "cos" => |call| unary::<SINGLE>(call, f64::cos),
        "tan" => |call| unary::<SINGLE>(call, f64::tan),
        "asin" => |call| unary::<SINGLE>(call, f64::asin),
        "acos" => |call| unary::<SINGLE>(call, f64::acos),
        "atan" => |call| unary::<SINGLE>(call, f64::atan),
        "tanh" => |call| unary::<SINGLE>(call, f64::tanh),
        "pow" => |call| binary::<SINGLE>(call, f64::powf),
        "atan2" => |call| binary::<SINGLE>(call, f64::atan2),
        "hypot" => |call| binary::<SINGLE>(call, f64::hypot),
        "fmod" => |call| binary::<SINGLE>(call, |x, y| x % y),
        "fmin" => |call| binary::<SINGLE>(call, f64::min),
        "fmax" => |call| binary::<SINGLE>(call, f64::max),
        "copysign" => |call| binary::<SINGLE>(call, f64::copysign),
        "lround" | "llround" => |call| to_long::<SINGLE>(call, f64::round),
        "lrint" | "llrint" => |call| to_long::<SINGLE>(call, f64::round_ties_even),
        _ => return None,
    })
}

fn decode<const SINGLE: bool>(bits: u64) -> f64 {
    if SINGLE { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn encode<const SINGLE: bool>(number: f64) -> u64 {
    if SINGLE { BOX | u64::from((number as f32).to_bits()) } else { number.to_bits() }
}

fn unary<const SINGLE: bool>(call: &mut Call, function: fn(f64) -> f64) -> Step<Value> {
    let result = call.float_argument(0)?.map(|x| encode::<SINGLE>(function(decode::<SINGLE>(x))));
    call.set_float_result(result);
    done()
}

fn binary<const SINGLE: bool>(call: &mut Call, function: fn(f64, f64) -> f64) -> Step<Value> {
    let (x, y) = (call.float_argument(0)?, call.float_argument(1)?);
    call.set_float_result(
        x.combine(y, |x, y| encode::<SINGLE>(function(decode::<SINGLE>(x), decode::<SINGLE>(y)))),
    );
    done()
}

fn to_long<const SINGLE: bool>(call: &mut Call, round: fn(f64) -> f64) -> Step<Value> {
    Ok(call.float_argument(0)?.map(|x| round(decode::<SINGLE>(x)) as i64 as u64))
}
