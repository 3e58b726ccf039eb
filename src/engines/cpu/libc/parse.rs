//! Numbers from text.

use super::arguments::{arguments, int_argument};
use super::data::give;
use super::locale::is_space;
use super::result::{Errno, as_int, done, set_errno, unsupported};
use super::strings::{byte_at, span, text_within};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::Width;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name.strip_prefix("__isoc23_").unwrap_or(name) {
        "atoi" => |call| decimal(call).map(as_int),
        "atol" | "atoll" => decimal,
        "strtol" | "strtoll" | "strtoimax" => |call| with_base(call, true),
        "strtoul" | "strtoull" | "strtoumax" => |call| with_base(call, false),
        "atof" => |call| double(call, Value::from(0)),
        "strtod" => |call| call.argument(1).and_then(|end| double(call, end)),
        _ => return None,
    })
}

fn decimal(call: &mut Call) -> Step<Value> {
    integer(call, Value::from(0), 10, true)
}

fn with_base(call: &mut Call, signed: bool) -> Step<Value> {
    let [_, end] = arguments(call)?;
    match int_argument(call, 2)? {
        base @ (0 | 2..=36) => integer(call, end, base as u32, signed),
        _ => set_errno(call, Errno::Invalid).and(done()),
    }
}

/// The first argument's first word: where it starts, and as much of it as could be a number.
fn word(call: &mut Call) -> Step<(Value, String)> {
    let start = call.argument(0)?;
    let start = start.plus(span(call, start, is_space)?.0);
    let sign = u64::from(matches!(byte_at(call, start, 0)?, b'+' | b'-'));
    let length =
        sign + span(call, start.plus(sign), |byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))?.0;
    Ok((start, String::from_utf8_lossy(&text_within(call, start, length)?).into_owned()))
}

/// Says through `end` where the number ended, if there was one.
fn finish(call: &mut Call, end: Value, start: Value, length: usize) -> Step<()> {
    let after = if length == 0 { call.argument(0)? } else { start.plus(length as u64) };
    give(call, end, after, Width::U64)
}

/// The integer at the start of `word`, or one that is as far out of range, and its length.
fn leading_integer(word: &str, base: u32) -> (i128, usize) {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    let hexadecimal = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"));
    let (digits, base) =
        match (hexadecimal.filter(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit())), base) {
            (Some(digits), 0 | 16) => (digits, 16),
            (_, 0) => (unsigned, if unsigned.starts_with('0') { 8 } else { 10 }),
            _ => (unsigned, base),
        };
    let values: Vec<u32> = digits.chars().map_while(|digit| digit.to_digit(base)).collect();
    let size =
        values.iter().fold(0, |size, &digit| (size * i128::from(base) + i128::from(digit)).min(1 << 64));
    let length = if values.is_empty() { 0 } else { word.len() - digits.len() + values.len() };
    (if word.starts_with('-') { -size } else { size }, length)
}

fn integer(call: &mut Call, end: Value, base: u32, signed: bool) -> Step<Value> {
    let (start, word) = word(call)?;
    let (number, length) = leading_integer(&word, base);
    finish(call, end, start, length)?;
    let nearest = match signed {
        true => number.clamp(i64::MIN.into(), i64::MAX.into()),
        false if number.abs() > u64::MAX.into() => u64::MAX.into(),
        false => number,
    };
    if nearest != number {
        set_errno(call, Errno::Range)?;
    }
    Ok(Value::from(nearest as u64))
}

fn double(call: &mut Call, end: Value) -> Step<Value> {
    let (start, word) = word(call)?;
    if word.len() > 1024 || word.to_ascii_lowercase().contains("0x") {
        return unsupported(call, "`strtod` of a hexadecimal or very long number");
    }
    let longest =
        (1..=word.len()).rev().find_map(|length| Some((word[..length].parse::<f64>().ok()?, length)));
    let (number, length) = longest.unwrap_or((0.0, 0));
    finish(call, end, start, length)?;
    if number.is_infinite() && word[..length].contains(|c: char| c.is_ascii_digit()) {
        set_errno(call, Errno::Range)?;
    }
    call.set_float_result(Value::from(number.to_bits()));
    done()
}
