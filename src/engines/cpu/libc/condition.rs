//! Condition variables, which order nothing themselves: the mutex does.
//!
//! The set of waiters is the kernel's, because POSIX lets a program free the variable as soon as it has woken them.
//! The variable's own first word only says whether it has been destroyed.

use super::arguments::arguments;
use super::data::{change, get, put, read};
use super::mutex::{lock, unlock};
use super::result::{Errno, Status, c11, done, misuse, nothing, posix};
use super::time::pass_deadline;
use super::waiters::{DESTROYED, Patience, own_bit, pick, sleep};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Chance, Order, Width};

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_cond_init" | "cnd_init" => |call| {
            let variable = call.argument(0)?;
            put(call, variable, 0, Width::U32)?;
            done()
        },
        "pthread_cond_destroy" | "cnd_destroy" => destroy,
        "pthread_cond_wait" => |call| wait(call).map(posix),
        "pthread_cond_timedwait" => |call| wait_until(call, 2).map(posix),
        "pthread_cond_clockwait" => |call| wait_until(call, 3).map(posix),
        "cnd_wait" => |call| wait(call).map(c11),
        "cnd_timedwait" => |call| wait_until(call, 2).map(c11),
        "pthread_cond_signal" | "cnd_signal" => signal,
        "pthread_cond_broadcast" | "cnd_broadcast" => |call| {
            let waiters = waiters(call)?;
            change(call, waiters, Width::U64, Order::Relaxed, |set| (set != 0).then_some(0))?;
            done()
        },
        "pthread_condattr_destroy" | "pthread_condattr_setclock" | "pthread_condattr_setpshared" => nothing,
        _ => return None,
    })
}

fn waiters(call: &mut Call) -> Step<Value> {
    let variable = call.argument(0)?;
    match get(call, variable, Width::U32)? {
        0 => Ok(call.kernel_word(variable)),
        _ => misuse(call, "use of a condition variable that is not initialised, or has been destroyed"),
    }
}

fn destroy(call: &mut Call) -> Step<Value> {
    let waiters = waiters(call)?;
    if read(call, waiters, Width::U64, Order::Relaxed)? != 0 {
        return misuse(call, "destruction of a condition variable that a thread waits on");
    }
    let variable = call.argument(0)?;
    put(call, variable, DESTROYED, Width::U32)?;
    done()
}

fn enter(call: &mut Call, waiters: Value) -> Step<()> {
    let bit = own_bit(call);
    change(call, waiters, Width::U64, Order::Relaxed, |set| Some(set | bit)).map(drop)
}

/// Says whether no signal had come.
fn leave(call: &mut Call, waiters: Value) -> Step<bool> {
    let bit = own_bit(call);
    Ok(change(call, waiters, Width::U64, Order::Relaxed, |set| (set & bit != 0).then_some(set & !bit))? & bit
        != 0)
}

fn wait(call: &mut Call) -> Step<Status> {
    let [_, mutex] = arguments(call)?;
    let waiters = waiters(call)?;
    // A waiter that no signal picks might as well never be in the set.
    let sleeps = !call.spurious(Chance::Wake)?;
    if sleeps {
        enter(call, waiters)?;
    }
    if let Err(error) = unlock(call, mutex)? {
        return if sleeps { leave(call, waiters).map(|_| Err(error)) } else { Ok(Err(error)) };
    }
    if sleeps {
        sleep(call, waiters, Order::Relaxed)?;
    }
    lock(call, mutex, Patience::Forever)
}

/// It never blocks, since its time may run out at any moment. POSIX lets it use up a signal even then.
fn wait_until(call: &mut Call, deadline: usize) -> Step<Status> {
    let [_, mutex] = arguments(call)?;
    let waiters = waiters(call)?;
    enter(call, waiters)?;
    let unlocked = unlock(call, mutex)?;
    let unsignalled = leave(call, waiters)?;
    if unlocked.is_err() {
        return Ok(unlocked);
    }
    let timed_out = if unsignalled { !call.spurious(Chance::Wake)? } else { call.spurious(Chance::Timeout)? };
    let locked = lock(call, mutex, Patience::Forever)?;
    if !timed_out {
        return Ok(locked);
    }
    let deadline = call.argument(deadline)?;
    pass_deadline(call, deadline)?;
    Ok(Err(Errno::TimedOut))
}

fn signal(call: &mut Call) -> Step<Value> {
    let waiters = waiters(call)?;
    let set = change(call, waiters, Width::U64, Order::Relaxed, |set| set.is_power_of_two().then_some(0))?;
    if set.count_ones() > 1 {
        let chosen = pick(call, set, 1)?;
        // If that one has left meanwhile, another is woken.
        change(call, waiters, Width::U64, Order::Relaxed, |set| match set & chosen {
            0 => Some(set & set.checked_sub(1)?),
            _ => Some(set & !chosen),
        })?;
    }
    done()
}
