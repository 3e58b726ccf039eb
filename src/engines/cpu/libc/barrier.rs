//! Barriers. The first word is how many threads must meet. The set of those that have come is the kernel's,
//! because the first to leave may free the barrier.

use super::data::{change, get, put, read};
use super::result::{Errno, done, int, misuse, nothing, posix};
use super::waiters::{own_bit, sleep};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const SERIAL_THREAD: i32 = -1;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_barrier_init" => |call| {
            let barrier = call.argument(0)?;
            match Width::U32.cut(call.number(2)?) {
                0 => Ok(posix(Err(Errno::Invalid))),
                count => put(call, barrier, count, Width::U32).and(done()),
            }
        },
        "pthread_barrier_destroy" => destroy,
        "pthread_barrier_wait" => wait,
        "pthread_barrierattr_destroy" | "pthread_barrierattr_setpshared" => nothing,
        _ => return None,
    })
}

fn count(call: &mut Call, barrier: Value) -> Step<u64> {
    match get(call, barrier, Width::U32)? {
        0 => misuse(call, "use of a barrier that is not initialised, or has been destroyed"),
        count => Ok(count),
    }
}

fn destroy(call: &mut Call) -> Step<Value> {
    let barrier = call.argument(0)?;
    count(call, barrier)?;
    let waiters = call.kernel_word(barrier);
    if read(call, waiters, Width::U64, Order::Relaxed)? != 0 {
        return misuse(call, "destruction of a barrier that a thread waits at");
    }
    put(call, barrier, 0, Width::U32)?;
    done()
}

fn wait(call: &mut Call) -> Step<Value> {
    let barrier = call.argument(0)?;
    let count = count(call, barrier)?;
    let waiters = call.kernel_word(barrier);
    let bit = own_bit(call);
    let is_last = |set: u64| u64::from(set.count_ones()) + 1 == count;
    let set = change(call, waiters, Width::U64, Order::AcqRel, |set| {
        Some(if is_last(set) { 0 } else { set | bit })
    })?;
    if is_last(set) {
        return Ok(int(SERIAL_THREAD));
    }
    sleep(call, waiters, Order::Acquire)?;
    done()
}
