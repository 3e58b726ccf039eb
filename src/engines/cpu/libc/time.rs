//! Sleeping, which does nothing, and clocks. Each thread has its own count of nanoseconds, which every clock shows.

use super::arguments::{arguments, int_argument};
use super::data::{give, put, thread_data};
use super::result::{done, nothing, unsupported};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const SECOND: u64 = 1_000_000_000;
const MICROSECOND: u64 = 1_000;

/// What a clock first shows, and how far each reading moves it.
const START: u64 = 1_000_000 * SECOND;
const TICK: u64 = 1_000_000;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "sched_yield" | "pthread_yield" | "thrd_yield" | "sleep" | "usleep" | "nanosleep"
        | "clock_nanosleep" | "thrd_sleep" => nothing,
        "poll" => |call| match call.number(1)? {
            // As with any sleep, nothing depends on its length, which may be a count of spins.
            0 if call.argument(2)?.bits as i32 >= 0 => done(),
            _ => unsupported(call, "a `poll` that is more than a sleep"),
        },
        "select" => |call| match int_argument(call, 0)? == 0 && call.number(4)? != 0 {
            true => done(),
            false => unsupported(call, "a `select` that is more than a sleep"),
        },
        "clock_gettime" => |call| tell(call, 1, 1).and(done()),
        "gettimeofday" => |call| tell(call, 0, MICROSECOND).and(done()),
        "timespec_get" => |call| tell(call, 0, 1).and_then(|()| call.argument(1)),
        "clock_getres" => |call| {
            let [_, result] = arguments(call)?;
            if call.known(result) != 0 {
                put(call, result, 0, Width::U64)?;
                put(call, result.plus(8), 1, Width::U64)?;
            }
            done()
        },
        "time" => |call| {
            let seconds = now(call)?.map(|now| now / SECOND);
            let result = call.argument(0)?;
            give(call, result, seconds, Width::U64)?;
            Ok(seconds)
        },
        "clock" => |call| Ok(now(call)?.map(|now| now.wrapping_sub(START) / MICROSECOND)),
        _ => return None,
    })
}

/// Moves the clock on by a tick, from where `jump` puts it.
fn advance(call: &mut Call, by: Value, jump: fn(u64, u64) -> u64) -> Step<Value> {
    let clock = call.thread_data().plus(thread_data::CLOCK);
    let old = call.load(clock, Width::U64, Order::Plain)?;
    let new = old.combine(by, |old, by| jump(old.max(START), by).saturating_add(TICK));
    call.store(clock, new, Width::U64, Order::Plain)?;
    Ok(new)
}

fn now(call: &mut Call) -> Step<Value> {
    advance(call, Value::from(0), u64::max)
}

/// Writes seconds, and their fraction in `unit`s of nanoseconds, where argument `index` points.
fn tell(call: &mut Call, index: usize, unit: u64) -> Step<()> {
    let result = call.argument(index)?;
    if call.known(result) == 0 {
        return Ok(());
    }
    let now = now(call)?;
    call.store(result, now.map(|now| now / SECOND), Width::U64, Order::Plain)?;
    call.store(result.plus(8), now.map(|now| now % SECOND / unit), Width::U64, Order::Plain)
}

fn nanoseconds(call: &mut Call, timespec: Value) -> Step<Value> {
    let seconds = call.load(timespec, Width::U64, Order::Plain)?;
    let fraction = call.load(timespec.plus(8), Width::U64, Order::Plain)?;
    Ok(seconds.combine(fraction, |seconds, fraction| seconds.saturating_mul(SECOND).saturating_add(fraction)))
}

/// A wait has timed out, so the clock must be past its `timespec`.
pub(super) fn pass_deadline(call: &mut Call, deadline: Value) -> Step<()> {
    let deadline = nanoseconds(call, deadline)?;
    advance(call, deadline, u64::max).map(drop)
}

pub(super) fn pass_time(call: &mut Call, length: Value) -> Step<()> {
    let length = nanoseconds(call, length)?;
    advance(call, length, u64::saturating_add).map(drop)
}
