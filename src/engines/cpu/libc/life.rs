//! How a program and its threads start and end.

use super::arguments::arguments;
use super::data::{MOST_ENTRIES, change, process_data, read, thread_data, variable};
use super::result::{done, misuse, nothing, unsupported};
use super::strings::text;
use super::{keys, process};
use crate::engines::cpu::action::{Crash, Step};
use crate::engines::cpu::call::{Call, Model, Then};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const SIGABRT: i32 = 6;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "exit" => exit,
        "_exit" | "_Exit" | "quick_exit" => |call| {
            let status = call.argument(0)?;
            process::end(call, status)
        },
        "atexit" | "__cxa_atexit" => |call| register(call, call.process_data().plus(process_data::HANDLERS)),
        "__cxa_thread_atexit_impl" | "__cxa_thread_atexit" => {
            |call| register(call, call.thread_data().plus(thread_data::HANDLERS))
        }
        "__cxa_finalize" | "__register_frame_info" | "__deregister_frame_info" => nothing,
        "abort" => abort,
        "raise" => |call| match call.number(0)? as i32 {
            0 => done(),
            SIGABRT => abort(call),
            signal => unsupported(call, format!("`raise` of signal {signal}")),
        },
        "__assert_fail" | "__assert" => |call| {
            let condition = call.argument(0)?;
            let condition = String::from_utf8_lossy(&text(call, condition)?).into_owned();
            Err(call.crash(Crash::Assertion(condition)))
        },
        "__stack_chk_fail" => |call| misuse(call, "a write past a buffer on the stack"),
        _ => return None,
    })
}

pub(super) fn abort(call: &mut Call) -> Step<Value> {
    Err(call.crash(Crash::Abort))
}

pub(super) fn start_program(call: &mut Call) -> Step<Value> {
    let [count, words, environment] = arguments(call)?;
    set_variable(call, "environ", environment)?;
    set_variable(call, "__environ", environment)?;
    run_constructors(call, &[count, words, environment])?;
    let main = call.executable().map_or(0, |executable| executable.main);
    let status = call.invoke(Value::from(main), &[count, words, environment])?;
    Err(call.again(exit, &[status]))
}

pub(super) fn construct(call: &mut Call) -> Step<Value> {
    run_constructors(call, &[Value::from(0); 3])?;
    done()
}

fn set_variable(call: &mut Call, name: &str, value: Value) -> Step<()> {
    variable(call, name).map_or(Ok(()), |address| call.store(address, value, Width::U64, Order::Plain))
}

fn run_constructors(call: &mut Call, arguments: &[Value]) -> Step<()> {
    // A static executable has streams of its own.
    if call.executable().is_some_and(|executable| !executable.is_static()) {
        for (name, offset) in [("stdin", 0), ("stdout", 256), ("stderr", 512)] {
            set_variable(call, name, call.process_data().plus(process_data::STREAMS + offset))?;
        }
    }
    for constructor in call.executable().map(|executable| executable.constructors.clone()).unwrap_or_default()
    {
        call.invoke(Value::from(constructor), arguments)?;
    }
    Ok(())
}

pub(super) fn start_thread(call: &mut Call) -> Step<Value> {
    let [function, argument] = arguments(call)?;
    let result = call.invoke(function, &[argument])?;
    end_thread(call, result)
}

pub(super) fn end_thread(call: &mut Call, result: Value) -> Step<Value> {
    run_handlers(call, call.thread_data().plus(thread_data::HANDLERS))?;
    keys::destroy_values(call)?;
    Err(call.end_thread(result))
}

fn exit(call: &mut Call) -> Step<Value> {
    let (status, own) = (call.argument(0)?, call.thread() + 1);
    // Of several threads that call it, the first ends the process.
    let exiting = call.process_data().plus(process_data::EXITING);
    call.wait(exiting, Width::U64, Order::Relaxed, |first| match first {
        0 => Then::Write(own),
        _ if first == own => Then::Pass,
        _ => Then::Block,
    })?;
    run_handlers(call, call.thread_data().plus(thread_data::HANDLERS))?;
    run_handlers(call, call.process_data().plus(process_data::HANDLERS))?;
    for destructor in call.executable().map(|executable| executable.destructors.clone()).unwrap_or_default() {
        call.invoke(Value::from(destructor), &[])?;
    }
    process::end(call, status)
}

/// A table of handlers is a stack of functions, each with its argument.
fn handler(table: Value, index: u64) -> (Value, Value) {
    (table.plus(16 + 16 * index), table.plus(24 + 16 * index))
}

fn register(call: &mut Call, table: Value) -> Step<Value> {
    let [function, argument] = arguments(call)?;
    let index = change(call, table, Width::U64, Order::Relaxed, |count| Some(count + 1))?;
    if index >= MOST_ENTRIES {
        return unsupported(call, format!("having more than {MOST_ENTRIES} handlers to run at exit"));
    }
    let (function_slot, argument_slot) = handler(table, index);
    call.store(argument_slot, argument, Width::U64, Order::Relaxed)?;
    call.store(function_slot, function, Width::U64, Order::Release)?;
    done()
}

fn run_handlers(call: &mut Call, table: Value) -> Step<()> {
    while let Some(index) = pop(call, table)? {
        let (function_slot, argument_slot) = handler(table, index);
        // It is still null if another thread is registering it just now.
        let function = read(call, function_slot, Width::U64, Order::Acquire)?;
        if function != 0 {
            let argument = call.load(argument_slot, Width::U64, Order::Relaxed)?;
            call.store(function_slot, Value::from(0), Width::U64, Order::Relaxed)?;
            call.invoke(Value::from(function), &[argument])?;
        }
    }
    Ok(())
}

fn pop(call: &mut Call, table: Value) -> Step<Option<u64>> {
    Ok(change(call, table, Width::U64, Order::Relaxed, |count| count.checked_sub(1))?.checked_sub(1))
}
