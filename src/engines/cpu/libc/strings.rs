//! The `str` functions. They read a byte at a time, and no further than they must.

use super::arguments::arguments;
use super::data::{get, put, thread_data};
use super::heap::allocate;
use super::memory::{check_room, checked, fill};
use super::result::{done, int, unsupported};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

/// The most bytes in a string, or in what one call prints.
pub(super) const LONGEST: u64 = 1 << 20;

const UNBOUNDED: u64 = u64::MAX;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "strlen" => |call| length(call, UNBOUNDED),
        "strnlen" => |call| call.number(1).and_then(|most| length(call, most)),
        "strcmp" | "strcoll" => |call| compare(call, UNBOUNDED, |byte| *byte),
        "strncmp" => |call| call.number(2).and_then(|most| compare(call, most, |byte| *byte)),
        "strcasecmp" => |call| compare(call, UNBOUNDED, u8::to_ascii_lowercase),
        "strncasecmp" => |call| call.number(2).and_then(|most| compare(call, most, u8::to_ascii_lowercase)),
        "strcpy" => |call| copy(call, 0, UNBOUNDED, UNBOUNDED).and_then(|_| call.argument(0)),
        "__strcpy_chk" => |call| checked_copy(call).and_then(|_| call.argument(0)),
        "stpcpy" => |call| copy(call, 0, UNBOUNDED, UNBOUNDED),
        "__stpcpy_chk" => checked_copy,
        "strncpy" => copy_padded,
        "__strncpy_chk" => |call| checked(call, copy_padded),
        "strcat" => |call| append(call, None, None),
        "__strcat_chk" => |call| append(call, None, Some(2)),
        "strncat" => |call| append(call, Some(2), None),
        "__strncat_chk" => |call| append(call, Some(2), Some(3)),
        "strdup" | "__strdup" => |call| duplicate(call, UNBOUNDED),
        "strndup" => |call| call.number(1).and_then(|most| duplicate(call, most)),
        "strchr" | "index" => |call| Ok(find(call)?.unwrap_or(int(0))),
        "strchrnul" => |call| Ok(find(call)?.unwrap_or_else(|end| end)),
        "strrchr" | "rindex" => find_last,
        "strstr" => find_text,
        "strspn" => |call| Ok(Value::from(span_of_arguments(call, true)?.0)),
        "strcspn" => |call| Ok(Value::from(span_of_arguments(call, false)?.0)),
        "strpbrk" => |call| match span_of_arguments(call, false)? {
            (_, 0) => done(),
            (length, _) => Ok(call.argument(0)?.plus(length)),
        },
        "strtok" => |call| token(call, call.thread_data().plus(thread_data::NEXT_TOKEN)),
        "strtok_r" => |call| call.argument(2).and_then(|next| token(call, next)),
        _ => return None,
    })
}

pub(super) fn byte_at(call: &mut Call, start: Value, index: u64) -> Step<u8> {
    if index > LONGEST {
        return unsupported(call, format!("a string of more than {LONGEST} bytes"));
    }
    Ok(get(call, start.plus(index), Width::U8)? as u8)
}

pub(super) fn text(call: &mut Call, start: Value) -> Step<Vec<u8>> {
    text_within(call, start, UNBOUNDED)
}

pub(super) fn text_within(call: &mut Call, start: Value, most: u64) -> Step<Vec<u8>> {
    let mut text = Vec::new();
    for index in 0..most {
        match byte_at(call, start, index)? {
            0 => break,
            byte => text.push(byte),
        }
    }
    Ok(text)
}

fn text_argument(call: &mut Call, index: usize, most: u64) -> Step<Vec<u8>> {
    let start = call.argument(index)?;
    text_within(call, start, most)
}

/// Gives the address after the last.
fn put_bytes(call: &mut Call, to: Value, bytes: &[u8]) -> Step<Value> {
    bytes.iter().try_fold(to, |to, &byte| put(call, to, byte.into(), Width::U8).and(Ok(to.plus(1))))
}

/// Gives the address of the terminator that it adds.
pub(super) fn put_text(call: &mut Call, to: Value, text: &[u8]) -> Step<Value> {
    let end = put_bytes(call, to, text)?;
    put(call, end, 0, Width::U8).and(Ok(end))
}

/// A copy on the heap.
pub(super) fn new_text(call: &mut Call, text: &[u8]) -> Step<Value> {
    let copy = allocate(call, text.len() as u64 + 1, 1, false)?;
    put_text(call, copy, text).and(Ok(copy))
}

fn length(call: &mut Call, most: u64) -> Step<Value> {
    Ok(Value::from(text_argument(call, 0, most)?.len() as u64))
}

fn compare(call: &mut Call, most: u64, fold: fn(&u8) -> u8) -> Step<Value> {
    let [left, right] = arguments(call)?;
    for index in 0..most {
        let (left, right) = (fold(&byte_at(call, left, index)?), fold(&byte_at(call, right, index)?));
        if left != right || left == 0 {
            return Ok(int(i32::from(left) - i32::from(right)));
        }
    }
    done()
}

/// Copies up to `most` bytes of the second argument to `offset` in the first. Gives the new end.
fn copy(call: &mut Call, offset: u64, most: u64, room: u64) -> Step<Value> {
    let text = text_argument(call, 1, most)?;
    check_room(call, offset + text.len() as u64 + 1, room)?;
    let to = call.argument(0)?;
    put_text(call, to.plus(offset), &text)
}

fn checked_copy(call: &mut Call) -> Step<Value> {
    let room = call.number(2)?;
    copy(call, 0, UNBOUNDED, room)
}

fn copy_padded(call: &mut Call) -> Step<Value> {
    let (to, count) = (call.argument(0)?, call.number(2)?);
    let text = text_argument(call, 1, count)?;
    let end = put_bytes(call, to, &text)?;
    fill(call, end, int(0), Value::from(count - text.len() as u64), to)
}

/// `most` and `room` say which arguments those are, if any.
fn append(call: &mut Call, most: Option<usize>, room: Option<usize>) -> Step<Value> {
    let mut bound = |index: Option<usize>| index.map_or(Ok(UNBOUNDED), |index| call.number(index));
    let (most, room) = (bound(most)?, bound(room)?);
    let offset = text_argument(call, 0, UNBOUNDED)?.len() as u64;
    copy(call, offset, most, room)?;
    call.argument(0)
}

fn duplicate(call: &mut Call, most: u64) -> Step<Value> {
    let text = text_argument(call, 0, most)?;
    new_text(call, &text)
}

/// How many bytes at the start are `wanted`, and the byte after them.
pub(super) fn span(call: &mut Call, start: Value, wanted: impl Fn(u8) -> bool) -> Step<(u64, u8)> {
    let mut length = 0;
    loop {
        match byte_at(call, start, length)? {
            byte if byte != 0 && wanted(byte) => length += 1,
            byte => return Ok((length, byte)),
        }
    }
}

fn span_of_arguments(call: &mut Call, inside: bool) -> Step<(u64, u8)> {
    let (start, set) = (call.argument(0)?, text_argument(call, 1, UNBOUNDED)?);
    span(call, start, |byte| set.contains(&byte) == inside)
}

/// Where the byte first is, or else where the string ends.
fn find(call: &mut Call) -> Step<Result<Value, Value>> {
    let (start, wanted) = (call.argument(0)?, call.number(1)? as u8);
    let (length, byte) = span(call, start, |byte| byte != wanted)?;
    Ok(if byte == wanted { Ok(start.plus(length)) } else { Err(start.plus(length)) })
}

fn pointer_into_first(call: &mut Call, index: Option<usize>) -> Step<Value> {
    index.map_or(done(), |index| Ok(call.argument(0)?.plus(index as u64)))
}

fn find_last(call: &mut Call) -> Step<Value> {
    let (mut text, wanted) = (text_argument(call, 0, UNBOUNDED)?, call.number(1)? as u8);
    text.push(0);
    pointer_into_first(call, text.iter().rposition(|&byte| byte == wanted))
}

fn find_text(call: &mut Call) -> Step<Value> {
    let (text, wanted) = (text_argument(call, 0, UNBOUNDED)?, text_argument(call, 1, UNBOUNDED)?);
    pointer_into_first(call, (0..=text.len()).find(|&index| text[index..].starts_with(&wanted)))
}

/// `next` is where the place to go on from is kept.
fn token(call: &mut Call, next: Value) -> Step<Value> {
    let (mut start, separators) = (call.argument(0)?, text_argument(call, 1, UNBOUNDED)?);
    if call.known(start) == 0 {
        start = call.load(next, Width::U64, Order::Plain)?;
    }
    let start = start.plus(span(call, start, |byte| separators.contains(&byte))?.0);
    let (length, after) = span(call, start, |byte| !separators.contains(&byte))?;
    if after != 0 {
        put(call, start.plus(length), 0, Width::U8)?;
    }
    call.store(next, start.plus(length + u64::from(after != 0)), Width::U64, Order::Plain)?;
    if length == 0 { done() } else { Ok(start) }
}
