//! The `futex` system call. The kernel's word for an address holds its sleepers, and a lock that makes comparing
//! and queueing one step. Only that lock orders anything: a thread that is woken acquires nothing from its waker.

use super::arguments::int_argument;
use super::data::read;
use super::result::{Errno, done, fail, unsupported};
use super::time::{pass_deadline, pass_time};
use super::waiters::{own_bit, pick, sleep};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Then};
use crate::engines::cpu::value::Value;
use crate::program::{Chance, Order, Width};

const LOCKED: u64 = 1 << 63;

/// An offset to addresses that no program has, and so no processes share.
const UNMAPPED: u64 = 1 << 47;

const WAIT: i32 = 0;
const WAKE: i32 = 1;
const WAIT_BITSET: i32 = 9;
const WAKE_BITSET: i32 = 10;
const PRIVATE: i32 = 128;
const REAL_TIME: i32 = 256;

/// The arguments of `syscall`.
const WORD: usize = 1;
const OPERATION: usize = 2;
const NUMBER: usize = 3;
const TIMEOUT: usize = 4;
const BITSET: usize = 6;

pub(super) fn futex(call: &mut Call) -> Step<Value> {
    let word = call.argument(WORD)?;
    if !call.known(word).is_multiple_of(4) {
        return fail(call, Errno::Invalid);
    }
    let flags = int_argument(call, OPERATION)?;
    let operation = flags & !(PRIVATE | REAL_TIME);
    if matches!(operation, WAIT_BITSET | WAKE_BITSET) && int_argument(call, BITSET)? != -1 {
        return unsupported(call, "a futex's bitset other than `FUTEX_BITSET_MATCH_ANY`");
    }
    // Linux keeps the two kinds apart, and a private futex's sleepers are those of one process.
    let queue = match flags & PRIVATE {
        0 => call.kernel_word(word),
        _ => call.kernel_word(word.plus(UNMAPPED)),
    };
    match operation {
        WAIT => wait(call, word, queue, pass_time),
        WAIT_BITSET => wait(call, word, queue, pass_deadline),
        WAKE | WAKE_BITSET => wake(call, queue),
        _ => unsupported(call, format!("futex operation {operation}")),
    }
}

/// Changes the queue once nobody has it locked, and gives what it was.
fn when_unlocked(call: &mut Call, queue: Value, order: Order, new: impl Fn(u64) -> u64) -> Step<u64> {
    call.wait(
        queue,
        Width::U64,
        order,
        |set| if set & LOCKED == 0 { Then::Write(new(set)) } else { Then::Block },
    )
}

fn unlock(call: &mut Call, queue: Value, set: u64) -> Step<()> {
    call.store(queue, Value::from(set), Width::U64, Order::Release)
}

fn wait(call: &mut Call, word: Value, queue: Value, expire: fn(&mut Call, Value) -> Step<()>) -> Step<Value> {
    let bit = own_bit(call);
    if bit == LOCKED {
        return unsupported(call, "a futex wait by a 64th thread");
    }
    let expected = Width::U32.cut(call.number(NUMBER)?);
    let set = when_unlocked(call, queue, Order::Acquire, |set| set | LOCKED)?;
    if read(call, word, Width::U32, Order::Relaxed)? != expected {
        unlock(call, queue, set)?;
        return fail(call, Errno::Again);
    }
    if call.spurious(Chance::Wake)? {
        return unlock(call, queue, set).and(done());
    }
    unlock(call, queue, set | bit)?;
    let timeout = call.argument(TIMEOUT)?;
    if call.known(timeout) == 0 {
        return sleep(call, queue, Order::Relaxed).and(done());
    }
    // The time may run out at any moment.
    if when_unlocked(call, queue, Order::Relaxed, |set| set & !bit)? & bit == 0 {
        return done();
    }
    expire(call, timeout)?;
    fail(call, Errno::TimedOut)
}

/// It writes the queue even if that is empty, so that a later waiter sees what came before the wake-up.
fn wake(call: &mut Call, queue: Value) -> Step<Value> {
    let most = int_argument(call, NUMBER)?.max(1) as u32;
    let wakes_all = |set: u64| set.count_ones() <= most;
    let set = when_unlocked(call, queue, Order::AcqRel, |set| if wakes_all(set) { 0 } else { set | LOCKED })?;
    if !wakes_all(set) {
        let woken = pick(call, set, most)?;
        unlock(call, queue, set & !woken)?;
    }
    Ok(Value::from(u64::from(set.count_ones().min(most))))
}
