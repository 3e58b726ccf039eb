//! Creating and joining threads. A `pthread_t` is the thread's number and one.

use super::arguments::{arguments, attribute, int_argument};
use super::data::{change, get, give, process_data, put, variable};
use super::life::end_thread;
use super::result::{Errno, Status, c11, done, int, misuse, nothing, posix, unsupported};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const DETACHED: u64 = 1;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_create" => |call| {
            let [handle, _, function, argument] = arguments(call)?;
            let detached = attribute(call, 1)? == DETACHED;
            create(call, handle, [function, argument], detached)
        },
        "thrd_create" => |call| {
            let [handle, function, argument] = arguments(call)?;
            create(call, handle, [function, argument], false)
        },
        "pthread_join" => |call| join(call, Width::U64).map(posix),
        "thrd_join" => |call| join(call, Width::U32).map(c11),
        "pthread_detach" | "thrd_detach" => |call| {
            let thread = named_thread(call)?;
            claim(call, thread)?;
            done()
        },
        "pthread_exit" | "thrd_exit" => exit,
        "pthread_self" | "thrd_current" => |call| Ok(Value::from(call.thread() + 1)),
        "pthread_equal" | "thrd_equal" => |call| {
            let [one, other] = arguments(call)?;
            Ok(one.combine(other, |one, other| u64::from(one == other)))
        },
        "pthread_attr_init"
        | "pthread_mutexattr_init"
        | "pthread_condattr_init"
        | "pthread_rwlockattr_init"
        | "pthread_barrierattr_init" => |call| {
            let attributes = call.argument(0)?;
            put(call, attributes, 0, Width::U32)?;
            done()
        },
        "pthread_attr_setdetachstate" => |call| set_attribute(call, 1),
        "pthread_attr_getdetachstate" => get_attribute,
        "pthread_attr_destroy"
        | "pthread_attr_setstacksize"
        | "pthread_attr_setguardsize"
        | "pthread_attr_setscope"
        | "pthread_attr_setinheritsched"
        | "pthread_attr_setschedpolicy"
        | "pthread_attr_setschedparam"
        | "pthread_attr_setaffinity_np"
        | "pthread_setaffinity_np"
        | "pthread_setname_np"
        | "pthread_setschedparam"
        | "pthread_setconcurrency"
        | "sched_setaffinity" => nothing,
        _ => return None,
    })
}

/// Sets an attribute object's one setting, which goes up to `most`.
pub(super) fn set_attribute(call: &mut Call, most: i32) -> Step<Value> {
    let attributes = call.argument(0)?;
    let setting = int_argument(call, 1)?;
    if !(0..=most).contains(&setting) {
        return Ok(posix(Err(Errno::Invalid)));
    }
    call.store(attributes, int(setting), Width::U32, Order::Plain)?;
    done()
}

pub(super) fn get_attribute(call: &mut Call) -> Step<Value> {
    let [attributes, result] = arguments(call)?;
    let setting = get(call, attributes, Width::U32)?;
    put(call, result, setting, Width::U32)?;
    done()
}

fn create(call: &mut Call, handle: Value, start: [Value; 2], detached: bool) -> Step<Value> {
    let thread = call.next_thread()?;
    put(call, handle, thread + 1, Width::U64)?;
    if detached {
        claim(call, thread)?;
    }
    call.spawn(start)?;
    done()
}

fn named_thread(call: &mut Call) -> Step<u64> {
    match call.number(0)? {
        handle @ 1..=64 => Ok(handle - 1),
        _ => misuse(call, "a join or detach of what is not a thread"),
    }
}

/// A thread may be joined or detached only once.
fn claim(call: &mut Call, thread: u64) -> Step<()> {
    let claimed = call.process_data().plus(process_data::CLAIMED + 8 * thread);
    match change(call, claimed, Width::U64, Order::Relaxed, |_| Some(1))? {
        0 => Ok(()),
        _ => misuse(call, "a join or detach of a thread that is already joined or detached"),
    }
}

fn join(call: &mut Call, result_width: Width) -> Step<Status> {
    let thread = named_thread(call)?;
    if thread == call.thread() {
        return Ok(Err(Errno::Deadlock));
    }
    claim(call, thread)?;
    let result = call.join(thread)?;
    let pointer = call.argument(1)?;
    give(call, pointer, Value::from(result), result_width)?;
    Ok(Ok(()))
}

fn exit(call: &mut Call) -> Step<Value> {
    if ["__gxx_personality_v0", "DW.ref.__gxx_personality_v0"]
        .iter()
        .any(|name| variable(call, name).is_some())
    {
        return unsupported(call, "`pthread_exit` in C++, which unwinds the stack,");
    }
    let result = call.argument(0)?;
    end_thread(call, result)
}
