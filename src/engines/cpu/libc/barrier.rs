//! Barriers. The first word is how many threads must meet, under the mark [`LIVE`]. The set of those that have come
//! is the kernel's, because the first to leave may free the barrier.

use super::data::{change, get, put, read};
use super::result::{Errno, done, int, misuse, nothing, posix};
use super::waiters::{own_bit, sleep};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::layout::{self, Region};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const SERIAL_THREAD: i32 = -1;
/// Unlikely to be there by chance.
const LIVE: u64 = 0x9e37_79b9;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_barrier_init" => initialise,
        "pthread_barrier_destroy" => destroy,
        "pthread_barrier_wait" => wait,
        "pthread_barrierattr_destroy" | "pthread_barrierattr_setpshared" => nothing,
        _ => return None,
    })
}

fn initialise(call: &mut Call) -> Step<Value> {
    let (barrier, count) = (call.argument(0)?, Width::U32.cut(call.number(2)?));
    if count == 0 {
        return Ok(posix(Err(Errno::Invalid)));
    }
    // A stack may still hold the barrier of a function that has returned.
    if !matches!(layout::region(call.known(barrier)), Region::Stack(_)) {
        let old = call.load_raw(barrier, Width::U64)?;
        if call.known(old) >> 32 == LIVE {
            return misuse(call, "a second initialisation of a barrier that has not been destroyed");
        }
    }
    put(call, barrier, LIVE << 32 | count, Width::U64).and(done())
}

fn count(call: &mut Call, barrier: Value) -> Step<u64> {
    match get(call, barrier, Width::U64)? {
        word if word >> 32 == LIVE => Ok(Width::U32.cut(word)),
        _ => misuse(call, "use of a barrier that is not initialised, or has been destroyed"),
    }
}

fn destroy(call: &mut Call) -> Step<Value> {
    let barrier = call.argument(0)?;
    count(call, barrier)?;
    let waiters = call.kernel_word(barrier);
    if read(call, waiters, Width::U64, Order::Relaxed)? != 0 {
        return misuse(call, "destruction of a barrier that a thread waits at");
    }
    put(call, barrier, 0, Width::U64)?;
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
