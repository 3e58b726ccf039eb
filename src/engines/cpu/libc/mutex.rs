//! Mutexes and spin locks. The first word is 0, or the holder's number and one.

use super::arguments::{attribute, int_argument};
use super::data::{get, put, read};
use super::held::{self, Hold};
use super::result::{Errno, Status, c11, done, misuse, nothing, posix};
use super::threads::{get_attribute, set_attribute};
use super::waiters::{DESTROYED, Patience, acquire};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Chance, Order, Width};

/// Where glibc's static initialisers put the kind.
const KIND: u64 = 16;
const RECURSIVE: u64 = 1;
const ERROR_CHECKING: u64 = 2;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_mutex_init" => |call| {
            let kind = attribute(call, 1)?;
            initialise(call, kind)
        },
        "mtx_init" => |call| {
            let kind = int_argument(call, 1)? as u64 & RECURSIVE;
            initialise(call, kind)
        },
        "pthread_mutex_destroy" | "mtx_destroy" | "pthread_spin_destroy" | "pthread_rwlock_destroy" => {
            destroy
        }
        "pthread_mutex_lock" => |call| lock_first(call, Patience::Forever).map(posix),
        "pthread_mutex_trylock" => |call| lock_first(call, Patience::Never).map(posix),
        "pthread_mutex_timedlock" => |call| lock_first(call, Patience::Until(1)).map(posix),
        "pthread_mutex_clocklock" => |call| lock_first(call, Patience::Until(2)).map(posix),
        "pthread_mutex_unlock" => |call| unlock_first(call).map(posix),
        "mtx_lock" => |call| lock_first(call, Patience::Forever).map(c11),
        "mtx_trylock" => |call| match call.spurious(Chance::Failure)? {
            true => Ok(c11(Err(Errno::Busy))),
            false => lock_first(call, Patience::Never).map(c11),
        },
        "mtx_timedlock" => |call| lock_first(call, Patience::Until(1)).map(c11),
        "mtx_unlock" => |call| unlock_first(call).map(c11),
        "pthread_mutexattr_settype" => |call| set_attribute(call, 3),
        "pthread_mutexattr_gettype" => get_attribute,
        "pthread_mutexattr_destroy" | "pthread_mutexattr_setpshared" | "pthread_mutexattr_setprotocol" => {
            nothing
        }
        "pthread_spin_init" => |call| {
            let lock = call.argument(0)?;
            put(call, lock, 0, Width::U32)?;
            done()
        },
        "pthread_spin_lock" => |call| spin(call, Patience::Forever),
        "pthread_spin_trylock" => |call| spin(call, Patience::Never),
        "pthread_spin_unlock" => |call| {
            let lock = call.argument(0)?;
            match held::remove(call, lock)? {
                Some(_) => release(call, lock).map(posix),
                None => misuse(call, "unlock of a spin lock that is not held"),
            }
        },
        _ => return None,
    })
}

fn initialise(call: &mut Call, kind: u64) -> Step<Value> {
    let mutex = call.argument(0)?;
    put(call, mutex, 0, Width::U32)?;
    put(call, mutex.plus(KIND), kind, Width::U32)?;
    done()
}

fn destroy(call: &mut Call) -> Step<Value> {
    let lock = call.argument(0)?;
    match get(call, lock, Width::U32)? {
        0 => put(call, lock, DESTROYED, Width::U32)?,
        DESTROYED => return misuse(call, "a second destruction of a lock"),
        _ => return misuse(call, "destruction of a lock that is held"),
    }
    done()
}

fn lock_first(call: &mut Call, patience: Patience) -> Step<Status> {
    let mutex = call.argument(0)?;
    lock(call, mutex, patience)
}

fn unlock_first(call: &mut Call) -> Step<Status> {
    let mutex = call.argument(0)?;
    unlock(call, mutex)
}

fn spin(call: &mut Call, patience: Patience) -> Step<Value> {
    let lock = call.argument(0)?;
    take(call, lock, patience).map(posix)
}

pub(super) fn lock(call: &mut Call, mutex: Value, patience: Patience) -> Step<Status> {
    // After `fork` the list also has what the parent held.
    if held::holds(call, mutex)? && read(call, mutex, Width::U32, Order::Relaxed)? == call.thread() + 1 {
        match get(call, mutex.plus(KIND), Width::U32)? {
            RECURSIVE => return held::add(call, mutex, Hold::Nested).map(Ok),
            ERROR_CHECKING if patience != Patience::Never => return Ok(Err(Errno::Deadlock)),
            _ => {}
        }
    }
    take(call, mutex, patience)
}

pub(super) fn unlock(call: &mut Call, mutex: Value) -> Step<Status> {
    match held::remove(call, mutex)? {
        Some(Hold::Nested) => Ok(Ok(())),
        Some(_) => release(call, mutex),
        None => match get(call, mutex.plus(KIND), Width::U32)? {
            RECURSIVE | ERROR_CHECKING => Ok(Err(Errno::NotPermitted)),
            _ => misuse(call, "unlock of a mutex that is not held"),
        },
    }
}

fn take(call: &mut Call, lock: Value, patience: Patience) -> Step<Status> {
    let holder = call.thread() + 1;
    hold(call, lock, patience, Hold::Exclusive, |word| (word == 0).then_some(holder))
}

/// Acquires any kind of lock, and notes that it is held.
pub(super) fn hold(
    call: &mut Call,
    lock: Value,
    patience: Patience,
    how: Hold,
    take: impl Fn(u64) -> Option<u64>,
) -> Step<Status> {
    if !acquire(call, lock, patience, take)? {
        return Ok(Err(if patience == Patience::Never { Errno::Busy } else { Errno::TimedOut }));
    }
    held::add(call, lock, how).map(Ok)
}

pub(super) fn release(call: &mut Call, lock: Value) -> Step<Status> {
    call.store(lock, Value::from(0), Width::U32, Order::Release).map(Ok)
}
