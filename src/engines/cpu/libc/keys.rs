//! Thread-specific keys. A key is an index, and is never used again.

use super::arguments::arguments;
use super::data::{MOST_ENTRIES, change, get, process_data, put, read, thread_data};
use super::result::{done, misuse, unsupported};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

/// What the table of keys holds in place of a destructor.
const DEAD: u64 = 0;
const NO_DESTRUCTOR: u64 = 1;

/// `PTHREAD_DESTRUCTOR_ITERATIONS`.
const ROUNDS: usize = 4;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_key_create" | "__pthread_key_create" | "tss_create" => create,
        "pthread_key_delete" | "tss_delete" => |call| {
            let key = live_key(call)?;
            call.store(destructor_slot(call, key), Value::from(DEAD), Width::U64, Order::Relaxed)?;
            done()
        },
        "pthread_getspecific" | "tss_get" => |call| {
            let key = live_key(call)?;
            call.load(value_slot(call, key), Width::U64, Order::Plain)
        },
        "pthread_setspecific" | "tss_set" => set,
        _ => return None,
    })
}

fn destructor_slot(call: &Call, key: u64) -> Value {
    call.process_data().plus(process_data::KEYS + 8 + 8 * key)
}

fn value_slot(call: &Call, key: u64) -> Value {
    call.thread_data().plus(thread_data::KEY_VALUES + 8 + 8 * key)
}

/// Where this thread keeps a number above every key that it has set.
fn bound_slot(call: &Call) -> Value {
    call.thread_data().plus(thread_data::KEY_VALUES)
}

fn create(call: &mut Call) -> Step<Value> {
    let [result, destructor] = arguments(call)?;
    let count = call.process_data().plus(process_data::KEYS);
    let key = change(call, count, Width::U64, Order::Relaxed, |count| Some(count + 1))?;
    if key >= MOST_ENTRIES {
        return unsupported(call, format!("creating more than {MOST_ENTRIES} keys"));
    }
    let destructor = destructor.map(|address| address.max(NO_DESTRUCTOR));
    call.store(destructor_slot(call, key), destructor, Width::U64, Order::Relaxed)?;
    put(call, result, key, Width::U32)?;
    done()
}

fn live_key(call: &mut Call) -> Step<u64> {
    let key = Width::U32.cut(call.number(0)?);
    if key >= MOST_ENTRIES || read(call, destructor_slot(call, key), Width::U64, Order::Relaxed)? == DEAD {
        return misuse(call, "use of a key that has not been created, or has been deleted");
    }
    Ok(key)
}

fn set(call: &mut Call) -> Step<Value> {
    let key = live_key(call)?;
    let value = call.argument(1)?;
    call.store(value_slot(call, key), value, Width::U64, Order::Plain)?;
    let bound = get(call, bound_slot(call), Width::U64)?;
    put(call, bound_slot(call), bound.max(key + 1), Width::U64)?;
    done()
}

/// Gives each of this thread's values to its key's destructor.
pub(super) fn destroy_values(call: &mut Call) -> Step<()> {
    for _ in 0..ROUNDS {
        for key in 0..get(call, bound_slot(call), Width::U64)? {
            let value = call.load(value_slot(call, key), Width::U64, Order::Plain)?;
            if call.known(value) == 0 {
                continue;
            }
            put(call, value_slot(call, key), 0, Width::U64)?;
            let destructor = read(call, destructor_slot(call, key), Width::U64, Order::Relaxed)?;
            if destructor > NO_DESTRUCTOR {
                call.invoke(Value::from(destructor), &[value])?;
            }
        }
    }
    Ok(())
}
