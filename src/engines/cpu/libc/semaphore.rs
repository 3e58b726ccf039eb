//! Unnamed semaphores. The first word is the count.

use super::arguments::arguments;
use super::data::{change, put, read};
use super::result::{Errno, done, fail, misuse};
use super::waiters::{DESTROYED, Patience, acquire};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

/// `SEM_VALUE_MAX`.
const MOST: u64 = i32::MAX as u64;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "sem_init" => |call| {
            let semaphore = call.argument(0)?;
            match Width::U32.cut(call.number(2)?) {
                count @ ..=MOST => put(call, semaphore, count, Width::U32).and(done()),
                _ => fail(call, Errno::Invalid),
            }
        },
        "sem_destroy" => |call| {
            let semaphore = call.argument(0)?;
            put(call, semaphore, DESTROYED, Width::U32)?;
            done()
        },
        "sem_wait" => |call| wait(call, Patience::Forever),
        "sem_trywait" => |call| wait(call, Patience::Never),
        "sem_timedwait" => |call| wait(call, Patience::Until(1)),
        "sem_clockwait" => |call| wait(call, Patience::Until(2)),
        "sem_post" => post,
        "sem_getvalue" => |call| {
            let [semaphore, result] = arguments(call)?;
            let count = read(call, semaphore, Width::U32, Order::Relaxed)?;
            put(call, result, count, Width::U32)?;
            done()
        },
        _ => return None,
    })
}

fn wait(call: &mut Call, patience: Patience) -> Step<Value> {
    let semaphore = call.argument(0)?;
    match acquire(call, semaphore, patience, |count| count.checked_sub(1))? {
        true => done(),
        false if patience == Patience::Never => fail(call, Errno::Again),
        false => fail(call, Errno::TimedOut),
    }
}

fn post(call: &mut Call) -> Step<Value> {
    let semaphore = call.argument(0)?;
    match change(call, semaphore, Width::U32, Order::Release, |count| (count < MOST).then_some(count + 1))? {
        ..MOST => done(),
        MOST => fail(call, Errno::Overflow),
        _ => misuse(call, "use of a semaphore that is not initialised, or has been destroyed"),
    }
}
