//! Processes. An id is a thread's number above [`FIRST_ID`].

use super::arguments::int_argument;
use super::data::{change, give, process_data, put, read, system_data};
use super::result::{Errno, done, fail, unsupported};
use super::waiters::pick;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model, Then};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const FIRST_ID: u64 = 1000;

const ANY_CHILD: i32 = -1;
const OWN_GROUP: i32 = 0;
const WNOHANG: i32 = 1;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "fork" | "_Fork" => fork,
        "wait" => |call| call.argument(0).and_then(|status| wait(call, ANY_CHILD, status, 0)),
        "waitpid" => |call| {
            let (child, status, options) =
                (int_argument(call, 0)?, call.argument(1)?, int_argument(call, 2)?);
            wait(call, child, status, options)
        },
        "getpid" => process_id,
        "gettid" => thread_id,
        "getppid" => |call| {
            let parent = call.process_data().plus(process_data::PARENT);
            Ok(call.load(parent, Width::U64, Order::Plain)?.map(|id| id.max(1)))
        },
        _ => return None,
    })
}

pub(super) fn process_id(call: &mut Call) -> Step<Value> {
    Ok(Value::from(FIRST_ID + call.process()))
}

pub(super) fn thread_id(call: &mut Call) -> Step<Value> {
    Ok(Value::from(FIRST_ID + call.thread()))
}

fn children(call: &Call) -> Value {
    call.process_data().plus(process_data::CHILDREN)
}

fn ended(call: &Call) -> Value {
    call.system_data().plus(system_data::ENDED)
}

fn fork(call: &mut Call) -> Step<Value> {
    // The child runs this model again from its start, where `process` is already its own.
    let parent = call.process_data().plus(process_data::NUMBER);
    let parent = read(call, parent, Width::U64, Order::Plain)?;
    if let Some(child) = call.fork()? {
        change(call, children(call), Width::U64, Order::Relaxed, |set| Some(set | 1 << child))?;
        return Ok(Value::from(FIRST_ID + child));
    }
    put(call, children(call), 0, Width::U64)?;
    put(call, call.process_data().plus(process_data::EXITING), 0, Width::U64)?;
    put(call, call.process_data().plus(process_data::PARENT), FIRST_ID + parent, Width::U64)?;
    put(call, call.process_data().plus(process_data::NUMBER), call.process(), Width::U64)?;
    done()
}

pub(super) fn end(call: &mut Call, status: Value) -> Step<Value> {
    let (status, process) = (Width::U8.cut(call.known(status)), call.process());
    // Children end in any order, and each order is an execution.
    if process != 0 && call.polls_children() {
        change(call, ended(call), Width::U64, Order::Relaxed, |set| Some(set | 1 << process))?;
    }
    Err(call.end_process(status))
}

fn wait(call: &mut Call, id: i32, status: Value, options: i32) -> Step<Value> {
    let asked = match id {
        ANY_CHILD | OWN_GROUP => u64::MAX,
        ..0 => return unsupported(call, "waiting for a process group"),
        _ => (id as u32).checked_sub(FIRST_ID as u32).and_then(|child| 1u64.checked_shl(child)).unwrap_or(0),
    };
    let wanted = asked & read(call, children(call), Width::U64, Order::Relaxed)?;
    if wanted == 0 {
        return fail(call, Errno::NoChild);
    }
    let any_ended = |set| if set & wanted == 0 { Then::Block } else { Then::Pass };
    let blocks = options & WNOHANG == 0;
    let ready = if blocks && wanted.is_power_of_two() {
        wanted
    } else {
        call.note_poll_of_children();
        wanted
            & match blocks {
                true => call.wait(ended(call), Width::U64, Order::Relaxed, any_ended)?,
                false => read(call, ended(call), Width::U64, Order::Relaxed)?,
            }
    };
    if ready == 0 {
        return done();
    }
    let bit = pick(call, ready, 1)?;
    let child = u64::from(bit.trailing_zeros());
    if change(call, children(call), Width::U64, Order::Relaxed, |set| Some(set & !bit))? & bit == 0 {
        return unsupported(call, "two threads that wait for one child");
    }
    let code = call.join(child)?;
    give(call, status, Value::from(code << 8), Width::U32)?;
    Ok(Value::from(FIRST_ID + child))
}
