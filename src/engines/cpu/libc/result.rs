//! The ways in which a call ends: a number, an error in one of C's three styles, or a misuse.

use super::data::thread_data;
use crate::engines::cpu::action::{Crash, Step};
use crate::engines::cpu::call::Call;
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

/// Linux's numbers, which all three architectures share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Errno {
    NotPermitted = 1,
    BadFile = 9,
    NoChild = 10,
    Again = 11,
    NoMemory = 12,
    Busy = 16,
    Invalid = 22,
    NotTerminal = 25,
    Range = 34,
    Deadlock = 35,
    Overflow = 75,
    TimedOut = 110,
}

pub(super) type Status = Result<(), Errno>;

/// Sign-extended, as RISC-V's convention needs.
pub(super) fn int(number: i32) -> Value {
    Value::from(number as u64)
}

/// The low half as an `int`.
pub(super) fn as_int(value: Value) -> Value {
    value.map(|bits| Width::U32.sign_extend(bits))
}

pub(super) fn done() -> Step<Value> {
    Ok(int(0))
}

/// The model of a call that has no effect, and gives 0.
pub(super) fn nothing(_: &mut Call) -> Step<Value> {
    done()
}

/// As `pthread_*` report it.
pub(super) fn posix(status: Status) -> Value {
    int(status.err().map_or(0, |error| error as i32))
}

/// As `<threads.h>` reports it.
pub(super) fn c11(status: Status) -> Value {
    int(match status {
        Ok(()) => 0,
        Err(Errno::Busy) => 1,
        Err(Errno::TimedOut) => 4,
        Err(_) => 2,
    })
}

pub(super) fn set_errno(call: &mut Call, error: Errno) -> Step<()> {
    call.store(call.thread_data().plus(thread_data::ERRNO), int(error as i32), Width::U32, Order::Plain)
}

/// As a system call reports it: -1, and `errno`.
pub(super) fn fail(call: &mut Call, error: Errno) -> Step<Value> {
    set_errno(call, error)?;
    Ok(int(-1))
}

/// The program has done what the standard leaves undefined.
pub(super) fn misuse<T>(call: &mut Call, what: &'static str) -> Step<T> {
    Err(call.crash(Crash::Misuse(what)))
}

pub(super) fn unsupported<T>(call: &mut Call, what: impl Into<String>) -> Step<T> {
    Err(call.unsupported(what.into()))
}
