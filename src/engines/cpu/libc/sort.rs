//! `qsort` and `bsearch`. Each starts again after every comparison, which keeps its log short.

use super::arguments::arguments;
use super::memory::Pieces;
use super::result::{done, unsupported};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::Width;

/// The most bytes to sort, since insertion takes quadratic time.
const LARGEST: u64 = 1 << 16;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "qsort" | "qsort_r" => sort,
        "bsearch" => search,
        _ => return None,
    })
}

fn pack(high: u64, low: u64) -> Value {
    Value::from(high << 32 | low)
}

fn unpack(call: &mut Call, pair: Value) -> (u64, u64) {
    let pair = call.known(pair);
    (pair >> 32, Width::U32.cut(pair))
}

fn sort(call: &mut Call) -> Step<Value> {
    let [base, _, _, compare, context] = arguments(call)?;
    let (count, size) = (call.number(1)?, call.number(2)?);
    match count.saturating_mul(size) {
        0 => done(),
        1..=LARGEST => {
            Err(call.again(insert, &[base, compare, context, pack(count, size), Value::from(1), pack(0, 1)]))
        }
        _ => unsupported(call, format!("`qsort` of more than {LARGEST} bytes")),
    }
}

/// One step of a binary insertion, which is stable as glibc's sort is. Element `next` belongs within `range`.
fn insert(call: &mut Call) -> Step<Value> {
    let [base, compare, context, shape, next, range] = arguments(call)?;
    let ((count, size), next, (low, high)) = (unpack(call, shape), call.known(next), unpack(call, range));
    if next >= count {
        return done();
    }
    let element = |index: u64| base.plus(index * size);
    let (next, range) = if low < high {
        let middle = low.midpoint(high);
        let order = call.invoke(compare, &[element(middle), element(next), context])?;
        (next, if call.known(order) as i32 > 0 { pack(low, middle) } else { pack(middle + 1, high) })
    } else {
        rotate(call, element(low), (next - low) * size, size)?;
        (next + 1, pack(0, next + 1))
    };
    Err(call.again(insert, &[base, compare, context, shape, Value::from(next), range]))
}

/// Moves the `size` bytes that follow `length` others in front of them.
fn rotate(call: &mut Call, start: Value, length: u64, size: u64) -> Step<()> {
    if length == 0 {
        return Ok(());
    }
    let last = Pieces::read(call, start, start.plus(length), size)?;
    Pieces::read(call, start.plus(size), start, length)?.write(call)?;
    last.write(call)
}

fn search(call: &mut Call) -> Step<Value> {
    let [key, base, count, size, compare] = arguments(call)?;
    let (count, stride) = (call.known(count), call.known(size));
    if count == 0 {
        return done();
    }
    let middle = base.plus((count / 2).wrapping_mul(stride));
    let order = call.invoke(compare, &[key, middle])?;
    let (base, count) = match call.known(order) as i32 {
        0 => return Ok(middle),
        ..0 => (base, count / 2),
        _ => (middle.plus(stride), count - count / 2 - 1),
    };
    Err(call.again(search, &[key, base, Value::from(count), size, compare]))
}
