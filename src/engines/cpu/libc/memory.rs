//! Copying, filling and comparing memory. Each byte is a plain access like any other.
//!
//! The loops take a block at a time and then start again, which keeps their logs short.

use super::arguments::arguments;
use super::data::get;
use super::result::{done, int, misuse};
use crate::engines::cpu::action::{Step, Stop};
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const BLOCK: u64 = 64;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "memcpy" | "memmove" | "__tsan_memcpy" | "__tsan_memmove" => memmove,
        "__memcpy_chk" | "__memmove_chk" => |call| checked(call, memmove),
        "mempcpy" | "__mempcpy" => mempcpy,
        "__mempcpy_chk" => |call| checked(call, mempcpy),
        "bcopy" => |call| {
            let [from, to, count] = arguments(call)?;
            copy(call, to, from, count, to)
        },
        "memset" | "__tsan_memset" => memset,
        "__memset_chk" => |call| checked(call, memset),
        "bzero" | "explicit_bzero" => |call| {
            let [to, count] = arguments(call)?;
            fill(call, to, int(0), count, to)
        },
        "memcmp" | "bcmp" | "__memcmpeq" => compare,
        "memchr" => find,
        "memrchr" => |call| {
            let [start, wanted, count] = arguments(call)?;
            for index in (0..call.known(count)).rev() {
                if get(call, start.plus(index), Width::U8)? == Width::U8.cut(call.known(wanted)) {
                    return Ok(start.plus(index));
                }
            }
            done()
        },
        _ => return None,
    })
}

/// What `_FORTIFY_SOURCE` checks.
pub(super) fn check_room(call: &mut Call, needed: u64, room: u64) -> Step<()> {
    if needed > room { misuse(call, "a write past the end of a buffer") } else { Ok(()) }
}

/// A function whose third argument is a count, with the room as a fourth.
pub(super) fn checked(call: &mut Call, model: Model) -> Step<Value> {
    let (count, room) = (call.number(2)?, call.number(3)?);
    check_room(call, count, room)?;
    model(call)
}

fn memmove(call: &mut Call) -> Step<Value> {
    let [to, from, count] = arguments(call)?;
    copy(call, to, from, count, to)
}

fn mempcpy(call: &mut Call) -> Step<Value> {
    let [to, from, count] = arguments(call)?;
    copy(call, to, from, count, to.combine(count, u64::wrapping_add))
}

fn memset(call: &mut Call) -> Step<Value> {
    let [to, byte, count] = arguments(call)?;
    fill(call, to, byte, count, to)
}

/// Bytes on their way to one place: each piece's address there, its width and its value.
pub(super) struct Pieces(Vec<(Value, Width, Value)>);

impl Pieces {
    pub(super) fn read(call: &mut Call, to: Value, from: Value, count: u64) -> Step<Pieces> {
        let mut pieces = Vec::new();
        let mut offset = 0;
        while offset < count {
            let source = call.chunk(from.plus(offset), count - offset)?;
            let width = call.chunk(to.plus(offset), source.bytes())?;
            pieces.push((to.plus(offset), width, call.load_raw(from.plus(offset), width)?));
            offset += width.bytes();
        }
        Ok(Pieces(pieces))
    }

    pub(super) fn write(self, call: &mut Call) -> Step<()> {
        self.0.into_iter().try_for_each(|(to, width, value)| call.store(to, value, width, Order::Plain))
    }
}

/// Copies one block, and gives the destination, source and count of what is left.
fn copy_some(call: &mut Call, [to, from, count]: [Value; 3]) -> Step<Option<[Value; 3]>> {
    let count = call.known(count);
    if count == 0 {
        return Ok(None);
    }
    let source = call.known(from);
    let backwards = call.known(to).wrapping_sub(source) < count;
    let room = if backwards { source.wrapping_add(count - 1) % BLOCK + 1 } else { BLOCK - source % BLOCK };
    let now = room.min(count);
    let left = count - now;
    let (start, rest) = if backwards { (left, 0) } else { (0, now) };
    Pieces::read(call, to.plus(start), from.plus(start), now)?.write(call)?;
    Ok((left > 0).then(|| [to.plus(rest), from.plus(rest), Value::from(left)]))
}

fn copy(call: &mut Call, to: Value, from: Value, count: Value, result: Value) -> Step<Value> {
    let rest: Model = |call| {
        let [to, from, count, result] = arguments(call)?;
        copy(call, to, from, count, result)
    };
    match copy_some(call, [to, from, count])? {
        Some([to, from, count]) => Err(call.again(rest, &[to, from, count, result])),
        None => Ok(result),
    }
}

/// The rest of `realloc`, which gives `new`.
pub(super) fn copy_and_free(call: &mut Call, new: Value, old: Value, count: u64) -> Stop {
    fn rest(call: &mut Call) -> Step<Value> {
        let [to, from, count, new, old] = arguments(call)?;
        match copy_some(call, [to, from, count])? {
            Some([to, from, count]) => Err(call.again(rest, &[to, from, count, new, old])),
            None => call.free(old).and(Ok(new)),
        }
    }
    call.again(rest, &[new, old, Value::from(count), new, old])
}

pub(super) fn fill(call: &mut Call, to: Value, byte: Value, count: Value, result: Value) -> Step<Value> {
    let rest: Model = |call| {
        let [to, byte, count, result] = arguments(call)?;
        fill(call, to, byte, count, result)
    };
    let count = call.known(count);
    let pattern = byte.map(|byte| u64::from_ne_bytes([byte as u8; 8]));
    let mut offset = 0;
    while offset < count {
        if offset >= BLOCK {
            return Err(call.again(rest, &[to.plus(offset), byte, Value::from(count - offset), result]));
        }
        let width = call.chunk(to.plus(offset), count - offset)?;
        call.store(to.plus(offset), pattern.map(|bits| width.cut(bits)), width, Order::Plain)?;
        offset += width.bytes();
    }
    Ok(result)
}

/// It may read what was never written, such as a structure's padding.
fn compare(call: &mut Call) -> Step<Value> {
    let [left, right, count] = arguments(call)?;
    let count = call.known(count);
    let mut offset = 0;
    while offset < count {
        let (left, right) = (left.plus(offset), right.plus(offset));
        if offset >= BLOCK {
            return Err(call.again(compare, &[left, right, Value::from(count - offset)]));
        }
        let width = call.chunk(left, count - offset)?;
        let width = call.chunk(right, width.bytes())?;
        let (left, right) = (call.load_raw(left, width)?, call.load_raw(right, width)?);
        let mut pairs = call.known(left).to_le_bytes().into_iter().zip(call.known(right).to_le_bytes());
        if let Some((left, right)) = pairs.find(|(left, right)| left != right) {
            return Ok(int(i32::from(left) - i32::from(right)));
        }
        offset += width.bytes();
    }
    done()
}

fn find(call: &mut Call) -> Step<Value> {
    let [start, wanted, count] = arguments(call)?;
    let count = call.known(count);
    for offset in 0..count {
        if offset == BLOCK {
            return Err(call.again(find, &[start.plus(offset), wanted, Value::from(count - offset)]));
        }
        if get(call, start.plus(offset), Width::U8)? == Width::U8.cut(call.known(wanted)) {
            return Ok(start.plus(offset));
        }
    }
    done()
}
